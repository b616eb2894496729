"""Where a run oscillates, and where it has settled."""

from collections.abc import Iterable

import numpy as np

from bounds.arrays import Steps
from simulations.training.history import History

RISE = 1e-6  # A smaller relative increase of the risk may be float32's rounding.
MORE_STEPS = "More --steps may decide more."
SETTLED = (
    "A run has settled when, throughout its last quarter, the risk does not rise and every point is classified "
    "correctly. Its stable phase begins where both came to hold for good."
)


def rises(history: History) -> Steps:
    """The steps at which the risk is above the one before. A step that is not a number counts as one."""
    with np.errstate(invalid="ignore"):
        return np.flatnonzero(~(np.diff(history.log_risk) <= RISE)) + 1


def last_rise(history: History) -> int:
    """The last step at which the risk rises, or 0 if it never does."""
    return int(rises(history).max(initial=0))


def separated_from(history: History) -> int:
    """The step from which the margin stays positive. It is past the end if the margin does not end positive."""
    return int(np.flatnonzero(~(history.least_margin > 0)).max(initial=-1)) + 1


def stable_from(history: History) -> int | None:
    """The first step of the stable phase, or None if the run has not settled."""
    step = max(last_rise(history), separated_from(history))
    return step if 4 * step <= 3 * history.steps else None


def settled(histories: Iterable[History]) -> bool:
    """Whether all these runs have settled. No observation is reproduced on one that has not."""
    return all(stable_from(history) is not None for history in histories)


def unsettled(histories: Iterable[History], advice: str = MORE_STEPS) -> list[str]:
    """A note on the runs that have not settled, if there are any."""
    labels = [history.run.label for history in histories if stable_from(history) is None]
    counts = "; ".join(f"{labels.count(label)} with {label}" for label in dict.fromkeys(labels))
    return [f"Runs that have not settled: {counts}. {advice}"] if labels else []


def long_settled(history: History) -> bool:
    """Whether the run is stable after its first tenth, so that its end shows the stable phase and not its onset."""
    step = stable_from(history)
    return step is not None and 10 * step <= history.steps
