"""A run on which a paper's claims are tested, as inert data. `verify.jobs.scenarios` makes a problem of it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from sympy import Expr

from bounds.activations import Activation, Constants
from bounds.formula.numbers import Number
from bounds.text import require_line


@dataclass(frozen=True, eq=False)
class Scenario:
    """One of the runs of `gdverify run`. Its fields are the arguments of `problem` and `check`.

    `data` may also be a function of the seed, ("separable", n, d, margin), ("two-point", margin) or ("points", x, y).
    With eta="accelerated_eta" and no `steps`, the run has the fewest that this stepsize is meant for. A `thorough`
    scenario is run only on request.
    """

    name: str
    purpose: str
    data: Any
    activation: Activation | Expr | str
    width: int | None = None
    eta: Number | None = None
    steps: int | None = None
    constants: Literal["sharp", "paper"] | Constants = "sharp"
    _: KW_ONLY
    stepsize: Number | None = None
    start: Any = "random"
    signs: Sequence[int] | None = None
    scale: Number = 1
    loss: str | Expr = "logistic"
    weight_decay: Number = 0
    thorough: bool = False

    def __post_init__(self) -> None:
        require_line(self.name, "A scenario's name")
