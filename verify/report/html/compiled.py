"""Compiled templates, kept in the cache folder, since compiling them takes as long as filling them in."""

from contextlib import suppress
from pathlib import Path

from jinja2 import FileSystemBytecodeCache
from jinja2.bccache import Bucket

from simulations.cache import cache_folder


class CompiledTemplates(FileSystemBytecodeCache):
    """Jinja's cache, which notices an edited template. One that is damaged or cannot be written costs only time."""

    def __init__(self) -> None:
        super().__init__(str(cache_folder() / "templates"))

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # A damaged file can raise anything.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)
