"""Curves laid out for the page's SVG template.

The page holds well over a hundred plots. Drawn this way each takes a millisecond and a few kilobytes, takes its
colours from the style sheet, and keeps its text the same size at any width.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bounds.arrays import Floats
from verify.report.plots.axes import Axis, Decades, Linear, Signed, Steps, Tick, padded
from verify.results.run_summary import Curve

GRID = 1000
"""Paths have whole coordinates in a square of this side."""
PENS = 11
"""How many pens the style sheet has."""

_COLUMNS = 400
_LARGEST = 1e300
_LABEL_WIDTH = 0.2
_ROOM_FOR_TICKS = 22
"""The characters that fit under the narrowest plot."""


class Series(NamedTuple):
    """A curve to be plotted, with its label and its style.

    `pen` 0 is the solid line of a measurement. Each other pen has its own dashes and colour. A `faint` series is a
    guide to the eye. A `marked` one has a dot at each point. A `censored` one has only rings, which stand for values
    that were not reached. The legend shows the formula `latex` in place of the label, between the `sign` that
    relates it to the series before and the `claim_id` that it comes from.
    """

    label: str
    curve: Curve
    pen: int = 0
    faint: bool = False
    marked: bool = False
    censored: bool = False
    latex: str = ""
    sign: str = ""
    claim_id: str = ""


class Stroke(NamedTuple):
    """A series as SVG paths. `dots` are its marked points, and those with no neighbour."""

    series: Series
    line: str
    band: str
    dots: list[tuple[float, float]]

    @property
    def entry(self) -> tuple[str, str]:
        """What the legend lists once."""
        return self.series.label, self.series.claim_id


class Mark(NamedTuple):
    """A labelled rule. Labels that would collide go in different rows."""

    at: float
    label: str
    row: int = 0
    off_scale: bool = False


@dataclass(frozen=True)
class Plot:
    """All that the template needs to draw one plot. `window` is the shaded part of the x axis, from 0 to 1.

    `key` explains the labels that the plot uses.
    """

    title: str
    caption: str
    x_label: str
    y_label: str
    strokes: list[Stroke]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marks: list[Mark]
    levels: list[Mark]
    window: tuple[float, float] | None
    key: Mapping[str, str]


def plot(
    title: str,
    series: Sequence[Series],
    caption: str = "",
    *,
    y_label: str,
    x_label: str = "step t",
    x_scale: str = "log",
    y_scale: str = "",
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    window: tuple[int, int] | None = None,
    key: Mapping[str, str] | None = None,
) -> Plot | None:
    """The curves, or None if none has a value. `marks` are steps, and `levels` are log10 of values.

    A scale is "linear", "log" or, for y, "symlog" or "steps", which is logarithmic with room for 0. With none given,
    the curves decide.
    """
    curves = [s.curve for s in series if _has_value(s.curve).any()]
    logarithmic = y_scale == "log" if y_scale else all(c.logarithmic for c in curves) or _spans_decades(curves)
    series = [s._replace(curve=_rescaled(s.curve, logarithmic), pen=s.pen % PENS) for s in series]
    series = [s for s in series if _has_value(s.curve).any()]
    if not series:
        return None
    marks, levels = _finite(marks), _finite(levels if logarithmic else None)
    steps = np.concatenate([s.curve.steps[_has_value(s.curve)] for s in series]).astype(float)
    heights = np.concatenate([*(values(s.curve, logarithmic) for s in series), list(levels.values())])
    # The axis reaches out to a mark past the run's end, unless that would leave the run under half of the width.
    steps = np.append(steps, [step for step in marks.values() if step <= steps.max() ** 2])
    x: Axis = Linear(*padded(steps)) if x_scale == "linear" else Steps(steps)
    y: Axis = Decades(*padded(heights, True)) if logarithmic else Linear(*padded(heights))
    if y_scale == "symlog":
        y = Signed(heights, min(filter(None, (abs(values(s.curve, False)[-1]) for s in series)), default=1))
    elif y_scale == "steps":
        y = Steps(heights)
    start, end = np.clip(x.place(window or (0, 0)), 0, 1).tolist()
    return Plot(
        title,
        caption,
        x_label,
        y_label,
        [_stroke(s, x, y) for s in series],
        _uncrowded(x.ticks()),
        y.ticks(),
        _in_rows({name: float(x.place(step)) for name, step in marks.items()}, _LABEL_WIDTH),
        _in_rows({name: float(y.place(level)) for name, level in levels.items()}, 0.07),
        (start, end) if window else None,
        key or {},
    )


def _rescaled(curve: Curve, logarithmic: bool) -> Curve:
    """The curve as log10 or as plain values."""
    edges = np.array([curve.low, curve.high], dtype=float)
    edges[~np.isfinite(edges)] = np.nan
    with np.errstate(all="ignore"):
        if curve.logarithmic != logarithmic:
            edges = np.log10(np.where(edges > 0, edges, np.nan)) if logarithmic else 10**edges
    # A bucket with only one finite extreme is drawn at that one.
    low, high = np.clip([np.fmin(*edges), np.fmax(*edges)], -_LARGEST, _LARGEST)
    return replace(curve, low=low, high=high, logarithmic=logarithmic)


def _has_value(curve: Curve) -> NDArray[np.bool_]:
    return np.asarray((np.isfinite(curve.low) | np.isfinite(curve.high)) & np.isfinite(curve.steps))


def values(curve: Curve, logarithmic: bool) -> Floats:
    """All the curve's finite values, as log10 or as they are."""
    rescaled = _rescaled(curve, logarithmic)
    both: Floats = np.concatenate([rescaled.low, rescaled.high])
    return both[np.isfinite(both)]


def _spans_decades(curves: list[Curve]) -> bool:
    if any((values(curve, False) <= 0).any() for curve in curves if not curve.logarithmic):
        return False
    return bool(np.ptp(np.concatenate([values(curve, True) for curve in curves])) > 2.5)


def _finite(named: Mapping[str, float] | None) -> dict[str, float]:
    return {name: value for name, value in (named or {}).items() if abs(value) < _LARGEST}


def _uncrowded(ticks: list[Tick]) -> list[Tick]:
    return ticks if sum(tick.width + 1 for tick in ticks) <= _ROOM_FOR_TICKS else ticks[::2]


def _in_rows(places: Mapping[str, float], room: float) -> list[Mark]:
    marks: list[Mark] = []
    for label, at in sorted(places.items(), key=lambda item: item[1]):
        if marks and at == marks[-1].at and not marks[-1].off_scale:
            marks[-1] = marks[-1]._replace(label=f"{marks[-1].label}, {label}")
            continue
        used = {mark.row for mark in marks if min(at, 1) - mark.at < room}
        marks.append(Mark(min(at, 1), label, min(set(range(len(used) + 1)) - used), off_scale=at > 1))
    return marks


def _stroke(series: Series, x: Axis, y: Axis) -> Stroke:
    curve = series.curve
    present = np.flatnonzero(_has_value(curve))
    lines, bands = [], []
    dots: list[tuple[float, float]] = []
    for piece in np.split(present, np.flatnonzero(np.diff(present) > 1) + 1):
        across = x.place(curve.steps[piece])
        starts = np.flatnonzero(np.diff(np.floor(across * _COLUMNS), prepend=-1))
        across = across[starts]
        low = 1 - y.place(np.minimum.reduceat(curve.low[piece], starts))
        high = 1 - y.place(np.maximum.reduceat(curve.high[piece], starts))
        if len(across) == 1 or series.marked or series.censored:
            dots += dict.fromkeys(zip(np.r_[across, across].tolist(), np.r_[low, high].tolist(), strict=True))
        if len(across) == 1 or series.censored:
            continue
        if (low - high).max() * GRID < 3:
            lines.append(_path(across, (low + high) / 2))
        else:
            outline = _path(np.r_[across, across[::-1]], np.r_[high, low[::-1]]) + "z"
            bands.append(outline)
            if series.pen:
                lines.append(_path(across, (low + high) / 2))
    return Stroke(series, "".join(lines), "".join(bands), dots)


def _path(across: Floats, down: Floats) -> str:
    points = np.rint(np.column_stack([across, down]) * GRID).astype(int)
    moves = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{moves}"
