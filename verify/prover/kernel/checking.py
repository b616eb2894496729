"""Checking a whole proof: a list of steps, each of which applies to the first goal that is still open."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.rules import Rule
from verify.prover.kernel.terms import Declined


class Checked(NamedTuple):
    """A step that has been checked: the rule, the goal that it applied to, and that goal's depth in the proof."""

    depth: int
    goal: Goal
    rule: Rule


def open_goals(cases: Iterable[Sequence[Fact]], whole: frozenset[str] = frozenset()) -> list[Goal]:
    """The distinct goals of the cases whose facts do not evidently contradict each other."""
    return list(dict.fromkeys(goal for case in cases if (goal := settle(case, whole)) is not None))


def check(cases: Iterable[Sequence[Fact]], steps: Iterable[Rule], whole: frozenset[str] = frozenset()) -> list[Checked]:
    """Apply the steps in turn, and raise Declined unless they show that no point satisfies any of the cases.

    Only points at which the `whole` variables are whole count.
    """
    stack = [(0, goal) for goal in reversed(open_goals(cases, whole))]
    done = []
    for number, rule in enumerate(steps, start=1):
        if not stack:
            raise Declined(f"step {number} has no goal left to apply to")
        depth, goal = stack.pop()
        try:
            subgoals = rule.apply(goal)
        except Declined as reason:
            raise Declined(f"step {number} fails: {reason}") from None
        stack += [(depth + 1, subgoal) for subgoal in reversed(subgoals) if subgoal is not None]
        done.append(Checked(depth, goal, rule))
    if stack:
        raise Declined(f"the steps leave {len(stack)} of the goals open")
    return done
