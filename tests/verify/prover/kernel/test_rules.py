"""The kernel's one promise: if a point satisfies a goal, then after any step some point satisfies a subgoal."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction

import pytest
from drawn_steps import STEPS, X, facts_at, term

from bounds.formula import parse
from verify.prover.kernel import rules
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined, number, variable


def is_witnessed(subgoals, points, oracle):
    is_sure = True
    for subgoal in subgoals:
        for point in points:
            try:
                if oracle.holds(subgoal.everything, point):
                    return True
            except oracle.Unsure:
                is_sure = False
    if not is_sure:
        raise oracle.Unsure
    return False


@pytest.mark.sampled(every=8)
@pytest.mark.parametrize("name", sorted(rules.RULES.keys() - {"solve", "whole"}))  # Those have tests of their own.
def test_no_step_loses_a_point(draw, oracle, name):
    tried = 0
    for _ in draw.rounds(300):
        point = draw.point("xy", far=0)
        with suppress(Declined, oracle.Unsure):
            rule, target, moves = STEPS[name](draw, oracle, point)
            goal = settle(facts_at(point, target, draw, oracle))
            assert goal is not None, (target, point)
            tried += name == "cover"  # No cover of such a goal is right, so each must be declined.
            subgoals = [subgoal for subgoal in rule.apply(goal) if subgoal is not None]
            assert is_witnessed(subgoals, [point | move for move in moves], oracle), (rule, goal, point, subgoals)
            tried += 1
    assert tried > 20


SHAPES = ["x", "x**2", "x**3", "x**4", "sqrt(x)", "x**(3/2)", "1/x", "x**2 + y*x", "x**3 + x", "x*exp(x)"]
COEFFICIENTS = ["1", "-2", "y", "y - 1", "y**2 + 1", "y*(y + 1)"]


@pytest.mark.slow
def test_solving_an_equation_loses_no_point(draw, oracle):
    seen = Counter()
    for _ in draw.rounds(900):
        point = {"x": draw.choice((-4, -1, 0, 1, 4, Fraction(1, 4))), "y": Fraction(draw.randint(-2, 2))}
        side = f"({draw.choice(COEFFICIENTS)})*({draw.choice(SHAPES)}) + {draw.choice(('0', 'y', 'x', 'x*y'))}"
        with suppress(Declined, oracle.Unsure):
            if (value := oracle.value(side, point)) is None:
                continue
            equation, is_equation = term(side) - Fraction(str(value)), draw.random() < 0.8
            # Without its mirror image, the fact holds with room to spare.
            halves = [Fact(equation, False), Fact(-equation, False)] if is_equation else [Fact(equation + 1, False)]
            goal = settle([*halves, *facts_at(point, draw.term(2, "xy"), draw, oracle)[-2:]])
            subgoals = [subgoal for subgoal in rules.Solve(0, "x").apply(goal) if subgoal is not None]
            assert is_witnessed(subgoals, [point], oracle), (goal, point, subgoals)
            seen[len(subgoals)] += 1
    assert min(seen[1], seen[2]) > 15, seen


@pytest.mark.parametrize(
    ("facts", "rule", "x", "y"),
    [
        pytest.param(["1 >= x", "x >= 0", "x*exp(x) >= e"], rules.Monotone("x", 1, False), 1, 0, id="equal at the end"),
        pytest.param(["atan(x) > 1 + y**2*x"], rules.Monotone("x", 1, False), 2, 0, id="the leading term vanishes"),
        pytest.param(["-1 >= cos(pi*x)"], rules.Circle("x", term("pi"), "t"), 1, 0, id="no tangent"),
        pytest.param(["exp(x) > y", "sin(x) >= 0"], rules.Combine(0, X * X), 0, 0, id="the factor vanishes"),
        pytest.param(["exp(x) > y"], rules.Linear((0,), (X * X,)), 0, 0, id="the only strict factor vanishes"),
        pytest.param(["x*y >= sin(y)", "sin(y) >= x*y", "x > y + 2"], rules.Solve(0, "x"), 3, 0, id="no slope"),
    ],
)
def test_no_step_loses_an_exceptional_point(oracle, facts, rule, x, y):
    goal = settle(Fact(term_of(r.lhs) - term_of(r.rhs), r.rel_op == ">") for r in map(parse, facts))
    assert is_witnessed(filter(None, rule.apply(goal)), [{"x": x, "y": y, "t": 0}], oracle)


@pytest.mark.parametrize("function", ["erf", "atan"])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("size", [Fraction(1, 1024), Fraction(1, 2), 1, 3, 11])
def test_a_tail_brackets_the_function(oracle, function, side, size):
    value = term(f"{function}(x)")
    goal = settle([Fact(X * side, True), Fact(value - variable("y"), True)])
    form = rules.Tail(value, side, "t").apply(goal)[-1].target.term
    low, high = sorted(oracle.value(form, {"x": size * side, "y": 0, "t": t}) for t in (0, 1))
    assert low < oracle.value(value, {"x": size * side}) < high


@pytest.mark.parametrize(
    ("facts", "rule"),
    [
        (["x", "1 - x", "x*exp(x) - exp(1)"], rules.Monotone("x", 1, True)),
        (["x", "x*exp(x) - 1"], rules.Affine("x", "t", X, number(1))),
        (["x", "x*exp(y) - 1"], rules.Affine("x", "y", number(0), number(1))),
        (["x", "x*exp(x) - 1"], rules.Warp("x", "pi", "exp")),
        (["x", "x*exp(x) - 1"], rules.Warp("x", "∞", "exp")),
        (["x", "x*exp(x) - 1"], rules.Warp("x", "t", "0")),
        (["x", "x*exp(x) - 1"], rules.Warp("exp(x)", "t", "exp")),
        (["x", "x*exp(x) - 1"], rules.Between("exp(x)", "t", number(0), number(1))),
        (["x", "x*exp(x) - 1"], rules.Focus((-1,))),
        (["x", "x*exp(x) - 1"], rules.Linear((-1,), (X,))),
        (["x", "x*exp(x) - 1"], rules.Linear((0, 1), (X,))),
        (["x*y - 1", "x + y"], rules.Solve(0, "x")),
        (["x*exp(x) - y", "y - x*exp(x)", "x + y"], rules.Solve(0, "x")),
        (["x", "x*exp(x) - 1"], rules.Whole(X)),
        (["x", "x*exp(x) - 1"], rules.Taylor(term("exp(x)"), number(0), 0, "t")),
    ],
    ids=str,
)
def test_an_ill_formed_step_is_declined(facts, rule):
    with pytest.raises(Declined):
        rule.apply(settle(Fact(term(text), False) for text in facts))


@pytest.mark.parametrize("text", ["-1/x - 2", "atan(-1/x) - 1"])
def test_a_slope_says_nothing_across_a_pole(oracle, text):
    """Each rises wherever it is defined and is negative at x = 1, yet is positive just left of 0."""
    goal = settle([Fact(X + 1, False), Fact(1 - X, False), Fact(term(text), True)])
    assert any(rules.Monotone("x", 1, False).apply(goal))
