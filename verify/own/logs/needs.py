"""The columns and constants that a claim is made of, and those of them that a log lacks."""

from collections.abc import Container, Iterator

from sympy import Basic

from bounds.claim import Claim, formulas
from bounds.descent.vocabulary import TIME, F, G, L, align, grad_norm, m, pull, q, r, v
from bounds.paper.premises import TWO_POINTS
from bounds.paper.vocabulary import QUANTITIES
from bounds.symbols.operators import OverSamples
from bounds.symbols.quantity import Constant, Defined, Observable
from bounds.text import listed
from verify.checker.setting import Setting

LOGGABLE = (L, r, q, grad_norm, G, F, v, align, pull)

_DECLARABLE = ("stepsize", "n", "rho", "beta", "kappa", "gamma")


def is_measured(expr: Basic) -> bool:
    """Whether it is a quantity with a name that cannot be worked out from others in a log."""
    return isinstance(expr, Observable) or (isinstance(expr, Defined) and isinstance(expr.definition, OverSamples))


def needs_of(claim: Claim) -> list[Basic]:
    """The measured quantities and the constants that it takes to judge a claim."""

    def leaves(expr: Basic) -> Iterator[Basic]:
        if is_measured(expr) or isinstance(expr, Constant | OverSamples):
            yield expr
        else:
            for part in (expr.definition,) if isinstance(expr, Defined) else expr.args:
                yield from leaves(part)

    assumed = (constant for assumption in claim.assumptions for constant in assumption.constants)
    return sorted({*(leaf for expr in formulas(claim) for leaf in leaves(expr)), *assumed} - {TIME}, key=str)


def lacking(claim: Claim, setting: Setting, columns: Container[Basic]) -> str:
    """Why the claim cannot be judged, or "". It names all that is missing, so that one more try is enough."""
    absent = [need for need in needs_of(claim) if need not in columns and need not in setting.values]
    constants = [need.name for need in absent if isinstance(need, Constant)]
    measured = [need for need in absent if not isinstance(need, Constant)]
    if any(
        isinstance(need, OverSamples) or (need in QUANTITIES.values() and need not in LOGGABLE) for need in measured
    ):
        return "It needs the outputs at each sample, which a log does not hold."
    if "max_margin" in constants:
        return "It needs the largest margin of the data, which a log does not show."
    if TWO_POINTS in claim.assumptions:
        return "It is about the paper's two points, and a log does not show its data."
    undeclarable = [name for name in constants if name not in _DECLARABLE]
    if m in setting.values and undeclarable and setting.obstacle(claim):
        return setting.obstacle(claim)
    wanted = [name for name in constants if name in _DECLARABLE]
    if undeclarable:
        wanted += undeclarable if m in setting.values else ["the activation with its width"]
    said = [f"The log has no column {' or '.join(map(str, measured))}."] if measured else []
    if wanted:
        said.append(f"Declare {listed(wanted)}.")
    return " ".join(said) or setting.obstacle(claim)
