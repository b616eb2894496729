"""Best-first search for a proof. It always works on the open goal that promises the cheapest whole proof."""

from collections.abc import Iterator, Sequence
from math import inf, sqrt
from typing import Any

from verify.prover.clock import Clock
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.rules import Cover, Rule
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.hints import hinted_move
from verify.prover.tactics.moves import Move
from verify.prover.tactics.order import moves
from verify.prover.tactics.sampling import is_plausible

Proof = tuple[Rule, ...]
"""Steps in depth-first order: each applies to the first subgoal that is still open."""

_MAX_DEPTH = 60
_IMPATIENCE = 0.5


class Search:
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

    def __init__(self, goal: Goal, search: Search, above: tuple[Goal, ...], hints: tuple[Any, ...]) -> None:
        self.goal, self.search, self.above, self.hints = goal, search, above, hints
        self.proof = search.known.get(goal)
        self.options: list[_Option] = []
        self.moves: Iterator[Move] | None = None
        self.seen: set[tuple[Goal, ...]] = set()
        self.is_false = self.proof is None and (goal in search.false or not is_plausible(goal))
        is_futile = self.is_false or goal in above or len(above) > _MAX_DEPTH
        self.fresh_cost = inf if is_futile else difficulty(goal)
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
                self.fresh_cost += 3 + difficulty(self.goal) / 8
                return
        self.fresh_cost = inf

    def _all_moves(self) -> Iterator[Move]:
        if self.hints and not self.goal.whole and (move := hinted_move(self.goal, self.hints[0])):
            yield move
            yield Move((), penalty=4 * difficulty(self.goal))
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


def difficulty(goal: Goal) -> float:
    """A guess at the work that a goal needs."""
    functions = {a for fact in goal.facts for a, _ in fact.term.powers if a.variables and a.kind != "variable"}
    size = sum(len(fact.term.parts) for fact in goal.facts)
    weight = sum(1 if a.kind in ("exp", "base") else 2 for a in functions)
    return 3 * len(goal.variables) + weight + 1.5 * (len(goal.facts) - 1) + 1.5 * sqrt(size)
