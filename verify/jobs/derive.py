"""`derive`, a claim's derivation alone, and the proofs of `run`, which a second process makes during its descent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from json import loads
from typing import Any

from bounds.catalog import CLAIMS, to_judge
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from verify.campaign.pools import Processes, WorkerDied, local_workers
from verify.derivations.derive import Deriver
from verify.jobs.replay import Replay, replay
from verify.prover.prove import judge
from verify.results.as_json import from_json, to_json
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
    if len(chosen) != 1 or chosen[0].kind is Kind.REAL:
        raise InputError("`derive` takes one claim about descent. `prove` and `run` take claims in real variables.")
    result = Deriver([*own, *chosen]).judge(chosen[0])
    return Replay(False, (result.detail,)) if result.proof is None else replay(result.proof, [*own, *chosen])


def ids_for_a_worker(claims: Sequence[Claim]) -> list[str]:
    """The ids of the claims that another process would take."""
    ids = [claim.id for claim in claims if claim is CLAIMS.get(claim.id)]
    return ids if len(ids) >= _WORTH_A_PROCESS and local_workers(None) > 1 else []


@contextmanager
def deriving(
    claims: Sequence[Claim], lemmas: Iterable[Claim], progress: Progress | None
) -> Iterator[Callable[[], Iterator[Judgement]]]:
    """Start on the claims' proofs, and give a function that waits for each verdict in turn."""
    ids, deriver = ids_for_a_worker(claims), Deriver([*lemmas, *claims])
    with closing(Processes(1)) as pool:
        future = pool.bind(_derive)(ids) if ids else None

        def results() -> Iterator[Judgement]:
            elsewhere: dict[str, Judgement] = {}
            for done, claim in enumerate(claims):
                if progress:
                    progress(f"deriving {claim.id}", done, len(claims))
                if future and not done:
                    with suppress(WorkerDied):  # Then they are derived here.
                        elsewhere = dict(zip(ids, from_json(loads(pool.reply(future).json), CLAIMS), strict=True))
                yield elsewhere.get(claim.id) or _judge(deriver, claim)

        yield results


def _derive(ids: list[str]) -> Any:
    deriver = Deriver()
    return to_json([_judge(deriver, CLAIMS[claim_id]) for claim_id in ids])


def _judge(deriver: Deriver, claim: Claim) -> Judgement:
    return judge(claim) if claim.kind is Kind.REAL else deriver.judge(claim)
