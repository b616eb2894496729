"""The numba engine: one time loop, compiled once, that calls a vector routine generated from the activation."""
