"""`problem`, with the paper's quantities allowed in the stepsize, and the setting of a run of known length."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal

import sympy

from bounds.arithmetic import Balls, Intervals
from bounds.arithmetic.scope import surely_undefined
from bounds.catalog import PAPER, paper_of, papers_of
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
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting, Use, require_room
from verify.falsifier.witness import in_digits
from verify.results.result import Judgement, Verdict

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


# JOINED From a paper's scenarios to settings that are ready to be run.


_MAKERS: dict[str, Callable[..., Dataset]] = {
    "separable": lambda seed, n, d, margin: separable(n, d, margin, seed),
    "two-point": lambda seed, margin: two_point(margin),
    "points": lambda seed, x, y: Dataset("points", x, y),
}
_NOT_OF_THE_PROBLEM = ("name", "purpose", "data", "steps", "constants", "thorough")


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
            steps = least_budget(ProblemSetting.of(posed, scenario.constants, steps=1))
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


def witnesses_of(claim: Claim) -> Sequence[Scenario]:
    """The runs on which a claim is on record as false."""
    return paper_of([claim]).witnesses.get(claim.id, ()) if claim.paper else ()


def on_its_witnesses(claim: Claim, seed: int = 0) -> list[Judgement]:
    """A claim's result on each of its witnesses. One that does not refute it leaves it unresolved."""
    results = []
    for scenario in witnesses_of(claim):
        setting, steps = prepare(scenario, seed)
        (result,), _ = EngineChecker([claim], setting, scenario.name, steps).run()
        if result.verdict is not Verdict.REFUTED:
            detail = f"Its witness {scenario.name} does not refute it. {result.detail}"
            result = replace(result, verdict=Verdict.UNRESOLVED, detail=detail, points=0, topic="")
        inputs = _inputs(setting)
        where, rows = ", ".join(text for _, text in inputs), [*inputs, ("by hand", scenario.purpose)]
        told = (replace(violation, where=where, inputs=rows) for violation in result.violations)
        results.append(replace(result, violations=tuple(told)))
    return results


def _inputs(setting: ProblemSetting) -> list[tuple[str, str]]:
    """All the numbers of a small problem, under headings."""
    posed, stated, margin = setting.problem, setting.constants, setting.margin
    network = posed.network
    groups = {
        "network": {
            "φ(z)": network.activation.expr,
            "a": network.signs,
            "b": None if network.scale == 1 else network.scale,
        },
        "data": {"x": posed.data.x, "y": posed.data.y, "γ": margin and margin.gamma},
        "constants": {"α": stated.alpha, "κ": stated.kappa, "β̃": stated.beta},
        "descent": {"w₀": posed.start, "η": posed.eta if setting.dynamics.rate is None else None},
    }
    rows = [
        (heading, ", ".join(f"{name} = {in_digits(value)}" for name, value in values.items() if value is not None))
        for heading, values in groups.items()
    ]
    return rows + [("dynamics", f"{name} = {text}") for name, text in setting.dynamics.facts.items()]
