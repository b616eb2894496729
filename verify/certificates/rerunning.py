"""Confirming a counterexample that is a run, by taking its steps again in Arb."""

import mpmath

from bounds.claim import Claim
from verify.certificates.format import Rejected
from verify.certificates.runs import read_setting
from verify.checker.exact import CEILING_BITS, Outcome, cost, decide_at
from verify.results import Certificate

_LARGEST_COST = 3600.0


def replay_run(claim: Claim, certificate: Certificate) -> list[str]:
    """Nothing stored is trusted: the constants are proved again, and the margin and norms are checked."""
    setting, step, bits = read_setting(claim, certificate), certificate["step"], certificate["bits"]
    if not (type(step) is int and type(bits) is int and step >= 0 and 2 <= bits <= CEILING_BITS):
        raise Rejected(f"its step must be a whole number, and its precision at most {CEILING_BITS} bits")
    if cost(setting, step, bits) > _LARGEST_COST:
        raise Rejected("replaying it would take more than the limit of about an hour")
    if setting.assumed:
        raise Rejected(f"its {', '.join(sorted(map(str, setting.assumed)))} cannot be proved for its activation")
    if obstacle := setting.obstacle(claim):
        raise Rejected(obstacle)
    decision = decide_at(claim, setting, step, bits)
    if decision.outcome is Outcome.TOO_CLOSE:
        decision = decide_at(claim, setting, step, 2 * bits)  # Another version of Arb may round less tightly.
    if decision.outcome is not Outcome.REFUTED:
        raise Rejected(f"at step {step} of its run, {decision.outcome.value}")
    for name, side in (("lhs", decision.lhs), ("rhs", decision.rhs)):
        size = max(abs(mpmath.mpf(decision.lhs)), abs(mpmath.mpf(decision.rhs)))
        if not abs(mpmath.mpf(certificate[name]) - mpmath.mpf(side)) <= size * 1e-9:
            raise Rejected(f"it gives {name} as {certificate[name]}, but that is {side}")
    return [
        "The activation's constants are proved again, and the data's norms and margin are checked exactly.",
        f"After {step:,} exact steps, in {decision.bits}-bit ball arithmetic, every premise holds,",
        f"and the small side is {decision.lhs} while the large side is {decision.rhs}.",
    ]
