"""Formulas as text: Python's syntax, read through an allow-list and never executed."""

from bounds.formula.parser import parse
from bounds.formula.printer import unparse

__all__ = ["parse", "unparse"]
