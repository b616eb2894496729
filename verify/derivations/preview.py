"""The fact that a step gives, as text for the writer of a derivation. No verdict rests on it."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from bounds.catalog import CLAIMS, LEMMAS, is_built_in, select
from bounds.derivation import AuxiliaryLemma, Step
from verify.derivations.deduction import SECONDS, Deduction, own_names
from verify.derivations.derive import Deriver, Waiting
from verify.derivations.elaboration import Elaboration, Underived
from verify.derivations.kernel.rules import Sequent
from verify.derivations.kernel.terms import require
from verify.derivations.notation import Notation
from verify.prover.memo import recalling
from verify.results.argument import plain

_BRIEFLY = 1.0
"""The processor time for one step of arithmetic in a `repr`."""


def describe(step: Step, claims: Sequence[Any] = (), seconds: float = SECONDS) -> str:
    """A step's conditions and numbered conclusions, or why it cannot be shown. It may cite these claims or papers."""
    try:
        with recalling(True):
            own = [claim for each in claims for claim in select(each)]
            return "\n".join(_Preview((Deriver(own) if own else _deriver()).cite, seconds).lines(step))
    except (Underived, Waiting) as reason:
        return f"Not shown. {reason}"
    except Exception as error:  # A step takes any arguments, and a lemma runs its author's code.
        return f"Not shown. The step at {step.place} raises {type(error).__name__}: {error}"


@lru_cache(maxsize=256)
def describe_briefly(step: Step) -> str:
    """`describe` for a `repr`, which debuggers and pytest ask for unbidden. So no search may take long."""
    text = describe(step, seconds=_BRIEFLY)
    return text + f" `print` allows it {SECONDS:g} s." * (f"within {_BRIEFLY:g} s" in text)


def describe_lemma(name: str) -> str:
    """One of the built-in auxiliary lemmas, as `gdverify show` prints it."""
    with recalling(True):
        cited = _deriver().cite(name)
    notation = Notation(own_names(cited.names))
    lines = _lines(cited.fact, notation)
    lines += (f"where {each.text}" for each in notation.introductions(frozenset()))
    return "\n  ".join([f"{name}: {LEMMAS[name].title}", *lines])


@cache
def _deriver() -> Deriver:
    return Deriver(is_brief=True)


def _lines(fact: Sequent, notation: Notation, label: str = "[{}]") -> list[str]:
    given = sorted(fact.given, key=lambda condition: (condition.head != "holds", condition))
    return [
        *(f"given {plain(notation.condition(P))}" for P in given),
        *(f"{label.format(k)} {plain(notation.condition(P))}" for k, P in enumerate(fact.then)),
    ]


class _Preview(Elaboration):
    """The elaboration of steps that belong to no claim yet, `within` some of their author's lemmas."""

    def __init__(
        self, cite: Callable[[str | AuxiliaryLemma], Deduction], seconds: float, within: Sequence[AuxiliaryLemma] = ()
    ) -> None:
        super().__init__(cite, seconds=seconds)
        self._within = within

    def lines(self, step: Step) -> list[str]:
        if step.rule != "conclude":
            return _lines(self.deduce(step).fact, self._notation())
        with self._taking(step):
            facts = [each.fact for each in self._support(**step.arguments).facts]
        cited = Sequent.of((P for fact in facts for P in fact.given), (P for fact in facts for P in fact.then))
        return ["`conclude` has no claim yet, and so no conclusions.", *_lines(cited, self._notation(), "cites")]

    def conclude(self, by: Sequence[Any], hide: Sequence[Any]) -> Deduction:
        raise Underived(f"It rests on `conclude` at {self._steps[-1].place}, which has no claim yet.")

    def cite(self, claim_id: str) -> Deduction:
        try:
            return super().cite(claim_id)
        except Waiting as reason:
            if claim_id not in CLAIMS:
                raise Waiting(f"{reason} Give any claims of your own to `step.describe`.") from None
            raise

    def lemma(self, lemma: AuxiliaryLemma) -> Deduction:
        if is_built_in(lemma):
            return super().lemma(lemma)
        require(lemma not in self._within, f"it is circular, and comes back to {lemma.name}")
        return _Preview(self._cite, self._seconds, (*self._within, lemma)).deduce(lemma.derivation)
