"""The plots across the runs of a sweep: when the oscillation ends, and how low the risk gets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bounds.source import LAST_RISE, Mark, Paper
from bounds.text import counted
from verify.report.plots.plot import PENS, Plot, Series, plot
from verify.report.plots.run import label
from verify.report.wording import power_of_ten
from verify.results.run_summary import Curve, RunSummary

_DEPTH = 30
"""How many decades below the others a final risk may lie and still be drawn."""
_LAST_RISE = "The last rise"
_CENSORED = (
    "For {} it gives only a lower bound, since the risk still rose in the second half of the run and may rise again, "
    "or the run overflowed."
)


class _PlottedRow(Protocol):
    """What the plots read of a line of sweep.csv."""

    @property
    def activation(self) -> str: ...
    @property
    def eta(self) -> float | None: ...
    @property
    def width(self) -> int: ...
    @property
    def log10_risk(self) -> float | None: ...
    @property
    def last_rise_censored(self) -> bool: ...


class _Point(NamedTuple):
    x: float
    row: _PlottedRow
    run: RunSummary


class _Grid(NamedTuple):
    """The runs in named groups, within which only the seed and the quantity `x_label` vary."""

    x_label: str
    groups: dict[str, list[_Point]]

    @property
    def points(self) -> list[_Point]:
        return [point for group in self.groups.values() for point in group]

    def series(self, name: str, value: Callable[[_Point], float | None], logarithmic: bool = False) -> list[Series]:
        """For each group, the least and the greatest value over the seeds. None is no value."""
        found = []
        for pen, (group, points) in enumerate(self.groups.items()):
            xs, places = np.unique([point.x for point in points], return_inverse=True)
            heights, (low, high) = np.array(list(map(value, points)), dtype=float), np.full((2, len(xs)), np.nan)
            np.fmin.at(low, places, heights)
            np.fmax.at(high, places, heights)
            text = ", ".join(filter(None, (name, group)))
            found.append(Series(text, Curve(xs, low, high, logarithmic), pen, marked=True))
        return found

    def censored(self, name: str, least: Callable[[_Point], float | None]) -> list[Series]:
        """Lower bounds on values that the runs did not reach. The legend lists them once."""
        return [each._replace(label=name, censored=True) for each in self.series(name, least)]


def sweep_plots(rows: Sequence[_PlottedRow], runs: Sequence[RunSummary], paper: Paper) -> tuple[list[Plot], str]:
    """The plots of a sweep, and a note on how to read them. It first says where to see when the oscillation ends."""
    plots, notes = _plots(rows, runs, paper)
    if censored := sum(row.last_rise_censored for row in rows):
        notes.insert(0, _CENSORED.format(f"{censored:,} of {counted(len(rows), 'run')}"))
    if censored or any(LAST_RISE in run.marks for run in runs):
        drawn = (f"plot “{figure.title}”" for figure in plots if figure.title.startswith(_LAST_RISE))
        notes.insert(0, f"To see when the oscillation ends, read the {next(drawn, f'column “{LAST_RISE}”')}.")
    elif runs:
        notes.insert(0, "No run oscillated: the risk was never seen to rise.")
    return plots, " ".join(notes)


def _plots(rows: Sequence[_PlottedRow], runs: Sequence[RunSummary], paper: Paper) -> tuple[list[Plot], list[str]]:
    """The plots against η or, if that is fixed, against the width, and notes on them."""
    plain = [(row, run) for row, run in zip(rows, runs, strict=True) if row.eta is not None]
    kinds = {(row.activation, row.width) for row, _ in plain}
    by_eta = len({(row.activation, row.width, row.eta) for row, _ in plain}) > len(kinds)
    activations, widths = ({kind[part] for kind in kinds} for part in (0, 1))
    if not by_eta and len(widths) < 2:
        return [], ["There is no plot, as that takes two widths or two stepsizes that are numbers."]
    groups: dict[str, list[_Point]] = {}
    for row, run in sorted(plain, key=lambda pair: (pair[0].activation, pair[0].width)):
        names = [row.activation] * (len(activations) > 1) + [f"m = {row.width:,}"] * (by_eta and len(widths) > 1)
        point = _Point(row.eta if by_eta and row.eta else row.width, row, run)
        groups.setdefault(", ".join(names), []).append(point)
    grid = _Grid("η" if by_eta else "width m", dict(list(groups.items())[:PENS]))
    notes = ["A band spans the seeds."] * (len(plain) > len({(row.width, row.eta) for row, _ in plain}))
    notes += [f"Only the first {PENS} of the {len(groups)} networks are drawn."] * (len(groups) > PENS)
    notes += ["Runs whose stepsize is a formula are in the table alone."] * (len(plain) < len(rows))
    transitions = (_transition(grid, paper, *pair) for pair in _transitions(paper).items())
    return [figure for figure in (_last_rise(grid), *transitions, _risk(grid)) if figure], notes


def _transitions(paper: Paper) -> dict[Mark, list[Mark]]:
    """The stable mark and each condition that a formula predicts, with those formulas: the ones given what it is."""
    found: dict[Mark, list[Mark]] = {mark: [] for mark in paper.marks if mark.stable}
    conditions = [*found, *(mark for mark in paper.marks if mark.is_condition)]
    for mark in (mark for mark in paper.marks if mark not in conditions):
        for predicted in [*(each for each in conditions if each.given == mark.given), *conditions][:1]:
            found.setdefault(predicted, []).append(mark)
    return found


def _transition(grid: _Grid, paper: Paper, met: Mark, formulas: list[Mark]) -> Plot | None:
    """The step at which a condition is first met, beside the formulas for it."""

    def steps(mark: Mark) -> list[Series]:
        return grid.series(label(paper, mark.name), lambda point: point.run.marks.get(mark.name))

    def last_step(point: _Point) -> int | None:
        return None if met.name in point.run.marks else point.run.steps

    runs, name = [point.run for point in grid.points], label(paper, met.name)
    if not any(met.name in (*run.marks, *run.levels) for run in runs):
        return None
    formulas = [mark for mark in formulas if any(mark.name in run.marks for run in runs)]
    guides = [each._replace(faint=True, marked=False) for mark in formulas for each in steps(mark)]
    missed = counted(count, "run") if (count := sum(met.name not in run.marks for run in runs)) else ""
    return plot(
        f"The step of {name} against {grid.x_label}",
        [*steps(met), *guides, *grid.censored(f"{name} not met", last_step)],
        missed and f"{missed} of {len(runs):,} did not meet {name}. A triangle marks the last step.",
        x_label=grid.x_label,
        y_label="step",
        y_scale="steps",
        key={label(paper, mark.name): mark.meaning for mark in (met, *formulas) if mark.meaning},
    )


def _last_rise(grid: _Grid) -> Plot | None:
    def rise(censored: bool) -> Callable[[_Point], float | None]:
        return lambda point: point.run.marks.get(LAST_RISE, 0) if point.row.last_rise_censored == censored else None

    if not any(LAST_RISE in point.run.marks for point in grid.points):
        return None
    series = [*grid.series(LAST_RISE, rise(False)), *grid.censored("may rise again", rise(True))]
    caption = "The last step of the run at which the risk rose by more than rounding. It is 0 if the risk never did."
    title = f"{_LAST_RISE} against {grid.x_label}"
    return plot(title, series, caption, x_label=grid.x_label, y_label="step", y_scale="steps")


def _risk(grid: _Grid) -> Plot | None:
    """The risk at the last step. One of 10⁻²⁰⁰⁰⁰ would flatten the rest, so it is left out if they make a curve."""
    ended = {point.run: (point.x, risk) for point in grid.points if (risk := point.row.log10_risk) is not None}
    floor = max((log_risk for _, log_risk in ended.values()), default=0) // 1 - _DEPTH
    shown = {run: end for run, end in ended.items() if end[1] >= floor}
    if len({x for x, _ in shown.values()}) < 2:
        shown = ended
    caption = []
    if deep := len(ended) - len(shown):
        caption.append(f"Off the scale: {counted(deep, 'run')} that ended below {power_of_ten(int(floor))}.")
    if lost := len(grid.points) - len(ended):
        caption.append(f"Left out: {counted(lost, 'run')} that overflowed or had no positive risk.")
    series = grid.series("", lambda point: point.row.log10_risk if point.run in shown else None, logarithmic=True)
    steps = counted(max(point.run.steps for point in grid.points), "step")
    title = f"The final risk against {grid.x_label}"
    return plot(title, series, " ".join(caption), x_label=grid.x_label, y_label=f"risk after {steps}")
