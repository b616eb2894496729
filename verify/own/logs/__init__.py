"""A training log: numbers without weights, which can raise a suspicion but never refute.

table       from a file or a Python object to columns of numbers by step
record      those numbers as intervals, and what they show of a claim
check_log   the verb: which claims can be judged, on which steps, and the verdicts
"""
