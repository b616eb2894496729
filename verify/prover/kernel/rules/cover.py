"""The rule that closes a goal by interval arithmetic."""

from dataclasses import dataclass

from verify.prover.kernel.enclosure import Cell
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.intervals import REALS, Interval
from verify.prover.kernel.rules.base import Rule, Subgoals, require


@dataclass(frozen=True)
class Cover(Rule):
    """Halve the range again and again, until some fact fails throughout each cell.

    `cuts` lists the cells depth first: the number of the variable to halve, or a dot for a cell that is done.
    """

    cuts: str

    def _subgoals(self, goal: Goal) -> Subgoals:
        cells = [whole_range(goal)]
        for cut in self.cuts:
            require(cells, "the cover has cells to spare")
            ranges = cells.pop()
            if cut == ".":
                require(is_excluded(goal, ranges), "a cell of the cover is not settled")
            else:
                require(cut in "0123456789"[: len(goal.variables)], "the cover halves an unknown variable")
                x = goal.variables[int(cut)]
                cells += [{**ranges, x: half} for half in reversed(ranges[x].halves())]
        require(not cells, "the cover leaves cells out")
        return []


def whole_range(goal: Goal) -> dict[str, Interval]:
    """An interval for each of the goal's variables, which contains all that its bounds allow."""
    return {x: goal.cell.ranges.get(x, REALS) for x in goal.variables}


def is_excluded(goal: Goal, ranges: dict[str, Interval]) -> bool:
    """Whether enclosures show that some fact of the goal fails throughout the ranges."""
    cells = (Cell(ranges), Cell(ranges, careful=True))
    return any(cell.enclose(fact.term).signs.isdisjoint(fact.signs) for cell in cells for fact in reversed(goal.facts))
