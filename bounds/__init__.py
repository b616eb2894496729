"""The mathematics: claims, their vocabulary, activations, and the arithmetic that evaluates them.

The public names are those that `verify` exports.
"""
