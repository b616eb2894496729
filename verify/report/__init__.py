"""Showing results: in a terminal, in a notebook, and as a folder of CSV, JSON and HTML.

wording       what every form of a report says about a result
headline      the question that a report answers, and its answer
subject       what was run, in a sentence or two
main_results  what it found about the paper's main results
statement     a claim's formulas in LaTeX
terminal      results as text
tex           a claim as a theorem environment, and the verdicts as a LaTeX table
tables        the rows of claims.csv and violations.csv
evidence      the names of the files under certificates/
scripts/      counterexamples as short programs
plots/        the plots of a page, and the figure of an experiment
html/         the page, and the fragments for a notebook
files         the contents of an output folder
folder        writing them there, whole or not at all
experiment    an experiment's own files
constants     an activation's certified constants as JSON and CSV
listing       claims written out for `gdverify show` and docs/claims.md
meter         progress on stderr
"""
