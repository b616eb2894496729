"""The limits on how much data is read. All of CIFAR-10 is 184 million values."""

from bounds.errors import InputError

MAX_VALUES = 500_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_TEXT_CELLS = 200_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_COLUMNS = 200_000


def check_size(what: str, size: int, limit: int = MAX_VALUES, unit: str = "values") -> None:
    if size > limit:
        raise InputError(f"{what} holds {size:,} {unit}; the limit is {limit:,}. Use fewer rows or features.")
