"""The prover's cover as the rule of the checker's Cover.v: where each cell is cut, and what fails on it."""

from collections.abc import Iterator

from flint import arb, fmpq

from verify.coq.refutation import Refutation, Writer
from verify.coq.syntax import Unexportable, applied, code, rational
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.intervals import BITS, Cell, Interval, precision
from verify.prover.kernel.rules import Cover, Rule, whole_range

_PRECISIONS = (12, 24, 48, 96, BITS)
_SPARE_BITS = 6
_MAX_EXPONENT = 4096


def _cover(refutation: Refutation, goal: Goal, rule: Cover) -> str:
    refutation.source.require("Cover")
    with precision():
        return applied("Cover", _cells(goal, whole_range(goal), iter(rule.cuts)))


def _cells(goal: Goal, ranges: dict[str, Interval], cuts: Iterator[str]) -> str:
    cut = next(cuts, ".")
    if cut == ".":
        return _failure(goal, ranges)
    x = goal.variables[int(cut)]
    halves = [_cells(goal, {**ranges, x: half}, cuts) for half in ranges[x].halves()]
    return applied("Cut", code(x), rational(_exact(ranges[x].middle())), *halves)


def _failure(goal: Goal, ranges: dict[str, Interval]) -> str:
    """The fact that is cheapest to refute on the cell, with the precision that it takes."""
    for bits in _PRECISIONS:
        for cell in (Cell(ranges), Cell(ranges, careful=True)):
            for place, fact in enumerate(reversed(goal.facts)):
                with precision(bits):
                    if cell.enclose(fact.term).signs.isdisjoint(fact.signs):
                        return applied("Fails", place, bits + _SPARE_BITS)
    return applied("Fails", 0, _PRECISIONS[0] + _SPARE_BITS)  # The certificate is wrong, and Coq will say so.


def _exact(point: arb) -> fmpq:
    mantissa, exponent = point.man_exp()
    if abs(exponent) > _MAX_EXPONENT:
        raise Unexportable(f"a cover cuts a range at a number of the size of 2^{exponent}, which is too long to write")
    return mantissa * fmpq(2) ** int(exponent)


WRITERS: dict[type[Rule], Writer] = {Cover: _cover}
