"""The matplotlib figures of an experiment and of a trajectory. Lines differ in dashes and markers as well as colour."""

import re
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from verify.report.plots.plot import Series, linear_zone, panel_series
from verify.results.experiment import ExperimentResult, Panel

if TYPE_CHECKING:
    import pandas

_PANEL_INCHES, _TRAJECTORY_INCHES = (3.9, 3.6), (4.2, 3.0)
_COLUMNS = 3
_MOST_LINES = 50  # Of a quantity of each sample.
# Okabe and Ito's colours, which stay apart under colour blindness.
_STYLES = (
    ("#0072B2", "-", "o"),
    ("#D55E00", "--", "s"),
    ("#009E73", "-.", "^"),
    ("#CC79A7", (0, (3, 1, 1, 1, 1, 1)), "D"),
    ("#E69F00", (0, (6, 1)), "v"),
)
_FEW_POINTS, _SHORT_LABEL = 40, 9
_BELOW_THE_AXES: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}


def experiment_figure(result: ExperimentResult, columns: int = _COLUMNS) -> Figure:
    """The figure of the first seed's lines, with at most `columns` panels to a row."""
    figure = _figure(f"{result.id}: {result.title}", len(result.panels), columns, _PANEL_INCHES)
    for axes, panel in zip(figure.axes, result.panels, strict=True):
        _draw_panel(axes, panel)
    return figure


def trajectory_figure(frame: "pandas.DataFrame", title: str) -> Figure:
    """The figure of a frame of numbers that is indexed by the step, with a panel for each quantity."""
    panels: dict[str, list[str]] = {}
    for column in frame.columns:
        panels.setdefault(re.sub(r"\[\d+\]$", "", column), []).append(column)
    figure = _figure(title, len(panels), _COLUMNS, _TRAJECTORY_INCHES, headroom=0.4)
    for axes, (name, lines) in zip(figure.axes, panels.items(), strict=True):
        values = frame[lines[:_MOST_LINES]].to_numpy(dtype=np.float64, na_value=np.nan)
        shown = f"{name} (the first {_MOST_LINES} samples)" if len(lines) > _MOST_LINES else name
        axes.set_title(shown, fontsize="medium", parse_math=False)
        finite = values[np.isfinite(values)]
        positive = finite[finite > 0]
        if len(positive) and finite.min() >= 0 and positive.max() > 100 * positive.min():
            axes.set_yscale("log", nonpositive="mask")
        axes.plot(frame.index, values, color=_STYLES[0][0], linewidth=1.1 if len(lines) == 1 else 0.5)
        if len(frame) and frame.index[-1] > 100:
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.set(xlabel="step t", xlim=(0, None))
    return figure


def image(figure: Figure, kind: str, dpi: int) -> bytes:
    """A figure as the content of a file."""
    figure.savefig(file := BytesIO(), format=kind, dpi=dpi)
    return file.getvalue()


def _figure(title: str, count: int, columns: int, inches: tuple[float, float], headroom: float = 0) -> Figure:
    """A figure with so many empty panels of this size, in rows that are as even as they can be."""
    rows = ceil(count / columns)
    columns = ceil(count / rows)
    figure = Figure(figsize=(inches[0] * columns, inches[1] * rows + headroom), layout="constrained")
    figure.suptitle(title, fontsize="medium", wrap=True, parse_math=False)
    for place in range(count):
        figure.add_subplot(rows, columns, place + 1).grid(alpha=0.25, linewidth=0.5)
    return figure


def _draw_panel(axes: Axes, panel: Panel) -> None:
    series = panel_series(panel)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, xscale="log")
    axes.set_title(panel.title, fontsize="medium")
    if panel.y_scale == "symlog":
        axes.set_yscale("symlog", linthresh=10.0 ** linear_zone(series))
        axes.yaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
        axes.axhline(0, color="0.5", linewidth=0.6)
    else:
        axes.set_yscale(panel.y_scale)
    for each in series:
        _draw_series(axes, each)
    axes.xaxis.set_minor_formatter(NullFormatter())
    if series:
        columns = 3 if all(len(each.label) <= _SHORT_LABEL for each in series) else 2
        axes.legend(fontsize="x-small", handlelength=3.2, frameon=False, ncols=columns, **_BELOW_THE_AXES)


def _draw_series(axes: Axes, series: Series) -> None:
    """Draw the band between a curve's least and greatest values. A guide is dotted, and its markers are hollow."""
    colour, dashes, marker = _STYLES[series.pen % len(_STYLES)]
    curve, dashes = series.curve, ":" if series.faint else dashes
    shown = curve.steps > 0  # The axis is logarithmic.
    x, low, high = curve.steps[shown], curve.low[shown], curve.high[shown]
    axes.fill_between(x, low, high, color=colour, alpha=0.35, linewidth=0)
    axes.plot(x, low, color=colour, linestyle=dashes, linewidth=0.5)
    axes.plot(
        x,
        high,
        label=series.label,
        color=colour,
        linestyle=dashes,
        linewidth=1.1,
        marker=marker,
        markersize=4,
        markerfacecolor="white" if series.faint else colour,
        markevery=None if len(x) <= _FEW_POINTS else slice(3 + 5 * series.pen, None, len(x) // 7),
    )
