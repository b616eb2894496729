"""The race between a proof that no point satisfies given cases and a hunt for one that does."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.checking import check, open_goals
from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.statement import ExactPoint
from verify.prover.kernel.whole import WholeNumbers
from verify.prover.tactics.points import hunt
from verify.prover.tactics.tree import Proof, Search

_Hunts = dict[int, Iterator[ExactPoint | None]]


class Found(NamedTuple):
    """An exact point that satisfies the case with this index."""

    case: int
    point: ExactPoint


class Resisted(NamedTuple):
    """The index and goal of a case for which neither a proof nor a point was found."""

    case: int
    goal: Goal
    is_out_of_time: bool


def prove_or_find(
    cases: Sequence[Sequence[Fact]],
    variables: Sequence[str],
    clock: Clock,
    hints: Sequence[Any] = (),
    eager: bool = False,
    whole: WholeNumbers | None = None,
) -> Proof | Found | Resisted:
    """Look by turns for a proof that no point satisfies any case, and for a point that satisfies one.

    Neither the proof nor the point of a case depends on how the time was shared. `eager` expects a point. `whole` is
    that of the cases' statement. The caller must still have the kernel check a proof.
    """
    known: dict[Goal, Proof] = {}
    whole = whole or WholeNumbers()
    is_out_of_time, searches = False, None
    try:
        with clock.enforced():
            goals = [settle(case, whole.names) for case in cases]
            searches = {goal: Search(goal, clock, known, hints) for goal in open_goals(cases, whole.names)}
            hunts = {i: hunt(cases[i], variables, whole) for i, goal in enumerate(goals) if goal is not None}
            if found := _take_turns(goals, searches, hunts, clock, eager):
                return found
    except OutOfTime:
        is_out_of_time = True
    if searches is None:
        return Resisted(0, Goal((), ()), is_out_of_time)
    if unproved := [goal for goal, search in searches.items() if search.proof is None]:
        goal = next((goal for goal in unproved if searches[goal].is_over), unproved[0])
        return Resisted(goals.index(goal), goal, is_out_of_time)
    return tuple(step for search in searches.values() for step in search.proof or ())


def _take_turns(
    goals: list[Goal | None], searches: dict[Goal, Search], hunts: _Hunts, clock: Clock, eager: bool
) -> Found | None:
    start, hunting = clock.used, 0.0
    while unproved := [goal for goal, search in searches.items() if search.proof is None]:
        clock.check()
        active = [searches[goal] for goal in unproved if not searches[goal].is_over]
        hunts = {number: points for number, points in hunts.items() if goals[number] in unproved}
        # Once one case is beyond proof, only a point can settle the matter.
        allowance = 0.2 + (clock.used - start) / 2 if eager else (clock.used - start - 0.3) / 4
        if hunts and (len(active) < len(unproved) or hunting < allowance):
            before = clock.used
            if found := _hunt_each(hunts, clock):
                return found
            hunting += clock.used - before
        elif len(active) < len(unproved):
            break
        else:
            active[0].step()
    return None


def _hunt_each(hunts: _Hunts, clock: Clock) -> Found | None:
    for number in list(hunts):
        clock.check()
        try:
            if (point := next(hunts[number])) is not None:
                return Found(number, point)
        except StopIteration:
            del hunts[number]
    return None


def is_impossible(
    cases: Sequence[Sequence[Fact]], variables: Sequence[str], clock: Clock, whole: frozenset[str] = frozenset()
) -> bool:
    """Whether a proof is found, and checked by the kernel, that no point satisfies any case."""
    return is_checked(cases, prove_or_find(cases, variables, clock, whole=WholeNumbers(whole)), whole)


def is_checked(
    cases: Sequence[Sequence[Fact]], outcome: Proof | Found | Resisted, whole: frozenset[str] = frozenset()
) -> bool:
    """Whether the outcome is a proof. If so the kernel checks it, and raises Declined if it is wrong."""
    if isinstance(outcome, Found | Resisted):
        return False
    check(cases, outcome, whole)
    return True
