"""What a reader is told about a file, beside its path."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    """The options of these names, each None if it is not given.

    `sparse` says that rows may have few cells filled, as those of a log do, and that no column is named by a number.
    """

    header: bool | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    sparse: bool = False
