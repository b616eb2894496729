"""Counts, lists and users' words, as messages and reports write them."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, Inexact, localcontext
from fractions import Fraction

from bounds.errors import InputError


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun: "1 step", "2,000 steps"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Items in a sentence: "a, b and c". Those after the first `most` are only counted."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def elided(name: str, most: int) -> str:
    """A name, or its ends if it has more than `most` characters. Names often differ at the end."""
    half = most // 2
    return name if len(name) <= most else f"{name[:half]}…{name[-half:]}"


def raised(exponent: int) -> str:
    """A whole number as a superscript."""
    return str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def in_full(number: Fraction) -> str:
    """A rational with nothing rounded: as a decimal if it is one, and otherwise as a fraction."""
    with localcontext(prec=len(str(number)) + 10) as context, suppress(Inexact):
        context.traps[Inexact] = True
        digits = (Decimal(number.numerator) / number.denominator).normalize()
        plain, scientific = f"{digits:f}", f"{digits:e}".replace("e+", "e")
        return plain if len(plain) <= len(scientific) + 4 else scientific
    return str(number)


def about(decimal: str, is_exact: bool) -> str:
    """A decimal in a sentence, which says so if it may be rounded."""
    return decimal if is_exact else f"about {decimal}"


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers with six digits, or with as many more as it takes to show that they differ."""
    digits = next((digits for digits in range(6, 18) if f"{first:.{digits}g}" != f"{second:.{digits}g}"), 6)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"


def span(low: Fraction | None, high: Fraction | None) -> str:
    """An interval with exact ends, where None is an infinite one."""
    return f"[{'−∞' if low is None else in_full(low)}, {'∞' if high is None else in_full(high)}]"


def require_line(text: object, what: str) -> None:
    """Refuse a name or a title that is not one line of text."""
    if not (isinstance(text, str) and text.strip() and text.isprintable()):
        raise InputError(f"{what} must be a line of text, not {text!r:.60}.")


def quoted(value: object) -> str:
    """A user's name or value in quotes, shortened, and with its control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
