"""`run`, the main job: proofs and derivations, a paper's scenarios, a search, and the small experiments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import product
from typing import NamedTuple

from bounds.catalog import CLAIMS, PAPER, Selection, papers_of, to_judge
from bounds.claim import Claim, Kind
from bounds.descent.dynamics import PLAIN
from bounds.errors import InputError
from bounds.source import Scenario
from simulations.engines import check_device
from simulations.problem import describe
from verify.campaign.pools import Processes
from verify.checker.loop import EngineChecker, deferred_interrupt
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.opinions import joined
from verify.experiments.run_experiment import ON_IMAGES, small
from verify.falsifier import search
from verify.jobs.check import in_order, prove_all
from verify.jobs.derive import Proving, ids_for_a_worker
from verify.jobs.falsify import on_its_witnesses, witnesses_of
from verify.jobs.problem import prepare, scenarios_of
from verify.jobs.referee.citations import proofs_of
from verify.prover.memo import recalling
from verify.report.public import Report
from verify.results.merge import cut_short, merge
from verify.results.proofs import CheckedProof
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary


class _Planned(NamedTuple):
    scenario: Scenario
    setting: ProblemSetting
    steps: int


def run(
    claims: Selection = (),
    *,
    lemmas: Iterable[Claim] = (),
    thorough: bool = False,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Report:
    """Judge the claims, by default all of the built-in paper's. Ctrl-C during descent gives a partial report.

    A `Paper` stands for all its claims. The runs are the scenarios of the claims' paper, or an erratum's witnesses.
    `lemmas` are further claims of your own that these may cite. They are not reported.
    """
    chosen, lemmas = to_judge(claims), list(lemmas)
    check_device(device)
    written = proofs_of(chosen)
    about_runs = [claim for claim in chosen if claim.kind is not Kind.REAL and not witnesses_of(claim)]
    scenarios = scenarios_of(about_runs, thorough) if about_runs else []
    planned = [_Planned(scenario, *prepare(scenario, seed)) for scenario in scenarios]
    _check_standing(about_runs, planned)
    # A claim that is also tested under other dynamics says more than a derivation could show.
    others = [plan.setting for plan in planned if plan.setting.dynamics != PLAIN]
    derivable = [claim for claim in about_runs if all(setting.obstacle(claim) for setting in others)]
    # If a second process derives, it has time to spare for the paper's claims in real variables.
    handed = [c for c in chosen if c.kind is Kind.REAL and c is CLAIMS.get(c.id)] if ids_for_a_worker(derivable) else []
    with closing(Processes(1)) as pool, recalling(not thorough and any(claim.is_built_in for claim in chosen)):
        proving = Proving(pool, [*derivable, *handed], written, [*lemmas, *chosen], seed, thorough)
        unreached = [Judgement(claim, Verdict.UNTESTED, _unreached(claim, planned)) for claim in about_runs]
        proofs = prove_all([claim for claim in chosen if claim not in handed], progress, lemmas)
        with deferred_interrupt() as stop:
            runs = list(_descend(about_runs, planned, device, progress, stop))
        groups = [
            proofs,
            *(on_its_witnesses(claim, seed) for claim in chosen),
            *(results for results, _ in runs),
            unreached,
        ]
        if about_runs and not stop():
            groups.append(search.search_briefly(about_runs, thorough=thorough, seed=seed, progress=progress))
        whole_paper = chosen == list(PAPER) and not stop()
        experiments = small(seed=seed, device=device, progress=progress) if whole_paper else ()
        results = merge(groups)
        if stop():
            results = [r if r.claim.is_proved else cut_short(r, "the work that was interrupted") for r in results]
            results += [Judgement(claim, Verdict.UNTESTED, "The work was interrupted.") for claim in handed]
            checked: tuple[CheckedProof, ...] = ()
        else:
            results, checked = _with_proofs(results, proving, progress)
    summaries = tuple(summary for _, summary in runs)
    return Report(
        in_order(chosen, results, summaries),
        summaries,
        options={"thorough": thorough, "device": device},
        seed=seed,
        experiments=experiments,
        partial=stop(),
        reproduce="",
        proofs=checked,
        left_out=ON_IMAGES if experiments else (),
    )


def _with_proofs(
    ran: Sequence[Judgement], proving: Proving, progress: Progress | None
) -> tuple[list[Judgement], tuple[CheckedProof, ...]]:
    """The verdicts with those of the derivations, and the papers' own proofs, whose lines may settle a claim."""
    derived = {result.claim: result for result in proving.results(progress)}
    of_runs = {result.claim: result for result in ran}
    results = derived | {claim: joined(r, derived[claim]) if claim in derived else r for claim, r in of_runs.items()}
    # That a claim has no derivation may yet change, so the referee is not told that.
    checked = proving.proofs([r if r.proof else of_runs.get(r.claim, r) for r in results.values()], progress)
    for line in (form for proof in checked for each in proof for form in each.with_repairs()):
        so_far = results.get(line.line.claim)
        if so_far and ((line.result.proof and not so_far.proof) or (line.result.violations and not so_far.violations)):
            results[line.line.claim] = line.result
    return list(results.values()), checked


def _check_standing(claims: Sequence[Claim], planned: Sequence[_Planned]) -> None:
    """Refuse a scenario that its own paper is not about. If it were skipped, other runs would give the verdicts."""
    for paper, (scenario, setting, _) in product(papers_of(claims), planned):
        for assumption in paper.standing if any(scenario is own for own in paper.scenarios) else ():
            if reason := setting.unmet(assumption):
                raise InputError(
                    f"Scenario {scenario.name} does not meet its paper's standing assumption {assumption.name}: "
                    f"{reason}. Change the scenario, or the paper's `standing`."
                )


def _unreached(claim: Claim, planned: Sequence[_Planned]) -> str:
    obstacles = [plan.setting.for_claim(claim).obstacle(claim) for plan in planned]
    return f"No run reached it. {obstacles[0]}" if obstacles and all(obstacles) else "No run reached it."


def _descend(
    claims: Sequence[Claim],
    planned: Sequence[_Planned],
    device: str,
    progress: Progress | None,
    stop: Callable[[], bool],
) -> Iterator[tuple[list[Judgement], RunSummary]]:
    """The results and the summary of each scenario that can test one of the claims."""
    for scenario, setting, steps in planned:
        if not all(setting.for_claim(claim).obstacle(claim) for claim in claims):
            name, description = scenario.name, f"{scenario.purpose}: {describe(setting.problem, steps)}"
            yield EngineChecker(claims, setting, name, steps, description).run(
                device=device, progress=progress, stop=stop
            )
        if stop():
            return
