from fractions import Fraction

import pytest
import sympy

from bounds.claim import Claim, Premise, Substitute, chain
from bounds.errors import InputError
from bounds.formula import parse
from verify import best_constant, prove, replay
from verify.prover.prove import Question, judge
from verify.results.result import Judgement, Verdict

p, u = sympy.symbols("p u", positive=True)


def premises(claim):
    return [premise.condition for premise in claim.premises]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x > -1, x < 3", ["x > -1", "x < 3"]),
        ("x>0,y<1", ["x > 0", "y < 1"]),
        ("x, y, z >= 1", ["x >= 1", "y >= 1", "z >= 1"]),
        ("x <= y, y <= 1, max(x, y) > 0", ["x <= y", "y <= 1", "max(x, y) > 0"]),
        ("x <= y, z >= 0", ["x <= y", "z >= 0"]),
        ("x > 0, y < 0 or y > 1", ["x > 0", "y < 0 or y > 1"]),
    ],
)
def test_commas_join_premises(text, expected):
    assert premises(Question.of("x <= 3", text).claim) == list(map(parse, expected))


@pytest.mark.parametrize(
    ("statement", "where", "words"),
    [
        ("x <= 1", "x > 0,5", "decimals"),
        ("x <= 1", "x < 0,5 < y", "decimals"),
        ("x <= 1", "0 < x, y < 1", "both bounds"),
        ("x <= 1", "1 <= x, y, z <= n", "both bounds"),
        ("x <= 1", "x > 0, y", "no condition"),
        ("x <= 1", "x, y > 0 or y < -1", "no condition"),
        ("x <= 1", "x > 0,", "between two conditions"),
        ("x <= 1, x >= 0", (), "join conditions with `and`"),
        ("eps <= 1", r"\epsilon \le 1", "no such variable"),
        ("lr <= 1", r"lr \le 1", "two readings"),
        ("η <= 1", r"\eta \le 1", "no such variable"),
        ("sum(1/k for k in range(n)) <= n", (), "induction step"),
        ("1 + 2 + ... + n <= n^2", (), "induction step"),
        ("integrate(x) <= 1", (), "integral"),
        ("norm(x) >= 0", (), "Name each norm"),
        ("x <= 1", "||x|| <= 1", "Name each norm"),
        ("E[x] <= 1", (), "expectation"),
        ("x <= O(1/t)", (), "--best C"),
        ("a[t+1] <= a[t]", (), "recurrence"),
        ("a_{t+1} <= a_t", (), "recurrence"),
        ("exp[x] >= 0", (), "round brackets"),
        ("a + b + c + d + e > 2", "a,b,c,d,e > 0", "--variable e"),
        ("x*e >= 2*x", "x, e > 0", "e > 0 has no variable in it.*--variable e"),
        ("x > 2", "0 < e < x", "0 < e has no variable in it"),
        (r"\pi(1-\pi) \le -1", r"0 < \pi < 1", "no variable in it.*--variable pi"),
        ("x >= 1", "x > 1 > 0", "1 > 0 has no variable in it"),
        ("ϕ <= φ", (), "both be named"),
        ("ϵ <= 1", "ε <= 1", "both be named"),
        ("𝐱 <= x", (), "both be named"),
        ("ϖ <= 4", (), "pi for the constant"),
        ("xⁿ >= 0", (), "for a power"),
        ("σ(1 + x) <= 1", "σ > 1", "also a variable"),
        ("a != c", "a != b != c", "chain has two readings"),
        (r"|e^{ix} - 1| \le |x|", (), "imaginary unit"),
        ("abs(a + b*I) <= abs(a) + abs(b)", (), "imaginary unit"),
    ],
)
def test_a_refusal_says_what_to_do(statement, where, words):
    with pytest.raises(InputError, match=words):
        Question.of(statement, where)


def test_the_words_for_what_cannot_be_stated_are_still_variables():
    assert prove("sum + O <= norm", ["sum <= norm", "O <= 0"]).verdict is Verdict.PROVED


def test_the_reading_is_shown_only_if_it_is_more_than_was_typed():
    assert prove("log(x) <= x", "x > 0").reading == ()
    result = prove(r"\ln \eta \le \eta^2", "eta > 0")
    assert result.reading == ("Read as: log(eta) <= eta^2", "Given: eta > 0")
    assert (result.verdict, result.detail) == (Verdict.PROVED, "True on the whole domain.")
    assert prove("eta^2 <= eta", r"\eta \in [0, 1]").verdict is Verdict.PROVED


def test_every_way_to_say_whole_gives_one_premise():
    t = sympy.Symbol("tau", integer=True)
    claims = [
        Question.of("tau <= tau^2", (), integers=["tau"]).claim,
        Question.of(r"\tau \le \tau^2", (), integers=r"\tau").claim,
        Question.of(r"\tau \le \tau^2", r"\tau \in \mathbb{Z}").claim,
        Question.of(t <= t**2, ()).claim,
    ]
    assert {claim.given for claim in claims} == {(Premise("tau is whole", parse("floor(tau) == tau")),)}


@pytest.mark.parametrize(("point", "is_said"), [("t = 0, x = 1", True), ("t = 0.5", False), ("t = 1, x = 0", False)])
def test_a_failure_at_zero_names_the_convention(point, is_said):
    question = Question.of(r"x \le t", r"t \in \mathbb{N}")
    result = question.answered(Judgement(question.claim, Verdict.REFUTED, f"At {point} the premises hold."))
    assert result.reading[1:] == ("Given: t >= 0; t is whole", "ℕ was taken to include 0.")
    assert result.detail.endswith("ℕ was taken to include 0. To leave it out, add the premise t > 0.") is is_said


def test_an_undefined_side_at_zero_names_the_convention():
    assert prove(r"1/x > 0", r"x \in \mathbb{R}_+").detail.endswith("To leave it out, add the premise x > 0.")


def test_terms_of_a_sequence_may_be_proved_but_are_not_refuted():
    step = prove(r"a_{t+1} \le \frac{1}{t+1}", [r"a_{t+1} \le \frac{t}{t+1} a_t", r"a_t \le 1/t", r"t \ge 1"])
    assert step.verdict is Verdict.PROVED
    halving = (r"a_{t+1} \le a_t", [r"a_{t+1} = a_t/2", "a_0 = 1"])
    result = prove(*halving)
    assert (result.verdict, result.violations) == (Verdict.UNRESOLVED, ())
    assert "State the induction step" in result.detail
    assert prove(*halving, variables="a_0,a_t,a_{t+1}").verdict is Verdict.REFUTED
    assert prove(r"x_1 \le x_2 + L_{\max} - L_{min} + x").verdict is Verdict.REFUTED
    with pytest.raises(InputError, match="recurrence"):
        best_constant(r"a_t \le C/t", "C", r"a_1 \le 1")


def test_a_best_constant_in_latex():
    best = best_constant(r"x \le \alpha_1 (1 + x^2)", r"\alpha_{1}")
    assert (best.name, best.high) == ("alpha_1", Fraction(1, 2))
    assert best.result.reading == ("Read as: x <= alpha_1*(x^2 + 1)",)


@pytest.mark.parametrize(
    ("assumptions", "expected"),
    [
        ({"positive": True}, ["x > 0"]),
        ({"nonnegative": True}, ["x >= 0"]),
        ({"negative": True}, ["x < 0"]),
        ({"nonpositive": True}, ["x <= 0"]),
        ({"nonzero": True}, ["x != 0"]),
        ({"nonnegative": True, "nonzero": True}, ["x > 0"]),
        ({"integer": True, "negative": True}, ["x < 0", "floor(x) == x"]),
    ],
)
def test_a_declared_symbol_brings_its_premises(assumptions, expected):
    claim = Claim("c", then=chain(sympy.Symbol("x", **assumptions), 7))
    assert (premises(claim), claim.conclusions) == (list(map(parse, expected)), (parse("x <= 7"),))


@pytest.mark.parametrize("assumptions", [{"odd": True}, {"rational": True}, {"integer": False}, {"negative": False}])
def test_other_declarations_are_refused(assumptions):
    with pytest.raises(InputError, match="cannot be turned into premises"):
        prove(sympy.Le(sympy.Symbol("x", **assumptions), 7, evaluate=False))


def test_a_declared_symbol_is_the_variable_of_its_name():
    assert prove(sympy.log(p) <= p - 1, [p > 0]).reading == ("Read as: log(p) <= p - 1", "Given: p > 0")
    assert prove("p^2 < p", p < 1).verdict is Verdict.PROVED
    assert best_constant(sympy.Symbol("C") <= p + 1 / p, "C").low == 2
    hinted = Claim("c", then=sympy.log(p) <= p - 1, hints=[Substitute(p, sympy.exp(u))])
    assert (judge(hinted).verdict, premises(hinted)) == (Verdict.PROVED, [parse("p > 0")])


@pytest.mark.parametrize(
    ("statement", "where", "words"),
    [
        ("p*u > 0", [p > 0, u < 1], "reduced a premise to True"),
        (p <= 1, [p != 1], "premise must be"),
        (p <= 1, [p < 0], "premise must be"),
        (p <= 1, [sympy.Symbol("p", real=True) < 1], "two different symbols"),
    ],
)
def test_a_premise_that_sympy_has_lost_is_refused(statement, where, words):
    with pytest.raises(InputError, match=words):
        prove(statement, where)


@pytest.mark.parametrize(
    ("statement", "where", "name"),
    [
        ("e > 2", (), "e"),
        ("pi > 3", (), "pi"),
        ("π > 3", (), "pi"),
        (r"\pi > 3", r"\pi \in (0, 4)", r"\pi"),
        (r"e^x \ge \mathrm{e}^x", "e, x > 0", "e"),
        ("a + b + c + d + e > 2", "a,b,c,d,e > 0", "e"),
    ],
)
def test_a_constant_that_is_declared_a_variable_is_one(statement, where, name):
    result = prove(statement, where, variables=name)
    assert result.verdict is Verdict.REFUTED
    assert "to tell it from the constant" in result.reading[-1]
    assert replay(result.violations[0].certificate).confirmed


def test_e_may_be_whole_or_the_constant_that_is_sought():
    assert prove("e^2 >= e", integers="e").verdict is Verdict.PROVED
    assert prove("e >= 1", "e >= 0", integers="e").witness == "e_ = 0"
    assert best_constant("2*x <= e*(1 + x^2)", "e").high == 1


@pytest.mark.parametrize(
    "where",
    [
        sympy.And(p > 0, parse("x > 0")),
        ["p < 5", (p > 0) & parse("x > 0")],
        sympy.And(p > 0, u > 0, parse("x > 0"), u < 1),
    ],
)
def test_a_premise_that_sympy_may_have_dropped_does_not_refute(where):
    result = prove("p*x > 0", where)
    assert (result.verdict, result.violations) == (Verdict.UNRESOLVED, ())
    assert "what is known of p may be lost" in result.detail
    assert prove("p*x > 0", where, variables="p").verdict is Verdict.REFUTED
    with pytest.raises(InputError, match="may be lost"):
        best_constant("-p*x <= C", "C", where)


def test_text_beside_sympy_is_decided_where_nothing_can_be_lost():
    x = parse("x")
    assert prove(p * x > 0, sympy.And(p > 0, x > 0)).verdict is Verdict.PROVED
    assert prove("p^2*x >= 0", x > 0).verdict is Verdict.PROVED
    assert prove("x > 1", x > 0).verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    ("statement", "where", "unsaid", "names"),
    [
        ("0 <= eta*x**2", (), "eta > 0", "eta"),
        ("η^2 <= η", "η <= 1", "η > 0", "η"),
        ("theta*L <= L", (), "theta > 0, L >= 0 and theta <= 1", "L,theta"),
        (r"2^n \ge n + 1", r"n \ge 0", "n is whole", "n"),
        (r"k^2 \ge 1", r"k \in \mathbb{N}", "k > 0", "k"),
        ("E^x >= 1 + x", "x >= 0", "E == e", "E"),
    ],
)
def test_what_may_go_without_saying_does_not_refute(statement, where, unsaid, names):
    result = prove(statement, where)
    assert (result.verdict, result.violations) == (Verdict.UNRESOLVED, ())
    assert f"But it holds if {unsaid}." in result.detail
    assert result.detail.endswith(f"--variable {names}.")
    assert prove(statement, where, variables=names).verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("eta*x^2 <= x^2", ()),
        ("eta^3 >= eta^2", ()),
        ("2^n >= n^2", "n >= 0"),
        ("b^3 >= 0", ()),
        ("eta >= 0", "eta < 0"),
        ("eta >= 0", "eta >= -1"),
        ("cos(theta) >= 0", "0 <= theta <= pi"),
    ],
)
def test_a_statement_that_fails_on_either_reading_is_refuted(statement, where):
    assert prove(statement, where).verdict is Verdict.REFUTED


def test_a_term_of_which_nothing_is_said_does_not_refute():
    assert prove(r"H_n \le 1 + \ln n", r"n \ge 1").verdict is Verdict.UNRESOLVED
    assert prove(r"a_t \le 1/t", [r"a_t \le 1", r"t \ge 1"]).verdict is Verdict.REFUTED
