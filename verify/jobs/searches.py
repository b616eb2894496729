"""`make searches`: seek the built-in paper's proofs, and keep what is found. Delete the file to seek them all anew."""

from bounds.catalog import PAPER
from bounds.claim import Kind
from verify.derivations.derive import Deriver
from verify.jobs.derive import judge_by_proof
from verify.jobs.referee.steps import Referee
from verify.prover.memo import Memo
from verify.results.proofs import CheckedProof


def refereed(memo: Memo) -> list[CheckedProof]:
    """The paper's own proofs, judged after its claims as `run` judges them."""
    with memo.in_use():
        deriver = Deriver()
        results = [judge_by_proof(deriver, claim) for claim in PAPER if claim.is_proved or claim.kind is Kind.REAL]
        return list(map(Referee(deriver, results=results).check, PAPER.numbered_proofs))


if __name__ == "__main__":
    refereed(memo := Memo())
    memo.save()
    print(f"{len(memo.asked):,} answers are kept, of which {memo.searched:,} are new.")
