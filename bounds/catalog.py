"""The claims that can be named by their ids: the built-in paper's, and those that a user adds."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from bounds.claim import Assumption, Claim, Kind, by_id, own_observables
from bounds.errors import InputError, did_you_mean
from bounds.paper.premises import ASSUMPTIONS
from bounds.paper.premises import further_constants as further_constants
from bounds.paper.revised import droppable
from bounds.paper.whole import PAPER as PAPER
from bounds.source.paper import Paper
from bounds.source.standing import STANDING

CLAIMS: Mapping[str, Claim] = MappingProxyType(by_id(PAPER))

BUILT_IN_ASSUMPTIONS = {assumption.name: assumption for assumption in (*ASSUMPTIONS.values(), *STANDING)}

Selection = Claim | str | Iterable[Claim | str]


def select(selection: Selection = (), among: Mapping[str, Claim] = CLAIMS) -> list[Claim]:
    """The claims given or named, or all for none. The part of an id before the slash names a whole statement,
    as does its place in the paper.

    `ID@F` and `ID~NAME` name a claim that is tightened, or lacks a premise.
    """
    items = (
        [selection] if isinstance(selection, Claim | str) or not isinstance(selection, Iterable) else list(selection)
    )
    if strays := [item for item in items if not isinstance(item, Claim | str)]:
        raise InputError(f"{strays[0]!r} is neither a Claim nor the id of one.")
    ids = [item for item in items if isinstance(item, str)]
    chosen = by_id([*_named(ids, among), *(item for item in items if isinstance(item, Claim))])
    return list((chosen if items else among).values())


def _named(wanted: list[str], among: Mapping[str, Claim]) -> list[Claim]:
    statements = {name: name.split("/")[0] for name in among}
    known, altered = dict.fromkeys([*among, *statements.values()]), []
    wanted = [each for name in wanted for each in ([name] if name in known else _at_place(name, among) or [name])]
    for name in wanted:
        if name not in known:
            if not (claim := next(filter(None, (_altered(claim, name) for claim in among.values())), None)):
                raise InputError(f"Unknown claim {name!r}.{did_you_mean(name, known)} `gdverify list` shows the ids.")
            altered.append(claim)
    return [*(claim for name, claim in among.items() if name in wanted or statements[name] in wanted), *altered]


def _at_place(text: str, among: Mapping[str, Claim]) -> list[str]:
    """The ids of the claims at a place such as "Theorem 4.1", which may be shortened as in "Thm. 4.1"."""

    def key(name: str) -> str:
        return re.sub(r"^([a-z]+)[-.\s~]*", r"\1 ", name.strip().lower())

    return [
        name for name, claim in among.items() if claim.place and key(text) in map(key, (claim.place, claim.statement))
    ]


def _altered(claim: Claim, name: str) -> Claim | None:
    """The claim with the id `name`, if dropping premises of this one and tightening it can make that."""
    if not name.startswith(claim.id):
        return None
    if not (rest := name.removeprefix(claim.id)):
        return claim
    if factor := re.match(r"@([0-9.e-]+)", rest):
        tightened = claim.tightened(factor[1])
        if rest == factor[0]:
            return tightened
        return None if tightened is claim else _altered(tightened, name)
    lesser = (claim.without(premise) for premise in droppable(claim) if rest.startswith(f"~{premise}"))
    return next(filter(None, (_altered(each, name) for each in lesser)), None)


def to_judge(selection: Selection) -> list[Claim]:
    """The claims selected, for a verdict. One that leaves a constant open can have none, and is refused."""
    chosen = select(selection)
    for claim in chosen:
        claim.require_known()
    return chosen


def about_descent(claims: Selection) -> list[Claim]:
    """The claims selected or, if none is, those of the paper's that a run can test."""
    given = claims if isinstance(claims, Claim | str) else list(claims)
    return to_judge(given) if given else [claim for claim in select() if claim.kind is not Kind.REAL]


def papers_of(claims: Iterable[Claim]) -> list[Paper]:
    """The papers that hold some of the claims, with the built-in one last."""
    papers = {claim.paper: None for claim in claims if isinstance(claim.paper, Paper)}
    return sorted(papers, key=lambda paper: paper is PAPER)


def paper_of(claims: Iterable[Claim]) -> Paper:
    """The paper whose marks and curves a run of these claims shows. For loose claims it is the built-in one."""
    return next(iter(papers_of(claims)), PAPER)


def known_with(claims: Iterable[Claim]) -> dict[str, Claim]:
    """What an id means beside these claims: one of them, one of their papers', or else one of the built-in paper's.

    A statement of another paper hides the built-in one of the same number.
    """
    given = list(claims)
    entered = [claim for paper in papers_of(given) if paper is not PAPER for claim in paper]
    hidden = {claim.statement for claim in entered}
    return {claim.id: claim for claim in (*(c for c in PAPER if c.statement not in hidden), *entered, *given)}


def own_assumptions(claim: Claim) -> list[Assumption]:
    """The assumptions of a claim that a user wrote, whatever their names."""
    return [each for each in claim.assumptions if BUILT_IN_ASSUMPTIONS.get(each.name) != each]


def needs_its_file(claim: Claim) -> bool:
    """Whether part of a claim is Python, which no certificate can hold."""
    return bool(own_observables(claim) or own_assumptions(claim))
