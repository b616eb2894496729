"""The exact trajectory in ball arithmetic, which alone can refute a claim about descent."""
