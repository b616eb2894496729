"""One small table, in every format and as different programs save it."""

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
import pytest

from bounds.errors import InputError
from simulations.data.load import load

X = [[0.5, 0.25], [-0.125, 0], [0.1, 0.2], [0.3, -0.7]]
Y = [1, -1, -1, 1]
FRAME = pd.DataFrame(X, columns=["b", "a"]).assign(kind=["yes", "no", "no", "yes"])
SHUFFLED = FRAME.set_axis([7, 3, 9, 4])
ROWS = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
LEVELS = SHUFFLED.set_index(pd.Index([20, 50, 40, 30]), append=True)
RECORDS = FRAME.to_dict("records")
VECTORS = [{"x": x, "kind": y} for x, y in zip(X, Y, strict=True)]
NESTED = [{"point": {"b": b, "a": a}, "kind": y} for (b, a), y in zip(X, Y, strict=True)]


def text(content):
    return lambda path: path.write_text(content, encoding="utf-8")


def dumped(value, **options):
    return text(json.dumps(value, **options))


def packed(content):
    return lambda path: path.write_bytes(gzip.compress(content.encode()))


def array(values):
    def write(path):
        with path.open("wb") as file:
            np.save(file, values)

    return write


def book(**sheets):
    def write(path):
        workbook = openpyxl.Workbook()  # Its own first sheet stays empty.
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
        workbook.save(path)

    return write


def edited(write, old, new):
    """A workbook with a change to its XML, for what openpyxl does not write."""

    def edit(path):
        write(path)
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source, zipfile.ZipFile(path, "w") as target:
            assert any(old in source.read(name) for name in source.namelist())
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(old, new))

    return edit


@pytest.fixture
def read(tmp_path):
    def read(name, write, **options):
        write(tmp_path / name)
        return load(tmp_path / name, **options)

    return read


def is_the_sample(data):
    return data.x.tolist() == X and data.y.tolist() == Y


# Left to itself, an older pyarrow sorts a record's fields as it writes them.
NESTED_SCHEMA = pa.schema({"point": pa.struct({"b": pa.float64(), "a": pa.float64()}), "kind": pa.int64()})
FORMULA = book(data=[ROWS[0], ["=1/2", *ROWS[1][1:]], *ROWS[2:]])
SAVED = {
    "plain.csv.gz": FRAME.to_csv,
    "UPPER.TSV.GZ": packed(FRAME.to_csv(sep="\t", decimal=",")),
    "libsvm.gz": packed("".join(f"{y} 1:{b} 2:{a}\n" for (b, a), y in zip(X, Y, strict=True))),
    "matrix.npy": array(np.column_stack([X, Y])),
    "BIG-ENDIAN.NPY": array(np.asfortranarray(np.column_stack([X, Y]).astype(">f8"))),
    "strings.npy": array(np.array(ROWS[1:])),
    "fields.npy": array(np.array([tuple(row) for row in ROWS[1:]], "f8,f8,S3")),
    "vectors.npy": array(np.array([*zip(X, Y, strict=True)], [("x", "f8", 2), ("kind", "i1")])),
    "plain.parquet": FRAME.to_parquet,
    "INDEX.PARQUET": SHUFFLED.to_parquet,
    "named index.parquet": SHUFFLED.rename_axis("patient").to_parquet,
    "two indices.parquet": SHUFFLED.assign(ward=5).set_index("ward", append=True).to_parquet,
    "label as index.parquet": FRAME.rename(columns={"kind": "label"}).set_index("label").to_parquet,
    "index as a column.parquet": FRAME.assign(__index_level_0__=SHUFFLED.index).to_parquet,
    "indices as columns.csv": FRAME.assign(__index_level_0__=[1, 0, 0, 0], __index_level_1__=5).to_csv,
    "index as a key.jsonl": dumped([row | {"__index_level_0__": 9 - i} for i, row in enumerate(RECORDS)]),
    "two indices.csv": LEVELS.to_csv,
    "two indices, read and saved.csv": pd.read_csv(io.StringIO(LEVELS.to_csv())).to_csv,
    "two indices, reset.csv": LEVELS.reset_index().to_csv,
    "two indices, last comma.csv": text(LEVELS.to_csv().replace("\n", ",\n")),
    "index in capitals.csv": FRAME.assign(__INDEX_LEVEL_0__=SHUFFLED.index).to_csv,
    "two indices.xlsx": LEVELS.to_excel,
    "index further right.xlsx": lambda path: SHUFFLED.to_excel(path, startcol=1, startrow=2),
    "named index.json": lambda path: LEVELS.rename_axis(["ward", "bed"]).to_json(path, orient="table"),
    "types.parquet": FRAME.astype({"a": "Float64", "kind": "category"}).to_parquet,
    "vectors.parquet": pd.DataFrame(VECTORS).to_parquet,
    "nested.parquet": lambda path: pd.DataFrame(NESTED).to_parquet(path, schema=NESTED_SCHEMA),
    "index.xlsx": SHUFFLED.to_excel,
    "TITLED.XLSX": book(data=[["Results"], [], *([None, *row] for row in ROWS)], hidden=[[1, 2]]),
    "no header.xlsx": book(data=ROWS[1:]),
    "numbers as text.xlsx": book(data=[ROWS[0], ["0,5", " 0,25", "yes"], *ROWS[2:]]),
    "formula.xlsx": edited(FORMULA, b"<v />", b"<v>0.5</v>"),
    "wrong area.xlsx": edited(book(data=ROWS), b'ref="A1:C5"', b'ref="A1:B2"'),
    **{
        f"{orient}.json": lambda path, orient=orient: SHUFFLED.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "values", "table")
    },
    "lines.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "LINES.JSON": text("\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
    "lines.jsonl.gz": packed("\n".join(map(json.dumps, RECORDS))),
    "indented.jsonl": dumped(RECORDS, indent=2),
    "lists.json": dumped({"name": "mine", **FRAME.to_dict("list")}),
    "x and y.json": dumped({"x": X, "y": Y}),
    "header.json": dumped(ROWS),
    "wrapped.json": dumped({"version": 2, "tags": ["a"], "items": RECORDS}),
    "nested.json": dumped(NESTED),
    "vectors.json": dumped(VECTORS),
    "label first.json": dumped([[y, x] for x, y in zip(X, Y, strict=True)]),
    "strings.json": dumped([{key: f" {value}" for key, value in row.items()} for row in RECORDS]),
    "booleans.json": dumped([row | {"kind": row["kind"] == "yes"} for row in RECORDS]),
    "mixed order.json": dumped([RECORDS[0], *(dict(reversed(row.items())) for row in RECORDS[1:])]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_data(read, name):
    assert is_the_sample(read(name, SAVED[name]))


WIDE = pd.DataFrame(
    {"kind": list("pqrsp"), "id": [0.5, -0.125, 0.1, 0.3, 0], "city": "Ulm", "a": [0.25, 0, 0.2, -0.7, None]}
)


@pytest.mark.parametrize(
    ("name", "write", "place"),
    [
        ("t.csv.gz", lambda path: WIDE.to_csv(path, index=False), "line 6"),
        ("t.xlsx", lambda path: WIDE.to_excel(path, index=False), "row 6"),
        ("t.parquet", WIDE.to_parquet, "row 4"),
        ("t.npy", array(WIDE.to_records(index=False, column_dtypes={"kind": "U1", "city": "U3"})), "row 4"),
        ("t.json", lambda path: WIDE.to_json(path, orient="records"), "record 5"),
        ("t.jsonl", lambda path: WIDE.to_json(path, orient="records", lines=True), "line 5"),
    ],
)
def test_every_format_has_the_checks_and_options_of_csv(read, name, write, place):
    options = {"label": 1, "positive": "p,s", "keep": "id"}
    with pytest.raises(InputError, match=r"column 'city' holds 'Ulm'.*--drop 'city'"):
        read(name, write, **options)
    with pytest.raises(InputError, match=f"At {place}, the value in column 'a' is missing"):
        read(name, write, **options, drop="city")
    assert is_the_sample(read(name, write, **options, drop="city", drop_missing=True))


def test_an_index_is_left_out_of_a_frame_too_unless_it_is_kept():
    frame = FRAME.assign(__index_level_0__=[0.1, 0, 0.2, 0.3], level_1=0.1)
    assert "Left out column '__index_level_0__': it is the index (--keep makes it a feature)." in load(frame).notes
    assert (load(frame).d, load(frame, keep="__index_level_0__").d) == (3, 4)


def test_a_sheet_is_chosen_by_name_or_position(read):
    write = book(old=[[1, 0], [2, 1]], New=ROWS)
    with pytest.raises(InputError, match=r"several sheets\. Give --sheet one of: 'old' or 'New'"):
        read("t.xlsx", write)
    with pytest.raises(InputError, match=r"no sheet 'newer'.*'old' or 'New'"):
        read("t.xlsx", write, sheet="newer")
    assert is_the_sample(read("t.xlsx", write, sheet="3"))
    assert "The table is sheet 'New', with the header on row 1." in read("t.xlsx", write, sheet="new").notes


def test_a_decimal_comma_applies_only_to_the_text_of_a_sheet(read):
    write = book(data=[["a", "y"], ["1,000", 0], [1.125, 1]])
    with pytest.raises(InputError, match="row 2: '1,000' has two readings"):
        read("t.xlsx", write)
    data = read("t.xlsx", write, decimal=",")
    assert data.x.ravel().tolist() == [data.scale, 1.125 * data.scale]


def test_a_nested_value_is_dropped_whole(read):
    write = dumped([{"meta": {"by": "me", "tags": ["a"] * i}, **row} for i, row in enumerate(RECORDS)])
    with pytest.raises(InputError, match=r"'meta.by' \('me' at record 1\), 'meta.tags\[0\]' \('a' at record 2\)"):
        read("t.json", write)
    assert is_the_sample(read("t.json", write, drop="meta"))


def test_the_last_key_is_the_label_only_if_the_keys_were_not_sorted(read):
    rows = [{"age": 0.1 * i, "smoker": i % 2, "ill": int(i > 1)} for i in range(4)]
    assert read("t.json", dumped(rows)).y.tolist() == [-1, -1, 1, 1]
    with pytest.raises(InputError, match="--label one of: 'ill' or 'smoker'"):
        read("t.json", dumped(rows, sort_keys=True))


def test_a_key_that_the_first_record_lacks_does_not_become_the_label(read):
    rows = [{"x": 0.1 * i, "smoker": i % 2, "ill": int(i > 2)} for i in range(5)]
    del rows[0]["smoker"]
    assert read("t.json", dumped(rows), drop_missing=True).y.tolist() == [-1, -1, 1, 1]


REFUSED = {
    "plain.csv.gz": (text("a,y\n1,0\n"), "Cannot unpack.*take .gz off"),
    "cut.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"a,y\n1,0\n")[:-9]), "Cannot unpack"),
    "flat.npy": (array(Y), r"shape \(4,\).*numpy.savez"),
    "images.npy": (array(np.zeros((4, 2, 2))), r"shape \(4, 2, 2\).*numpy.savez"),
    "empty.npy": (array(np.zeros((0, 2))), "no rows"),
    "pickled.npy": (array(FRAME.to_numpy()), "pickled, and is never loaded"),
    "complex.npy": (array(np.array([[1j, 0], [2, 1]])), "holds '1j'"),
    "dates.parquet": (FRAME.assign(a=pd.Timestamp("2024-05-03")).to_parquet, "holds '2024-05-03"),
    "no label.parquet": (FRAME.assign(kind=["a", None, "b", "a"]).to_parquet, "row 1, the label is missing"),
    "dates.xlsx": (FRAME.assign(a=pd.Timestamp("2024-05-03")).to_excel, "holds '2024-05-03"),
    "error.xlsx": (book(data=[*ROWS, ["#DIV/0!", 1, "no"]]), "row 6, column 'b' holds '#DIV/0!'"),
    "formula.xlsx": (FORMULA, "row 2, has a formula that was never computed"),
    "empty.xlsx": (book(), "is empty"),
    **{f"text.{ending}": (text("a,y\n1,0\n2,1\n"), "Cannot read") for ending in ("npy", "parquet", "xlsx")},
    "text.json": (text("a,y\n1,0\n"), "line 1, is not JSON at 'a,y'"),
    "cut.jsonl": (text('{"a": 1}\n\n{"a": 2}\n{"a'), "line 4, is not JSON at .*Unterminated"),
    "twice.jsonl": (text('{"a": 1}\n{"a": 2, "a": 3}'), "line 2 on: an object has the key 'a' twice"),
    "deep.json": (text("[" * 100_000), "Cannot read"),
    "number.json": (text("3"), "single value"),
    "numbers.json": (dumped(Y), "record 1: rows must be all objects or all lists"),
    "empty.json": (text("[]"), "no rows"),
    "settings.json": (dumped({"lr": 0.1}), "one object, with no list of rows"),
    "splits.json": (dumped({"train": RECORDS, "test": RECORDS}), r"'train' \(4\) and 'test' \(4\)"),
    "uneven.json": (dumped({"x": X, "y": Y[:3]}), r"'x' \(4\) and 'y' \(3\)"),
    "either way.json": (dumped({"0": {"0": 1, "1": 0}, "1": {"0": 2, "1": 1}}), "not clear which are the rows"),
    "short row.json": (dumped([[1, 2, 0], [3, 1]]), "record 2, has 2 values, after rows of 3"),
    "short list.json": (dumped([*VECTORS, {"x": [1], "kind": 1}]), r"record 5, .* 'x\[1\]' is missing"),
    "nan.json": (dumped([*RECORDS, RECORDS[0] | {"a": np.nan}]), "record 5, .* 'a' is missing"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_the_cause(read, name):
    with pytest.raises(InputError, match=REFUSED[name][1]):
        read(name, REFUSED[name][0])


@pytest.mark.parametrize(
    ("name", "option"),
    [("plain.csv.gz", {"sheet": 1}), ("lists.json", {"header": False}), ("matrix.npy", {"decimal": ","})],
)
def test_an_option_that_would_do_nothing_is_refused(read, name, option):
    with pytest.raises(InputError, match=f"--{next(iter(option))} does not apply"):
        read(name, SAVED[name], **option)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("long.csv.gz", "table.MAX_TEXT_BYTES"),
        ("index.xlsx", "workbook.MAX_TEXT_BYTES"),
        ("index.xlsx", "workbook.MAX_SHEET_CELLS"),
        ("records.json", "records.MAX_TEXT_CELLS"),
        ("vectors.json", "records.MAX_COLUMNS"),
        ("matrix.npy", "arrays.MAX_VALUES"),
        ("plain.parquet", "parquet.MAX_VALUES"),
    ],
)
def test_size_limits(read, monkeypatch, name, limit):
    # The gzipped file is itself within the limit.
    monkeypatch.setattr(f"simulations.data.{limit}", 500 if name.endswith("gz") else 2)
    with pytest.raises(InputError, match="the limit is"):
        read(name, SAVED.get(name, packed("1,0\n2,1\n" * 1000)))


def test_a_small_file_that_names_a_huge_table_is_refused(read):
    with pytest.raises(InputError, match="400,000,000 values or more; the limit is 200,000,000"):
        read("t.json", dumped([{f"key {i}": 1} for i in range(20_000)]))


@pytest.mark.slow
@pytest.mark.parametrize(("library", "extra"), [("pyarrow", "parquet"), ("openpyxl", "xlsx")])
def test_without_an_extra_the_message_names_it(tmp_path, library, extra):
    (tmp_path / f"t.{extra}").touch()
    code = f"import sys; sys.modules['{library}'] = None; from verify.cli import main; main()"
    line = [
        sys.executable,
        "-c",
        code,
        "check",
        "--eta",
        "1",
        "--data",
        tmp_path / f"t.{extra}",
        "--out",
        tmp_path / "o",
    ]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 2 and f"pip install '.[{extra}]'" in done.stderr
