"""Formulas as text: Python's syntax, read through an allow-list and never executed.

- `lexer`: text to tokens, and errors that point at one.
- `parser`: tokens to sympy.
- `building`: the unevaluated sums, products and powers that the parser makes.
- `size`: the limits on a formula.
- `products`: the refusal of names run together, such as xy.
- `letters`: the refusal of a letter that could stand for two things, and e and pi as variables.
- `commas`: several conditions in one text.
- `tex/`: LaTeX to the lexer's words.
- `declarations`: a sympy symbol's assumptions as premises.
- `unstatable`: what to do about a sum, a norm, a recurrence or an O.
- `reading`: a statement with its premises, in any of those forms.
- `numbers`: a user's number as an exact constant.
- `printer`, `readable`, `latex`: sympy to text that can be read back, to text for a sentence, and to LaTeX.
"""

from bounds.formula.parser import parse
from bounds.formula.printer import unparse

__all__ = ["parse", "unparse"]
