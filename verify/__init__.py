"""Proves, tests and refutes inequalities about gradient descent. This is the library's one front door.

A name is loaded when it is first used, so that importing the package, or its pytest plugin, costs next to nothing.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

# `_homes` reads these lines. No name may be that of a submodule, which would replace it on being imported.
if TYPE_CHECKING:
    from bounds.activations import Activation, Constants, activation
    from bounds.catalog import CLAIMS, PAPER
    from bounds.claim import Assumption, Claim, Facts, Premise
    from bounds.errors import InputError
    from bounds.proof import Line, Omission, Proof
    from bounds.source import Curves, Limit, Mark, Paper, Scenario
    from bounds.symbols.quantity import Defined
    from bounds.values import enclose, evaluate
    from simulations.data.dataset import Dataset
    from simulations.data.load import load
    from simulations.problem import Problem
    from verify import rules, strategies, vocabulary
    from verify.jobs.check import check
    from verify.jobs.derive import derive
    from verify.jobs.falsify import falsify
    from verify.jobs.problem import problem
    from verify.jobs.replay import replay
    from verify.jobs.run import run
    from verify.jobs.sweep import sweep
    from verify.jobs.trajectory import trajectory
    from verify.jobs.verbs import best_constant, certify, prove, run_experiment
    from verify.own.logs.check_log import check_log
    from verify.own.loops.recorder import Recorder, check_model
    from verify.own.observable import Observable
    from verify.report.public import Report, Result
    from verify.results.result import Verdict, Violation
    from verify.testing.assert_holds import assert_holds

__all__ = [
    "CLAIMS",
    "PAPER",
    "Activation",
    "Assumption",
    "Claim",
    "Constants",
    "Curves",
    "Dataset",
    "Defined",
    "Facts",
    "InputError",
    "Limit",
    "Line",
    "Mark",
    "Observable",
    "Omission",
    "Paper",
    "Premise",
    "Problem",
    "Proof",
    "Recorder",
    "Report",
    "Result",
    "Scenario",
    "Verdict",
    "Violation",
    "activation",
    "assert_holds",
    "best_constant",
    "certify",
    "check",
    "check_log",
    "check_model",
    "derive",
    "enclose",
    "evaluate",
    "falsify",
    "load",
    "problem",
    "prove",
    "replay",
    "rules",
    "run",
    "run_experiment",
    "strategies",
    "sweep",
    "trajectory",
    "vocabulary",
]


@cache
def _homes() -> dict[str, str]:
    """The module of each public name, read from the imports that type checkers see."""
    import ast
    import inspect

    tree = ast.parse(inspect.getsource(import_module(__name__)))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


# Hidden from type checkers, which would otherwise accept any name at all.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = _homes()[name]
        return import_module(f"{home}.{name}") if home == __name__ else getattr(import_module(home), name)

    def __dir__() -> list[str]:
        return list(__all__)
