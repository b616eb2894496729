"""Saves runs so that they can be resumed or lengthened: plain arrays in an .npz, replaced in one move."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import BadZipFile

import numpy as np

from bounds.errors import InputError
from simulations.training.history import RunSoFar

FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    """One file, for the runs that `setup` determines. Their length is no part of it, so a run can be lengthened."""

    path: Path
    setup: Mapping[str, object]

    def next_step(self) -> int:
        """Where the runs resume. Raises InputError now if the file is not theirs, or could not be written later."""
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path.parent).close()
        runs = self.load()
        return runs[0].next_step if runs else 0

    def load(self) -> list[RunSoFar] | None:
        """The progress of each run, or None if there is no file yet."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as arrays:
                header = json.loads(str(arrays["header"]))
                self._check(header["format"], header["setup"])
                return [
                    RunSoFar.of(
                        arrays[f"{i}/rows"],
                        arrays[f"{i}/weights"],
                        {
                            name: dict(zip(steps, arrays[f"{i}/{name}"], strict=True))
                            for name, steps in schedules.items()
                        },
                    )
                    for i, schedules in enumerate(header["probed"])
                ]
        except InputError:
            raise
        except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError, BadZipFile) as error:
            raise InputError(
                f"{self.path} is not a readable checkpoint. Delete it to start again, or use another folder."
            ) from error

    def save(self, runs: Sequence[RunSoFar]) -> None:
        probed = [{name: list(values) for name, values in run.probed.items()} for run in runs]
        arrays = {"header": np.array(json.dumps({"format": FORMAT, "setup": self.setup, "probed": probed}))}
        for i, run in enumerate(runs):
            arrays |= {f"{i}/rows": run.rows, f"{i}/weights": run.weights}
            arrays |= {f"{i}/{name}": np.array(list(values.values())) for name, values in run.probed.items()}
        draft = self.path.with_suffix(f".{os.getpid()}.part")
        try:
            with self._writing(), draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write checkpoints to {self.path.parent}: {error.strerror}. Choose another folder."
            ) from error

    def _check(self, version: object, setup: Mapping[str, object]) -> None:
        if version != FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this version of gd-verify reads format {FORMAT}. "
                "Use the version that wrote it, or another folder."
            )
        if different := sorted(key for key in {*setup, *self.setup} if setup.get(key) != self.setup.get(key)):
            raise InputError(
                f"{self.path} belongs to another set-up: it differs in {', '.join(different)}. "
                "Use another folder for the checkpoints, or delete it to start again."
            )
