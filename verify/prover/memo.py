"""What the searches for the built-in paper's proofs have found, kept so that its report need only check it.

An answer is looked up by its whole question, and goes to a kernel as a fresh one does. So nothing here is trusted, and
a wrong answer could only leave a verdict open. `make searches` writes the file.
"""

import json
import lzma
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

FILE = Path(str(files("bounds.paper") / "searches.txt.xz"))

_Answer = TypeVar("_Answer")


class Memo:
    """Answers as JSON text, by the digests of their questions. `asked` has those that were used or found since."""

    def __init__(self, path: Path | None = FILE) -> None:
        self._kept = _read(path) if path and path.is_file() else {}
        self.asked: dict[str, str] = {}
        self.searched = 0
        """How many questions it had no answer to."""

    def in_use(self) -> AbstractContextManager[None]:
        return _using(self)

    def save(self, path: Path = FILE) -> None:
        path.write_bytes(lzma.compress("".join(f"{key} {text}\n" for key, text in self.asked.items()).encode()))

    def answer(self, key: str) -> Any:
        if text := self.asked.get(key) or self._kept.get(key):
            return json.loads(self.asked.setdefault(key, text))
        return None


_MEMO: ContextVar[Memo | None] = ContextVar("memo", default=None)


def remembered(
    question: Callable[[], object],
    search: Callable[[], _Answer],
    write: Callable[[_Answer], Any],
    read: Callable[[Any], _Answer | None],
) -> _Answer:
    """The answer that the memo in use has, if `read` accepts it, or else that of the search."""
    if (memo := _MEMO.get()) is None:
        return search()
    key = sha256(repr(question()).encode()).hexdigest()[:20]
    if (written := memo.answer(key)) is not None and (answer := read(written)) is not None:
        return answer
    memo.searched += 1
    with _using(None):  # The searches within it will not be asked for again.
        answer = search()
    memo.asked[key] = json.dumps(write(answer), separators=(",", ":"))
    return answer


def recalling(is_wanted: bool) -> AbstractContextManager[None]:
    """A block in which searches use the built-in paper's memo, if that is wanted."""
    return _using(Memo() if is_wanted else None)


@contextmanager
def _using(memo: Memo | None) -> Iterator[None]:
    token = _MEMO.set(memo)
    try:
        yield
    finally:
        _MEMO.reset(token)


@cache
def _read(path: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in lzma.decompress(path.read_bytes()).decode().splitlines())
