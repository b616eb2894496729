"""Proofs and counterexamples for inequalities in real variables. `kernel` is trusted; `tactics` only propose."""
