"""Holds claims against a run, chunk by chunk. Floats nominate, and Arb decides.

assessment   one claim at some steps, in any arithmetic
record       the recorded numbers of a run, with their rounding allowance
history      the folds, carried from chunk to chunk
probes       the steps at which the iterate itself is examined
doubts       the steps that floats leave open
tally        the evidence on one claim, and its verdict
pursuit      what Arb makes of those doubts
escalation   a doubtful step again, in Arb, from the nearest start that will do
sensitivity  whether rounding changes the run, so that the exact one must be followed
"""
