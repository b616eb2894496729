"""A training log: numbers without weights, which can raise a suspicion but never refute.

table       from a file or a frame to columns of numbers; headers says which column is which
record      those numbers as intervals
needs       the columns and constants that a claim takes
gaps        what can be checked when steps are missing
check_log   the verb
"""
