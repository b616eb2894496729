"""A training log: numbers without weights, which can raise a suspicion but never refute."""
