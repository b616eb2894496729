"""What judging produces, as plain data. `verify.report` shows and saves it.

result       the verdict on one claim, with its proof or its violations
argument     a proof as it is read
proofs       what was found of a proof's lines, and where that leaves the proof
merge        one verdict from those of several runs
run_summary  what is kept of a run
report       everything that one command found
experiment   an experiment's observations and curves
constants    enclosures of best constants
as_json      results as a campaign stores them
paths        paths as a report writes them, without the name of their user
"""
