"""How a task reaches another process, and what is done with it there."""

import gc
import io
import json
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from importlib import util
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import sympy
from threadpoolctl import threadpool_limits

from bounds.errors import InputError
from bounds.symbols.unevaluated import node
from verify.campaign.fingerprint import imported_within, is_users, package_files, program

# The limit on BLAS threads belongs to the process, so a Dask worker with several threads runs one task at a time.
_ONE_AT_A_TIME = threading.RLock()

_unpack_function = lru_cache(maxsize=1)(pickle.loads)


class Reply(NamedTuple):
    """What a worker sends back: a task's result as JSON text, and the time that it took."""

    json: str
    seconds: float


def perform(function: Callable[[Any], Any], argument: Any) -> Reply:
    """Run one task and time it, with the numerical libraries held to one thread.

    That holds wherever it runs: the order of a sum, and so its last bits, can depend on the number of threads.
    """
    import scipy.linalg  # noqa: F401  # The limit reaches only what is loaded, and scipy has a BLAS of its own.

    with _ONE_AT_A_TIME, threadpool_limits(1):
        started = time.monotonic()
        return Reply(json.dumps(function(argument)), time.monotonic() - started)


def pack(value: Any) -> bytes:
    """A value pickled for another process. Raises InputError if it cannot be."""
    modules: dict[str, ModuleType] = {}
    while True:  # A module that is sent along may import others in its turn.
        packer = _Packer(stream := io.BytesIO())
        try:
            with packer.registered:
                packer.dump(_WithModules(value, modules) if modules else value)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"The work cannot be sent to other processes ({error}). Use --workers 1.") from error
        if packer.imported.keys() <= modules.keys():
            return stream.getvalue()
        modules |= packer.imported


class _WithModules(NamedTuple):
    """A value with the modules that its functions import, which a worker would otherwise load afresh."""

    value: Any
    modules: dict[str, ModuleType]

    def __reduce__(self) -> tuple[Any, ...]:
        return _installed, (self.value, self.modules, os.getpid())


def _installed(value: Any, modules: dict[str, ModuleType], sender: int) -> Any:
    if os.getpid() != sender:
        sys.modules.update(modules)
    return value


def serve(sender: str, function: bytes, argument: bytes) -> Reply:
    """Unpack and perform a task on a worker, unless the sender has a different gd-verify."""
    if sender != program():
        raise InputError(
            f"A worker has gd-verify {program()}, and this process has {sender}. "
            "Install the same one everywhere, and restart the workers."
        )
    return perform(_unpack_function(function), pickle.loads(argument))


def entry() -> Callable[[bytes, bytes], Reply]:
    """What a pool submits for each task: `serve`, wrapped in a closure.

    A closure travels by value, so it runs before anything of this product is imported.
    """
    files, sender = package_files(), program()

    def task(function: bytes, argument: bytes) -> Any:
        # A user's own bounds.py may come first on the worker's path.
        for name, file in files.items():
            if name not in sys.modules and Path(file).exists():
                spec = util.spec_from_file_location(name, file)
                assert spec and spec.loader
                sys.modules[name] = util.module_from_spec(spec)
                spec.loader.exec_module(sys.modules[name])
        from verify.campaign.worker import serve

        return serve(sender, function, argument)

    return task


def initialiser(parent: int) -> Callable[[], None]:
    """What a local worker runs first, so that it leaves Ctrl-C to its parent, and ends when that does.

    It then collects garbage as seldom as its parent does. It is a closure, as `entry` is.
    """
    thresholds = gc.get_threshold()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    def initialise() -> None:
        gc.set_threshold(*thresholds)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()

    return initialise


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps sympy expressions as they were written, and sends a user's code as it is in this process.

    A worker that imported that code would miss an attribute that was set since, or see a later edit of the file.
    """

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.registered = ExitStack()
        self.imported: dict[str, ModuleType] = {}

    def reducer_override(self, value: Any) -> Any:
        # sympy would evaluate the copy, which turns x/x into 1 and 0 ≤ 1 into True.
        if isinstance(value, sympy.Basic) and value.args:
            return node, (type(value), value.args)
        if isinstance(value, FunctionType | ModuleType | type) and is_users(value):
            self._by_value(value if isinstance(value, ModuleType) else sys.modules.get(value.__module__))
            if isinstance(value, FunctionType):
                self.imported |= {module.__name__: module for module in imported_within(value)}
        return super().reducer_override(value)

    def _by_value(self, module: ModuleType | None) -> None:
        file = getattr(module, "__file__", None) or ""
        if not (module and file.endswith(".py") and is_users(module) and sys.modules.get(module.__name__) is module):
            return
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.registered.callback(cloudpickle.unregister_pickle_by_value, module)
