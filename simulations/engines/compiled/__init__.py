"""The numba engine: one time loop, compiled once, that calls a vector routine generated from the activation.

- `engine`: the blocks of a batch, and their threads.
- `kernel`, `products`: the time loop, and its matrix products.
- `routine`: the activation's routine.
- `vector`, `elementary`: LLVM vectors, and exp, log and the like on them.
- `lanes`: those vectors as a type of numba's.
- `cache`: the compiled loop on disk.
"""
