"""Proofs and counterexamples for inequalities in real variables. `kernel` is trusted; `tactics` only propose.

prove          the verdict on a claim
question       a user's inequality as a claim, and how it was read
kernel/        terms, goals and rules, and the check of a proof
tactics/       the search for a proof or a point
storage        steps and points as JSON
replay         the check of a certificate
exposition     a checked proof as numbered lines
typesetting    terms as formulas
narration      points and regions in words
best_constant  the best value of a constant in an inequality
clock          the time limit
"""
