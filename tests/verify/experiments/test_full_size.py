"""What `--full` does with the two-layer network, on small made-up images. A GPU is played by the CPU."""

import re
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from simulations.training.cifar import Sample
from simulations.training.history import History, TrainingRun
from simulations.training.two_layer import TwoLayer
from verify.checker import loop
from verify.experiments import on_images, phases
from verify.experiments.bench import Bench
from verify.experiments.run_experiment import MOST_STEPS, run_experiment
from verify.results.result import Verdict

LENGTHS = (10, 20, 52, 100, 200, 500)


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.setattr(on_images, "SEEDS", 1)
    monkeypatch.setattr(on_images, "LENGTHS", LENGTHS)
    rng = np.random.default_rng(0)
    pixels, labels = rng.integers(0, 256, (12, 32, 32, 3), dtype=np.uint8), np.arange(12) % 2
    np.savez(tmp_path / "noise.npz", x_train=pixels[4:], y_train=labels[4:], x_test=pixels[:4], y_test=labels[:4])
    return tmp_path / "noise.npz"


@pytest.fixture
def on_a_gpu(images, tmp_path, monkeypatch):
    """Runs fig-2-cifar as `--full --device cuda` does, but on the CPU, on six pixels, in short chunks."""

    class Small(TwoLayer):
        def descend(self, starts, steps, chunk_steps=None):
            return super().descend(starts, steps, chunk_steps or 30)

    def build(loaded, n, seed, sharpness, device):
        parts = (replace(part, pixels=part.pixels[:, :2, :3]) for part in (loaded.train, loaded.test))
        model = on_images._two_layer(replace(loaded, train=next(parts), test=next(parts)), n, seed, sharpness, "cpu")
        return Small(model.data, model.network, model.runs, engine="numpy")

    def descend(*given, **options):
        for chunks in plain(*given, **options | {"chunk_steps": 30}):
            run.threads.add(threading.current_thread())
            yield chunks

    def run(**options):
        bench = Bench("fig-2-cifar", device="cuda", data=images, full=True, checkpoints=tmp_path / "saved")
        return on_images.fig_2_cifar(replace(bench, **options))

    plain, run.threads = loop.descend, set()
    monkeypatch.setattr(loop, "descend", descend)
    monkeypatch.setattr(on_images, "_TWO_LAYER", replace(on_images._TWO_LAYER, build=build))
    return run


def length(result):
    (steps,) = {line.x[-1] for line in result.panels[0].lines}
    return int(steps)


def votes(result):
    return [observation.measurements for observation in result.observations]


def test_on_a_gpu_the_runs_go_on_until_they_have_long_settled(on_a_gpu, caplog):
    shown = []
    result = on_a_gpu(progress=lambda *told: shown.append(told))
    assert length(result) == 52 and "The seeds took 52 steps" in result.setup
    assert "up to a cap of 500 steps" in caplog.text and "will not get there" not in caplog.text
    assert None not in [measurement.supports for (measurement,) in votes(result)]
    assert shown[-1][1] == shown[-1][2] < shown[0][2]

    verdicts = {each.claim.id: each.verdict for each in result.results}
    assert verdicts["lem-C.3/perceptron"] is Verdict.HELD
    assert len(result.runs) == 3 and all(run.steps >= 52 and not run.partial for run in result.runs)
    assert len(on_a_gpu.threads) == 2  # Descent went on in a thread of its own.


@pytest.mark.slow
def test_the_runs_do_not_stop_while_a_rule_could_only_agree_or_abstain(on_a_gpu):
    sooner, whole = on_a_gpu(steps=20, checkpoints=None), on_a_gpu()
    assert length(sooner) == 20 and "have not settled" not in " ".join(sooner.notes)
    assert [votes(result)[1][0].supports for result in (sooner, whole)] == [None, False]


@pytest.mark.slow
def test_a_stop_gives_what_that_many_steps_give_and_checkpoints_repeat_it(on_a_gpu):
    fixed = on_a_gpu(steps=52, checkpoints=None)
    on_a_gpu(steps=13)
    resumed, repeated = on_a_gpu(), on_a_gpu()
    assert votes(resumed) == votes(repeated) == votes(fixed)
    assert "27% of the steps came from checkpoints" in " ".join(resumed.notes) and resumed.results
    assert "100% of the steps came from checkpoints" in " ".join(repeated.notes) and not repeated.results


@pytest.mark.slow
def test_the_runs_do_not_stop_where_a_checkpoint_lacks_the_test_accuracy(on_a_gpu):
    on_a_gpu(steps=70)
    assert "final test accuracy is that of step 45" in " ".join(on_a_gpu(steps=49).notes)
    assert length(on_a_gpu()) == 100


def test_runs_that_do_not_settle_end_at_the_cap_and_say_so(on_a_gpu, images):
    with np.load(images) as arrays:
        pixels = arrays["x_train"].copy()
        pixels[1] = pixels[0]  # One image with both labels, so that no run fits them all.
        contradictory = {**arrays, "x_train": pixels}
    np.savez(images, **contradictory)
    result = on_a_gpu(checks=False)
    assert length(result) == 500 and result.notes[-1].endswith("They reached the cap.")
    assert [measurement.supports for (measurement,) in votes(result)] == [None] * 3


@pytest.mark.parametrize(("last_rise", "misfit_until", "is_long"), [(100, 99, True), (101, 0, False), (0, 100, False)])
def test_a_run_has_long_settled_once_it_is_stable_after_its_first_tenth(last_rise, misfit_until, is_long):
    t = np.arange(1001.0)
    history = History(TrainingRun("", 0, 1, t), -t + 2 * (t == last_rise), t - misfit_until, t, {})
    assert phases.stable_from(history) is not None
    assert phases.long_settled(history) is is_long


def test_steps_can_repeat_every_length_at_which_the_runs_may_stop():
    assert max(on_images.LENGTHS) <= MOST_STEPS


@pytest.mark.parametrize(
    ("name", "options", "says"),
    [
        ("fig-2-cifar", {"full": True}, "with 1,200 they will not get there"),
        ("fig-3", {"full": True, "steps": 20_000}, "with 20,000 they will not get there"),
        ("fig-3", {"full": True, "steps": 20_001}, ""),
        ("fig-3", {}, ""),
        ("fig-1", {"full": True}, ""),
    ],
)
def test_a_cpu_says_before_the_work_that_it_will_not_get_there(images, monkeypatch, caplog, name, options, says):
    def interrupt(*given):
        raise KeyboardInterrupt

    monkeypatch.setattr(Sample, "draw", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_experiment(name, data=images, **options)
    assert says in caplog.text if says else not caplog.text


@pytest.mark.slow
def test_the_command_warns_first_and_a_cpu_loads_no_torch(images, tmp_path):
    arguments = ["experiment", "fig-3", "--full", "--steps", "4", "--data", str(images), "--out", str(tmp_path / "out")]
    code = (
        "import sys; from verify.cli import execute; from verify.experiments import on_images; "
        f"on_images.SEEDS = 1; execute({arguments}); print('torch' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    warning, estimate, *_ = ran.stderr.splitlines()
    assert "will not get there" in warning and re.fullmatch(r"fig-3: 0%, about 0:\d\d:\d\d left", estimate)
    assert ran.stdout.splitlines()[-1] == "False"
    assert "will not get there" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


def test_the_progress_counts_the_sharpness_and_the_checks_that_crowd_the_first_steps(on_a_gpu):
    shown = []
    on_a_gpu(steps=899, checks=False, progress=lambda *told: shown.append(told))
    # The first chunk's 30 steps have 11 of the 22 sharpnesses, and half of the logarithm of the length.
    cost, checks = on_images.SHARPNESS_COST, on_images._TWO_LAYER.overhead
    assert shown[1][1] / shown[1][2] == pytest.approx((29 + 11 * cost + checks / 2) / (899 + 22 * cost + checks))


@pytest.mark.slow
def test_the_margin_is_sought_on_more_than_a_thousand_images(on_a_gpu, images):
    pixels = np.random.default_rng(0).integers(0, 100, (1002, 32, 32, 3), dtype=np.uint8)
    labels = np.arange(1002) % 2
    pixels[labels == 1] += 150
    np.savez(images, x_train=pixels, y_train=labels, x_test=pixels[:4], y_test=labels[:4])
    result = on_a_gpu(steps=4)
    assert "1,002 training" in result.setup and all(run.facts["gamma"] > 0 for run in result.runs)


@pytest.mark.gpu
def test_a_gpu_settles_and_holds_the_claims_as_a_cpu_does(images, monkeypatch):
    monkeypatch.setattr("simulations.engines.stream.is_tiny", lambda shape, steps: False)  # There are eight images.
    on_gpu = run_experiment("fig-2-cifar", data=images, full=True, device="cuda")
    on_cpu = run_experiment("fig-2-cifar", data=images, full=True, steps=length(on_gpu))
    assert length(on_gpu) < LENGTHS[-1]
    assert not {Verdict.REFUTED, Verdict.UNRESOLVED} & {result.verdict for result in on_gpu.results}
    assert Verdict.HELD in {result.verdict for result in on_gpu.results}
    for ours, theirs in zip(on_gpu.panels[-1].lines, on_cpu.panels[-1].lines, strict=True):
        assert ours.high[0] == pytest.approx(theirs.high[0], rel=1e-6)
