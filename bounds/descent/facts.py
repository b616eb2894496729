"""What the test of an assumption sees of a problem."""

from dataclasses import dataclass

from sympy import Expr

from bounds.activations import Activation, Constants
from bounds.arrays import Floats
from bounds.descent.dynamics import Dynamics


@dataclass(frozen=True, eq=False, kw_only=True)
class Facts:
    """The data, the network and the dynamics of a problem, with the constants that are known of them.

    The start and the size of a constant stepsize are not among them. Premises on `r_0` and `eta` speak of those.
    """

    x: Floats
    y: Floats
    exact: tuple[tuple[Expr, ...], ...] | None
    """The true coordinates, where `x` only rounds them."""
    radius: Expr
    """1 if every ‖x_i‖ ≤ 1, and otherwise a bound on the norms."""
    gamma: Expr | None
    """A verified margin of the data, if one is known. It need not be the largest."""
    activation: Activation
    constants: Constants
    """The activation's."""
    signs: tuple[int, ...]
    scale: Expr
    dynamics: Dynamics

    @property
    def width(self) -> int:
        return len(self.signs)
