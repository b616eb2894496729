"""Curves laid out for the page's SVG template.

The page holds well over a hundred plots. Drawn this way each takes a millisecond and a few kilobytes, takes its
colours from the style sheet, and keeps its text the same size at any width. matplotlib takes a hundred times as long.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bounds.arrays import Floats
from verify.report.wording import number
from verify.results.experiment import Panel
from verify.results.run_summary import Curve

GRID = 1000
"""Paths have whole coordinates in a square of this side."""
PENS = 11
"""How many pens the style sheet has."""

_COLUMNS = 400
_FEW_POINTS = 12
_LARGEST = 1e300
_ROOM_FOR_TICKS, _ROOM_FOR_MARKS, _ROOM_FOR_LEVELS = 27, 38, 16
"""The characters across a small plot with its y axis, those across a phone's main plot, and the lines up that."""
_REACH = 1.25
"""The x axis reaches out to a mark that is at most this power of the last step."""


class Series(NamedTuple):
    """A curve to be plotted, with its label and its style.

    `pen` 0 is the solid line of a measurement. Each other pen has its own dashes and colour. A `faint` series is a
    guide to the eye. A `marked` one has a dot at each point. A `censored` one has only triangles, above which the
    true values lie. The legend shows the formula `latex` in place of the label, between the `sign` that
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


class Tick(NamedTuple):
    """A label at a place from 0 to 1 along an axis. `exponent` is set as a superscript."""

    at: float
    text: str
    exponent: str = ""

    @property
    def width(self) -> int:
        """The length of the label in characters."""
        return len(self.text) + len(self.exponent)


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


class ReferenceLine(NamedTuple):
    """A line across a plot. Its label is centred on `label_at`, clear of the others, and a leader joins the two.

    A mark's `value` is its step, which is written under its label. Marks that one row cannot hold go in several.
    """

    at: float
    label: str
    value: float
    off_scale: bool
    label_at: float = 0
    row: int = 0

    @property
    def step(self) -> str:
        """The step in full or, from a million on, to two digits. One past the axis is only pointed to."""
        return "→" if self.off_scale else number(round(self.value) if self.value < 1e6 else self.value, 2)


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
    marks: list[ReferenceLine]
    levels: list[ReferenceLine]
    window: tuple[float, float] | None
    key: Mapping[str, str]


def plot(
    title: str,
    series: Sequence[Series],
    caption: str = "",
    *,
    y_label: str,
    x_label: str = "step t",
    y_scale: str = "",
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    window: tuple[int, int] | None = None,
    key: Mapping[str, str] | None = None,
) -> Plot | None:
    """The curves, or None if none has a value. `marks` are steps, and `levels` are log10 of values.

    The x axis is logarithmic with room for 0, and so is a `y_scale` of "steps". The others are "linear", "log" and
    "symlog". With none given, the curves decide.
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
    steps = np.append(steps, [step for step in marks.values() if step <= steps.max() ** _REACH])
    x = _StepAxis(steps)
    y: _Axis = _DecadeAxis(*_padded(heights, True)) if logarithmic else _LinearAxis(*_padded(heights))
    if y_scale == "symlog":
        y = _SignedAxis(heights, linear_zone(series))
    elif y_scale == "steps":
        y = _StepAxis(heights)
    start, end = np.clip(x.place(window or (0, 0)), 0, 1).tolist()
    return Plot(
        title,
        caption,
        x_label,
        y_label,
        [_stroke(s, x, y) for s in series],
        _uncrowded(x.ticks(), y.ticks()),
        y.ticks(),
        _marks(marks, x),
        _spread(_reference_lines(levels, y), lambda _: 1 / _ROOM_FOR_LEVELS),
        (start, end) if window else None,
        key or {},
    )


def panel_plot(panel: Panel) -> Plot | None:
    """The plot of an experiment's panel."""
    series = panel_series(panel)
    return plot(panel.title, series, panel.caption, x_label=panel.x_label, y_label=panel.y_label, y_scale=panel.y_scale)


def panel_series(panel: Panel) -> list[Series]:
    """What a panel shows, on the page and in a figure alike: the first seed's lines, and then its guides.

    A guide takes the pen of the measured line in the same position.
    """
    series = []
    for is_guide in (False, True):
        lines = (line for line in panel.lines if (line.seed, line.guide) == (panel.lines[0].seed, is_guide))
        for pen, line in enumerate(lines):
            curve = Curve(line.x, line.low, line.high, logarithmic=False)
            series.append(Series(line.label, curve, pen, is_guide, marked=not is_guide and len(line.x) <= _FEW_POINTS))
    return series


def linear_zone(series: Sequence[Series]) -> int:
    """The exponent of ten below which a signed axis is linear. It is so low that each curve's last sign can be read."""
    ends = (abs(end) for each in series for end in values(each.curve, logarithmic=False)[-1:])
    return math.floor(math.log10(min(filter(None, ends), default=1)))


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


def _uncrowded(ticks: list[Tick], y_ticks: list[Tick]) -> list[Tick]:
    room = _ROOM_FOR_TICKS - max([5, *(tick.width for tick in y_ticks)])
    return ticks if sum(tick.width + 1 for tick in ticks) <= room else ticks[::2]


def _reference_lines(named: Mapping[str, float], axis: "_Axis") -> list[ReferenceLine]:
    """The lines in their order along the axis. Those that differ only by rounding are one, with all their names."""
    rounded, lines = {name: float(f"{value:.12g}") for name, value in named.items()}, []
    for _, (*names,) in groupby(sorted(named, key=rounded.__getitem__), rounded.__getitem__):
        at = float(axis.place(value := named[names[0]]))
        lines.append(ReferenceLine(min(at, 1), ", ".join(names), value, off_scale=at > 1 + 1e-9))
    return lines


def _marks(marks: Mapping[str, float], x: "_Axis") -> list[ReferenceLine]:
    """The marks with their steps, in as few rows as can hold them."""

    def width(line: ReferenceLine) -> float:
        return min(1, (max(len(line.label), len(line.step)) + 1) / _ROOM_FOR_MARKS)

    lines = _reference_lines(marks, x)
    rows = next(k for k in count(1) if all(sum(map(width, lines[row::k])) <= 1 for row in range(k)))
    placed = (line._replace(row=row) for row in range(rows) for line in _spread(lines[row::rows], width))
    return sorted(placed, key=lambda line: line.value)


def _spread(lines: list[ReferenceLine], size: Callable[[ReferenceLine], float]) -> list[ReferenceLine]:
    """The lines with their labels moved apart along the axis, as little as keeps one from overlapping another."""
    sizes = np.array([size(line) for line in lines])
    packed = np.cumsum(sizes) - sizes / 2
    # The free room before a label must never be less than that before the last. Crowded labels give way both ways.
    free = np.array([line.at for line in lines]) - packed
    free = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
    places = packed + np.clip(free, 0, 1 - sizes.sum())
    return [line._replace(label_at=place) for line, place in zip(lines, places.tolist(), strict=True)]


def _stroke(series: Series, x: "_Axis", y: "_Axis") -> Stroke:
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


@dataclass(frozen=True)
class _LinearAxis:
    """An axis that spaces the values from `low` to `high` evenly."""

    low: float
    high: float

    def place(self, values: ArrayLike) -> Floats:
        return np.asarray(np.subtract(values, self.low) / (self.high - self.low), dtype=float)

    def ticks(self) -> list[Tick]:
        return [Tick(float(self.place(value)), number(value, 12)) for value in _round_numbers(self.low, self.high)]


class _DecadeAxis(_LinearAxis):
    """A logarithmic axis whose values are given as log10, since they may not fit a float."""

    def ticks(self) -> list[Tick]:
        span = self.high - self.low
        if span >= 2 or abs(self.high) > 300:
            exponents = _round_numbers(self.low, self.high, least_step=int(span >= 2), multiples=(1, 2, 3, 5))
            return [_power(float(self.place(exponent)), exponent) for exponent in exponents]
        if span < 0.9:
            values = _round_numbers(10**self.low, 10**self.high)
        else:
            values = [float(f"{digit}e{math.floor(self.low) + k}") for k in range(3) for digit in (1, 2, 5)]
        ticks = (Tick(float(self.place(math.log10(value))), number(value, 12)) for value in values)
        return [tick for tick in ticks if -1e-9 <= tick.at <= 1 + 1e-9]


class _StepAxis:
    """A logarithmic axis with room for 0, a little before the least positive value."""

    def __init__(self, values: Floats) -> None:
        self.least = float(values[values > 1e-300].min(initial=1))
        self.has_zero = bool(values.min() < self.least)
        low, high = self._decades([values.min(), values.max()])
        room_below = 0 if self.has_zero else 0.5
        self.decades = _DecadeAxis(low, high) if high > low else _DecadeAxis(low - room_below, high + 0.5)

    def place(self, values: ArrayLike) -> Floats:
        return self.decades.place(self._decades(values))

    def ticks(self) -> list[Tick]:
        if not self.has_zero:
            return self.decades.ticks()
        first = float(self.place(self.least)) - 1e-9
        return [Tick(0, "0"), *(tick for tick in self.decades.ticks() if tick.at >= max(first, 0.06))]

    def _decades(self, values: ArrayLike) -> Floats:
        return np.asarray(np.log10(np.maximum(values, 0.4 * self.least)), dtype=float)


class _SignedAxis:
    """An axis that is logarithmic on both sides of 0, and linear below 10 to the `exponent`."""

    def __init__(self, values: Floats, exponent: int) -> None:
        self.exponent = exponent
        self.linear = _LinearAxis(*_padded(self._decades(np.append(values, 0))))

    def place(self, values: ArrayLike) -> Floats:
        return self.linear.place(self._decades(values))

    def ticks(self) -> list[Tick]:
        ticks = [Tick(float(self.place(0)), "0")]
        for decade in _round_numbers(self.linear.low, self.linear.high, least_step=1):
            exponent = self.exponent + abs(decade) - 1
            at = float(self.place(math.copysign(10.0 ** min(exponent, 300), decade)))
            if decade and 0 <= at <= 1:
                tick = _power(at, exponent)
                ticks.append(tick._replace(text=f"−{tick.text}") if decade < 0 else tick)
        return ticks

    def _decades(self, values: ArrayLike) -> Floats:
        sizes = np.log10(np.abs(values) + 10.0 ** (self.exponent - 1)) - (self.exponent - 1)
        return np.asarray(np.sign(values) * sizes, dtype=float)


_Axis = _LinearAxis | _StepAxis | _SignedAxis
"""Each gives the `place` of a value, from 0 to 1, and its `ticks`."""


def _padded(values: Floats, logarithmic: bool = False) -> tuple[float, float]:
    """A range a little wider than the values. Values that differ only by rounding are drawn as level."""
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    if high - low > 1e-9 * max(size, 1 if logarithmic else 1e-280):
        margin = (high - low) / 25
    else:
        margin = max(0.5, 1e-6 * size) if logarithmic or size < 1e-280 else size / 10
    return low - margin, high + margin


def _power(at: float, exponent: float) -> Tick:
    if exponent in (0, 1):
        return Tick(at, f"{10**exponent:g}")
    return Tick(at, "10", f"{exponent:.12g}".replace("-", "−"))


def _round_numbers(low: float, high: float, least_step: float = 0, multiples: Sequence[int] = (1, 2, 5)) -> list[float]:
    """Up to six evenly spaced numbers, whose step is one of `multiples` times a power of ten."""
    needed = (high - low) / 5.9
    unit = 10.0 ** math.floor(math.log10(needed))
    step = max(least_step, next((unit * m for m in multiples if unit * m >= needed), 10 * unit))
    return [float(f"{k * step:.14g}") for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
