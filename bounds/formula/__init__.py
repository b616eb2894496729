"""Formulas as text: Python's syntax, read through an allow-list and never executed.

- `lexer`: text to tokens, and errors that point at one.
- `parser`: tokens to sympy.
- `building`: the unevaluated sums, products and powers that the parser makes.
- `size`: the limits on a formula.
- `products`: the refusal of names run together, such as xy.
- `numbers`: a user's number as an exact constant.
- `printer`, `latex`: sympy to text, and to LaTeX.
"""

from bounds.formula.parser import parse
from bounds.formula.printer import unparse

__all__ = ["parse", "unparse"]
