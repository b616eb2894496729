"""What fails in a violation, in words: "F ≤ 2G fails", and "F = 3.1×10⁶, 2G = 1.0"."""

import re
from decimal import Decimal

import mpmath
from sympy.core.relational import Relational

from bounds.claim import Claim
from bounds.formula.printer import readable
from bounds.symbols.operators import by_sample
from bounds.text import raised
from verify.results.result import Violation

_DECIMAL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+))?")
_LONGEST_SIDE, _LONGEST_INEQUALITY = 32, 90


def failed(claim: Claim, violation: Violation) -> Relational | None:
    """The conclusion that a violation is about. Of several, the first release did not record which."""
    index = 0 if len(claim.conclusions) == 1 else violation.conclusion
    return None if index is None else claim.conclusions[index]


def fits_a_sentence(relation: Relational) -> bool:
    return len(readable(relation)) <= _LONGEST_INEQUALITY


def inequality(claim: Claim, violation: Violation) -> str:
    """The conclusion as a formula or, if that is too long for a sentence, by its place in the claim."""
    if (relation := failed(claim, violation)) is None:
        return "A conclusion"
    if fits_a_sentence(relation):
        return readable(relation)
    return "The conclusion" if len(claim.conclusions) == 1 else f"Inequality {claim.conclusions.index(relation) + 1}"


def values(claim: Claim, violation: Violation) -> str:
    """The value of each side that is no plain number already. Empty if neither has a value."""
    relation, numbers = failed(claim, violation), _told_apart(violation.lhs, violation.rhs)
    names = ["", ""] if relation is None else list(map(readable, relation.args))
    said = []
    for name, place, number in zip(names, ("left", "right"), numbers, strict=True):
        if not 0 < len(name) <= _LONGEST_SIDE:
            said.append(f"the {place} side {f'is {number}' if number else 'has no value'}")
        elif not name.lstrip("−").isdigit():
            said.append(f"{name} = {number}" if number else f"{name} has no value")
    sample = " at the worst sample" if relation is not None and by_sample(relation) and said else ""
    return ", ".join(said) + sample if any(numbers) else ""


def failure(claim: Claim, violation: Violation, where: str, verb: str = "fails") -> str:
    """A sentence without its full stop: what fails, where, and with which values."""
    return ": ".join(filter(None, (f"{inequality(claim, violation)} {verb} {where}", values(claim, violation))))


def _told_apart(*sides: str) -> list[str]:
    """Two decimals with two digits, or with enough to show two of their difference. Empty for what is no number."""
    digits = 2
    if all(map(_DECIMAL.fullmatch, sides)):
        small, large = (mpmath.mpf(side, dps=len(side) + 10) for side in sides)
        if gap := mpmath.fsub(small, large, prec=30):
            digits = max(2, int(mpmath.ceil(mpmath.log10(max(abs(small), abs(large)) / abs(gap)))) + 1)
    return [_rounded(side, digits) for side in sides]


def _rounded(text: str, digits: int) -> str:
    """A decimal to at most so many digits. Its exponent may be beyond any float's, or Decimal's."""
    if not (found := _DECIMAL.fullmatch(text)):
        return ""
    if not (number := Decimal(found[1])):
        return "0"
    mantissa, _, shift = f"{number:.{min(digits, len(number.as_tuple().digits)) - 1}e}".partition("e")
    exponent = int(shift) + int(found[2] or 0)
    shown = (
        f"{Decimal(f'{mantissa}e{exponent}'):f}" if -4 < exponent < digits + 1 else f"{mantissa}×10{raised(exponent)}"
    )
    return shown.replace("-", "−")
