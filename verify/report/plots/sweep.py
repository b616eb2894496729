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


class _Point(NamedTuple):
    x: float
    log_risk: float | None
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


def sweep_plots(rows: Sequence[_PlottedRow], runs: Sequence[RunSummary], paper: Paper) -> tuple[list[Plot], str]:
    """The plots against η or, if that is fixed, against the width, and a note on what they leave out."""
    plain = [(row, run) for row, run in zip(rows, runs, strict=True) if row.eta is not None]
    kinds = {(row.activation, row.width) for row, _ in plain}
    by_eta = len({(row.activation, row.width, row.eta) for row, _ in plain}) > len(kinds)
    activations, widths = ({kind[part] for kind in kinds} for part in (0, 1))
    if not by_eta and len(widths) < 2:
        return [], ""
    groups: dict[str, list[_Point]] = {}
    for row, run in sorted(plain, key=lambda pair: (pair[0].activation, pair[0].width)):
        names = [row.activation] * (len(activations) > 1) + [f"m = {row.width:,}"] * (by_eta and len(widths) > 1)
        point = _Point(row.eta if by_eta and row.eta else row.width, row.log10_risk, run)
        groups.setdefault(", ".join(names), []).append(point)
    grid = _Grid("η" if by_eta else "width m", dict(list(groups.items())[:PENS]))
    notes = [f"Only the first {PENS} of the {len(groups)} networks are drawn."] * (len(groups) > PENS)
    notes += ["Runs whose stepsize is a formula are left out."] * (len(plain) < len(rows))
    plots = (*(_transition(grid, paper, mark) for mark in paper.marks if mark.stable), _last_rise(grid), _risk(grid))
    return [figure for figure in plots if figure], " ".join(notes)


def _transition(grid: _Grid, paper: Paper, stable: Mark) -> Plot | None:
    """The step at which the stable phase begins, beside the marks that a formula gives."""

    def steps(mark: Mark) -> list[Series]:
        return grid.series(label(paper, mark.name), lambda point: point.run.marks.get(mark.name))

    runs, name = [point.run for point in grid.points], label(paper, stable.name)
    if not any(stable.name in (*run.marks, *run.levels) for run in runs):
        return None
    formulas = [mark for mark in paper.marks if not mark.is_condition and mark is not stable]
    formulas = [mark for mark in formulas if any(mark.name in run.marks for run in runs)]
    guides = [each._replace(faint=True, marked=False) for mark in formulas for each in steps(mark)]
    ends = grid.series(f"{name} not met", lambda point: None if stable.name in point.run.marks else point.run.steps)
    missed = sum(stable.name not in run.marks for run in runs)
    return plot(
        f"The transition against {grid.x_label}",
        [*steps(stable), *guides, *(each._replace(censored=True) for each in ends)],
        f"{counted(missed, 'run')} of {len(runs):,} did not meet {name}. A ring marks the last step." if missed else "",
        x_label=grid.x_label,
        y_label="step",
        y_scale="steps",
        key={label(paper, mark.name): mark.meaning for mark in (stable, *formulas) if mark.meaning},
    )


def _last_rise(grid: _Grid) -> Plot | None:
    if not any(LAST_RISE in point.run.marks for point in grid.points):
        return None
    series = grid.series("", lambda point: point.run.marks.get(LAST_RISE, 0))
    caption = "The last step of the run at which the risk rose by more than rounding. It is 0 if the risk never did."
    title = f"The last rise against {grid.x_label}"
    return plot(title, series, caption, x_label=grid.x_label, y_label="step", y_scale="steps")


def _risk(grid: _Grid) -> Plot | None:
    """The risk at the last step. One of 10⁻²⁰⁰⁰⁰ would flatten the rest, so it is left out if they make a curve."""
    ended = {point.run: (point.x, point.log_risk) for point in grid.points if point.log_risk is not None}
    floor = max((log_risk for _, log_risk in ended.values()), default=0) // 1 - _DEPTH
    shown = {run: end for run, end in ended.items() if end[1] >= floor}
    if len({x for x, _ in shown.values()}) < 2:
        shown = ended
    caption = []
    if deep := len(ended) - len(shown):
        caption.append(f"Off the scale: {counted(deep, 'run')} that ended below {power_of_ten(int(floor))}.")
    if lost := len(grid.points) - len(ended):
        caption.append(f"Left out: {counted(lost, 'run')} that overflowed or had no positive risk.")
    series = grid.series("", lambda point: point.log_risk if point.run in shown else None, logarithmic=True)
    steps = counted(max(point.run.steps for point in grid.points), "step")
    title = f"The final risk against {grid.x_label}"
    return plot(title, series, " ".join(caption), x_label=grid.x_label, y_label=f"risk after {steps}")
