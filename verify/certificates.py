"""What every certificate has: the format's version, a kind, and the statement of its claim as JSON."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import sympy

from bounds.catalog import BUILT_IN_ASSUMPTIONS, CLAIMS, own_assumptions, paper_of, statements_of
from bounds.claim import Claim, Premise, Provenance, Range, formulas, original_id, own_observables
from bounds.descent import definitions
from bounds.formula import parse, unparse
from bounds.paper.vocabulary import QUANTITIES
from bounds.symbols.operators import OPERATORS
from bounds.symbols.quantity import Constant, Defined, Free, Observable, parts, unfold
from bounds.symbols.symbolic import VECTOR_OPERATORS, DataVector, Symbolic, WeightVector
from verify.results.result import Certificate

FORMAT = 6
"""The version that is written and checked. `replay` migrates the earlier ones as it reads them."""

_NAMED = QUANTITIES | definitions.QUANTITIES
_BUILT_IN = {symbol for symbol in _NAMED.values() if isinstance(symbol, Constant | Observable | Symbolic)}
_VECTORS = {"weight_vectors": WeightVector, "data_vectors": DataVector}


class Rejected(Exception):
    """Raised when a certificate does not show what it says. The message gives the reason."""


def envelope(kind: str, claim: Claim, **content: Any) -> Certificate:
    """A certificate of this kind for the claim, around the content that is particular to the kind."""
    return {"format": FORMAT, "kind": kind, "claim": write_claim(claim), **content}


def digest(certificate: Certificate) -> str:
    """The SHA-256 of a certificate's content, however its file is laid out."""
    return hashlib.sha256(json.dumps(certificate, sort_keys=True).encode()).hexdigest()


def write_claim(claim: Claim) -> dict[str, Any]:
    """A claim's statement as JSON, with its formulas as text."""
    symbols = [part for part in claim.parts if isinstance(part, sympy.Symbol)]
    # A definition has more parts than any that it mentions, so this order puts it after them.
    defined = sorted((s for s in symbols if isinstance(s, Defined)), key=lambda s: (len(parts(s)), s.name))
    variables = [s for s in symbols if not isinstance(s, Defined | Observable) and s not in _BUILT_IN]
    optional = {
        **{key: sorted(s.name for s in variables if isinstance(s, kind)) for key, kind in _VECTORS.items()},
        "paper": claim.is_entered and paper_of([claim]).title,
        "own_assumptions": {assumption.name: assumption.meaning for assumption in own_assumptions(claim)},
    }
    return {
        "id": claim.id,
        "title": claim.title,
        "provenance": str(claim.provenance),
        "assumptions": [assumption.name for assumption in claim.assumptions],
        "premises": [[premise.name, unparse(premise.condition)] for premise in claim.premises],
        "then": [unparse(conclusion) for conclusion in claim.conclusions],
        "where": [[symbol.name, unparse(symbol.definition)] for symbol in defined],
        "free": sorted(symbol.name for symbol in defined if isinstance(symbol, Free)),
        "variables": sorted(s.name for s in variables if not isinstance(s, Symbolic)),
        "in_python": sorted(observable.name for observable in own_observables(claim)),
        "tightened_by": None if claim.tightened_by is None else str(claim.tightened_by),
        "dropped": list(claim.dropped),
        **{key: value for key, value in optional.items() if value},
    }


def read_claim(stored: Mapping[str, Any], known: Mapping[str, Claim]) -> Claim:
    """The stored claim. One that bears a known claim's id must make its statement, as it is or as it was released.

    The text decides which of them it is, and not the format: an id such as `ID~PREMISE` names an earlier statement if
    only that has the premise, and today's statement may be an earlier one by the time that it is read.
    """
    original = _namesake(stored, known) or _namesake(stored, CLAIMS)
    if original is None:
        return _parse_claim(stored, None)
    lost = stored["dropped"][len(original.dropped) :]
    for stated in statements_of(original):
        if not {premise.name for premise in stated.given}.issuperset(lost):
            continue
        claim = reduce(Claim.without, lost, stated)
        if stored["tightened_by"] is not None and original.tightened_by is None:
            claim = claim.tightened(stored["tightened_by"])
        # Whose words a claim is in is not the certificate's to say, and the texts may differ in the order of terms
        # between versions of sympy.
        expected = write_claim(claim) | {"title": stored["title"], "provenance": stored["provenance"]}
        if stored == expected or _meaning(stored, claim) == _meaning(expected, claim):
            return claim
    raise Rejected(f"its statement is not that of {stored['id']:.80}")


def python_in(certificate: Certificate) -> str:
    """What the claims in a certificate have that is written in Python, and so is in their file alone. "" if nothing."""
    lemmas = certificate.get("lemmas")
    holders = [certificate, *(lemmas if isinstance(lemmas, list) else ())]
    claims = [each["claim"] for each in holders if isinstance(each, Mapping) and isinstance(each.get("claim"), Mapping)]
    kinds = {"in_python": "an observable", "own_assumptions": "an assumption"}
    return next((what for key, what in kinds.items() if any(claim.get(key) for claim in claims)), "")


def whose(claim: Claim) -> str:
    """What a replay puts after the id of a claim that is not one of the built-in paper's today."""
    paper = paper_of([claim])
    if claim.is_earlier:
        return " (an earlier statement)"
    if claim.is_entered and any(claim is each for each in paper):
        return f" (of {paper.title!r})"
    return "" if claim is CLAIMS.get(claim.id) else " (not a claim of the paper)"


def _namesake(stored: Mapping[str, Any], known: Mapping[str, Claim]) -> Claim | None:
    """The known claim that a stored one says it is. Two papers may number a theorem alike, and a user may too."""
    claim = known.get(stored["id"]) or known.get(original_id(stored["id"]))
    if claim is None or (stored["provenance"] == Provenance.USER and claim.provenance is not Provenance.USER):
        return None
    return claim if ("paper" in stored) == claim.is_entered else None


def _parse_claim(stored: Mapping[str, Any], declared: Claim | None) -> Claim:
    """The stored claim. What is written in Python is taken from the `declared` one."""
    observables = {part.name: part for part in (declared.parts if declared else ()) if isinstance(part, Observable)}
    own = {assumption.name: assumption for assumption in (own_assumptions(declared) if declared else ())}
    if lacking := [name for name in stored.get("own_assumptions", ()) if name not in own]:
        raise Rejected(f"it has the assumption {lacking[0]!r:.40}, which no given claim of its id has")
    assumptions = BUILT_IN_ASSUMPTIONS | {name: own[name] for name in stored.get("own_assumptions", ())}
    names: dict[str, Any] = OPERATORS | VECTOR_OPERATORS
    names |= {symbol.name: symbol for symbol in _BUILT_IN} | observables
    names |= {name: sympy.Symbol(name, real=True) for name in stored["variables"]}
    names |= {name: kind(name) for key, kind in _VECTORS.items() for name in stored.get(key, ())}
    for name, text in stored["where"]:
        definition = parse(text, names)
        # Observables refer to the vocabulary's own θ, so a definition that is the vocabulary's becomes it.
        same = name in _NAMED and getattr(_NAMED[name], "definition", None) == definition
        names[name] = _NAMED[name] if same else (Free if name in stored["free"] else Defined)(name, definition)
    claim = Claim(
        stored["id"],
        stored["title"],
        given=[
            *(assumptions[name] for name in stored["assumptions"]),
            *(Premise(name, parse(text, names)) for name, text in stored["premises"]),
        ],
        then=[parse(text, names) for text in stored["then"]],
        provenance=Provenance(stored["provenance"]),
        tightened_by=None if stored["tightened_by"] is None else parse(stored["tightened_by"], {}),
        dropped=tuple(stored["dropped"]),
    )
    # A certificate is about the premises that it lists, so it does not get the ranges that a new claim is given.
    listed = [premise for premise in claim.given if not isinstance(premise, Range)]
    return claim if len(listed) == len(claim.given) else replace(claim, given=listed, is_earlier=True)


def _meaning(stored: Mapping[str, Any], declared: Claim) -> tuple[object, ...]:
    claim = _parse_claim(stored, declared)
    conditions = formulas(claim)
    name = sorted(claim.id.replace("@", "~@").split("~"))
    return name, claim.assumptions, len(claim.conclusions), [unfold(c).doit() for c in conditions]
