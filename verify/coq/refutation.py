"""A proof of the prover's as a list of steps for the checker, each after those that it rests on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from verify.coq import terms
from verify.coq.settling import Settling
from verify.coq.syntax import Source, Unexportable, applied
from verify.prover.kernel.goals import Bound, Fact, Goal, Move, as_bound, settle_reporting
from verify.prover.kernel.rules import AppliedRule, Focus, Reduce, Rule

Writer = Callable[["Refutation", Goal, Any], str]
"""Gives the checker's rule for one of the prover's, after it has had each subgoal refuted."""


class Refutation:
    """The steps that refute some goals, by the rules that a certificate applies to them."""

    def __init__(self, source: Source, checked: Iterable[AppliedRule], writers: dict[type[Rule], Writer]) -> None:
        self.source = source
        self.writers: dict[type[Rule], Writer] = {**writers, Focus: _focus, Reduce: _reduce}
        self.rules = {step.goal: step.rule for step in checked}  # A goal that recurs takes its last rule, so no loop.
        self.text = "Begin"
        """The checker's `proof`."""
        self.refuted: list[frozenset[Fact | str]] = []
        """For each step, its goal's facts and whole variables. The checker's `failed_steps` counts in this order."""

    def refute(self, facts: Sequence[Fact], whole: frozenset[str] = frozenset()) -> None:
        """Add steps after which any goal that has these facts is closed."""
        if self._is_closed(facts, whole):
            return
        moves: list[Move] = []
        goal = settle_reporting(facts, whole, moves.append)
        settling = Settling(self.source, facts, moves)
        if goal is None:
            rule = settling.contradiction(moves[-1])
        elif goal in self.rules:
            self._apply(goal)
            if self._is_closed(facts, whole):
                return
            rule = settling.rule(goal.everything)
            settling.needed_whole |= goal.whole
        else:
            rule = settling.contradiction(_denial_of_last(facts))
        self.add(settling.needed, rule, settling.needed_whole)

    def add(self, facts: Iterable[Fact], rule: str, whole: Iterable[str] = ()) -> None:
        """Add the step that refutes the facts by the checker's rule."""
        facts, whole = tuple(facts), tuple(whole)
        self.text = self.source.shared(applied("Step", self.text, terms.goal(self.source, facts, whole), rule))
        self.refuted.append(frozenset((*facts, *whole)))

    def _apply(self, goal: Goal) -> None:
        if self._is_closed(goal.everything, goal.whole):
            return
        rule = self.rules[goal]
        if type(rule) not in self.writers:
            raise Unexportable(f"Coq's checker does not know the rule {type(rule).__name__.lower()}")
        self.add(goal.everything, self.writers[type(rule)](self, goal, rule), goal.whole)

    def _is_closed(self, facts: Iterable[Fact], whole: frozenset[str]) -> bool:
        known = {*facts, *whole}
        return any(part <= known for part in self.refuted)


def _denial_of_last(facts: Sequence[Fact]) -> Move:
    """The contradiction between a goal and one more fact, where a rule asked the goal for a sign."""
    *earlier, last = facts
    bounds: dict[tuple[str, int], Bound] = {}
    for fact in earlier:
        if (bound := as_bound(fact, ())) and bound.fact == fact:
            bounds.setdefault(bound[:2], bound)
    known = Goal(tuple(bounds.values()), tuple(earlier))
    if not known.signs(last.term).isdisjoint(last.signs):
        raise Unexportable(f"the certificate does not show the sign of {last.term}")
    return Move("contradicted", last, (), known.bounds, known.facts)


def _focus(refutation: Refutation, goal: Goal, rule: Focus) -> str:
    refutation.refute(rule.subgoals(goal)[0])
    return Settling(refutation.source, (), ()).rule(())


def _reduce(refutation: Refutation, goal: Goal, rule: Reduce) -> str:
    (facts,) = rule.subgoals(goal)
    refutation.refute(facts)
    move = Move("reduced", goal.target, (facts[-1],), goal.bounds, goal.facts[:-1])
    return Settling(refutation.source, goal.everything, [move]).rule(move.drawn)
