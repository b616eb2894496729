"""The verdict on a claim in real variables, in named steps where it can be.

The prover multiplies every name out. So a written derivation comes before it, and after it one is sought in which the
names of a user's claim stay folded.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from bounds.claim import Claim, formulas
from verify.certificates import write_claim
from verify.derivations.deduction import Deduction, Support, assume, have, names_in
from verify.derivations.derive import Deriver
from verify.derivations.kernel.reading import read_claim
from verify.derivations.kernel.terms import ZERO, Refused, Tree, unless_evident
from verify.derivations.real_replay import as_derived
from verify.prover import prove
from verify.prover.certificate import write_point
from verify.prover.clock import Clock
from verify.prover.replay import check_inside
from verify.results.result import Judgement, Verdict

_SECONDS, _STEP_SECONDS = 3.0, 1.0
"""The processor time for folding a proof, and for each attempt at one of its steps."""


def judge(claim: Claim, deriver: Deriver | None = None) -> Judgement:
    """The verdict on a claim in real variables, whose derivation may cite what the `deriver` knows."""
    if claim.derivation and not claim.is_altered:
        if (written := derived(claim, deriver or Deriver([claim]))).proof:
            return written
        result = prove.judge(claim)
        return result if result.violations else replace(result, detail=f"{result.detail} {written.detail}")
    result = prove.judge(claim)
    is_evident = result.proof is not None and not result.proof["steps"]
    if result.verdict in (Verdict.PROVED, Verdict.UNRESOLVED) and not (is_evident or claim.is_built_in):
        with suppress(Refused):
            if (folded := derived(claim, Deriver(), _folded(as_derived(claim)))).proof:
                return folded
    return result


def derived(claim: Claim, deriver: Deriver, found: Deduction | None = None) -> Judgement:
    """The verdict of a claim's derivation alone, or of one that was `found`."""
    result = replace(deriver.judge(as_derived(claim), found, unfolds=True), claim=claim, unneeded=())
    if result.proof is None:
        return result
    if (inside := prove.point_inside(claim)) is None:
        return Judgement(claim, Verdict.UNRESOLVED, "It follows from its premises, but no point is known to meet them.")
    check_inside(claim, proof := {**result.proof, "claim": write_claim(claim), "inside": write_point(inside)})
    return replace(result, detail=prove.EVERYWHERE, proof=proof)


def _folded(claim: Claim) -> Deduction:
    """The sign of each name, and then the claim with as few names opened as will do. Raises Refused if that is all."""
    granted, conclusions = read_claim(claim)
    names, clock = names_in(*formulas(claim)), Clock(_SECONDS)
    compound, facts = frozenset(term for term in names if term.args), list(map(assume, sorted(granted)))

    def shown(goals: Sequence[Tree], closable: frozenset[Tree], must_fold: bool) -> Deduction:
        for closed in (tries := [closable]):
            for unknowns, cited in _bearing_on(goals, facts, closed).items():
                if clock.used < _SECONDS and (unknowns & closed or not must_fold):
                    support = Support(cited, opens_loss=True, opens_names=True, hidden=closed, names=names)
                    with suppress(Refused):
                        return have(goals, replace(support, seconds=_STEP_SECONDS))
            if clock.used < _SECONDS:
                tries += (closed - {name} for name in sorted(unknowns & closed) if closed - {name} not in tries)
        raise Refused("it was not shown with a name closed")

    for term in sorted(compound, key=lambda term: (term.size, term)):
        for sign in sorted(unless_evident(Tree(head, ZERO, term) for head in ("le", "lt")), reverse=True):
            with suppress(Refused):
                facts.append(shown([sign], compound - {term}, must_fold=False))
                break
    return shown(conclusions, compound, must_fold=True)


def _bearing_on(
    goals: Sequence[Tree], facts: Sequence[Deduction], closed: frozenset[Tree]
) -> dict[frozenset[Tree], tuple[Deduction, ...]]:
    """The goals' unknowns, and then all that facts link to them, each with the facts that have no others."""
    within = {fact: _unknowns(fact.fact.then, closed) for fact in facts}
    own = linked = _unknowns(goals, closed)
    while (wider := linked.union(*(each for each in within.values() if each & linked))) != linked:
        linked = wider
    return {unknowns: tuple(fact for fact in facts if within[fact] <= unknowns) for unknowns in (own, linked)}


def _unknowns(terms: Iterable[Tree], closed: frozenset[Tree]) -> frozenset[Tree]:
    """The variables and the closed names that the terms show."""
    found = ({term} if term in closed or term.head == "variable" else _unknowns(term.args, closed) for term in terms)
    return frozenset[Tree]().union(*found)
