"""What the scenarios and the search need of the unknown constant of a claim about descent."""

from functools import partial

from bounds.claim import Claim
from bounds.formula.parser import whole
from bounds.text import counted
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.needed_constant import Need, answer
from verify.falsifier.regime import Regime
from verify.falsifier.search import MOST_TRIALS
from verify.falsifier.unknown_constant import Unknown
from verify.jobs.problem import prepare, scenarios_of
from verify.prover.clock import Clock
from verify.results.constants import NeededConstant
from verify.results.report import Progress
from verify.results.result import Judgement

TRIALS = 40


def needed_constant(
    claim: Claim, name: str, regime: Regime, trials: int | None, seed: int, timeout: float, progress: Progress | None
) -> NeededConstant:
    """Search first, since small problems are cheap and demand the most, and then run the scenarios of the regime."""
    count = TRIALS if trials is None else whole(trials, "The number of trials", 1, MOST_TRIALS)
    seed, show = whole(seed, "The seed", 0, 2**128), progress or (lambda *_: None)
    need = Need(Unknown.of(claim, name), regime, Clock(timeout).seconds)
    scenarios, runs = scenarios_of([claim]), 0
    show(f"searching {claim.id}", 0, 1 + len(scenarios))
    for test in need.searches(seed, count):
        need.heed(test)
        if need.is_settled:
            return answer(need, "the search")
    for index, scenario in enumerate(scenarios):
        show(scenario.name, 1 + index, 1 + len(scenarios))
        setting, steps = prepare(scenario, seed)
        if regime.admits(setting.problem) and not setting.obstacle(claim) and not need.is_settled:
            need.heed(partial(_run, setting, scenario.name, steps))
            runs += 1
    return answer(need, f"a search of {counted(count, 'trial')} and {counted(runs, 'scenario')}")


def _run(setting: ProblemSetting, name: str, steps: int, claim: Claim) -> Judgement:
    (result,), _ = EngineChecker([claim], setting, name, steps).run()
    return result
