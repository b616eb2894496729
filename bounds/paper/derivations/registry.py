"""The table that joins each derivation to its claim."""

from collections.abc import Callable, Sequence

from bounds.derivation import Step

_Written = Callable[[], Step]

DERIVATIONS: dict[str, _Written] = {}
"""The function that writes each claim's derivation, by the claim's id."""


def derives(claim_id: str, uses: Sequence[str] = ()) -> Callable[[_Written], _Written]:
    """A decorator for the function that returns the last step of a claim's derivation.

    `uses` lists the claims that it cites, so that a report can draw its map without writing out every derivation.
    """

    def register(write: _Written) -> _Written:
        vars(write)["uses"] = tuple(uses)
        return DERIVATIONS.setdefault(claim_id, write)

    return register
