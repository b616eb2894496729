import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import sympy

from bounds.catalog import CLAIMS
from bounds.claim import Kind, Split, Substitute
from verify import Claim, InputError, Verdict, prove, replay
from verify.prover.prove import judge

x, y, u = sympy.symbols("x y u", real=True)
OF_THE_PAPER = [c for c in CLAIMS.values() if c.kind is Kind.REAL and not c.is_erratum]
REPAIRS = {claim.repair for claim in CLAIMS.values()}


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("claim", [c for c in OF_THE_PAPER if c.id not in REPAIRS], ids=lambda claim: claim.id)
def test_the_papers_inequalities_are_proved(claim):
    result = judge(claim)
    assert result.verdict is Verdict.PROVED, result.detail
    assert result.proof_steps == result.argument.as_text()


def test_a_proof_about_a_named_activation_replays():
    assert replay(judge(CLAIMS["ex-2.1/huber-beta"]).proof).confirmed


@pytest.mark.parametrize(
    ("statement", "where", "point"),
    [
        ("exp(x) <= 1 + 2*x", "x >= 0", "x = 2"),
        ("log(1 + x) < x", "x > -1", "x = 0"),
        ("sin(x) < 1", (), "x = pi/2"),
        ("(a + b + c)^2 <= 2.99*(a^2 + b^2 + c^2)", (), "a = 1, b = 1, c = 1"),
        ("x*y*z <= 1/28", ["x + y + z == 1", "x >= 0", "y >= 0", "z >= 0"], "x = 1/3, y = 1/3, z = 1/3"),
    ],
)
def test_a_counterexample_is_simple(statement, where, point):
    assert prove(statement, where).violations[0].where == point


def test_a_strict_inequality_that_fails_by_equality_says_so():
    assert "the two sides are equal" in prove("x < x + x^2").detail


def test_an_undefined_expression_is_named_with_a_point():
    result = prove("sin(x)/x <= 1")
    assert (result.verdict, result.witness) == (Verdict.UNRESOLVED, "x = 0")
    assert "1/x is undefined" in result.detail


def test_a_false_statement_that_is_also_undefined_reports_both():
    result = prove("log(x) <= 0")
    assert result.verdict is Verdict.REFUTED
    assert "log(x) is undefined" in result.detail


def test_contradictory_premises_prove_nothing():
    result = prove("1 <= 0", ["x > y", "y > x"])
    assert (result.verdict, result.proof) == (Verdict.UNTESTED, None)


def test_an_unresolved_statement_names_the_region_that_resisted():
    # The two sides are equal at x = 1, by an identity that the prover does not know.
    result = prove("atan(1/2) + atan(1/3) <= pi/4 + (x - 1)^2", "0 <= x <= 100", timeout=1)
    assert result.verdict is Verdict.UNRESOLVED
    low, _, name, _, high = result.witness.split()
    assert name == "x"
    assert 0.9 < float(low) <= 1 <= float(high) < 1.1


@pytest.mark.slow
def test_the_limit_interrupts_the_reading_of_a_statement_with_many_cases():
    names = [f"x{i}" for i in range(40)]
    result = prove(f"({' + '.join(names)})/40 <= max({', '.join(names)})", timeout=0.1)
    assert result.verdict is Verdict.UNRESOLVED
    assert "more than 0.1 s" in result.detail


def test_the_prover_works_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(prove, "1 + x <= exp(x)").result().verdict is Verdict.PROVED


def test_text_and_sympy_name_the_same_variable():
    plain = sympy.Symbol("x")
    assert prove(sympy.log(1 + plain) <= plain, "x > -1").verdict is Verdict.PROVED


@pytest.mark.parametrize("hint", [Substitute(x, sympy.exp(u)), Substitute(x, u**2), Substitute(x, y), Split(x, 7)])
def test_a_wrong_hint_changes_no_verdict(hint):
    false = Claim("false", then=x**3 + 1 >= 0, hints=[hint])
    assert judge(false).verdict is Verdict.REFUTED
    assert judge(replace(false, then=sympy.exp(x) >= 1 + x)).verdict is Verdict.PROVED


def test_a_hint_becomes_a_step():
    result = judge(Claim("tangent", then=sympy.exp(x) >= sympy.exp(y) * (1 + x - y), hints=[Substitute(x, y + u)]))
    assert "put x = u + y" in result.proof_steps[0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("x + 1",), "must be an inequality"),
        (("x <= 1", "x"), "premise must be"),
        (("x <= 1", (), 0), "positive number of seconds"),
        (("x <= 1", (), float("nan")), "positive number of seconds"),
        ((sympy.Symbol("p", even=True) <= 1,), "cannot be turned into premises"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        prove(*arguments)


def test_a_claim_about_descent_is_refused():
    with pytest.raises(InputError, match="only claims in real variables"):
        judge(CLAIMS["lem-A.3/upper"])


def test_a_sympy_expression_is_judged_as_it_was_written():
    x = sympy.Symbol("x")
    assert "undefined" in prove(sympy.Le(sympy.Mul(0.5, x, 1 / x, evaluate=False), 1, evaluate=False)).detail
    assert prove(x**2 >= sympy.Float("1e-400")).verdict == "refuted"
    with pytest.raises(InputError, match="other than pi and e"):
        prove(sympy.Symbol("e") >= 2)


@pytest.mark.parametrize(
    ("statement", "where", "product"),
    [
        ("xy <= (x^2+y^2)/2", [], "x*y"),
        ("ηt ≥ 1", ["η ≥ 1", "t ≥ 1"], "η*t"),
        ("xy^2 >= 0", ["x < 0", "y > 0"], "x*y"),  # As one variable it would be proved.
        ("3*abc <= a^3 + b^3 + c^3", [], "a*b*c"),
        ("x₁x₂ <= x₁^2 + x₂^2", [], "x1*x2"),
        ("xx >= x", [], "x*x"),
        ("ηt >= 1", ["eta >= 1", "t >= 1"], "eta*t"),
        ("η >= 1", ["eta >= 1"], "eta"),
        ("absx >= x", [], "abs(x)"),
        ("xln2 <= x", ["x >= 0"], "x*ln(2)"),
        ("ex <= exp(x)", [], "e*x"),
        ("sin(πx) <= 4*x", [], "pi*x"),
        ("x - 1 <= xlogx", [], "x*log(x)"),
    ],
)
def test_names_that_run_together_are_refused(statement, where, product):
    with pytest.raises(InputError, match=f"If you mean {re.escape(product)}, write that"):
        prove(statement, where)


def test_a_name_can_be_declared_one_variable():
    x, y, xy = sympy.symbols("x y xy", real=True)
    assert prove("xy <= x + y", "xy <= x + y - 1", variables=["xy"]).verdict is Verdict.PROVED
    assert prove("xy <= x + y", xy <= x + y - 1).verdict is Verdict.PROVED
    assert prove("eta*t <= a + x2", ["eta*t <= a", "0 <= x <= x2"]).verdict is Verdict.PROVED


@pytest.mark.slow
@pytest.mark.parametrize("equation", ["x + y + u == 3", "x^2 + y^2 + u^2 == 3"])
def test_the_closest_sample_meets_the_premises(equation):
    detail = prove("sin(x + y) <= sin(x) + sin(y) + 0*u", ["0 <= x <= 3", "0 <= y <= 3", equation], timeout=1).detail
    assert "resisted" in detail
    sample = {name: float(value) for name, value in re.findall(r"(\w) = (-?[\d.e-]*\d)", detail.partition("sample")[2])}
    assert sample or "^" in equation
    assert not sample or eval(equation.partition("==")[0].replace("^", "**"), sample) == pytest.approx(3, abs=2e-3)
