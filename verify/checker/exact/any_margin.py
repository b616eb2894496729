"""Whether a counterexample turns on γ being any margin of its data, where a reader may have meant the largest."""

from dataclasses import replace

from bounds.claim import Claim
from bounds.descent.vocabulary import align, gamma, pull
from bounds.symbols.enclosed import Enclosed
from simulations.data.largest_margin import largest_margin
from simulations.data.margin import max_margin
from verify.checker.exact.decision import Ruling, decide_at
from verify.checker.problem_setting import ProblemSetting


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
