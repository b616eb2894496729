"""Counterexamples that are runs: exact data, weights and stepsize, and the step at which the claim fails."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import Expr

from bounds.activations import ACTIVATIONS, Activation, Constants, z
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.descent.dynamics import MEASURED, PLAIN, Dynamics
from bounds.descent.vocabulary import TIME, align, gamma, pull
from bounds.formula import parse, unparse
from bounds.formula.parser import exact
from bounds.slopes import left_slope, tidied
from bounds.symbols.quantity import Enclosed, Free
from bounds.symbols.unevaluated import piecewise, replaced
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin, has_margin, largest_margin, max_margin
from simulations.problem import Network, Problem, in_words
from verify.certificates import Rejected, envelope
from verify.checker.exact.decision import CEILING_BITS, Decision, Ruling, cost, decide_at
from verify.checker.problem_setting import ProblemSetting
from verify.prover.clock import Clock, OutOfTime
from verify.results.result import AS_GIVEN, OTHER_DYNAMICS, Certificate, Violation

# JOINED Whether a counterexample turns on γ being any margin of its data, where a reader may have meant the largest.


def on_any_margin(claim: Claim, setting: ProblemSetting, step: int, bits: int) -> str:
    """Sentences that say so, or "" if the same run refutes the claim with the largest margin too."""
    required = (constant for each in claim.assumptions if each.requires for constant in each.constants)
    data, known = setting.problem.data, setting.margin
    if known is None or {gamma, align, pull}.isdisjoint([*claim.parts, *required]):
        return ""
    if (largest := largest_margin(data, known)) == known.gamma:
        return ""
    best = replace(setting, margin=max_margin(data) or known, values={**setting.values, gamma: largest})
    if not best.obstacle(claim) and decide_at(claim, best, step, bits).outcome is Ruling.REFUTED:
        return ""
    ends = (largest.low, largest.high) if isinstance(largest, Enclosed) else (largest,)
    size = " to ".join(dict.fromkeys(f"{float(end):.15g}" for end in ends))
    return (
        f"This turns on γ, which stands for any margin along any w*: here γ = {float(known.gamma):.15g}, and the "
        f"largest is {size}. If you mean the largest, write max_margin."
    )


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


# JOINED Confirming a counterexample that is a run, by taking its steps again in Arb.


_LARGEST_COST = 3600.0
_REWRITING_SECONDS = 10.0  # sympy takes exponential time on nested cases.


class _AsSpelled(Activation):
    """An activation whose slope at a kink is that of the side which its formula includes.

    The first release's certificates took that slope. sympy only chooses between the two one-sided slopes, so a value
    that is neither is never used.
    """

    @cached_property
    def derivative_by_rules(self) -> Expr:
        left, mirrored = (left_slope(tidied(replaced(self.expr, {z: side * z}))) for side in (1, -1))
        right = -replaced(mirrored, {z: -z})
        with Clock(_REWRITING_SECONDS).enforced():
            spelled = self.expr.doit().rewrite([sympy.Abs, sympy.Min, sympy.Max], sympy.Piecewise).diff(z)
        misses = (sympy.Abs(spelled - slope, evaluate=False) for slope in (right, left))
        return piecewise([(right, sympy.Lt(*misses, evaluate=False)), (left, sympy.true)])


def replay_run(claim: Claim, certificate: Certificate) -> list[str]:
    """Confirm a counterexample and return the argument in a few lines, or raise Rejected.

    Nothing stored is trusted: the constants are proved again, and the margin and norms are checked.
    """
    setting = read_setting(claim, certificate)
    try:
        return _confirm(claim, setting, certificate)
    except Rejected as rejection:
        if setting.activation[0].has(sympy.Piecewise):
            with suppress(Rejected, OutOfTime):
                lines = _confirm(claim, read_setting(claim, certificate, _AsSpelled), certificate)
                return ["At a kink, its run takes the slope of the side that the formula includes.", *lines]
        raise rejection


def _confirm(claim: Claim, setting: ProblemSetting, certificate: Certificate) -> list[str]:
    step, bits = certificate["step"], certificate["bits"]
    if not (type(step) is int and type(bits) is int and step >= 0 and 2 <= bits <= CEILING_BITS):
        raise Rejected(f"its step must be a whole number, and its precision at most {CEILING_BITS} bits")
    if cost(setting, step, bits) > _LARGEST_COST:
        raise Rejected("replaying it would take more than the limit of about an hour")
    if setting.assumed:
        raise Rejected(f"its {', '.join(sorted(map(str, setting.assumed)))} cannot be proved for its activation")
    if obstacle := setting.obstacle(claim):
        raise Rejected(obstacle)
    decision = decide_at(claim, setting, step, bits)
    if decision.outcome is Ruling.TOO_CLOSE:
        decision = decide_at(claim, setting, step, 2 * bits)  # Another version of Arb may round less tightly.
    if decision.outcome is not Ruling.REFUTED:
        raise Rejected(f"at step {step} of its run, {decision.outcome.value}")
    for name, side in (("lhs", decision.lhs), ("rhs", decision.rhs)):
        size = max(abs(mpmath.mpf(decision.lhs)), abs(mpmath.mpf(decision.rhs)))
        if not abs(mpmath.mpf(certificate[name]) - mpmath.mpf(side)) <= size * max(1e-9, 10.0 ** (1 - decision.digits)):
            raise Rejected(f"it gives {name} as {certificate[name]}, but that is {side}")
    return [
        *_other_dynamics(setting.dynamics),
        *[f"In this certificate {setting.change_of_variables}."] * setting.is_rescaled,
        "The activation's constants are proved again, and the data's norms and margin are checked exactly.",
        f"After {step:,} exact steps, in {decision.bits}-bit ball arithmetic, every premise holds,",
        f"and the small side is {decision.lhs} while the large side is {decision.rhs}.",
        *filter(None, [on_any_margin(claim, setting, step, decision.bits)]),
    ]


def _other_dynamics(dynamics: Dynamics) -> Iterator[str]:
    if dynamics.other_loss:
        yield f"In its run {dynamics.other_loss}, which takes the place of the logistic loss in L, G and v."
    if dynamics.other_update:
        yield f"In its run {dynamics.other_update}."
