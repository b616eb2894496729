import pytest

from bounds.errors import InputError
from simulations.data.examples import Hints
from simulations.data.formats import read_table

CLEAN = "größe,b,kind\n1.5,-2,é\n0.25,1234.5,x\n3,1e-3,é\n4,5,x\n"
CELLS = [line.split(",") for line in CLEAN.splitlines()[1:]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t.csv", Hints(**options))

    return read


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.splitlines()),
    "separator line": "sep=;\n" + EUROPEAN,
    "spaces": CLEAN.replace(",", " ,  "),
    "aligned": CLEAN.replace(",", "    "),
    "minus sign": CLEAN.replace("-", "−"),
    "title": "Results, as of 2024\n\n" + CLEAN,
    "padded title": "Results,,\nExported,2024,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "header ends in a comma": CLEAN.replace("kind", "kind,"),
    "numpy header": "# " + CLEAN + "# the end\n",
    "numpy header, spaces": "# " + CLEAN.replace(",", " ") + "# the end\n",
    "numpy header among comments": "# Run of 3 May\n# " + CLEAN.replace(",", " ").replace("kind", "kind\n# ---"),
    "numpy header with commas": "# größe, b, kind\n" + CLEAN.partition("\n")[2].replace(",", " "),
    "comment below the header": CLEAN.replace(",", " ").replace("kind", "kind\n# units are SI"),
    "counts": "4,2\n" + CLEAN,
    "other counts": "17\n5\n" + CLEAN,
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    table = read(content)
    assert (list(table.columns), table.to_numpy().tolist()) == (["größe", "b", "kind"], CELLS)


@pytest.mark.parametrize("title", ["", "My data\n", "4\n", "4\n2\n", "# Mine\n4\n", "# made by me, in May\n"])
@pytest.mark.parametrize("text", [CLEAN, EUROPEAN])
def test_no_header(read, text, title):
    table = read(title + text.partition("\n")[2])
    assert (list(table.columns), table.to_numpy().tolist()) == ([1, 2, 3], CELLS)


@pytest.mark.parametrize("top", ["6 3", "6\n3\n2", "3 6 2", "# made by me", "# 6 3 2 1"])
def test_counts_and_comments_above_numbers_with_spaces(read, top):
    table = read(top + "\n0.5 7 1 0\n0.5 8 2 1" * 3)
    assert (list(table.columns), table[2].tolist()) == ([1, 2, 3, 4], ["7", "8"] * 3)


@pytest.mark.parametrize("top", ["6,2,", "6,2,benign", "6,2,benign,malignant"])
def test_counts_as_spreadsheets_and_scikit_learn_write_them(read, top):
    table = read(top + "\n0.5,7,0\n0.5,8,1" * 3)
    assert (list(table.columns), table.index.tolist()) == ([1, 2, 3], [2, 3, 4, 5, 6, 7])


def test_a_header_that_holds_the_number_of_rows_is_no_count(read):
    assert list(read("1,3,4,class" + "\n5,3,2,1\n2,7,2,0" * 2).columns) == ["1", "3", "4", "class"]


def test_the_comment_mark_can_name_a_column_of_row_numbers(read):
    assert list(read("# a kind\n1 0.5 x\n2 0.7 y\n").columns) == ["#", "a", "kind"]


def test_rows_keep_their_line_numbers_and_digits(read):
    table = read('Title\n\nstep,loss,note\n0,0.6930,"two\nlines"\n\n1,5.000e-01,\n')
    assert table["loss"].to_dict() == {4: "0.6930", 7: "5.000e-01"}
    assert "header on line 3" in table.attrs["notes"][0]
    assert "1 line of titles or comments: 1" in table.attrs["notes"][1]


@pytest.mark.parametrize("header", ["0,1,2", "400,410,class"])
def test_a_header_of_numbers(read, header):
    assert list(read(header + "\n5,3,1\n2,7,0" * 2).columns) == header.split(",")


@pytest.mark.parametrize("first", ["1,inf,0", "1,?,0", "7,about 5,0", "0,1,1"])
def test_an_odd_first_row_is_not_taken_for_a_header(read, first):
    assert len(read(first + "\n5,3,1\n2,7,0" * 2)) == 5


def test_the_header_can_be_declared(read):
    assert list(read("9,8\n1,2\n", header=True).columns) == ["9", "8"]
    assert len(read("a,b\n1,2\n", header=False)) == 2


def test_an_ambiguous_number_needs_the_option(read):
    text = "a\tb\n1,234\t5\n"
    with pytest.raises(InputError, match=r"line 2: '1,234'.*--decimal"):
        read(text)
    assert [read(text, decimal=mark)["a"].item() for mark in ",."] == ["1.234", "1234"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3, has 3 cells where the header has 2"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3.*quotation mark"),
        ("sepal length kind\n1 x\n2 y\n3 x\n", "line 1, has 3 words above rows of 2 cells"),
        ('[{"a": 1, "y": 0},\n{"a": 2, "y": 1}]', "looks like JSON"),
        ("@RELATION a\n@ATTRIBUTE x REAL\n@ATTRIBUTE c {p,q}\n@DATA\n1,p\n2,q\n", "looks like an ARFF file"),
        ("% Title, and\r\n%\r\n\r\n@relation 'a b'\r\n@attribute x real\r\n@data\r\n1\r\n", "looks like an ARFF file"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7\n", "a Matrix Market file"),
        ("\n<!DOCTYPE html>\n<html><body>a, b</body></html>", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "git lfs pull"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_a_broken_file_is_refused(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


@pytest.mark.parametrize("limit", ["table.MAX_TEXT_BYTES", "layout.MAX_TEXT_CELLS"])
@pytest.mark.parametrize("separator", ", ")
def test_size_limits(read, monkeypatch, limit, separator):
    monkeypatch.setattr(f"simulations.data.{limit}", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        read(CLEAN.replace(",", separator))


@pytest.mark.parametrize("separator", [",", " ", "      "])
def test_cells_are_counted_before_the_text_is_split(read, monkeypatch, separator):
    monkeypatch.setattr("simulations.data.table.MAX_TEXT_CELLS", 12)
    line = separator.join(["1", "-2", "3"]) + "\n"
    assert len(read(line * 4)) == 4
    with pytest.raises(InputError, match="15 cells; the limit is 12"):
        read(line * 5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_odd_character_is_enough_to_tell_the_encoding(read, encoding):
    assert read("a,kind\n−3.0,x\n2,y\n".encode(encoding)).to_numpy().tolist() == [["-3.0", "x"], ["2", "y"]]


@pytest.mark.parametrize("header", ["a,b,kind\n", "Results\na,b,kind\n", ""], ids=["header", "title too", "neither"])
@pytest.mark.parametrize("top", [",0.25,yes", "0.5,,yes", "0.5,0.25,", ",,yes", ",0.25,", ",0.25,yes\n0.5,,no"])
def test_a_first_row_with_gaps_is_data(read, header, top):
    rows = f"{top}\n-0.125,0.1,no\n0.1,0.2,no\n0.3,-0.7,yes\n"
    table = read(header + rows)
    assert list(table.columns) == (["a", "b", "kind"] if header else [1, 2, 3])
    assert table.to_numpy().tolist() == [line.split(",") for line in rows.splitlines()]


@pytest.mark.parametrize("top", [",0.25,rare", "0.5,,rare"])
def test_so_is_one_beneath_a_header_whose_class_is_seen_nowhere_else(read, top):
    table = read(f"a,b,kind\n{top}\n-0.125,0.1,no\n0.1,0.2,no\n0.3,-0.7,no\n")
    assert list(table.columns) == ["a", "b", "kind"] and table.iloc[0].tolist() == top.split(",")
