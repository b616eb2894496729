"""Counts, lists and users' words, as messages and reports write them."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun: "1 step", "2,000 steps"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Items in a sentence: "a, b and c". Those after the first `most` are only counted."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(value: object) -> str:
    """A user's name or value in quotes, shortened, and with its control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
