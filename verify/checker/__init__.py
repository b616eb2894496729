"""Holds claims against a run, chunk by chunk. Floats nominate, and Arb decides.

assessment   one claim at some steps, in any arithmetic
record       the recorded numbers of a run, with their rounding allowance
history      the folds, carried from chunk to chunk
probes       the steps at which the iterate itself is examined
tally        the evidence on one claim, and its verdict
escalation   a doubtful step again, in Arb
"""

from verify.checker.checker import Checker
from verify.checker.tally import merge

__all__ = ["Checker", "merge"]
