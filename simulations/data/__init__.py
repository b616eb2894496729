"""Data sets: the built-in ones and users' own, with their norm and margin.

- `dataset`: the `Dataset` that all of them become.
- `load`: the way in, which calls on the rest.
- `built_in`: the data that need no file.
- `table`, `cells`, `columns`: delimited text to cells, a cell's meaning, and each column's role.
- `arrays`: arrays, tensors, .npz and LIBSVM.
- `examples`, `labels`: the rows as they were read, and their labels as ±1.
- `scaling`: the unit ball, centring and the bias.
- `margin`, `separator`: the exact margin and norm, and the search in floats for a direction.
- `active_set`, `bracket`, `remembered`: for large data, a quicker search, the evidence that ends it, and its cache.
- `size`: the limits on what is read.
"""
