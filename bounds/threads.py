"""What keeps calls from several threads apart."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import flint

_TURN = threading.Lock()
_thread = threading.local()


def arb_precision(bits: int) -> AbstractContextManager[object]:
    """The context in which Arb works to so many bits. Its precision belongs to the process, so threads take turns."""
    # An inner block takes no lock, so the prover's time limit cannot strike between taking and releasing one.
    context: AbstractContextManager[object] = (
        flint.ctx.workprec(bits) if getattr(_thread, "has_turn", False) else _in_turn(bits)
    )
    return context


@contextmanager
def _in_turn(bits: int) -> Iterator[None]:
    with _TURN, flint.ctx.workprec(bits):
        try:
            _thread.has_turn = True
            yield
        finally:
            _thread.has_turn = False


class _LockFreeProperty:
    """`functools.cached_property`, less the lock that Python 3.11 shares among all instances of a class.

    A thread that held that lock while it waited for Arb would block the thread whose turn it is.
    """

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.compute.__name__, self.compute(instance))


if TYPE_CHECKING:
    from functools import cached_property as cached_property  # noqa: TID251
else:
    cached_property = _LockFreeProperty
