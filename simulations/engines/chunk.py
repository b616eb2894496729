"""What an engine records at every step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from bounds.arrays import Floats, Steps
from bounds.descent.dynamics import Dynamics


class Column(IntEnum):
    """The quantities that are recorded at every step, by their index in a chunk's `rows`.

    The risk and its gradient underflow at large stepsizes, so they are kept as logarithms or divided by L.
    Under a loss that can be 0 or negative, those columns are not finite where L is not positive.
    """

    LOG_RISK = 0  # log L
    POTENTIAL = 1  # G / L
    EXP_RISK = 2  # log F
    MIN_MARGIN = 3  # q
    NORM_SQUARED = 4  # ‖w‖²
    RADIAL = 5  # −⟨∇L, w⟩ / L
    GRADIENT_SQUARED = 6  # ‖∇L‖² / L²
    ALIGN = 7  # ⟨w, w̄*⟩, where w̄* stacks a_j w*
    PULL = 8  # −⟨∇L, w̄*⟩ / L


def needed_under(dynamics: Dynamics) -> tuple[Column, ...]:
    """The columns that are finite until a run overflows."""
    return (Column.MIN_MARGIN, Column.NORM_SQUARED) if dynamics.other_loss else tuple(Column)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive steps of one run, from step `first` on.

    `rows[column, i]` belongs to step `first + i`. There is one more of them than the chunk has steps: the last
    looks one step ahead, and opens the next chunk. `weights(i)` gives the iterates at an array of such indices,
    with shape (len(i), m, d).
    """

    first: int
    rows: Floats
    weights: Callable[[Steps], Floats] | None
    needed: tuple[Column, ...] = tuple(Column)

    def __len__(self) -> int:
        return int(self.rows.shape[1]) - 1

    @property
    def finite_rows(self) -> int:
        """How many rows there are before the first that has a needed number which is not finite."""
        finite = np.isfinite(self.rows)[list(self.needed)].all(axis=0)
        return finite.size if finite.all() else int(finite.argmin())

    def up_to(self, steps: int) -> "Chunk":
        """At most so many of its first steps, with the row that looks ahead from the last."""
        return replace(self, rows=self.rows[:, : steps + 1])
