"""Whole numbers in the kernel, held against trying every point of a grid."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest

from bounds.errors import InputError
from bounds.formula import parse
from verify.prover.kernel import rules
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.rules import check
from verify.prover.kernel.statement import Gap, Reader, Statement, satisfies, term_of
from verify.prover.kernel.terms import Declined, number

WHOLE = frozenset("xy")
PARTS = ["x", "y", "x*y", "x**2", "x - y", "1/x", "sqrt(x)", "pi*x", "exp(x)", "log(y)", "z"]
NUMBERS = ["1", "2", "-1", "-3", "(1/2)", "(-2/3)", "0"]
ROUNDED = [
    "floor({})",
    "ceil({})",
    "({} + {})",
    "({} * {})",
    "({} / {})",
    "(-1)**floor({})",
    "({})**ceil(y)",
    "abs({})",
]


def term(text):
    return term_of(parse(text))


def polynomial(draw):
    parts = (f"{draw.choice(NUMBERS)}*({draw.choice(PARTS[: draw.choice((2, 5, 11))])})" for _ in range(2))
    return term(f"{' + '.join(parts)} + {draw.choice([*NUMBERS, 'pi', '-sqrt(2)'])}")


def facts_at(point, draw, oracle):
    terms = [polynomial(draw) for _ in range(3)]
    values = [oracle.value(u, point) for u in terms]
    return [Fact(u if v >= 0 else -u, v != 0) for u, v in zip(terms, values, strict=True) if v is not None]


@pytest.mark.slow
def test_neither_settling_nor_a_split_loses_a_whole_point(draw, oracle):
    seen = Counter()
    for _ in draw.rounds(600):
        point = {"x": draw.randint(-3, 3), "y": draw.randint(-3, 3), "z": Fraction(draw.randint(-5, 5), 4)}
        with suppress(Declined, oracle.Unsure):
            goal = settle(facts := facts_at(point, draw, oracle), WHOLE)
            assert goal is not None, (facts, point)
            assert oracle.holds(goal.everything, point), (facts, goal, point)
            seen["tightened"] += goal.everything != settle(facts).everything
            subgoals = [each for each in rules.Whole(polynomial(draw)).apply(goal) if each is not None]
            assert any(oracle.holds(each.everything, point) for each in subgoals), (goal, subgoals, point)
            seen["split"] += 1
    assert min(seen.values()) > 40, seen


@pytest.mark.parametrize("text", ["x/2", "x + 1/2", "z", "x*z", "1/x", "sqrt(x)", "x + pi", "exp(x)"])
def test_only_a_whole_term_is_split(text):
    goal = settle([Fact(term("x*z + sin(y)"), True)], WHOLE)
    with pytest.raises(Declined, match="not known to be whole"):
        rules.Whole(term(text)).apply(goal)


def test_no_other_step_passes_on_that_a_variable_is_whole():
    """x² − x/2 ≥ 0 at every whole x, but a slope is needed between them too."""
    case = [Fact(term("x/2 - x**2 - z**2"), True)]
    split = [rules.Whole(term("x")), *[rules.Focus((0,))] * 2]
    assert settle(case, WHOLE).whole == {"x"}
    with pytest.raises(Declined, match="not known to be whole"):
        check([case], [rules.Focus((0,)), *split], WHOLE)


@pytest.mark.slow
def test_each_point_falls_in_the_one_case_that_has_its_rounded_value(draw, oracle):
    seen = Counter()
    for _ in draw.rounds(250):
        text = draw.formula(3, "xy", ROUNDED)
        with suppress(InputError, Declined, oracle.Unsure):
            # Where it has a value, the inequality fails.
            statement = Statement([parse("floor(y) == y")], [parse(f"{text} < {text}")])
            failures = statement.failures()
            for x, y in product((Fraction(-3, 2), Fraction(0), Fraction(1, 4), Fraction(2)), (-1, 0, 2, 3)):
                point, expected = {"x": number(x), "y": number(y)}, oracle.value(text, {"x": x, "y": y})
                (found,) = (each for each in failures if satisfies(point, each.facts, statement.whole))
                if expected is None:
                    assert isinstance(found.outcome, Gap), (text, point)
                else:
                    value = oracle.value(found.sides_at(point, statement.whole)[0], {"x": x, "y": y})
                    assert oracle.agree(expected, value), (text, point)
                seen["gap" if expected is None else "value"] += 1
    assert min(seen.values()) > 100, seen


def test_a_point_that_is_not_whole_satisfies_no_case():
    statement = Statement([parse("floor(n) == n")], [parse("n**2 >= 2*n")])
    (failure,) = statement.failures()
    assert satisfies({"n": number(1)}, failure.facts, statement.whole)
    assert not satisfies({"n": number(Fraction(1, 2))}, failure.facts, statement.whole)


def test_a_floor_takes_a_name_that_the_statement_does_not_use():
    statement = Statement([], [parse("floor(k) + ceil(k1) <= k3")])
    statement.failures()
    assert statement.whole.names == {"k2", "k4"}


def test_a_reader_that_cannot_note_whole_variables_refuses_a_floor():
    with pytest.raises(InputError, match="floor and ceil"):
        list(Reader().value(parse("floor(z)"), ()))
