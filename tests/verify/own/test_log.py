import numpy as np
import pandas as pd
import pytest
import torch

import verify
from verify import InputError, check_log
from verify.cli import execute
from verify.vocabulary import L_0, L, change, grad_norm, t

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
    return {result.claim.id: result.detail for result in report if result.verdict not in ("held", "untested")}


@pytest.mark.parametrize(("dtype", "loss", "every", "digits"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(("run", "n", "gamma", "rises"), RUNS.values(), ids=RUNS)
def test_an_honest_log_raises_no_alarm(logged, tmp_path, run, n, gamma, rises, dtype, loss, every, digits):
    log = logged(*run, dtype=dtype, loss=loss)
    assert (log.loss.diff() > 1e-3).any() == rises
    log[::every].to_csv(tmp_path / "log.csv", index=False, float_format=digits)
    report = check_log(tmp_path / "log.csv", activation=run[1], width=run[2], stepsize=run[3], n=n, gamma=gamma)
    assert alarms(report) == {}
    assert sum(result.verdict == "held" for result in report) >= (20 if run is RUN else 4)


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
    def verdict(losses, **options):
        log = {"step": range(len(losses)), "loss": losses}
        return check_log(log, DESCENT, stepsize=1, rho=0.1, beta=0, **options)[DESCENT].verdict

    assert verdict([0.912, 0.523, 0.524, 0.211]) == "held"
    assert verdict([0.912, 0.523, 0.527, 0.211]) == "unresolved"
    slight_rise = np.array([0.9, 0.5, 0.500001, 0.2]) / np.sqrt(2)
    assert verdict(slight_rise) == "unresolved"
    assert verdict(slight_rise, precision="float32") == verdict(slight_rise.astype(np.float32)) == "held"


def test_digits_that_decide_nothing_are_no_pass():
    report = check_log({"step": [0, 1, 2], "loss": [0.25] * 3}, DESCENT, stepsize=1, rho=0.1, beta=0)
    assert report[DESCENT].verdict == "untested" and "cannot tell" in report[DESCENT].detail
    assert report.exit_status == 3


def test_a_rise_within_the_error_of_bce_is_stated():
    log = {"step": [0, 1, 2, 3], "loss": [0.512345, 0.0123456, 1.23456e-7, 2.34567e-7]}
    result = check_log(log, DESCENT, stepsize=1, rho=0.1, beta=0)[DESCENT]
    assert result.verdict == "held" and "Step 2 would be a violation" in result.detail
    assert check_log(log, DESCENT, stepsize=1, rho=0.1, beta=0, precision="float64")[DESCENT].verdict == "unresolved"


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
        ("0.41,nan,| 0.32,0.1,| 0.23,0.1,| 0.14,nan,", "No violation at 2 points"),
        ("0.41,0.1,| nan,nan,| 0.23,0.1,| nan,nan,| 0.14,0.1,| nan,nan,", "No violation at 3 points"),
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
