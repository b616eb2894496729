"""What derivations are written with: their steps, and the vectors and operators, which a claim may use too."""

from typing import Any

from bounds.derivation import (
    Step,
    assume,
    at_origin,
    attained,
    blocks,
    cases,
    cauchy,
    cite,
    conclude,
    definition,
    establish,
    falls,
    gradient_along,
    have,
    holds,
    induct,
    least,
    lemma,
    reaches,
    square,
    two_samples,
    unreached,
)
from bounds.descent.definitions import (
    a_j,
    comparator,
    direction,
    grad_f,
    grad_L,
    loss_i,
    origin,
    sigma_i,
    step,
    w,
    w_0,
    x_i,
    z_ij,
)
from bounds.symbols.symbolic import (
    DataVector,
    WeightVector,
    after,
    at_sample,
    at_weights,
    block,
    d_phi,
    f_at,
    grad_f_at,
    grad_L_at,
    inner,
    neuron_mean,
    norm,
    phi,
    worst,
)

__all__ = [  # noqa: RUF022 - by topic
    # Steps
    "Step", "have", "conclude", "cite", "assume", "lemma", "cases", "holds", "establish",
    "induct", "reaches", "unreached", "least", "attained", "two_samples",
    "cauchy", "square", "falls", "at_origin", "definition", "gradient_along", "blocks",
    # Vectors, and what belongs to one sample or neuron
    "w", "w_0", "origin", "step", "grad_L", "grad_f", "comparator", "direction", "x_i", "WeightVector", "DataVector",
    "loss_i", "sigma_i", "a_j", "z_ij",
    # Operators
    "inner", "norm", "block", "neuron_mean", "phi", "d_phi", "f_at", "grad_f_at", "grad_L_at",
    "after", "at_weights", "at_sample", "worst",
]  # fmt: skip


def _describe(step: Step, claims: tuple[Any, ...], is_brief: bool) -> str:
    from verify.derivations import preview  # This loads the prover, which a file of claims does not need.

    return preview.describe_briefly(step) if is_brief else preview.describe(step, claims)


Step.describer = _describe
