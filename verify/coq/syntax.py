"""Coq's syntax for data, and a file that is being written. No text of a user's passes through here as text."""

import re
from collections.abc import Iterable
from fractions import Fraction

from flint import fmpq

_SHORT = 40
_NUMERAL = re.compile(r"\b\d")


class Unexportable(Exception):
    """Raised when no Coq proof is known for a certificate. The message gives the reason."""


class Source:
    """A Coq file: the modules that it requires, and its sentences."""

    def __init__(self) -> None:
        self.modules: dict[str, None] = {}
        self.sentences: list[str] = []
        self._names: dict[str, str] = {}

    def require(self, *modules: str) -> None:
        self.modules.update(dict.fromkeys(modules))

    def shared(self, data: str) -> str:
        """A name for the data, unless they are short and have no numeral. Coq then reads and computes them once."""
        if len(data) <= _SHORT and not _NUMERAL.search(data):
            return data
        if data not in self._names:
            self._names[data] = f"data{len(self._names)}"
            self.sentences.append(f"Local Definition {self._names[data]} := {data}.")
        return self._names[data]

    @property
    def text(self) -> str:
        return "\n".join([f"From GdVerify Require Import {' '.join(self.modules)}.", *self.sentences, ""])


def applied(head: str, *arguments: object) -> str:
    return f"({' '.join([head, *map(str, arguments)])})" if arguments else head


def listed(items: Iterable[str]) -> str:
    return f"[{'; '.join(items)}]"


def optional(item: str | None) -> str:
    return "None" if item is None else applied("Some", item)


def boolean(truth: bool) -> str:
    return "true" if truth else "false"


def rational(q: int | Fraction | fmpq) -> str:
    return f"({q.numerator} # {q.denominator})"


def code(name: str) -> str:
    """A name as a positive number: its UTF-8 bytes, with the first one highest."""
    return f"{int.from_bytes(name.encode())}%positive"
