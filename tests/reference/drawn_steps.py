"""Random steps of the prover, each with a goal that a given point satisfies."""

from contextlib import suppress
from fractions import Fraction

from bounds.formula import parse
from verify.prover.kernel import calculus, rules
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined, variable

X = variable("x")


def term(text):
    return term_of(parse(text))


def barely_true(u, point, draw, oracle):
    """A fact on the term that holds at the point: with equality if it can, and otherwise by a hair."""
    if (value := oracle.value(u, point)) is None:
        raise oracle.Unsure
    if not (value == 0 or 1e-100 < abs(value) < 1e100):
        raise oracle.Unsure
    side = draw.choice((1, -1))
    near = Fraction(str(oracle.mp.nstr(value, 25)))
    if value.bc < 50 and oracle.value(u - near, point) == 0:
        return Fact((u - near) * side, False)
    return Fact((u - near) * side + abs(near) / 10**20, draw.random() < 0.5)


def facts_at(point, target, draw, oracle):
    facts = []
    for x, q in point.items():
        for side in (1, -1):
            end = draw.choice([q - side * Fraction(1, 4), q - side, q - 3 * side, Fraction(0), None] + [q] * (side > 0))
            if end is not None and (q - end) * side >= 0:
                facts.append(Fact((variable(x) - end) * side, end != q and draw.random() < 0.5))
    for _ in range(draw.choice((0, 0, 1, 2))):
        u = draw.term(2, "".join(point))
        if (value := oracle.value(u, point)) is not None:
            facts.append(Fact(u if value >= 0 else -u, value != 0 and draw.random() < 0.5))
    return [*facts, barely_true(target, point, draw, oracle)]


def test_settling_keeps_every_point(draw, oracle):
    settled = 0
    for _ in draw.rounds(400):
        point = draw.point("xy", far=0.1)
        with suppress(Declined, oracle.Unsure):
            facts = facts_at(point, draw.term(draw.choice((1, 2, 3)), draw.choice(("x", "xy"))), draw, oracle)
            goal = settle(facts)
            assert goal is not None, (facts, point)
            assert oracle.holds(goal.everything, point), (facts, goal, point)
            for u in (draw.term(2, "xy"), facts[-1].term * draw.term(1, "xy")):
                value = oracle.value(u, point)
                assert value is None or oracle.mp.sign(value) in goal.signs(u), (facts, u, point)
            settled += 1
    assert settled > 150


# Each of these proposes a step at random, right or wrong, with the target and the coordinates that would witness it.


def in_place(make):
    return lambda draw, oracle, point: (make(draw), draw.term(2, "xy") * draw.term(1, "xy"), [{}])


def affine(draw, oracle, point):
    offset, scale = draw.term(1, draw.choice(("y", "y", "xy"))), draw.term(1, "y")
    new = oracle.value(f"(x - ({offset}))/({scale})", point)
    return rules.Affine("x", "t", offset, scale), draw.term(2, "xy"), [{"t": new or 0}]


def between(draw, oracle, point):
    low, high = draw.term(1, "y") - draw.choice((0, 3)), draw.term(1, "y") + draw.choice((0, 3))
    new = oracle.value(f"(x - ({low}))/({high} - ({low}))", point)
    return rules.Between("x", "t", low, high), draw.term(2, "xy"), [{"t": new or 0}]


def warp(draw, oracle, point):
    function = draw.choice(("exp", "log", "2", "3", "1/2", "-1", "-2/3"))
    inverse = {"exp": "log(x)", "log": "exp(x)"}.get(function, f"x**(1/({function}))")
    return rules.Warp("x", "t", function), draw.term(2, "xy"), [{"t": oracle.value(inverse, point) or 0}]


def circle(draw, oracle, point):
    unit = draw.choice(("1", "1/2", "pi", "-2"))
    waves = [f"{draw.choice(('sin', 'cos'))}({draw.randint(-3, 3)}*{unit}*x + {draw.choice('0y1')})" for _ in range(2)]
    half = oracle.value(f"{unit}*x/2", point)
    return rules.Circle("x", term(unit), "t"), term(" + x*".join(waves)), [{"t": oracle.mp.tan(half)}]


def monotone(draw, oracle, point):
    line = [point["x"] + Fraction(k, 32) for k in range(-100, 101)] + [Fraction(k, 4) for k in range(-12, 13)]
    line += [at + side * Fraction(2) ** k for at in (0, point["x"]) for side in (1, -1) for k in (-60, -9, 3, 5, 60)]
    rule = rules.Monotone("x", draw.choice((-1, 0, 1)), draw.random() < 0.3)
    return rule, draw.term(draw.choice((2, 3)), "xxy"), [{"x": x} for x in [point["x"], *line]]


SHARES = [{"t": t} for t in (Fraction(1, 2**90), 1 - Fraction(1, 2**90), *(Fraction(k, 16) for k in range(1, 16)))]


def taylor(draw, oracle, point):
    argument = draw.choice(("x", "x*y", "1 + x", "x**2 + y"))
    form = draw.choice([*(f + "({})" for f in calculus.FUNCTIONS), "({})**(1/2)", "({})**-1", "exp(-2*({}))"])
    value = term(form.format(argument))
    rule = rules.Taylor(value, term(draw.choice(("0", "1", "y", "2"))), draw.randint(1, 4), "t")
    return rule, value * draw.choice((1, X)), SHARES


def tail(draw, oracle, point):
    value = term(f"{draw.choice(('erf', 'atan'))}({draw.choice(('x', 'x*y', '1 + x'))})")
    return rules.Tail(value, draw.choice((1, -1)), "t"), value, SHARES


def linear(draw):
    return rules.Linear(tuple(draw.choices((0, 0, 1, 2), k=2)), (draw.term(1, "xy"), draw.term(1, "xy")))


STEPS = {
    "linear": in_place(linear),
    "cases": in_place(lambda draw: rules.Cases(draw.term(1, "xy"))),
    "focus": in_place(lambda draw: rules.Focus(tuple(draw.choices((0, 0, 0, 1), k=2)))),
    "reduce": in_place(lambda draw: rules.Reduce()),
    "divide": in_place(lambda draw: rules.Divide(draw.term(1, "xy"))),
    "combine": in_place(lambda draw: rules.Combine(0, draw.term(1, "xy"))),
    "square": in_place(lambda draw: rules.Square(draw.term(1, "xy"), draw.term(1, "xy"))),
    "apply": in_place(lambda draw: rules.Apply(0, draw.choice(("exp", "log", "2", "1/2", "-1")), draw.term(1, "xy"))),
    "cover": in_place(lambda draw: rules.Cover(draw.choice((".", "0..", "00..0..", "01..1..", "0.", "")))),
    **{step.__name__: step for step in (affine, between, warp, circle, monotone, taylor, tail)},
}
