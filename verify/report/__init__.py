"""Showing results: in a terminal, in a notebook, and as a folder of CSV, JSON and HTML.

public     `Result`, `Report` and the rest of what users are handed. The files below take the plain data
wording    what every form of a report says about a result
proofs     and about a paper's own proofs, their lines, and whether their results stand
cited      the claims that a report names, whose they are, and those that it does not judge
headline   the question that a report answers, and its answer
statement  a claim's formulas in LaTeX
preliminaries  the data, the network, the loss, the update and the assumptions, as a paper would set them out
terminal   results as text, and progress
listing    claims written out for `gdverify show` and docs/claims.md
tex        a claim as a theorem environment, and the verdicts as a LaTeX table
errata     the note for a paper's authors
tables     the rows of each CSV file and data frame
line_table those of proof_lines.csv
evidence   the names of the files under certificates/
script     counterexamples as short programs
plots/     the plots of a page, and the figures of experiments and trajectories
html/      the page, and the fragments for a notebook
files      the contents of an output folder
folder     writing them there, whole or not at all
"""
