"""The time limit. It counts processor time, so that a busy machine gives the same verdicts as an idle one."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from time import thread_time
from traceback import walk_stack
from types import FrameType

from bounds.errors import InputError

_TICK = 0.05


class OutOfTime(BaseException):
    """Raised when a clock's time is up.

    It is not an Exception, since it may interrupt a library, which must not take it for an error of its own.
    """


class Clock:
    """An allowance of this thread's processor time, counted from when the clock is made."""

    def __init__(self, seconds: float) -> None:
        if not (isinstance(seconds, int | float) and isfinite(seconds) and seconds > 0):
            raise InputError(f"The timeout must be a positive number of seconds, not {seconds!r}.")
        self.seconds = seconds
        self._start = thread_time()

    @property
    def used(self) -> float:
        return thread_time() - self._start

    def check(self) -> None:
        """Raise OutOfTime if the time is up."""
        if self.used > self.seconds:
            raise OutOfTime

    def share(self, fraction: float) -> "Clock":
        """A clock for that share of the time that is left."""
        return Clock(max(1e-9, (self.seconds - self.used) * fraction))

    @contextmanager
    def enforced(self, grace: float = 0) -> Iterator[None]:
        """Interrupt the block once the time is up: one step of exact algebra can outlast any limit.

        This takes a signal, so outside the main thread, and on Windows, only `check` stops the work.
        """
        if not (hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()):
            yield
            return
        importing = _imports_under_way(sys._getframe())

        def tick(_: int, frame: FrameType | None) -> None:
            # Python discards what is raised in a finaliser, so the ticks go on, and the hook below keeps it quiet.
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK)
            is_finalising = sys.exc_info()[0] is GeneratorExit
            if self.used > self.seconds + grace and not is_finalising and _imports_under_way(frame) <= importing:
                raise OutOfTime

        outer_hook = sys.unraisablehook
        sys.unraisablehook = lambda lost: None if lost.exc_type is OutOfTime else outer_hook(lost)
        outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        outer_handler = signal.signal(signal.SIGVTALRM, tick)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK)
            yield
        finally:
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            finally:
                signal.signal(signal.SIGVTALRM, outer_handler)
                sys.unraisablehook = outer_hook
                signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)


def _imports_under_way(frame: FrameType | None) -> int:
    """How many imports are in progress at the frame.

    An import that is interrupted leaves its package broken.
    """
    return sum(caller.f_code.co_name == "_find_and_load" for caller, _ in walk_stack(frame))
