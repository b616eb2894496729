"""Replacing the report in a folder, whole or not at all, without touching what else is there.

run.json lists the files of its report, and only those are ever replaced or deleted. A save stages the new files
and a copy of the old ones in a work folder. While the journal there exists, the swap is unfinished and can be undone.

The old files are then dropped only if their seal shows that they answer the same request, and that nobody has edited
them. Otherwise they are moved aside. A certificate that is named by its content stays in either case, so that one
folder can collect many.
"""

import hashlib
import json
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count, filterfalse, takewhile
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile

from bounds.errors import InputError
from verify.campaign.store import refuse_if_running

CLAIMS, VIOLATIONS, PAGE, RECORD = "claims.csv", "violations.csv", "index.html", "run.json"
TABLE, ERRATA, LINES, CERTIFICATES = "verdicts.tex", "errata.tex", "proof_lines.csv", "certificates"
GENERATOR = "gd-verify"
_REPORTS = "reports"

_WORK, _LOCK, _SEAL = ".gdverify-saving", ".gdverify.lock", ".gdverify.seal"
_COLLECTED = re.compile(rf"{CERTIFICATES}/(proof|point)-[0-9a-f]{{10}}\.json")
_LOG = logging.getLogger(__name__)


def prepare(folder: str | PathLike[str]) -> None:
    """Raise InputError unless a report can be saved in this folder. It creates nothing."""
    path = Path(folder).expanduser()
    with explained(path):
        nearest = next(p for p in (path, *path.absolute().parents) if p.exists() or p.is_symlink())
        for place in (nearest, path / CERTIFICATES):
            if place.exists() or place.is_symlink():
                if not place.is_dir():
                    raise InputError(f"{place} is not a folder. Choose another output folder with --out.")
                TemporaryFile(dir=place).close()
        refuse_if_running(path)
        if (path / _WORK).exists():
            with _locked(path):
                _settle(path)
        _refuse_to_overwrite(_in_the_way(path), path)


@contextmanager
def reserved(folder: Path, or_another: bool = False) -> Iterator[Path]:
    """Hold a folder that is fit for a report, so that no other command takes it meanwhile.

    If another holds it, `or_another` takes the first that is free of NAME-2, NAME-3 and so on.
    """
    from filelock import Timeout

    first = folder.expanduser()
    for path in _numbered(first):
        with ExitStack() as stack:
            prepare(path)
            with explained(path):
                new = [*takewhile(lambda place: not place.exists(), (path, *path.parents))]
                path.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(_locked(path, wait=False))
                except Timeout:
                    if or_another:
                        continue
                    raise InputError(
                        f"The folder {path} is in use by a command that is still running. "
                        "Wait for it or stop it, or choose another output folder with --out."
                    ) from None
            stack.callback(_remove_unused, new)
            if path != first:
                _LOG.warning("Another command is using %s, so this one writes to %s.", first, path)
            yield path
            return


def destination(folder: str | PathLike[str], partial: bool) -> Path:
    """Where a job saves its report. An interrupted one goes beside a whole report, and not over it."""
    path = Path(folder).expanduser()
    try:
        beside = partial and not json.loads((path / RECORD).read_bytes())["partial"]
    except (OSError, ValueError, KeyError, TypeError):
        return path
    return path / "partial" if beside else path


def beside_others(folder: Path, command: str) -> Path:
    """Where a command saves that displaces only its own reports: the folder, or else one of its name within it."""
    with explained(folder):
        if not folder.is_dir():
            return folder
        is_anothers = _ours(folder) and json.loads((folder / RECORD).read_bytes()).get("command") != command
        return folder / command if is_anothers or _in_the_way(folder) else folder


def named_by_content(certificate: Mapping[str, object]) -> str:
    """The relative path of a certificate of the prover's that later reports leave in place."""
    digest = hashlib.sha256(f"{json.dumps(certificate, indent=1)}\n".encode()).hexdigest()
    return f"{CERTIFICATES}/{certificate['kind']}-{digest[:10]}.json"


def free_name(name: str, taken: set[str]) -> str:
    """The name, numbered if a file of the user's has it already."""
    numbered = (name.replace(".", f"-{number}.") for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)


def publish(where: str | PathLike[str], contents: Callable[[set[str]], Mapping[str, bytes]], request: str) -> Path:
    """Save the files that `contents` gives by relative path, and return the folder.

    `contents` is told which paths are taken by others' files. `request` says what was asked for: an earlier report is
    kept, unless it answers the same and is unedited.
    """
    prepare(folder := Path(where).expanduser())
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _settle(folder)
            previous = _ours(folder)
            taken = _present(folder) - previous
            files = contents(taken)
            again = {name for name in taken & set(files) if _COLLECTED.fullmatch(name)}
            _refuse_to_overwrite(taken & set(files) - again, folder)
            sealed, asked = {_SEAL} if (folder / _SEAL).is_file() else set(), _hash(request.encode())
            is_repeated = sealed and (folder / _SEAL).read_bytes() == asked + _seal(_read(folder))
            files = {**files, _SEAL: asked + _seal(files)}
            try:
                _swap(folder, files, previous | sealed | again, keep=bool(previous) and not is_repeated)
            finally:
                _settle(folder)
    return folder


def has_report(folder: Path) -> bool:
    return folder.is_dir() and PAGE in _ours(folder)


def amend(folder: Path, name: str, change: Callable[[bytes], bytes]) -> None:
    """Change one file of a report. A report that nobody has edited stays sealed."""
    with reserved(folder), explained(folder):
        old = _read(folder)
        files, unedited = {name: change(old[name])}, _seal(old)
        if (folder / _SEAL).is_file() and (seal := (folder / _SEAL).read_bytes()).endswith(unedited):
            files[_SEAL] = seal.removesuffix(unedited) + _seal(old | files)
        try:
            _swap(folder, files, set(files), keep=False)
        finally:
            _settle(folder)


def _read(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _ours(folder)}


def _seal(files: Mapping[str, bytes]) -> bytes:
    """The second half of a seal. The first is the hash of the request."""
    return _hash(b"".join(_hash(os.fsencode(name)) + _hash(files[name]) for name in sorted(files)))


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _swap(folder: Path, files: Mapping[str, bytes], previous: set[str], keep: bool) -> None:
    work = folder / _WORK
    for name, content in files.items():
        _with_parents(work / "new" / name).write_bytes(content)
    for name in previous:
        shutil.copy2(folder / name, _with_parents(work / "old" / name))
    (work / "added").write_text(json.dumps([name for name in files if name not in previous]))
    journal = (work / "added").replace(work / "journal")
    for name in files:
        (work / "new" / name).replace(_with_parents(folder / name))
    for name in filterfalse(_COLLECTED.fullmatch, previous - set(files)):
        (folder / name).unlink()
    journal.replace(work / ("keep" if keep else "drop"))


def _settle(folder: Path) -> None:
    """Roll back a swap that did not finish, or move aside what a finished one keeps, and clear its work away.

    It is safe to interrupt and repeat.
    """
    work = folder / _WORK
    if (work / "journal").exists():
        for name in _present(folder) & set(json.loads((work / "journal").read_text())):
            (folder / name).unlink()
        for name in _present(work / "old"):
            (work / "old" / name).replace(folder / name)
        (work / "journal").unlink()
    elif (work / "keep").exists() and (work / "old").exists():
        saved = min((work / "old" / name).stat().st_mtime for name in _present(work / "old"))
        shutil.move(work / "old", aside := _aside(folder, saved))
        _LOG.warning("The earlier report in %s is now in %s.", folder, aside)
    shutil.rmtree(work, ignore_errors=True)


def _aside(folder: Path, saved: float) -> Path:
    """A new place for the report that was saved at that time: beside a folder of reports/, and within any other."""
    stamp = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(saved))
    is_among_reports = folder.absolute().parent.name == _REPORTS and os.access(folder.parent, os.W_OK) and folder.name
    first = folder.with_name(f"{folder.name}-{stamp}") if is_among_reports else folder / f"earlier-{stamp}"
    return next(path for path in _numbered(first) if not os.path.lexists(path))


def _numbered(path: Path) -> Iterator[Path]:
    return chain([path], (path.with_name(f"{path.name}-{number}") for number in count(2)))


def _remove_unused(folders: list[Path]) -> None:
    """Remove the folders that were made to be reserved, innermost first, if nothing was saved there."""
    with suppress(OSError):
        if folders and _present(folders[0]) == {_LOCK}:
            (folders[0] / _LOCK).unlink()
            for folder in folders:
                folder.rmdir()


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


def _in_the_way(folder: Path) -> set[str]:
    """The files of others that have a name which every report needs."""
    return (_present(folder) - _ours(folder)) & {CLAIMS, VIOLATIONS, PAGE, RECORD}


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
def _locked(folder: Path, wait: bool = True) -> Iterator[None]:
    from filelock import FileLock

    # One lock for each path, so that the thread which has reserved a folder can save there.
    with FileLock(folder.resolve() / _LOCK, is_singleton=True).acquire(blocking=wait):
        yield


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn a failure to write in the folder into advice."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another output folder with --out."
        ) from error
