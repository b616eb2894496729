"""`trajectory`: a run as a table, with a column for each formula that a user asks for."""

import math
import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from bounds.arrays import Steps
from bounds.claim import check_measurable
from bounds.descent.dynamics import with_exact_switches
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.parser import whole
from bounds.symbols.operators import OPERATORS, by_neuron
from bounds.symbols.quantity import Defined, Quantity, parts
from bounds.symbols.symbolic import NUMBER, sort_of
from bounds.symbols.unevaluated import piecewise, replaced, without_floats
from bounds.values import NAMED
from simulations.engines import descend, plan
from simulations.problem import MOST_STEPS, Problem
from simulations.training.two_layer import SHARPNESS
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting
from verify.checker.tracker import MOST_NUMBERS, Tracker
from verify.jobs.problem import APPENDIX_D, setting_for

if TYPE_CHECKING:
    import pandas as pd

Quantities: TypeAlias = str | Basic | Iterable[str | Basic]

_WEIGHTS = "weights"


def trajectory(
    problem: Problem,
    steps: int,
    quantities: Quantities = ("L", "r", "margin"),
    *,
    every: int | str = 1,
    constants: ConstantsChoice = "sharp",
    engine: str = "auto",
    device: str = "cpu",
) -> "pd.DataFrame":
    """Run gradient descent, and give a frame with a column for each quantity and a row for each step, indexed by t.

    A quantity is a formula, as text or in symbols, or "sharpness" or "weights". `every=100` keeps each hundredth step,
    and `every="5%"` one whenever t has grown by that much; the last is always kept. Ask for "log(L)" where the risk is
    below the range of a float.
    """
    steps = whole(steps, "The number of steps", 0, MOST_STEPS)
    columns = columns_of(quantities)
    setting = setting_for(problem, steps, constants, uses=[each for each in columns.values() if each is not None])
    tracker = tracker_for(setting, steps, columns, every)
    for note in plan([setting.problem], steps, device, engine).notes:
        warnings.warn(note, stacklevel=2)
    for (chunk,) in descend([setting.problem], steps, direction=setting.direction, engine=engine, device=device):
        tracker.feed(chunk)
        if tracker.overflow is not None:
            warnings.warn(f"The run overflowed at step {tracker.overflow:,}, so its rows end there.", stacklevel=2)
            break
    return frame_of(tracker)


def tracker_for(setting: ProblemSetting, steps: int, columns: dict[str, Expr | None], every: int | str) -> Tracker:
    return Tracker(setting, columns, _kept_steps(steps, every))


def columns_of(quantities: Quantities, known: Iterable[Basic] = ()) -> dict[str, Expr | None]:
    """The formulas that a user asks for, by name. Text may also name any quantity among the `known` expressions."""
    given = [quantities] if isinstance(quantities, str) or not isinstance(quantities, Iterable) else list(quantities)
    if not given:
        raise InputError("Name at least one quantity, such as L, r or margin.")
    own = {symbol.name: symbol for symbol in (*known, *given) if isinstance(symbol, Quantity)}
    names = {**OPERATORS, **NAMED, SHARPNESS.name: SHARPNESS, **own}
    return dict(_column(each, names) for each in given)


class _Indicator(Defined):
    """1 where a condition holds, and 0 where it fails."""

    def __new__(cls, condition: Basic) -> Self:
        return super().__new__(cls, "indicator", piecewise([(S.One, condition), (S.Zero, S.true)]))


def _column(given: Any, names: dict[str, Any]) -> tuple[str, Expr | None]:
    if not isinstance(given, str | Expr | Boolean):
        raise InputError(f"A quantity is a formula, as text or in the vocabulary's symbols, not {given!r}.")
    if isinstance(given, str) and given.strip() == _WEIGHTS:
        return _WEIGHTS, None
    formula = parse(given, names) if isinstance(given, str) else without_floats(given)
    for part in parts(formula):
        check_measurable(part)
    if by_neuron(formula) or sort_of(formula) != NUMBER:
        raise InputError(f"{unparse(formula)} is not a number for each step or sample. Take a norm, or a neuron_mean.")
    name = given.strip() if isinstance(given, str) else unparse(formula)
    formula = with_exact_switches(replaced(formula, APPENDIX_D))
    return name, formula if isinstance(formula, Expr) else _Indicator(formula)


def _kept_steps(last: int, every: int | str) -> Steps:
    if isinstance(every, str) and (percent := re.fullmatch(r"\s*(\d*\.?\d+)\s*%\s*", every)) and float(percent[1]) > 0:
        growth = math.log1p(float(percent[1]) / 100)
        # Up to here, growing by that much takes less than a step.
        dense = min(last, math.ceil(1 / growth))
        count = math.ceil(math.log(max(last, 1) / max(dense, 1)) / growth)
        _refuse_beyond_the_limit(dense + count)
        sparse = np.round(dense * np.exp(growth * np.arange(count))).astype(np.int64)
        return np.unique(np.concatenate([np.arange(dense), sparse, [last]]))
    try:
        gap = whole(float(every) if isinstance(every, str) else every, "every", 1, MOST_STEPS)
    except (InputError, ValueError):
        raise InputError(f"every is a whole number of steps, or a growth of t such as '5%', not {every!r}.") from None
    _refuse_beyond_the_limit(last // gap)
    return np.append(np.arange(0, last, gap), last)


def _refuse_beyond_the_limit(rows: int) -> None:
    if rows > MOST_NUMBERS:
        raise InputError(f"The trajectory would have more than {MOST_NUMBERS:,} rows. Thin it with every.")


def frame_of(tracker: Tracker) -> "pd.DataFrame":
    """What a tracker has kept. A quantity of each sample has a column for each, as in q_i[0]."""
    import pandas as pd

    columns: dict[str, Any] = {}
    for name, formula in tracker.formulas.items():
        values = tracker.values.get(name, np.empty((0, 1)))[: tracker.count]
        if formula is None:
            columns[name] = list(values)
            continue
        for sample, column in enumerate(values.T):
            columns[name if values.shape[1] == 1 else f"{name}[{sample}]"] = (
                pd.arrays.BooleanArray(column == 1, np.isnan(column)) if isinstance(formula, _Indicator) else column
            )
        if name in tracker.vague and not isinstance(formula, _Indicator):
            warnings.warn(f"Rounding leaves {name} without a value at some steps, so it is NaN there.", stacklevel=3)
    return pd.DataFrame(columns, index=pd.Index(tracker.steps[: tracker.count], name="t"), copy=False)
