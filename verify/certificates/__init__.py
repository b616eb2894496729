"""Certificates: JSON objects from which a proof or a counterexample can be derived again, by anyone."""
