"""The part of the prover that guesses. Nothing here is trusted: the kernel checks whatever it finds.

search       the best-first search for a proof, in turns with the search for a point
points       the search for a point
order        the order in which tactics are tried
cover        the tactic that halves cells
derivatives  tactics that differentiate, and Taylor's theorem
sums         sums of the facts, and of squares
rewriting    other variables, a function of both sides, whole variables, and a claim's hints
premises     tactics for premises that relate variables, and for equations
moves        what a tactic proposes, candidate roots, and short numbers
sampling     values at sample points
"""
