"""Progress on stderr: a bar on a terminal, and a plain line now and then anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from time import monotonic

from bounds.text import printable
from verify.results.progress import Progress, Seconds

_SECONDS_BETWEEN_LINES = 10
_TRUST = 0.25  # An expected pace weighs as much as the pace that is seen over this share of the work.


def progress() -> AbstractContextManager[Progress]:
    """A context that gives the function through which a job shows its progress.

    Use it as `with progress() as show: show(label, done, total)`.
    """
    return _bar() if sys.stderr.isatty() else nullcontext(_Lines())


class _Task:
    """The task in hand, and its time left.

    The label may change within a task, but its total does not, nor does it go back.
    """

    done = total = -1.0
    began = done_before = 0.0

    def update(self, done: float, total: float) -> None:
        if total != self.total or done < self.done:
            self.began, self.done_before = monotonic(), done
        self.done, self.total = done, total

    def left(self, patience: float) -> timedelta | None:
        """The time left at the pace so far, which starts from the expected one if the work is in `Seconds`.

        Other work has none until it has gone on for `patience` seconds.
        """
        spent, done = monotonic() - self.began, self.done - self.done_before
        expected = _TRUST * (self.total - self.done_before) if isinstance(self.total, Seconds) else 0
        if self.done < self.total and (expected or (done and spent >= patience)):
            return timedelta(seconds=round((self.total - self.done) * (expected + spent) / (expected + done)))
        return None


class _Lines:
    """Progress as a plain line now and then, with an estimate of the time left."""

    def __init__(self) -> None:
        self.task = _Task()
        self.printed = -float("inf")

    def __call__(self, label: str, done: float, total: float) -> None:
        now = monotonic()
        self.task.update(done, total)
        if now - self.printed < _SECONDS_BETWEEN_LINES or 0 < total <= done:
            return
        self.printed = now
        line = f"{printable(label)}: {done / total:.0%}" if total else printable(label)
        # A task's first seconds are mostly start-up, and would give a wild estimate.
        if (left := self.task.left(_SECONDS_BETWEEN_LINES)) is not None:
            line += f", about {left} left"
        print(line, file=sys.stderr, flush=True)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.fields[left]} left", style="progress.remaining"),
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task, row = _Task(), bar.add_task("", visible=False, left="")

        def show(label: str, done: float, total: float) -> None:
            task.update(done, total)
            left = "-:--:--" if (time := task.left(patience=1)) is None else time
            bar.update(row, description=printable(label), completed=done, total=total, visible=True, left=left)

        yield show
