"""`prove`, `certify`, `best_constant` and `run_experiment` as users call them.

The functions themselves return plain data, which is all that the layers below the report know. Here it becomes a
result that shows and saves itself.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from verify.constants import certify as _certify
from verify.experiments.run_experiment import run_experiment as _run_experiment
from verify.jobs.best_constant import best_constant as _best_constant
from verify.prover.prove import prove as _prove
from verify.report.public import BestConstantReport, ConstantsReport, ExperimentReport, Result, Shown

_Arguments = ParamSpec("_Arguments")
_Kind = TypeVar("_Kind", bound=Shown)


def _returning(kind: type[_Kind], verb: Callable[_Arguments, object]) -> Callable[_Arguments, _Kind]:
    """The verb, with its signature and docstring, returning a result of this kind."""

    @wraps(verb, assigned=("__name__", "__qualname__", "__doc__"))  # Not its module: pickle must find this one.
    def public(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Kind:
        return kind.of(verb(*args, **kwargs))

    public.__annotations__ = verb.__annotations__ | {"return": kind}
    vars(public)["__signature__"] = inspect.signature(verb).replace(return_annotation=kind)
    return public


prove = _returning(Result, _prove)
certify = _returning(ConstantsReport, _certify)
best_constant = _returning(BestConstantReport, _best_constant)
run_experiment = _returning(ExperimentReport, _run_experiment)
