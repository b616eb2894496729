"""What a paper adds to the picture of a run: marks on its steps, and further curves."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import sympy
from sympy import Basic, Expr

from bounds.claim import Assumption, Premise, flatten, is_condition, is_fixed
from bounds.descent.vocabulary import L, grad_norm, margin, mean_L, r, stepsize, t
from bounds.errors import InputError
from bounds.symbols.quantity import Quantity, parts
from bounds.symbols.unevaluated import without_floats
from bounds.text import require_line

LAST_RISE = "last rise"
"""The mark that any run may have."""
GAIN = "gain of 1/L"
"""The curve of what a small step adds to 1/L."""


def _formula(given: Any, what: str) -> Basic:
    """A formula or a condition in the vocabulary."""
    expr = given.condition if isinstance(given, Premise) else given
    if not isinstance(expr, Basic):
        raise InputError(f"{what} must be written in the symbols of verify.vocabulary, not as {given!r:.60}.")
    if unknown := [part for part in parts(expr) if isinstance(part, sympy.Symbol) and not isinstance(part, Quantity)]:
        raise InputError(f"{what} has the unknown symbol {unknown[0]}. Take symbols from verify.vocabulary.")
    return without_floats(expr)


@dataclass(frozen=True)
class Mark:
    """A step of a run: the first that meets the condition `at`, or the one that the formula `at` gives.

    It is shown on the runs that meet the assumptions in `given`. The rates of the risk and of the norm are fitted from
    the mark that is `stable`. `meaning` tells the reader of a plot what the step is.
    """

    name: str
    at: Any
    _: KW_ONLY
    label: str = ""
    given: Sequence[Assumption] = ()
    stable: bool = False
    meaning: str = ""

    def __post_init__(self) -> None:
        require_line(self.name, "A mark's name")
        object.__setattr__(self, "at", _formula(self.at, f"The mark {self.name}"))
        object.__setattr__(self, "given", tuple(flatten(self.given)))
        if not all(isinstance(assumption, Assumption) for assumption in self.given):
            raise InputError(f"The mark {self.name} can be given assumptions only. A condition belongs in `at`.")

    @property
    def is_condition(self) -> bool:
        return is_condition(self.at)

    @property
    def level(self) -> Expr | None:
        """The threshold, if the condition is that the risk lies below one that does not move."""
        is_bound = isinstance(self.at, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt)
        return self.at.gts if is_bound and self.at.lts == L and is_fixed(self.at.gts) else None


@dataclass(frozen=True, eq=False)
class Curves:
    """One plot: some formulas along a run, by name. `labels` are what its legend shows in place of the names.

    It starts at the mark `since` on a run that has that mark. `y_label` says what the formulas measure.
    """

    title: str
    formulas: Mapping[str, Expr]
    _: KW_ONLY
    labels: Mapping[str, str] = field(default_factory=dict)
    caption: str = ""
    since: str = ""
    logarithmic: bool = False
    y_label: str = ""

    def __post_init__(self) -> None:
        require_line(self.title, "The title of a plot")
        if not (isinstance(self.formulas, Mapping) and self.formulas):
            raise InputError(f"The plot {self.title!r} needs its formulas by name, as in {{'potential': G}}.")
        formulas = {name: _formula(expr, f"The curve {name}") for name, expr in self.formulas.items()}
        for name, expr in formulas.items():
            require_line(name, "A curve's name")
            if is_condition(expr):
                raise InputError(f"The curve {name} is a condition. Make a Mark of it.")
        object.__setattr__(self, "formulas", formulas)


MARGIN = Curves("The normalized margin", {"margin": margin}, labels={"margin": "γ̄"}, y_label="γ̄ = q/r")
OF_ANY_RUN = (
    Curves("The risk", {"risk": L, "scaled risk": stepsize * t * L, "mean risk": mean_L}, logarithmic=True),
    Curves("The gain", {GAIN: stepsize * (grad_norm / L) ** 2}, logarithmic=True),
    Curves("The norm", {"norm": r}),
    MARGIN,
)
"""The curves that every run has, whatever its paper."""
