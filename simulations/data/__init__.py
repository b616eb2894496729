"""Data sets: the built-in ones and users' own, with their norm and margin.

- `dataset`: the `Dataset` that all of them become.
- `load`: the way in, which calls on the rest.
- `built_in`: the data that need no file.
- `formats`, `hints`: the way from a file to a table, and what the user says about the file.
- `table`, `records`, `npy`, `parquet`, `workbook`: the readers of delimited text, JSON and the rest.
- `text`, `layout`, `decimals`, `nested`: what readers share: decoding, the header, the decimal mark and flattening.
- `cells`, `columns`, `names`: a cell's meaning, each column's role, and how a message names it.
- `arrays`: arrays, tensors, .npz and LIBSVM.
- `examples`, `labels`: the rows as they were read, and their labels as ±1.
- `scaling`: the unit ball, centring and the bias.
- `margin`, `separator`: the exact margin and norm, and the search in floats for a direction.
- `largest_margin`: the best margin, from both sides.
- `active_set`, `bracket`, `remembered`: for large data, a quicker search, the evidence that ends it, and its cache.
- `size`: the limits on what is read, and on the memory that a file may take.
"""
