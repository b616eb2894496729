import json

import numpy as np
import pandas as pd
import pytest
import torch

import verify
from verify import InputError, check_log
from verify.cli import execute
from verify.vocabulary import L_0, L, change, grad_norm, t, total

RUN = ("separable", "leaky-softplus", 4, 400, 700)
FACTS = {"activation": "leaky-softplus", "width": 4, "stepsize": 400, "n": 32, "gamma": 0.199}
DESCENT, NORM = "thm-2.2/descent", "thm-2.2/norm"

# Each with its n, its γ, and whether the risk rises on the way.
RUNS = {
    "monotone": (RUN, 32, 0.199, False),
    "oscillating": (("fig-4", "leaky-softplus", 2, 20000, 700), 5, 0.0176, True),
    "past torch's softplus threshold": (("two-point", "linear", 1, 300, 300), 2, 0.0798, True),
    "underflowing": (("separable", "leaky-softplus", 4, 40000, 300), 32, 0.199, False),
}
FORMS = {
    "float32": (torch.float32, "bce", 1, None),
    "float64": (torch.float64, "softplus", 1, None),
    "six digits": (torch.float64, "softplus", 1, "%.6g"),
    "six decimals": (torch.float32, "bce", 1, "%.6f"),
    "every 100th": (torch.float32, "bce", 100, "%.6g"),
}


def alarms(report):
    """The claims that are unresolved for a reason other than rounding."""
    doubted = (result for result in report if result.verdict not in ("held", "untested"))
    excuses = ("Rounding in the run or in the log could explain", "The log has a loss of exactly 0")
    return {
        r.claim.id: r.detail for r in doubted if "refutes nothing" in r.detail or not any(map(r.detail.count, excuses))
    }


def judged(losses, claim=DESCENT, steps=None, precision=None, **columns):
    log = {"step": steps or range(len(losses)), "loss": losses, **columns}
    return check_log(log, claim, stepsize=1, rho=0.1, beta=0, precision=precision).results[0]


def mine(then, given=()):
    return verify.Claim("mine", given=given, then=then)


@pytest.mark.sampled(every=21)
@pytest.mark.parametrize(("dtype", "loss", "every", "digits"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(("run", "n", "gamma", "rises"), RUNS.values(), ids=RUNS)
def test_an_honest_log_is_doubted_only_for_its_digits(
    logged, tmp_path, run, n, gamma, rises, dtype, loss, every, digits
):
    log = logged(*run, dtype=dtype, loss=loss)
    assert (log.loss.diff() > 1e-3).any() == rises
    log[::every].to_csv(tmp_path / "log.csv", index=False, float_format=digits)
    report = check_log(tmp_path / "log.csv", activation=run[1], width=run[2], stepsize=run[3], n=n, gamma=gamma)
    assert alarms(report) == {}
    held = sum(result.verdict == "held" for result in report)
    assert held >= 20 if pd.read_csv(tmp_path / "log.csv").loss.all() else held == 0


@pytest.mark.parametrize(
    ("column", "factor", "every", "claim", "step"),
    [
        ("loss", 1.01, 1, DESCENT, 599),
        ("loss", 1.5, 100, DESCENT, 500),
        ("loss", 0.01, 1, "lem-A.14/lower", 600),
        ("weight_norm", 0.999, 1, NORM, 599),
        ("grad_norm", 10, 100, "lem-A.3/gradient", 600),
        ("min_margin", 0.5, 100, "lem-A.6", 600),
    ],
)
def test_one_doctored_number_is_noticed_but_refutes_nothing(logged, tmp_path, column, factor, every, claim, step):
    log = logged(*RUN)
    log.loc[600, column] *= factor
    log[::every].to_csv(tmp_path / "log.csv", index=False, float_format="%.6g")
    result = check_log(tmp_path / "log.csv", claim, **FACTS)[claim]
    assert result.verdict == "unresolved" and "A log refutes nothing" in result.detail
    assert [(violation.step, violation.certificate) for violation in result.violations] == [(step, None)]


def test_the_allowance_follows_the_digits_and_the_arithmetic():
    def is_explained(losses, **options):
        result = judged(losses, **options)
        assert result.verdict == "unresolved"
        return "could explain" in result.detail

    assert is_explained([0.912, 0.523, 0.524, 0.211]) and not is_explained([0.912, 0.523, 0.527, 0.211])
    slight_rise = np.array([0.9, 0.5, 0.500001, 0.2]) / np.sqrt(2)
    assert not is_explained(slight_rise)
    assert is_explained(slight_rise, precision="float32") and is_explained(slight_rise.astype(np.float32))
    within_the_error_of_bce = [0.512345, 0.0123456, 1.23456e-7, 2.34567e-7]
    assert is_explained(within_the_error_of_bce) and not is_explained(within_the_error_of_bce, precision="float64")


@pytest.mark.parametrize(
    ("losses", "claim", "step", "side"),
    [
        ([0.693147, 1.2e-4, 1.2e-8, 6.5e-7], DESCENT, 2, 6.5e-7 - 1.2e-8),
        ([0.7, 0.5, 0.6, 0.2], mine(change(L) <= 0), 1, 0.1),
        ([0.7, 0.5, 0.5, 0.2], mine(change(L) < 0), 1, 0),
        ([0.7, 0.5, 0.3, 0.2], mine(L <= 0.69), 0, 0.7),
        ([0.7, 0.5, 0.3, 0.2], mine(total(L) <= 1.45), 3, 1.5),
        ([0.7, 0.5, 0.3, 0.2], mine(L <= 0.1, given=[L <= 0.2]), 3, 0.2),
        ([0.7, 0.5, 0.3, 0.1], mine([change(L) <= 0, L >= 0.15]), 3, 0.15),
    ],
    ids=["a small loss", "a digit", "a tie", "a bound", "a sum", "on the edge of a premise", "in the last row"],
)
def test_numbers_that_break_a_claim_as_printed_are_no_pass(losses, claim, step, side):
    result = judged(losses, claim)
    assert result.verdict == "unresolved" and f"do not meet it at step {step}:" in result.detail
    (violation,) = result.violations
    assert (violation.step, float(violation.lhs)) == (step, pytest.approx(side, rel=1e-9, abs=1e-15))


def test_a_row_without_a_loss_is_judged_by_its_other_numbers():
    results = [judged([0.7, None, 0.3], mine(grad_norm <= 1), grad_norm=[0.11, g, 0.12]) for g in (0.51, 5.1)]
    assert [result.verdict for result in results] == ["held", "unresolved"] and results[1].violations[0].step == 1


@pytest.mark.parametrize("then", [change(L) <= 0, change(L) < 0])
def test_a_fall_by_one_digit_is_a_fall(then):
    assert judged([0.7, 0.6, 0.5, 0.4], mine(then)).detail == "No violation at 3 points."


@pytest.mark.parametrize(
    ("losses", "then", "steps", "words"),
    [
        ([0.7, 0.5, 0.5, 0.5, 0.2], change(L) <= 0, None, "cannot decide it at 2 steps (1 to 2)"),
        ([0.7, 0.5, 0.3], L <= 0.71, None, "cannot decide it at step 0"),
        ([0.71, 0.52, 0.33], change(L) <= 0, [0, 1, 100], "lacks numbers that it needs at step 1."),
        ([0.71, 0.52, 0.33, 0.24], total(L) <= 2, [0, 1, 5, 9], "lacks numbers that it needs at 2 steps (5 and 9)"),
    ],
)
def test_a_claim_of_ones_own_holds_only_if_each_logged_step_is_decided(losses, then, steps, words):
    result = judged(losses, mine(then), steps)
    assert result.verdict == "unresolved" and words in result.detail


def test_a_pass_says_how_many_steps_it_rests_on():
    assert "only 2 of the 1,001 steps" in judged([0.7, 0.5], mine(L <= 1), [0, 1000]).detail
    proved = judged([0.7, 0.5, 0.5, 0.2])
    (sparse,) = verify.check_log({"step": [0, 1000], "loss": [0.7, 0.5]}, mine(L <= 1), spot_check=True)
    assert proved.verdict == sparse.verdict == "held"
    assert "at 2 of 3 steps" in proved.detail and "at 2 of 1,001 steps" in sparse.detail


@pytest.mark.parametrize("gradient", [{}, {"grad_norm": float("nan")}, {"grad_norm": 0.0}])
def test_the_zero_that_trainer_logs_for_nan_is_no_pass(gradient, tmp_path):
    rows = [{"step": 1, "loss": 0.6931, "grad_norm": 0.5}, {"step": 2, "loss": 0.4127, "grad_norm": 0.3}]
    rows += [{"step": step, "loss": 0.0, **gradient} for step in (3, 4)]
    (path := tmp_path / "trainer_state.json").write_text(json.dumps({"log_history": rows}))
    report = check_log(path, [DESCENT, mine(L <= 1)], stepsize=1, rho=0.1, beta=0, first_step=1)
    assert all(r.verdict == "unresolved" and "exactly 0 at its step 3" in r.detail for r in report)
    assert report.exit_status == 3


def test_digits_that_decide_nothing_are_no_pass():
    report = check_log({"step": [0, 1, 2], "loss": [0.25] * 3}, DESCENT, stepsize=1, rho=0.1, beta=0)
    assert report[DESCENT].verdict == "untested" and "cannot tell" in report[DESCENT].detail
    assert report.exit_status == 3


def test_untested_names_all_that_is_missing(logged):
    log = logged(*RUN)[["step", "loss"]]
    report = check_log(log, **FACTS)
    assert report[DESCENT].verdict == report["lem-A.14/lower"].verdict == "held"
    for claim, column in ((NORM, "r"), ("lem-A.6", "q"), ("lem-A.3/gradient", "grad_norm"), ("lem-A.7", "v")):
        assert (report[claim].verdict, report[claim].detail) == ("untested", f"The log has no column {column}.")
    assert check_log(log, NORM, rho=1)[NORM].detail == "The log has no column r. Declare beta, kappa, n and stepsize."


def test_missing_steps_are_never_bridged_by_guesswork(logged):
    log = logged(*RUN)
    sparse = check_log(log[::100], ["thm-3.2", "lem-A.3/upper", DESCENT], **FACTS)
    assert "every step from 0 on" in sparse["thm-3.2"].detail
    assert "two consecutive steps" in sparse["lem-A.3/upper"].detail
    assert sparse[DESCENT].verdict == "held" and "summed from one logged step to the next" in sparse[DESCENT].detail
    assert check_log(log.drop(index=50), "thm-3.2", **FACTS)["thm-3.2"].points == 49


def test_a_log_that_counts_from_one_says_so(logged):
    log = logged(*RUN)
    from_one = log.assign(step=log.step + 1)
    assert "--first-step 1" in check_log(from_one, "thm-3.2", **FACTS)["thm-3.2"].detail
    shifted, plain = check_log(from_one, "thm-3.2", first_step=1, **FACTS), check_log(log, "thm-3.2", **FACTS)
    assert shifted["thm-3.2"].tightness == plain["thm-3.2"].tightness is not None


def test_a_logged_stepsize_is_used_and_a_stated_one_wins_aloud(logged):
    log, facts = logged(*RUN).assign(lr=400), FACTS | {"stepsize": None}
    assert check_log(log, DESCENT, **facts).runs[0].facts["stepsize"] == 400
    assert "logged stepsize" not in str(check_log(log, DESCENT, **facts, eta=100))
    assert "The logged stepsize is 400, but η̃ = 40 is used" in str(check_log(log, DESCENT, **facts, eta=10))
    log.loc[300:, "lr"] = 40
    with pytest.raises(InputError, match="changes from 400 to 40 at step 300"):
        check_log(log, DESCENT, **FACTS)
    with pytest.raises(InputError, match=r"changes from 10 to 9\.999999 at step 1\."):
        check_log(log.assign(lr=10 * (1 - 1e-7 * log.step)), DESCENT, **FACTS)


def test_an_own_claim_reads_its_observable_from_the_column_of_that_name(logged):
    length = verify.Observable("length", lambda at: at.norm(at.step))
    claims = [
        verify.Claim("short", then=length <= 400 * L),
        verify.Claim("steady", given=[t >= 10], then=change(length) <= 0),
    ]
    log = logged(*RUN)
    assert check_log(log, claims)["short"].detail == "The log has no column length."
    assert [r.verdict for r in check_log(log.assign(length=400 * log.grad_norm), claims)] == ["held", "held"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activation": "gelu"}, "activation and width together"),
        ({"activation": "gelu", "width": 2, "rho": 1}, "or else by rho"),
        ({"eta": 1}, "with the activation and width"),
        ({"gamma": 2}, "at most 1"),
        ({"precision": "half"}, "'float32' or 'float64'"),
    ],
)
def test_a_contradictory_description_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check_log({"step": [0], "loss": [1]}, **options)


def test_the_command_writes_the_report_and_exits_3_on_a_suspicion(logged, tmp_path):
    log = logged(*RUN).rename(columns={"loss": "objective"})
    facts = [word for name, value in FACTS.items() for word in (f"--{name}", str(value))]
    command = ["log", "--file", str(tmp_path / "log.csv"), *facts, "--only", DESCENT, "--out", str(tmp_path / "out")]
    for factor, status, verdict in ((1, 0, "held"), (2, 3, "unresolved")):
        log.loc[600, "objective"] *= factor
        log.to_csv(tmp_path / "log.csv")
        assert execute([*command, "--column", "L=objective"]) == status
        assert pd.read_csv(tmp_path / "out" / "claims.csv").verdict.tolist() == [verdict]
    assert execute(command) == execute([*command, "--column", "objective"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["nan", "NaN", "", "inf"])
@pytest.mark.parametrize("every", [1, 100])
def test_a_log_that_diverged_says_where_and_holds_nothing(logged, tmp_path, cell, every, capsys):
    log = logged(*RUN)[::every].astype(object)
    log.loc[500:, log.columns[1:]] = cell
    log.to_csv(path := tmp_path / "log.csv", index=False)
    options = [word for name, value in FACTS.items() for word in (f"--{name}", str(value))]
    assert execute(["log", "--file", str(path), *options, "--out", str(tmp_path / "out")]) == 3
    assert "diverged: the log has no finite loss from its step 500 on" in " ".join(capsys.readouterr().out.split())
    assert "held" not in set(pd.read_csv(tmp_path / "out" / "claims.csv")["verdict"])


@pytest.mark.parametrize(
    "log",
    [
        {"step": range(8), "loss": [0.401, None, None, 0.302, None, None, 0.203, None]},
        {"step": [0, 3, 6, 7], "loss": [0.401, 0.302, 0.203, None], "test_loss": [None, None, None, 0.5]},
        {"step": [0, 3, 6, 6], "loss": [0.401, 0.302, 0.203, None]},
        {"step": range(8), "loss": [0.401, 0.302, 0.203, None, 0.104, None, None, None], "lr": [1] * 8},
    ],
    ids=["not due", "another record", "the same step", "ever rarer"],
)
def test_a_last_row_that_only_lacks_a_loss_is_no_divergence(log):
    assert check_log(log, DESCENT, stepsize=1, rho=1, beta=0)[DESCENT].verdict == "held"


def test_an_infinite_number_speaks_against_the_claims_that_need_it():
    log = {"step": range(4), "loss": [0.401, 0.302, 0.203, 0.104], "grad_norm": [0.101, np.inf, 0.051, 0.031]}
    report = check_log(log, [DESCENT, "lem-A.3/gradient"], stepsize=1, rho=1, beta=0)
    assert [result.verdict for result in report] == ["held", "unresolved"]
    assert "infinite grad_norm at its step 1" in report["lem-A.3/gradient"].detail


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0.41,0.1,| 0.32,0.1,| nan,nan,!| nan,nan,!", "no finite loss from its step 2 on"),
        ("0.41,0.1,| nan,0.1,| nan,0.1,| 0.32,0.1,| 0.23,0.1,", "NaN for loss at its step 1"),
        ("0.41,0.1,| 0.32,0.1,| 0.23,nan,| 0.14,nan,", "NaN for grad_norm at its step 2"),
        ("0.41,nan,| 0.32,0.1,| 0.23,0.1,| 0.14,nan,", "lacks numbers that it needs at 2 steps (0 and 3)"),
        ("0.41,0.1,| nan,nan,| 0.23,0.1,| nan,nan,| 0.14,0.1,| nan,nan,", "only 3 of the 5 steps"),
    ],
)
def test_a_written_nan_counts_unless_it_only_fills_a_gap(rows, words, tmp_path):
    lines = [f"{step},{row.strip()}" for step, row in enumerate(rows.split("|"))]
    (path := tmp_path / "log.csv").write_text("\n".join(["step,loss,grad_norm,warning", *lines]))
    result = check_log(path, verify.Claim("mine", then=grad_norm <= 1))["mine"]
    assert words in result.detail and (result.verdict == "held") == words.startswith("No violation")


def test_a_strict_inequality_whose_sides_a_log_cannot_part_is_no_pass():
    log = {"step": range(3), "loss": [0.401, 0.302, 0.203]}
    assert check_log(log, verify.Claim("mine", then=L < L_0))["mine"].verdict == "unresolved"


def test_a_row_that_lacks_one_column_can_still_break_another_conclusion():
    log = {"step": range(4), "loss": [0.7123, 7.5123, 0.4123, 0.3123], "r": [0.1, None, 2.1, 3.1]}
    (result,) = check_log(log, verify.Claim("mine", then=[verify.vocabulary.r <= 5, L <= 1]), spot_check=True)
    assert (result.verdict, result.violations[0].step, result.violations[0].conclusion) == ("unresolved", 1, 1)
