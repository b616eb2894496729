"""What is proved is what runs check: the kernel's reading of a formula has the value that the checker measures."""

import inspect
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import sympy
import term_runs
from plain_descent import OutOfReach
from sympy import And, Eq, Max, Min, Ne, Not, Or, Piecewise, Rational, log
from term_runs import Problem, Run, drawn_problem
from term_values import Choice, Point, Values, drawn_choice

import verify
from bounds.arithmetic import Intervals, Missing, Wide
from bounds.arithmetic.float64 import FLOAT64
from bounds.catalog import CLAIMS
from bounds.claim import Claim, Kind, Premise, chain
from bounds.descent import definitions
from bounds.descent.iterate import Iterate, at_steps
from bounds.descent.vocabulary import L_0, G, L, alpha, f, f_gradient, grad_norm, q_i, r, t, y
from bounds.paper.premises import ASSUMPTIONS, NETWORK
from bounds.paper.vocabulary import MEANINGS, QUANTITIES
from bounds.symbols import functions, operators, symbolic
from bounds.symbols.operators import always, change, first, initial, reached, sample_max, sample_mean, sample_min, total
from bounds.symbols.quantity import Constant, Free, Observable, parts
from simulations.data.built_in import two_point
from verify import rules, vocabulary
from verify.checker.assessment import Assessment
from verify.checker.exact.decision import ExactPath
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.kernel.reading import read, read_body, read_claim, read_premise
from verify.derivations.kernel.terms import INDEX, Refused, Tree, W
from verify.rules import (
    a_j,
    after,
    at_sample,
    at_weights,
    block,
    comparator,
    d_phi,
    direction,
    f_at,
    grad_f,
    grad_f_at,
    grad_L,
    grad_L_at,
    inner,
    loss_i,
    neuron_mean,
    norm,
    origin,
    phi,
    sigma_i,
    w,
    w_0,
    worst,
    x_i,
    z_ij,
)

BITS = 320
STEPS = range(5)
AGREEMENT = 1e-45  # Relative. The checker's balls must be as narrow, or the comparison does not count.

PAPER = [claim for claim in CLAIMS.values() if claim.kind is not Kind.REAL]
LOW = L <= Rational(1, 3)
RIGHT = q_i > Rational(1, 10)
ELEMENTARY = [getattr(sympy, name) for name in ("Abs", "exp", "log", "sqrt", "sin", "cos", "atan", "tanh", "erf")]
NAMED = [kind for kind in vars(functions).values() if inspect.isclass(kind) and "latex" in vars(kind)]
NAMED = [kind for kind in NAMED if kind not in functions.PROVER_ONLY]  # No claim about descent may have those.

OPERATIONS = [
    *(function(q_i) for function in (*ELEMENTARY, *NAMED)),
    *(
        over(each)
        for over in (sample_mean, sample_min, sample_max)
        for each in (q_i, log(q_i), L, f - 2 * sample_max(f))
    ),
    *(change(each) for each in (L, r, q_i, f_gradient, t * L, sample_min(q_i), log(q_i), vocabulary.f_along_step)),
    *(fold(each) for fold in (total, initial) for each in (L, t + 1, q_i, log(sample_min(q_i)), change(L))),
    *(first(when, each) for when in (LOW, RIGHT, t >= 2, LOW | RIGHT) for each in (t, q_i, total(G), log(f))),
    total(total(L)),
    total(L - initial(L)),
    first(reached(LOW) & (t >= 1), first(LOW, r)),
    Piecewise((L, LOW), (G, True)),
    Piecewise((log(q_i), q_i > 0), (-q_i, y > 0), (t, True)),
    Piecewise((first(LOW, t), reached(LOW)), (t + 1, True)),
    sample_mean(Piecewise((1, RIGHT), (0, True))),
    Min(L, q_i, 1),
    Max(G, q_i),
    *(q_i**exponent for exponent in (-1, 3, Rational(1, 3), Rational(-3, 2))),
    t ** Rational(1, 3),
    L**q_i,
    sympy.pi * sympy.E,
]

OF_VECTORS = [
    *(norm(V) for V in (w, w_0, rules.step, grad_L, grad_f, comparator, x_i, direction, block(w), block(grad_f))),
    *(inner(grad_f, V) for V in (w - w_0, grad_L, y * t * w + origin, a_j * w + grad_f, after(grad_f), change(w))),
    *(inner(x_i, V) for V in (direction, z_ij * block(grad_L) - y * x_i, block(a_j * w), at_sample(y * x_i, 2))),
    *(norm(V) for V in (after(w) - w, after(grad_f) - grad_f, w - initial(t * w + grad_L), a_j * f * w + grad_f)),
    *(norm(V) for V in (grad_L_at(w / 2), grad_f_at(y * w), at_sample(grad_f, 1), at_weights(rules.step, w_0))),
    *(f_at(V) for V in (origin + w, t * w - L_0 * comparator, w - grad_f)),
    *(over(each) for over in (neuron_mean, sample_mean, sample_min, sample_max) for each in (q_i * z_ij, a_j + 2, f)),
    *(fold(each) for fold in (total, initial, change, after) for each in (z_ij + f, norm(w - w_0 / 2), a_j * r)),
    *(after(each) for each in (q_i, t * L, L_0, total(z_ij) + t, after(r))),
    *(at_weights(each, 2 * w - w_0) for each in (L, t * z_ij, after(r), total(r) + r, grad_norm)),
    *(at_sample(each, k) for each in (q_i, z_ij, L) for k in (1, 3, worst(q_i), worst(y), worst(z_ij))),
    *(function(each) for function in (phi, d_phi) for each in (z_ij, f, sympy.S.Zero, log(q_i))),
    first(LOW, z_ij * y),
    Piecewise((log(z_ij), (z_ij > 0) & (y > 0)), (f, a_j > 0), (t, True)),
    Max(z_ij, f) + loss_i * sigma_i + L**z_ij,
]

# Each is read "at every sample" as a whole, and so neither Or nor Not commutes with that reading.
PER_SAMPLE = [
    RIGHT,
    Ne(y, 1),
    Eq(y, 1),
    And(RIGHT, LOW),
    Or(y > 0, y < 0, evaluate=False) & RIGHT,
    Or(y > 0, f < 0),
    Or(RIGHT, LOW),
    Not(And(y > 0, f > 0)),
    Not(Or(And(y > 0, f > 1), L > 1)),
    Or(q_i < -1, log(q_i) > -2),
]
CONDITIONS = [
    *(form(each) for each in (LOW, *PER_SAMPLE) for form in (lambda P: P, reached, always)),
    *(Not(fold(each)) for each in (LOW, RIGHT, Or(y > 0, f < 0)) for fold in (reached, always)),
    Or(y > 0, reached(LOW)),
    always(Or(reached(LOW), t < 1)),
    always(change(L) <= 0),
]
OWN = [Claim(f"condition-{k}", given=[Premise("P", condition)], then=G <= L) for k, condition in enumerate(CONDITIONS)]


@dataclass(frozen=True, eq=False)
class Posed:
    """One problem, as the product takes it and as the reference does.

    With `decreasing`, the product gets −φ and the opposite signs, which make the same network.
    """

    problem: Problem
    scale: Fraction = Fraction(1)
    decreasing: bool = False
    overrides: dict = field(default_factory=dict)


@cache
def setting_of(posed):
    problem = posed.problem
    if problem.points in term_runs.TWO_POINTS:
        data = two_point(str(problem.points[0][0]))
    else:
        data = verify.Dataset("drawn", problem.points, problem.labels)
    activation = verify.problem(data, problem.activation.name, width=1, eta=1).network.activation
    signs = problem.signs
    if posed.decreasing:
        activation, signs = replace(activation, name="decreasing", expr=-activation.expr), [-a for a in signs]
    given = verify.problem(
        data, activation, signs=signs, stepsize=problem.stepsize, start=problem.start, scale=posed.scale
    )
    return ProblemSetting.of(given, free=posed.overrides).rescaled


def values_of(posed):
    """The reference's run of the unscaled network. Of the checker it takes only w* and the assumptions' constants."""
    problem, setting, b = posed.problem, setting_of(posed), posed.scale
    bounds = (*term_runs.LOWER_BOUNDS, *term_runs.UPPER_BOUNDS)
    unscaled = replace(
        problem,
        activation=problem.activation.scaled(b),
        start=[[b * Fraction(entry) for entry in row] for row in problem.start],
        stepsize=b**2 * problem.stepsize,
        direction=setting.margin.direction.tolist() if setting.margin else problem.direction,
        constants={"b": b} | {symbol.name: value for symbol, value in setting.values.items() if symbol.name in bounds},
    )
    return Values(Run(unscaled))


def drawn(seed, *activations, **changes):
    return replace(drawn_problem(Random(seed), activations), gain=Fraction(1), slack={}, **changes)


def at_rest(problem):
    return replace(problem, start=[[0] * len(row) for row in problem.start])


MIXED = {"points": ((0.625, 0.5), (-0.5, 0.25), (0.75, -0.5)), "labels": (1, -1, 1), "direction": (1, 0)}
UNEVEN = {"signs": (1, -1, 1), "start": ((-0.5, 1.25), (0.75, 0.5), (0.25, -1.5)), "stepsize": Fraction(9)}
TWO_POINTS = {"points": term_runs.TWO_POINTS[0], "labels": (1, 1), "direction": (1, 0)}
PROBLEMS = [
    *(Posed(drawn(seed, phi)) for seed, phi in enumerate((*term_runs.SMOOTH, *term_runs.KINKED, *term_runs.LEAKY))),
    Posed(drawn(0, term_runs.LEAKY_SOFTPLUS, **MIXED, **UNEVEN), scale=Fraction(3)),
    Posed(drawn(0, term_runs.LEAKY_TANH, **MIXED, **UNEVEN), scale=Fraction(1, 4)),
    Posed(drawn(0, term_runs.LEAKY_SOFTPLUS, **MIXED, **UNEVEN), scale=Fraction(2), decreasing=True),
    Posed(drawn(0, term_runs.SIGMOID, **MIXED, **UNEVEN)),
    Posed(at_rest(drawn(0, term_runs.LEAKY_SOFTPLUS, **TWO_POINTS, **UNEVEN))),
    Posed(at_rest(drawn(0, term_runs.LEAKY_RELU, **TWO_POINTS, **UNEVEN))),
    Posed(drawn(0, term_runs.LINEAR, **TWO_POINTS, **UNEVEN | {"stepsize": Fraction(60)})),
    Posed(Problem(term_runs.LINEAR, ((-1,),), (-1,), (1,), ((-1,),), Fraction(12), (1,))),
    # A formula means the same whatever the constants are. This false α brings τ and the budget within two steps.
    Posed(
        Problem(term_runs.LINEAR, ((1,),), (1,), (1,), ((-1,),), Fraction(64), (1,)), overrides={alpha: sympy.S(256)}
    ),
    Posed(
        Problem(term_runs.LINEAR, ((1,),), (1,), (1,), ((0,),), Fraction(1, 2), (1,)), overrides={alpha: sympy.S(32)}
    ),
]


def moments(*exprs):
    """Each step of each problem, as the checker's iterate and as the reference's point for each sample."""
    inside = parts(*exprs)
    parameters = [part for part in (*inside, *parts(*MEANINGS.values())) if isinstance(part, Free)]
    for posed in PROBLEMS:
        setting, values = setting_of(posed), values_of(posed)
        path = ExactPath(SimpleNamespace(parts=[t, *inside]), setting, BITS)
        for step in STEPS:
            chosen = {}
            for each in sorted(parameters, key=lambda each: len(parts(each))):  # One may be defined through another.
                at = Point(step, 0, 0, Choice(chosen=dict(chosen)))
                chosen["variable", each.name] = values.of(read(each.definition), at)
            points = [Point(step, i, 0, Choice(chosen=chosen)) for i in range(values.run.n)]
            yield setting, path.advance(step), values, points


def midpoint(mp, ball):
    mantissa, exponent = ball.mid().man_exp()
    return mp.ldexp(int(mantissa), int(exponent))


def compare(exprs):
    """Hold each formula's reading against its measurement. Returns those that never had a sharp value other than 0."""
    untried = set(exprs)
    for setting, at, values, points in moments(*exprs):
        for expr in exprs:
            with suppress(Missing, OutOfReach):
                for ball, point in zip(np.broadcast_to(at.value(expr), (1, len(points)))[0], points, strict=True):
                    value, where = values.of(read(expr), point), (expr, setting.facts, point)
                    assert ball.is_finite() == (value is not None), where
                    if value is not None:
                        radius = midpoint(values.mp, ball.rad())
                        assert abs(midpoint(values.mp, ball) - value) <= radius + AGREEMENT * abs(value), where
                        if radius < AGREEMENT * abs(value):
                            untried.discard(expr)
    return untried


def judge(claims):
    """Hold the reading of each premise and conclusion against the checker's. Returns the answers seen for each."""
    seen = defaultdict(set)
    for setting, at, values, points in moments(*(part for claim in claims for part in claim.parts)):
        for claim in claims:
            assessment = Assessment(claim, setting, at, np.array([points[0].t]))
            with suppress(Missing, OutOfReach):
                readings = [
                    (premise.condition, read_premise(premise), truth)
                    for premise, truth in zip(claim.premises, assessment.premises, strict=True)
                ]
                readings += zip(claim.conclusions, zip(map(read, claim.conclusions)), assessment.links, strict=True)
                for condition, terms, truth in readings:
                    yes, no = (np.broadcast_to(mask.ravel(), len(points)) for mask in (truth.yes, truth.no))
                    for point in points:
                        if yes[point.i] or no[point.i]:
                            assert values.hold(terms, point) == yes[point.i], (condition, setting.facts, point)
                            seen[condition].add(bool(yes[point.i]))
    return seen


def drawn_formula(random, sort="R", depth=3):
    """A number (R), a weight vector (W) or a data vector (D), of any shape that has a meaning."""
    leaves = {
        "R": [t, y, f, a_j, z_ij, L, sigma_i, Rational(-3, 2)],
        "W": [w, w_0, grad_L, grad_f, comparator, rules.step],
        "D": [x_i, direction, block(w)],
    }
    shapes = {
        "R": [(inner, "WW"), (inner, "DD"), (norm, "W"), (norm, "D"), (f_at, "W"), (sympy.Mul, "RR")]
        + [(kind, "R") for kind in (phi, neuron_mean, sample_mean, sample_max, total)],
        "W": [(grad_f_at, "W"), (grad_L_at, "W")],
        "D": [(block, "W")],
    }
    shared = [(sympy.Add, 2 * sort), (sympy.Mul, "R" + sort), (after, sort), (at_weights, sort + "W"), (initial, sort)]
    if not depth or (depth < 3 and random.random() < 0.25):
        return random.choice(leaves[sort])
    kind, sorts = random.choice([*shapes[sort], *shared, (lambda e: at_sample(e, 1), sort)])
    return kind(*(drawn_formula(random, each, depth - 1) for each in sorts))


def enclosures(setting, values, exprs, steps):
    """For each arithmetic, the ends of each formula's value by step, neuron and sample."""
    run, found = values.run, []

    def keep(name, at, rows, ends):
        for expr in exprs:
            with suppress(Missing), np.errstate(all="ignore"):
                shape = (len(rows), run.n * (run.m if operators.by_neuron(expr) else 1))
                pair = (np.broadcast_to(end, shape).reshape(len(rows), -1, run.n) for end in ends(at.value(expr)))
                found.append((name, expr, rows, *pair))

    def of_balls(balls):
        middle, radius = (np.vectorize(each, otypes=[object])(balls) for each in (exactly, lambda b: exactly(b.rad())))
        return middle - radius, middle + radius

    def exactly(ball):
        return midpoint(values.mp, ball) if ball.is_finite() else values.mp.nan

    path, weights = ExactPath(SimpleNamespace(parts=[t, *parts(*exprs)]), setting, BITS), []
    for step in steps:
        keep("balls", at := path.advance(step), [step], of_balls)
        weights.append(at.w[0].astype(float))
    w = np.array(weights)
    for name, arithmetic, given, ends in (
        ("floats", FLOAT64, w, lambda value: (value, value)),
        ("intervals", Intervals(), Wide.around(w, w), Wide.ends),
    ):
        folds, time = Folds(arithmetic, parts(*exprs)), at_steps(arithmetic, steps)
        at = Iterate(setting.model(arithmetic), given, lambda e, f=folds, time=time: time(e) if e == t else f[e])
        with np.errstate(all="ignore"):
            folds.absorb(at, np.array(steps))
        keep(name, at, steps, ends)
    return found


def compare_vectors(exprs, problems, steps=range(3)):
    """Hold the readings against each arithmetic. Returns, for each, the formulas that it sharply gave a value but 0."""
    sharp = defaultdict(set)
    for posed in problems:
        setting, values = setting_of(posed), values_of(posed)
        for name, expr, rows, low, high in enclosures(setting, values, exprs, steps):
            for (row, j, i), lo in np.ndenumerate(low):
                with suppress(OutOfReach):
                    value, hi = values.of(read(expr), Point(rows[row], i, j)), high[row, j, i]
                    where = (name, expr, setting.facts, rows[row], i, j)
                    if value is None or lo != lo:
                        assert name == "floats" or (lo != lo and (value is None or name == "intervals")), where
                        continue
                    allowed = 1e-6 * (1 + abs(value)) if name == "floats" else AGREEMENT * (1 + abs(value))
                    assert lo - allowed <= value <= hi + allowed, where
                    if hi - lo < 1e-9 * abs(value):
                        sharp[name].add(expr)
    return sharp


@pytest.mark.slow
def test_each_operator_on_vectors_is_measured_as_it_is_read_in_each_arithmetic():
    sharp = compare_vectors(OF_VECTORS, PROBLEMS[:-2])
    assert not [(name, expr) for name in ("balls", "intervals", "floats") for expr in set(OF_VECTORS) - sharp[name]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_drawn_formulas_in_vectors_are_measured_as_they_are_read(seed):
    random, exprs = Random(seed), []
    while len(exprs) < 40:
        with suppress(Refused, verify.InputError):  # The kernel gives some of them no meaning.
            read(expr := drawn_formula(random))
            exprs += Claim("drawn", given=[ASSUMPTIONS["3"]], then=chain(expr, 0)).conclusions[0].args[:1]
    sharp = compare_vectors(exprs, [PROBLEMS[11 + seed % 3], *random.sample(PROBLEMS[:-2], 2)])
    assert all(len(sharp[name]) >= 25 for name in ("balls", "intervals", "floats"))


@pytest.mark.slow
def test_each_quantity_is_measured_as_it_is_defined():
    # To a derivation, max_margin is a constant of which nothing is known.
    assert not compare([quantity for name, quantity in QUANTITIES.items() if name != "max_margin"])


@pytest.mark.slow
def test_each_operator_and_function_is_measured_as_it_is_read():
    assert not compare(OPERATIONS)


@pytest.mark.slow
def test_both_sides_of_each_relation_of_the_paper_are_measured_as_they_are_read():
    relations = (part for claim in PAPER for part in claim.parts if isinstance(part, sympy.Rel))
    assert len(PAPER) >= 45
    assert not compare(list(dict.fromkeys(side for relation in relations for side in relation.args if side != 0)))


@pytest.mark.slow
def test_a_condition_on_a_sample_is_judged_at_every_sample():
    seen = judge(OWN)
    assert not [condition for condition in CONDITIONS if seen[condition] != {True, False}]


@pytest.mark.slow
def test_the_premises_and_conclusions_of_the_paper_are_judged_as_they_are_read():
    seen = judge(PAPER)
    for claim in PAPER:
        assert all(True in seen[premise.condition] for premise in claim.premises), claim.id
        assert all(seen[conclusion] for conclusion in claim.conclusions), claim.id
        granted = {condition for premise in claim.given for condition in read_premise(premise)}
        assert read_claim(claim) == (granted, tuple(map(read, claim.conclusions)))


def test_nothing_that_a_claim_can_use_is_left_uncompared():
    compared = parts(*QUANTITIES.values(), *OPERATIONS, *OF_VECTORS, *CONDITIONS)
    offered = [*(getattr(vocabulary, name) for name in vocabulary.__all__), *vars(operators).values()]
    offered += symbolic.VECTOR_OPERATORS.values()
    kinds = {each for each in offered if inspect.isclass(each) and issubclass(each, sympy.Basic)}
    kinds = {kind for kind in kinds if not issubclass(kind, operators.every_sample)}  # They only display quantifiers.
    concrete = {kind for kind in kinds if not any(other is not kind and issubclass(other, kind) for other in kinds)}
    assert not [kind for kind in concrete if not any(isinstance(part, kind) for part in compared)]
    used = (*offered, *MEANINGS, *(part for claim in PAPER for part in claim.parts))
    assert {each for each in used if isinstance(each, Observable | Constant)} <= set(compared)


def body_holds(assumption, values, random):
    """Whether what an assumption says holds at some drawn weights, samples and values of its variables."""
    run, body = values.run, read_body(assumption)
    for _ in range(12):
        w = run.vector(random.uniform(-1, 1) * random.choice([0.1, 3, 20]) for _ in range(run.m * run.d))
        choice = drawn_choice(random)
        if not all(values.hold(body, Point(0, i, 0, choice, w)) for i in range(run.n)):
            return False
    return True


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("assumption", ASSUMPTIONS.values(), ids=ASSUMPTIONS)
def test_an_assumption_says_what_is_true_where_the_checker_finds_it_met(assumption):
    met = [posed for posed in PROBLEMS if not posed.overrides and not setting_of(posed).unmet(assumption)]
    assert met
    for posed in met:
        values = values_of(posed)
        assert values.hold(read_premise(assumption), Point()), setting_of(posed).facts
        assert body_holds(assumption, values, Random(0)), setting_of(posed).facts


def test_a_decreasing_activation_is_among_those_that_meet_assumption_2():
    decreasing = [setting_of(posed) for posed in PROBLEMS if posed.decreasing]
    assert decreasing and not any(setting.unmet(ASSUMPTIONS[name]) for setting in decreasing for name in ("2A", "3"))


@pytest.mark.parametrize("name", [*definitions.EQUATIONS, *definitions.NETWORK_EQUATIONS])
def test_each_defining_equation_is_true(name):
    equation = read({**definitions.EQUATIONS, **definitions.NETWORK_EQUATIONS}[name])
    for random in map(Random, range(30)):
        values = Values(Run(drawn_problem(random)))
        if name in definitions.EQUATIONS or values.hold(read_premise(NETWORK), Point()):
            assert all(values.of(equation, at) for at in values.points([0, 2], drawn_choice(random)))


@pytest.mark.parametrize("vector", definitions.BLOCKS, ids=str)
def test_each_block_is_as_it_is_defined(vector):
    block, defined = Tree("block", read(vector)), read(definitions.BLOCKS[vector])
    for values in map(values_of, PROBLEMS):
        assert all(values.same(values.of(block, at), values.of(defined, at)) for at in values.points([0, 2], Choice()))


@pytest.mark.parametrize("activation", [*term_runs.SMOOTH, *term_runs.KINKED], ids=lambda activation: activation.name)
def test_the_reference_has_the_gradients_that_differences_give(activation):
    pairs = [(read(L), Tree("gradient", W)), (read(f), Tree("output_gradient", INDEX, W))]
    for random in map(Random, range(4)):
        values = Values(Run(drawn_problem(random, [activation.scaled(Fraction(random.choice([1, 3])))])))
        run, h = values.run, values.mp.mpf(10) ** -25
        w = run.vector(random.uniform(-2, 2) for _ in range(run.m * run.d))
        for function, gradient in pairs:
            at = Point(i=random.randrange(run.n), w=w)
            for k, slope in enumerate(values.of(gradient, at)):
                up, down = (values.of(function, at._replace(w=(*w[:k], w[k] + dw, *w[k + 1 :]))) for dw in (h, -h))
                assert abs((up - down) / (2 * h) - slope) < 1e-45


def test_the_unscaled_network_takes_the_steps_of_the_scaled_one():
    for posed in (posed for posed in PROBLEMS if posed.scale != 1):
        scaled, unscaled = Values(Run(replace(posed.problem, gain=posed.scale))), values_of(posed)
        assert all(
            scaled.same(scaled.of(read(f), at), unscaled.of(read(f), at)) for at in scaled.points(STEPS, Choice())
        )
