import csv

import click
import pytest

from bounds.errors import InputError
from verify.cli import _gdverify, execute
from verify.cli.options import listed, whole_numbers

CONTEXT = click.Context(_gdverify)
OPTIONS = {
    f"{name} {option.opts[0]}": option
    for name in _gdverify.list_commands(CONTEXT)
    for option in _gdverify.get_command(CONTEXT, name).params
    if option.type.name.startswith("integer")
}


def test_the_options_are_found():
    assert {"experiment --steps", "check --width", "log --n", "run --seed", "show --digits"} <= set(OPTIONS)


@pytest.mark.parametrize("name", OPTIONS)
def test_every_whole_number_option_takes_an_exponent_and_no_fraction(name, capsys):
    texts = ["1e5", "1E3", "2.5e1", "1e+02", "7", "7.0", "12345678901234567891"]
    numbers = [OPTIONS[name].type(text) for text in texts]
    assert numbers == [100_000, 1000, 25, 100, 7, 7, 12345678901234567891] and set(map(type, numbers)) == {int}
    assert execute([*name.split(), "1.5"]) == 2
    assert f"'{name.split()[1]}': '1.5' is not a whole number" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *((text, "not a whole number") for text in ("1e-3", "nan", "inf", "ten", "", "1,000", "1.0000000000000000001")),
        ("1e999999999", "too large"),
        ("-1e1", "not in the range"),
    ],
)
def test_what_is_no_seed_is_refused(text, words, capsys):
    assert execute(["run", "--seed", text]) == 2
    assert words in capsys.readouterr().err


def test_lists_and_ranges():
    assert list(whole_numbers(["2", "1e3", "1e1-12", "99-1e2", "50e-1"], "--width")) == [
        2,
        1000,
        10,
        11,
        12,
        99,
        100,
        5,
    ]


@pytest.mark.parametrize("item", ["1.5", "1e-3", "1-2.5", "1e2-1e1", "-1", "1-", "1-2-3", "1e999999999"])
def test_a_bad_item_of_a_list_is_named(item):
    with pytest.raises(InputError, match=f"--width takes whole numbers .* not '{item}'"):
        list(whole_numbers(["2", item], "--width"))


def test_a_sweep_runs_the_widths_and_seeds_that_were_meant(tmp_path):
    line = "sweep --data xor --eta 1 --width 1e1 --seed 1e3-1001 --steps 1e1 --only lem-A.3/upper --workers 1e0"
    assert execute([*line.split(), "--out", str(tmp_path)]) == 0
    with (tmp_path / "sweep.csv").open(encoding="utf-8-sig") as file:
        assert [(row["width"], row["seed"]) for row in csv.DictReader(file)] == [("10", "1000"), ("10", "1001")]


@pytest.mark.parametrize(
    ("option", "text", "meant"), [("--width", "4,1,024", "1024"), ("--eta", "1,000,000", "1000000")]
)
def test_a_thousands_separator_is_not_taken_for_a_list(option, text, meant, capsys):
    assert execute(["sweep", "--data", "xor", option, text]) == 2
    assert f"has two readings. Write one number as {meant}." in capsys.readouterr().err


def test_a_list_of_numbers_with_three_digits_is_still_one():
    assert listed(("1,100,200", "0.1,0.01")) == ["1", "100", "200", "0.1", "0.01"]
