"""An experiment's panels as a matplotlib figure. Lines differ in dashes and markers as well as in colour."""

import re
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from verify.results.experiment import ExperimentResult, Line, Panel

PANEL_INCHES = (3.9, 3.6)
# Okabe and Ito's colours, which stay apart under colour blindness.
STYLES = (
    ("#0072B2", "-", "o"),
    ("#D55E00", "--", "s"),
    ("#009E73", "-.", "^"),
    ("#CC79A7", (0, (3, 1, 1, 1, 1, 1)), "D"),
    ("#E69F00", (0, (6, 1)), "v"),
)
FEW_POINTS, SHORT_LABEL = 40, 9
BELOW_THE_AXES: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}


def draw(result: ExperimentResult, columns: int) -> Figure:
    """The figure of the first seed's lines, with at most `columns` panels to a row."""
    rows = ceil(len(result.panels) / columns)
    columns = ceil(len(result.panels) / rows)
    figure = Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
    figure.suptitle(f"{result.id}: {result.title}", fontsize="medium", wrap=True, parse_math=False)
    for place, panel in enumerate(result.panels, 1):
        _draw_panel(figure.add_subplot(rows, columns, place), panel)
    return figure


def _draw_panel(axes: Axes, panel: Panel) -> None:
    lines = [line for line in panel.lines if line.seed == panel.lines[0].seed]
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, xscale=panel.x_scale)
    axes.set_title(panel.title, fontsize="medium")
    if panel.y_scale == "symlog":
        axes.set_yscale("symlog", linthresh=_linear_zone(lines))
        axes.yaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
        axes.axhline(0, color="0.5", linewidth=0.6)
    else:
        axes.set_yscale(panel.y_scale)
    for guide in (False, True):
        for index, line in enumerate(line for line in lines if line.guide is guide):
            _draw_line(axes, line, index)
    if panel.x_scale == "log":
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25, linewidth=0.5)
    if lines:
        columns = 3 if all(len(line.label) <= SHORT_LABEL for line in lines) else 2
        axes.legend(fontsize="x-small", handlelength=3.2, frameon=False, ncols=columns, **BELOW_THE_AXES)


def _draw_line(axes: Axes, line: Line, index: int) -> None:
    """Draw a line, with the band between its least and greatest values.

    A guide takes the colour and the hollowed marker of the measured line in the same position.
    """
    colour, dashes, marker = STYLES[index % len(STYLES)]
    shown = line.x > 0 if axes.get_xscale() == "log" else np.isfinite(line.x)
    x, low, high = line.x[shown], line.low[shown], line.high[shown]
    axes.fill_between(x, low, high, color=colour, alpha=0.35, linewidth=0)
    axes.plot(x, low, color=colour, linestyle=":" if line.guide else dashes, linewidth=0.5)
    axes.plot(
        x,
        high,
        label=line.label,
        color=colour,
        linestyle=":" if line.guide else dashes,
        linewidth=1.1,
        marker=marker,
        markersize=4,
        markerfacecolor="white" if line.guide else colour,
        markevery=None if len(x) <= FEW_POINTS else slice(3 + 5 * index, None, len(x) // 7),
    )


def _linear_zone(lines: list[Line]) -> float:
    """The power of ten below the smallest final value, so that every line's last sign can be read."""
    ends = [abs(line.high[-1]) for line in lines if len(line.high) and 0 < abs(line.high[-1]) < np.inf]
    return float(10 ** np.floor(np.log10(min(ends, default=1.0))))


# JOINED A trajectory as a matplotlib figure, with a panel for each quantity.


_PANEL_INCHES, _COLUMNS = (4.2, 3.0), 3
_MOST_LINES = 50  # Of a quantity of each sample.


def trajectory_png(frame: pd.DataFrame, title: str) -> bytes:
    """The figure of a frame of numbers that is indexed by the step."""
    panels: dict[str, list[str]] = {}
    for column in frame.columns:
        panels.setdefault(re.sub(r"\[\d+\]$", "", column), []).append(column)
    rows = ceil(len(panels) / _COLUMNS)
    columns = ceil(len(panels) / rows)
    figure = Figure(figsize=(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.4), layout="constrained")
    figure.suptitle(title, fontsize="medium", wrap=True, parse_math=False)
    for place, (name, lines) in enumerate(panels.items(), 1):
        values = frame[lines[:_MOST_LINES]].to_numpy(dtype=np.float64, na_value=np.nan)
        axes = figure.add_subplot(rows, columns, place)
        shown = f"{name} (the first {_MOST_LINES} samples)" if len(lines) > _MOST_LINES else name
        axes.set_title(shown, fontsize="medium", parse_math=False)
        finite = values[np.isfinite(values)]
        positive = finite[finite > 0]
        if len(positive) and finite.min() >= 0 and positive.max() > 100 * positive.min():
            axes.set_yscale("log", nonpositive="mask")
        axes.plot(frame.index, values, color=STYLES[0][0], linewidth=1.1 if len(lines) == 1 else 0.5)
        if len(frame) and frame.index[-1] > 100:
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.set(xlabel="step t", xlim=(0, None))
        axes.grid(alpha=0.25, linewidth=0.5)
    figure.savefig(image := BytesIO(), format="png", dpi=150)
    return image.getvalue()
