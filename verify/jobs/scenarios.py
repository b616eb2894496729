"""From a paper's scenarios to settings that are ready to be run."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

from bounds.catalog import PAPER, papers_of
from bounds.claim import Claim
from bounds.errors import InputError
from bounds.formula.numbers import whole
from bounds.source.scenario import Scenario
from simulations.data.built_in import builtin, is_builtin, separable, two_point
from simulations.data.dataset import Dataset
from simulations.problem import MOST_STEPS
from verify.checker.problem_setting import ProblemSetting
from verify.jobs.problem import least_budget, problem, setting_for

_MAKERS: dict[str, Callable[..., Dataset]] = {
    "separable": lambda seed, n, d, margin: separable(n, d, margin, seed),
    "two-point": lambda seed, margin: two_point(margin),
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
        raise InputError(f"Write ('separable', n, d, margin) or ('two-point', margin), not {given!r:.60}.") from None
