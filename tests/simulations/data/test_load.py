import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from bounds.errors import InputError
from simulations.data.built_in import builtin
from simulations.data.load import load
from simulations.data.margin import max_margin, norm_bound

X = np.array([[0.5, 0.25], [-0.125, 0], [0.1, 0.2], [0.3, -0.7]])
Y = [1, -1, -1, 1]


def csv(header="a,b,kind", row="{a},{b},{label}", labels=("yes", "no", "no", "yes")):
    rows = [row.format(i=i, a=a, b=b, label=label) for i, ((a, b), label) in enumerate(zip(X, labels, strict=True))]
    return "\n".join([header, *rows])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
        return load(tmp_path / "mine.csv", **options)

    return read


def is_the_sample(data):
    return data.x.tolist() == X.tolist() and data.y.tolist() == Y


def test_the_notes_state_everything_that_was_decided(read):
    data = read("id,size,kind,\n17,3,cat\n23,-4,dog\n5,?,dog\n", drop_missing=True)
    assert data.notes == (
        "Read 2 rows and 1 feature from mine.csv.",
        "The file has commas between cells, the decimal mark '.' and the header on line 1.",
        "Left out column 'id': its name says that it is an identifier (--keep makes it a feature).",
        "Left out 1 row with missing values: line 4.",
        "The label is column 'kind': +1 is 'dog' (1 row); −1 is 'cat' (1 row).",
        "Multiplied every point by 0.249999999999, so that ‖x‖ ≤ 1.",
    )
    assert data.x.tolist() == [[3 * data.scale], [-4 * data.scale]]


@pytest.mark.parametrize(
    "labels",
    [
        "1 0 0 1",
        "+1 -1 -1.0 1.0",
        "10 9 9 10",
        "M B b m",
        "TRUE false False true",
        "Ja nein NEIN ja",
        "+ - - +",
        "é a A E\u0301",
    ],
)
def test_any_two_labels_in_any_letter_case(read, labels):
    assert is_the_sample(read(csv(labels=labels.split())))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("kind,a,b", "{label},{a},{b}"),
        ("a,Class,b", "{a},{label},{b}"),
        ("", "{label},{a},{b}"),
        (",a,b,kind", "7{i},{a},{b},{label}"),
        ("Unnamed: 0,a,b,kind", "{i},{a},{b},{label}"),
        ("", "{i},{a},{b},{label}"),
        ("a,b,kind,patientID", "{a},{b},{label},P{i}"),
        ("Sample code number,a,empty,b,kind", "9{i},{a},,{b},{label}"),
        ("acid,grid,kind", "{a},{b},{label}"),
    ],
)
def test_the_label_is_found_and_an_identifier_is_never_a_feature(read, header, row):
    assert is_the_sample(read(csv(header, row)))


def test_a_last_column_of_whole_numbers_that_do_not_repeat_is_no_label(read):
    assert read(csv("kind,a,age", "{label},{a},{i}5")).y.tolist() == Y
    with pytest.raises(InputError, match="column 'kind' holds 'u'"):
        read("kind,a,grade" + "\nu,0.5,1\nv,0.1,2\nv,0.2,3" * 2)


def test_options_settle_the_columns(read):
    text = csv("id,b,kind,note,flag", "{a},{b},{label},fine,{i}")
    assert is_the_sample(read(text, label="KIND", drop=["note", 5], keep="id"))
    assert read(csv(), positive="No").y.tolist() == [-y for y in Y]


def test_several_classes_against_the_rest(read):
    text = csv(labels=[7, 3, 5, 6])
    assert is_the_sample(read(text, positive="6,7"))
    assert is_the_sample(read(text, positive=[6, 7.0]))


LONG = "What did the patient say when asked about the pain"
SERIAL = "\n".join(f"{100_000 + 37 * i},0.{i},{i % 2}" for i in range(6))


@pytest.mark.parametrize(
    ("text", "words", "remedy"),
    [
        (csv().replace("0.25", "?"), "line 2.*column 'b' is missing.*--drop-missing", {"drop_missing": True}),
        (csv().replace("0.25", "inf"), "line 2.*column 'b' is infinite.*--drop-missing", {"drop_missing": True}),
        (csv(labels=["a", "b", "", "a"]), "line 4, the label is missing.*--drop-missing", {"drop_missing": True}),
        (csv().replace("0.1,", "red,"), "line 4, column 'a' holds 'red'.*--drop 'a'", {"drop": "a"}),
        ("a,b,y\n1,2\n3,4,0\n5,6,1", "line 2, the label is missing", {"drop_missing": True}),
        (csv(labels="abca"), "3 classes.*line 4.*--positive 'a'", {"positive": "a"}),
        (csv(labels="aaaa"), "one class.*--positive 'a'", {"positive": "a"}),
        ("p,q,r\n0,1,0.5\n1,0,0.6\n1,1,0.7", "--label one of: 'p' or 'q'", {"label": "q"}),
        ("9 2\n0.5 1 2 0\n0.5 2 1 1\n1 3 3 0", "Line 1 .* looks like counts.*--drop-missing", {"drop_missing": True}),
        (
            csv("a,city,b,note,kind", "{a},Ulm,{b},n{i},{label}"),
            r"'city' \('Ulm' at line 2\) and 'note' \('n0' at line 2\).*--drop 'city' --drop 'note'",
            {"drop": ["city", "note"]},
        ),
        (csv(f"a,{LONG},kind", "{a},n{i},{label}"), f"--drop '{LONG}'", {"drop": LONG}),
        (SERIAL, "Column 1.*--drop 1.*--keep 1", {"keep": 1}),
    ],
)
def test_a_refusal_names_the_place_and_the_option_that_settles_it(read, text, words, remedy):
    with pytest.raises(InputError, match=words):
        read(text)
    assert norm_bound(read(text, **remedy)) == 1


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,kind\nred,u\n1,v\n2,u\n3,v\n4,u", {}, "line 2, column 'a' holds 'red'"),
        (csv(), {"label": "knd"}, "Did you mean kind"),
        (csv(), {"positive": "maybe"}, "classes are: 'no' and 'yes'"),
        (csv("a,a,kind"), {"drop": "a"}, "Columns 1 and 2"),
        (csv(), {"drop": ["a", "b"]}, "No column is left"),
        (csv(), {"drop": "kind", "label": "kind"}, "both"),
        (csv("a,b,label", labels=[""] * 4), {"drop_missing": True}, "label is missing"),
        ("1 1:0.5\n\n-1 2:x\n", {}, "line 3"),
        ("1 1:0.5\n-1 2000000000:1\n", {}, "limit is 500,000,000"),
        ("1 1:0.5\n-1 99999999999:1\n", {}, "line 2"),
        ("1 1:0.5\n-1 2:1\n", {"label": "y"}, "--label does not apply"),
    ],
)
def test_bad_files_and_options(read, text, options, words):
    with pytest.raises(InputError, match=words):
        read(text, **options)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_the_header_of_savetxt(tmp_path, delimiter):
    np.savetxt(tmp_path / "t.txt", np.column_stack([Y, X]), delimiter=delimiter, header=delimiter.join("kab"))
    assert is_the_sample(load(tmp_path / "t.txt", label="k"))


def test_libsvm(read):
    assert is_the_sample(read("# mine\n+1 1:0.5 2:0.25 \r\n-1 1:-0.125\n\n-1 1:.1 2:2e-1 # hard\n+1 1:0.3 2:-0.7"))


def test_arrays_tensors_and_frames():
    import torch

    frame = pd.DataFrame(X, columns=["a", "b"], index=list("wxyz"))
    for data in (
        load(X.tolist(), Y),
        load(X.reshape(4, 2, 1), np.array(Y)[:, None] > 0),
        load(scipy.sparse.csr_array(X), np.array([b"y", b"n", b"n", b"y"])),
        load(torch.tensor(X, requires_grad=True), torch.tensor(Y, dtype=torch.bfloat16)),
        load(frame, pd.Series(Y)),
        load(frame.assign(kind=pd.Categorical(Y), id=[5, 8, 2, 3]).astype({"a": "Float64"})),
        load(frame.assign(good=np.array(Y) > 0)),
        load(pd.DataFrame(np.column_stack([Y, X])), label=0),
    ):
        assert is_the_sample(data)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((X,), "array of labels"),
        ((X, Y[:3]), "4 rows"),
        (([[1, 2], [3]], [0, 1]), "one length"),
        ((X * 1j, Y), "real numbers"),
        (([], []), "a row for each"),
        (([[1, None], [3, 4]], [0, 1]), "row 0.*column 1 is missing"),
        ((np.ma.masked_equal(X, 0), Y), "row 1.*column 1 is missing"),
        ((X, [1, np.nan, 0, 1]), "row 1, the label is missing"),
        ((pd.DataFrame({"a": pd.array([1, None], dtype="Int64"), "y": [0, 1]}),), "row 1.*'a' is missing"),
        ((pd.DataFrame({"day": pd.date_range("2024", periods=2), "y": [0, 1]}),), "'day'.*not a number"),
        ((pd.DataFrame({"a": [], "y": []}),), "empty"),
        ((np.broadcast_to(0.0, (10**6, 10**6)), Y), "limit"),
        (("digit-3v8",), "Did you mean digits-3v8"),
        (("x" * 5000,), "no file"),
        ((".",), "Cannot read"),
        (("xor", Y), "array of points"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(InputError, match=words):
        load(*arguments)


def test_an_npz_of_images(tmp_path):
    images = np.arange(48, dtype=np.uint8).reshape(4, 2, 2, 3) * 5
    np.savez_compressed(tmp_path / "i.npz", x_test=images[:2], y_test=[0, 1], x_train=images, y_train=[1, 0, 0, 1])
    data = load(tmp_path / "i.npz")
    assert (data.x == images.reshape(4, 12) * data.scale).all()
    assert data.y.tolist() == Y
    assert "Left out 'x_test' and 'y_test'." in data.notes[1]
    assert load(tmp_path / "i.npz", label="y_test").n == 2


def test_an_npz_with_other_names(tmp_path):
    np.savez(tmp_path / "o.npz", points=X, kinds=Y)
    with pytest.raises(InputError, match=r"--label.*'points' and 'kinds'"):
        load(tmp_path / "o.npz")
    assert is_the_sample(load(tmp_path / "o.npz", label="kinds"))


def test_an_npz_that_is_pickled_huge_or_cut_short(tmp_path):
    path = tmp_path / "bad.npz"
    np.savez(path, x=X.astype(object), y=Y)
    with pytest.raises(InputError, match="pickled"):
        load(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Cannot read"):
        load(path)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x.npy", header.getvalue())
        archive.writestr("y.npy", header.getvalue())
    with pytest.raises(InputError, match="limit"):
        load(path)


def test_a_bias_or_centring_separates_what_a_plane_through_zero_cannot():
    x, y = [1, 2, 3, 4], [0, 0, 1, 1]
    assert max_margin(load(x, y)) is None
    centred, biased = load(x, y, centre=True), load(x, y, bias=True)
    assert float(max_margin(centred).gamma) == pytest.approx(1 / 3)
    assert biased.x[:, 1].tolist() == [biased.scale] * 4
    assert max_margin(biased) is not None


def test_built_in_data():
    assert (load("separable", seed=3).x == builtin("separable", 3).x).all()
    assert norm_bound(load("two-point", bias=True)) == 1
    with pytest.raises(InputError, match="--positive does not apply"):
        load("xor", positive=0)
