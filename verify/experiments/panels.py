"""The plots that the experiments share."""

from collections.abc import Callable, Sequence

import numpy as np

from bounds.arrays import Floats
from simulations.training.history import History
from verify.experiments import phases
from verify.results.experiment import Panel, PanelLine

BUCKETS = 400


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
    return Panel("Risk", "step t", "L", _every_step(histories, lambda h: np.exp(h.log_risk)))


def scaled_risk(histories: Sequence[History]) -> Panel:
    """The panel of η̃·t·L, which is level where the risk falls as 1/t."""
    lines = _every_step(histories, lambda h: h.run.stepsize * np.arange(h.steps + 1) * np.exp(h.log_risk))
    return Panel("Rate", "step t", "η̃·t·L", lines)


def margin(histories: Sequence[History], degree: int = 1) -> Panel:
    """The panel of the normalised margin q/r^degree."""
    lines = _every_step(histories, lambda h: h.margin(degree))
    return Panel("Normalised margin", "step t", _margin_name(degree), lines, y_scale="symlog")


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
    return [Panel("Margin in the stable phase", "step t", _margin_name(degree), lines, y_scale="linear")]


def accuracy(histories: Sequence[History]) -> Panel:
    return Panel("Test accuracy", "step t", "share correct", _probed(histories, "accuracy"), y_scale="linear")


def neuron_margins(histories: Sequence[History]) -> Panel:
    lines = tuple(
        points(f"neuron {j}", h.run.seed, h.probed["neurons"][0], values)
        for h in histories
        for j, values in enumerate(h.probed["neurons"][1].T, 1)
    )
    return Panel("Each neuron's margin", "step t", "min y·a·x·w / ‖w‖", lines, y_scale="linear")


def sharpness(histories: Sequence[History]) -> Panel:
    """The panel of the Hessian's top eigenvalue, with 2/η̃ as a guide for each run that measured it."""
    limits = tuple(
        points(f"2/η̃ for {h.run.label}", h.run.seed, [1, h.steps], [2 / h.run.stepsize] * 2, guide=True)
        for h in histories
        if "sharpness" in h.probed
    )
    return Panel("Sharpness", "step t", "top eigenvalue of ∇²L", _probed(histories, "sharpness") + limits)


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
