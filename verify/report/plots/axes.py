"""The axes of a plot. Each maps values to [0, 1], and chooses its ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from bounds.arrays import Floats
from verify.report.wording import number


class Tick(NamedTuple):
    """A label at a place from 0 to 1 along an axis. `exponent` is set as a superscript."""

    at: float
    text: str
    exponent: str = ""

    @property
    def width(self) -> int:
        """The length of the label in characters."""
        return len(self.text) + len(self.exponent)


class Axis(Protocol):
    """What a plot needs of an axis: the place of each value, from 0 to 1, and the ticks."""

    def place(self, values: ArrayLike) -> Floats: ...

    def ticks(self) -> list[Tick]: ...


@dataclass(frozen=True)
class Linear:
    """An axis that spaces the values from `low` to `high` evenly."""

    low: float
    high: float

    def place(self, values: ArrayLike) -> Floats:
        return np.asarray(np.subtract(values, self.low) / (self.high - self.low), dtype=float)

    def ticks(self) -> list[Tick]:
        return [Tick(float(self.place(value)), number(value, 12)) for value in _round_numbers(self.low, self.high)]


class Decades(Linear):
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


class Steps:
    """A logarithmic axis with room for 0, a little before the least positive value."""

    def __init__(self, values: Floats) -> None:
        self.least = float(values[values > 1e-300].min(initial=1))
        self.has_zero = bool(values.min() < self.least)
        low, high = self._decades([values.min(), values.max()])
        room_below = 0 if self.has_zero else 0.5
        self.decades = Decades(low, high) if high > low else Decades(low - room_below, high + 0.5)

    def place(self, values: ArrayLike) -> Floats:
        return self.decades.place(self._decades(values))

    def ticks(self) -> list[Tick]:
        if not self.has_zero:
            return self.decades.ticks()
        first = float(self.place(self.least)) - 1e-9
        return [Tick(0, "0"), *(tick for tick in self.decades.ticks() if tick.at >= max(first, 0.06))]

    def _decades(self, values: ArrayLike) -> Floats:
        return np.asarray(np.log10(np.maximum(values, 0.4 * self.least)), dtype=float)


class Signed:
    """An axis that is logarithmic on both sides of 0, and linear below the size `unit`."""

    def __init__(self, values: Floats, unit: float) -> None:
        self.exponent = math.floor(math.log10(unit))
        self.linear = Linear(*padded(self._decades(np.append(values, 0))))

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


def padded(values: Floats, logarithmic: bool = False) -> tuple[float, float]:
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
