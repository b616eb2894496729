"""The workers of a Dask scheduler. Dask itself gives the task of a worker that dies to another."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from time import monotonic
from typing import Any

from bounds.errors import InputError
from verify.campaign import worker
from verify.campaign.pools import Pool, Submit, WorkerDied
from verify.campaign.worker import Reply

CONNECT_SECONDS = 10


class Cluster(Pool):
    """The pool of the Dask scheduler at an address. Its size follows the workers as they come and go."""

    def __init__(self, address: str) -> None:
        self.address, self.client = address, _connect(address)
        self.latest: dict[str, Future[Reply] | None] = {}  # Each worker's last task.
        self._count_workers()
        if not self.latest:
            logging.getLogger(__name__).warning("The scheduler at %s has no workers yet. Waiting for one.", address)

    @property
    def size(self) -> int:
        if monotonic() - self.counted > 1:
            self._count_workers()
        return max(len(self.latest), 1)

    def bind(self, function: Callable[[Any], Any]) -> Submit:
        # The function travels once. As a task's result, unlike scattered data, it outlives the worker that holds it.
        packed, entry = cache(lambda: self.client.submit(bytes, worker.pack(function), pure=False)), worker.entry()

        def submit(argument: Any) -> Future[Reply]:
            self._check_connection()
            # Left to itself, Dask queues tasks where the function is already, while other workers have none.
            idle = [name for name, task in self.latest.items() if task is None or task.done()][:1]
            place = {"workers": idle, "allow_other_workers": True} if idle else {}
            executor = self.client.get_executor(pure=False, **place)
            future: Future[Reply] = executor.submit(entry, packed(), worker.pack(argument))
            self.latest |= dict.fromkeys(idle, future)
            return future

        return submit

    def reply(self, future: Future[Reply]) -> Reply:
        from distributed import KilledWorker

        try:
            return super().reply(future)
        except KilledWorker as error:
            raise WorkerDied from error
        except CancelledError as error:
            raise self._lost() from error

    def abandon(self, futures: Iterable[Future[Reply]]) -> None:
        for future in futures:
            future.cancel()

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        # A client that is trying to reconnect logs a traceback when it is closed.
        with silence_logging_cmgr(logging.CRITICAL):
            self.client.close()

    def _count_workers(self) -> None:
        self._check_connection()
        try:
            self.latest = {name: self.latest.get(name) for name in self.client.nthreads()}
        except OSError as error:
            raise self._lost() from error
        self.counted = monotonic()

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise self._lost()

    def _lost(self) -> InputError:
        return InputError(
            f"The scheduler at {self.address} stopped answering, or dropped the work. "
            "Run the same command again, with any scheduler or none: it resumes from what was saved."
        )


def _connect(address: str) -> Any:
    # Given no address, Dask would start a cluster of its own.
    if not (isinstance(address, str) and address.strip()):
        raise InputError(f"The scheduler is an address such as tcp://127.0.0.1:8786, not {address!r}.")
    try:
        from distributed import Client, Security, rpc
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None

    async def greet() -> None:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
            if (kind := (await asyncio.wait_for(peer.identity(), CONNECT_SECONDS))["type"]) != "Scheduler":
                raise ValueError(f"a Dask {kind} does")

    try:
        # A client waits for ever on a port that is open but silent, such as the dashboard's. The thread keeps
        # clear of a notebook's event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, greet()).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({str(error) or f'waited {CONNECT_SECONDS} s'}). "
            "Give the address that `dask scheduler` prints, or leave --scheduler out to use this machine."
        ) from None
