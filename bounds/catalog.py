"""The claims that can be named by their ids: the built-in paper's, and those that a user adds."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType, ModuleType
from typing import Any

from bounds.claim import Assumption, Claim, Kind, by_id, own_observables
from bounds.derivation import AuxiliaryLemma, Step, quoted
from bounds.errors import InputError, did_you_mean
from bounds.paper import derivations
from bounds.paper.contents import PAPER as PAPER
from bounds.paper.editions import statements_of as statements_of
from bounds.paper.premises import ASSUMPTIONS
from bounds.paper.premises import further_constants as further_constants
from bounds.source import STANDING, Paper

CLAIMS: Mapping[str, Claim] = MappingProxyType(by_id(PAPER))

_MODULES = [each for _, each in sorted(vars(derivations).items()) if isinstance(each, ModuleType)]
_STEPS = [each for module in _MODULES for each in vars(module).values() if isinstance(each, Step)]
LEMMAS: Mapping[str, AuxiliaryLemma] = MappingProxyType(
    dict(sorted({(step.arguments["lemma"].name, step.arguments["lemma"]) for step in _STEPS if step.rule == "lemma"}))
)
"""The auxiliary lemmas of the built-in paper's derivations, by the names under which reports show them."""

BUILT_IN_ASSUMPTIONS = {assumption.name: assumption for assumption in (*ASSUMPTIONS.values(), *STANDING)}

Selection = Claim | str | Iterable[Claim | str]


def select(selection: Selection = (), among: Mapping[str, Claim] = CLAIMS, *, errata: bool = True) -> list[Claim]:
    """The claims given or named, or all for none.

    The part of an id before its slash names a whole statement, unless it is an id itself, and so does the statement's
    place in the paper. `ID@F` and `ID~NAME` name a claim that is tightened, or lacks a premise. Without `errata`, a
    statement or the whole paper does not bring those that are set aside.
    """
    is_one = isinstance(selection, Claim | str) or not isinstance(selection, Iterable)
    items: list[Any] = [selection] if is_one else list(selection)  # type: ignore[arg-type]
    if strays := [item for item in items if not isinstance(item, Claim | str)]:
        raise InputError(f"{quoted(strays[0])} is neither a Claim nor the id of one.")
    if not items or selection is PAPER or selection is CLAIMS:
        return [claim for claim in (PAPER if items else among.values()) if errata or not claim.is_set_aside]
    ids = [item for item in items if isinstance(item, str)]
    return list(by_id([*_named(ids, among, errata), *(item for item in items if isinstance(item, Claim))]).values())


def _named(names: list[str], among: Mapping[str, Claim], errata: bool) -> list[Claim]:
    wanted, altered = {name for name in names if name in among}, []
    for name in (name for name in names if name not in among):
        if rows := [row for row in among if row.split("/")[0] == name] or _at_place(name, among):
            wanted.update(row for row in rows if errata or not among[row].is_set_aside)
            continue
        stated = (each for claim in among.values() if name.startswith(claim.id) for each in statements_of(claim))
        if not (claim := next(filter(None, (each.altered_to(name) for each in stated)), None)):
            if name in LEMMAS:
                raise InputError(f"{name} is an auxiliary lemma, and no claim. `gdverify show {name}` states it.")
            raise InputError(f"Unknown claim {name!r}.{near_miss(name, among)} `gdverify list` shows the ids.")
        altered.append(claim)
    return [*(claim for name, claim in among.items() if name in wanted), *altered]


def near_miss(name: str, among: Mapping[str, Claim]) -> str:
    """A sentence with the claims, statements and auxiliary lemmas that an unknown name may be meant for, or nothing."""
    if in_full := [each for each in LEMMAS if each.endswith(f"/{name}")]:
        return did_you_mean(in_full[0], in_full)
    return did_you_mean(name, dict.fromkeys([*among, *(row.split("/")[0] for row in among), *LEMMAS]))


def lemma_named(name: str, among: Mapping[str, Claim]) -> AuxiliaryLemma | None:
    """The built-in auxiliary lemma of that name, unless one of these claims has it for its id."""
    return None if name in among else LEMMAS.get(name)


def is_built_in(source: Claim | AuxiliaryLemma) -> bool:
    """Whether a claim or an auxiliary lemma is the built-in paper's, and not just a namesake of one."""
    return source.is_built_in if isinstance(source, Claim) else LEMMAS.get(source.name) is source


def _at_place(text: str, among: Mapping[str, Claim]) -> list[str]:
    """The ids of the claims at a place such as "Theorem 4.1", which may be shortened as in "Thm. 4.1"."""

    def key(name: str) -> str:
        return re.sub(r"^([a-z]+)[-.\s~]*", r"\1 ", name.strip().lower())

    return [
        name for name, claim in among.items() if claim.place and key(text) in map(key, (claim.place, claim.statement))
    ]


def to_judge(selection: Selection, *, errata: bool = True) -> list[Claim]:
    """The claims selected, for a verdict. One that leaves a constant open can have none, and is refused."""
    chosen = select(selection, errata=errata)
    for claim in chosen:
        claim.require_known()
    return chosen


def about_descent(claims: Selection) -> list[Claim]:
    """The claims selected or, if none is, those of the paper's that a run can test. Errata are set aside."""
    given = claims if isinstance(claims, Claim | str | Paper | Mapping) else list(claims)
    return [claim for claim in to_judge(given, errata=False) if given or claim.kind is not Kind.REAL]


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
