"""`check`: judging claims on one problem of the user's. The last steps, from results to verdicts, serve every job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bounds.catalog import Selection, about_descent, paper_of
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from bounds.formula.parser import whole
from simulations.engines import choose
from simulations.problem import MOST_STEPS, Problem, describe
from verify.checker.loop import EngineChecker, deferred_interrupt
from verify.checker.problem_setting import ConstantsChoice
from verify.derivations.opinions import cross_checked
from verify.jobs.problem import setting_for
from verify.jobs.trajectory import Quantities, columns_of, frame_of, tracker_for
from verify.report.public import Report
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import Fit, RunSummary, fitted, why_not_minus_one

if TYPE_CHECKING:
    import pandas as pd

_DATA_FACTS = ("n", "d", "scale", "gamma")


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    """The report on one run, with the `trajectory` of what was to be recorded, if anything was."""

    trajectory: "pd.DataFrame | None" = field(default=None, compare=False)

    def save(self, folder: str | PathLike[str]) -> Path:
        from verify.report.files import save, trajectory_files

        extra = {} if self.trajectory is None else trajectory_files(self.trajectory, self.runs[0].description)
        return save(self, folder, extra)


def check(
    problem: Problem,
    steps: int,
    claims: Selection = (),
    *,
    constants: ConstantsChoice = "sharp",
    engine: str = "auto",
    device: str = "cpu",
    record: Quantities = (),
    every: int | str = 1,
    spot_check: bool = False,
    progress: Progress | None = None,
) -> CheckReport:
    """Run gradient descent and judge the claims on it: by default, all of the paper's that are about descent.

    `constants` is "sharp", "paper", or the activation's `Constants` as you declare them; those that cannot be
    proved are marked assumed. `record` and `every` keep a `trajectory` of the same run, which is saved with the report.
    With `spot_check`, your own claims may be held although some steps were not judged, as the paper's proved ones are.
    Ctrl-C gives a partial report of the steps done.
    """
    steps, chosen = whole(steps, "The number of steps", 1, MOST_STEPS), about_descent(claims)
    known = [part for claim in chosen for part in claim.parts]
    columns = {} if record in ((), []) else columns_of(record, known)
    if None in columns.values():
        raise InputError("The weights do not fit in a table. Get them from verify.trajectory.")
    setting = setting_for(problem, steps, constants, uses=(*chosen, *columns.values()))
    problem, name = setting.problem, problem.data.name
    chosen_engine = choose([problem], steps, device, engine)
    tracker = tracker_for(setting, steps, columns, every) if columns else None
    with deferred_interrupt() as stop:
        checker = EngineChecker(chosen, setting, name, steps, describe(problem, steps), spot_check)
        results, summary = checker.run(engine=engine, device=device, progress=progress, stop=stop, tracker=tracker)
    return CheckReport(
        in_order(chosen, [*results, *prove_all(chosen, progress)], [summary]),
        (summary,),
        command="check",
        options={
            "steps": steps,
            "engine": chosen_engine,
            "device": device,
            **({"spot_check": True} if spot_check else {}),
        },
        data={"name": name, "notes": list(problem.data.notes), **{key: setting.facts[key] for key in _DATA_FACTS}},
        partial=stop(),
        reproduce="",
        trajectory=frame_of(tracker) if tracker else None,
    )


def in_order(
    claims: Sequence[Claim], results: Iterable[Judgement], runs: Sequence[RunSummary]
) -> tuple[Judgement, ...]:
    """The results in the order of the claims, with a fitted rate beside each verdict on a rate.

    A refutation of a claim that is derived does not pass as one.
    """
    by_id = {result.claim.id: result for result in cross_checked(list(results))}
    return tuple(_with_rate(by_id[claim.id], runs) for claim in claims)


def prove_all(
    claims: Sequence[Claim], progress: Progress | None = None, lemmas: Sequence[Claim] = ()
) -> list[Judgement]:
    """The verdicts on those of the claims that are in real variables. They may cite each other and the `lemmas`."""
    real, results = [claim for claim in claims if claim.kind is Kind.REAL], []
    for done, claim in enumerate(real):
        # Most checks have no such claim, and need not load the prover.
        from verify.derivations.derive import Deriver
        from verify.derivations.real import judge

        if progress:
            progress(f"proving {claim.id}", done, len(real))
        results.append(judge(claim, Deriver([*lemmas, *claims])))
    return results


def _with_rate(result: Judgement, runs: Sequence[RunSummary]) -> Judgement:
    """Put the fit with the longest window beside the verdict on a rate."""
    quantity = paper_of([result.claim]).rates.get(result.claim.id) if result.claim.paper else None
    if quantity is None or result.verdict not in (Verdict.HELD, Verdict.PROVED):
        return result
    fits = [(fit, run) for run in runs for fit in run.fits if fit.quantity == quantity and fit.value is not None]
    if not fits:
        return replace(result, detail=f"{result.detail} {fitted(Fit(quantity))}")
    fit, run = max(fits, key=lambda found: found[0].window[1] / max(found[0].window[0], abs(found[0].offset)))
    return replace(result, detail=f"{result.detail} {fitted(fit, run.name)} {why_not_minus_one(fit)}".rstrip())
