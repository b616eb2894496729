"""Large problems: their samples are taken in blocks, they get enough probes, and what cannot fit is refused."""

import tracemalloc

import numpy as np
import pytest

import verify
from bounds.descent import iterate
from simulations.data.built_in import separable
from verify.checker import problem_setting
from verify.checker.prober import Schedule
from verify.cli import execute
from verify.vocabulary import L, change, f_gradient


def in_blocks_of(entries, monkeypatch):
    monkeypatch.setattr(iterate, "MOST_AT_ONCE", entries)
    monkeypatch.setattr(iterate, "BLOCK", entries)


@pytest.mark.parametrize(
    "options", [{}, {"activation": "z/2 + tanh(z)/4"}, {"weight_decay": 0.01, "scale": 2}], ids=str
)
def test_blocks_change_no_verdict_and_no_count(monkeypatch, options):
    posed = verify.problem(separable(n=23), width=4, eta=30, **options)
    own = [verify.Claim("true", then=f_gradient <= 2), verify.Claim("false", then=change(L) >= 0)]
    whole = [*verify.check(posed, 12), *verify.check(posed, 12, own)]
    in_blocks_of(13 * 4 * 5, monkeypatch)
    for a, b in zip(whole, [*verify.check(posed, 12), *verify.check(posed, 12, own)], strict=True):
        assert (a.verdict, a.points, a.tightness or 0) == (b.verdict, b.points, pytest.approx(b.tightness or 0))
    assert [result.verdict for result in whole[-2:]] == ["held", "refuted"]


def test_a_probe_holds_one_block_of_neurons_at_a_time(monkeypatch):
    in_blocks_of(2**12, monkeypatch)
    n, m = 1000, 100
    posed = verify.problem(separable(n=n), width=m, eta=1)
    verify.check(verify.problem(posed.data, width=2, eta=1), 1)
    tracemalloc.start()
    report = verify.check(posed, 1, engine="numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report["sec-2/two-layer"].points == 2
    assert peak < 120 * n * m  # In one piece it takes over 400 bytes for each sample and neuron.


@pytest.mark.parametrize("steps", [19, 24, 25, 26, 30, 200, 1000, 10**6])
def test_the_largest_problem_is_probed_at_twenty_steps(steps):
    schedule = Schedule(verify.problem(separable(n=20_000, d=2), width=1000, eta=1), steps)
    assert len(schedule.rows(np.arange(steps + 1))) >= 20


@pytest.mark.parametrize("command", ["check", "sweep"])
def test_what_cannot_fit_is_refused_before_any_descent(command, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(problem_setting, "usable_bytes", lambda: 1e9)
    monkeypatch.setattr("verify.checker.loop.descend", None)
    np.savez(tmp_path / "data.npz", x=np.eye(2, 5000), y=[1, -1])
    options = ["--data", str(tmp_path / "data.npz"), "--width", "1000", "--eta", "1", "--out", str(tmp_path / "out")]
    assert execute([command, *options]) == 2
    assert (
        "needs about 1.4 GB of memory, and there is 1.0 GB. Use fewer neurons or features." in capsys.readouterr().err
    )


def test_an_observable_that_is_given_every_neuron_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(problem_setting, "usable_bytes", lambda: 2e9)
    posed = verify.problem(separable(n=20_000, d=2), width=1000, eta=1)
    mean_input = verify.Observable("mean_input", lambda at: at.over_neurons(at.z))
    problem_setting.require_room(posed, [verify.Claim("mine", then=f_gradient <= 1)])
    with pytest.raises(verify.InputError, match="since mean_input is given them all at once"):
        verify.check(posed, 1, verify.Claim("mine", then=mean_input <= 1))


@pytest.mark.parametrize(("text", "is_limited"), [("123456789\n", True), ("max\n", False)])
def test_a_containers_limit_counts(text, is_limited, monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text(text)
    monkeypatch.setattr(problem_setting, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    assert problem_setting.usable_bytes() == 123456789 if is_limited else problem_setting.usable_bytes() > 123456789
