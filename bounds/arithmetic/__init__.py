"""Three arithmetics behind one interface, and the evaluation of sympy expressions in any of them.

`Intervals` is fast and only nominates, `Digits` gives values to any precision, and `Balls` decides.
"""

from bounds.arithmetic.base import Arithmetic, Mask, Truth, Value
from bounds.arithmetic.intervals import Intervals, Wide
from bounds.arithmetic.precise import Balls, Digits
from bounds.arithmetic.scope import Missing, Scope

__all__ = ["Arithmetic", "Balls", "Digits", "Intervals", "Mask", "Missing", "Scope", "Truth", "Value", "Wide"]
