"""What tells one campaign from another. Saved work is reused only if nothing that it rests on has changed.

That includes whatever a user's Python can read, as far as its code shows.
"""

import builtins
import dataclasses
import dis
import functools
import hashlib
import json
import pickle
import platform
import secrets
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module, metadata
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np
import sympy

from bounds.catalog import BUILT_IN_ASSUMPTIONS, own_assumptions
from bounds.claim import Assumption, Claim, Premise
from bounds.source import Curves, Mark, Paper
from bounds.symbols.quantity import Defined, Observable
from simulations.data.dataset import Dataset

_PACKAGES = ("bounds", "simulations", "verify")
_LIBRARIES = ("mpmath", "numba", "numpy", "python-flint", "scipy", "sympy", "torch")

# The modules whose answers depend on their arguments alone, but for the names in _OUTSIDE, by which they read a file, a
# clock, the environment or random numbers.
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
_WORDING = ("meaning", "y_label", "for_runs", "shown_as")
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_FREE_LOADS = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")


def default_folder(identity: Mapping[str, Any]) -> Path:
    """A folder that only this campaign would choose: the same command resumes, and another is not turned away."""
    return Path("reports") / f"{identity['command']}-{_digest(described(identity))[:8]}"


def described(identity: Mapping[str, Any]) -> dict[str, Any]:
    """The identity as it is stored."""
    return dict(json.loads(json.dumps(dict(identity))))


def fingerprint(value: Any) -> str:
    """A digest of claims, data or anything else. It is the same in every process, and sees into users' code."""
    return _digest(_Walk().of(value))[:16]


def basis(claims: Sequence[Claim]) -> tuple[str, list[str]]:
    """A name for all the code and values that results on these claims rest on, and what it could not see into.

    If there is any such thing, the name is one that never comes again.
    """
    walk = _Walk()
    # A copy of one of the paper's claims is judged more closely than the original.
    content = walk.of([(claim, claim.is_built_in, claim.derivation is None) for claim in claims])
    unrepeatable = secrets.token_hex() if walk.unseen else ""
    return f"{program()}/{_digest([content, _versions(), unrepeatable])[:16]}", sorted(walk.unseen)


@functools.cache
def program() -> str:
    """The version, and a digest of the source, which may have been edited."""
    folders = [Path(file).parent for file in package_files().values()]
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return f"{metadata.version('gd-verify')}+{hashlib.sha256(sources).hexdigest()[:8]}"


@functools.cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


class _Walk:
    """Writes a value as JSON, with all that it holds and all that its code reads.

    `unseen` names whatever may give another answer although that JSON is the same, such as `open`.
    """

    def __init__(self) -> None:
        self.unseen: set[str] = set()
        self._inside: list[int] = []
        self._code: dict[Any, int] = {}

    def of(self, value: Any) -> Any:
        if id(value) in self._inside:
            return self._inside.index(id(value))
        self._inside.append(id(value))
        try:
            if isinstance(value, FunctionType | ModuleType | type):
                return self._of_code(value)
            if is_users(type(value)):
                return [self.of((type(value), object.__getstate__(value))), self._of_data(value)]
            self._trust(type(value))
            return self._of_data(value)
        except Exception:  # Users' objects may raise anything. What has no content, as a lock has none, is unseen.
            self.unseen.add(type(value).__name__)
            return type(value).__name__
        finally:
            self._inside.pop()

    def _of_code(self, code: FunctionType | ModuleType | type) -> Any:
        if not is_users(code):
            name = self._trust(code)
            if isinstance(code, FunctionType) and _is_pure(code) and code.__closure__:
                # What a library's decorator or factory was given is in the closure.
                return [name, self.of([cell.cell_contents for cell in code.__closure__])]
            return name
        if code in self._code:
            return {"as": self._code[code]}
        self._code[code] = len(self._code)
        held: tuple[Any, ...]
        if isinstance(code, FunctionType):
            held = code.__code__, code.__defaults__, code.__kwdefaults__, vars(code), [*_reads(code)]
        else:
            held = _attributes(code), (*code.__bases__, type(code)) if isinstance(code, type) else ()
        return [code.__name__, _source_of(code), self.of(held)]

    def _trust(self, code: Any) -> str:
        """The name of installed code, which is all that is kept of it."""
        name = code.__name__ if isinstance(code, ModuleType) else f"{code.__module__}.{code.__name__}"
        if not _is_pure(code):
            self.unseen.add(name.removeprefix("builtins.").lstrip("_"))
        return name

    def _of_data(self, value: Any) -> Any:
        of = self.of
        match value:
            case None | str() | int() | float():
                return value
            case bytes():
                return hashlib.sha256(value).hexdigest()
            case list() | tuple():
                return [of(item) for item in value]
            case set() | frozenset():
                return sorted(_digest(of(item)) for item in value)
            case Mapping() if type(value) in (dict, MappingProxyType):
                return [of(item) for item in value.items()]
            # Wording is no part of a result, and `program` stands for this product's own way of measuring.
            case Claim():
                entered = [*own_assumptions(value), *([value.paper] if value.is_entered else [])]
                return of((value.id, [a.name for a in value.assumptions], value.premises, value.conclusions, *entered))
            case Assumption():  # Its body is for derivations alone, and no run reads it.
                test = () if BUILT_IN_ASSUMPTIONS.get(value.name) == value else (value.obstacle, value.requires)
                return of(("Assumption", value.name, value.meaning, value.constants, *test))
            case Paper():  # All that a run reads of it, besides the claims.
                return of(("Paper", value.title, value.standing, value.assumptions, value.marks, value.curves))
            case Mark() | Curves() | Premise():
                read = (field.name for field in dataclasses.fields(value) if field.name not in _WORDING)
                return [type(value).__name__, *(of(getattr(value, name)) for name in read)]
            case Dataset():
                return of((value.name, value.x, value.y, value.exact))
            case np.ndarray() if type(value) is np.ndarray and value.dtype == np.float64:
                return [value.shape, hashlib.sha256(np.ascontiguousarray(value, "<f8").data).hexdigest()]
            case Observable() if value.address:
                return value.name
            case Observable():
                return [value.name, of(value.measure), value.uses_step]
            case Defined():
                return [type(value).__name__, value.name, of(value.definition)]
            case sympy.Basic():
                return [type(value).__name__, *map(of, value.args)] if value.args else sympy.srepr(value)
            case CodeType():
                self.unseen |= _OUTSIDE.intersection(value.co_names)
                return [value.co_code.hex(), value.co_exceptiontable.hex(), of(value.co_consts), value.co_names]
            case MethodType() | staticmethod() | classmethod():
                return of((value.__func__, getattr(value, "__self__", None)))
            case property():
                return of((value.fget, value.fset))
            case functools.cached_property():  # noqa: TID251  It is a user's.
                return of(value.func)
            case BuiltinFunctionType() if not isinstance(value.__self__, ModuleType | None):
                return [value.__name__, of(value.__self__)]
            case _ if dataclasses.is_dataclass(value):
                return [type(value).__name__, *(of(getattr(value, field.name)) for field in dataclasses.fields(value))]
        return self._of_object(value)

    def _of_object(self, value: Any) -> Any:
        """Any other object, by the recipe from which pickle would make it again."""
        # A cache adds nothing to its function, but a partial or an object with a __call__ of its own does.
        has_its_own = isinstance(value, functools.partial) or isinstance(type(value).__call__, FunctionType)
        if hasattr(value, "__wrapped__") and not has_its_own:
            if hasattr(value, "cache_info") and value.cache_info().currsize and is_users(value.__wrapped__):
                self.unseen.add(f"the cache of {value.__name__}")  # It may be older than what the function reads.
            return self.of(value.__wrapped__)
        recipe = None if isinstance(value, np.ufunc) else value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        if isinstance(recipe, tuple):
            return self.of([*recipe[:3], *(list(items or ()) for items in recipe[3:5])])
        if isinstance(value, BuiltinFunctionType):
            self._trust(value)
        return self.of(pickle.dumps(value))  # It goes by its name, and pickle refuses a name that is another's.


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


def _is_pure(code: Any) -> bool:
    """Whether installed code is known to read no file, clock, environment or random numbers."""
    home = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
    if isinstance(code, FunctionType):  # A decorator's wrapper takes the module of what it wraps.
        home = code.__globals__.get("__name__", "")
    is_listed = f"{home.lstrip('_')}.".startswith(tuple(f"{name}." for name in _PURE))
    return is_listed and _OUTSIDE.isdisjoint([*home.split("."), code.__name__])


def _reads(function: FunctionType) -> Iterator[Any]:
    """The values that a function takes from its closure, its globals and its imports.

    Of a module that is only a prefix, as in `helpers.factor`, that is the attribute and the module's source.
    """
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    free = {name: cell.cell_contents for name, cell in cells}
    known = vars(builtins) | function.__globals__
    for steps in _instructions(function.__code__):
        for index, step in enumerate(steps):
            scope = known if step.opname in _GLOBAL_LOADS else free if step.opname in _FREE_LOADS else {}
            if step.opname == "IMPORT_NAME":
                yield from _imported(step.argval, steps[index - 2].argval, steps[index - 1].argval, known)
            elif scope and step.argval in scope:
                value = scope[step.argval]
                for after in steps[index + 1 :]:
                    if not (isinstance(value, ModuleType) and after.opname in ("LOAD_ATTR", "LOAD_METHOD")):
                        break
                    yield _source_of(value)
                    value = getattr(value, after.argval, None)
                yield value


def imported_within(function: FunctionType) -> Iterator[ModuleType]:
    """The user's modules, with their packages, that a function imports as it runs and that are loaded already."""
    for steps in _instructions(function.__code__):
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                name = resolve_name("." * level.argval + step.argval, function.__globals__.get("__package__"))
                packages = accumulate(name.split("."), "{}.{}".format)
                loaded = map(sys.modules.get, (*packages, *(f"{name}.{member}" for member in members.argval or ())))
                yield from (
                    module for module in loaded if module and module.__name__ != "__main__" and is_users(module)
                )


def _attributes(holder: ModuleType | type) -> dict[str, Any]:
    """What a module or a class holds, less Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(holder).items()
        if name != "_abc_impl"
        and not isinstance(value, GetSetDescriptorType | MemberDescriptorType)
        and (not name.startswith("__") or callable(value))
    }


def _source_of(code: FunctionType | ModuleType | type) -> str:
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
        yield _source_of(module)
        yield getattr(module, member) if hasattr(module, member) else import_module(f".{member}", module.__name__)


def _instructions(code: CodeType) -> Iterator[list[dis.Instruction]]:
    """The instructions of some code, and then those of each function or class within it."""
    yield [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


@functools.cache
def _is_installed(file: str) -> bool:
    homes = [Path(sysconfig.get_path("stdlib")), *(Path(init).parent for init in package_files().values())]
    is_a_librarys = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return is_a_librarys or file.startswith("<frozen ") or any(map(Path(file).is_relative_to, homes))
