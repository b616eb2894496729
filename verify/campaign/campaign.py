"""A resumable map of a function over keyed tasks."""

import json
import logging
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, Self, TypeVar

from bounds.claim import Claim
from bounds.errors import InputError
from bounds.text import listed
from verify.campaign.fingerprint import basis, described
from verify.campaign.pools import Pool, Processes, ThisProcess, WorkerDied, local_workers
from verify.campaign.store import CLAIM_IDS, Store
from verify.campaign.worker import Reply

_Argument = TypeVar("_Argument")

_ATTEMPTS = 3
_SECONDS_BETWEEN_LOOKS_FOR_NEW_WORKERS = 1


class Finished(NamedTuple):
    """A task's result as JSON gives it back, and the time that its worker took."""

    key: str
    value: Any
    seconds: float


class Campaign:
    """Work in keyed tasks, which runs on a pool of workers, is saved as it arrives, and can be resumed.

    Write `with Campaign(identity, folder) as campaign`, then any number of `campaign.map(...)`, one after another.

    `identity` names in JSON what was asked for, and `fingerprint` turns claims and data into JSON. A saved result is
    reused only while the `claims`, all that their code reads, and this product are unchanged. Without a `folder`
    nothing is saved. `workers=1` stays in this process, and None takes every core. Leaving the block, for whatever
    reason, ends the work.
    """

    def __init__(
        self,
        identity: Mapping[str, Any],
        folder: str | PathLike[str] | None = None,
        *,
        claims: Sequence[Claim] = (),
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        with ExitStack() as stack:
            self._pool = stack.enter_context(closing(open_pool(workers, scheduler)))
            path = None if folder is None else Path(folder).expanduser()
            rests_on, unseen = ("", []) if path is None else basis(claims)
            asked = described(identity) | {CLAIM_IDS: [claim.id for claim in claims]}
            self._store = stack.enter_context(closing(Store(path, asked, rests_on)))
            if unseen:
                logging.getLogger(__name__).warning(
                    "This campaign cannot be resumed: the claims' code uses %s, whose answers may change unnoticed. "
                    "To resume one, work such values out before the claims are declared.",
                    listed(unseen, 4),
                )
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    def map(
        self,
        function: Callable[[_Argument], Any],
        tasks: Iterable[tuple[str, _Argument]],
        *,
        stage: str = "",
        seconds: float = math.inf,
        at_least: int = 1,
        together: Callable[[_Argument], Sequence[str]] | None = None,
    ) -> Generator[Finished]:
        """`function(argument)` for each `(key, argument)`, in the order of the tasks, whoever computed it and when.

        A key is unique in its `stage`, and one that was saved is not computed again. A task is drawn only when a
        worker is free, so the tasks may be endless, and the caller may stop reading. None but the first `at_least`
        are started once the stage has run for `seconds`, counting the time before it was resumed. A saved
        result is computed again if it is damaged.

        Tasks that are done `together` have the same argument, from which that function gives all their keys. One call
        then returns a list of their results, each as JSON text, which is saved under its own key.

        What is drawn runs ahead of what is read. So for results that do not depend on the workers, let a task
        depend on its key alone, and ignore what comes after the result at which you would have stopped.
        """
        store, running = self._store, _Running(self._pool, function)
        started, reached = monotonic() - store.seconds(stage), store.reached(stage)
        pending, unread, drawing = enumerate(tasks), deque[str](), True
        try:
            while drawing or unread:
                if drawing and running.has_room():
                    # Tasks that were cut off are due, however little time is left.
                    late = monotonic() - started >= seconds
                    if (task := next(pending, None)) is None or (late and task[0] >= max(reached, at_least)):
                        drawing = False
                    else:
                        place, (key, argument) = task
                        unread.append(key)
                        if not (store.is_whole(stage, key) or running.has(key)):
                            running.start(_Attempt(place, key, argument, together(argument) if together else ()))
                else:
                    for done, reply in running.collect():
                        new = {key: part for key, part in done.results(reply).items() if not store.load(stage, key)}
                        store.save(stage, new, done.place, monotonic() - started)
                while unread and (saved := store.load(stage, unread[0])):
                    yield Finished(unread.popleft(), json.loads(saved.json), saved.seconds)
            if math.isfinite(seconds):
                store.save_clock(stage, monotonic() - started)
        finally:
            running.cancel()


def open_pool(workers: int | None, scheduler: str | None) -> Pool:
    """The scheduler's cluster if there is one, and otherwise this process or several local ones."""
    if scheduler is not None:
        from verify.campaign.cluster import Cluster

        if workers is not None:
            raise InputError("Give --workers or --scheduler, not both: a cluster has its own number of workers.")
        return Cluster(scheduler)
    count = local_workers(workers)
    return ThisProcess() if count == 1 else Processes(count)


class _Attempt(NamedTuple):
    """A try at a task: its place in the order of its stage, the keys of its `group`, and the `number` of the try."""

    place: int
    key: str
    argument: Any
    group: Sequence[str]
    number: int = 1

    def results(self, reply: Reply) -> dict[str, Reply]:
        """A reply by the key of each task that it answers."""
        if not self.group:
            return {self.key: reply}
        parts = (Reply(text, reply.seconds / len(self.group)) for text in json.loads(reply.json))
        return dict(zip(self.group, parts, strict=True))


class _Running:
    """The tasks of one function that are on the workers now."""

    def __init__(self, pool: Pool, function: Callable[[Any], Any]) -> None:
        self.pool, self.submit = pool, pool.bind(function)
        self.tasks: dict[Future[Reply], _Attempt] = {}

    def has_room(self) -> bool:
        return len(self.tasks) < self.pool.size

    def has(self, key: str) -> bool:
        """Whether a task is being done together with one that has started."""
        return any(key in task.group for task in self.tasks.values())

    def start(self, task: _Attempt) -> None:
        self.tasks[self.submit(task.argument)] = task

    def collect(self) -> Generator[tuple[_Attempt, Reply]]:
        """What finishes next. Successes come first, so that they are saved before a failure is raised."""
        done, _ = wait(self.tasks, _SECONDS_BETWEEN_LOOKS_FOR_NEW_WORKERS, FIRST_COMPLETED)
        for future in sorted(done, key=lambda future: future.cancelled() or future.exception() is not None):
            task = self.tasks.pop(future)
            try:
                reply = self.pool.reply(future)
            except WorkerDied as death:
                if task.number == _ATTEMPTS:
                    raise WorkerDied(
                        f"A worker died each of the {_ATTEMPTS} times that task {task.key} ran. "
                        "If memory ran out, run the same command with fewer --workers."
                    ) from death
                self.start(task._replace(number=task.number + 1))
            else:
                yield task, reply

    def cancel(self) -> None:
        self.pool.abandon(self.tasks)
