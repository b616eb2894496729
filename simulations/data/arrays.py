"""Examples from arrays and tensors, and from the files that hold arrays: .npz and LIBSVM."""

import io
import math
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from bounds.errors import InputError
from bounds.text import listed, quoted
from simulations.data.examples import Examples
from simulations.data.size import MAX_VALUES, check_packing, check_room, check_size, line_count

_FEATURE_NAMES = ("x", "x_train", "train_x", "data", "features", "images", "train_images", "arr_0")
_LABEL_NAMES = ("y", "y_train", "train_y", "labels", "label", "target", "targets", "train_labels", "arr_1")
_LIBSVM_LINE = re.compile(
    r"^[ \t]*[-+.\d]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|[ \t]*(#|\r|$))", re.MULTILINE
)


def _as_array(values: Any, what: str) -> NDArray[Any]:
    """A numpy array from a nested list, an array, a sparse matrix or a tensor on any device."""
    _check_shape(what, getattr(values, "shape", ()))
    if hasattr(values, "detach"):
        values = values.detach().cpu().to_dense()
        values = values.double() if values.is_floating_point() else values
    if hasattr(values, "toarray"):
        values = values.toarray()
    if np.ma.is_masked(values):
        values = values.astype(np.float64).filled(np.nan)
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{what} must have rows of one length.") from None


def _check_shape(what: str, shape: tuple[int, ...]) -> None:
    check_size(what, math.prod(shape))
    check_room(values=math.prod(shape), rows=math.prod(shape[:1]), columns=math.prod(shape[1:]))


def label_array(values: Any, rows: int) -> NDArray[Any]:
    """The labels as a flat array, which must have one for each row."""
    labels = _as_array(values, "The array of labels")
    if labels.shape not in ((rows,), (rows, 1), (1, rows)):
        raise InputError(
            f"There are {rows:,} rows, so as many labels are needed, not an array of shape {labels.shape}."
        )
    return labels.ravel().astype(str) if labels.dtype.kind == "S" else labels.ravel()


def from_arrays(points: Any, labels: Any) -> Examples:
    """The examples in an array of points and an array of labels. Each point is flattened."""
    x = _as_array(points, "The array of points")
    if x.ndim == 0 or x.size == 0:
        raise InputError(f"The points must be an array with a row for each example, not one of shape {x.shape}.")
    try:
        floats = x.astype(np.float64, casting="unsafe" if x.dtype == object else "same_kind").reshape(len(x), -1)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"The points must be real numbers, not {x.dtype}. A data frame may mix in text.") from None
    notes = (f"Flattened each example of shape {x.shape[1:]}.",) if x.ndim > 2 else ()
    rows, features = np.arange(len(x)), range(floats.shape[1])
    return Examples(floats, label_array(labels, len(x)), "the array given", rows, "row", features, notes)


def from_npz(path: Path, label: str | int | None) -> Examples:
    """The examples in an .npz file. `label` names the array of labels, which is otherwise found by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_packing(archive)
            names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
            x_name, y_name = _array_names(names, label, path.name)
            examples = from_arrays(_read_array(archive, x_name), _read_array(archive, y_name))
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {path.name}: {error}. Save plain numeric arrays with numpy.savez.") from None
    others = [quoted(name) for name in names if name not in (x_name, y_name)]
    note = f"The points are array {quoted(x_name)}." + (f" Left out {listed(others)}." if others else "")
    return replace(examples, label_source=f"array {quoted(y_name)}", notes=(note, *examples.notes))


def _array_names(names: list[str], label: str | int | None, file: str) -> tuple[str, str]:
    """The names of the array of points and of the array of labels."""
    if not names:
        raise InputError(
            f"{file} is an archive with no numpy arrays. Unpack it or, if it is a workbook, save it as .xlsx."
        )
    lower = {name.lower(): name for name in names}
    y = str(label) if label is not None else next((lower[name] for name in _LABEL_NAMES if name in lower), "")
    if y not in names:
        raise InputError(f"Name the array of labels with --label. {file} holds {listed(map(quoted, names))}.")
    # y_test goes with x_test, and never with x_train.
    partner = re.sub(r"(?<![a-z])y(?![a-z])", "x", y.lower()).replace("labels", "images")
    unsplit = _FEATURE_NAMES if not re.search("test|val", y.lower()) else ()
    others = [name for name in names if name != y]
    candidates = [lower[name] for name in (partner, *unsplit) if lower.get(name) in others]
    if not candidates and len(others) == 1:
        candidates = others
    if not candidates:
        raise InputError(f"Save the points under the name x. {file} holds {listed(map(quoted, names))}.")
    return candidates[0], y


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    check_room(bytes=archive.getinfo(f"{name}.npy").file_size)
    with archive.open(f"{name}.npy") as file:
        return read_npy(file, f"Array {quoted(name)}")


def read_npy(file: IO[bytes], what: str) -> NDArray[Any]:
    """The array that numpy.save wrote, unless it is too large or pickled. `what` is what an error calls it.

    The header is read first, since a small compressed file can declare a huge array.
    """
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    _check_shape(what, shape)
    check_size(what, size := math.prod(shape) * dtype.itemsize, 8 * MAX_VALUES, "bytes")
    check_room(**{"bytes" if dtype.kind in "biuf" else "characters": size})
    if dtype.hasobject:
        raise InputError(f"{what} is pickled, and is never loaded. Save it with a numeric or str dtype.")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def is_libsvm(text: str) -> bool:
    """Whether a line near the start of the text is a label followed by index:value pairs."""
    return _LIBSVM_LINE.search(text, endpos=100_000) is not None


def from_libsvm(text: str, name: str) -> Examples:
    """The examples in LIBSVM text. `name` is what an error calls the file."""
    check_room(characters=len(text), rows=line_count(text))
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    lines = {number: line for number, line in numbered if line.partition("#")[0].strip()}
    try:
        x, y = _libsvm("".join(lines.values()))
    except (ValueError, OverflowError):
        for number, line in lines.items():
            try:
                _libsvm(line)
            except (ValueError, OverflowError) as error:
                rule = "A line is a numeric label, then index:value pairs with rising indices below 2³¹"
                raise InputError(f"{name}, line {number}, is not LIBSVM text ({str(error)[:80]}). {rule}.") from None
        raise
    try:
        floats = _as_array(x, name)
    except InputError as error:
        number = list(lines)[int(np.searchsorted(x.indptr, x.indices.argmax(), "right")) - 1]
        raise InputError(f"{error} Line {number} has the largest index.") from None
    features, note = range(1, floats.shape[1] + 1), "The file is LIBSVM text, in which an absent feature is 0."
    return Examples(floats, y, "the first number of each line", np.array(list(lines)), "line", features, (note,))


def _libsvm(text: str) -> Any:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(io.BytesIO(text.encode()))
