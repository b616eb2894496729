"""Verdicts and certificates under another loss, a stepsize that varies, and weight decay."""

import csv
import json
import runpy
from operator import imul

import pytest
import sympy

import verify
from simulations.engines.arrays import GeneralStep
from verify import Claim, InputError
from verify.cli import execute
from verify.vocabulary import G, L, align, change, grad_norm, log, progress, pull, r, stepsize, t, total, v

DYNAMICS = {
    "loss": {"loss": "exp(-z)", "stepsize": 4},
    "schedule": {"stepsize": "20/sqrt(t+1)", "scale": 2},
    "adaptive": {"stepsize": "1/grad_norm"},
    "decay": {"stepsize": 4, "weight_decay": 0.01, "scale": 2},
}


def judged(claim, steps=40, data="separable", activation="leaky-softplus", **dynamics):
    return verify.check(verify.problem(data, activation, width=2, **dynamics), steps, claim)[claim.id]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("dynamics", DYNAMICS.values(), ids=DYNAMICS)
def test_a_certificate_records_the_dynamics_and_its_script_agrees(dynamics, tmp_path, capsys):
    problem = verify.problem("separable", width=2, **dynamics)
    totals = verify.trajectory(problem, 40, "total(stepsize*L)").iloc[:, 0]
    claim = Claim("sum", then=total(stepsize * L) <= round((totals[9] + totals[10]) / 2, 6))
    report = verify.check(problem, 40, claim)
    (violation,) = report["sum"].violations
    assert violation.step == 10 and violation.certificate["as_given"] and not violation.excludes_a_proof
    assert float(violation.lhs) == pytest.approx(totals[10], rel=1e-10)
    (path,) = report.save(tmp_path).glob("certificates/*.json")
    assert "In its run the" in str(replayed := verify.replay(path)) and replayed.confirmed
    runpy.run_path(str(path.with_suffix(".py")))
    assert f"left side  {violation.lhs[:9]}" in capsys.readouterr().out
    for plain in ({"loss": "logistic"}, {"weight_decay": "0"}, {"stepsize": "4"}):
        altered = json.loads(path.read_bytes()) | plain
        is_the_same = all(altered[key] == violation.certificate[key] for key in ("weight_decay", "stepsize"))
        assert verify.replay(altered).confirmed == (is_the_same and not ("loss" in plain and "loss" in dynamics))


def test_a_certificate_of_plain_descent_states_no_dynamics():
    (violation,) = judged(Claim("small", then=r <= 1), stepsize=1).violations
    assert (violation.certificate["loss"], violation.certificate["weight_decay"]) == (None, None)
    assert not verify.replay({**violation.certificate, "weight_decay": "1/2"})


def test_a_schedule_is_not_started_again_from_a_later_iterate():
    """From step 0 again the stepsize would be 1, and the claim would seem to hold."""
    result = judged(Claim("gentle", then=change(r) <= 1), stepsize="1 if t < 7 else 1000")
    assert (result.verdict, result.violations[0].step, result.violations[0].certificate["step"]) == ("refuted", 7, 7)


@pytest.mark.parametrize(
    "claim",
    [
        Claim("norm", then=change(r**2) >= 2 * stepsize * v),
        Claim("align", then=change(align) >= stepsize * pull * 0.999),
        Claim("progress", given=[t >= 1], then=progress >= stepsize * total(pull) * 0.999),
    ],
    ids=lambda claim: claim.id,
)
def test_an_increment_of_plain_descent_is_not_taken_for_one_with_weight_decay(claim):
    run = {"activation": "linear", "data": "two-point", "stepsize": 1, "start": "zero"}
    assert judged(claim, **run).verdict == "held"
    assert judged(claim, **run, weight_decay=0.05).verdict == "refuted"


def test_the_risk_is_not_plotted_times_a_stepsize_that_varies():
    runs = (verify.check(verify.problem("xor", width=2, stepsize=rate), 9, "thm-3.2").runs[0] for rate in (1, "1/L"))
    constant, varying = (set(run.curves) for run in runs)
    assert "scaled risk" in constant - varying and "risk" in varying


def test_the_quantities_follow_the_loss():
    assert judged(Claim("equal", then=L <= G), loss="exponential", stepsize=1).verdict == "held"
    assert judged(Claim("equal", then=L <= G), stepsize=1).verdict == "refuted"
    assert judged(Claim("length", then=stepsize * grad_norm <= 1), stepsize="1/grad_norm").verdict == "held"


def test_a_risk_of_zero_or_less_is_no_overflow():
    result = judged(Claim("positive", then=L > 0), 400, activation="linear", loss="max(1 - z, 0)", stepsize=50)
    assert (result.verdict, result.violations[0].lhs, result.violations[0].rhs) == ("refuted", "0.0", "0.0")
    result = judged(Claim("falls", then=change(L) < 0), 400, activation="linear", loss="1 - z", stepsize=50)
    assert (result.verdict, result.points) == ("held", 401)


def test_a_risk_below_the_range_of_a_float_is_judged():
    """On one point each step adds 1/2 to the margin, to within e⁻⁹⁰⁰⁰."""
    far = {"data": verify.Dataset("one", [[1.0]], [1]), "start": [[9000], [-9000]], "activation": "linear"}
    held, refuted = (judged(Claim("fast", then=change(log(L)) <= -c), **far, stepsize="1/L") for c in (0.4999, 0.5001))
    assert (held.verdict, held.points, refuted.verdict) == ("held", 41, "refuted")


def test_a_step_without_a_value_ends_the_run_and_is_no_pass():
    report = verify.check(verify.problem("xor", width=2, stepsize="1/(5 - t)"), 20, Claim("bounded", then=L <= 9))
    assert report["bounded"].verdict == "unresolved" and report.runs[0].steps == 5
    assert "The stepsize 1/(5 - t) may have no value at step 5" in " ".join(report.runs[0].notes)


@pytest.mark.parametrize("condition", ["t/T <= 0.3", "t <= 0.3*T", "t < 0.4*T", "6 >= 2*t", "1 - t/T >= 0.7"])
def test_a_schedule_switches_at_the_exact_step(condition):
    """3·0.1 > 0.3 in floats."""
    problem = verify.problem("separable", width=4, stepsize=f"10 if {condition} else 0.01")
    assert list(verify.trajectory(problem, 10, "stepsize")["stepsize"][2:6]) == pytest.approx([10, 10, 0.01, 0.01])
    for claim, step in ((Claim("high", then=L >= 0.52), 4), (Claim("late", given=[t >= 9], then=L <= 0.01), 9)):
        (violation,) = verify.check(problem, 10, claim)[claim.id].violations
        assert violation.step == step and verify.replay(violation.certificate).confirmed


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "dynamics",
    [
        *({"loss": "max(1 - z, 0)", "stepsize": f"1/{k}"} for k in (9, 10, 11, 18, 20, 21, 700)),
        {"loss": "1 - z", "stepsize": "1/20 if q <= 1 else 1e-9"},
        {"loss": "1 - z", "stepsize": "1/20", "activation": "min(z, 1)"},
    ],
    ids=str,
)
def test_a_kink_that_only_the_exact_run_lands_on_is_no_pass(dynamics):
    """The exact run reaches w = 1, takes the slope on its left, and so overshoots by a whole step."""
    problem = verify.problem(
        verify.Dataset("one", [[1.0]], [1]), **{"activation": "linear"} | dynamics, width=1, start="zero"
    )
    assert verify.check(problem, 720, Claim("stops", then=r <= 1.001))["stops"].verdict in ("refuted", "unresolved")


def test_an_engine_that_takes_another_step_fails_the_audit(monkeypatch):
    move = GeneralStep.move
    monkeypatch.setattr(
        GeneralStep, "move", lambda self, w, t, step, *rest: move(self, w, t, imul(step, 1 + 1e-8), *rest)
    )
    result = judged(Claim("bounded", then=L <= 9), **DYNAMICS["decay"])
    assert result.verdict == "unresolved" and "is not a gradient step" in result.detail


@pytest.mark.parametrize(
    ("dynamics", "message"),
    [
        ({"stepsize": "1/t"}, "positive number at the start"),
        ({"stepsize": "L - 5"}, "positive number at the start"),
        ({"stepsize": "1/mean_L"}, "cannot depend on mean_L"),
        ({"stepsize": "1/gamma"}, "needs gamma"),
        ({"stepsize": "1/pull"}, "needs the direction"),
        ({"stepsize": "L > 1"}, "not a condition"),
        ({"stepsize": sympy.Symbol("t") + 1}, "Take it from verify.vocabulary"),
        ({"stepsize": "exp(10*T)"}, "must lie between"),
        ({"stepsize": "1/Loss"}, "Loss"),
        ({"stepsize": 1, "loss": "hinge"}, "Unknown loss"),
        ({"stepsize": 1, "loss": "exp(-x)"}, "x"),
        ({"stepsize": 1, "loss": "z > 0"}, "formula in the margin"),
        ({"stepsize": 1, "loss": "log(z - 100)"}, "no value at the start"),
        ({"stepsize": 1, "weight_decay": -1}, "0 or more"),
        ({"stepsize": 1, "weight_decay": float("nan")}, "finite real"),
    ],
)
def test_dynamics_that_mean_nothing_are_refused(dynamics, message):
    with pytest.raises(InputError, match=message):
        judged(Claim("bounded", then=L <= 9), data="xor", **dynamics)


def test_a_sweep_takes_formulas_and_is_known_by_its_dynamics(tmp_path):
    claims, out = tmp_path / "claims.py", tmp_path / "out"
    claims.write_text(
        "from verify import Claim\nfrom verify.vocabulary import *\nc = Claim('small', then=stepsize <= 1)"
    )
    command = ["sweep", "--data", "xor", "--width", "2", "--steps", "20", "--workers", "1", "--out", str(out)]
    command += ["--claims", str(claims), "--stepsize", "0.5,min(0.9, 1/L),2/(t+1)", "--loss", "max(1-z, 0)^2"]
    assert execute(command) == 1
    with (out / "sweep.csv").open(encoding="utf-8") as table:
        rows = [(row["run"].split(",width")[0], row["stepsize"], row["refuted"]) for row in csv.DictReader(table)]
    assert rows == [("stepsize=0.5", "0.5", "0"), ("stepsize=min(0.9, 1/L)", "", "0"), ("stepsize=2/(t+1)", "", "1")]
    assert execute([*command, "--weight-decay", "0.1"]) == 2


class TestTheStepsizeOfCorollary42:
    @staticmethod
    def problem(**options):
        data = verify.Dataset("near", [[0.9, 0.1], [-0.9, 0.2]], [1, -1])
        return verify.problem(data, "linear", width=2, start="zero", eta="accelerated_eta", **options)

    @pytest.mark.slow
    @pytest.mark.parametrize("scale", [1, 2])
    def test_is_exact_and_needs_the_steps_that_it_asks_for(self, scale):
        with pytest.raises(InputError, match="needs at least") as refusal:
            verify.check(self.problem(scale=scale), 100, "cor-4.2")
        needed = int(str(refusal.value).split("at least ")[1].split()[0].replace(",", ""))
        with pytest.raises(InputError, match="needs at least"):
            verify.check(self.problem(scale=scale), needed - 1, "cor-4.2")
        verdicts = {r.claim.id: r.verdict for r in verify.check(self.problem(scale=scale), needed, "cor-4.2")}
        assert set(verdicts.values()) <= {"held", "proved"} and "held" in verdicts.values()

    @pytest.mark.parametrize("command", ["check", "sweep"])
    def test_is_known_to_each_command(self, command, tmp_path, capsys):
        options = "--data two-point --width 2 --start zero --eta accelerated_eta --steps 100 --only cor-4.2/risk"
        assert execute([command, *options.split(), "--out", str(tmp_path)]) == 2
        assert "needs at least" in capsys.readouterr().err
