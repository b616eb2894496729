"""A user's own claim, observable and activation, from Python and from the command line."""

import json
import pickle
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import sympy

import verify
from verify import Claim, InputError, Observable
from verify.campaign.worker import pack
from verify.cli import execute
from verify.own.claims_file import read_claims
from verify.vocabulary import F, L, f_gradient, grad_norm, stepsize, t

HEAD = "import verify\nfrom verify.vocabulary import *\n"
CLAIMS = f"""{HEAD}
length = verify.Observable("length", lambda at: at.norm(at.step))
right = verify.Claim("right", given=[LIPSCHITZ], then=length <= stepsize * rho * L)
others = [verify.Claim("wrong", given=[LIPSCHITZ], then=length <= stepsize * rho * L / 100)]
borrowed = verify.CLAIMS["thm-3.2"]
if __name__ == "__main__":
    raise RuntimeError("This is the script's own work.")
"""
CHECK = ["check", "--data", "separable", "--width", "4", "--eta", "100", "--steps"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CLAIMS)


def table():
    return pd.read_csv("out/claims.csv", index_col="claim")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"then": L <= sympy.Symbol("rh")}, "the symbol rh is unknown.* Did you mean rho"),
        ({"then": L + F}, "must be an inequality"),
        ({"then": L == F}, "reduced to False"),
        ({"then": []}, "concludes nothing"),
        ({"then": L <= F, "given": ["LEAKY"]}, "a premise must be"),
    ],
)
def test_a_mistake_in_a_claim_is_reported_when_it_is_declared(parts, message):
    with pytest.raises(InputError, match=f"Claim mine: .*{message}"):
        Claim("mine", **parts)


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (True, "needs a function of the iterate"),
        (2 * L, "use verify.Defined"),
        (lambda at: L, "gives a formula"),
        (lambda at: at.grad, "at.grad, which an iterate lacks. Did you mean gradient"),
        (lambda at: np.linalg.norm(at.w), "applies a power, a comparison or a function"),
        (lambda at: at.norm(at.w) ** 2, "applies a power"),
        (lambda at: at.w.sum(), "applies .sum to"),
        (lambda at: sympy.log(at.norm(at.w)), "to sympy"),
        (lambda at: at.norm(at.w) * L, "uses a formula as a value"),
        (lambda at: L * at.norm(at.w), "uses a formula as a value"),
        (lambda at: at.norm(at.w) * 2, "with a plain number"),
        (lambda at: 1 / at.norm(at.w), "with a plain number"),
        (lambda at: at.value("L"), "gives text"),
        (lambda at: at.norm(at.w) if at.value(L).is_plain() else at.outputs, "as if it were a function"),
        (lambda at: np.ones((1, 1)), "no allowance for rounding"),
        (lambda at: at.w, "one number for each step"),
        (lambda at: at.w[:, 0, 0], "one number for each step"),
        (lambda at: at.w[:, 0, 9], "one number for each step"),
    ],
)
def test_a_mistake_in_an_observable_is_reported_when_it_is_declared(measure, message):
    with pytest.raises(InputError, match=f"observable mine .*{message}"):
        Observable("mine", measure)


@pytest.mark.parametrize(
    ("measure", "d", "column"),
    [
        (lambda at: at.w[:, 0, 3:4], 8, 3),
        (lambda at: at.w[:, 0, 5][:, None], 8, 5),
        (lambda at: at.w[:, 0, 1:], 2, 1),
        (lambda at: at.w[:, 0], 1, 0),
    ],
)
def test_an_observable_may_be_written_for_the_sizes_of_its_own_problem(measure, d, column):
    def judged(d):
        data = verify.Dataset("ones", np.ones((3, d)) / 4, [1, 1, -1])
        problem = verify.problem(data, "linear", width=1, eta=1, start=[np.arange(1.0, d + 1)])
        claims = [Claim(f"{sign:+}", given=[t <= 0], then=mine <= column + 1 + sign / 2) for sign in (1, -1)]
        return list(verify.check(problem, 2, claims))

    mine = Observable("mine", measure)
    assert not (mine.is_by_sample or mine.uses_step)
    assert [result.verdict for result in judged(d)] == ["held", "refuted"]
    # At d = 3 a slice is empty or too long, and a whole row must not pass for one number for each of the 3 samples.
    assert all(result.verdict == "untested" and "n = 3, d = 3 and m = 1" in result.detail for result in judged(3))


def test_a_search_keeps_to_the_sizes_that_an_observable_fits():
    second = Observable("second", lambda at: at.w[:, 0, 1:2])
    (result,) = verify.falsify(Claim("mine", then=second <= 0), trials=4, workers=1)
    assert result.verdict == "refuted"


def test_an_observable_that_reads_the_step_makes_its_claim_one_about_the_run():
    clock = Observable("clock", lambda at: at.value(t))
    claims = [Claim("late", then=clock >= 1), Claim("early", then=clock <= 4.5)]
    report = verify.check(verify.problem("xor", width=2, eta=1), 9, claims)
    assert [result.violations[0].step for result in report] == [0, 5]
    assert claims[0].kind == "along a trajectory"


@pytest.mark.parametrize(
    ("measure", "same"),
    [
        (lambda at: at.norm(at.step), stepsize * grad_norm),
        (lambda at: at.output_gradient_norm(at.slopes), f_gradient),
        (lambda at: at.value(2 * L), 2 * L),
        (lambda at: at.norm(at.gradient[:, [5, 4, 3, 2, 1, 0]]), grad_norm),  # Needs six neurons.
    ],
)
def test_an_observable_measures_what_it_says_after_a_trip_to_a_worker(measure, same):
    mine = pickle.loads(cloudpickle.dumps(Observable("mine", measure)))
    claims = [Claim(name, then=mine <= factor * same) for name, factor in (("above", 1.001), ("below", 0.999))]
    report = verify.check(verify.problem("xor", width=6, eta=1), 3, claims)
    assert [result.verdict for result in report] == ["held", "refuted"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "verdicts"),
    [
        ([*CHECK, "10"], {"right": "held", "wrong": "refuted"}),
        ([*CHECK, "10", "--only", "wrong", "thm-3.2"], {"thm-3.2": "held", "wrong": "refuted"}),
        (["falsify", "--trials", "1", "--workers", "1", "--only", "wrong"], {"wrong": "refuted"}),
        (["run"], {"right": "held", "wrong": "refuted"}),
    ],
    ids=["check", "beside the paper's", "falsify", "run"],
)
def test_a_file_of_claims_is_judged_and_its_certificate_replays(command, verdicts, capsys, monkeypatch):
    monkeypatch.setattr("verify.jobs.run.scenarios_of", lambda *_: verify.PAPER.scenarios[:1])
    monkeypatch.setattr(
        "verify.falsifier.search.search_briefly", lambda claims, **options: []
    )  # `falsify` has its own case.
    assert execute([*command, "--claims", "mine.py", "--out", "out"]) == 1
    assert table().verdict.to_dict() == verdicts
    certificate = f"out/{pd.read_csv('out/violations.csv').certificate[0]}"
    assert execute(["replay", certificate, "--claims", "mine.py"]) == 0
    assert execute(["replay", certificate]) == 2 and "--claims" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('a = verify.Claim("a", then=L <= rh)', "line 3: NameError: name 'rh'"),
        ('a = verify.Claim("a", then=L)', "line 3: Claim a: its conclusion must be an inequality"),
        ('a = verify.Claim("a", then=G <= L <= F)', "line 3: Python's `and`, `or` and a <= b <= c cannot"),
        ('a = verify.Claim("a", then=L <=)', "line 3"),
        ('verify.Claim("a", then=L <= F)', "declares no claim"),
        ('a, b = verify.Claim("a", then=L <= F), verify.Claim("a", then=G <= F)', "Two different claims"),
        ('a = verify.Claim("thm-3.2", then=L <= F)', "one of the paper's claims"),
        ("raise SystemExit(1)", "line 3: it exits"),
    ],
)
def test_a_mistake_in_the_file_is_bad_input(tmp_path, capsys, line, message):
    (tmp_path / "mine.py").write_text(HEAD + line)
    assert execute([*CHECK, "10", "--claims", "mine.py", "--out", "out"]) == 2
    assert message in (error := capsys.readouterr().err) and "Traceback" not in error
    assert not (tmp_path / "out").exists()


def test_the_file_may_have_any_name_and_import_its_neighbours(tmp_path):
    (folder := tmp_path / "draft").mkdir()
    (folder / "my_measures.py").write_text("def length(at):\n    return at.norm(at.step)\n")
    lines = 'import my_measures\na = verify.Claim("a", then=0 <= verify.Observable("length", my_measures.length))'
    (folder / "verify.py").write_text(HEAD + lines)
    sent = pack(read_claims(folder / "verify.py"))
    del sys.modules["my_measures"]
    assert str(folder) not in sys.path
    assert verify.check(verify.problem("xor", width=2, eta=1), 2, pickle.loads(sent))["a"].verdict == "held"


@pytest.mark.slow
def test_the_whole_theory_is_checked_for_an_activation_that_meets_every_premise():
    assert execute([*CHECK, "300", "--activation", "z/2 + z*tanh(softplus(z))/8", "--out", "out"]) == 0
    assert (table().verdict == "held").sum() >= 40 and "assumed" not in " ".join(table().detail)
    assert "is not met" not in str(json.loads(Path("out/run.json").read_bytes())["runs"][0]["notes"])


@pytest.mark.parametrize(
    ("activation", "premise", "needs_it", "does_not"),
    [
        ("max(z, z/10)", "1B", "lem-A.3/upper", "thm-3.2"),
        ("z*sigmoid(z)", "2A", "thm-3.2", "lem-A.3/gradient"),
        ("2*z + tanh(z)", "2A", "thm-3.2", "lem-A.3/gradient"),
        ("z/2 + sin(z)/4", "2C", "thm-3.2", "lem-B.2"),
        ("z^2", "1A", "lem-A.3/gradient", "lem-A.6"),
    ],
)
def test_a_missed_premise_is_named_and_the_other_claims_are_checked(activation, premise, needs_it, does_not):
    report = verify.check(verify.problem("separable", activation, width=4, eta=1), 10, [needs_it, does_not])
    assert report[needs_it].verdict == "untested" and f"Premise {premise} is not met" in report[needs_it].detail
    assert report[does_not].verdict == "held"
    assert verify.certify(activation).premises[premise] is False
