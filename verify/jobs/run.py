"""`run`, the main job: proofs, the built-in scenarios, a search, and the small experiments."""

from collections.abc import Callable, Iterator, Sequence

from bounds.catalog import CLAIMS, Selection, select
from bounds.claim import Claim, Kind
from simulations.engines import check_device
from simulations.problem import describe
from verify.checker.interrupt import deferred_interrupt
from verify.checker.loop import EngineChecker
from verify.experiments.run_experiment import small
from verify.falsifier import falsify
from verify.jobs.scenarios import SCENARIOS, THOROUGH, Scenario
from verify.jobs.verdicts import in_order, prove_all
from verify.results.merge import merge
from verify.results.progress import Progress
from verify.results.report import Report
from verify.results.result import Result, Verdict
from verify.results.run_summary import RunSummary


def run(
    claims: Selection = (),
    *,
    thorough: bool = False,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Report:
    """Judge the claims, by default all of the paper's. Ctrl-C during descent gives a partial report."""
    chosen = select(claims)
    check_device(device)
    about_runs = [claim for claim in chosen if claim.kind is not Kind.REAL]
    groups = [prove_all(chosen, progress), [Result(c, Verdict.UNTESTED, "No run reached it.") for c in about_runs]]
    with deferred_interrupt() as stop:
        scenarios = (*SCENARIOS, *THOROUGH) if thorough else SCENARIOS
        runs = list(_descend(about_runs, scenarios, seed, device, progress, stop))
    groups[1:1] = [results for results, _ in runs]
    summaries = tuple(summary for _, summary in runs)
    if about_runs and not stop():
        groups.append(falsify.search_briefly(about_runs, thorough=thorough, seed=seed, progress=progress))
    whole_paper = chosen == list(CLAIMS.values()) and not stop()
    return Report(
        in_order(chosen, merge(groups), summaries),
        summaries,
        options={"thorough": thorough, "device": device},
        seed=seed,
        experiments=small(seed=seed, device=device, progress=progress) if whole_paper else (),
        partial=stop(),
        reproduce="",
    )


def _descend(
    claims: Sequence[Claim],
    scenarios: Sequence[Scenario],
    seed: int,
    device: str,
    progress: Progress | None,
    stop: Callable[[], bool],
) -> Iterator[tuple[list[Result], RunSummary]]:
    """The results and the summary of each scenario that can test one of the claims."""
    for scenario in scenarios if claims else ():
        setting, steps = scenario.prepare(seed)
        if not all(map(setting.obstacle, claims)):
            name, description = scenario.name, f"{scenario.purpose}: {describe(setting.problem, steps)}"
            yield EngineChecker(claims, setting, name, steps, description).run(
                device=device, progress=progress, stop=stop
            )
        if stop():
            return
