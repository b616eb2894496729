"""Proofs and counterexamples for inequalities in real variables. `kernel` is trusted; `tactics` only propose.

prove          a user's inequality as a claim, and the verdict on a claim
best_constant  the best value of a constant in an inequality
kernel/        terms, goals and rules, and the check of a proof
tactics/       the search for a proof or a point
certificate    steps and points as JSON
replay         the check of a certificate
exposition     a checked proof as numbered lines, and points and regions in words
notation       terms as short formulas, in the names of the claim
memo           what the searches for the built-in paper have found
clock          the time limit
"""
