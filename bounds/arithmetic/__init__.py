"""Four arithmetics behind one interface, and the evaluation of sympy expressions in any of them.

`Float64` only guides, `Intervals` is fast and nominates, `Digits` gives values to any precision, and `Balls` decides.

- `base`: the interface, and three-valued truth.
- `scope`: the value of an expression, and where it surely has none.
- `float64`: `Float64`. It is not imported here, since scipy is slow to load.
- `intervals`: `Intervals`.
- `precise`: `Balls` and `Digits`.
- `stable`: increments, and a user's formulas, in forms that do not cancel.
"""

from bounds.arithmetic.base import Arithmetic, Truth, Value
from bounds.arithmetic.intervals import Intervals, Wide
from bounds.arithmetic.precise import Balls, Digits
from bounds.arithmetic.scope import Missing, Scope

__all__ = ["Arithmetic", "Balls", "Digits", "Intervals", "Missing", "Scope", "Truth", "Value", "Wide"]
