"""The part of the prover that guesses. Nothing here is trusted: the kernel checks whatever it finds.

race        shares the time between a proof and a point
points      the hunt for a point
tree        the best-first search for a proof
moves       what a tactic proposes
order       the order in which tactics are tried
cover       the tactic that halves cells
slopes      tactics that differentiate
squares     tactics for polynomials
expansions  Taylor's theorem, and tails
rewriting   other variables, or a function of both sides
premises    tactics for premises that relate variables
equations   solving an equation among the premises
linear      the linear step
whole       tactics for whole variables
hints       a claim's hints as moves
sampling    values at sample points
solving     candidate roots, and short numbers
"""
