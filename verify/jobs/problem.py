"""From a user's arguments or a paper's scenario to a run that is ready to start.

`problem` allows the paper's quantities in the stepsize, and `setting_for` examines a problem for a run of known length.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal

import sympy

from bounds.arithmetic import Balls, Intervals
from bounds.arithmetic.scope import surely_undefined
from bounds.catalog import PAPER, papers_of
from bounds.claim import Claim
from bounds.descent.dynamics import BUDGET, PLAIN
from bounds.descent.vocabulary import TIME, L, align, b, pull, r, r_0, rescaled
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.parser import whole
from bounds.paper.claims.acceleration import accelerated_eta, least_T
from bounds.source import Scenario
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import replaced
from bounds.values import NAMED
from simulations import problem as plain
from simulations.data.built_in import builtin, is_builtin, separable, two_point
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin
from simulations.problem import MOST_STEPS, Problem
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting, Use, require_room

# A claim reads the budget as t. It also speaks of the rescaled network, whose η is b² times the problem's.
_ACCELERATED = Defined(accelerated_eta.name, rescaled(replaced(accelerated_eta.definition, {TIME: BUDGET}), b) / b**2)

APPENDIX_D = {each: rescaled(each, b) for each in NAMED.values() if isinstance(each, Defined) and b in parts(each)}
"""Names such as eta_b undo the paper's change of variables. These are their formulas where none was made."""

_MAKERS: dict[str, Callable[..., Dataset]] = {
    "separable": lambda seed, n, d, margin: separable(n, d, margin, seed),
    "two-point": lambda seed, margin: two_point(margin),
    "points": lambda seed, x, y: Dataset("points", x, y),
}
_NOT_OF_THE_PROBLEM = ("name", "purpose", "data", "steps", "constants", "thorough")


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
    if posed.stepsize.has(_ACCELERATED) and steps < (needed := _least_budget(setting)):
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


def _least_budget(setting: ProblemSetting) -> int:
    """The least number of steps that Corollary 4.2 asks for, or one more if 256 bits cannot tell."""
    start = setting.rescaled.iterate(Balls(256), setting.problem.start, 0)
    budget = start.value(replaced(least_T.definition.args[0], {r_0: r}))
    with start.arithmetic.active():
        return int(budget.ravel()[0].upper().ceil().unique_fmpz())


def scenarios_of(claims: Iterable[Claim], thorough: bool = False) -> list[Scenario]:
    """The scenarios of the claims' papers. Those of the built-in paper serve where there are none."""
    listed = [scenario for paper in papers_of(claims) for scenario in paper.scenarios] or PAPER.scenarios
    return [scenario for scenario in listed if thorough or not scenario.thorough]


def prepare(scenario: Scenario, seed: int) -> tuple[ProblemSetting, int]:
    """The setting of a scenario's run, and its number of steps."""
    options = {f.name: getattr(scenario, f.name) for f in fields(scenario) if f.name not in _NOT_OF_THE_PROBLEM}
    try:
        posed = problem(_data(scenario.data, seed), **options, seed=seed)
        if scenario.steps is None and scenario.eta == "accelerated_eta":
            steps = _least_budget(ProblemSetting.of(posed, scenario.constants, steps=1))
        else:
            steps = whole(scenario.steps, "The number of steps", 1, MOST_STEPS)
        return setting_for(posed, steps, scenario.constants), steps
    except InputError as error:
        raise InputError(f"Scenario {scenario.name}: {error}") from None


def _data(given: Any, seed: int) -> Any:
    if isinstance(given, str) and is_builtin(given):
        return builtin(given, seed)
    if not (isinstance(given, tuple) and given and isinstance(given[0], str)):
        return given(seed) if callable(given) else given
    try:
        return _MAKERS[given[0]](seed, *given[1:])
    except (KeyError, TypeError):
        forms = "('separable', n, d, margin), ('two-point', margin) or ('points', x, y)"
        raise InputError(f"Write {forms}, not {given!r:.60}.") from None
