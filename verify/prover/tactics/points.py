"""Looking for an exact point that satisfies given facts: a counterexample, or a point of a domain."""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import count, islice, pairwise

from flint import arb

from verify.prover.kernel.calculus import derivative, substitute
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.integers import DOWN, UP, Rounding, WholeNumbers
from verify.prover.kernel.intervals import Interval, precision
from verify.prover.kernel.rules import is_excluded, whole_range
from verify.prover.kernel.statement import ExactPoint, Facts, satisfies
from verify.prover.kernel.terms import PI, ZERO, Declined, Term, number
from verify.prover.tactics.cover import centre, is_remote, variable_to_halve
from verify.prover.tactics.moves import as_fraction, roots, roundings, short_between, without_equations
from verify.prover.tactics.sampling import Point, climb, value_of

_PLAIN = [Fraction(k) for k in (0, 1, -1, 2, -2, "1/2", "-1/2", 3, -3, 4, -4, 5, -5, 10, -10)]
_SCALES = [
    Fraction(10) ** k for k in (-1, 1, -2, 2, -3, 3, -6, 6, -12, 12, -20, 20, -40, 40, -60, 60, -150, 150, -400, 400)
]
_ROUNDS = 1500
_FORMS = 4  # How many ways of solving the equations are followed.


def hunt(facts: Sequence[Fact], variables: Sequence[str], whole: WholeNumbers) -> Iterator[ExactPoint | None]:
    """Search for an exact point that satisfies the facts.

    It yields None after each small piece of work, and ends with a simple, certified point if it finds one.
    """
    facts = tuple(facts)
    names = [*variables, *sorted(whole.names & {x for term, _ in facts for x in term.variables} - {*variables})]

    def holds(point: ExactPoint) -> bool:
        with suppress(Declined):
            return _numeric(whole.completed(point)).may_meet(facts) and satisfies(point, facts, whole)
        return False

    first, later = _constructed(facts, names, whole.names), _by_turns(facts, names, whole.names)
    for turn in range(_ROUNDS if variables else 1):
        for point in (next(first), *(next(later) if turn > 20 else ())):
            for near in _whole_near(point, variables, whole.declared) if point is not None else ():
                if holds(near):
                    yield _simplest(_simplest_along_equations(near, facts, whole.names, holds), holds)
                    return
        yield None


def _by_turns(facts: Facts, variables: Sequence[str], whole: frozenset[str]) -> Iterator[list[ExactPoint | None]]:
    """The next point of each of the slower ways to find one. They work on what is left once equations are solved."""
    sources = []
    for free, solved in islice(without_equations(facts, whole), _FORMS):
        names = [x for x in variables if x not in solved]
        ways = [_cornered(free, names, whole), _climbed(free, names, whole)]
        sources += [(way, solved) for way in ([_constructed(free, names, whole)] if solved else []) + ways]
    while True:
        yield [_with_solved(next(way, None), solved, whole) for way, solved in sources]


def _with_solved(point: ExactPoint | None, solved: ExactPoint, whole: frozenset[str]) -> ExactPoint | None:
    with suppress(Declined):
        if point is not None and solved:
            point = next(_whole_near(point, list(point), whole), {})
            return point | {x: substitute(value, point) for x, value in solved.items()}
        return point
    return None


def _whole_near(point: ExactPoint, variables: Sequence[str], whole: frozenset[str]) -> Iterator[ExactPoint]:
    """The point in these variables, with the whole ones rounded down, and then up."""
    with suppress(Declined):
        for way in (DOWN, UP) if whole else (DOWN,):
            yield {x: number(Rounding(point[x], way).value) if x in whole else point[x] for x in variables}


def _numeric(point: ExactPoint) -> Point:
    return Point({x: value_of(value) for x, value in point.items()})


def _constructed(facts: Facts, variables: Sequence[str], whole: frozenset[str]) -> Iterator[ExactPoint | None]:
    """Fix one variable at a time, at or near a place where a fact changes sign or the last one peaks."""
    draw = random.Random(0)

    @cache
    def landmarks(x: str) -> list[Term]:
        found: list[Term] = []
        with suppress(Declined):
            found += [root for fact in facts for root in roots(fact.term, x)]
            for term in [fact.term for fact in facts[-1:]]:
                found += [root for a, _ in term.powers for root in roots(a.argument, x)]
                found += roots(derivative(term, x), x)
        return list(dict.fromkeys(found))

    for attempt in count():
        point: ExactPoint = {}
        for x in draw.sample(variables, len(variables)):
            due = [f for f in facts if x in f.term.variables and f.term.variables <= {x, *point}]
            marks = [mark for mark in landmarks(x) if mark.variables <= point.keys()]
            candidates: Iterator[Term] = islice(_candidates(marks, point, draw, attempt), 12)
            if x in whole:
                candidates = (near[x] for v in candidates for near in _whole_near({x: v}, [x], whole))
            value = next((v for v in candidates if _numeric({**point, x: v}).may_meet(due)), None)
            if value is None:
                break
            point[x] = value
        yield point if len(point) == len(variables) else None


def _candidates(marks: list[Term], point: ExactPoint, draw: random.Random, attempt: int) -> Iterator[Term]:
    places = []
    for mark in marks:
        with suppress(Declined):
            place = substitute(mark, point)
            if value_of(place).is_finite() and len(place.text) < 300:
                places.append(place)
    places.sort(key=lambda place: value_of(place).mid())
    gaps = [(a, b) for a, b in pairwise(map(value_of, places)) if a < b]
    while True:
        way, near = draw.random(), draw.choice(places) if places else ZERO
        scale = draw.choice(_SCALES[: 2 + attempt // 2]) * draw.choice((1, -1))
        with suppress(Declined):
            if way < 0.2:
                yield number(draw.choice(_PLAIN))
            elif way < 0.4:
                yield near
            elif way < 0.55 and gaps:
                yield short_between(*draw.choice(gaps))
            elif way < 0.7:
                yield near + Fraction(draw.randint(-40, 40), 10)
            else:
                yield near * (1 + scale) if way < 0.8 else near + scale * draw.randint(1, 9)


def _exact(point: Point, variables: Sequence[str]) -> ExactPoint | None:
    with suppress(Declined):
        return {x: number(as_fraction(point.coordinates.get(x, arb(0)))) for x in variables}
    return None


def _completed(point: Point, facts: Facts, variables: Sequence[str], whole: frozenset[str]) -> ExactPoint | None:
    """The point made exact, with values found for the variables that it lacks.

    A goal forgets the variables that it has no use for.
    """
    known = _exact(point, list(point.coordinates))
    if known is None or not (missing := [x for x in variables if x not in known]):
        return known
    try:
        rest = tuple(Fact(substitute(term, known), strict) for term, strict in facts)
    except Declined:
        return None
    more = next(filter(None, islice(_constructed(rest, missing, whole), 10)), None)
    return more and known | more


def margin(facts: Sequence[Fact]) -> Callable[[Point], arb]:
    """The last fact's value, relative to its parts, where the others hold."""

    def height(point: Point) -> arb:
        share = point.share(facts[-1].term)
        return share if share.is_finite() and point.may_meet(facts[:-1]) else arb(-2)

    return height


def _cornered(facts: Facts, variables: Sequence[str], whole: frozenset[str]) -> Iterator[ExactPoint | None]:
    """Halve the cells that enclosures cannot clear: a sliver hides from samples, but not from these."""
    with suppress(Declined):
        goal = settle(facts, whole)
        if goal is None or not goal.facts or not goal.variables:
            return
        order, height = count(), margin(goal.facts)
        cells = [(0.0, next(order), whole_range(goal), Counter[str]())]
        while cells:
            _, _, ranges, counts = heapq.heappop(cells)
            x = variable_to_halve(goal, ranges, counts)
            for half in () if is_remote(ranges[x]) else ranges[x].halves():
                cell = {**ranges, x: half}
                if not (x in whole and _lies_between_wholes(half)) and not is_excluded(goal, cell):
                    middle = centre(cell)
                    if middle.meets(goal.facts):
                        yield _completed(middle, facts, variables, whole)
                    rank = counts.total() * (1 if len(ranges) == 1 else 0.01) - float(height(middle))
                    heapq.heappush(cells, (rank, next(order), cell, counts + Counter([x])))
            yield None


def _lies_between_wholes(values: Interval) -> bool:
    least = (values.low + 1).floor() if values.low_open else values.low.ceil()
    return bool(least > values.high)


def _climbed(facts: Facts, variables: Sequence[str], whole: frozenset[str]) -> Iterator[ExactPoint | None]:
    """Go uphill on the last fact, from points that meet the others."""
    if not facts:
        return

    def height(point: Point) -> arb:
        value = point.value(facts[-1].term)
        return value.mid() if value.is_finite() and point.may_meet(facts[:-1]) else arb("-inf")

    for start in _constructed(facts[:-1], variables, whole):
        yield None
        for point in islice(climb(height, _numeric(start)), 150) if start else ():
            yield _exact(point, variables) if point.meets(facts) else None


def _simplest_along_equations(
    point: ExactPoint, facts: Facts, whole: frozenset[str], holds: Callable[[ExactPoint], bool]
) -> ExactPoint:
    """The point with its free coordinates made simple, while the others follow by the equations."""
    for _, solved in islice(without_equations(facts, whole), _FORMS):

        def follows(free: ExactPoint, solved: ExactPoint = solved) -> bool:
            return (moved := _with_solved(free, solved, whole)) is not None and holds(moved)

        free = {x: value for x, value in point.items() if x not in solved}
        if solved and all(value.variables <= free.keys() for value in solved.values()) and follows(free):
            return _with_solved(_simplest(free, follows), solved, whole) or point
    return point


def _simplest(point: ExactPoint, holds: Callable[[ExactPoint], bool]) -> ExactPoint:
    point = next((plainer for plainer in _simpler_together(point) if holds(plainer)), point)
    for x in [*sorted(point)] * 2:
        for candidate in _simpler(point[x]):
            if candidate == point[x] or holds({**point, x: candidate}):
                point = {**point, x: candidate}
                break
    return point


def _simpler_together(point: ExactPoint) -> Iterator[ExactPoint]:
    """Points to try in place of this one, with all coordinates made simpler at once.

    Near a point of equality, or on an equation, no coordinate can move alone.
    """
    if len(point) < 2:
        return
    for plain in _PLAIN[:3]:
        yield dict.fromkeys(point, number(plain))
    with suppress(Declined):
        near = {x: as_fraction(value_of(value)) for x, value in point.items()}
        size = max(map(abs, near.values())) or 1
        for parts in (1, 2, 3, 4, 5, 10, 100, 1000, 10_000):
            for unit in (1, size):
                yield {x: number(Fraction(round(value / unit * parts), parts)) for x, value in near.items()}


def _simpler(value: Term) -> Iterator[Term]:
    """Numbers to try in place of a value, the plainest first."""
    yield from map(number, _PLAIN)
    if PI.atoms[0] in value.atoms:
        yield from (PI * k / parts for parts in (1, 2, 3, 4, 6) for k in (1, -1))
    with suppress(Declined):
        with precision(512):
            near = as_fraction(value_of(value))
        yield from (number(scale if near > 0 else -scale) for scale in _SCALES if abs(scale - abs(near)) < abs(near))
        for digits, rounded in enumerate(roundings(near)):
            if digits == 6 and len(value.text) < 20:
                return
            yield number(rounded)
