"""Data sets: the built-in ones, and users' own."""

from simulations.data.built_in import NAMES, builtin, digits, fig4, separable, two_point, xor
from simulations.data.loading import load
from simulations.data.scaling import normalised

__all__ = ["NAMES", "builtin", "digits", "fig4", "load", "normalised", "separable", "two_point", "xor"]
