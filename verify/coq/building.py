"""Having Coq check a project: `make` under a time limit, what it refused, and the axioms that it reports."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import Popen, TimeoutExpired
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

import psutil
from filelock import FileLock

from bounds.errors import InputError
from simulations.cache import cache_folder
from verify.coq.folder import Folder
from verify.coq.project import Lemma, library, statements, theorems, with_cited
from verify.results.report import Progress

AXIOMS = frozenset(
    {
        "Classical_Prop.classic",
        "ClassicalDedekindReals.sig_forall_dec",
        "ClassicalDedekindReals.sig_not_dec",
        "FunctionalExtensionality.functional_extensionality_dep",
    }
)
"""Excluded middle, and the three axioms from which Coq's library builds the real numbers."""

_INSTALL = (
    "The check needs make, and Coq 8.16 with its libraries Interval and Coquelicot. On Debian, install them with "
    "`sudo apt-get install make coq libcoq-interval libcoq-coquelicot`."
)
_OUTDATED = re.compile(
    r"inconsistent\s+assumptions|bad\s+version|compiled\s+with|corrupted|premature\s+end", re.IGNORECASE
)
"""What Coq says of a compiled file that another version of it made, or that was cut short."""
_ERROR = re.compile(
    r'File "\./(\S+)", line (\d+)[^\n]*\n(?:(?!File ")[^\n]*\n)*?Error:\s*((?:(?!make|File ")[^\n]*\n?)*)'
)
_LISTING = "axioms.out"
_TICK = 0.1


class Unchecked(Exception):
    """Raised when Coq gives no answer, as it is missing or has run out of time. The message says which."""


class Builder:
    """Runs `make` in a folder, with so many `workers`, for so many `seconds` in all."""

    def __init__(self, folder: Folder, workers: int, seconds: float, progress: Progress) -> None:
        if not seconds > 0:
            raise InputError(f"The timeout must be a positive number of seconds, not {seconds!r}.")
        self._folder, self._workers, self._seconds, self._progress = folder, workers, seconds, progress
        self._deadline = monotonic() + seconds

    def require_time(self) -> None:
        if monotonic() > self._deadline:
            raise Unchecked(
                f"The check ran out of its {self._seconds:g} seconds. Run it again to go on, or raise --timeout."
            )

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Build the library in the user's cache while the block runs, and give the project what was compiled.

        If the cache is in use or cannot be written, the project builds its own.
        """
        cache, files, make = cache_folder() / "coq", library(), None
        sources = [name for name in files if name.endswith(".v")]
        with ExitStack() as stack:
            with suppress(OSError, InputError):
                cache.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(cache / ".lock").acquire(blocking=False))
                Folder(cache).write(files)
                make, log = stack.enter_context(self._started(cache, "library"))
            yield
            if make and self._succeeds(make, log, "building the checker", len(sources)):
                self._folder.take_compiled(cache, sources)

    def check(self, lemmas: list[Lemma]) -> dict[Lemma, str]:
        """Why Coq does not accept each lemma's statements, or "" if it does."""
        if lemmas and (lacking := [name for name in ("make", "coqc", "coqdep") if not shutil.which(name)]):
            raise Unchecked(f"{lacking[0]} is not installed. {_INSTALL}")
        reasons, module, stated = dict.fromkeys(lemmas, ""), "Theorems", lemmas
        while left := [lemma for lemma in lemmas if not reasons[lemma]]:
            files = {"Statements.v": statements(stated), f"{module}.v": theorems(left)}
            self._folder.write(files)
            for stale in (f"{module}.vo", _LISTING):  # The answer must be one that Coq gives now.
                (self._folder.path / stale).unlink(missing_ok=True)
            is_built, log = self._make(f"{module}.vo")
            if not is_built and _OUTDATED.search(log):
                shutil.rmtree(cache_folder() / "coq", ignore_errors=True)
                self._make("clean")
                is_built, log = self._make(f"{module}.vo")
            if is_built:
                return reasons | dict.fromkeys(left, _further_axioms(self._folder.path / _LISTING))
            errors = {path: (int(line), " ".join(said.split())[:200]) for path, line, said in _ERROR.findall(log)}
            for path in errors.keys() & library().keys():
                raise Unchecked(f"This Coq cannot build {path} ({errors[path][1]}). {_INSTALL}")
            # Coq vouches for nothing in a file that fails. So the lemmas that it did not refuse get one of their own.
            reasons |= _blamed(left, log, errors, files)
            module = "Accepted"
            stated = [lemma for lemma in lemmas if not reasons[lemma]] if "Statements.v" in errors else stated
        return reasons

    def _make(self, target: str) -> tuple[bool, str]:
        """Whether the target is built, and the log."""
        with self._started(self._folder.path, "--dry-run", target) as (make, log):
            self._succeeds(make, log)
            total = _files_in(log)
        with self._started(self._folder.path, target) as (make, log):
            return self._succeeds(make, log, "checking in Coq", total), _text(log)

    @contextmanager
    def _started(self, folder: Path, *arguments: str) -> Iterator[tuple[Popen[bytes], IO[bytes]]]:
        # The flags of a `make` that started us, such as -i, would change what this one's status means.
        inherited = {name: value for name, value in os.environ.items() if not re.match("(GNU)?MAKE|MFLAGS", name)}
        command = ["make", "--file=Makefile", "--keep-going", f"--jobs={self._workers}", *arguments]
        environment = inherited | {"LC_ALL": "C"}  # Its messages are read.
        with TemporaryFile() as log, Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as make:
            try:
                yield make, log
            finally:
                if make.poll() is None:
                    _stop(psutil.Process(make.pid))

    def _succeeds(self, make: Popen[bytes], log: IO[bytes], task: str = "", total: int = 0) -> bool:
        while make.poll() is None:
            self.require_time()
            if total:
                self._progress(task, max(0, _files_in(log) - self._workers), total)
            with suppress(TimeoutExpired):
                make.wait(_TICK)
        return make.returncode == 0


def _blamed(
    lemmas: list[Lemma], log: str, errors: dict[str, tuple[int, str]], files: dict[str, str]
) -> dict[Lemma, str]:
    """The reason for each lemma whose file Coq has refused, or whose statement in one of these `files`."""
    found = {}
    for lemma in lemmas:
        for path in (each.path for each in reversed(with_cited([lemma])) if f" {each.path}o] " in log):
            found[lemma] = f"Coq refuses {path}: {errors.get(path, (0, 'coqc was stopped'))[1]}"
    for path in errors.keys() & files.keys():
        line, error = errors[path]
        *_, name = "", *re.findall(r"^(?:Definition|Theorem) (\w+)", "\n".join(files[path].split("\n")[:line]), re.M)
        found |= {lemma: f"Coq refuses its statement: {error}" for lemma in lemmas if name in lemma.proofs}
    if not found:
        said = next((f"{path}: {error}" for path, (_, error) in errors.items()), " ".join(log.split())[-300:])
        raise Unchecked(f"make fails: {said}")
    return found


def _stop(process: psutil.Process) -> None:
    """End a process and all that it started. `make` then deletes the files that were half written."""
    with suppress(psutil.NoSuchProcess):
        process.suspend()  # So that it starts no more.
        for child in process.children():
            _stop(child)
        process.terminate()
        process.resume()


def _text(log: IO[bytes]) -> str:
    return os.pread(log.fileno(), os.fstat(log.fileno()).st_size, 0).decode(errors="replace")


def _files_in(log: IO[bytes]) -> int:
    return len(re.findall(r"^coqc ", _text(log), re.MULTILINE))


def _further_axioms(listing: Path) -> str:
    """What Coq lists beyond AXIOMS, as a reason. Each entry starts a line, and goes on in lines that are indented."""
    if not (listing.exists() and (text := listing.read_text("utf-8")).startswith("Axioms:\n")):
        raise Unchecked("make has ended, but Coq has not listed the axioms.")
    further = sorted({*re.findall(r"^\S+", text, re.MULTILINE)[1:]} - AXIOMS)
    return f"Coq lists further assumptions: {', '.join(further)}" if further else ""
