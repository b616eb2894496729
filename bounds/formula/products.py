"""Telling a variable's name from a product that lacks its `*`, as in xy or ηt."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from bounds.errors import InputError
from bounds.formula.letters import CONSTANTS
from bounds.formula.parser import letter_name

_FUNCTIONS = ("log", "ln", "exp", "sqrt", "abs", "sin", "cos", "atan", "tanh", "erf")
_GREEK = {letter_name(chr(code)): chr(code) for code in range(ord("α"), ord("ω") + 1)}


def refuse_run_together(names: Collection[str], meant: Iterable[str] = ()) -> None:
    """Raise InputError if a name is other names run together, unless it is `meant` as one variable."""
    for name in sorted(set(names) - {unicodedata.normalize("NFKC", str(name).strip()) for name in meant}):
        factors = {other: other for other in names if other != name and other in name}
        factors = {letter: word for word, letter in _GREEK.items() if word in names} | factors
        if name not in _GREEK:  # So that eta may stand beside t and a.
            arguments = [*factors, *re.findall(r"\d+", name)]
            factors |= {f + x: f"{f}({x})" for f in _FUNCTIONS for x in arguments} | CONSTANTS
        if product := _split(name, factors):
            raise InputError(
                f"{name} looks like names run together. If you mean {product}, write that. If {name} is one variable, "
                f"say so with --variable {name}, or in Python with variables=[{name!r}]."
            )


def _split(name: str, factors: dict[str, str]) -> str:
    """The name as a product of what these pieces of text stand for. Empty if it is none."""
    pieces, first_from = sorted(factors), {len(name): ""}
    for start in reversed(range(len(name))):
        fitting = (piece for piece in pieces if start + len(piece) in first_from and name.startswith(piece, start))
        if piece := next(fitting, ""):
            first_from[start] = piece
    found, start = [], 0
    while piece := first_from.get(start, ""):
        found.append(factors[piece])
        start += len(piece)
    return "*".join(found)
