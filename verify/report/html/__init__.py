"""The page of a report, and the fragments that a notebook shows.

page    renders the Jinja templates in templates/, and has the helpers that they call
mathml  formulas, and words with mathematics among them
setting the section "Setting and notation", and the links to it
graph   the maps of which claim uses which, and which cites which
"""
