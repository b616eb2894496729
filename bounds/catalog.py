"""Every claim of the paper, by id."""

import pkgutil
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from types import MappingProxyType

from bounds.claim import Claim, Kind
from bounds.errors import InputError, did_you_mean
from bounds.paper import claims as parts
from bounds.paper.derivations import DERIVATIONS
from bounds.paper.revised import droppable


def by_id(claims: Iterable[Claim]) -> dict[str, Claim]:
    """The claims by id, each once. Two different claims with one id are refused."""
    found: dict[str, Claim] = {}
    for claim in claims:
        if found.setdefault(claim.id, claim) != claim:
            raise InputError(f"Two different claims have the id {claim.id}. Rename one.")
    return found


def _position(claim: Claim) -> tuple[str, int]:
    """The section and number of a claim's statement, to sort claims as the paper does."""
    section, _, number = claim.place.split()[-1].partition(".")
    return section, int(number or 0)


def _collect() -> dict[str, Claim]:
    modules = (import_module(f"{parts.__name__}.{found.name}") for found in pkgutil.iter_modules(parts.__path__))
    claims = by_id(sorted((claim for module in modules for claim in module.CLAIMS), key=_position))
    return claims | {name: replace(claims[name], derivation=derivation) for name, derivation in DERIVATIONS.items()}


CLAIMS: Mapping[str, Claim] = MappingProxyType(_collect())

Selection = Claim | str | Iterable[Claim | str]


def select(selection: Selection = (), among: Mapping[str, Claim] = CLAIMS) -> list[Claim]:
    """The claims given or named, or all for none. The part of an id before the slash names a whole statement.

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
    for name in wanted:
        if name not in known:
            if not (claim := next(filter(None, (_altered(claim, name) for claim in among.values())), None)):
                raise InputError(f"Unknown claim {name!r}.{did_you_mean(name, known)} `gdverify list` shows the ids.")
            altered.append(claim)
    return [*(claim for name, claim in among.items() if name in wanted or statements[name] in wanted), *altered]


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


def about_descent(claims: Selection) -> list[Claim]:
    """The claims selected or, if none is, those of the paper's that a run can test."""
    given = claims if isinstance(claims, Claim | str) else list(claims)
    return select(given) if given else [claim for claim in select() if claim.kind is not Kind.REAL]
