"""The places where a campaign's tasks run: what it asks of any, and the two on one machine."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cache
from typing import Any

from bounds.errors import InputError
from verify.campaign import worker
from verify.campaign.worker import Reply

Submit = Callable[[Any], Future[Reply]]

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class WorkerDied(RuntimeError):
    """Raised when a process ended while it had a task."""


class Pool(ABC):
    """A place where tasks run: this process, local processes or a cluster."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many tasks can run at once, at least 1."""

    @abstractmethod
    def bind(self, function: Callable[[Any], Any]) -> Submit:
        """A callable that starts the function on an argument, and returns the future of its reply."""

    def reply(self, future: Future[Reply]) -> Reply:
        """The reply of a finished task. Raises if the task failed, and WorkerDied if its process ended."""
        try:
            return future.result()
        except ImportError as error:
            raise InputError(
                f"A worker cannot import what the work needs ({error}). Install it there, or use --workers 1."
            ) from error

    def abandon(self, futures: Iterable[Future[Reply]]) -> None:  # noqa: B027
        """Tell the pool that nobody will ask for these replies."""

    def close(self) -> None:  # noqa: B027
        """End all work."""


class ThisProcess(Pool):
    """The pool that runs each task here, as soon as it is submitted."""

    size = 1

    def bind(self, function: Callable[[Any], Any]) -> Submit:
        def submit(argument: Any) -> Future[Reply]:
            future = Future[Reply]()
            future.set_result(worker.perform(function, argument))
            return future

        return submit


class Processes(Pool):
    """A pool of local processes, run by loky.

    loky's workers never run the user's script again, so it needs no `if __name__ == "__main__"`.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self.executor: Any = None

    @property
    def size(self) -> int:
        return self.count

    def bind(self, function: Callable[[Any], Any]) -> Submit:
        from joblib.externals.loky import BrokenProcessPool

        packed, entry = cache(lambda: worker.pack(function)), worker.entry()

        def submit(argument: Any) -> Future[Reply]:
            task = entry, packed(), worker.pack(argument)
            try:
                future: Future[Reply] = self._executor().submit(*task)
            except BrokenProcessPool:
                self.close()
                future = self._executor().submit(*task)
            return future

        return submit

    def reply(self, future: Future[Reply]) -> Reply:
        from joblib.externals.loky import BrokenProcessPool

        try:
            return super().reply(future)
        except BrokenProcessPool as error:
            raise WorkerDied from error

    def close(self) -> None:
        if self.executor is not None:
            self.executor.shutdown(kill_workers=True)
            self.executor = None

    def _executor(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        if self.executor is None:
            # Without a safe path, a file in the working directory could stand in for any module that loky needs.
            env = {**dict.fromkeys(_ONE_THREAD, "1"), "PYTHONSAFEPATH": "1"}
            self.executor = ProcessPoolExecutor(self.count, initializer=worker.initialiser(os.getpid()), env=env)
        return self.executor


def local_workers(workers: int | None) -> int:
    """The number of workers asked for, or else that of the cores which this process may use."""
    from joblib import cpu_count

    if workers is None:
        return int(cpu_count())
    if isinstance(workers, bool) or not isinstance(workers, int) or not 1 <= workers <= 1024:
        raise InputError(f"The number of workers must be a whole number from 1 to 1024, not {workers!r}.")
    return workers
