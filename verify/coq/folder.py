"""The folder of a Coq project. Only what has changed is written, so that `make` repeats nothing else."""

import filecmp
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from time import time

from bounds.errors import InputError
from bounds.text import listed

_RECORD = ".gdverify-coq.json"
_BUILT = (".vo", ".vos", ".vok")


class Folder:
    """A record in it lists the files that were written. No other is replaced or deleted, nor one that was edited."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._written: dict[str, list[str]] = dict(json.loads((path / _RECORD).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self._written = {}

    def write(self, files: Mapping[str, str]) -> None:
        contents = {name: text.encode(errors="backslashreplace") for name, text in files.items()}
        present = {name: digest for name in contents if (digest := self._digest(name))}
        new = {name: digest for name in contents if (digest := _digest(contents[name])) != present.get(name)}
        if others := [name for name in new if name in present and present[name] not in self._written.get(name, ())]:
            raise InputError(
                f"Writing to {self.path} would overwrite {listed(others, 4)}, which gdverify did not write, or which "
                "has been edited since. Move that away, or choose another folder with --out."
            )
        # The record goes first and allows both versions, so that an interruption leaves no file unaccounted for.
        self._record({name: [*filter(None, (present.get(name), new.get(name)))] for name in contents})
        for name in new:
            self._remove(name)
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            draft = self.path / f"{_RECORD}.new"
            draft.write_bytes(contents[name])
            draft.replace(self.path / name)

    @property
    def names(self) -> set[str]:
        """The files that were written. Only those that lie in the folder count, whatever the record says."""
        paths = (path for pattern in ("*", "Checker/*", "Lemmas/*") for path in self.path.glob(pattern))
        return {path.relative_to(self.path).as_posix() for path in paths} & self._written.keys()

    def discard(self, names: set[str]) -> None:
        """Delete those of these files that were written earlier, and have not been edited."""
        for name in names & self.names:
            if self._digest(name) in self._written[name]:
                self._remove(name)
                del self._written[name]
        self._record({})

    def take_compiled(self, other: Path, names: list[str]) -> None:
        """Copy what Coq has compiled from these same files in another folder, unless it is all here already."""
        copies = {other / f"{name}o": self.path / f"{name}o" for name in names}
        if not all(copy.exists() and filecmp.cmp(original, copy, shallow=False) for original, copy in copies.items()):
            now = time()  # One time for all, so that none seems older than those that it was compiled from.
            for original, copy in copies.items():
                os.utime(shutil.copyfile(original, copy), (now, now))

    def _remove(self, name: str) -> None:
        path = self.path / name
        for each in (path, *(map(path.with_suffix, _BUILT) if path.suffix == ".v" else ())):
            each.unlink(missing_ok=True)

    def _digest(self, name: str) -> str:
        return _digest((self.path / name).read_bytes()) if (self.path / name).exists() else ""

    def _record(self, changes: Mapping[str, list[str]]) -> None:
        self._written.update(changes)
        (draft := self.path / f"{_RECORD}.new").write_text(json.dumps(self._written, indent=1))
        draft.replace(self.path / _RECORD)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
