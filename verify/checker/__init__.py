"""Holds claims against a run, chunk by chunk. Floats nominate the doubtful steps, and Arb decides them.

loop              descends, and feeds each chunk to a checker
checker           judges claims on recorded numbers, for any predictor
problem_checker   adds probes and Arb, where the weights are known
setting           the constants and assumptions of a run; problem_setting finds them for a problem
memory            whether a check fits in memory
needs             whether anything that was asked for needs the data's margin
record            the recorded numbers as intervals; engine_record bounds an engine's rounding
iterate_record    the record under other dynamics, enclosed from the iterates
cancellation      what a user's formula for φ adds to that rounding
twin              the rounding errors that a run has gathered; switches has the cases that they could change
folds             first, reached, total and always, carried from chunk to chunk
screening         one claim at every step of a record, in blocks
scrutiny          the steps that the record leaves open, judged from their weights
prober            the steps at which proved claims are spot-checked; probes has their schedule, and audit their check
assessment        one claim at some steps, in any arithmetic; equality recognises identities
tally             the evidence on one claim, and its verdict; closeness measures how near it came
traces            the curves that a claim leaves: its sides, and its bounds on the risk
doubts            the steps that floats leave open
coverage          which steps were judged, and which were not
exact/            what Arb makes of those doubts
summary           the picture of the run, with its curves and rates
tracker           the values of a user's formulas along the run; sharpness is one that no claim may use
interrupt         Ctrl-C, put off until a chunk ends
"""
