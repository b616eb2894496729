"""The setting of a run whose predictor is not seen, so that each constant is the user's word, and its report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import sympy
from sympy import Expr

from bounds.activations import Activation
from bounds.claim import Claim
from bounds.descent import vocabulary as symbols
from bounds.errors import InputError
from bounds.formula.parser import Number, exact, positive
from bounds.paper import premises
from bounds.symbols.quantity import Quantity
from simulations.data.dataset import Dataset
from simulations.problem import problem
from verify.checker.problem_setting import ProblemSetting
from verify.checker.setting import Setting
from verify.jobs.check import in_order, prove_all
from verify.report.public import Report
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_SEEN = (symbols.n, symbols.m, symbols.b, symbols.stepsize, symbols.eta)


def declared_values(**numbers: Number | None) -> dict[Quantity, Expr]:
    """The constants that are given, by the names of the vocabulary."""
    values = {}
    for name, number in numbers.items():
        if number is not None:
            value = exact(number, name) if name in ("beta", "kappa") else positive(number, name)
            if value < 0 or (name == "gamma" and value > 1):
                raise InputError(f"{name} must be {'at most 1' if value > 0 else '0 or more'}, not {number}.")
            values[symbols.QUANTITIES[name]] = value
    return values


def declared_setting(values: dict[Quantity, Expr]) -> Setting:
    """The setting of an unseen predictor. Each part of Assumption 1 is taken as met if its constant is declared."""
    obstacles = dict.fromkeys(premises.ASSUMPTIONS.values(), "the predictor is not known to be a two-layer network")
    for assumption in premises.ASSUMPTION_1:
        (constant,) = assumption.constants
        obstacles[assumption] = "" if constant in values else f"{constant} is not declared"
    facts = {
        constant.name: int(value) if constant in (symbols.n, symbols.m) else float(value)
        for constant, value in values.items()
    }
    return Setting(values=values, obstacles=obstacles, assumed=frozenset(values).difference(_SEEN), facts=facts)


def two_layer_setting(activation: Activation | Expr | str, width: int, values: dict[Quantity, Expr]) -> Setting:
    """The setting of a two-layer network on unseen data with ‖x‖ ≤ 1.

    Its constants are those that it has on one unit point.
    """
    stand_in = problem(Dataset("a unit point", np.ones((1, 1)), np.ones(1)), activation, width=width, eta=1)
    known = ProblemSetting.of(stand_in, margin=None)
    of_the_run = (symbols.n, symbols.stepsize, symbols.eta, symbols.f_zero)
    values = {constant: value for constant, value in known.values.items() if constant not in of_the_run} | values
    if symbols.stepsize in values:
        values[symbols.eta] = values[symbols.stepsize] / sympy.Integer(width)
    setting = declared_setting(values)
    of_the_network = {assumption: known.unmet(assumption) for assumption in premises.ASSUMPTIONS.values()}
    of_the_data = {
        premises.SEPARABLE: "" if symbols.gamma in values else "gamma is not declared",
        premises.TWO_POINTS: "the data are not seen",
    }
    facts = {"activation": stand_in.network.activation.name, **setting.facts}
    return replace(setting, obstacles=of_the_network | of_the_data, facts=facts)


def report_of(
    command: str, claims: Sequence[Claim], results: Iterable[Judgement], run: RunSummary, options: Mapping[str, object]
) -> Report:
    """The report on one run, with the claims in real variables proved as well."""
    rows = in_order(claims, [*results, *prove_all(claims)], [run])
    return Report(rows, (run,), command, options, partial=run.partial, reproduce="")
