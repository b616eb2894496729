"""A training log: numbers without weights, which can raise a suspicion but never refute.

source      from a file or a Python object to a table
table       from that to columns of numbers
headers     which column is which; assumed says what that takes on trust
record      those numbers as intervals
needs       the columns and constants that a claim takes
gaps        what can be checked when steps are missing
evidence    what each step shows of a claim, and the verdict
check_log   the verb
"""
