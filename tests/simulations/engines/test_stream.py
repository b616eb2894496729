import tracemalloc
from dataclasses import replace

import numba
import numpy as np
import pytest
import sympy

from bounds.activations import Activation, z
from bounds.errors import InputError
from simulations.engines import ENGINES, descend, stream
from simulations.engines.batch import Shape, Stepper
from simulations.engines.chunk import Column
from simulations.engines.compiled import engine as compiled

every_engine = pytest.mark.parametrize("engine", ENGINES)


@every_engine
@pytest.mark.parametrize("runs", [1, 9])
@pytest.mark.parametrize("length", [1, 4, 11, 12, 100])
def test_where_chunks_are_cut_changes_no_bit(sweep, engine, runs, length):
    case = sweep(d=8, stepsizes=[500] * runs)
    (whole,) = descend(case.problems, 11, direction=case.direction, engine=engine)
    covered = 0
    for chunks in descend(case.problems, 11, direction=case.direction, engine=engine, chunk_steps=length):
        indices = np.arange(len(chunks[0]) + 1)
        for chunk, reference in zip(chunks, whole, strict=True):
            assert chunk.first == covered and 0 < len(chunk) <= length
            assert np.array_equal(chunk.rows, reference.rows[:, covered + indices])
            assert np.array_equal(chunk.weights(indices), reference.weights(covered + indices))
            chunk.rows[:] = np.nan  # A reader's changes must not reach the next chunk.
        covered += len(chunks[0])
    assert covered == 12


@every_engine
def test_leaving_out_the_weights_and_the_direction(sweep, engine):
    case = sweep()
    ((full,),) = descend(case.problems, 5, direction=case.direction, engine=engine)
    ((bare,),) = descend(case.problems, 5, engine=engine, weights=False)
    assert bare.weights is None
    assert np.array_equal(bare.rows[: Column.ALIGN], full.rows[: Column.ALIGN])
    assert not bare.rows[[Column.ALIGN, Column.PULL]].any()


@pytest.mark.parametrize("length", [1e-300, 1e300])
def test_the_length_of_the_direction_does_not_matter(sweep, length):
    case = sweep()
    rows = [next(descend(case.problems, 2, direction=case.direction * factor))[0].rows for factor in (1, length)]
    np.testing.assert_allclose(*rows, rtol=1e-13)


@every_engine
def test_the_problem_is_left_as_it_was_and_may_be_read_only(sweep, engine):
    (problem,) = sweep().problems
    start = problem.start.copy()
    for array in (problem.start, problem.data.x, problem.data.y):
        array.flags.writeable = False
    list(descend([problem], 3, engine=engine))
    assert np.array_equal(problem.start, start)


@every_engine
@pytest.mark.filterwarnings("error")
def test_a_diverging_run_is_silent_and_spoils_no_other(sweep, engine):
    problems = sweep("z^2", m=2, stepsizes=[1e6, *[0.01] * 7], seed=1).problems
    ((diverged, *others),) = descend(problems, 300, engine=engine)
    assert not np.isfinite(diverged.rows[:, -1]).any()
    assert not np.isfinite(diverged.weights(np.array([301]))).any()
    assert all(np.isfinite(chunk.rows).all() for chunk in others)


@every_engine
@pytest.mark.filterwarnings("error")
def test_an_activation_that_is_undefined_at_one_sample_gives_nan(sweep, engine):
    (problem,) = sweep("log(z)", n=2, d=1, m=1).problems
    defined, undefined = (replace(problem.data, x=[[0.5], [last]]) for last in (0.25, -0.25))
    rows = [
        next(descend([replace(problem, data=data, start=[[1]])], 0, engine=engine))[0].rows
        for data in (defined, undefined)
    ]
    assert np.isfinite(rows[0][:, 0]).all()
    assert np.isnan(rows[1][: Column.NORM_SQUARED, 0]).all()


def test_threads_change_no_bit(sweep, monkeypatch):
    problems, rows = sweep(stepsizes=range(1, 41)).problems, []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        rows.append([chunk.rows for chunk in next(descend(problems, 2000, engine="numba"))])
    assert np.array_equal(*rows)


def test_memory_does_not_grow_with_the_run(sweep, monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 2**20)
    problems = sweep().problems

    def peak(steps):
        tracemalloc.start()
        for _ in descend(problems, steps, engine="numba"):
            pass
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    list(descend(problems, 0, engine="numba"))
    assert peak(400_000) < 1.1 * peak(40_000) < 3 * 2**20


@pytest.mark.parametrize(("engine", "runs"), [("numpy", 1), ("numba", 1), ("numba", 8)])
def test_a_step_holds_few_arrays_the_size_of_a_layer(sweep, monkeypatch, engine, runs):
    monkeypatch.setattr(compiled, "MOST_SIDE_BY_SIDE", 10**6)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    n, m = 4000, 1000
    list(descend(sweep().problems, 0, engine=engine))
    problems = sweep(n=n, m=m, stepsizes=[1] * runs).problems
    tracemalloc.start()
    list(descend(problems, 0, engine=engine))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1 < peak / (8 * n * m) < 2.5


@pytest.mark.parametrize(
    ("shape", "weights", "length"),
    [
        (Shape(1, 40, 6000, 3072), True, 1090),  # A gibibyte of iterates, where the host would keep 68.
        (Shape(1024, 8, 16, 4), True, 910),  # The rows do go to the host.
        (Shape(9, 40, 6000, 3072), False, 1570),  # A second.
        (Shape(1, 6000, 3000, 3072), True, 7),
        (Shape(8, 6000, 3000, 3072), True, 1),
    ],
)
def test_a_chunk_on_a_gpu_is_sized_by_its_costs_in_whole_blocks(shape, weights, length):
    assert stream.chunk_length(shape, Stepper("torch", "cuda", is_compiled=True), weights) == length


def test_an_endless_run_yields_at_once(sweep):
    assert len(next(descend(sweep().problems, 10**18))[0]) == stream.CHUNK_STEPS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "number of steps"),
        ({"steps": 2.5}, "number of steps"),
        ({"chunk_steps": 0}, "chunk"),
        ({"engine": "nunba"}, "Did you mean numba"),
        ({"device": "tpu"}, "Unknown device"),
        ({"engine": "numba", "device": "cuda"}, "CPU only"),
        ({"direction": np.zeros(3)}, "direction"),
        ({"direction": np.ones(4)}, "direction"),
        ({"direction": np.array([1, np.nan, 0])}, "direction"),
        ({"problems": []}, "at least one"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(sweep, options, message):
    with pytest.raises(InputError, match=message):
        descend(**{"problems": sweep().problems, "steps": 1, **options})


@pytest.mark.parametrize("change", [{"seed": 1}, {"n": 6}, {"phi": "gelu"}, {"m": 4}, {"scale": 2}])
def test_problems_that_cannot_run_together_are_refused(sweep, change):
    with pytest.raises(InputError, match="must share"):
        descend(sweep().problems + sweep(**change).problems, 1)


def test_equal_data_count_as_shared(sweep):
    ((first, second),) = descend(sweep().problems + sweep().problems, 1)
    np.testing.assert_allclose(first.rows, second.rows)


def test_an_unknown_function_is_refused_by_name(sweep):
    (problem,) = sweep().problems
    network = replace(problem.network, activation=Activation("odd", sympy.LambertW(z)))
    with pytest.raises(InputError, match="LambertW"):
        descend([replace(problem, network=network)], 1)
