"""The one loop that descends and feeds the checker. Ctrl-C can be put off until it stops cleanly."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from bounds.arithmetic import Intervals
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.formula import unparse
from simulations.engines import descend, plan
from simulations.engines.batch import BLAS_FROM, Shape
from simulations.engines.chunk import Chunk
from simulations.engines.stream import chunk_length
from verify.checker.checker import ProblemChecker
from verify.checker.engine_record import records_of
from verify.checker.prober import batch_size
from verify.checker.problem_setting import ProblemSetting
from verify.checker.tracker import Tracker
from verify.checker.twin import Twin
from verify.results.report import Progress
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_CHUNK_ENTRIES, _BATCHES_IN_A_CHUNK = 2**22, 32


class EngineChecker(ProblemChecker):
    """A checker for a run of so many `steps` that an engine makes."""

    stands_for_the_exact_run = True

    def __init__(
        self,
        claims: Iterable[Claim],
        setting: ProblemSetting,
        name: str,
        steps: int,
        description: str = "",
        spot_check: bool = False,
    ) -> None:
        (setting, claims), *others = setting.shared_out(claims)
        super().__init__(claims, setting, name, description, steps, spot_check)
        self.others = [EngineChecker(theirs, other, name, steps, spot_check=spot_check) for other, theirs in others]
        """The checker of the claims that are stated in other variables, if there are any."""
        self.name, self.steps = name, steps
        self.twin = Twin(setting, steps)
        self.latest: Floats | None = None
        """What the engine recorded at the latest step, by `Column`, unless the run has overflowed."""

    def run(
        self,
        *,
        engine: str = "auto",
        device: str = "cpu",
        progress: Progress | None = None,
        stop: Callable[[], bool] = lambda: False,
        tracker: Tracker | None = None,
    ) -> tuple[list[Judgement], RunSummary]:
        """Make the run and judge it. `stop` is asked after each chunk, and if it says so the summary is partial."""
        done, problem = 0, self.setting.problem
        for checker in (self, *self.others):
            checker.progress = progress
        # Large products take every core, and those of two threads only wait for each other.
        overlap = device == "cuda" or problem.data.n * problem.start.size < BLAS_FROM
        for (chunk,) in descend_checked([self], engine=engine, device=device, overlap=overlap):
            if tracker:
                tracker.feed(chunk)
            done = chunk.first + len(chunk) - 1
            if progress:
                progress(self.name, done, self.steps)
            if self.diverged or stop():
                break
        return self.finish(partial=done < self.steps and not self.diverged)

    def feed(self, chunk: Chunk) -> None:
        """Judge the next chunk, as far as its numbers are finite."""
        for other in self.others:
            other.feed(chunk)
        if self.diverged:
            return
        if end := chunk.finite_rows:
            accumulated = self.twin.accumulated(chunk) if self.unproved else None
            self.distrust_from(self.twin.unreliable_from)
            for record in records_of(chunk.up_to(end), self.setting, accumulated):
                self.judge(record)
        # The last row of all only looks ahead.
        if end <= len(chunk) and chunk.first + end <= self.steps:
            before = max(end - 1, 0)
            w = chunk.weights(np.array([before]))[0] if chunk.weights else None
            self.overflow(chunk.first + end, w)
            if w is not None:
                self._blame_the_stepsize(chunk.first + before, w)
        self.latest = None if self.diverged else chunk.rows[:, len(chunk) - 1].copy()

    def finish(self, partial: bool = False) -> tuple[list[Judgement], RunSummary]:
        results, summary = super().finish(partial)
        for theirs, seen in (other.finish(partial) for other in self.others):
            results, summary = results + theirs, replace(summary, bounds={**summary.bounds, **seen.bounds})
        return results, summary

    @np.errstate(all="ignore")
    def _blame_the_stepsize(self, step: int, w: Floats) -> None:
        """Say so if the run ended because the formula for its stepsize had no value at this last iterate."""
        if (rate := self.setting.dynamics.rate) is not None:
            at = self.setting.iterate(Intervals(), w, step)
            if not at.arithmetic.is_finite(at.value(self.setting.dynamics.stable_rate)).all():
                self.summary.notes.append(f"The stepsize {unparse(rate)} may have no value at step {step:,}.")


def descend_checked(
    checkers: Sequence[EngineChecker], *, engine: str, device: str, overlap: bool, chunk_steps: int | None = None
) -> Iterator[list[Chunk]]:
    """Descend on the checkers' problems side by side, and yield each list of chunks once it has been judged.

    The runs share their length, and what `descend` asks them to share. With `overlap`, a second thread makes the next
    chunks while these are judged. That is for a caller which has no other use for a core, and no limit on threads.
    """
    problems, steps, direction = [c.setting.problem for c in checkers], checkers[0].steps, checkers[0].setting.direction
    stepper, _, notes = plan(problems, steps, device, engine)
    for checker in checkers:
        checker.summary.notes.extend(notes)
    watched = [each for checker in checkers for each in (checker, *checker.others) if each.unproved]
    for checker in watched:
        checker.twin.engine, checker.twin.device = engine, device
    if watched and chunk_steps is None:
        # Each step may be judged from its weights, and progress is shown and Ctrl-C heard only between chunks.
        shape = Shape(len(problems), problems[0].network.width, *problems[0].data.x.shape)
        usual, in_memory = chunk_length(shape, stepper, True), _CHUNK_ENTRIES // (shape.runs * shape.m * shape.d)
        chunk_steps = max(1, min(usual, in_memory, _BATCHES_IN_A_CHUNK * batch_size(problems[0])))
    if any(each.folds.is_by_neuron for checker in checkers for each in (checker, *checker.others)):
        chunk_steps = min(chunk_steps or steps + 1, batch_size(problems[0]))
    stream = descend(problems, steps, direction=direction, engine=engine, device=device, chunk_steps=chunk_steps)
    for chunks in _one_ahead(stream) if overlap else stream:
        for checker, chunk in zip(checkers, chunks, strict=True):
            checker.feed(chunk)
        yield chunks


def _one_ahead(chunks: Iterator[list[Chunk]]) -> Iterator[list[Chunk]]:
    """The same chunks, each made while the one before it is judged. The engines release the GIL."""
    present = next(chunks, None)
    with ThreadPoolExecutor(1) as pool:
        while present is not None:
            coming = pool.submit(next, chunks, None)
            yield present
            present = coming.result()


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Turn a first Ctrl-C into a question that the work asks when it can stop cleanly. A second acts at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed.is_set
        return

    def remember(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, remember)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
