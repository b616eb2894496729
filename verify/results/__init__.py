"""What judging produces. `verify.report` shows and saves these types.

result        the verdict on one claim; merge joins those of several runs
failure       what fails in a violation, in words
argument      a proof as it is read
run_summary   what is kept of a run; traces chooses the curves that show a claim, and rates words a fit
report        everything that one command found
experiment    an experiment's observations and curves
constants     enclosures of best constants
paths         paths as a report writes them, without the name of their user
as_json       results as a campaign stores them
progress      how long work says how far it is

A result's own methods import `verify.report` when they are called. That is the one import that points up.
"""
