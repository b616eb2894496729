"""What a user's Python can read, as far as its code shows."""

import builtins
import dis
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

_PACKAGES = ("bounds", "simulations", "verify")

# The modules whose answers depend on their arguments alone, but for the names in _OUTSIDE.
_PURE = (
    *("bounds", "simulations.data.dataset", "verify.own.observable", "verify.vocabulary"),
    *("flint", "mpmath", "numpy", "scipy", "sympy"),
    *("abc", "bisect", "builtins", "cmath", "collections", "contextlib", "copy", "copyreg", "dataclasses", "decimal"),
    *("enum", "fractions", "functools", "heapq", "itertools", "json", "math", "numbers", "operator", "re", "reprlib"),
    *("statistics", "string", "types", "typing", "warnings"),
)
_OUTSIDE = frozenset({
    *("__import__", "eval", "exec", "globals", "input", "open"),
    *("DataSource", "datasets", "fromfile", "fromregex", "genfromtxt", "io", "load", "loadtxt", "memmap"),
    *("open_memmap", "rand", "random", "rvs"),
})  # fmt: skip
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_FREE_LOADS = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")


def package_files() -> dict[str, str]:
    """Each package's __init__.py, in the order of their imports."""
    return {name: str(Path(__file__).parents[2] / name / "__init__.py") for name in _PACKAGES}


def is_users(code: FunctionType | ModuleType | type) -> bool:
    """Whether code is neither this product's, nor a library's, nor Python's."""
    if isinstance(code, FunctionType):
        return not _is_installed(code.__code__.co_filename)
    module = code if isinstance(code, ModuleType) else sys.modules.get(code.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    if file := getattr(module, "__file__", None):
        # A class that was made by a call, such as `make_dataclass`, may name a module that does not have it.
        is_there = module is code or hasattr(module, getattr(code, "__qualname__", "").partition(".")[0])
        return not (is_there and _is_installed(file))
    return module.__name__.partition(".")[0] not in sys.stdlib_module_names


def is_pure(code: Any) -> bool:
    """Whether installed code is known to read no file, clock, environment or random numbers."""
    home = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
    if isinstance(code, FunctionType):  # A decorator's wrapper takes the module of what it wraps.
        home = code.__globals__.get("__name__", "")
    is_listed = f"{home.lstrip('_')}.".startswith(tuple(f"{name}." for name in _PURE))
    return is_listed and not any(map(reaches_outside, [*home.split("."), code.__name__]))


def reaches_outside(name: str) -> bool:
    """Whether a name is one by which those libraries, or Python, do read such things."""
    return name in _OUTSIDE


def reads(function: FunctionType) -> Iterator[Any]:
    """The values that a function takes from its closure, its globals and its imports.

    Of a module that is only a prefix, as in `helpers.factor`, that is the attribute and the module's source.
    """
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    free = {name: cell.cell_contents for name, cell in cells}
    known = vars(builtins) | function.__globals__
    for code in _codes(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            scope = known if step.opname in _GLOBAL_LOADS else free if step.opname in _FREE_LOADS else {}
            if step.opname == "IMPORT_NAME":
                yield from _imported(step.argval, steps[index - 2].argval, steps[index - 1].argval, known)
            elif scope and step.argval in scope:
                value = scope[step.argval]
                for after in steps[index + 1 :]:
                    if not (isinstance(value, ModuleType) and after.opname in ("LOAD_ATTR", "LOAD_METHOD")):
                        break
                    yield source_of(value)
                    value = getattr(value, after.argval, None)
                yield value


def imported_within(function: FunctionType) -> Iterator[ModuleType]:
    """The user's modules, with their packages, that a function imports as it runs and that are loaded already."""
    for code in _codes(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                name = resolve_name("." * level.argval + step.argval, function.__globals__.get("__package__"))
                packages = accumulate(name.split("."), "{}.{}".format)
                loaded = map(sys.modules.get, (*packages, *(f"{name}.{member}" for member in members.argval or ())))
                yield from (
                    module for module in loaded if module and module.__name__ != "__main__" and is_users(module)
                )


def attributes(holder: ModuleType | type) -> dict[str, Any]:
    """What a module or a class holds, less Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(holder).items()
        if name != "_abc_impl"
        and not isinstance(value, GetSetDescriptorType | MemberDescriptorType)
        and (not name.startswith("__") or callable(value))
    }


def source_of(code: FunctionType | ModuleType | type) -> str:
    """A digest of the file of a user's module, or of the one that holds some code. A script has none."""
    module = code if isinstance(code, ModuleType) else sys.modules.get(code.__module__)
    file = getattr(module, "__file__", None)
    if module is None or module.__name__ == "__main__" or not file or _is_installed(file):
        return ""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _imported(name: str, level: int, members: tuple[str, ...] | None, known: dict[str, Any]) -> Iterator[Any]:
    """What an import inside a function gives it."""
    module = import_module("." * level + name, known.get("__package__"))
    if not members:
        yield from (module, sys.modules[name.partition(".")[0]])
    for member in members or ():
        yield source_of(module)
        yield getattr(module, member) if hasattr(module, member) else import_module(f".{member}", module.__name__)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


@cache
def _is_installed(file: str) -> bool:
    homes = [Path(sysconfig.get_path("stdlib")), *(Path(init).parent for init in package_files().values())]
    is_a_librarys = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return is_a_librarys or file.startswith("<frozen ") or any(map(Path(file).is_relative_to, homes))
