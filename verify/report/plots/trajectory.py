"""A trajectory as a matplotlib figure, with a panel for each quantity."""

import re
from io import BytesIO
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from verify.report.plots.experiment import STYLES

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
