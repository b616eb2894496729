"""The names in a user's file, as messages write them."""

from bounds.text import elided

_LONGEST = 200


def named(name: object) -> str:
    """The name of a column, class or sheet in quotes. It is whole, so that it can be told apart and typed back.

    Only a whole paragraph is shortened.
    """
    return repr(elided(str(name), _LONGEST))
