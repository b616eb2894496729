"""What tells one campaign from another. Saved work is reused only if nothing that it rests on has changed."""

import dataclasses
import hashlib
import json
import sysconfig
from collections.abc import Mapping
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import sympy

from bounds.catalog import BUILT_IN_ASSUMPTIONS, own_assumptions
from bounds.claim import Assumption, Claim
from bounds.source.paper import Paper
from bounds.source.picture import Curves, Mark
from bounds.symbols.quantity import Defined, Observable
from simulations.data.dataset import Dataset

_PACKAGES = ("bounds", "simulations", "verify")

# A fingerprint names an installed function by its module. A public one that has moved goes by the module in which it
# was released, so that a campaign whose observable calls it still resumes.
_RELEASED_IN = {
    "bounds.descent.vocabulary": "bounds.vocabulary",
    "bounds.paper.vocabulary": "bounds.vocabulary",
    "bounds.symbols.operators": "bounds.operators",
    "bounds.values.enclose": "bounds.numbers",
    "bounds.values.evaluate": "bounds.numbers",
    "simulations.data.load": "simulations.data.loading",
    "verify.constants.certify": "verify.constants",
    "verify.experiments.run_experiment": "verify.experiments.catalog",
    "verify.jobs.best_constant": "verify.prover.best",
    "verify.jobs.check": "verify.api",
    "verify.jobs.falsify": "verify.search.hunt",
    "verify.jobs.problem": "verify.api",
    "verify.jobs.replay": "verify.certificates.replaying",
    "verify.jobs.run": "verify.main_job",
    "verify.jobs.sweep": "verify.sweeping",
    "verify.own.logs.check_log": "verify.own.log",
    "verify.own.loops.check_model": "verify.own.recorder",
    "verify.prover.prove": "verify.prover.judging",
    "verify.testing.assert_holds": "verify.assertion",
}


def default_folder(identity: Mapping[str, Any]) -> Path:
    """A folder that only this campaign would choose: the same command resumes, and another is not turned away."""
    return Path("reports") / f"{identity['command']}-{_digest(described(identity))[:8]}"


def described(identity: Mapping[str, Any]) -> dict[str, Any]:
    """The identity as it is stored."""
    return dict(json.loads(json.dumps(dict(identity))))


def fingerprint(value: Any) -> str:
    """A digest of claims, data or anything else. It is the same in every process, and sees into users' functions."""
    return _digest(_content(value, ()))[:16]


@cache
def program() -> str:
    """The version, and a digest of the source, which may have been edited."""
    folders = [Path(file).parent for file in package_files().values()]
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return f"{metadata.version('gd-verify')}+{hashlib.sha256(sources).hexdigest()[:8]}"


def package_files() -> dict[str, str]:
    """Each package's __init__.py, in the order of their imports."""
    return {name: str(Path(__file__).parents[2] / name / "__init__.py") for name in _PACKAGES}


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _content(value: Any, inside: tuple[int, ...]) -> Any:
    if id(value) in inside:
        return inside.index(id(value))
    of = partial(_content, inside=(*inside, id(value)))
    match value:
        case None | str() | int() | float():
            return value
        case list() | tuple():
            return [of(item) for item in value]
        case set() | frozenset():
            return sorted(_digest(of(item)) for item in value)
        case Mapping():
            return [of(item) for item in value.items()]
        # Wording, and this product's own way of measuring, may change between releases.
        case Claim():
            entered = [*own_assumptions(value), *([value.paper] if value.is_entered else [])]
            return of((value.id, [a.name for a in value.assumptions], value.premises, value.conclusions, *entered))
        case Assumption():  # Its body is for derivations alone, and no run reads it.
            test = () if BUILT_IN_ASSUMPTIONS.get(value.name) == value else (value.obstacle, value.requires)
            return of(("Assumption", value.name, value.meaning, value.constants, *test))
        case Paper():  # All that a run reads of it, besides the claims.
            return of(("Paper", value.title, value.standing, value.assumptions, value.marks, value.curves))
        case Mark() | Curves():
            read = (field.name for field in dataclasses.fields(value) if field.name not in ("meaning", "y_label"))
            return [type(value).__name__, *(of(getattr(value, name)) for name in read)]
        case Dataset():
            return of((value.name, value.x, value.y, value.exact))
        case np.ndarray() if value.dtype == np.float64:
            return [value.shape, hashlib.sha256(np.ascontiguousarray(value, "<f8").data).hexdigest()]
        case Observable() if value.address:
            return value.name
        case Observable():
            return [value.name, of(value.measure)]
        case Defined():
            return [type(value).__name__, value.name, of(value.definition)]
        case sympy.Basic():
            return [type(value).__name__, *map(of, value.args)] if value.args else sympy.srepr(value)
        case ModuleType() if (file := getattr(value, "__file__", None)) and not _is_installed(file):
            return Path(file).read_bytes().hex()
        case ModuleType() | type():
            return value.__name__
        case partial():
            return of((value.func, value.args, value.keywords))
        case FunctionType() if _is_installed(value.__code__.co_filename):
            return [_RELEASED_IN.get(value.__module__, value.__module__), value.__qualname__, of(_cells(value))]
        case FunctionType():
            used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            return of((value.__code__, value.__defaults__, value.__kwdefaults__, _cells(value), used))
        case CodeType():
            return [value.co_code.hex(), of(value.co_consts), value.co_names]
        case _ if dataclasses.is_dataclass(value):
            return [type(value).__name__, *(of(getattr(value, field.name)) for field in dataclasses.fields(value))]
    return _hash_of_pickle(value)


def _is_installed(file: str) -> bool:
    """Whether a file is this product's, a library's or Python's. Such code is known by its name."""
    homes = [Path(sysconfig.get_path("stdlib")), *(Path(init).parent for init in package_files().values())]
    return "site-packages" in file or any(map(Path(file).is_relative_to, homes))


def _cells(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _hash_of_pickle(value: Any) -> str:
    from pickle import PicklingError

    import joblib

    try:
        return str(joblib.hash(value, "sha1"))
    except (PicklingError, TypeError):
        # A lock or an open file has no content. The address in its repr keeps saved work from being reused.
        return repr(value)
