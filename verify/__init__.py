"""Proves, tests and refutes inequalities about gradient descent. This is the library's one front door.

A name is loaded when it is first used, so that importing the package, or its pytest plugin, costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bounds.activations import Activation, Constants, activation
    from bounds.catalog import CLAIMS, PAPER
    from bounds.claim import Assumption, Claim, Facts, Premise
    from bounds.errors import InputError
    from bounds.source import Curves, Limit, Mark, Paper, Scenario
    from bounds.symbols.quantity import Defined
    from bounds.values import enclose, evaluate
    from simulations.data.dataset import Dataset
    from simulations.data.load import load
    from simulations.problem import Problem
    from verify import rules, strategies, vocabulary
    from verify.constants import certify
    from verify.experiments.run_experiment import run_experiment
    from verify.jobs.best_constant import best_constant
    from verify.jobs.check import check
    from verify.jobs.derive import derive
    from verify.jobs.falsify import falsify
    from verify.jobs.problem import problem
    from verify.jobs.replay import replay
    from verify.jobs.run import run
    from verify.jobs.sweep import sweep
    from verify.jobs.trajectory import trajectory
    from verify.own.logs.check_log import check_log
    from verify.own.loops.recorder import Recorder, check_model
    from verify.own.observable import Observable
    from verify.prover.prove import prove
    from verify.results.report import Report
    from verify.results.result import Result, Verdict, Violation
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
    "Mark",
    "Observable",
    "Paper",
    "Premise",
    "Problem",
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

# No name here may be that of a submodule, which would replace it on being imported.
_NAMES_IN = {
    "bounds.activations": "Activation Constants activation",
    "bounds.catalog": "CLAIMS PAPER",
    "bounds.claim": "Assumption Claim Facts Premise",
    "bounds.errors": "InputError",
    "bounds.source": "Limit Paper Curves Mark Scenario",
    "bounds.symbols.quantity": "Defined",
    "bounds.values": "enclose evaluate",
    "simulations.data.dataset": "Dataset",
    "simulations.data.load": "load",
    "simulations.problem": "Problem",
    "verify.constants": "certify",
    "verify.experiments.run_experiment": "run_experiment",
    "verify.jobs.best_constant": "best_constant",
    "verify.jobs.check": "check",
    "verify.jobs.derive": "derive",
    "verify.jobs.falsify": "falsify",
    "verify.jobs.problem": "problem",
    "verify.jobs.replay": "replay",
    "verify.jobs.run": "run",
    "verify.jobs.sweep": "sweep",
    "verify.jobs.trajectory": "trajectory",
    "verify.own.logs.check_log": "check_log",
    "verify.own.loops.recorder": "Recorder check_model",
    "verify.own.observable": "Observable",
    "verify.prover.prove": "prove",
    "verify.results.report": "Report",
    "verify.results.result": "Result Verdict Violation",
    "verify.testing.assert_holds": "assert_holds",
}
_HOME = {name: module for module, names in _NAMES_IN.items() for name in names.split()}

# Hidden from type checkers, which would otherwise accept any name at all.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOME[name]), name) if name in _HOME else import_module(f"{__name__}.{name}")

    def __dir__() -> list[str]:
        return list(__all__)
