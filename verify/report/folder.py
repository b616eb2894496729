"""Replacing the report in a folder, whole or not at all, without touching what else is there.

run.json lists the files of its report, and only those are ever replaced or deleted. A save stages the new files
and a copy of the old ones in a work folder. While the journal there exists, the swap is unfinished and can be undone.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile

from bounds.errors import InputError
from verify.campaign.store import refuse_if_running

CLAIMS, VIOLATIONS, PAGE, RECORD = "claims.csv", "violations.csv", "index.html", "run.json"
TABLE, ERRATA, CERTIFICATES = "verdicts.tex", "errata.tex", "certificates"
GENERATOR = "gd-verify"

_WORK, _LOCK = ".gdverify-saving", ".gdverify.lock"


def prepare(folder: str | PathLike[str]) -> None:
    """Raise InputError unless a report can be saved in this folder. It creates nothing."""
    path = Path(folder).expanduser()
    with _explained(path):
        nearest = next(p for p in (path, *path.absolute().parents) if p.exists() or p.is_symlink())
        for place in (nearest, path / CERTIFICATES):
            if place.exists() or place.is_symlink():
                if not place.is_dir():
                    raise InputError(f"{place} is not a folder. Choose another output folder with --out.")
                TemporaryFile(dir=place).close()
        refuse_if_running(path)
        if (path / _WORK).exists():
            with _locked(path):
                _undo(path)
        _refuse_to_overwrite((_present(path) - _ours(path)) & {CLAIMS, VIOLATIONS, PAGE, RECORD}, path)


def destination(folder: str | PathLike[str], partial: bool) -> Path:
    """Where a job saves its report. An interrupted one goes beside a whole report, and not over it."""
    path = Path(folder).expanduser()
    try:
        beside = partial and not json.loads((path / RECORD).read_bytes())["partial"]
    except (OSError, ValueError, KeyError, TypeError):
        return path
    return path / "partial" if beside else path


def free_name(name: str, taken: set[str]) -> str:
    """The name, numbered if a file of the user's has it already."""
    numbered = (name.replace(".", f"-{number}.") for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)


def publish(folder: Path, contents: Callable[[set[str]], Mapping[str, bytes]]) -> None:
    """Save the files that `contents` gives by relative path. It is told which paths are taken by others' files."""
    prepare(folder)
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _undo(folder)
            previous = _ours(folder)
            taken = _present(folder) - previous
            files = contents(taken)
            _refuse_to_overwrite(taken & set(files), folder)
            try:
                _swap(folder, files, previous)
            finally:
                _undo(folder)


def _swap(folder: Path, files: Mapping[str, bytes], previous: set[str]) -> None:
    work = folder / _WORK
    for name, content in files.items():
        _with_parents(work / "new" / name).write_bytes(content)
    for name in previous:
        shutil.copy2(folder / name, _with_parents(work / "old" / name))
    (work / "added").write_text(json.dumps([name for name in files if name not in previous]))
    journal = (work / "added").replace(work / "journal")
    for name in files:
        (work / "new" / name).replace(_with_parents(folder / name))
    for name in previous - set(files):
        (folder / name).unlink()
    journal.unlink()


def _undo(folder: Path) -> None:
    """Roll back a swap that did not finish, and clear its work away. It is safe to interrupt and repeat."""
    work = folder / _WORK
    if (work / "journal").exists():
        for name in _present(folder) & set(json.loads((work / "journal").read_text())):
            (folder / name).unlink()
        for name in _present(work / "old"):
            (work / "old" / name).replace(folder / name)
        (work / "journal").unlink()
    shutil.rmtree(work, ignore_errors=True)


def _present(folder: Path) -> set[str]:
    """What lies in the places where a report puts files."""
    paths = (*folder.glob("*"), *(folder / CERTIFICATES).glob("*"))
    return {path.relative_to(folder).as_posix() for path in paths} - {CERTIFICATES}


def _ours(folder: Path) -> set[str]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        listed = set(record["files"]) if record["generator"] == GENERATOR else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    return {name for name in _present(folder) & listed if (folder / name).is_file()}


def _refuse_to_overwrite(names: set[str], folder: Path) -> None:
    if names:
        raise InputError(
            f"Saving in {folder} would overwrite {', '.join(sorted(names))}, which no gdverify report there lists "
            f"in its {RECORD}. Move that away, or choose another output folder with --out."
        )


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(folder / _LOCK):
        yield


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another output folder with --out."
        ) from error
