"""The names in a user's file, as messages write them."""

_LONGEST = 200


def named(name: object) -> str:
    """The name of a column, class or sheet in quotes. It is whole, so that it can be told apart and typed back.

    Only a whole paragraph is shortened, and in its middle, as names often differ at the end.
    """
    text, half = str(name), _LONGEST // 2
    return repr(text if len(text) <= _LONGEST else f"{text[:half]}…{text[-half:]}")
