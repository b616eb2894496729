"""Problems and claims for Hypothesis to draw, each with the truth about it from the plain descent."""

import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy
from hypothesis import assume
from hypothesis import strategies as st
from plain_descent import ACTIVATIONS, LOGISTIC, LOSSES, RATES, OutOfReach, Run, exp

import verify
from verify import vocabulary as v
from verify.checker.problem_setting import ProblemSetting

LEAST_GAP = 1e-6  # Relative, between a threshold and the values on either side of it.
MOST_BITS = 6000

CHAOTIC = ((1, 0), (0, 0.75), (0.5, 0.5)), (1, 1, -1)
XOR = ((0.5, 0.5), (0.5, -0.5), (-0.5, 0.5), (-0.5, -0.5)), (1, -1, -1, 1)
THREE = ((1, 0),) * 3, (1, 1, -1)
SEPARABLE = ((0.25, 0.9375), (0.25, -0.5)), (1, 1)


@dataclass(frozen=True)
class Term:
    """A formula of the vocabulary, beside its `values(path, t)`: one number, or one for each sample."""

    formula: sympy.Basic
    values: Callable

    def __repr__(self):
        return str(self.formula)


def of_one(formula, value):
    return Term(formula, lambda path, t: [value(path[t])])


def of_each(formula, values):
    return Term(formula, lambda path, t: values(path[t]))


def _radial(at):
    return [at.inner(each, at.w) for each in at.output_gradients]


def _shifts(path, t):
    return list(map(path[t].distance, path[t].output_gradients, path[t + 1].output_gradients))


RISK = of_one(v.L, lambda at: at.risk)
QUANTITIES = (
    RISK,
    of_one(v.r, lambda at: at.norm(at.w)),
    of_one(v.G, lambda at: -at.mean(lambda q: at.run.loss.slope(at.mp, q))),
    of_one(v.F, lambda at: at.mean(lambda q: exp(at.mp, -q))),
    of_one(v.q, lambda at: min(at.margins)),
    of_one(v.v, lambda at: -at.inner(at.gradient, at.w)),
    of_one(v.grad_norm, lambda at: at.norm(at.gradient)),
    of_one(v.margin, lambda at: min(at.margins) / at.norm(at.w)),
    Term(v.t, lambda path, t: [path[t].mp.mpf(t)]),
    of_each(v.q_i, lambda at: at.margins),
    of_each(v.f, lambda at: at.outputs),
    of_each(v.f_shrunk, lambda at: at.outputs_at(0.5)),
    of_each(v.f_gradient, lambda at: list(map(at.norm, at.output_gradients))),
    of_each(v.f_radial, _radial),
)
STEPSIZE = of_one(v.stepsize, lambda at: at.mp.mpf(at.stepsize))
ALONG_THE_MARGIN = (
    of_one(v.align, lambda at: at.inner(at.w, at.comparator)),
    of_one(v.pull, lambda at: -at.inner(at.gradient, at.comparator)),
)
OF_THE_STEP = (
    of_each(v.f_along_step, lambda at: [at.inner(each, at.step) for each in at.output_gradients]),
    Term(v.f_gradient_shift, _shifts),
)


def paired(function, a, b):
    """A single number goes with each sample's."""
    return list(map(function, a * (len(b) // len(a) or 1), b * (len(a) // len(b) or 1)))


def mapped(build, function):
    return lambda a: Term(build(a.formula), lambda path, t: [function(path[t].mp, x) for x in a.values(path, t)])


def reduced(build, function):
    return lambda a: Term(build(a.formula), lambda path, t: [function(a.values(path, t))])


def combined(build, function):
    def combine(a, b):
        return Term(build(a.formula, b.formula), lambda path, t: paired(function, a.values(path, t), b.values(path, t)))

    return combine


def change(a):
    return Term(v.change(a.formula), lambda path, t: paired(operator.sub, a.values(path, t + 1), a.values(path, t)))


def total(a):
    known = {}

    def sums(path, t):
        so_far = known.setdefault(path, [[path[0].mp.zero]])
        while len(so_far) <= t:
            so_far.append(paired(operator.add, so_far[-1], a.values(path, len(so_far) - 1)))
        return so_far[t]

    return Term(v.total(a.formula), sums)


def initial(a):
    return Term(v.initial(a.formula), lambda path, t: a.values(path, 0))


def _log(mp, x):
    require(x > 0)
    return mp.log(x)


UNARY = (
    mapped(lambda a: 1 / a, lambda mp, x: 1 / x),
    mapped(v.log, _log),
    mapped(abs, lambda mp, x: abs(x)),
    mapped(lambda a: a**2, lambda mp, x: x**2),
    reduced(v.sample_min, min),
    reduced(v.sample_max, max),
    reduced(v.sample_mean, lambda xs: sum(xs) / len(xs)),
)
BINARY = (
    *(combined(op, op) for op in (operator.add, operator.sub, operator.mul)),
    combined(lambda a, b: v.Max(a, b, evaluate=False), max),
)


@st.composite
def terms(draw, run):
    """A formula of one iterate, then perhaps its increment, then perhaps a fold."""
    quantities = st.sampled_from(QUANTITIES + ALONG_THE_MARGIN * bool(run.direction) + (STEPSIZE,) * bool(run.rate))

    def varied(term):
        how = draw(st.sampled_from(["as it is", "as it is", "unary", "binary"]))
        if how == "unary":
            return draw(st.sampled_from(UNARY))(term)
        return draw(st.sampled_from(BINARY))(term, draw(quantities)) if how == "binary" else term

    term = varied(draw(quantities))
    term = draw(
        st.sampled_from([term, term, term, term, change(term), change(term), draw(st.sampled_from(OF_THE_STEP))])
    )
    fold = draw(st.sampled_from([None, None, None, total, initial]))
    if fold is initial:
        return BINARY[1](term, initial(term))
    return varied(total(term)) if fold else term


EIGHTHS = st.integers(-5, 5).map(lambda k: k / 8)
ANY_DATA = st.lists(st.tuples(st.tuples(EIGHTHS, EIGHTHS), st.sampled_from([1, -1])), min_size=1, max_size=4).map(
    lambda rows: tuple(zip(*rows, strict=True))
)
UNBOUNDED = ACTIVATIONS[-2:]

# What a regime draws from: data, activations, stepsizes and numbers of steps.
REGIMES = {
    "any": ([CHAOTIC, XOR, SEPARABLE, None, None], ACTIVATIONS, ["20", "1", "100", "2000", "0.001"], [3, 12, 40]),
    "chaos": ([CHAOTIC, CHAOTIC, XOR], ACTIVATIONS[1:8], ["400", "100", "1000"], [80, 200]),
    "underflow": ([SEPARABLE, None], ACTIVATIONS[:8], ["3e4", "2e5", "5000"], [3, 12, 40]),
    "overflow": ([XOR, CHAOTIC], UNBOUNDED, ["200", "30", "1e6", "1e20"], [80]),
}


@st.composite
def runs(draw):
    """A run, and how many steps it is to take."""
    regime = REGIMES[draw(st.sampled_from(["any", *REGIMES]))]
    data, phi, stepsize, steps = (draw(st.sampled_from(choices)) for choices in regime)
    signs = draw(st.sampled_from([(1, -1), (1,), (1, -1, 1), (1, 1)]))
    uneven = st.integers(-999, 999).map(_uneven)
    entries = draw(st.sampled_from([uneven, st.just(0.0), st.integers(-2, 2).map(float), uneven]))
    start = tuple(draw(st.tuples(entries, entries)) for _ in signs)
    scale = Fraction(draw(st.sampled_from(["1", "1", "1", "2", "1/4"])))
    run = Run(phi, *(data or draw(ANY_DATA)), signs, start, Fraction(stepsize), scale)
    direction = ProblemSetting.of(posed(run, phi.spellings[0])).direction
    return replace(run, direction=None if direction is None else tuple(direction.tolist())), steps


@st.composite
def other_runs(draw):
    """A run with another loss, a stepsize that varies or weight decay, or several of these."""
    run, _ = draw(runs())
    loss, rate = draw(st.sampled_from((LOGISTIC,) * 3 + LOSSES)), draw(st.sampled_from((None,) * 3 + RATES))
    decay = Fraction(draw(st.sampled_from(["0", "0", "0.01"] if rate or loss is not LOGISTIC else ["0.01", "0.3"])))
    stepsize = Fraction(draw(st.sampled_from(["1", "0.1", "6"])))
    run = replace(run, loss=loss, rate=rate, decay=decay, stepsize=stepsize)
    return run, draw(st.sampled_from([3, 12, 40]))


@st.composite
def long_runs(draw):
    """A run on which floats alone would miss a late violation."""
    way = draw(st.sampled_from(["past the probes", "stops early", "comes to rest", "decays to rest", "late chaos"]))
    data, phi = draw(st.sampled_from([THREE, CHAOTIC])), draw(st.sampled_from(ACTIVATIONS[:3]))
    start = (tuple(_uneven(draw(st.integers(-999, 999))) for _ in range(2)),)
    run = Run(phi, *data, (1,), start, Fraction(draw(st.sampled_from(["1", "4", "2.5"]))))
    if way == "past the probes":
        return replace(run, points=SEPARABLE[0], labels=SEPARABLE[1]), 1100
    if way == "stops early":
        return replace(run, loss=LOSSES[2], stepsize=100 * run.stepsize), 130
    if way == "late chaos":
        far = draw(st.sampled_from([500, 1000, 3000, 12_000])) + draw(st.integers(0, 99))
        # The weight falls by 17/3 at each step, and chaos begins when it is near 0.
        return Run(ACTIVATIONS[0], *THREE, (1,), ((float(far), 0.0),), Fraction(17)), 3 * far // 17 + 130
    return replace(run, decay=Fraction("0.1" if way == "decays to rest" else 0)), draw(st.sampled_from([150, 300]))


def _uneven(k):
    return k / 499


def posed(run, spelling):
    data = verify.Dataset("drawn", run.points, run.labels)
    stepsize = f"({run.stepsize})*{run.rate}" if run.rate else run.stepsize
    dynamics = {"stepsize": stepsize, "loss": run.loss.spellings[0], "weight_decay": run.decay}
    return verify.problem(data, spelling, signs=run.signs, start=run.start, scale=run.scale, **dynamics)


@dataclass(frozen=True)
class Case:
    """On steps 0 to `steps` of the exact run, the claim fails or has no value at step `fails_at` alone, or at none."""

    run: Run
    spelling: str
    steps: int
    claim: verify.Claim
    fails_at: int | None


class Path(tuple):
    """The iterates of a run, as a key that is quick to look up."""

    __hash__, __eq__ = object.__hash__, object.__eq__


class Exact:
    """A run at two precisions, which give a value only where they agree."""

    def __init__(self, run, steps):
        in_chaos = 2 * min(steps, 400)  # Where that is too few, the two precisions disagree.
        rough = run.path(steps + 1, 200 + in_chaos)
        depth = max([0, *(min(at.margins) for at in rough)])
        self.bits = 500 + in_chaos + 5 * int(min(depth, MOST_BITS))
        self.resolves_steps = self.bits <= MOST_BITS
        """Whether a step still shows in the weights, however small the risk makes it."""
        self.bits = self.bits if self.resolves_steps else 1500
        self.paths = [Path(run.path(steps + 1, bits)) for bits in (self.bits, self.bits + 200)]

    def values(self, term, t):
        coarse, fine = (term.values(path, t) for path in self.paths)
        require(all(abs(a - b) <= abs(b) * 1e-20 for a, b in zip(coarse, fine, strict=True)))
        require(all(b == 0 or abs(b.context.log(abs(b))) < 9e4 for b in fine))  # The limit of a formula's constants.
        return fine


def require(condition):
    if not condition:
        raise OutOfReach


def number(x):
    """A short exact number within a relative 1e-11 of x."""
    mp = x.context
    power = 0 if x == 0 or 1e-200 < abs(x) < 1e200 else int(mp.log(abs(x)))
    return sympy.Rational(mp.nstr(x / mp.exp(power), 13)) * sympy.exp(power)


def are_apart(a, b):
    return abs(a - b) > 4 * LEAST_GAP * max(abs(a), abs(b))


def beyond(x, share):
    """A number above x, or for a negative share below it."""
    return x + share * (abs(x) or x.context.one)


def _premise(draw, exact, steps):
    """A condition, beside whether it holds at a step."""
    step = draw(st.integers(0, steps) | st.integers(steps - steps // 40, steps))
    kind = draw(st.sampled_from(["after", "until", "at", "now", "reached", "always"]))
    if kind in ("after", "until", "at"):
        compare = {"after": operator.ge, "until": operator.le, "at": operator.eq}[kind]
        return v.Eq(v.t, step) if kind == "at" else compare(v.t, step), lambda t: compare(t, step)
    term = draw(st.sampled_from(QUANTITIES[:5]))
    seen = [exact.values(term, t)[0] for t in range(steps + 1)]
    level = beyond(seen[step], 1e-3)
    require(all(are_apart(level, value) for value in seen))
    condition = term.formula <= number(level)

    now = [value <= level for value in seen]
    if kind == "reached":
        return v.reached(condition), lambda t: any(now[: t + 1])
    if kind == "always":
        return v.always(condition), lambda t: all(now[:t])
    return condition, now.__getitem__


@st.composite
def cases(draw, runs=runs):
    """Several cases on one run, since its exact descent is the costly part."""
    run, steps = draw(runs())
    exact, found = Exact(run, steps), []
    for _ in range(5):
        with suppress(OutOfReach, ZeroDivisionError):
            found.append(_case(draw, run, steps, exact))
    assume(found)
    return found


def _case(draw, run, wanted, exact):
    term = draw(terms(run))
    looks_ahead = term.formula.has(v.change, v.f_gradient_shift)
    steps = min(wanted, min(map(len, exact.paths)) - 1 - looks_ahead)
    cancels = looks_ahead or term.formula.has(v.first, sympy.Add)
    require(steps >= 1 and term.formula.free_symbols and (exact.resolves_steps or not cancels))
    given = [_premise(draw, exact, steps) for _ in range(draw(st.sampled_from([0, 1, 1, 2])))]
    side = draw(st.sampled_from([1, -1]))
    met = [t for t in range(steps + 1) if all(holds(t) for _, holds in given)]
    require(met)
    ranked = sorted(((max(side * x for x in exact.values(term, t)), t) for t in met), reverse=True)
    (worst, step), share = ranked[0], draw(st.sampled_from([0.5, 1e-2, LEAST_GAP]))
    second = ranked[1][0] if len(ranked) > 1 else beyond(worst, -1)
    if are_apart(worst, second) and draw(st.sampled_from([True, True, False])):
        limit = max((worst + second) / 2, beyond(worst, -share))
    else:
        limit, step = beyond(worst, share), None
    small, large = side * term.formula, number(limit)
    # The second form has no value where the first fails.
    then = draw(st.sampled_from([v.chain(small, large)] * 4 + [v.chain(-1, sympy.sqrt(large - small, evaluate=False))]))

    claim = verify.Claim("drawn", given=[condition for condition, _ in given], then=then)
    return Case(run, draw(st.sampled_from(run.phi.spellings)), steps, claim, step)
