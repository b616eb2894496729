"""The search for a deduction of some goals from premises and cited facts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bounds.derivation import Step
from bounds.symbols.quantity import Defined
from verify.derivations.deduction import Deduction, Support, assume, discharged, have
from verify.derivations.kernel.terms import Refused, Tree

SECONDS = 3.0
"""The processor time that one search may take."""


@dataclass(frozen=True)
class Task:
    """What is to be shown, from what. Unless it `opens` functions, each value of one, such as log L, is an unknown."""

    goals: tuple[Tree, ...]
    granted: frozenset[Tree]
    cited: tuple[Deduction, ...]
    names: Mapping[Tree, Defined]
    opens: bool = True
    seconds: float = SECONDS


class NotFound(Refused):
    """Raised when a search fails. `known` has the conditions that it did show from what is granted."""

    def __init__(self, reason: str, known: Sequence[Tree] = ()) -> None:
        super().__init__(reason)
        self.known = tuple(known)


def find(task: Task, deduce: Callable[[Step], Deduction]) -> Deduction:
    """A deduction of just the goals, under granted conditions alone. `deduce` gives the fact of an auxiliary lemma."""
    facts = (*task.cited, *map(assume, sorted(task.granted)))
    for is_open in sorted({False, task.opens}):
        with suppress(Refused):
            support = Support(facts, opens_loss=is_open, opens_names=True, names=task.names, seconds=task.seconds / 2)
            return discharged(have(task.goals, support), task.granted, list)
    raise NotFound("it was not found to follow", sorted(task.granted))
