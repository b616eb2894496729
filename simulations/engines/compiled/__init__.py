"""The numba engine: one time loop, compiled once, that calls a vector routine generated from the activation.

- `engine`: the blocks of a batch and their threads, the activation's routine, and the compiled loop on disk.
- `kernel`: the time loop, and its matrix products.
- `vector`, `elementary`: LLVM vectors, and exp, log and the like on them.
- `lanes`: those vectors as a type of numba's.
"""
