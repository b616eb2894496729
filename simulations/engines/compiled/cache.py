"""Keeps the compiled time loop on disk.

numba's own cache notices edits to one file only, and processes that compile different things race for its index.
So each version of the sources, the compiler and the processor gets a folder, to which all write the same thing.
"""

import hashlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from simulations.cache import cache_folder
from simulations.engines import chunk

SOURCES = (*sorted(Path(__file__).parent.glob("*.py")), Path(chunk.__file__))


def folder() -> Path:
    target = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((sys.version, numba.__version__, llvmlite.__version__, target)).encode())
    for source in SOURCES:
        digest.update(source.read_bytes())
    return cache_folder() / "compiled" / digest.hexdigest()[:20]


def compiled(function: Callable[..., None], signature: Any) -> Any:
    """Load or compile a function. A cache that cannot be read or written costs time and nothing else."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    home = folder()
    with suppress(OSError):
        _cache_in(home, dispatcher)
    try:
        dispatcher.compile(signature)
    except Exception:  # A damaged file can raise anything. A fault of the function itself is raised again below.
        shutil.rmtree(home, ignore_errors=True)
        return numba.njit(signature, nogil=True, error_model="numpy")(function)
    dispatcher.disable_compile()
    return dispatcher


@global_compiler_lock  # type: ignore[untyped-decorator]
def _cache_in(home: Path, dispatcher: Any) -> None:
    # Given a folder that it cannot write, numba would fall back on one that is not keyed by the sources.
    home.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=home).close()
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(home)
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = usual
