"""A proof of the prover's as a list of steps for the checker, each after those that it rests on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from verify.coq import terms
from verify.coq.syntax import Source, Unexportable, applied
from verify.prover.kernel.goals import Fact, Goal
from verify.prover.kernel.rules import AppliedRule, Rule

Writer = Callable[["Refutation", Goal, Any], str]
"""Gives the checker's rule for one of the prover's, after it has had each subgoal refuted."""


class Refutation:
    """The steps that refute some goals, by the rules that a certificate applies to them."""

    def __init__(self, source: Source, checked: Iterable[AppliedRule], writers: dict[type[Rule], Writer]) -> None:
        self.source, self.writers = source, writers
        self.rules = {step.goal: step.rule for step in checked}
        self.text = "Begin"
        """The checker's `proof`."""

    def refute(self, facts: Sequence[Fact], whole: frozenset[str] = frozenset()) -> None:
        """Add steps after which any goal that has these facts is closed."""
        raise Unexportable("INTERFACE: settle, then the rule that the certificate has for the settled goal")

    def add(self, facts: Iterable[Fact], rule: str, whole: Iterable[str] = ()) -> None:
        """Add the step that refutes the facts by the checker's rule."""
        self.text = self.source.shared(applied("Step", self.text, terms.goal(self.source, facts, whole), rule))
