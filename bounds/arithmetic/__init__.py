"""Four arithmetics behind one interface, and the evaluation of sympy expressions in any of them.

`Float64` only guides, `Intervals` is fast and nominates, `Digits` gives values to any precision, and `Balls` decides.

- `base`: the interface, and three-valued truth.
- `scope`: the value of an expression.
- `float64`: `Float64`.
- `wide`, `intervals`: the numbers of `Intervals`, and its functions.
- `precise`: `Balls` and `Digits`.
- `increments`: differences in `Intervals` that do not cancel.
- `stable`: a user's formula in a form that does not cancel as the risk goes to 0.
- `surely`: comparisons of exact numbers.
- `domain`: where an expression surely has no value.
"""

from bounds.arithmetic.base import Arithmetic, Truth, Value
from bounds.arithmetic.intervals import Intervals, Wide
from bounds.arithmetic.precise import Balls, Digits
from bounds.arithmetic.scope import Missing, Scope

__all__ = ["Arithmetic", "Balls", "Digits", "Intervals", "Missing", "Scope", "Truth", "Value", "Wide"]
