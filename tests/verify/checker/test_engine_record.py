"""The bounds on an engine's rounding errors, held against ball arithmetic."""

import numpy as np
import pytest

from bounds.arithmetic import Balls
from bounds.descent.iterate import Iterate
from simulations.data.built_in import separable
from simulations.engines import descend
from simulations.problem import problem
from verify.checker.engine_record import RECORDED, EngineRecord
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Rows

DATA, STEPS = separable(12, 5, 0.2, seed=0), 12
PROBLEMS = {
    "small stepsize": problem(DATA, "leaky-tanh", width=3, eta=0.01),
    "oscillating": problem(DATA, "leaky-softplus", width=4, eta=300),
    "underflow": problem(DATA, "leaky-gelu", width=2, eta=1e6),
    "scaled": problem(DATA, "leaky-silu", width=5, eta=2, scale=30),
    "large offset": problem(DATA, "z + 1000", signs=[1, -1], eta=1),
    "bounded": problem(DATA, "sigmoid", width=6, eta=100),
}


def misses(posed, engine, ahead, **options):
    """The recorded quantities whose interval leaves out the exact value at some step."""
    setting, balls = ProblemSetting.of(posed), Balls(512)
    (chunk,) = next(descend([posed], STEPS, direction=setting.direction, engine=engine))
    record, rows, model = EngineRecord(chunk, setting, **options), np.arange(STEPS + 1), setting.model(balls)
    at = Iterate(model, setting.weights(model, chunk.weights(rows)))
    found = []
    for quantity in RECORDED:
        wide, exact = record.enclose(quantity, Rows(rows), ahead), (at.next if ahead else at).value(quantity)
        with balls.active():
            powers = balls.rational(2) ** wide.k.astype(int).astype(object)
            low, high = (balls.array(end) * powers for end in (wide.lo, wide.hi))
            if not (balls.less_equal(low, exact) & balls.less_equal(exact, high)).yes.all():
                found.append(quantity)
    return found


@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize("engine", ["numpy", "numba"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_each_interval_holds_the_exact_value(name, engine, ahead):
    assert misses(PROBLEMS[name], engine, ahead) == []


def test_without_the_allowance_some_do_not():
    assert misses(PROBLEMS["oscillating"], "numpy", ahead=True, roundoff=0.0)
