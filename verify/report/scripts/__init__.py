"""Counterexamples as short programs that need only mpmath."""
