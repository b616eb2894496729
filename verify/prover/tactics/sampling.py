"""Values of terms at sample points, which tell the search what is worth trying."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, islice

from flint import arb, ctx, fmpq

from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal
from verify.prover.kernel.integers import WholeNumbers
from verify.prover.kernel.terms import Atom, Exponent, Term

_ZERO = arb(0)
_SAMPLES = 100
_OFFSETS = (1e-9, 1e-5, 1e-3, 0.01, 0.04, 0.1, 0.17, 0.25, 0.37, 0.5, 0.63, 0.8, 1, 1.2, 1.45, 1.7, 2, 2.4, 2.9, 3.5)
_FAR = (4.2, 5, 6.5, 9, 14, 25, 60, 1e3, 1e6, 1e20)


class Point:
    """A ball for each variable, at which terms are evaluated."""

    def __init__(self, coordinates: Mapping[str, arb]) -> None:
        self.coordinates = coordinates
        self._powers: dict[str, arb] = {}
        self._values: dict[str, arb] = {}

    def value(self, term: Term) -> arb:
        """The term's value, which is not finite where the term is undefined."""
        if term.text not in self._values:
            self._values[term.text] = sum(self.parts(term), _ZERO)
        return self._values[term.text]

    def parts(self, term: Term) -> list[arb]:
        """The value of each summand of the term."""
        values = []
        for value, powers in _recipe(term, ctx.prec):
            for key, a, e in powers:
                value *= self._powers[key] if key in self._powers else self._power(key, a, e)
            values.append(value)
        return values

    def share(self, term: Term) -> arb:
        """The value over the sum of its parts' sizes."""
        share = self.value(term) / sum(map(abs, self.parts(term)), _ZERO)
        return share.mid() if share.is_finite() else share

    def sign(self, term: Term) -> int:
        """The sign of the term's value, or 0 when in doubt."""
        value = self.value(term)
        return 1 if value > _ZERO else -1 if value < _ZERO else 0

    def meets(self, facts: Iterable[Fact]) -> bool:
        """Whether every fact certainly holds here."""
        return all(self.sign(term) > 0 or (not strict and self.value(term) == 0) for term, strict in facts)

    def may_meet(self, facts: Iterable[Fact]) -> bool:
        """Whether no fact certainly fails here."""
        return not any(self.value(term) <= 0 if strict else self.value(term) < 0 for term, strict in facts)

    def made_whole(self, whole: WholeNumbers) -> "Point":
        """The nearest point that is whole where it must be, with a value for each rounding."""
        values = {x: (v.mid() + 0.5).floor() if x in whole.declared else v for x, v in self.coordinates.items()}
        for (term, way), k in whole.roundings.items():
            values[k] = -way * (Point(values).value(term).mid() * -way).floor()
        return Point(values)

    def _power(self, key: str, a: Atom, e: Exponent) -> arb:
        if a.kind == "variable":
            value = self.coordinates[a]
        elif a.kind == "log" and a.argument.parts.get(()) == 1:
            value = sum(self.parts(a.argument)[1:], arb(0)).log1p()
        else:
            value = arb.pi() if a.kind == "pi" else self.value(a.argument)
            if a.kind not in ("pi", "base") and value.is_finite():
                value = getattr(value, a.kind)()
        if e.denominator > 1:
            value = value ** arb(fmpq(e.numerator, e.denominator)) if value != 0 or e < 0 or value.rad() else value
        elif e != 1:
            value = value ** int(e) if not value.contains(0) or e < 0 else _power_near_zero(value, int(e))
        self._powers[key] = value
        return value


@lru_cache(maxsize=1 << 10)
def _recipe(term: Term, bits: int) -> list[tuple[arb, list[tuple[str, Atom, Exponent]]]]:
    """The coefficients as balls of that precision, and each power with a key that is quick to look up."""
    return [(arb(c), [(f"{a}^{e}", a, e) for a, e in monomial]) for monomial, c in term.parts.items()]


def _power_near_zero(value: arb, k: int) -> arb:
    return arb(0, (abs(value).upper() ** k).upper()) if value.rad() else value


def value_of(constant: Term) -> arb:
    return Point({}).value(constant)


@lru_cache(maxsize=256)
def grid(low: Bound | None, high: Bound | None) -> list[arb]:
    """Increasing values across a range, crowded towards its ends."""
    ends = [value_of(end.value) for end in (low, high) if end and not end.strict]
    distances = [arb(d) for d in _OFFSETS + _FAR]
    if low and high:
        a, b = value_of(low.value), value_of(high.value)
        shares = [arb(d) for d in (1e-9, 1e-5, 1e-3, 0.01, 0.03)]
        shares += [arb(k) / 24 for k in range(1, 24)] + [1 - share for share in shares]
        inner = [a + (b - a) * share for share in shares]
    elif end := low or high:
        inner = [value_of(end.value) - d * end.side for d in distances]
    else:
        inner = []
    is_wide = not (low and high) or value_of(high.value - low.value) > 8
    inner += [
        x
        for x in ([arb(0), *distances, *(-d for d in distances)] if is_wide else [arb(0), arb(1)])
        if all(not end or (value_of(end.value) - x) * end.side > 0 for end in (low, high))
    ]
    return sorted([*ends, *(x.mid() for x in inner)], key=lambda x: x.mid())


def samples(goal: Goal) -> list[Point]:
    """Points within the goal's bounds, in increasing order if there is one variable."""
    return _samples(tuple(goal.variables), goal.bounds, 2 if len(goal.facts) > 1 else 1)


@lru_cache(maxsize=64)
def _samples(variables: tuple[str, ...], bounds: tuple[Bound, ...], multiple: int) -> list[Point]:
    box = Goal(bounds, ())
    grids = {x: grid(box.bound(x, LOWER), box.bound(x, UPPER)) for x in variables}
    if len(variables) <= 1:
        return [Point({x: value}) for x in variables for value in grids[x]] or [Point({})]
    draw = random.Random(0)
    # Closed ends are where inequalities tend to be tight, so they get more than their share.
    ends = {x: [value_of(b.value) for b in bounds if b.variable == x and not b.strict] for x in variables}
    pools = {x: grids[x] + ends[x] * 6 for x in variables}
    return [Point({x: draw.choice(pools[x]) for x in variables}) for _ in range(_SAMPLES * multiple)]


def is_plausible(goal: Goal) -> bool:
    """Whether the goal may be provable: it has facts, and sampling finds no point that meets them all.

    Samples are real, so they say nothing against a goal with whole variables.
    """
    return bool(goal.facts) and (bool(goal.whole) or not is_met(goal.facts, goal))


def is_met(facts: Sequence[Fact], goal: Goal) -> bool:
    """Whether the facts hold together at a sample of the goal's range, or a few moves on its grid from the best."""
    points = samples(goal)
    if any(point.meets(reversed(facts)) for point in points):
        return True
    names = sorted({x for fact in facts for x in fact.term.variables})
    if len(names) < 2 or len(facts) + len(names) < 4:
        return False
    height, draw = _closeness(facts), random.Random(0)
    best = max(points[:40], key=height)
    top = height(best)
    for x in names * 2:
        values = grid(goal.bound(x, LOWER), goal.bound(x, UPPER))
        for value in (values[0], *draw.sample(values, min(4, len(values)))):
            trial = Point({**best.coordinates, x: value})
            if (reached := height(trial)) > top:
                best, top = trial, reached
        if best.meets(facts):
            return True
    return False


def _closeness(facts: Sequence[Fact]) -> Callable[[Point], arb]:
    """The least of the facts' values, each relative to the size of its parts. It is positive where they all hold."""

    def height(point: Point) -> arb:
        shares = (point.share(term) for term, _ in facts)
        return min((share for share in shares if share.is_finite()), default=arb(-1))

    return height


def seen_signs(term: Term, points: Iterable[Point]) -> set[int]:
    """Which of the signs 1 and −1 the term certainly takes at the points."""
    return {point.sign(term) for point in points} - {0}


def peak(height: Callable[[arb], arb], low: arb, high: arb, steps: int) -> arb:
    """Golden-section search for a local maximum."""
    a, b = (low + (high - low) * 0.381966).mid(), (high - (high - low) * 0.381966).mid()
    at_a, at_b = height(a), height(b)
    for _ in range(steps):
        if at_a >= at_b:
            high, b, at_b = b, a, at_a
            at_a = height(a := (b - (b - low) * 0.381966).mid())
        else:
            low, a, at_a = a, b, at_b
            at_b = height(b := (a + (high - a) * 0.381966).mid())
    return a if at_a >= at_b else b


def slack(goal: Goal) -> float:
    """How clearly the facts fail where they come closest to holding, from 0 at equality to 1."""
    points, height = samples(goal)[:_SAMPLES], _closeness(goal.facts)
    values = [height(point) for point in points]
    closest = max(values)
    if len(goal.variables) == 1 and 0 < (i := values.index(closest)) < len(points) - 1 and closest < -1e-12:
        (x,) = goal.variables
        low, high = points[i - 1].coordinates[x], points[i + 1].coordinates[x]
        closest = height(Point({x: peak(lambda value: height(Point({x: value})), low, high, 36)}))
    elif len(goal.variables) > 1 and closest < -1e-9:
        within = [bound.fact for bound in goal.bounds]
        start = points[values.index(closest)]
        ascent = climb(lambda point: height(point) if point.meets(within) else arb(-1), start)
        closest = height(next(islice(ascent, 8, None)))
    return -float(closest)


def climb(height: Callable[[Point], arb], point: Point) -> Iterator[Point]:
    """Ever higher points, by steps along the axes, the diagonals and the last advance. A step grows if it succeeds."""
    names = list(point.coordinates)
    directions = [{x: 1} for x in names]
    directions += [{x: 1, y: side} for x, y in combinations(names, 2) for side in (1, -1) if len(names) <= 3]
    steps = [(abs(point.coordinates[min(direction)]) / 4 + 0.25).mid() for direction in directions]
    best = height(point)
    while True:
        start = point.coordinates
        for i, direction in enumerate(directions):
            for step in (steps[i], -steps[i]):
                trial = Point({x: (v + step * direction.get(x, 0)).mid() for x, v in point.coordinates.items()})
                if (value := height(trial)) > best:
                    point, best, steps[i] = trial, value, 2 * step
                    break
            else:
                steps[i] /= 4
        onward = Point({x: (2 * value - start[x]).mid() for x, value in point.coordinates.items()})
        if (value := height(onward)) > best:
            point, best = onward, value
        yield point
