"""Counterexamples that are runs: written as JSON, read back, and confirmed by taking their steps again in Arb.

A certificate has exact data, weights and stepsize, and the step at which the claim fails, counted from those weights.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import Expr

from bounds.activations import ACTIVATIONS, Activation, Constants, z
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import MEASURED, PLAIN, Dynamics
from bounds.descent.vocabulary import TIME, gamma
from bounds.formula import parse, unparse
from bounds.formula.parser import exact
from bounds.slopes import left_slope, tidied
from bounds.symbols.quantity import Enclosed, Free
from bounds.symbols.unevaluated import piecewise, replaced
from bounds.text import about, counted, listed
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin, has_margin, largest_margin, max_margin
from simulations.problem import Network, Problem, in_words
from verify.certificates import Rejected, envelope
from verify.checker.exact.decision import CEILING_BITS, Decision, Ruling, cost, decide_at
from verify.checker.problem_setting import OF_THE_MARGIN, ProblemSetting
from verify.results.result import Certificate, Violation, start_in_words

MOST_NUMBERS = 50_000
"""The most data and weights that a counterexample's script will hold."""

_LARGEST_COST = 3600.0


def run_violation(
    claim: Claim, setting: ProblemSetting, step: int, decision: Decision, scenario: str, origin: int = 0
) -> Violation:
    """The violation, with its certificate, for a refutation that `decide` has reached.

    The setting starts from the weights that the scenario had at the step `origin`.
    """
    problem = setting.problem
    assert decision.outcome is Ruling.REFUTED and not setting.assumed_by(claim)
    inputs = _write_setting(claim, setting) | ({"origin": origin} if origin else {})
    certificate = envelope("run", claim, **inputs, step=step, bits=decision.bits, lhs=decision.lhs, rhs=decision.rhs)
    where = (
        f"n = {problem.data.n}, d = {problem.data.d}, m = {problem.network.width}, "
        f"{problem.network.activation.name}, {in_words(problem, 'stepsize')}"
    )
    note = _on_any_margin(claim, setting, step, decision.bits)
    found = Violation(scenario, origin + step, decision.lhs, decision.rhs, where, certificate, decision.conclusion)
    return replace(found, note=note, exact=decision.exact)


def replay_run(claim: Claim, certificate: Certificate) -> list[str]:
    """Confirm a counterexample and return the argument in a few lines, or raise Rejected.

    Nothing stored is trusted: the constants are proved again, and the margin and norms are checked.
    """
    setting = read_setting(claim, certificate)
    step, bits = certificate["step"], certificate["bits"]
    if not (type(step) is int and type(bits) is int and step >= 0 and 2 <= bits <= CEILING_BITS):
        raise Rejected(f"its step must be a whole number, and its precision at most {CEILING_BITS} bits")
    if not (type(origin := certificate.get("origin", 0)) is int and origin >= 0):
        raise Rejected("the step from which it has its weights must be a whole number")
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
    small, large = map(about, (decision.lhs, decision.rhs), decision.exact)
    where = f"After {counted(step, 'exact step')} from its stored weights" if step else "At its stored weights"
    return [
        *_conventions(setting),
        *[start_in_words(origin, step)] * bool(origin),
        "The activation's constants are proved again, and the data's norms and margin are checked exactly.",
        f"{where}, in {decision.bits}-bit ball arithmetic, every premise holds,",
        f"and the small side is {small} while the large side is {large}.",
        *filter(None, [_on_any_margin(claim, setting, step, decision.bits)]),
    ]


def _conventions(setting: ProblemSetting) -> Iterator[str]:
    """A sentence for each way in which a run is not plain descent on the network as it was given."""
    activation, dynamics = setting.problem.network.activation, setting.dynamics
    if isinstance(activation, _WithRightSlopes):
        yield f"At z = {listed(map(unparse, activation.kinks))} its run takes the slope on the right, and not the left."
    if dynamics.other_loss:
        yield f"In its run {dynamics.other_loss}, which takes the place of the logistic loss in L, G and v."
    if dynamics.other_update:
        yield f"In its run {dynamics.other_update}."
    if setting.is_rescaled:
        yield f"In this certificate {setting.change_of_variables}."


def _on_any_margin(claim: Claim, setting: ProblemSetting, step: int, bits: int) -> str:
    """A warning if a counterexample turns on γ being any margin, where a reader may have meant the largest.

    It is "" if the same run refutes the claim with the largest margin too.
    """
    required = (constant for each in claim.assumptions if each.requires for constant in each.constants)
    data, known = setting.problem.data, setting.margin
    if known is None or (OF_THE_MARGIN - {symbols.max_margin}).isdisjoint([*claim.parts, *required]):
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


def _write_setting(claim: Claim, setting: ProblemSetting) -> dict[str, Any]:
    data, network, margin = setting.problem.data, setting.problem.network, setting.margin
    dynamics, is_plain = setting.dynamics, setting.dynamics == PLAIN
    assert not dynamics.rule
    proved = replace(setting.constants, **dict.fromkeys(setting.unproved))
    return {
        "data": {
            "name": data.name,
            "x": _hex(data.x) if data.exact is None else [list(map(unparse, row)) for row in data.exact],
            "y": [int(label) for label in data.y],
        },
        "activation": {"name": network.activation.name, "expr": unparse(network.activation.expr)},
        "right_slope_at": [],
        "signs": list(network.signs),
        "scale": unparse(network.scale),
        "stepsize": unparse(setting.problem.stepsize),
        "loss": None if is_plain else unparse(dynamics.loss.expr),
        "weight_decay": None if is_plain else unparse(dynamics.decay),
        "as_given": not setting.is_rescaled,
        "start": _hex(setting.problem.start),
        "constants": {name: None if value is None else unparse(value) for name, value in vars(proved).items()},
        "margin": margin and {"direction": _hex(margin.direction), "gamma": unparse(margin.gamma)},
        "free": {
            p.name: unparse(setting.values[p]) for p in claim.parts if isinstance(p, Free) and p in setting.values
        },
    }


def read_setting(claim: Claim, stored: Mapping[str, Any]) -> ProblemSetting:
    """The setting that a certificate stores. Its margin is checked, and its constants are proved again."""
    data = _read_data(stored["data"])
    network = Network(_read_activation(stored), tuple(stored["signs"]), _number(stored["scale"]))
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
    return setting if stored["as_given"] is True else setting.rescaled


def _read_activation(stored: Mapping[str, Any]) -> Activation:
    name, text = str(stored["activation"]["name"]), stored["activation"]["expr"]
    if kinks := tuple(map(_number, stored["right_slope_at"])):
        return _WithRightSlopes(name, parse(text, {"z": z}), kinks=kinks)
    if (built_in := ACTIVATIONS.get(name)) and unparse(built_in.expr) == text:
        return built_in  # A user's assumption may compare it with the built-in value.
    return Activation(name, parse(text, {"z": z}))


@dataclass(frozen=True)
class _WithRightSlopes(Activation):
    """An activation whose slope at some `kinks` is that on their right."""

    kinks: tuple[Expr, ...] = ()

    @cached_property
    def derivative_by_rules(self) -> Expr:
        left, mirrored = (left_slope(tidied(replaced(self.expr, {z: side * z}))) for side in (1, -1))
        right = -replaced(mirrored, {z: -z})
        return piecewise([*((right, sympy.Eq(z, kink, evaluate=False)) for kink in self.kinks), (left, sympy.true)])


def _read_dynamics(stored: Mapping[str, Any]) -> tuple[sympy.Expr, Dynamics]:
    """The stepsize, and the rest of the dynamics."""
    if stored["loss"] is None and stored["weight_decay"] is None:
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
