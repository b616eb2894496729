"""The claims that `tighten` and `drop` ask for."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce

from sympy import Basic

from bounds.claim import Claim
from bounds.errors import InputError, did_you_mean
from bounds.formula import unparse
from bounds.formula.numbers import Number

_SPELLINGS = {
    "≥": ">=",
    "≤": "<=",
    "==": "=",
    "θ": "theta",
    "τ": "tau",
    "κ": "kappa",
    "₀": "0",
    "−": "-",
    "e^(": "exp(",
}


def altered(claims: Sequence[Claim], tighten: Number | None, drop: Iterable[str]) -> list[Claim]:
    """The claims without the premises in `drop`, and then tightened.

    If `drop` names any premises, a claim that has none of them is left out.
    """
    wanted = [drop] if isinstance(drop, str) else list(drop)
    for text in wanted:
        if not any(_matches(text, claim) for claim in claims):
            names = list(dict.fromkeys(premise.name for claim in claims for premise in claim.given))
            owner = f"{claims[0].id} has no" if len(claims) == 1 else "None of these claims has a"
            raise InputError(
                f"{owner} premise {text!r}.{did_you_mean(str(text), names)} "
                f"The premises are: {', '.join(names) or 'none'}."
            )
    result = []
    for claim in claims:
        if (lost := _lost(claim, wanted)) or not wanted:
            lesser = reduce(Claim.without, lost, claim)
            result.append(lesser if tighten is None else lesser.tightened(tighten))
    return result


def _lost(claim: Claim, wanted: Sequence[str]) -> tuple[str, ...]:
    """The premises that any of the texts names, in the claim's order."""
    named = {name for text in wanted for name in _matches(text, claim)}
    return tuple(dict.fromkeys(premise.name for premise in claim.given if premise.name in named))


def _matches(text: str, claim: Claim) -> list[str]:
    """The premises that a text names. "1" and "Assumption 1" stand for 1A, 1B and 1C, and "(4)" for S4."""
    if exactly := [premise.name for premise in claim.given if premise.name == text]:
        return exactly
    key = _key(str(text))
    key = {"(4)": "s4", "(5)": "s5"}.get(key, key)
    names = [premise.name for premise in claim.given]
    by_name = [name for name in names if key == _key(name) or re.fullmatch(f"{re.escape(key)}[abc]", _key(name))]
    return by_name or [premise.name for premise in claim.premises if key in _conditions(premise.condition)]


def _conditions(condition: Basic) -> set[str]:
    """A condition as `gdverify show` prints it, and with each symbol as it is typeset (Z for any_Z)."""
    text = typeset = unparse(condition)
    for symbol in condition.free_symbols:
        typeset = typeset.replace(symbol.name, getattr(symbol, "latex", symbol.name).lstrip("\\"))
    return {_key(text), _key(typeset)}


def _key(text: str) -> str:
    for written, plainly in _SPELLINGS.items():
        text = text.replace(written, plainly)
    return re.sub(r"^(assumption|premise)|[\s_]|(?<=[a-z])-(?=[a-z])", "", text.strip().lower())
