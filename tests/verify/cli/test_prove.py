import json
from fractions import Fraction

import pytest

from verify import certify
from verify.cli import execute
from verify.results.result import Judgement, Verdict


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        (["log(1+x) <= x", "--where", "x > -1"], "proved", 0),
        (["-x^2 <= x*y", "--where", "-x < 0", "--where", "y > 0"], "proved", 0),
        (["exp(x) <= 1 + 2*x"], "refuted", 1),
        (["log(1+x) <= x"], "unresolved", 3),
        (["x <= 0", "--where", "1 < x < 0"], "untested", 3),
        (["C*x <= sin(x)", "--where", "0 <= x <= pi/2", "--best", "C"], "proved", 0),
        (["0 <= C^2", "--best", "C"], "proved", 0),
        (["x^2 <= C*x", "--where", "x > 0", "--best", "C"], "unresolved", 3),
        (["x <= C", "--where", "C <= 1", "--where", "x <= 2", "--best", "C"], "refuted", 1),
        (["x <= C", "--where", "C < 1", "--where", "x < 1", "--best", "C"], "unresolved", 3),
        (["x <= C", "--where", "C <= 2", "--where", "x <= 1", "--best", "C"], "proved", 0),
        (["xy <= (x^2+y^2)/2", "--variable", "xy"], "refuted", 1),
        (["xy <= C", "--where", "xy <= x <= y <= 1", "--variable", "xy", "--best", "C"], "proved", 0),
        (["x^2 < 9", "--where", "x > -1, x < 3"], "proved", 0),
        (["2xy <= x^2 + y^2", "--latex"], "proved", 0),
        ([r"-\ln x \ge 1 - x \quad \forall x > 0"], "proved", 0),
        ([r"$\sqrt{x} \le x$", "--where", r"x \in (0, 1)"], "refuted", 1),
        ([r"x(1 - x) \le C_{1}", "--best", "C_1"], "proved", 0),
        ([r"x \le \alpha(1 + x^2)", "--best", r"\alpha"], "proved", 0),
    ],
)
def test_the_first_word_and_the_status_give_the_verdict(capsys, arguments, verdict, status):
    assert execute(["prove", *arguments]) == status
    assert capsys.readouterr().out.split()[0] == verdict


def test_the_reading_follows_the_verdict(capsys):
    assert execute(["prove", r"\ln \tilde\eta \le \tilde\eta - 1", "--where", r"\tilde\eta > 0"]) == 0
    lines = [
        "proved",
        "  Read as: log(etatilde) <= etatilde - 1",
        "  Given: etatilde > 0",
        "  True on the whole domain.",
    ]
    assert capsys.readouterr().out.splitlines()[:4] == lines


def test_whole_variables_are_shown_and_must_occur(capsys, monkeypatch):
    monkeypatch.setattr("verify.prover.prove.judge", lambda claim, _: Judgement(claim, Verdict.PROVED, ""))
    execute(["prove", "s + t <= u + s + t", "--where", "u >= 0", "--integer", "s,t", "--integer", "u"])
    assert capsys.readouterr().out.splitlines()[2] == "  Given: u >= 0; s is whole; t is whole; u is whole"
    assert execute(["prove", "s <= s", "--integer", "t"]) == 2
    assert "'t' is to be whole, but does not occur. The variables are: s." in capsys.readouterr().err


@pytest.mark.parametrize(
    "statement",
    [
        "1 + x <= exp(x)",
        "exp(x) <= 1 + x",
        r"2\lambda\psi' \le \lambda^2 + \psi'^2",
        r"\psi \le \bar{w}^*_{t+1} \text{ if } \bar{w}^*_{t+1} > 0",
    ],
)
def test_a_written_certificate_replays(tmp_path, statement):
    execute(["prove", statement, "--out", str(tmp_path)])
    (path,) = (tmp_path / "certificates").iterdir()
    assert execute(["replay", str(path)]) == 0


@pytest.mark.parametrize("command", ["prove", "constants"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("log(1 + z", "never closed.\n  log(1 + z\n     ^"),
        ("__import__('os')", "not part of a formula"),
        ("z + 9**9**9", "limit is 4,000 digits"),
        ("z+" * 500_000 + "z", "limit is 50,000"),
        ("(" * 10_000 + "z" + ")" * 10_000, "limit is 50 levels"),
    ],
    ids=["syntax", "code", "tower", "long", "deep"],
)
def test_a_bad_formula_gets_one_short_message(capsys, command, text, words):
    assert execute([command, text]) == 2
    out, err = capsys.readouterr()
    assert words in err
    assert len(out + err) < 300


def test_an_output_folder_that_is_a_file_is_refused_before_the_work(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert execute(["prove", "x <= x", "--out", str(tmp_path / "file")]) == 2
    assert not capsys.readouterr().out


def test_constants_of_mish(capsys):
    assert execute(["constants", "z*tanh(softplus(z))"]) == 0
    out = capsys.readouterr().out
    assert all(text in out for text in ("[0.477896", "Premise 1 holds", "2A fails"))


def test_json_is_rounded_to_the_safe_side(capsys):
    assert execute(["constants", "max(z/3, 2*z/3)", "--json"]) == 0
    document = json.loads(capsys.readouterr().out, parse_float=Fraction)
    assert certify("max(z/3, 2*z/3)").alpha.low == Fraction(1, 3)
    assert 0 < Fraction(1, 3) - document["alpha"] < 1e-15
    assert 0 < document["slope"] - Fraction(2, 3) < 1e-15
    assert (document["beta"], document["kappa"], document["premises"]["2B"]) == (None, 0, False)


def test_an_uncertified_constant_is_told_from_an_infinite_one(capsys):
    assert execute(["constants", "max(z, exp(-z))", "--json"]) == 3
    document = json.loads(capsys.readouterr().out)
    assert (document["kappa"], document["enclosures"]["kappa"]["exists"]) == (None, None)
