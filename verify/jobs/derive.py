"""`derive`: a claim's derivation alone, for whoever is writing one."""

from collections.abc import Iterable

from bounds.catalog import to_judge
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from verify.derivations.derive import Deriver
from verify.jobs.replay import Replay, replay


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
