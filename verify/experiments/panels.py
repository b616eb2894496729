"""The plots that the experiments share."""

from collections.abc import Callable, Sequence

import numpy as np

from bounds.arrays import Floats
from simulations.training.history import History
from verify.experiments import phases
from verify.results.experiment import Panel, PanelLine

BUCKETS = 400
_BY_STEPSIZE = "Each line is the run with one stepsize."


def thinned(label: str, seed: int, values: Floats, first: int = 0) -> PanelLine:
    """The values of steps `first` on, in buckets that widen with the step, so that no oscillation is lost."""
    end = first + len(values)
    starts = np.unique(np.geomspace(first + 1, end, BUCKETS).round().astype(np.int64) - 1)
    finite = np.where(np.isfinite(values), values, np.nan)
    low, high = (fold.reduceat(finite, starts - first) for fold in (np.fmin, np.fmax))
    return PanelLine(label, seed, starts.astype(np.float64), low, high)


def points(
    label: str, seed: int, x: Sequence[float] | Floats, y: Sequence[float] | Floats, guide: bool = False
) -> PanelLine:
    """A line through the given points, with no thinning."""
    values = np.array(y, dtype=np.float64)
    return PanelLine(label, seed, np.array(x, dtype=np.float64), values, values, guide)


def risk(histories: Sequence[History]) -> Panel:
    lines = _every_step(histories, lambda h: np.exp(h.log_risk))
    return Panel("Risk", "step t", "L", lines, "log", "the risk L", _BY_STEPSIZE)


def scaled_risk(histories: Sequence[History]) -> Panel:
    lines = _every_step(histories, lambda h: h.run.stepsize * np.arange(h.steps + 1) * np.exp(h.log_risk))
    legend = f"{_BY_STEPSIZE} It is level where the risk falls as 1/t."
    return Panel("Rate", "step t", "η̃·t·L", lines, "log", "the risk times the stepsize η̃ and the step", legend)


def margin(histories: Sequence[History], degree: int = 1) -> Panel:
    """The panel of the normalised margin q/r^degree."""
    lines = _every_step(histories, lambda h: h.margin(degree))
    name = _margin_name(degree)
    legend = f"{_BY_STEPSIZE} It is above 0 where every training point is classified correctly."
    return Panel("Normalised margin", "step t", name, lines, "symlog", f"the normalised margin {name}", legend)


def stable_margin(histories: Sequence[History], degree: int = 1) -> list[Panel]:
    """The margin on a scale that shows its slow rise, unless no run of the first seed has settled."""
    lines = tuple(
        points(f"{h.run.label} (not settled)", h.run.seed, [], [])
        if (first := phases.stable_from(h)) is None
        else thinned(h.run.label, h.run.seed, h.margin(degree)[first:], first)
        for h in histories
    )
    if not any(len(line.x) for line in lines if line.seed == lines[0].seed):
        return []
    name, legend = _margin_name(degree), "Each line is a run that has settled, from the start of its stable phase."
    return [Panel("Margin in the stable phase", "step t", name, lines, "linear", "the same margin", legend)]


def accuracy(histories: Sequence[History]) -> Panel:
    lines, quantity = _probed(histories, "accuracy"), "the share of the test images that are classified correctly"
    return Panel("Test accuracy", "step t", "share correct", lines, "linear", quantity, _BY_STEPSIZE)


def neuron_margins(histories: Sequence[History]) -> Panel:
    lines = tuple(
        points(f"neuron {j}", h.run.seed, h.probed["neurons"][0], values)
        for h in histories
        for j, values in enumerate(h.probed["neurons"][1].T, 1)
    )
    quantity = "a neuron's margin: the least y·a·x·w / ‖w‖ over the points, where a is its sign and w its own weights"
    legend = "Each line is one neuron. Below 0, the linear classifier a·x·w gets some point wrong."
    return Panel("Each neuron's margin", "step t", "min y·a·x·w / ‖w‖", lines, "linear", quantity, legend)


def sharpness(histories: Sequence[History]) -> Panel:
    """The panel of the Hessian's top eigenvalue, with 2/η̃ as a guide for each run that measured it."""
    limits = tuple(
        points(f"2/η̃ for {h.run.label}", h.run.seed, [1, h.steps], [2 / h.run.stepsize] * 2, guide=True)
        for h in histories
        if "sharpness" in h.probed
    )
    lines, quantity = _probed(histories, "sharpness") + limits, "the largest eigenvalue of the risk's Hessian ∇²L"
    legend = f"{_BY_STEPSIZE} Its level guide is 2/η̃: on a quadratic that is sharper, gradient descent diverges."
    return Panel("Sharpness", "step t", "top eigenvalue of ∇²L", lines, "log", quantity, legend)


def figure_2(histories: Sequence[History]) -> list[Panel]:
    return [risk(histories), scaled_risk(histories), margin(histories), *stable_margin(histories), sharpness(histories)]


def _every_step(histories: Sequence[History], values: Callable[[History], Floats]) -> tuple[PanelLine, ...]:
    with np.errstate(all="ignore"):
        return tuple(thinned(h.run.label, h.run.seed, values(h)) for h in histories)


def _probed(histories: Sequence[History], name: str) -> tuple[PanelLine, ...]:
    return tuple(
        points(h.run.label, h.run.seed, h.probed[name][0], h.probed[name][1][:, 0])
        for h in histories
        if name in h.probed
    )


def _margin_name(degree: int) -> str:
    return {1: "q/r", 4: "q/r⁴"}[degree]
