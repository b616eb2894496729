"""Progress on stderr: a bar on a terminal, and a plain line now and then anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from time import monotonic

from bounds.text import printable
from verify.results.progress import Progress

_SECONDS_BETWEEN_LINES = 10


def progress() -> AbstractContextManager[Progress]:
    """A context that gives the function through which a job shows its progress.

    Use it as `with progress() as show: show(label, done, total)`.
    """
    return _bar() if sys.stderr.isatty() else nullcontext(_Lines())


class _Task:
    """Tells one task from the next: the label may change within a task, but its total does not, nor does it go back."""

    done = total = -1.0

    def starts(self, done: float, total: float) -> bool:
        is_new = total != self.total or done < self.done
        self.done, self.total = done, total
        return is_new


class _Lines:
    """Progress as a plain line now and then, with an estimate of the time left."""

    def __init__(self) -> None:
        self.task = _Task()
        self.printed = -float("inf")
        self.start = (0.0, 0.0)

    def __call__(self, label: str, done: float, total: float) -> None:
        now = monotonic()
        if self.task.starts(done, total):
            self.start = (now, done)
        if now - self.printed < _SECONDS_BETWEEN_LINES or 0 < total <= done:
            return
        self.printed = now
        line = f"{printable(label)}: {done / total:.0%}" if total else printable(label)
        started, done_then = self.start
        # A task's first seconds are mostly start-up, and would give a wild estimate.
        if done_then < done < total and now - started >= _SECONDS_BETWEEN_LINES:
            line += f", about {timedelta(seconds=round((now - started) * (total - done) / (done - done_then)))} left"
        print(line, file=sys.stderr, flush=True)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(),
        "left",
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task, row = _Task(), bar.add_task("", visible=False)

        def show(label: str, done: float, total: float) -> None:
            if task.starts(done, total):
                bar.reset(row, total=total, completed=int(done), description=printable(label), visible=True)
            bar.update(row, description=printable(label), completed=done)

        yield show
