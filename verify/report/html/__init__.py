"""The page of a report, and the fragments that a notebook shows.

page        renders the Jinja templates in templates/, and gives them the modules that they call
compiled    keeps those templates compiled between commands
index       where each claim and each auxiliary lemma is on the page
words       words with mathematics among them
folding     what of a long proof is folded
mathml      LaTeX as MathML
graph       the maps of which claim uses which, and which cites which
layout      where a map's nodes and edges go
commands    the command that judges one claim again
"""
