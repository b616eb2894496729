"""`derive`, a claim's derivation alone, and the proofs of `run`, which a second process makes during its descent."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from json import loads
from typing import Any

from bounds.catalog import CLAIMS, PAPER, to_judge
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from bounds.proof import NumberedLine, NumberedProof
from verify.campaign.pools import Pool, WorkerDied, local_workers
from verify.campaign.worker import Reply
from verify.derivations import real
from verify.derivations.derive import Deriver
from verify.jobs.referee.steps import Referee
from verify.jobs.replay import Replay, replay
from verify.prover.memo import recalling
from verify.results.as_json import from_json, to_json
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.report import Progress
from verify.results.result import Judgement

_WORTH_A_PROCESS = 10
"""How many of the paper's claims repay the start of a process."""


def derive(claim: Claim | str, *, lemmas: Iterable[Claim] = ()) -> Replay:
    """Check that a claim about descent follows from its premises, and give the steps or the one that fails.

    It shows a point that meets the premises, or says that none is known, and rejects premises that contradict each
    other. `lemmas` are claims of your own that it may cite.
    """
    chosen, own = to_judge(claim), list(lemmas)
    if len(chosen) != 1 or (chosen[0].kind is Kind.REAL and not chosen[0].derivation):
        raise InputError("`derive` takes one claim about descent. `prove` and `run` take claims in real variables.")
    deriver = Deriver([*own, *chosen])
    result = real.derived(chosen[0], deriver) if chosen[0].kind is Kind.REAL else deriver.judge(chosen[0])
    return Replay(False, (result.detail,)) if result.proof is None else replay(result.proof, [*own, *chosen])


def ids_for_a_worker(claims: Sequence[Claim]) -> list[str]:
    """The ids of the claims that another process would take."""
    ids = [claim.id for claim in claims if claim is CLAIMS.get(claim.id)]
    return ids if len(ids) >= _WORTH_A_PROCESS and local_workers(None) > 1 else []


class Proving:
    """The work on some `claims` and on their papers' own `proofs`. A pool starts on the built-in paper's part.

    Unless it is `thorough`, the pool looks up what has been found before, and only checks it.
    """

    def __init__(
        self,
        pool: Pool,
        claims: Sequence[Claim],
        proofs: Sequence[NumberedProof],
        known: Iterable[Claim],
        seed: int,
        thorough: bool,
    ) -> None:
        self._pool, self._claims, self._proofs, self._seed = pool, claims, proofs, seed
        self._deriver = Deriver([*known, *claims])
        self._ids = ids_for_a_worker(claims)
        self._derived = pool.bind(partial(_derive, thorough))(self._ids) if self._ids else None
        handed = [proof for proof in proofs if self._ids and proof.claims[0].is_built_in]
        submit = pool.bind(partial(_referee, thorough, seed))
        # Lines about descent need the lemmas that the pool derives, so it takes those first.
        handed.sort(key=lambda proof: -sum(line.claim.kind is not Kind.REAL for line in proof.lines))
        self._checked = {proof: submit(proof.statement) for proof in handed}

    def results(self, progress: Progress | None) -> list[Judgement]:
        """The verdict of each claim's proof or derivation."""
        elsewhere, results = None, []
        for done, claim in enumerate(self._claims):
            if progress:
                progress(f"deriving {claim.id}", done, len(self._claims))
            if elsewhere is None:
                elsewhere = {each.claim.id: each for each in from_json(self._reply(self._derived) or [], CLAIMS)}
            results.append(elsewhere[claim.id] if claim.id in elsewhere else judge_by_proof(self._deriver, claim))
        return results

    def proofs(self, results: Sequence[Judgement], progress: Progress | None) -> tuple[CheckedProof, ...]:
        """The proofs, judged line by line, given the claims' verdicts. We take the pool's from the last backwards."""
        referee, checked = Referee(self._deriver, self._seed, results), dict[NumberedProof, CheckedProof]()
        for proof in dict.fromkeys([*reversed(self._checked), *self._proofs]):
            if progress:
                progress(f"refereeing {proof.statement}", len(checked), len(self._proofs))
            future = self._checked.get(proof)
            reply = None if future is None or future.cancel() else self._reply(future)
            checked[proof] = CheckedProof(proof, (*map(_read, proof.lines, reply),)) if reply else referee.check(proof)
        return tuple(checked[proof] for proof in self._proofs)

    def _reply(self, future: Future[Reply] | None) -> Any:
        with suppress(WorkerDied):  # Then the work is done here.
            return future and loads(self._pool.reply(future).json)
        return None


def _written(line: CheckedLine) -> list[Any]:
    repair = line.repair and _written(line.repair)
    return [to_json(line.result), line.follows, line.status, line.reason, line.rests_on, repair]


def _read(line: NumberedLine, written: list[Any]) -> CheckedLine:
    result, follows, status, reason, rests_on, repair = written
    mended = _read(line.repair, repair) if line.repair and repair else None
    result = from_json(result, {line.claim.id: line.claim})
    return CheckedLine(line, result, Follows(follows), Status(status), reason, tuple(rests_on), mended)


# In the other process


@cache
def _worker() -> tuple[Deriver, list[Judgement]]:
    """Its deriver, which keeps every lemma, and its verdicts on claims."""
    return Deriver(), []


def _derive(thorough: bool, ids: list[str]) -> Any:
    deriver, results = _worker()
    with recalling(not thorough):
        results += (judge_by_proof(deriver, CLAIMS[claim_id]) for claim_id in ids)
    return to_json(results)


@cache
def _workers_referee(seed: int) -> Referee:
    deriver, results = _worker()
    return Referee(deriver, seed, results)


def _referee(thorough: bool, seed: int, statement: str) -> Any:
    proof = next(proof for proof in PAPER.numbered_proofs if proof.statement == statement)
    with recalling(not thorough):
        return list(map(_written, _workers_referee(seed).check(proof)))


def judge_by_proof(deriver: Deriver, claim: Claim) -> Judgement:
    return real.judge(claim, deriver) if claim.kind is Kind.REAL else deriver.judge(claim, unfolds=True)
