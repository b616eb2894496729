"""The one error that means "the input is wrong", as opposed to "the program is wrong"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """An error in what the user gave. The message names the cause and says what to do."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name, or nothing when no name is near."""
    near = get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""
