"""A proof as it is read says what was checked: every step, and nothing false."""

import re
from functools import cache

import pytest
import sympy

from bounds.catalog import CLAIMS
from bounds.formula import parse
from bounds.formula.reading import read
from bounds.symbols.quantity import Quantity
from verify.prover.exposition import _Notation
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import variable
from verify.prover.prove import judge, prove
from verify.results.argument import Formula, Reference, plain

PROVED = ["lem-A.2/upper", "lem-G.5", "lem-G.7/repaired", "ex-2.1/huber-beta", "ex-3.1/leaky-gelu-kappa"]


@cache
def proved(claim_id):
    return judge(CLAIMS[claim_id])


def steps(lines):
    for line in lines:
        yield from [line] * (line.number is not None)
        yield from steps(line.inner)


def as_input(text):
    return re.sub(r"(\w+) ∈ ℤ", r"floor(\1) == \1", text.replace(" = ", " == "))


def goals(argument):
    """What each step asserts and what it assumes, as text."""
    given = []
    for line in steps(argument.lines):
        if formulas := [as_input(piece.text) for piece in line.says if isinstance(piece, Formula)]:
            given = given if line.says[0] == "There, " else formulas[:-1]
            yield formulas[-1], given


@pytest.mark.slow
@pytest.mark.parametrize("claim_id", PROVED)
def test_every_step_is_told_and_called_for_once(claim_id):
    result = proved(claim_id)
    lines = list(steps(result.argument.lines))
    assert len(list(goals(result.argument))) == len(result.proof["steps"])
    assert [line.number for line in lines] == list(range(1, len(lines) + 1))
    called = [int(piece.name) for line in lines for piece in line.reason if isinstance(piece, Reference)]
    assert sorted(called) == list(range(2, len(lines) + 1))
    covers = sum(step["rule"] == "cover" for step in result.proof["steps"])
    assert sum("ball arithmetic" in plain(line.reason) for line in lines) == covers


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("claim_id", PROVED[1:4])
def test_each_line_is_true_on_its_own(claim_id):
    for wanted, given in goals(proved(claim_id).argument):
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
def test_each_line_about_whole_numbers_and_equations_is_true_on_its_own(statement, where):
    lines = list(goals(prove(statement, where).argument))
    assert lines
    for wanted, given in lines:
        assert prove(wanted, given).verdict in ("proved", "untested"), (wanted, given)


def test_a_floor_is_named_before_the_proof_and_a_sum_is_spelled_out():
    assert prove("floor(x) <= floor(y)", "x <= y").proof_steps == (
        "Let k = floor(x).",
        "Let k1 = floor(y).",
        "(1) For k ∈ ℤ, k1 ∈ ℤ, y ≥ x, x ≥ k, k + 1 > x, y ≥ k1 and k1 + 1 > y: k1 + 1 - k > 0  "
        "[show it for real numbers, which leaves (2)]",
        "(2) For y ≥ x, x ≥ k, k + 1 > x, y ≥ k1 and k1 + 1 > y: k1 + 1 - k > 0  "
        "[suppose not, and add up y - x ≥ 0, x - k ≥ 0, k1 + 1 - y > 0 and k - k1 - 1 ≥ 0; algebra settles the rest]",
    )


def test_cases_are_nested_and_each_goes_its_own_way():
    assert prove("log(1 + x) <= x", "x > -1").proof_steps == (
        "(1) For x > -1: x - log(x + 1) ≥ 0  [take cases on the sign of x, which leaves (2) and (3)]",
        "  The case x > 0.",
        "    (2) For x > 0: x - log(x + 1) ≥ 0  "
        "[the left side never falls with x, so check x → 0; algebra settles the rest]",
        "  The case x ≤ 0.",
        "    (3) For -1 < x ≤ 0: x - log(x + 1) ≥ 0  "
        "[the left side never rises with x, so check x → 0; algebra settles the rest]",
    )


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
    formula = _Notation(())(term)
    (typeset,) = read(formula.latex + " = 0", [], latex=True).then
    assert term_of(parse(formula.text)) == term_of(typeset.lhs) == term, formula.latex


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("1/sqrt(x**2)", r"\frac{1}{\sqrt{x^{2}}}"),
        ("x/(x + x*y)", r"\frac{x}{x y + x}"),
        ("exp(-1)/(2*x)", r"\frac{1}{2 e x}"),
    ],
)
def test_nothing_is_evaluated_as_a_term_is_typeset(text, typeset):
    assert _Notation([Quantity("x", "x")])(term_of(parse(text))).latex == typeset


def test_a_number_too_long_for_python_to_print_is_written_all_the_same():
    assert _Notation(())(variable("x") * 10**5000).latex == f"1{'0' * 5000}*x"


def test_exponentials_are_joined_and_names_are_symbols():
    eta = sympy.Symbol("eta", real=True)
    assert _Notation([eta])(term_of(2 * eta * sympy.exp(eta + 1))).latex == r"2 \eta e^{\eta + 1}"
