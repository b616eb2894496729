"""Confirming a counterexample that is a run, by taking its steps again in Arb."""

from collections.abc import Iterator
from contextlib import suppress

import mpmath
import sympy
from sympy import Expr

from bounds.activations import Activation, z
from bounds.claim import Claim
from bounds.descent.dynamics import Dynamics
from bounds.slopes import left_slope, tidied
from bounds.symbols.unevaluated import piecewise, replaced
from bounds.threads import cached_property
from verify.certificates.format import Rejected
from verify.checker.exact.any_margin import on_any_margin
from verify.checker.exact.certificate import read_setting
from verify.checker.exact.decision import CEILING_BITS, Ruling, cost, decide_at
from verify.checker.problem_setting import ProblemSetting
from verify.prover.clock import Clock, OutOfTime
from verify.results.result import Certificate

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
