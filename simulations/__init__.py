"""Gradient descent: data, networks, engines and the paper's experiments. It knows no claim.

The public names are those that `verify` exports.
"""
