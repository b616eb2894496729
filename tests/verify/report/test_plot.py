import re
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from verify.report.plots import plot as plots
from verify.report.plots.plot import GRID, Series
from verify.results.run_summary import Curve

plot = partial(plots.plot, y_label="")


def curve(steps, low, high=None, logarithmic=True):
    return Curve(*(np.array(a, dtype=float) for a in (steps, low, low if high is None else high)), logarithmic)


def points(path):
    return np.cumsum(np.array(re.findall(r"-?\d+", path), dtype=int).reshape(-1, 2), axis=0) / GRID


def test_a_curve_passes_through_its_ticks():
    figure = plot("", [Series("", curve([1, 10, 100], [0, -1, -2]))])
    across, down = points(figure.strokes[0].line).T
    assert [tick.text + tick.exponent for tick in figure.x_ticks] == ["1", "10", "102"]
    assert [tick.text + tick.exponent for tick in figure.y_ticks] == ["10−2", "10−1", "1"]
    assert across == pytest.approx([tick.at for tick in figure.x_ticks], abs=1e-3)
    assert down[::-1] == pytest.approx([1 - tick.at for tick in figure.y_ticks], abs=1e-3)


def test_thinning_keeps_a_spike_of_one_step_in_a_million():
    values = np.zeros(10**6)
    values[[654_321, 654_322]] = 3, -3
    (stroke,) = plot("", [Series("", curve(np.arange(10**6), values))]).strokes
    down = points(stroke.band)[:, 1]
    assert down.min() < 0.05 and down.max() > 0.95
    assert len(stroke.band) < 10_000


def test_a_gap_is_not_bridged_and_a_lone_point_is_seen():
    values = np.r_[np.arange(20), np.nan, np.arange(20), np.nan, 5]
    (stroke,) = plot("", [Series("", curve(np.arange(43), values))]).strokes
    assert stroke.line.count("M") == 2 and len(stroke.dots) == 1


def test_a_curve_with_no_value_gives_no_plot():
    assert plot("", [Series("", curve([], [])), Series("", curve([1, 2], [np.nan, -np.inf]))]) is None


def test_a_logarithmic_curve_meets_the_same_values_held_plainly():
    series = [Series("", curve([1, 2], [0, 1])), Series("", curve([1, 2], [1, 10], logarithmic=False))]
    first, second = plot("", series).strokes
    assert first.line == second.line


def test_a_signed_axis_labels_each_value_where_it_lies():
    figure = plot("", [Series("", curve([1, 2, 3], [-1, 0, 0.1], logarithmic=False))], y_scale="symlog")
    ticks = {tick.text + tick.exponent: 1 - tick.at for tick in figure.y_ticks}
    assert points(figure.strokes[0].line)[:, 1] == pytest.approx([ticks["−1"], ticks["0"], ticks["10−1"]], abs=1e-3)


numbers = st.floats() | st.floats(-1e6, 10) | st.sampled_from([0.0, 1.0, -1e6, 1 + 1e-15])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.integers(0, 10**9), st.tuples(numbers, numbers), min_size=1, max_size=4),
    st.booleans(),
    st.sampled_from(["", "linear", "log", "symlog"]),
    st.floats(min_value=0),
)
def test_any_curve_lands_inside_the_frame(buckets, logarithmic, scale, tau):
    steps = sorted(buckets)
    series = Series("", curve(steps, *zip(*map(buckets.get, steps), strict=True), logarithmic), marked=True)
    if figure := plot("", [series], y_scale=scale, marks={"τ": tau}):
        (stroke,) = figure.strokes
        places = [tick.at for tick in (*figure.x_ticks, *figure.y_ticks, *figure.marks)] + np.ravel(
            stroke.dots
        ).tolist()
        assert all(-1e-4 <= place <= 1 + 1e-4 for place in places)
        assert figure.x_ticks and figure.y_ticks and stroke.dots


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(st.text("abc", min_size=1, max_size=12), st.integers(0, 3 * 10**6), min_size=1, max_size=9))
@example({"last rise": 24, "S4": 26, "S5": 33, "S5′": 71, "τ": 878_075_947})
def test_the_labels_of_marks_keep_their_order_and_clear_each_other_on_a_phone(marks):
    figure = plot("", [Series("", curve([0, 2 * 10**6], [1, 2], [1, 2], False))], marks=marks)
    assert sorted(name for mark in figure.marks for name in mark.label.split(", ")) == sorted(marks)
    for row in {mark.row for mark in figure.marks}:
        labels = [
            (266 * m.label_at, min(133, 3.5 * max(len(m.label), len(m.step)))) for m in figure.marks if m.row == row
        ]
        edges = [0, *(edge for middle, half in labels for edge in (middle - half, middle + half)), 266]
        assert (np.diff(edges) > -1e-9).all()
