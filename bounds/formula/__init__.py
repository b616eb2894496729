"""Formulas as text: Python's syntax, read through an allow-list and never executed.

- `lexer`: text to words, and errors that point at one.
- `parser`: words to sympy, and a user's number as an exact constant.
- `building`: the unevaluated sums, products and powers that the parser makes, and the limits on their size.
- `refusals`: what has two readings in a statement, or cannot be stated at all.
- `tex/`: LaTeX to the lexer's words.
- `reading`: a statement with its premises, in plain text, LaTeX or sympy.
- `printer`: sympy to text that can be read back, to text for a sentence, and to LaTeX.
"""

from bounds.formula.parser import parse
from bounds.formula.printer import unparse

__all__ = ["parse", "unparse"]
