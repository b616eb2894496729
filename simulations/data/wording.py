"""Users' names and values inside messages and notes."""

from collections.abc import Iterable


def quoted(value: object) -> str:
    """Short, and with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(items: Iterable[object], most: int = 12) -> str:
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
