"""Counterexamples that are runs: exact data, weights and stepsize, and the step at which the claim fails."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from bounds.activations import ACTIVATIONS, Activation, Constants, z
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.descent.dynamics import MEASURED, PLAIN, Dynamics
from bounds.descent.vocabulary import TIME
from bounds.formula import parse, unparse
from bounds.formula.numbers import exact
from bounds.symbols.quantity import Free
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin, has_margin
from simulations.problem import Network, Problem, in_words
from verify.certificates.format import Rejected, envelope
from verify.checker.exact.any_margin import on_any_margin
from verify.checker.exact.decision import Decision, Ruling
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import AS_GIVEN, OTHER_DYNAMICS, Violation

MOST_NUMBERS = 50_000
"""The most data and weights that a counterexample's script will hold."""


def run_violation(claim: Claim, setting: ProblemSetting, step: int, decision: Decision, scenario: str) -> Violation:
    """The violation, with its certificate, for a refutation that `decide` has reached."""
    problem = setting.problem
    assert decision.outcome is Ruling.REFUTED and not setting.assumed_by(claim)
    inputs = _write_setting(claim, setting)
    certificate = envelope("run", claim, **inputs, step=step, bits=decision.bits, lhs=decision.lhs, rhs=decision.rhs)
    where = (
        f"n = {problem.data.n}, d = {problem.data.d}, m = {problem.network.width}, "
        f"{problem.network.activation.name}, {in_words(problem, 'stepsize')}"
    )
    note = on_any_margin(claim, setting, step, decision.bits)
    return Violation(scenario, step, decision.lhs, decision.rhs, where, certificate, decision.conclusion, note=note)


def _write_setting(claim: Claim, setting: ProblemSetting) -> dict[str, Any]:
    data, network, margin = setting.problem.data, setting.problem.network, setting.margin
    proved = replace(setting.constants, **dict.fromkeys(setting.unproved))
    return {
        "data": {
            "name": data.name,
            "x": _hex(data.x) if data.exact is None else [list(map(unparse, row)) for row in data.exact],
            "y": [int(label) for label in data.y],
        },
        "activation": {"name": network.activation.name, "expr": unparse(network.activation.expr)},
        "signs": list(network.signs),
        "scale": unparse(network.scale),
        "stepsize": unparse(setting.problem.stepsize),
        **_write_dynamics(setting.dynamics),
        **({} if network.scale == setting.stretch else {"format": AS_GIVEN, "as_given": True}),
        "start": _hex(setting.problem.start),
        "constants": {name: None if value is None else unparse(value) for name, value in vars(proved).items()},
        "margin": margin and {"direction": _hex(margin.direction), "gamma": unparse(margin.gamma)},
        "free": {
            p.name: unparse(setting.values[p]) for p in claim.parts if isinstance(p, Free) and p in setting.values
        },
    }


def read_setting(claim: Claim, stored: Mapping[str, Any], kind: type[Activation] = Activation) -> ProblemSetting:
    """The setting that a certificate stores. Its margin is checked, and its constants are proved again."""
    data = _read_data(stored["data"])
    activation = kind(str(stored["activation"]["name"]), parse(stored["activation"]["expr"], {"z": z}))
    built_in = ACTIVATIONS.get(activation.name)
    if kind is Activation and built_in and unparse(built_in.expr) == stored["activation"]["expr"]:
        activation = built_in  # A user's assumption may compare it with the built-in value.
    network = Network(activation, tuple(stored["signs"]), _number(stored["scale"]))
    problem = Problem(data, network, _floats(stored["start"]), *_read_dynamics(stored))
    margin = stored["margin"] and Margin(_floats(stored["margin"]["direction"]), _number(stored["margin"]["gamma"]))
    if margin and not has_margin(data, margin.direction, margin.gamma):
        raise Rejected("its data do not have the margin that it states")
    constants = Constants(
        **{name: None if text is None else _number(text) for name, text in stored["constants"].items()}
    )
    parameters = {part.name: part for part in claim.parts if isinstance(part, Free)}
    free = {parameters[name]: _number(text) for name, text in stored["free"].items()}
    setting = ProblemSetting.of(problem, constants, margin=margin or None, free=free, uses=[claim])
    return setting if stored.get("as_given") is True else setting.rescaled


def _write_dynamics(dynamics: Dynamics) -> dict[str, Any]:
    """The entries for other dynamics. Their format is one that the releases which would ignore them refuse."""
    assert not dynamics.rule
    if dynamics == PLAIN:
        return {}
    return {"format": OTHER_DYNAMICS, "loss": unparse(dynamics.loss.expr), "weight_decay": unparse(dynamics.decay)}


def _read_dynamics(stored: Mapping[str, Any]) -> tuple[sympy.Expr, Dynamics]:
    """The stepsize, and the rest of the dynamics."""
    if stored["format"] < OTHER_DYNAMICS or "loss" not in stored:
        return _number(stored["stepsize"]), PLAIN
    rate = parse(str(stored["stepsize"]), {quantity.name: quantity for quantity in (TIME, *MEASURED)})
    return rate, Dynamics.of(str(stored["loss"]), _number(stored["weight_decay"]))


def _read_data(stored: Mapping[str, Any]) -> Dataset:
    name, y = str(stored["name"]), np.array(stored["y"])
    if all("0x" in text for row in stored["x"] for text in row):
        return Dataset(name, _floats(stored["x"]), y)
    points = tuple(tuple(map(_number, row)) for row in stored["x"])
    return Dataset(name, np.array([[float(number) for number in row] for row in points]), y, exact=points)


def _number(text: str) -> sympy.Expr:
    return exact(str(text))


def _hex(floats: Floats) -> Any:
    return np.vectorize(float.hex, otypes=[object])(floats).tolist()


def _floats(texts: Any) -> Floats:
    if not all("0x" in text for text in np.ravel(texts)):
        raise Rejected("its weights must be hexadecimal floats")
    return np.asarray(np.vectorize(float.fromhex, otypes=[float])(texts))
