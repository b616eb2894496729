"""`problem`, with the paper's quantities allowed in the stepsize, and the setting of a run of known length."""

from collections.abc import Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal

import sympy

from bounds.arithmetic import Balls, Intervals
from bounds.arithmetic.domain import surely_undefined
from bounds.descent.dynamics import BUDGET, PLAIN
from bounds.descent.rescaling import rescaled
from bounds.descent.vocabulary import TIME, L, align, b, pull, r, r_0
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.paper.claims.acceleration import accelerated_eta, least_T
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import replaced
from bounds.values.given import NAMED
from simulations import problem as plain
from simulations.data.margin import Margin
from simulations.problem import Problem
from verify.checker.memory import require_room
from verify.checker.needs import Use
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting

# A claim reads the budget as t. It also speaks of the rescaled network, whose η is b² times the problem's.
_ACCELERATED = Defined(accelerated_eta.name, rescaled(replaced(accelerated_eta.definition, {TIME: BUDGET}), b) / b**2)

APPENDIX_D = {each: rescaled(each, b) for each in NAMED.values() if isinstance(each, Defined) and b in parts(each)}
"""Names such as eta_b undo the paper's change of variables. These are their formulas where none was made."""


def read_stepsize(given: Any) -> Any:
    """A stepsize or η as a formula if it mentions any quantity, and otherwise as it was given."""
    read = parse(given, {**NAMED, BUDGET.name: BUDGET}) if isinstance(given, str) else given
    if isinstance(read, sympy.Basic) and not isinstance(read, sympy.Expr):
        raise InputError(f"A stepsize is a number or a formula, not a condition such as {unparse(read)}.")
    is_formula = isinstance(read, sympy.Expr) and read.free_symbols
    return replaced(read, {**APPENDIX_D, accelerated_eta: _ACCELERATED}) if is_formula else given


if TYPE_CHECKING:
    problem = plain.problem
else:

    @wraps(plain.problem, assigned=("__doc__",))
    def problem(*args: Any, **kwargs: Any) -> Problem:
        rates = {name: read_stepsize(kwargs[name]) for name in ("eta", "stepsize") if name in kwargs}
        return plain.problem(*args, **kwargs | rates)


def setting_for(
    posed: Problem,
    steps: int,
    constants: ConstantsChoice = "sharp",
    margin: Margin | Literal["solve"] | None = "solve",
    uses: Sequence[Use] | None = None,
) -> ProblemSetting:
    """The setting of a run of so many steps. With `accelerated_eta`, they must be enough for Corollary 4.2.

    `uses` are the claims and formulas that it is for, if they are known. They may spare the search for the margin.
    """
    if not isinstance(posed, Problem):
        raise InputError("The first argument is a Problem. Make one with verify.problem(data, activation, ...).")
    require_room(posed, uses or ())
    setting = ProblemSetting.of(posed, constants, margin=margin, steps=steps, uses=uses)
    if posed.stepsize.has(_ACCELERATED) and steps < (needed := least_budget(setting)):
        raise InputError(
            f"accelerated_eta is the stepsize of Corollary 4.2, which needs at least {needed:,} steps on this problem, "
            f"not {steps:,}."
        )
    check_the_start(setting)
    return setting


def check_the_start(setting: ProblemSetting) -> None:
    """Refuse dynamics that cannot take their first step."""
    if setting.dynamics == PLAIN:
        return
    start, rate = setting.iterate(Intervals(), setting.problem.start, 0), setting.problem.stepsize
    if setting.margin is None and rate.has(align, pull):
        raise InputError("The stepsize needs the direction w*, and no plane through 0 is known to separate the data.")
    with start.arithmetic.active():
        if surely_undefined(start, L).all():
            raise InputError(
                f"The loss {setting.dynamics.loss.name} has no value at the start. It needs one at every z."
            )
        if surely_undefined(start, rate).all() or start.truth(sympy.Gt(rate, 0, evaluate=False)).no.all():
            raise InputError(f"The stepsize {unparse(rate)} must be a positive number at the start, where t = 0.")


def least_budget(setting: ProblemSetting) -> int:
    """The least number of steps that Corollary 4.2 asks for, or one more if 256 bits cannot tell."""
    start = setting.rescaled.iterate(Balls(256), setting.problem.start, 0)
    budget = start.value(replaced(least_T.definition.args[0], {r_0: r}))
    with start.arithmetic.active():
        return int(budget.ravel()[0].upper().ceil().unique_fmpz())
