"""Small files that stand for huge data are refused before they take the memory, and honest files are not."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bounds.errors import InputError
from simulations.data import size, table
from simulations.data.load import load

MB = 10**6
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
# After the libraries are loaded, the process may grow by 1 GB. Each line of the output is the outcome of a command.
CAPPED = """
import contextlib, io, json, resource, sys
import openpyxl, pandas, psutil, pyarrow, pyarrow.parquet, sklearn.datasets
import verify.jobs.check, verify.own.logs.check_log
from verify.cli import execute

pyarrow.set_memory_pool(pyarrow.system_memory_pool())
pyarrow.set_cpu_count(1)
cap = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for line in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        print(json.dumps([execute(line), said.getvalue()]), flush=True)
"""


def packed(head, piece, times, tail=b""):
    """A gzip file of several members, so that the piece is packed only once."""
    return lambda path: path.write_bytes(gzip.compress(head) + gzip.compress(piece) * times + gzip.compress(tail))


def plain(content):
    return lambda path: path.write_text(content)


def parquet(column, **options):
    def write(path):
        pq.write_table(pa.table({"loss": column()}), path, compression="zstd", **{"store_schema": False, **options})

    return write


def repeated(word, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [word])


def workbook(rows, strings="<si><t>a</t></si>", prologue=""):
    def write(path):
        openpyxl.Workbook().save(empty := io.BytesIO())
        parts = {
            SHEET: f"{prologue}<worksheet {NAMESPACE}><sheetData>{rows()}</sheetData></worksheet>",
            STRINGS: f"<sst {NAMESPACE}>{strings() if callable(strings) else strings}</sst>",
        }
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        with zipfile.ZipFile(empty) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
            listing = f'<Override PartName="/{STRINGS}" ContentType="{kind}"/></Types>'.encode()
            kept = {name: source.read(name).replace(b"</Types>", listing) for name in source.namelist()}
            for name, content in (kept | parts).items():
                target.writestr(name, content)

    return write


def declared(shape, dtype):
    """An .npy file that ends after its header."""
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def archive(x, method=zipfile.ZIP_DEFLATED):
    def write(path):
        with zipfile.ZipFile(path, "w", method) as target:
            target.writestr("x.npy", x)
            target.writestr("y.npy", declared((2,), "<f8") + bytes(16))

    return write


def deep(levels):
    return '{"a":' * levels + "1" + "}" * levels


SHOWN = '<row><c t="s"><v>0</v></c><c><v>1</v></c></row>'
TABLES = {
    "dictionary.parquet": parquet(lambda: repeated("x" * MB, 10_000)),
    "list of strings.parquet": parquet(lambda: pa.ListArray.from_arrays([0, 10_000], repeated("x" * MB, 10_000))),
    "record.parquet": parquet(lambda: pa.StructArray.from_arrays([repeated("x" * MB, 10_000)], ["a"])),
    "prefixes.parquet": parquet(
        lambda: ["x" * 10_000] * 12_000, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "nulls.parquet": parquet(lambda: pa.nulls(20 * MB)),
    "one list.parquet": parquet(lambda: pa.ListArray.from_arrays([0, 40 * MB], np.zeros(40 * MB, bool))),
    "shared string.xlsx": workbook(lambda: SHOWN * 5000, f"<si><t>{'x' * MB} </t></si>"),
    "long string.xlsx": workbook(lambda: SHOWN, lambda: f"<si><t>{'x' * 120 * MB}</t></si>"),
    "many strings.xlsx": workbook(lambda: SHOWN, lambda: "<si/>" * 5 * MB),
    "one row.xlsx": workbook(lambda: f"<row>{'<c/>' * 5 * MB}</row>"),
    "far right.xlsx": workbook(lambda: '<row><c r="XFD1"><v>1</v></c></row>' * 1100),
    "entities.xlsx": workbook(lambda: SHOWN, prologue='<!DOCTYPE w [<!ENTITY a "aaaa">]>'),
    "lists.json.gz": packed(b"[", b"[]," * MB, 63, b"[]]"),
    "records.json.gz": packed(b"[", b"{}," * MB, 20, b"{}]"),
    "numbers.json.gz": packed(b'{"loss": [', b"0.5," * MB, 20, b"1]}"),
    "lines.jsonl.gz": packed(b"", b"1 " * MB, 40),
    "long key.json": plain(json.dumps([{"k" * 100_000: [0] * 100_000}])),
    "own keys.json": plain(json.dumps([{str(i): 1} for i in range(14_000)])),
    "ragged.json": plain(json.dumps([{"x": [0] * 10_000}] + [{"x": []}] * 19_000)),
    "deep.json": plain(f"[{deep(300)}{',{}' * 500_000}]"),
    "rows.csv.gz": packed(b"", b"1,0\n" * MB, 20),
    "old line ends.csv.gz": packed(b"", b"1\r" * MB, 40),
    "blank.csv.gz": packed(b"", b"\n" * MB, 90),
    "one row.csv.gz": packed(b"", b"10," * MB, 30),
    "wide.csv.gz": packed(b"", b"1," * MB + b"0\n", 3),
    "endless.csv.gz": packed(b"", b"x" * MB, 900),
    "short rows.csv": plain(("0.5," * 10_000 + "1\n") * 60 + "0.5,1\n" * 19_000),
    "declared.npy": lambda path: path.write_bytes(declared((20_000, 20_000), "<f8")),
    "no width.npy": lambda path: path.write_bytes(declared((20_000, 20_000), "<U0")),
}
OTHERS = {
    "index.svm": plain("1 1:0.5\n-1 240000000:1\n"),
    "lesser index.svm": plain("1 1:0.5\n-1 5000000:1\n"),
    "rows.svm": plain("1 1:0.5\n" * 2000 + "-1 200000:1\n"),
    "rows.svm.gz": packed(b"", b"1 1:1\n" * MB, 15),
    "zeros.npz": lambda path: np.savez_compressed(path, x=np.zeros((1000, 100_000), bool), y=np.arange(1000) % 2),
    "rows.npz": lambda path: np.savez_compressed(path, x=np.zeros(20 * MB, bool), y=np.zeros(20 * MB, bool)),
    "strings.npz": archive(declared((2,), "<U400000000")),
    "bzip2.npz": archive(declared((2, 1), "<f8") + bytes(16), zipfile.ZIP_BZIP2),
}
CAUSES = {"entities.xlsx": "XML entities", "bzip2.npz": "another method", "index.svm": "Line 2 has the largest index"}
LOGS = ("dictionary.parquet", "shared string.xlsx", "lists.json.gz", "long key.json", "rows.csv.gz", "declared.npy")
CASES = [*(("check", name) for name in TABLES | OTHERS), *(("log", name) for name in LOGS)]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    for name, write in (TABLES | OTHERS).items():
        write(folder / name)
        assert (folder / name).stat().st_size < 3 * MB
    lines = [
        [command, "--data" if command == "check" else "--file", name, "--stepsize", "1"] for command, name in CASES
    ]
    done = subprocess.run([sys.executable, "-c", CAPPED, json.dumps(lines)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on the address space.")
@pytest.mark.parametrize(("command", "name"), CASES)
def test_a_small_file_is_refused_before_it_takes_the_memory(outcomes, command, name):
    status, said = outcomes[command, name]
    assert status == 2 and name in said and CAUSES.get(name, "the limit for a file of its size") in said, said


def pixels():
    """Images as sparse as MNIST's, with their labels."""
    rng = np.random.default_rng(0)
    x = (rng.integers(1, 256, (200, 400)) * (rng.random((200, 400)) < 0.19)).astype(np.uint8)
    return pd.DataFrame(x).add_prefix("p").assign(label=rng.choice(["cat", "dog"], 200))


def as_lists(frame):
    return pd.DataFrame({"image": list(frame.iloc[:, :-1].to_numpy()), "label": frame.label})


HONEST = {
    "t.csv.gz": lambda frame, path: frame.to_csv(path),
    "t.json.gz": lambda frame, path: as_lists(frame).to_json(path, orient="records"),
    "t.parquet": lambda frame, path: as_lists(frame).to_parquet(path, compression="zstd"),
    "t.xlsx": lambda frame, path: frame.to_excel(path),
    "t.npz": lambda frame, path: np.savez_compressed(path, x=frame.iloc[:, :-1] / 255, y=frame.label == "dog"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HONEST)
def test_an_honest_file_fits_in_the_room_that_its_size_earns_and_so_does_one_of_any_length(tmp_path, monkeypatch, name):
    monkeypatch.setattr(size, "LEAST_ROOM", 0)
    HONEST[name](pixels(), tmp_path / name)
    assert load(tmp_path / name).x.shape == (200, 400)


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "column_encoding": {"label": "DELTA_BYTE_ARRAY"}}])
def test_strings_in_many_groups_of_rows_are_read(tmp_path, options):
    frame = pd.DataFrame({"x": np.arange(1000) / 1000, "tags": [["a", "b"], None] * 500, "label": ["no", "yes"] * 500})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=300, **options)
    assert load(tmp_path / "t.parquet", drop="tags").y.tolist() == [-1, 1] * 500


def test_a_file_for_which_the_machine_lacks_the_memory_is_bad_input(tmp_path, monkeypatch):
    def exhausted(*arguments, **options):
        raise MemoryError

    monkeypatch.setattr(table, "UnicodeDammit", exhausted)
    (tmp_path / "t.csv").write_text("1,0\n2,1\n")
    with pytest.raises(InputError, match=r"not enough memory to read t\.csv"):
        load(tmp_path / "t.csv")
