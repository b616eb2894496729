"""The verdict on a claim in real variables, in named steps where it can be.

The prover multiplies every name out. So a written derivation comes before it, and after it one is sought in which the
names of a user's claim stay folded.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bounds.claim import Claim, formulas
from verify.certificates import write_claim
from verify.derivations.deduction import Deduction, Support, assume, have, names_in
from verify.derivations.derive import Deriver
from verify.derivations.kernel.reading import read_claim
from verify.derivations.kernel.terms import ANY, ZERO, Refused, Tree, signs
from verify.derivations.real_replay import as_derived, check_inside
from verify.prover import prove
from verify.prover.certificate import write_point
from verify.prover.clock import Clock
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
    result = replace(deriver.judge(as_derived(claim), found), claim=claim, unneeded=())
    if result.proof is None:
        return result
    if (inside := prove.point_inside(claim)) is None:
        return Judgement(claim, Verdict.UNRESOLVED, "It follows from its premises, but no point was found to meet them.")
    check_inside(claim, proof := {**result.proof, "claim": write_claim(claim), "inside": write_point(inside)})
    return replace(result, detail=prove.EVERYWHERE, proof=proof)


def _folded(claim: Claim) -> Deduction:
    """The sign of each name, and then the claim with as few names opened as will do. Raises Refused if none is left."""
    granted, conclusions = read_claim(claim)
    names, clock = names_in(*formulas(claim)), Clock(_SECONDS)
    compound = frozenset(term for term in names if term.args)
    facts = list(map(assume, sorted(granted)))

    def shown(goals: Sequence[Tree], opened: frozenset[Tree], may_open_all: bool) -> Deduction:
        waiting = deque([compound - opened])
        seen = set(waiting)
        while waiting and (seconds := min(_STEP_SECONDS, clock.share(1).seconds)) > 0:
            closed = waiting.popleft()
            *_, (unknowns, _) = circles = list(_circles(goals, facts, closed))
            for cited in dict.fromkeys(cited for near, cited in circles if may_open_all or near & closed):
                with suppress(Refused):
                    support = Support(cited, opens_loss=True, opens_names=True, hidden=closed, seconds=seconds)
                    return have(goals, replace(support, names=names))
            waiting += (fewer := [each for name in sorted(unknowns & closed) if (each := closed - {name}) not in seen])
            seen.update(fewer)
        raise Refused("it needs every name opened")

    for term in sorted(compound, key=lambda term: (term.size, term)):
        for head in ("lt", "le") if signs(term) == ANY else ():
            with suppress(Refused):
                facts.append(shown([Tree(head, ZERO, term)], frozenset([term]), may_open_all=True))
                break
    return shown(conclusions, frozenset(), may_open_all=False)


def _circles(
    goals: Sequence[Tree], facts: Sequence[Deduction], closed: frozenset[Tree]
) -> Iterator[tuple[set[Tree], tuple[Deduction, ...]]]:
    """The goals' unknowns with the facts that have no others, and then those of all facts that are linked to them."""
    within = {fact: _unknowns(fact.fact.then, closed) for fact in facts}
    near = _unknowns(goals, closed)
    yield near, tuple(fact for fact in facts if within[fact] <= near)
    while (wider := near.union(*(each for each in within.values() if each & near))) != near:
        near = wider
    yield near, tuple(fact for fact in facts if within[fact] <= near)


def _unknowns(terms: Iterable[Tree], closed: frozenset[Tree]) -> set[Tree]:
    """The variables and the closed names that the terms show."""
    found = ({term} if term in closed or term.head == "variable" else _unknowns(term.args, closed) for term in terms)
    return set[Tree]().union(*found)
