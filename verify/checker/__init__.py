"""Holds claims against a run, chunk by chunk. Floats nominate the doubtful steps, and Arb decides them.

A verdict goes through these, in order:

setting           the constants and assumptions of any run; problem_setting finds them for a problem
loop              descends, and feeds each chunk to a checker
record            the recorded numbers as intervals; engine_record bounds the rounding in those of a network
checker           judges claims on a record and, where that leaves them open, from the weights
assessment        one claim at some steps, in any arithmetic
tally             the evidence on one claim, and its verdict
doubts            the steps that floats leave open
exact/            what Arb makes of those

Beside them:

folds             first, reached, total and always, carried from chunk to chunk
twin              the rounding errors that a run has accumulated
prober            the steps at which the run is audited, and proved claims are spot-checked
closeness         how near a claim came to failing, and its curves
summary           the picture of the run, with its curves and rates
tracker           the values of a user's formulas along the run
"""
