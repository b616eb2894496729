"""The part of the prover that guesses. Nothing here is trusted: the kernel checks whatever it finds."""
