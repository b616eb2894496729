"""A training loop or a torch module of the user's, whose weights are seen at every step."""
