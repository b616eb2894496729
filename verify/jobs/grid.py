"""The runs of a sweep: what they are, how one is judged, and its row."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice, product
from typing import Any, Literal, NamedTuple, TypeVar

from sympy import Expr

from bounds.activations import Activation
from bounds.catalog import Selection, about_descent
from bounds.claim import Claim
from bounds.errors import InputError
from bounds.formula.numbers import Number, positive, whole
from simulations.data.dataset import Dataset
from simulations.data.load import load
from simulations.data.margin import Margin
from simulations.engines import choose
from simulations.engines.chunk import Column
from simulations.problem import MOST_ENTRIES, MOST_STEPS, Problem, describe, problem
from verify.campaign.fingerprint import fingerprint
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting
from verify.results.as_json import to_json
from verify.results.result import Result, Verdict
from verify.results.run_summary import RunSummary

MOST_RUNS = 10_000

_Value = TypeVar("_Value")


class Run(NamedTuple):
    """One point of a grid.

    `rate` is η or η̃, whichever the grid varies.
    """

    rate: Expr
    width: int
    seed: int


class Row(NamedTuple):
    """A line of sweep.csv. None marks what did not happen, or could not be measured."""

    run: str
    data: str
    activation: str
    eta: float
    stepsize: float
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


@dataclass(frozen=True, eq=False)
class Grid:
    """The runs of a sweep, and all that they share.

    Make one with `of`, which checks it. `varies` says what the `rates` are.
    """

    data: Dataset
    activation: Activation
    varies: Literal["eta", "stepsize"]
    rates: tuple[Expr, ...]
    widths: tuple[int, ...]
    seeds: tuple[int, ...]
    steps: int
    claims: tuple[Claim, ...]
    start: Literal["random", "zero"]
    scale: Expr
    constants: ConstantsChoice
    engine: str
    device: str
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
    ) -> "Grid":
        if (eta is None) == (stepsize is None):
            raise InputError("Give either eta (η) or stepsize (η̃ = mη), and not both.")
        varies: Literal["eta", "stepsize"] = "stepsize" if eta is None else "eta"
        rates = _axis(stepsize if eta is None else eta, varies, lambda rate: positive(rate, f"Each {varies}"))
        widths = _axis(width, "width", lambda m: whole(m, "Each width", 1, MOST_ENTRIES))
        seeds = _axis(seed, "seed", lambda seed: whole(seed, "Each seed", 0, 2**63 - 1))
        if len(rates) * len(widths) * len(seeds) > MOST_RUNS:
            raise InputError(f"The grid has more than {MOST_RUNS:,} runs, the limit. Split it into several sweeps.")
        if not isinstance(start, str):
            raise InputError("The start of a sweep is 'random' or 'zero'. For an array of your own, use check.")
        if start == "zero" and len(seeds) > 1:
            raise InputError("From the zero start every seed gives the same run. Give one seed, or a random start.")
        data = data if isinstance(data, Dataset) else load(data)
        # The limits of a problem are met everywhere if they are met at the ends of each axis.
        for rate in min(rates), max(rates):
            corner = problem(data, activation, width=max(widths), start=start, scale=scale, **{varies: rate})
        steps, network = whole(steps, "The number of steps", 1, MOST_STEPS), corner.network
        choose([corner], steps, device, engine)
        grid = Grid(
            *(data, network.activation, varies, rates, widths, seeds, steps, tuple(about_descent(claims))),
            *(start, network.scale, constants, engine, device),
        )
        return replace(grid, margin=ProblemSetting.of(corner, constants).margin)

    def __len__(self) -> int:
        return len(self.rates) * len(self.widths) * len(self.seeds)

    def __iter__(self) -> Iterator[Run]:
        return map(Run._make, product(self.rates, self.widths, self.seeds))

    @property
    def identity(self) -> dict[str, Any]:
        """All that the results depend on, by which a saved campaign is known."""
        given = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "margin"}
        given["values of " + given.pop("varies")] = [str(rate) for rate in given.pop("rates")]
        return {"command": "sweep"} | {name: _readable(value) for name, value in given.items()}

    def name(self, run: Run) -> str:
        return f"{self.varies}={float(run.rate):.15g},width={run.width},seed={run.seed}"

    def problem(self, run: Run) -> Problem:
        rest = {self.varies: run.rate, "start": self.start, "scale": self.scale}
        return problem(self.data, self.activation, width=run.width, seed=run.seed, **rest)

    def judge(self, run: Run) -> Any:
        """The row, the results and the summary of one run, as JSON."""
        posed = self.problem(run)
        setting = ProblemSetting.of(posed, self.constants, margin=self.margin)
        checker = EngineChecker(self.claims, setting, self.name(run), self.steps, describe(posed, self.steps))
        results, summary = checker.run(engine=self.engine, device=self.device, overlap=False)
        last = None if checker.latest is None else checker.latest.tolist()
        return to_json([list(_row(posed, run.seed, results, summary, last)), results, summary])


def _axis(given: Any, name: str, checked: Callable[[Any], _Value]) -> tuple[_Value, ...]:
    """The checked values of one axis. A value that is repeated counts once."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(islice(given, MOST_RUNS + 1)) if several else [given]
    if not 1 <= len(values) <= MOST_RUNS:
        raise InputError(f"Give from 1 to {MOST_RUNS:,} values of {name}.")
    return tuple(dict.fromkeys(map(checked, values)))


def _readable(value: Any) -> Any:
    items = value if isinstance(value, tuple | list) else [value]
    return value if all(isinstance(item, int | str) for item in items) else fingerprint(value)


def _row(posed: Problem, seed: int, results: list[Result], summary: RunSummary, last: list[float] | None) -> Row:
    def step(mark: str) -> int | None:
        return int(summary.marks[mark]) if mark in summary.marks else None

    def ids(verdict: Verdict) -> str:
        return "; ".join(result.claim.id for result in results if result.verdict is verdict)

    counts = Counter(result.verdict for result in results)
    fit = next((fit for fit in summary.fits if fit.quantity == "risk" and fit.value is not None), None)
    return Row(
        run=summary.name,
        data=posed.data.name,
        activation=posed.network.activation.name,
        eta=float(posed.eta),
        stepsize=float(posed.stepsize),
        width=posed.network.width,
        seed=seed,
        steps=summary.steps,
        overflowed=last is None,
        log10_risk=last[Column.LOG_RISK] / math.log(10) if last else None,
        norm=math.sqrt(last[Column.NORM_SQUARED]) if last else None,
        least_margin=last[Column.MIN_MARGIN] if last else None,
        last_rise=step("last rise"),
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
    )
