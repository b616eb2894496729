"""The table that joins each derivation to its claim. It is apart from `__init__`, which imports those that fill it."""

from collections.abc import Callable

from bounds.derivation import Step

_Written = Callable[[], Step]

DERIVATIONS: dict[str, _Written] = {}
"""The function that writes each claim's derivation, by the claim's id."""


def derives(claim_id: str) -> Callable[[_Written], _Written]:
    """A decorator for the function that returns the last step of a claim's derivation."""
    return lambda write: DERIVATIONS.setdefault(claim_id, write)
