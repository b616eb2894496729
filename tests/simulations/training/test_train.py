import numpy as np
import pytest

from bounds.activations import SOFTPLUS, leaky
from bounds.errors import InputError
from simulations.data.built_in import xor
from simulations.problem import Network, balanced
from simulations.training import checkpoint as checkpoints
from simulations.training import train as train_module
from simulations.training.checkpoint import Checkpoint
from simulations.training.history import Probe, Run
from simulations.training.train import train
from simulations.training.two_layer import TwoLayer


class InSmallChunks:
    def __init__(self, width=4):
        start = np.random.default_rng(0).normal(size=(width, 2))
        self.runs = [Run("run", 0, stepsize, start, {"first row": Probe(lambda w: w[0], 2)}) for stepsize in (5, 50)]
        self.model, self.asked = TwoLayer(xor(), Network(leaky(SOFTPLUS), balanced(width)), self.runs), []

    def descend(self, starts, steps, chunk_steps=None):
        self.asked.append(steps)
        return self.model.descend(starts, steps, 7)


@pytest.fixture
def saved(tmp_path):
    return Checkpoint(tmp_path / "runs.npz", {"seed": 0, "images": "abc"})


def assert_same(histories, steps):
    for found, expected in zip(histories, train(InSmallChunks(), steps), strict=True):
        assert np.array_equal(found.log_risk, expected.log_risk)
        assert np.array_equal(found.margin(), expected.margin())
        for ours, theirs in zip(found.probed["first row"], expected.probed["first row"], strict=True):
            assert np.array_equal(ours, theirs)


def interrupt_at(last):
    def reached(step):
        if step >= last:
            raise KeyboardInterrupt

    return reached


def test_a_probe_sees_the_iterate_of_its_step():
    model = InSmallChunks()
    (chunk, _), *_ = model.model.descend([run.start for run in model.runs], 20)
    steps, values = train(model, 20)[0].probed["first row"]
    assert steps.tolist() == [0, 1, 2, 4, 8, 16, 20]
    assert np.array_equal(values, chunk.weights(steps.astype(int))[:, 0])


def test_an_interrupted_run_resumes_to_the_same_bits(saved):
    model = InSmallChunks()
    with pytest.raises(KeyboardInterrupt):
        train(model, 40, saved, interrupt_at(10))
    assert saved.next_step() == 14
    assert_same(train(model, 40, saved), 40)
    assert model.asked == [40, 26]


def test_a_saved_run_is_lengthened_reused_or_cut_short(saved):
    model = InSmallChunks()
    train(model, 10, saved)
    for steps in (11, 30, 30, 16):
        assert_same(train(model, steps, saved), steps)
    assert model.asked == [10, 0, 18]
    assert saved.next_step() == 31


def test_runs_are_saved_on_the_way(saved, monkeypatch):
    monkeypatch.setattr(train_module, "SAVE_EVERY_SECONDS", -1)
    on_disk = []
    train(InSmallChunks(), 20, saved, lambda step: on_disk.append(saved.next_step()))
    assert on_disk == [0, 7, 14]


def test_a_failed_save_leaves_the_last_checkpoint_whole(saved, monkeypatch):
    train(InSmallChunks(), 10, saved)

    def disk_fills(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", disk_fills)
    with pytest.raises(InputError, match="No space left"):
        train(InSmallChunks(), 20, saved)
    assert saved.next_step() == 11
    assert list(saved.path.parent.iterdir()) == [saved.path]


def test_another_set_up_or_format_is_refused_and_kept(saved, monkeypatch):
    train(InSmallChunks(), 10, saved)
    before = saved.path.read_bytes()
    with pytest.raises(InputError, match="another set-up: it differs in images"):
        train(InSmallChunks(), 20, Checkpoint(saved.path, {"seed": 0, "images": "xyz"}))
    with pytest.raises(InputError, match="wrong shape"):
        train(InSmallChunks(width=6), 20, saved)
    monkeypatch.setattr(checkpoints, "FORMAT", 2)
    with pytest.raises(InputError, match="has format 1"):
        saved.next_step()
    assert saved.path.read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:500]),
        lambda path: np.savez(path, other=1),
        lambda path: np.savez(path, header=np.array([{}])),
    ],
)
def test_a_damaged_checkpoint_is_refused(saved, spoil):
    train(InSmallChunks(), 10, saved)
    spoil(saved.path)
    with pytest.raises(InputError, match="not a readable checkpoint"):
        saved.next_step()


def test_a_folder_that_cannot_be_made_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write checkpoints"):
        Checkpoint(tmp_path / "file" / "runs.npz", {}).next_step()
