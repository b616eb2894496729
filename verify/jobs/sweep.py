"""`sweep`: judging claims on a grid of stepsizes, widths and seeds, with a row of sweep.csv for each run.

Each run is a task of a campaign. Runs of one width descend together in groups, which share the cost of a step.
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import islice, product
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from sympy import Expr

from bounds.activations import Activation
from bounds.catalog import Selection, about_descent
from bounds.claim import Claim, Kind
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.formula.parser import Number, positive, whole
from bounds.source import LAST_RISE
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from simulations.data.load import load
from simulations.data.margin import Margin
from simulations.engines import choose, plan
from simulations.engines.batch import NUMPY, Shape, step_seconds
from simulations.engines.chunk import Column
from simulations.problem import MOST_ENTRIES, MOST_STEPS, Problem, describe
from verify.campaign.campaign import Campaign
from verify.campaign.fingerprint import fingerprint
from verify.campaign.pools import local_workers
from verify.checker.loop import EngineChecker, descend_checked
from verify.checker.problem_setting import ConstantsChoice, Use, needed_bytes, usable_bytes
from verify.jobs.check import in_order, prove_all
from verify.jobs.problem import problem, read_stepsize, setting_for
from verify.report.files import save
from verify.report.folder import destination, prepare
from verify.report.public import Report
from verify.report.tables import csv_text
from verify.results.as_json import from_json, to_json
from verify.results.merge import cut_short, merge
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary, Trace, best_trace

_MOST_RUNS = 10_000
_MOST_ON_A_CORE, _GROUP_SECONDS = 8, 2.0
_MOST_ON_A_GPU, _ENTRIES_ON_A_GPU = 64, 2_500_000

_Value = TypeVar("_Value")


class SweepRow(NamedTuple):
    """A line of sweep.csv. None marks what did not happen, or could not be measured.

    The last rise is censored if the run may have ended before its oscillation did: it overflowed, or it rose in the
    second half of its steps and did not meet S4.
    """

    run: str
    data: str
    activation: str
    eta: float | None
    stepsize: float | None
    width: int
    seed: int
    steps: int
    overflowed: bool
    log10_risk: float | None
    norm: float | None
    least_margin: float | None
    last_rise: int | None
    s4: int | None
    s5: int | None
    tau: float | None
    exponent: float | None
    exponent_uncertainty: float | None
    held: int
    refuted: int
    unresolved: int
    untested: int
    refuted_claims: str
    unresolved_claims: str
    s5_two_layer: int | None
    last_rise_censored: bool


@dataclass(frozen=True, repr=False)
class SweepReport(Report):
    """The claims merged over the runs, and in `rows` the lines of sweep.csv, as named tuples."""

    rows: tuple[SweepRow, ...] = ()

    def save(self, folder: str | PathLike[str]) -> Path:
        return save(
            self, folder, {"sweep.csv": csv_text(SweepRow._fields, self.rows).encode(errors="backslashreplace")}
        )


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


class GridPoint(NamedTuple):
    """One point of a grid.

    `rate` is η or η̃, whichever the grid varies. A formula is kept as text, which reaches a worker as it was written.
    """

    rate: Expr | str
    width: int
    seed: int

    @property
    def key(self) -> str:
        """Its name among the tasks of a campaign."""
        return str(tuple(self))


@dataclass(frozen=True, eq=False)
class Grid:
    """The runs of a sweep, and all that they share.

    Make one with `of`, which checks it. `varies` says what the `rates` are.
    """

    data: Dataset
    activation: Activation
    varies: Literal["eta", "stepsize"]
    rates: tuple[Expr | str, ...]
    widths: tuple[int, ...]
    seeds: tuple[int, ...]
    steps: int
    claims: tuple[Claim, ...]
    start: Literal["random", "zero"]
    scale: Expr
    constants: ConstantsChoice
    engine: str
    device: str
    dynamics: Dynamics = PLAIN
    spot_check: bool = False
    margin: Margin | None = None

    @staticmethod
    def of(
        data: Any,
        activation: Activation | Expr | str,
        *,
        eta: Number | Iterable[Number] | None,
        stepsize: Number | Iterable[Number] | None,
        width: int | Iterable[int],
        seed: int | Iterable[int],
        steps: int,
        claims: Selection,
        start: Literal["random", "zero"],
        scale: Number,
        constants: ConstantsChoice,
        engine: str,
        device: str,
        loss: str | Expr = "logistic",
        weight_decay: Number = 0,
        spot_check: bool = False,
    ) -> "Grid":
        if (eta is None) == (stepsize is None):
            raise InputError("Give either eta (η) or stepsize (η̃ = mη), and not both.")
        varies: Literal["eta", "stepsize"] = "stepsize" if eta is None else "eta"
        rates = _axis(stepsize if eta is None else eta, varies, lambda rate: _rate(rate, f"Each {varies}"))
        widths = _axis(width, "width", lambda m: whole(m, "Each width", 1, MOST_ENTRIES))
        seeds = _axis(seed, "seed", lambda seed: whole(seed, "Each seed", 0, 2**63 - 1))
        if len(rates) * len(widths) * len(seeds) > _MOST_RUNS:
            raise InputError(f"The grid has more than {_MOST_RUNS:,} runs, the limit. Split it into several sweeps.")
        if not isinstance(start, str):
            raise InputError("The start of a sweep is 'random' or 'zero'. For an array of your own, use check.")
        if start == "zero" and len(seeds) > 1:
            raise InputError("From the zero start every seed gives the same run. Give one seed, or a random start.")
        data = data if isinstance(data, Dataset) else load(data)
        network = problem(data, activation, width=max(widths), stepsize=1, start=start, scale=scale).network
        steps = whole(steps, "The number of steps", 1, MOST_STEPS)
        grid = Grid(
            *(data, network.activation, varies, rates, widths, seeds, steps, tuple(about_descent(claims))),
            *(start, network.scale, constants, engine, device, Dynamics.of(loss, weight_decay), bool(spot_check)),
        )
        # The limits on a number are met everywhere if they are met at the ends of each axis.
        numbers = sorted(rate for rate in rates if not isinstance(rate, str))
        for rate in dict.fromkeys([*numbers[:1], *numbers[-1:], *(rate for rate in rates if isinstance(rate, str))]):
            setting = setting_for(
                grid.problem(GridPoint(rate, max(widths), seeds[0])), steps, constants, uses=grid.uses
            )
            choose([setting.problem], steps, device, engine)
        return replace(grid, margin=setting.margin)

    def __len__(self) -> int:
        return len(self.rates) * len(self.widths) * len(self.seeds)

    def __iter__(self) -> Iterator[GridPoint]:
        return map(GridPoint._make, product(self.rates, self.widths, self.seeds))

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the results depend on, by which a saved campaign is known."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        del given["dynamics"], given["margin"], given["spot_check"]
        given |= {"spot_check": True} if self.spot_check else {}
        given |= self.dynamics.facts  # Plain descent has none, so the campaigns saved without them are still known.
        given["values of " + given.pop("varies")] = [str(rate) for rate in given.pop("rates")]
        return {"command": "sweep"} | {name: _readable(value) for name, value in given.items()}

    def name(self, run: GridPoint) -> str:
        rate = run.rate if isinstance(run.rate, str) else f"{float(run.rate):.15g}"
        return f"{self.varies}={rate},width={run.width},seed={run.seed}"

    def problem(self, run: GridPoint) -> Problem:
        rest: dict[str, Any] = {self.varies: run.rate, "start": self.start, "scale": self.scale}
        rest |= {"loss": self.dynamics.loss.expr, "weight_decay": self.dynamics.decay}
        return problem(self.data, self.activation, width=run.width, seed=run.seed, **rest)

    @property
    def uses(self) -> tuple[Use, ...]:
        """All that any run evaluates. The runs share one margin, which is sought if one of them may need it."""
        return (*self.claims, *(read_stepsize(rate) for rate in self.rates if isinstance(rate, str)))

    @property
    def fitting_in_memory(self) -> int:
        """How many of the widest runs this machine can check at a time."""
        return max(1, int(usable_bytes() / sum(needed_bytes(self._widest(), self.uses).values())))

    @cached_property
    def needs_the_gpu(self) -> bool:
        """Whether the runs are worth taking there. Tiny ones stay on the CPU, and on all its cores."""
        count = min(len(self.rates) * len(self.seeds), self._most_on_a_gpu(max(self.widths)))
        return plan([self._widest()] * count, self.steps, self.device, self.engine).stepper.device == "cuda"

    def groups(self) -> Iterator[tuple[GridPoint, ...]]:
        """The runs that descend together. They depend on the grid alone, so that no result depends on the workers."""
        alike: dict[tuple[int, str], list[GridPoint]] = {}
        for run in self:
            alike.setdefault((run.width, run.rate if isinstance(run.rate, str) else ""), []).append(run)
        for (width, _), runs in alike.items():
            count = math.ceil(len(runs) / (self._most_on_a_gpu if self.needs_the_gpu else self._most_on_a_core)(width))
            yield from (tuple(runs[len(runs) * i // count : len(runs) * (i + 1) // count]) for i in range(count))

    def _widest(self) -> Problem:
        return self.problem(GridPoint(self.rates[0], max(self.widths), self.seeds[0]))

    def _most_on_a_gpu(self, width: int) -> int:
        return max(1, min(_MOST_ON_A_GPU, _ENTRIES_ON_A_GPU // (width * max(self.data.n, self.data.d))))

    def _most_on_a_core(self, width: int) -> int:
        # A group shares the cost of each step's calls. A long one would only keep cores idle, and lose more at Ctrl-C.
        one, two = (step_seconds(NUMPY, Shape(runs, width, self.data.n, self.data.d)) for runs in (1, 2))
        return max(1, min(_MOST_ON_A_CORE, int(one / (two - one)), int(_GROUP_SECONDS / (self.steps * (two - one)))))

    def judge(self, runs: Sequence[GridPoint]) -> list[str]:
        """The row, the results and the summary of each run of a group, as JSON."""
        checkers = list(map(self._checker, runs))
        for _ in descend_checked(checkers, engine=self.engine, device=self.device, overlap=self.needs_the_gpu):
            if all(checker.diverged for checker in checkers):
                break
        return [_as_json(checker, run.seed) for checker, run in zip(checkers, runs, strict=True)]

    def _checker(self, run: GridPoint) -> EngineChecker:
        setting = setting_for(self.problem(run), self.steps, self.constants, self.margin, self.uses)
        description = describe(setting.problem, self.steps)
        return EngineChecker(self.claims, setting, self.name(run), self.steps, description, self.spot_check)


def _axis(given: Any, name: str, checked: Callable[[Any], _Value]) -> tuple[_Value, ...]:
    """The checked values of one axis. A value that is repeated counts once."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(islice(given, _MOST_RUNS + 1)) if several else [given]
    if not 1 <= len(values) <= _MOST_RUNS:
        raise InputError(f"Give from 1 to {_MOST_RUNS:,} values of {name}.")
    return tuple(dict.fromkeys(map(checked, values)))


def _rate(given: Any, name: str) -> Expr | str:
    if isinstance(read := read_stepsize(given), Expr) and read.free_symbols:
        return given.strip() if isinstance(given, str) else unparse(given)
    return positive(given, name)


def _readable(value: Any) -> Any:
    items = value if isinstance(value, tuple | list) else [value]
    return value if all(isinstance(item, int | str) for item in items) else fingerprint(value)


def _as_json(checker: EngineChecker, seed: int) -> str:
    """The row, the results and the summary of a run that has ended."""
    posed, (results, summary) = checker.setting.problem, checker.finish()
    last = None if checker.latest is None else checker.latest.tolist()

    def step(mark: str) -> int | None:
        return int(summary.marks[mark]) if mark in summary.marks else None

    def ids(verdict: Verdict) -> str:
        return "; ".join(result.claim.id for result in results if result.verdict is verdict)

    rose_late = 2 * (step(LAST_RISE) or 0) > summary.steps
    is_number = posed.dynamics.rate is None
    counts = Counter(result.verdict for result in results)
    fit = next((fit for fit in summary.fits if fit.quantity == "risk" and fit.value is not None), None)
    row = SweepRow(
        run=summary.name,
        data=posed.data.name,
        activation=posed.network.activation.name,
        eta=float(posed.eta) if is_number else None,
        stepsize=float(posed.stepsize) if is_number else None,
        width=posed.network.width,
        seed=seed,
        steps=summary.steps,
        overflowed=last is None,
        log10_risk=last[Column.LOG_RISK] / math.log(10) if last and math.isfinite(last[Column.LOG_RISK]) else None,
        norm=math.sqrt(last[Column.NORM_SQUARED]) if last else None,
        least_margin=last[Column.MIN_MARGIN] if last else None,
        last_rise=step(LAST_RISE),
        s4=step("S4"),
        s5=step("S5"),
        tau=summary.marks.get("tau"),
        exponent=fit.value if fit else None,
        exponent_uncertainty=fit.uncertainty if fit else None,
        held=counts[Verdict.HELD],
        refuted=counts[Verdict.REFUTED],
        unresolved=counts[Verdict.UNRESOLVED],
        untested=counts[Verdict.UNTESTED],
        refuted_claims=ids(Verdict.REFUTED),
        unresolved_claims=ids(Verdict.UNRESOLVED),
        s5_two_layer=step("S5_two_layer"),
        last_rise_censored=last is None or (rose_late and step("S4") is None),  # Below S4 it never rises again.
    )
    return json.dumps(to_json([list(row), results, summary]))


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
    found, show = _FinishedRuns(grid), progress or (lambda *_: None)
    campaign = Campaign(grid.identity, out, claims=grid.claims, workers=workers, scheduler=scheduler)
    with campaign, suppress(KeyboardInterrupt):
        show("sweep", 0, len(grid))
        tasks = ((run.key, groups[run]) for run in grid)
        for finished in campaign.map(grid.judge, tasks, together=lambda group: [run.key for run in group]):
            found.add(finished.value)
            show("sweep", len(found.runs), len(grid))
    return found.report(progress)


class _FinishedRuns:
    """The finished runs. Of a claim's traces only the best is kept, as they are most of a run's size."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.claims = grid, {claim.id: claim for claim in grid.claims}
        self.runs: list[tuple[SweepRow, list[Judgement], RunSummary]] = []
        self.traces: dict[str, Trace | None] = {}

    def add(self, judged: Any) -> None:
        row, results, summary = from_json(judged, self.claims)
        for result in results:
            self.traces[result.claim.id] = best_trace([self.traces.get(result.claim.id), result.trace])
        self.runs.append((SweepRow(*row), [replace(result, trace=None) for result in results], summary))

    def report(self, progress: Progress | None) -> SweepReport:
        grid, summaries = self.grid, tuple(summary for *_, summary in self.runs)
        merged = merge(results for _, results, _ in self.runs) or [
            Judgement(claim, Verdict.UNTESTED, "No run finished.")
            for claim in grid.claims
            if claim.kind is not Kind.REAL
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
