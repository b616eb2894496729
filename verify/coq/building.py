"""Having Coq check a project: `make` under a time limit, what it refused, and the axioms that it reports."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

import psutil

from bounds.errors import InputError
from verify.coq.folder import Folder
from verify.coq.project import Lemma, library, theorems, with_cited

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
_TICK = 0.1


class Unchecked(Exception):
    """Raised when Coq gives no answer, as it is missing or has run out of time. The message says which."""


class Builder:
    """Runs `make` in a folder, with so many `workers`, for so many `seconds` in all."""

    def __init__(self, folder: Folder, workers: int, seconds: float) -> None:
        if not seconds > 0:
            raise InputError(f"The timeout must be a positive number of seconds, not {seconds!r}.")
        self._folder, self._workers, self._seconds = folder, workers, seconds
        self._deadline = monotonic() + seconds

    def require_time(self) -> None:
        if monotonic() > self._deadline:
            raise Unchecked(
                f"The check ran out of its {self._seconds:g} seconds. Run it again to go on, or raise --timeout."
            )

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Build the library while the block runs. What is unfinished by then is left to the check."""
        with TemporaryFile() as log, self._started("library", log) if shutil.which("make") else nullcontext():
            yield

    def check(self, lemmas: list[Lemma], progress: Callable[[int, int], None]) -> dict[Lemma, str]:
        """Why Coq does not accept each lemma's statements, or "" if it does."""
        if lemmas and (lacking := [name for name in ("make", "coqc", "coqdep") if not shutil.which(name)]):
            raise Unchecked(f"{lacking[0]} is not installed. {_INSTALL}")
        reasons, module = dict.fromkeys(lemmas, ""), "Theorems"
        while left := [lemma for lemma in lemmas if not reasons[lemma]]:
            text = theorems(module, left)
            self._folder.write({f"{module}.v": text})
            is_built, log = self._make(f"{module}.vo", progress)
            if not is_built and _OUTDATED.search(log):
                self._make("clean", progress)
                is_built, log = self._make(f"{module}.vo", progress)
            if is_built:
                return reasons | dict.fromkeys(left, _further_axioms(self._folder.path / f"{module}.out"))
            errors = {path: (int(line), " ".join(said.split())[:200]) for path, line, said in _ERROR.findall(log)}
            for path in errors.keys() & library().keys():
                raise Unchecked(f"This Coq cannot build {path} ({errors[path][1]}). {_INSTALL}")
            # Coq vouches for nothing in a file that fails. So the lemmas that it did not refuse get one of their own.
            reasons |= _blamed(left, log, errors, f"{module}.v", text.splitlines())
            module = "Accepted"
        return reasons

    def _make(self, target: str, progress: Callable[[int, int], None]) -> tuple[bool, str]:
        with TemporaryFile() as plan, TemporaryFile() as log:
            with self._started(target, plan, "--dry-run") as make:
                self._wait(make, lambda: None)
            total = _files_in(plan)
            with self._started(target, log) as make:
                self._wait(make, lambda: progress(max(0, _files_in(log) - self._workers), total))
            progress(total, total)
            return make.returncode == 0, _text(log)

    @contextmanager
    def _started(self, target: str, log: IO[bytes], *options: str) -> Iterator["subprocess.Popen[bytes]"]:
        # The flags of a `make` that started us, such as -i, would change what this one's status means.
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
        command = ["make", "--keep-going", f"--jobs={self._workers}", *options, target]
        make = subprocess.Popen(
            command,
            cwd=self._folder.path,
            env=environment | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            yield make
        finally:
            if make.poll() is None:
                _stop(psutil.Process(make.pid))
                make.wait()

    def _wait(self, make: "subprocess.Popen[bytes]", tick: Callable[[], None]) -> None:
        while make.poll() is None:
            self.require_time()
            tick()
            with suppress(subprocess.TimeoutExpired):
                make.wait(_TICK)


def _blamed(
    lemmas: list[Lemma], log: str, errors: dict[str, tuple[int, str]], last: str, lines: list[str]
) -> dict[Lemma, str]:
    """The reason for each lemma that Coq has refused, or whose line it has refused in the `last` file."""
    found = {}
    for lemma in lemmas:
        for path in (each.path for each in reversed(with_cited([lemma])) if f" {each.path}o] " in log):
            found[lemma] = f"Coq refuses {path}: {errors.get(path, (0, 'coqc was stopped'))[1]}"
        if last in errors and re.match(rf"Theorem ({'|'.join(lemma.proofs)}) ", lines[errors[last][0] - 1]):
            found[lemma] = f"Coq refuses its statement: {errors[last][1]}"
    if not found:
        raise Unchecked(f"make fails: {' '.join(log.split())[-300:]}")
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
    heading, *entries = re.findall(r"^\S+", listing.read_text("utf-8"), re.MULTILINE) if listing.exists() else [""]
    if heading != "Axioms:":
        return "Coq has not listed the axioms"
    further = sorted({*entries} - AXIOMS)
    return f"Coq lists further assumptions: {', '.join(further)}" if further else ""
