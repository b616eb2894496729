"""Formulas as text: Python's syntax, read through an allow-list and never executed."""

from bounds.formula.reading import parse
from bounds.formula.writing import unparse

__all__ = ["parse", "unparse"]
