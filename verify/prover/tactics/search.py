"""The search for a proof that no point satisfies given cases, in turns with the search for a point that does.

The search for a proof is best-first: it always works on the open goal that promises the cheapest whole proof.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf, sqrt
from typing import Any, NamedTuple

from verify.prover.certificate import read_point, read_step, write_point, write_step
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.integers import WholeNumbers
from verify.prover.kernel.rules import Cover, Rule, check, open_goals
from verify.prover.kernel.statement import ExactPoint, satisfies
from verify.prover.kernel.terms import Declined
from verify.prover.memo import remembered
from verify.prover.tactics.moves import Move
from verify.prover.tactics.order import moves
from verify.prover.tactics.points import hunt
from verify.prover.tactics.rewriting import hinted_move
from verify.prover.tactics.sampling import is_plausible

_MAX_DEPTH = 60
_IMPATIENCE = 0.5

Proof = tuple[Rule, ...]
"""Steps in depth-first order: each applies to the first subgoal that is still open."""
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
    numbers = whole or WholeNumbers()
    return remembered(
        lambda: ([[(term.text, strict) for term, strict in case] for case in cases], variables, sorted(numbers.names)),
        lambda: _prove_or_find(cases, variables, clock, hints, eager, numbers),
        lambda outcome: _written(outcome, clock),
        lambda written: _read(written, cases, variables, clock, numbers),
    )


def _written(outcome: Proof | Found | Resisted, clock: Clock) -> dict[str, Any]:
    if isinstance(outcome, Resisted):
        return {"case": outcome.case, "seconds": clock.seconds, "is_out_of_time": outcome.is_out_of_time}
    if isinstance(outcome, Found):
        return {"case": outcome.case, "point": write_point(outcome.point)}
    return {"steps": list(map(write_step, outcome))}


def _read(
    written: dict[str, Any],
    cases: Sequence[Sequence[Fact]],
    variables: Sequence[str],
    clock: Clock,
    whole: WholeNumbers,
) -> Proof | Found | Resisted | None:
    """A remembered outcome. A point is confirmed here, and a failure counts only if it had about as much time."""
    with suppress(Declined, LookupError):
        if "steps" in written:
            return tuple(map(read_step, written["steps"]))
        case = tuple(cases[written["case"]])
        if "point" in written:
            point = read_point(written["point"], list(variables))
            return Found(written["case"], point) if satisfies(point, case, whole) else None
        if clock.seconds <= 2 * written["seconds"]:
            return Resisted(written["case"], settle(case, whole.names) or Goal((), ()), written["is_out_of_time"])
    return None


def _prove_or_find(
    cases: Sequence[Sequence[Fact]],
    variables: Sequence[str],
    clock: Clock,
    hints: Sequence[Any],
    eager: bool,
    whole: WholeNumbers,
) -> Proof | Found | Resisted:
    known: dict[Goal, Proof] = {}
    is_out_of_time, searches = False, None
    try:
        with clock.enforced():
            goals = [settle(case, whole.names) for case in cases]
            searches = {goal: _ProofSearch(goal, clock, known, hints) for goal in open_goals(cases, whole.names)}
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


def _take_turns(
    goals: list[Goal | None], searches: dict[Goal, "_ProofSearch"], hunts: _Hunts, clock: Clock, eager: bool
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


# The search for a proof of one goal


class _ProofSearch:
    """The search for a proof of one goal, advanced a step at a time.

    Goals that one search has proved are reused by every other that shares `known`.
    """

    def __init__(self, goal: Goal, clock: Clock, known: dict[Goal, Proof], hints: Sequence[Any] = ()) -> None:
        self.clock, self.known = clock, known
        self.false: set[Goal] = set()
        self._root = _Node(goal, self, (), tuple(hints))

    @property
    def proof(self) -> Proof | None:
        return self._root.proof

    @property
    def is_over(self) -> bool:
        return self.proof is not None or self._root.cost == inf

    def step(self) -> None:
        self.clock.check()
        self._root.advance()


class _Node:
    """A goal in the search tree, with the moves that are being tried on it. Any one of them may prove it."""

    def __init__(self, goal: Goal, search: _ProofSearch, above: tuple[Goal, ...], hints: tuple[Any, ...]) -> None:
        self.goal, self.search, self.above, self.hints = goal, search, above, hints
        self.proof = search.known.get(goal)
        self.options: list[_Option] = []
        self.moves: Iterator[Move] | None = None
        self.seen: set[tuple[Goal, ...]] = set()
        self.is_false = self.proof is None and (goal in search.false or not is_plausible(goal))
        is_futile = self.is_false or goal in above or len(above) > _MAX_DEPTH
        self.fresh_cost = inf if is_futile else _difficulty(goal)
        self.cost = 0 if self.proof is not None else self.fresh_cost

    def advance(self) -> None:
        self.proof = self.search.known.get(self.goal)
        if self.proof is None:
            best = min(self.options, key=lambda option: option.cost, default=None)
            if best is None or best.cost > self.fresh_cost:
                self._expand()
            else:
                best.advance()
        for option in self.options:
            if self.proof is None and option.proof is not None:
                self.proof = self.search.known[self.goal] = option.proof
            if option.refutes:
                self.is_false = True
                self.search.false.add(self.goal)
        self.options = [option for option in self.options if option.cost < inf and self.proof is None]
        cheapest = min([self.fresh_cost, *(option.cost for option in self.options)])
        self.cost = 0 if self.proof is not None else inf if self.is_false else cheapest

    def _expand(self) -> None:
        """Add the next move that leaves only plausible goals."""
        self.moves = self.moves or self._all_moves()
        for move in self.moves:
            self.search.clock.check()
            if not move.rules:
                self.fresh_cost += move.penalty
                return
            try:
                option = _Option(self, move)
            except Declined:
                continue
            goals = tuple(child.goal for child in option.children)
            if option.refutes or (option.cost < inf and goals not in self.seen):
                self.seen.add(goals)
                self.options.append(option)
                self.fresh_cost += 3 + _difficulty(self.goal) / 8
                return
        self.fresh_cost = inf

    def _all_moves(self) -> Iterator[Move]:
        if self.hints and not self.goal.whole and (move := hinted_move(self.goal, self.hints[0])):
            yield move
            yield Move((), penalty=4 * _difficulty(self.goal))
        yield from moves(self.goal, self.search.clock)


class _Option:
    """A move, and the goals it leaves."""

    def __init__(self, parent: _Node, move: Move) -> None:
        self.move = move
        self.items: list[Rule | _Node] = []
        self.main: list[_Node] = []
        self.visits = 0
        above = (*parent.above, parent.goal)
        goal: Goal | None = parent.goal
        for number, rule in enumerate(move.rules, start=1):
            if goal is None:
                break
            subgoals = [] if isinstance(rule, Cover) else rule.apply(goal)  # A cover was checked as it was found.
            goal = subgoals.pop() if subgoals and number < len(move.rules) else None
            hints = parent.hints if parent.goal.whole else parent.hints[1:] if move.is_hinted else ()
            nodes = [_Node(subgoal, parent.search, above, hints) if subgoal else None for subgoal in subgoals]
            self.items += [rule, *filter(None, nodes)]
            if number == len(move.rules) and move.equivalent:
                self.main = list(filter(None, nodes[-move.equivalent :]))
        self.children = [item for item in self.items if isinstance(item, _Node)]

    @property
    def refutes(self) -> bool:
        return any(child.is_false for child in self.main)

    @property
    def cost(self) -> float:
        costs = [child.cost for child in self.children]
        return (
            self.move.penalty + self.visits**0.5 * _IMPATIENCE + 0.85 * max(costs, default=0) + 0.15 * sum(costs)
            if costs
            else 0
        )

    @property
    def proof(self) -> Proof | None:
        steps: list[Rule] = []
        for item in self.items:
            if isinstance(item, Rule):
                steps.append(item)
            elif item.proof is None:
                return None
            else:
                steps += item.proof
        return tuple(steps)

    def advance(self) -> None:
        self.visits += 1
        min((child for child in self.children if child.proof is None), key=lambda child: child.cost).advance()


def _difficulty(goal: Goal) -> float:
    """A guess at the work that a goal needs."""
    functions = {a for fact in goal.facts for a, _ in fact.term.powers if a.variables and a.kind != "variable"}
    size = sum(len(fact.term.parts) for fact in goal.facts)
    weight = sum(1 if a.kind in ("exp", "base") else 2 for a in functions)
    return 3 * len(goal.variables) + weight + 1.5 * (len(goal.facts) - 1) + 1.5 * sqrt(size)
