"""From a paper's scenarios to settings that are ready to be run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

from bounds.catalog import PAPER, paper_of, papers_of
from bounds.claim import Claim
from bounds.errors import InputError
from bounds.formula.numbers import whole
from bounds.source.scenario import Scenario
from simulations.data.built_in import builtin, is_builtin, separable, two_point
from simulations.data.dataset import Dataset
from simulations.problem import MOST_STEPS
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.witness import in_digits
from verify.jobs.problem import least_budget, problem, setting_for
from verify.results.result import Result, Verdict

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


def on_its_witnesses(claim: Claim, seed: int = 0) -> list[Result]:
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
