"""`sweep`: judging claims on a grid of stepsizes, widths and seeds."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from sympy import Expr

from bounds.activations import Activation
from bounds.catalog import Selection
from bounds.claim import Kind
from bounds.formula.numbers import Number
from simulations.data.dataset import Dataset
from verify.campaign.campaign import Campaign
from verify.campaign.local import local_workers
from verify.checker.problem_setting import ConstantsChoice
from verify.jobs.grid import Grid, Row
from verify.jobs.verdicts import in_order, prove_all
from verify.report.files import save
from verify.report.folder import destination, prepare
from verify.report.tables import csv_text
from verify.results.as_json import from_json
from verify.results.merge import cut_short, merge
from verify.results.progress import Progress
from verify.results.report import Report
from verify.results.result import Result, Verdict
from verify.results.run_summary import RunSummary, Trace
from verify.results.traces import best_trace

TABLE = "sweep.csv"


@dataclass(frozen=True, repr=False)
class SweepReport(Report):
    """The claims merged over the runs, and in `rows` the lines of sweep.csv, as named tuples."""

    rows: tuple[Row, ...] = ()

    def save(self, folder: str | PathLike[str]) -> Path:
        return save(self, folder, {TABLE: csv_text(Row._fields, self.rows).encode(errors="backslashreplace")})


def sweep(
    data: Dataset | Any,
    activation: Activation | Expr | str = "leaky-softplus",
    *,
    width: int | Iterable[int],
    eta: Number | Iterable[Number] | None = None,
    stepsize: Number | Iterable[Number] | None = None,
    seed: int | Iterable[int] = 0,
    steps: int = 1000,
    claims: Selection = (),
    start: Literal["random", "zero"] = "random",
    scale: Number = 1,
    loss: str | Expr = "logistic",
    weight_decay: Number = 0,
    constants: ConstantsChoice = "sharp",
    engine: str = "auto",
    device: str = "cpu",
    spot_check: bool = False,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SweepReport:
    """`check` every combination of the widths, the values of `eta` (or of `stepsize`) and the seeds of the start.

    It takes every core, or `workers` of them, or the Dask cluster at `scheduler`; the result is the same. With `out`,
    each run is saved there as it ends, and the report last, so the same call resumes. Ctrl-C gives a partial report.
    """
    grid = Grid.of(
        data,
        activation,
        eta=eta,
        stepsize=stepsize,
        width=width,
        seed=seed,
        steps=steps,
        claims=claims,
        start=start,
        scale=scale,
        loss=loss,
        weight_decay=weight_decay,
        constants=constants,
        engine=engine,
        device=device,
        spot_check=spot_check,
    )
    report = run_grid(grid, out, workers, scheduler, progress)
    if out is not None:
        report.save(destination(out, report.partial))
    return report


def run_grid(
    grid: Grid, out: str | PathLike[str] | None, workers: int | None, scheduler: str | None, progress: Progress | None
) -> SweepReport:
    """Judge each run of a grid as a task of a campaign, in its group, and merge the results."""
    if out is not None:
        prepare(out)
    groups = {run: group for group in grid.groups() for run in group}
    if scheduler is None:
        # Processes that share one GPU would only take turns on it.
        at_most = len(grid) if workers is not None else 1 if grid.needs_the_gpu else grid.fitting_in_memory
        workers = min(local_workers(workers), at_most, len(set(groups.values())))
    found, show = _Found(grid), progress or (lambda *_: None)
    campaign = Campaign(grid.identity, out, claims=grid.claims, workers=workers, scheduler=scheduler)
    with campaign, suppress(KeyboardInterrupt):
        show("sweep", 0, len(grid))
        tasks = ((run.key, groups[run]) for run in grid)
        for finished in campaign.map(grid.judge, tasks, together=lambda group: [run.key for run in group]):
            found.add(finished.value)
            show("sweep", len(found.runs), len(grid))
    return found.report(progress)


class _Found:
    """The finished runs. Of a claim's traces only the best is kept, as they are most of a run's size."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.claims = grid, {claim.id: claim for claim in grid.claims}
        self.runs: list[tuple[Row, list[Result], RunSummary]] = []
        self.traces: dict[str, Trace | None] = {}

    def add(self, judged: Any) -> None:
        row, results, summary = from_json(judged, self.claims)
        for result in results:
            self.traces[result.claim.id] = best_trace([self.traces.get(result.claim.id), result.trace])
        self.runs.append((Row(*row), [replace(result, trace=None) for result in results], summary))

    def report(self, progress: Progress | None) -> SweepReport:
        grid, summaries = self.grid, tuple(summary for *_, summary in self.runs)
        merged = merge(results for _, results, _ in self.runs) or [
            Result(claim, Verdict.UNTESTED, "No run finished.") for claim in grid.claims if claim.kind is not Kind.REAL
        ]
        traced = [replace(result, trace=self.traces.get(result.claim.id)) for result in merged]
        if (missing := len(grid) - len(self.runs)) and not grid.spot_check:
            traced = [r if r.claim.is_proved else cut_short(r, f"{missing:,} of the runs") for r in traced]
        gamma = float(grid.margin.gamma) if grid.margin else None
        return SweepReport(
            in_order(grid.claims, [*traced, *prove_all(grid.claims, progress)], summaries),
            summaries,
            command="sweep",
            options={
                grid.varies: [str(rate) for rate in grid.rates],
                "width": grid.widths,
                "seeds": grid.seeds,
                **{name: getattr(grid, name) for name in ("steps", "start", "engine", "device")},
                **({} if grid.scale == 1 else {"scale": str(grid.scale)}),
                **({"spot_check": True} if grid.spot_check else {}),
                **grid.dynamics.facts,
            },
            data={name: getattr(grid.data, name) for name in ("name", "notes", "n", "d", "scale")} | {"gamma": gamma},
            partial=len(self.runs) < len(grid),
            reproduce="",
            rows=tuple(row for row, *_ in self.runs),
        )
