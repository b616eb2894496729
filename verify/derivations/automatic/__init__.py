"""The derivations that nobody writes. Nothing here is trusted: what it finds goes to the kernel like any other.

search       from a task to a deduction: by a combination of known facts, by induction, by cases, or by the prover
knowledge    what is known under some premises, and what a combination of that shows
induction    statements that may be inductive, and one-step bounds summed along the run
instances    values for the variables of a general fact, by matching its terms
laws         the standard facts that a term calls for
addition     a combination, written as steps of arithmetic and means
combination  the multiples of facts that add up to a contradiction, by linear programming
polynomials  terms as polynomials in their unknowns
promises     steps that are proved only if they turn out to be needed
"""
