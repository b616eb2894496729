import json
import tracemalloc
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import torch
from drawn_claims import CHAOTIC, QUANTITIES, RISK, change, initial, posed, total
from plain_descent import ACTIVATIONS, LOSSES, RATES, Run

import verify
from verify import InputError, trajectory
from verify.cli import execute
from verify.vocabulary import L

PLAIN = Run(ACTIVATIONS[1], *CHAOTIC, (1, -1), ((0.3, -1.1), (0.7, 0.2)), Fraction(9), Fraction(2))
OTHER = replace(PLAIN, stepsize=Fraction(1), loss=LOSSES[0], rate=RATES[1], decay=Fraction(1, 50))
NEGATIVE = replace(PLAIN, loss=LOSSES[4])
XOR = verify.problem("xor", width=4, eta=10)


@pytest.mark.parametrize("run", [PLAIN, OTHER, NEGATIVE], ids=["plain", "other dynamics", "a negative risk"])
def test_each_quantity_is_that_of_exact_descent(run):
    terms, path = (
        [*QUANTITIES, change(RISK), change(QUANTITIES[1]), total(RISK), initial(QUANTITIES[1])],
        tuple(run.path(15, 200)),
    )
    frame = trajectory(posed(run, "leaky-softplus"), 14, [term.formula for term in terms], every=4)
    assert (frame.index.name, list(frame.index)) == ("t", [0, 4, 8, 12, 14])
    exact = [[float(value) for term in terms for value in term.values(path, t)] for t in frame.index]
    np.testing.assert_allclose(frame.to_numpy(), exact, rtol=1e-6, atol=1e-13)
    assert {"L", "margin", "q_i[0]", "q_i[2]", "change(L)"} <= set(frame.columns)


def test_text_symbols_conditions_and_observables():
    length = verify.Observable("length", lambda at: at.norm(at.step))
    frame = trajectory(XOR, 5, ["L", 2 * L, length, "length/(stepsize*grad_norm)", "t >= 2", "mean_L", "n"])
    np.testing.assert_allclose(frame["2*L"], 2 * frame["L"])
    np.testing.assert_allclose(frame["length/(stepsize*grad_norm)"], 1)
    np.testing.assert_allclose(frame["mean_L"], frame["L"].expanding().mean().shift())
    assert list(frame["t >= 2"]) == [False, False, True, True, True, True] and set(frame["n"]) == {4}


def test_folds_and_thinning_do_not_depend_on_where_chunks_are_cut(monkeypatch):
    wanted = ["L", "total(L)", "first(t >= 30, r)", "sample_max(f - initial(f))", "total(sample_max(f))"]
    whole = trajectory(XOR, 100, wanted)
    monkeypatch.setattr("simulations.engines.stream.CHUNK_STEPS", 7)
    thinned = trajectory(XOR, 100, wanted, every="50%")
    assert list(thinned.index) == [0, 1, 2, 3, 4, 7, 10, 15, 23, 34, 51, 77, 100]
    pd.testing.assert_frame_equal(thinned, whole.loc[thinned.index], rtol=1e-12)
    assert whole["first(t >= 30, r)"].isna().sum() == 30


def test_memory_does_not_grow_with_the_steps(monkeypatch):
    monkeypatch.setattr("simulations.engines.stream.CHUNK_STEPS", 5000)

    def peak(steps):
        tracemalloc.start()
        trajectory(XOR, steps, ["L", "mean_L"], every="10%", engine="numba")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(500_000) < 1.5 * peak(20_000)


def test_the_final_weights_continue_the_run():
    problem = verify.problem("xor", width=4, eta=10, scale=2)
    halfway = trajectory(problem, 10, "weights", every=10)["weights"].iloc[-1]
    rest = trajectory(verify.problem("xor", width=4, eta=10, scale=2, start=halfway), 10, "L")
    assert rest["L"].iloc[-1] == pytest.approx(trajectory(problem, 20, "L")["L"].iloc[-1], rel=1e-12)


def test_a_risk_below_the_range_of_a_float_has_a_logarithm():
    data = verify.Dataset("one", [[1.0]], [1])
    last = trajectory(
        verify.problem(data, "linear", width=1, eta=1e4, start="zero"), 2, ["L", "log(L)", "log(sharpness)"]
    )
    assert list(last.iloc[-1]) == [0, pytest.approx(-5000), pytest.approx(-5000)]


@pytest.mark.parametrize(
    ("data", "width", "activation", "loss"),
    [("fig-4", 3, "gelu", "logistic"), ("separable", 20, "tanh", "exp(-z)"), ("xor", 2, "max(z, 0)", "(z - 1)^2")],
)
def test_sharpness_is_the_top_eigenvalue_of_the_hessian_of_the_network_as_given(data, width, activation, loss):
    problem = verify.problem(data, activation, width=width, stepsize=0.3, loss=loss, scale=2)
    last = trajectory(problem, 3, ["sharpness", "weights"]).iloc[-1]
    x, y, signs = (
        torch.tensor(a, dtype=torch.float64) for a in (problem.data.x, problem.data.y, problem.network.signs)
    )
    phi = {"gelu": torch.nn.functional.gelu, "tanh": torch.tanh, "max(z, 0)": torch.relu}[activation]
    of_margin = {"logistic": lambda q: torch.log1p(torch.exp(-q)), "exp(-z)": lambda q: torch.exp(-q)}

    def risk(w):
        margins = y * (2 * phi(x @ w.reshape(width, -1).T) @ signs) / width
        return of_margin.get(loss, lambda q: (q - 1) ** 2)(margins).mean()

    hessian = torch.autograd.functional.hessian(risk, torch.tensor(last["weights"]).ravel())
    assert last["sharpness"] == pytest.approx(float(torch.linalg.eigvalsh(hessian)[-1]), rel=1e-8)


def test_increments_that_the_record_blurs_are_taken_from_the_iterates_in_conditions_and_sums():
    frame = trajectory(
        verify.problem("separable", width=4, eta=3000), 200, ["total(1 if change(L) > 0 else 0)", "change(L) < 0"]
    )
    assert frame.iloc[-1, 0] == 0 and frame["change(L) < 0"].all(skipna=False) is np.True_
    assert trajectory(XOR, 12, "first(t/10 >= 1, t)").iloc[-1, 0] == 10


@pytest.mark.parametrize(
    ("formula", "options", "step"),
    [("(F-L)/L^2", {"eta": 1e4}, 200), ("sample_mean(1 if q_i <= 0 else 0)", {"eta": 1, "start": "zero"}, 0)],
)
def test_a_value_that_rounding_hides_is_nan_with_a_warning(formula, options, step):
    with pytest.warns(UserWarning, match="Rounding leaves"):
        frame = trajectory(verify.problem("separable", width=4, **options), 200, [formula, "q", "q_i > -1"])
    assert np.isnan(frame[formula][step]) and frame["q"].notna().all() and "q_i > -1[31]" in frame


def test_a_run_that_overflows_ends_there_with_a_warning():
    with pytest.warns(UserWarning, match="overflowed at step"):
        frame = trajectory(verify.problem("xor", "z^2", width=2, eta=1e20), 100, "log(r)")
    assert 1 < len(frame) < 20 and frame.iloc[-1, 0] > mpmath.log(1e40)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"quantities": ["L", "margn"]}, "margin"),
        ({"quantities": []}, "at least one"),
        ({"quantities": [3]}, "A quantity is a formula"),
        ({"quantities": "change(change(L))"}, "increment of a quantity of one iterate"),
        ({"quantities": "change(mean_L)"}, "increment of a quantity of one iterate"),
        ({"quantities": "gamma*L"}, "needs gamma"),
        *(({"every": every}, "every is a whole number") for every in (0, 1.5, "0%", "often", True)),
        ({"steps": 10**12}, "Thin it"),
        ({"steps": 10**7, "quantities": "weights", "problem": verify.problem("xor", width=20, eta=1)}, "Thin it"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        trajectory(**{"problem": XOR, "steps": 5} | arguments)


def test_the_command_saves_the_table_and_its_figure_with_the_report(tmp_path):
    command = ["check", "--data", "xor", "--width", "4", "--eta", "10", "--steps", "50", "--out", str(tmp_path)]
    command += ["--only", "lem-A.3"]
    assert execute([*command, "--record", "L,-q,max(r, 1)", "--record", "mean_L", "--every", "10"]) == 0
    table = pd.read_csv(tmp_path / "trajectory.csv", index_col="t", float_precision="round_trip")
    assert list(table.columns) == ["L", "'-q", "max(r, 1)", "mean_L"]
    np.testing.assert_allclose(table, trajectory(XOR, 50, ["L", "-q", "max(r, 1)", "mean_L"], every=10), rtol=1e-14)
    assert (tmp_path / "trajectory.png").read_bytes().startswith(b"\x89PNG")
    assert "trajectory.csv" in json.loads((tmp_path / "run.json").read_bytes())["files"]
    assert execute(command) == 0
    assert not list(tmp_path.glob("trajectory.*"))
