"""The page of a report, and the fragments that a notebook shows.

page        renders the Jinja templates in templates/, and gives them the modules that they call
statement   a claim, typeset
mathml      LaTeX as MathML
graph       the map of which claim uses which
layout      where that map's nodes and edges go
commands    the command that judges one claim again
"""
