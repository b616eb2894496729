from dataclasses import replace

import numpy as np
import pytest

from bounds.activations import SOFTPLUS, leaky
from bounds.errors import InputError
from simulations.data.built_in import xor
from simulations.problem import Network, balanced
from simulations.training import train as train_module
from simulations.training.history import Probe, RunSoFar, TrainingRun
from simulations.training.train import Checkpoint, EarlyStop, train
from simulations.training.two_layer import TwoLayer


class InSmallChunks:
    def __init__(self, width=4):
        start = np.random.default_rng(0).normal(size=(width, 2))
        self.runs = [
            TrainingRun("run", 0, stepsize, start, {"first row": Probe(lambda w: w[0], 2)}) for stepsize in (5, 50)
        ]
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


def test_runs_stop_at_the_first_length_that_is_enough_wherever_they_were_interrupted(saved):
    model, asked = InSmallChunks(), []
    stop = EarlyStop((5, 6, 17, 18, 30), lambda histories: asked.append(histories[0].steps) or asked[-1] > 6)
    with pytest.raises(KeyboardInterrupt):
        train(model, 1000, saved, interrupt_at(10), stop)
    for _ in range(2):
        asked.clear()
        assert_same(train(model, 1000, saved, stop=stop), 17)
        assert asked == [5, 6, 17]
    assert (model.asked, saved.next_step()) == ([1000, 986], 21)


def test_runs_that_are_never_enough_end_at_their_cap():
    assert_same(train(InSmallChunks(), 20, stop=EarlyStop((5, 20, 30), lambda histories: histories[0].steps > 20)), 20)


def test_iterates_are_fetched_only_for_probes_and_checkpoints(saved):
    fetched = []

    class Counted(InSmallChunks):
        def descend(self, starts, steps, chunk_steps=None):
            for ours, other in super().descend(starts, steps):

                def weights(rows, chunk=ours):
                    fetched.extend(chunk.first + rows)
                    return chunk.weights(rows)

                yield [replace(ours, weights=weights), other]

    model = Counted()
    model.runs[0].probes["twin"] = model.runs[0].probes["first row"]
    train(model, 100, saved)
    assert fetched == [0, 1, 2, 4, 8, 16, 32, 64, 100, 101]


def test_a_long_run_seldom_copies_its_rows():
    model = InSmallChunks()
    progress = [RunSoFar.before(model.runs[0])]
    for chunk, _ in model.descend([run.start for run in model.runs], 895):
        progress.append(progress[-1].after(chunk, model.runs[0], {}))
    assert len(progress) == 129 and len({id(part.table) for part in progress}) <= 9
    (whole, _), *_ = model.model.descend([run.start for run in model.runs], 895)
    assert all(np.array_equal(part.rows, whole.rows[:, : part.next_step + 1]) for part in progress[1:])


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
    monkeypatch.setattr(train_module, "FORMAT", 2)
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
