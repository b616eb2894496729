"""One verdict from two opinions: a claim's derivation, and its runs.

Every check imports this, and few need the deriver. So that is imported only where it is used.
"""

from collections.abc import Sequence
from dataclasses import replace

from verify.results.merge import merely_close
from verify.results.result import Judgement, Verdict

CONTRADICTED = (
    "It has both a derivation that replays and a certified counterexample. So gd-verify is wrong, and not the claim's "
    "source: believe neither, and please report both certificates."
)


def joined(ran: Judgement, derived: Judgement) -> Judgement:
    """The verdict of the runs on a claim, with that of its derivation.

    It is `proved` only if a run met the premises, because premises that cannot be met prove anything.
    """
    if derived.proof is None:
        return ran if ran.verdict is Verdict.REFUTED else replace(ran, detail=f"{ran.detail} {derived.detail}")
    both = replace(
        ran, proof=derived.proof, proof_steps=derived.proof_steps, argument=derived.argument, unneeded=derived.unneeded
    )
    if both.is_contradictory:
        return replace(both, verdict=Verdict.UNRESOLVED, detail=CONTRADICTED)
    # The derivation covers the steps that the runs left open.
    if ran.verdict is Verdict.HELD or merely_close(ran) or (ran.topic == "unjudged" and ran.points):
        return replace(both, verdict=Verdict.PROVED, detail=f"{derived.detail} {ran.detail}")
    from verify.derivations.derive import is_vacuous

    if ran.verdict is Verdict.UNTESTED and is_vacuous(ran.claim):
        return replace(ran, detail=f"Its premises contradict each other, so it says nothing. {ran.detail}")
    doubt = "no run showed that they can be met" if ran.verdict is Verdict.UNTESTED else "the runs leave a doubt"
    return replace(both, detail=f"For plain descent it follows from its premises, but {doubt}. {ran.detail}")


def cross_checked(results: Sequence[Judgement]) -> list[Judgement]:
    """The results of runs, with each refutation of a claim that has a derivation held against that derivation."""

    def is_suspect(result: Judgement) -> bool:
        is_certified = result.verdict is Verdict.REFUTED and any(each.excludes_a_proof for each in result.violations)
        return is_certified and result.claim.derivation is not None and not result.claim.is_altered

    if not any(map(is_suspect, results)):
        return list(results)
    from verify.derivations.derive import Deriver

    deriver = Deriver(result.claim for result in results)
    return [joined(result, deriver.judge(result.claim)) if is_suspect(result) else result for result in results]
