"""One short log, as different tools save it."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from verify import InputError
from verify.cli import execute
from verify.own.logs.record import last_digit
from verify.own.logs.table import read_log

STEPS, LOSSES = [0, 1000, 2000], [0.693, 0.25, 1.5e-05]


def read(source, columns=None):
    return read_log(source, ["L", "r", "q", "grad_norm"], columns or {}, 0)


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "log.csv"

    return saved


FILES = {
    "pandas": ",step,loss\n0,0,0.693\n1,1000,0.25\n2,2000,1.5e-05\n",
    "numpy": "# step loss\n0.000e+00 6.930e-01\n1.000e+03 2.500e-01\n2.000e+03 1.500e-05\n",
    "no header": "0,0.693\n1000,0.25\n2000,1.5e-05\n",
    "TensorBoard": "Wall time,Step,Value\n1700000000.1,0,0.693\n1700000001.2,1000,0.25\n1700000002.3,2000,1.5e-05\n",
    "W&B chart": '"Step","calm-sun-3 - train/loss","calm-sun-3 - train/loss__MIN","calm-sun-3 - train/loss__MAX"\n'
    '"0","0.693","0.693","0.693"\n"1000","0.25","0.25","0.25"\n"2000","0.000015","0.000015","0.000015"\n',
    "W&B history": "_step,_runtime,trainer/global_step,train/loss,val/loss\n"
    "0,1.5,0,0.693,0.7\n1,2.5,1000,0.25,0.4\n2,3.5,2000,1.5e-05,0.3\n",
    "Lightning": "epoch,lr-SGD,step,train_loss_epoch,train_loss_step,val_loss\n,4.0,0,,,\n0,,0,,0.693,\n0,,0,,,0.7\n"
    "1,,1000,,0.25,\n1,,1000,0.3,,\n2,,2000,,1.5e-05,\n2,,2500,,,0.3\n",
    "Keras": "epoch,accuracy,loss,val_loss\n0,0.5,0.693,0.7\n1000,0.9,0.25,0.4\n2000,1.0,1.5e-05,0.3\n",
    "German Excel": "\ufeffLauf 3;;\r\n;;\r\nStep;Training Loss;\r\n0;0,693;\r\n1.000;0,25;\r\n2.000;1,50E-05;\r\n",
    "Unicode text": "Iteration\tLoss\r\n0\t0.693\r\n1000\t0.25\r\n2000\t0.000015\r\n".encode("utf-16"),
    "newest first, with a repeat": "step,loss\n2000,1.5e-05\n1000,0.25\n1000,0.25\n0,0.693\n",
    "sparse and resumed": "step,loss,val,lr\n0,0.693,,\n0,,1,\nstep,loss,val,lr\n1000,0.25,,\n2000,1.5e-05,,\n",
    "resumed": "step,loss\n0,0.693\nstep,loss\n1000,0.25\n2000,1.5e-05\n",
}
OBJECTS = {
    "frame": pd.DataFrame({"step": STEPS, "loss": LOSSES}),
    "indexed frame": pd.DataFrame({"step": STEPS, "loss": LOSSES}).set_index("step"),
    "tensors": {"step": torch.tensor(STEPS), "loss": list(torch.tensor(LOSSES, dtype=torch.float64))},
    "rows": [*({"step": t, "loss": L} for t, L in zip(STEPS, LOSSES, strict=True)), {"step": 2000, "train_loss": 0.3}],
}


@pytest.mark.parametrize("name", [*FILES, *OBJECTS])
def test_every_form_gives_the_same_numbers(saved, name):
    log = read(saved(FILES[name]) if name in FILES else OBJECTS[name])
    assert (log.steps.tolist(), log.columns["L"].tolist()) == (STEPS, LOSSES)


FRAME = OBJECTS["frame"]
HISTORY = [
    {"epoch": 0.0, "eval_loss": 0.7, "step": 0},
    *({"epoch": t / 800, "learning_rate": 4.0, "loss": L, "step": t} for t, L in zip(STEPS, LOSSES, strict=True)),
    {"epoch": 2.5, "eval_loss": 0.3, "eval_runtime": 0.1, "step": 2000},
    {"epoch": 3.0, "step": 2400, "total_flos": 0.0, "train_loss": 0.31, "train_runtime": 9.5},
]
STATE = {"global_step": 2400, "log_history": HISTORY, "stateful_callbacks": {"TrainerControl": {"args": {}}}}
NESTED = [{"step": t, "train": {"loss": L}, "hist": [0] * (t // 1000)} for t, L in zip(STEPS, LOSSES, strict=True)]
WRITERS = {
    "log.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t"),
    "log.npy": lambda path: np.save(path, FRAME.to_numpy()),
    "fields.npy": lambda path: np.save(path, FRAME.to_records()),
    "log.parquet": FRAME.to_parquet,
    "indexed.parquet": FRAME.set_index("step").to_parquet,
    "log.xlsx": pd.DataFrame(HISTORY).to_excel,
    "log.json": FRAME.to_json,
    "keras.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    "nested.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, NESTED))),
    "trainer_state.json": lambda path: path.write_text(json.dumps(STATE, indent=2)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_numbers(tmp_path, name):
    WRITERS[name](tmp_path / name)
    log = read(tmp_path / name)
    assert (log.steps.tolist(), log.columns["L"].tolist(), log.breakdowns) == (STEPS, LOSSES, {})


@pytest.mark.parametrize("source", [STATE, HISTORY, {"log_history": HISTORY[:-1]}])
def test_a_trainer_state_in_memory(source):
    log = read(source)
    assert log.columns["L"].tolist() == LOSSES and "Trainer logs a mean over the batches" in " ".join(log.notes)


def test_the_summary_of_a_trainer_is_no_loss():
    with pytest.raises(InputError, match="mean over the whole run"):
        read({"log_history": HISTORY[-2:]})
    resumed = [HISTORY[1], HISTORY[-1], HISTORY[-1] | {"step": 2800}]
    assert read(resumed).columns["L"].tolist() == LOSSES[:1]


def test_json_tells_a_nan_from_a_key_that_is_left_out(tmp_path):
    rows = [{"step": t, "loss": 0.5, "grad_norm": 1} for t in range(8)]
    del rows[1]["grad_norm"]
    rows[3]["grad_norm"] = np.nan
    (tmp_path / "log.json").write_text(json.dumps(rows))
    assert "NaN for grad_norm at its step 3" in read(tmp_path / "log.json").breakdowns["grad_norm"]


def test_losses_alone_are_refused(tmp_path):
    np.save(tmp_path / "losses.npy", LOSSES)
    with pytest.raises(InputError, match=r"shape \(3,\).*column_stack"):
        read(tmp_path / "losses.npy")


ACCURACY = "Wall time,Step,Value\n1700000000.1,0,0.5\n1700000001.2,1,0.98\n"
DOUBTS = (
    "does not say what it holds",
    "as an accuracy would",
    "An epoch is",
    "W&B's own counter",
    "TensorBoard's step",
)


@pytest.mark.parametrize(
    ("content", "columns", "step", "loss", "doubts"),
    [
        (ACCURACY, {}, "Step", "Value", [0, 1, 4]),
        (ACCURACY, {"L": "Value"}, "Step", "Value", [4]),
        (FILES["TensorBoard"], {}, "Step", "Value", [0, 4]),
        (FILES["no header"], {}, "1", "2", [0]),
        (FILES["Keras"], {}, "epoch", "loss", [2]),
        (FILES["W&B chart"], {}, "Step", "calm-sun-3 - train/loss", [3]),
        ("_step,loss\n0,0.7\n1,0.6\n", {}, "_step", "loss", [3]),
        ("epoch,run - _step,run - loss\n0,0,0.7\n1,1,0.6\n", {}, "run - _step", "run - loss", [3]),
        (FILES["W&B history"], {}, "trainer/global_step", "train/loss", []),
        (FILES["pandas"], {}, "step", "loss", []),
    ],
)
def test_the_notes_say_what_was_assumed(saved, content, columns, step, loss, doubts):
    notes = " ".join(read(saved(content), columns).notes)
    assert f"Assumed that column '{loss}' is the mean loss" in notes
    assert f"Assumed that column '{step}' counts steps of descent" in notes
    assert [i for i, doubt in enumerate(DOUBTS) if doubt in notes] == doubts


def test_the_terminal_and_the_page_say_what_was_assumed(tmp_path, capsys):
    with pd.ExcelWriter(tmp_path / "runs.xlsx") as book:
        FRAME.to_excel(book, sheet_name="first")
        FRAME.rename(columns={"step": "epoch"}).to_excel(book, sheet_name="second")
    line = "log --sheet second --stepsize 1 --n 8 --rho 1 --beta 0 --kappa 0 --only thm-2.2/descent"
    assert execute([*line.split(), "--file", str(tmp_path / "runs.xlsx"), "--out", str(tmp_path / "out")]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "out" / "index.html").read_text(encoding="utf-8")):
        assert "is the mean loss on all the training data" in text and "An epoch is one step only if" in text


@pytest.mark.parametrize(("fuller", "sparser"), [("train_loss_step", "train_loss"), ("train_loss", "train_loss_step")])
def test_the_fuller_loss_is_taken(saved, fuller, sparser):
    rows = "".join(f"{t},{0.9 if t % 5 == 0 or t == 49 else ''},{1 / (t + 2)}\n" for t in range(50))
    log = read(saved(f"step,{sparser},{fuller}\n{rows}"))
    assert log.columns["L"].tolist() == [1 / (t + 2) for t in range(50)]
    assert f"It fills 50 rows, against 11 for '{sparser}'" in " ".join(log.notes)


def test_long_headers_are_told_apart_and_can_be_typed_back(saved):
    first, second = (f"two-layer-leaky-softplus-width-20-eta-1e4-seed-{seed} - loss" for seed in (1, 2))
    path = saved(f"Step,{first},{second}\n0,0.7,0.6\n1,0.5,\n")
    with pytest.raises(InputError, match=f"could be '{first}' or '{second}'"):
        read(path)
    assert f"L in column '{second}'" in read(path, {"L": second}).notes[0]


def test_the_notes_say_what_was_read_and_what_was_not(saved):
    log = read(saved("step,loss,norm,Weight Norm\n0,0.7,3,1\n1,nan,3,2\n2,inf,3,3\n"))
    notes = " ".join(log.notes)
    assert "r in column 'Weight Norm'" in notes and "Not used: 'norm'" in notes and "2 steps without a finite" in notes


def test_a_column_can_be_chosen_by_name_or_position(saved):
    log = read(saved("step,loss,objective,size\n0,1,2,3\n1,4,5,6\n"), {"loss": "objective", "r": 4})
    assert (log.columns["L"].tolist(), log.columns["r"].tolist()) == ([2, 5], [3, 6])


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("step,val_loss\n0,1\n", {}, "no column of the loss .* --column L=COL"),
        ("loss,accuracy\n0.5,1\n", {}, "no column of steps"),
        ("Step,run-1 - loss,run-2 - loss\n0,1,2\n", {}, "could be 'run-1 - loss' or 'run-2 - loss'"),
        ("step,loss,loss\n0,1,2\n", {}, "two columns called 'loss'"),
        ("step,loss\n0,0.7\n1,0.6\n0,0.9\n", {}, r"different values for step 0 \(line 2 and line 4\)"),
        ("step,loss\n0,0.7\n1,0.6\n2,tensor(0.5)\n", {}, "line 4, column 'loss': .* not a number"),
        ("step,loss\n0,0.7\n1,-0.6\n", {}, "line 3, .* negative"),
        ("epoch,loss\n0,0.7\n0.5,0.6\n", {}, "line 3: the step must be a whole number"),
        ("step,loss\n0,nan\n1,inf\n", {}, "no finite loss"),
        ("step,loss\n0,1\n", {"r": "size"}, "no column 'size'"),
        ("step,loss\n0,1\n", {"gradnorm": "loss"}, "Did you mean grad_norm"),
    ],
)
def test_a_doubtful_log_is_refused_with_the_place_and_the_remedy(saved, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(saved(content), columns)


@pytest.mark.parametrize("source", [3, {"step": [0, 1], "loss": [1]}, [0.7, 0.6], [], "no-such-file.csv"])
def test_what_is_no_log_is_refused(source):
    with pytest.raises(InputError):
        read(source)


@pytest.mark.parametrize("form", ["%.3g", "%.6g", "%.2f", "%.6f", "%.4e"])
def test_the_last_digit_covers_the_printing(form):
    true = np.exp(np.random.default_rng(0).uniform(-20, 5, 2000))
    printed = np.array([float(form % value) for value in true])
    units = last_digit(printed)
    assert (np.abs(printed - true) <= units).all()
    assert np.median(np.abs(printed - true)[printed > 0] / units[printed > 0]) > 0.1
