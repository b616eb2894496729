"""A proof as it is read says what was checked, in short steps of which none is empty, and nothing false."""

import re
import subprocess
import sys
from functools import cache
from itertools import pairwise

import pytest
import sympy

from bounds.catalog import CLAIMS
from bounds.claim import Claim, Kind
from bounds.formula import parse
from bounds.formula.reading import read
from bounds.symbols.functions import in_exp_and_log, loss, sigmoid
from bounds.symbols.quantity import Defined, Quantity
from verify.prover import exposition
from verify.prover.clock import Clock
from verify.prover.exposition import UNWRITTEN, unfolded
from verify.prover.kernel import rules
from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.goals import Fact
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import ONE, ZERO, Term, variable
from verify.prover.memo import Memo
from verify.prover.notation import Notation
from verify.prover.prove import judge, prove
from verify.prover.replay import replay_proof
from verify.results.argument import Argument, Formula, Reference, plain

PROVED = ["lem-A.2/upper", "lem-G.5", "lem-G.7/repaired", "ex-2.1/huber-beta", "ex-3.1/leaky-gelu-kappa"]

x, y, z, u = sympy.symbols("x y z u", real=True)


@cache
def proved(claim_id):
    with Memo().in_use():
        return judge(CLAIMS[claim_id])


def every(lines):
    for line in lines:
        yield line
        yield from every(line.inner)


def steps(lines):
    return [line for line in every(lines) if line.number is not None]


def as_input(text, argument):
    for definition in reversed(argument.notation):
        name, meaning = definition.text.split(" = ")
        text = re.sub(rf"\b{name}\b", f"({meaning})", text)
    return re.sub(r"(\w+) ∈ ℤ", r"floor(\1) == \1", text.replace(" = ", " == "))


def goals(argument, lines, known):
    """What each step asserts and what it assumes: its own premises, or those before it and what a reason added."""
    for line in lines:
        formulas = [as_input(piece.text, argument) for piece in line.says if isinstance(piece, Formula)]
        if line.number is None:
            yield from goals(argument, line.inner, known + formulas * (line.says[0] == "Case "))
            continue
        given = formulas[:-1] + known * plain(line.says).startswith(("There", "Under"))
        yield formulas[-1], given
        said = zip(line.reason, line.reason[1:], strict=False)
        added = [as_input(formula.text, argument) for word, formula in said if word in ("put ", "suppose that ")]
        yield from goals(argument, line.inner, given + added)
        known = given + added if any(isinstance(piece, Reference) for piece in line.reason) else known


@pytest.mark.slow
def test_no_proof_of_the_papers_has_a_bare_case_an_empty_step_or_a_long_one():
    results = [proved(claim.id) for claim in CLAIMS.values() if claim.kind is Kind.REAL]
    arguments = [result.argument for result in results if result.argument]
    assert len(arguments) > 50 and UNWRITTEN not in arguments
    for argument in arguments:
        numbered = steps(argument.lines)
        assert [line.number for line in numbered] == list(range(1, len(numbered) + 1))
        for line in every(argument.lines):
            says, reason = plain(line.says), plain(line.reason)
            assert not says.startswith("Case") or re.search("[<>≤≥=]", says), says
            assert not re.search(r"(^|[:,] )(.+) [≤≥] \2$", says), says
            assert "stronger" not in reason and "cell" not in reason, reason
            assert max(len(says), len(reason)) < 300, (says, reason)
            assert all(1 <= int(each.name) <= len(numbered) for each in line.reason if isinstance(each, Reference))
        for line, following in pairwise(numbered):
            is_chained = not line.inner and Reference("step", str(following.number)) in line.reason
            assert not is_chained or line.says != following.says, plain(line.says)


@pytest.mark.slow
@pytest.mark.parametrize("claim_id", [*PROVED, "cor-4.2/budget", "lem-A.13/potential", "ex-3.1/leaky-silu-beta"])
def test_each_formula_has_the_value_of_the_kernels_term(claim_id, monkeypatch):
    proof, written = proved(claim_id).proof, {}

    def recording(method):
        def record(notation, term):
            formula = method(notation, term)
            written.update({formula.text: term} if isinstance(term, Term) else {})
            return formula

        return record

    for name in ("_piece", "factor", "factored"):
        monkeypatch.setattr(Notation, name, recording(getattr(Notation, name)))
    argument = replay_proof(CLAIMS[claim_id], proof)
    # The sides of a relation come here with their names already in, as atoms that no formula can spell.
    pairs = [(as_input(text, argument), term.text) for text, term in written.items() if "N(" not in term.text]
    assert len(pairs) > 5
    for shown, checked in pairs:
        difference = in_exp_and_log(parse(f"({shown}) - ({checked})"))
        point = {v: sympy.Rational(1 + sum(v.name.encode()) % 13, 17) for v in difference.free_symbols}
        assert abs(difference.xreplace(point).evalf(40, chop=True)) < 1e-20, (shown, checked)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("claim_id", PROVED[1:4])
def test_each_line_is_true(claim_id):
    argument = proved(claim_id).argument
    for wanted, given in goals(argument, argument.lines, [str(p.condition) for p in CLAIMS[claim_id].premises]):
        assert prove(wanted, given).verdict in ("proved", "untested"), (wanted, given)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("2^t >= t + 1", ["floor(t) == t"]),
        ("floor(n/2) + ceil(n/2) == n", ["floor(n) == n"]),
        ("x + y <= sqrt(2)", ["x^2 + y^2 == 1"]),
        ("x*y <= 1", ["x*y == y", "y <= 1"]),
        ("a <= c + 2", ["a <= b + 1", "b <= d", "d <= c + 1"]),
    ],
)
def test_each_line_about_whole_numbers_and_equations_is_true(statement, where):
    argument = prove(statement, where).argument
    lines = list(goals(argument, argument.lines, where))
    assert lines
    for wanted, given in lines:
        assert prove(wanted, given).verdict in ("proved", "untested"), (wanted, given)


def test_a_floor_is_named_before_the_proof_and_a_sum_is_spelled_out():
    assert prove("floor(x) <= floor(y)", "x <= y").proof_steps == (
        "Let k = floor(x).",
        "Let k1 = floor(y).",
        "(1) For y ≥ x, x ≥ k, k + 1 > x, y ≥ k1 and k1 + 1 > y: k1 + 1 - k > 0  [suppose not, and add up y - x ≥ 0, "
        "x - k ≥ 0, k1 + 1 - y > 0 and the opposite inequality; the sum 0 > 0 is false]",
    )


def test_cases_are_nested_and_a_derivative_is_shown():
    assert prove("log(1 + x) <= x", "x > -1").proof_steps == (
        "(1) For x > -1: x - log(x + 1) ≥ 0  [take cases; this leaves (2) and (3)]",
        "  Case x > 0:",
        "    (2) For x > 0: x - log(x + 1) ≥ 0  [the left side is nondecreasing in x, so check x → 0; "
        "the limit is 0; the derivative is x/(x + 1) ≥ 0]",
        "  Case x ≤ 0:",
        "    (3) For -1 < x ≤ 0: x - log(x + 1) ≥ 0  [the left side is nonincreasing in x, so check x → 0; "
        "the limit is 0; the derivative is x/(x + 1) ≤ 0]",
    )


def test_a_contradictory_case_says_so_and_with_what():
    text = "\n".join(prove("sqrt(a*b) < (a - b)/(log(a) - log(b))", ["0 < b", "b < a"]).proof_steps)
    assert "To show that every term is defined:" in text
    assert "a < 0 would contradict b > 0 and a > b" in text
    assert re.search(r"log\(b\) > log\(a\), which is impossible:\n.*For b > 0 and a > b: log\(a\) - log\(b\) ≥ 0", text)


@pytest.mark.parametrize("positive", ["exp(c) - c", "exp(c) - abs(c)/2 + c^2"])
def test_premises_that_contradict_only_the_denial_are_not_called_impossible(positive):
    steps = prove("a >= b", f"(a - b)*({positive}) > 0").proof_steps
    assert "impossible" not in "".join(steps)
    assert "a - b ≥ 0  [suppose that b > a; then (2)" in next(line for line in steps if "(1)" in line)


def test_a_step_whose_condition_rests_on_the_denial_supposes_it():
    proof = [rules.Affine("x", "u", ZERO, variable("y") ** -1), rules.Monotone("u", -1, False)]
    first, *_ = unfolded([x * y >= 0], [1 + x * y <= sympy.exp(x * y)], proof, {}).as_text()
    assert "[suppose not, and put x = u/y with a new variable u" in first


def test_a_solution_is_for_the_case_in_which_it_has_a_value():
    first, *_ = prove("a + b + c <= a^2 + b^2 + c^2", "a*b*c == 1").proof_steps
    assert first.endswith("algebra settles the case b*c = 0; it remains to check the other case, in (2)]")


def test_a_new_variable_is_not_one_that_has_gone_or_that_is_typeset_alike():
    argument = prove("log(exp(x) + exp(u_1) + exp(z)) <= max(x, u_1, z) + log(3)").argument
    assert [letter for letter, _ in argument.variables] == ["u", "v"]
    proof = [rules.Affine("u", "t", ZERO, ONE), rules.Affine("t", "u", ZERO, 2 * ONE), rules.Monotone("u", -1, False)]
    assert "put t = 2*v with a new variable v" in unfolded([u >= 0], [1 + u <= sympy.exp(u)], proof, {}).as_text()[1]


def test_a_proof_stands_though_writing_it_out_fails_or_outlasts_the_time(monkeypatch):
    def slow(*_):
        clock = Clock(0.4)
        while clock.used < clock.seconds:
            pass
        return Argument(())

    monkeypatch.setattr("verify.prover.prove.GRACE", 0)
    monkeypatch.setattr(exposition, "argument", slow)
    assert prove("x^2 >= 0", timeout=0.25).argument == Argument(())
    monkeypatch.setattr(exposition, "_SECONDS", 0.01)
    assert prove("x^2 >= 0").argument == UNWRITTEN
    monkeypatch.setattr(exposition, "argument", lambda *_: 1 / 0)
    result = prove("x^2 >= 0")
    assert result.verdict == "proved" and replay_proof(result.claim, result.proof) == UNWRITTEN


def test_the_denial_of_a_conclusion_is_not_called_a_premise():
    first, *_ = unfolded(
        [x > 0], [sympy.Ne(1 + x, sympy.exp(x))], [rules.Focus((0,)), rules.Monotone("x", -1, True)], {}
    ).lines
    assert plain(first.says).endswith("≠ 0")
    assert plain(first.reason) == "suppose that exp(x) = x + 1; then (2) contradicts what is assumed"


def test_interval_arithmetic_names_its_pieces():
    assert (
        prove("x*log(x) + 1 >= 0", "0 < x < 1")
        .proof_steps[-1]
        .endswith(
            "[interval arithmetic with rigorous error bounds shows this on each of 3 pieces, "
            "made by cutting the range of x at 0.25 and 0.5]"
        )
    )


def test_a_users_names_stay_folded():
    gap = Defined("gap", (x - y) ** 2 + x * y * z + z**2)
    argument = judge(Claim("mine", "", given=[x > 0, y > 0, z > 0], then=sympy.log(1 + gap) <= gap + 1)).argument
    assert argument.notation[0].text.startswith("gap = ")
    assert "gap + 1 - log(gap + 1) ≥ 0" in "\n".join(argument.as_text())


def test_a_long_part_that_recurs_gets_a_letter():
    write, long = Notation([x, y, z]), "log(x**2 + x*y + y*z + z**3 + 1)"
    assert write(term_of(parse(f"x*{long} + sin({long}) - y/{long}"))).text == "A*x + sin(A) - y/A"
    (definition,) = write.definitions()
    assert term_of(parse(definition.text.removeprefix("A = "))) == term_of(parse(long))


def test_a_step_of_arithmetic_unfolds_in_the_symbols_of_its_derivation():
    proof = [rules.Monotone("x", 1, False)]
    assert unfolded([], [sigmoid(-x) <= loss(x)], proof, {x: y + z}).as_text() == (
        "(1) loss(y + z) - sigmoid(-(y + z)) ≥ 0  [the left side is nonincreasing in y + z, so check y + z → +∞; "
        "the limit is 0; the derivative is -sigmoid(-(y + z))^2 ≤ 0]",
    )


def test_a_new_variable_is_introduced_and_takes_no_letter_that_is_in_use():
    proof = [rules.Taylor(term_of(sympy.exp(x)), ZERO, 2, "u")]
    argument = unfolded([], [1 + x <= sympy.exp(x)], proof, {x: u})
    assert argument.variables == (("v", "a number"),)
    assert "by Taylor's theorem about the argument 0" in argument.as_text()[0] and "0 < v < 1" in argument.as_text()[0]


def test_a_tail_bound_is_stated():
    proof = [rules.Tail(term_of(sympy.atan(x)), 1, "t")]
    (line,) = unfolded([x > 0], [sympy.atan(x) < sympy.pi / 2], proof, {}).as_text()
    assert "atan(x) = pi/2 - x/(t + x^2) for some 0 < t < 1" in line


def test_an_unknown_that_stands_for_a_condition_is_written_as_that():
    proof = [rules.Monotone("y", 1, False)]
    argument = unfolded([], [sympy.Or(x <= 0, sigmoid(-y) <= loss(y))], proof, {x > 0: z < u})
    assert argument.as_text()[0] == "Case z < u:"
    write = Notation([x], {x > 0: z < u})
    assert write.relation(Fact(variable("x"), True).negated()).text == "not (z < u)"


@pytest.mark.slow
def test_the_kernel_of_derivations_does_not_import_the_exposition():
    code = "import sys, verify.derivations.kernel.rules; sys.exit('verify.prover.exposition' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "8*exp(y)*exp(x)*log(exp(-x) + 1) - exp(1)*exp(x)/(exp(1) + exp(x))**2",
        "-x/(y + 1) - 3/(2*(x + y)) + 1/x + y/(2*x**2)",
        "sqrt(2)*exp(-x**2/2)*x/sqrt(pi) - erf(x*sqrt(2)/2)/2 + 2**(1/3)",
        "exp(x/(2*y)) + exp(1/2) + exp(x/2 + y/3) - exp(-exp(x)/3)",
        "log(x)**2/log(y) + sqrt(log(y + 1)) + (x + y)**(-3/2) + sqrt(x**2)",
        "sin(x)**3*cos(2*y) - atan(x/3)/7 - 1",
    ],
)
def test_a_term_is_the_same_in_latex_and_as_text(text):
    term = term_of(parse(text))
    formula = Notation(())(term)
    (typeset,) = read(formula.latex + " = 0", [], latex=True).then
    assert is_zero(term_of(parse(formula.text)) - term) and is_zero(term_of(typeset.lhs) - term), formula.latex


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("1/sqrt(x**2)", r"\frac{1}{\sqrt{x^{2}}}"),
        ("x/(x + x*y)", r"\frac{x}{x y + x}"),
        ("exp(-1)/(2*x)", r"\frac{1}{2 e x}"),
    ],
)
def test_nothing_is_evaluated_as_a_term_is_typeset(text, typeset):
    assert Notation([Quantity("x", "x")])(term_of(parse(text))).latex == typeset


def test_a_number_too_long_for_python_to_print_is_written_all_the_same():
    write = Notation(())
    assert write(variable("x") * 10**5000).text == "A"
    assert [each.text for each in write.definitions()] == [f"A = 1{'0' * 5000}*x"]


def test_exponentials_are_joined_and_names_are_symbols():
    eta = sympy.Symbol("eta", real=True)
    assert Notation([eta])(term_of(2 * eta * sympy.exp(eta + 1))).latex == r"2 \eta e^{\eta + 1}"
