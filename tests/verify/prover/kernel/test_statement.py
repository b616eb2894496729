from contextlib import suppress

import pytest
import sympy

from bounds.errors import InputError
from bounds.formula import parse
from bounds.symbols.quantity import Defined, Free
from verify.prover.kernel.statement import Gap, Reader, Statement, satisfies
from verify.prover.kernel.terms import Declined, number

x, a, b = sympy.symbols("x a b", real=True)


def failure_at(statement, **point):
    """How the statement fails at the point, or None if it holds there."""
    exact = {name: number(value) for name, value in point.items()}
    outcomes = (failure.outcome for failure in statement.failures() if satisfies(exact, failure.facts, statement.whole))
    return next(("undefined" if isinstance(outcome, Gap) else "false" for outcome in outcomes), None)


def test_each_point_falls_in_a_case_that_has_its_value(draw, oracle):
    seen = {"value": 0, "gap": 0}
    for _ in draw.rounds(300):
        text = draw.formula_with_cases(2, "xy")
        with suppress(InputError, Declined, oracle.Unsure):
            cases = list(Reader().value(parse(text), ()))
            for point in (draw.point("xy", far=0) for _ in range(4)):
                expected = oracle.value(text, point)
                (found,) = (value for facts, value in cases if oracle.holds(facts, point))
                if expected is None:
                    # Python stops at an undefined condition, which `or` may outweigh.
                    assert isinstance(found, Gap) or " or " in text, (text, point)
                else:
                    assert oracle.agree(expected, oracle.value(found, point)), (text, point)
                seen["gap" if expected is None else "value"] += 1
    assert min(seen.values()) > 50


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("x/x", 0),
        ("0*log(x)", 0),
        ("exp(log(x))", -1),
        ("sqrt(x)**2", -1),
        ("1/(1/x)", 0),
        ("(1/x)**0", 0),
        ("log(x) - log(x)", 0),
        ("max(1, sqrt(x))", -1),
        ("0**x", -1),
        ("(-1)**(x/2)", 1),
        ("log1p(x)", -1),
        ("Piecewise((1, x > 0))", 0),
        ("0*tan(pi*x/2)", 1),
        ("sin(asin(x))", 2),
        ("cos(acos(x))", -2),
        ("0*log2(x)", 0),
        ("0*floor(1/x)", 0),
        ("1/floor(x/2)", 1),
    ],
)
def test_a_gap_is_not_simplified_away(text, at):
    assert failure_at(Statement([], [parse(f"{text} <= 100")]), x=at) == "undefined"


@pytest.mark.parametrize(("n", "expected"), [(2, "false"), (-2, "false"), (0, "false"), (3, None)])
def test_a_premise_can_hold_for_a_whole_power_of_a_negative_number(n, expected):
    assert failure_at(Statement([parse("x**n > 0")], [parse("x > 0")]), x=-2, n=n) == expected


def test_a_definition_is_written_out_without_being_evaluated():
    copy, far = Defined("copy", x), Defined("far", sympy.Integer(800))
    assert failure_at(Statement([], [copy / x <= 1]), x=0) == "undefined"
    # sympy 1.14 takes log(1 + exp(-800)) > 0 to be False.
    assert failure_at(Statement([sympy.log(1 + sympy.exp(-far)) > 0], [x >= 1]), x=0) == "false"


def test_a_parameter_for_any_value_is_not_fixed_at_its_default():
    assert failure_at(Statement([], [Free("k", sympy.Integer(1)) * x**2 >= 0]), k=-1, x=1) == "false"


@pytest.mark.parametrize("name", ["e", "pi", "a·b", "a+b"])
def test_a_name_that_would_be_read_as_something_else_is_refused(name):
    with pytest.raises(InputError, match="name must be one word"):
        Statement([sympy.Symbol(name, real=True) <= 1, a > 0, b > 0], [sympy.E * x <= x])


def test_a_long_disjunction_needs_no_deep_stack():
    premise = parse(" or ".join(f"x > {k}" for k in range(990)))
    assert failure_at(Statement([premise], [x >= 2]), x=1) == "false"
