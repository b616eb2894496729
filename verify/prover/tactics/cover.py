"""Finding a cover: which variable to halve in each cell."""

from collections import Counter

from flint import arb

from verify.prover.clock import Clock
from verify.prover.kernel.calculus import derivative
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.intervals import Cell, Interval
from verify.prover.kernel.rules import Cover, is_excluded, whole_range
from verify.prover.tactics.sampling import Point

_Ranges = dict[str, Interval]


def find_cover(goal: Goal, cells: int, depth: int, clock: Clock) -> Cover | None:
    """A cover that closes the goal, if one is found.

    It gives up after that many cells, or that many halvings of one variable, as happens at a point of equality.
    """
    cuts = ""
    stack: list[tuple[_Ranges, Counter[str]]] = [(whole_range(goal), Counter())]
    while stack:
        clock.check()
        ranges, counts = stack.pop()
        if is_excluded(goal, ranges):
            cuts += "."
            continue
        if not 0 < len(ranges) <= 10 or len(cuts) > cells or centre(ranges).meets(goal.facts):
            return None
        x = variable_to_halve(goal, ranges, counts)
        if counts[x] >= depth or is_remote(ranges[x]):
            return None
        cuts += str(goal.variables.index(x))
        stack += [({**ranges, x: half}, counts + Counter([x])) for half in reversed(ranges[x].halves())]
    return Cover(cuts)


def centre(ranges: _Ranges) -> Point:
    return Point({x: r.middle() for x, r in ranges.items()})


def is_remote(values: Interval) -> bool:
    """Whether an interval lies so far out, or so near 0, that it is not worth halving."""
    size = abs(values.middle())
    return bool(size > arb(2) ** 3000 or 0 < size < arb(2) ** -3000)


def variable_to_halve(goal: Goal, ranges: _Ranges, counts: Counter[str]) -> str:
    """The variable along which the target varies most, though no variable is left far behind in halvings."""
    names = sorted(ranges, key=counts.__getitem__)
    if len(names) == 1 or counts[names[-1]] > 2 * counts[names[0]] + 6 or len(goal.facts) > 1:
        return names[0]
    if not all(r.is_bounded for r in ranges.values()):
        return min(names, key=lambda x: (counts[x] + 1) * (2 if ranges[x].is_bounded else 1))
    cell = Cell(ranges)
    spreads = {x: cell.plain(derivative(goal.target.term, x)) for x in names}
    if not all(spread.is_bounded for spread in spreads.values()):
        return names[0]
    sizes = {x: (abs(s.low) + abs(s.high)) * (ranges[x].high - ranges[x].low) for x, s in spreads.items()}
    return max(names, key=lambda x: sizes[x].mid())
