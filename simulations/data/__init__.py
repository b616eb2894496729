"""Data sets: the built-in ones and users' own, with their norm and margin.

- `dataset`: the `Dataset` that all of them become.
- `load`: the way in, which calls on the rest.
- `built_in`: the data that need no file.
- `formats`: the way from a file to a table.
- `table`, `records`, `parquet`, `workbook`: the readers of delimited text, of JSON and .npy, and of the rest.
- `layout`: the header and the decimal mark of text or a sheet.
- `cells`, `columns`: a cell's meaning, and each column's role.
- `arrays`: arrays, tensors, .npz and LIBSVM.
- `examples`: the rows as they were read, and their labels as ±1.
- `margin`, `separator`: the exact margin and norm, and the search in floats for a direction.
- `size`: the limits on what is read, and on the memory that a file may take.
"""
