"""What `import verify` promises: its names, their reference page, and results that show and save themselves."""

import ast
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import verify
from bounds.paper.vocabulary import QUANTITIES

REFERENCE = Path(__file__).parents[2] / "docs" / "api.md"
MARKUP = "<b>mine</b>"


def test_type_checkers_and_the_interpreter_see_the_same_names():
    tree = ast.parse(Path(verify.__file__).read_text(encoding="utf-8"))
    typed = next(node for node in tree.body if isinstance(node, ast.If)).body
    assert sorted(alias.name for node in typed for alias in node.names) == sorted(verify.__all__) == dir(verify)
    for node in typed:
        home = __import__(node.module, fromlist=[alias.name for alias in node.names])
        assert all(getattr(verify, alias.name) is getattr(home, alias.name) for alias in node.names)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(verify, "chek")


@pytest.mark.parametrize("module", [verify, verify.vocabulary, verify.strategies], ids=lambda module: module.__name__)
def test_the_reference_has_an_entry_for_every_name(module):
    """An entry is the first cell of a table's row, or a heading. A mention in passing is none."""
    entries = re.findall(r"^(?:\| ((?:\\\||[^|])+)|#+ (.+))", REFERENCE.read_text(encoding="utf-8"), re.MULTILINE)
    named = {name for entry in entries for name in re.findall(r"`(?:verify\.)?(\w+)[`(]", "".join(entry))}
    assert [name for name in module.__all__ if name not in named] == []


def test_the_vocabulary_is_that_of_the_papers_claims():
    words = {name: getattr(verify.vocabulary, name) for name in verify.vocabulary.__all__}
    shared = words.keys() & QUANTITIES.keys()
    assert len(shared) > 40 and all(words[name] is QUANTITIES[name] for name in shared)


def a_report():
    return verify.check(verify.problem("two-point", width=2, eta=1), 5, "thm-3.2")


# How to get it, words that it shows, the file that holds its table, and a cell of that table.
RESULTS = {
    "report": (a_report, "thm-3.2", "claims.csv", ("verdict", "held")),
    "result": (lambda: a_report()["thm-3.2"], "No violation", "claims.csv", ("verdict", "held")),
    "proof": (lambda: verify.prove("1 + x <= exp(x)"), "proved", "claims.csv", ("verdict", "proved")),
    "constants": (lambda: verify.certify("max(z, z/10)"), "1B fails", "constants.csv", ("low", 0.1)),
    "best": (lambda: verify.best_constant("2*x <= C + x^2", "C"), "least C", "claims.csv", ("verdict", "proved")),
    "experiment": (
        lambda: verify.run_experiment("fig-4", steps=100),
        "fig-4",
        "observations.csv",
        ("experiment", "fig-4"),
    ),
    "sweep": (
        lambda: verify.sweep("two-point", width=2, eta=[1, 2], steps=5, claims="thm-3.2", workers=1),
        "thm-3.2",
        "claims.csv",
        ("points", 10),
    ),
}


class Printer:
    """What IPython hands to `_repr_pretty_`."""

    def text(self, text):
        self.printed = text


@pytest.mark.slow
@pytest.mark.parametrize(("make", "words", "table", "cell"), RESULTS.values(), ids=RESULTS)
def test_a_result_shows_tabulates_and_saves_itself(make, words, table, cell, tmp_path):
    result, (column, value) = make(), cell
    result._repr_pretty_(printer := Printer(), False)
    assert words in str(result) and words in printer.printed and words in result._repr_html_()
    assert len(repr(result)) < 400
    assert result.to_frame()[column][0] == value

    (tmp_path / "notes.txt").write_text("mine")
    assert result.save(tmp_path) == result.save(str(tmp_path)) == tmp_path
    assert pd.read_csv(tmp_path / table)[column][0] == value
    assert table in json.loads((tmp_path / "run.json").read_bytes())["files"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_users_name_stays_text_in_a_notebook():
    z = verify.activation("z").expr
    assert MARKUP not in verify.certify(verify.Activation(MARKUP, z))._repr_html_()
