"""What a campaign asks of the place where its tasks run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from bounds.errors import InputError
from verify.campaign.worker import Reply

Submit = Callable[[Any], Future[Reply]]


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
