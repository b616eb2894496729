"""The marks of a run, held against the engine's raw record without the checker."""

import numpy as np
import pytest
from hypothesis import example, given, settings

import verify
from simulations.engines import descend
from simulations.engines.chunk import Column
from verify.strategies import activations, datasets, problems, stepsizes


@pytest.mark.slow
def test_the_marks_are_where_the_risk_first_crosses_and_it_only_falls_from_there():
    marked = []

    @settings(max_examples=25)
    @given(
        problems(data=datasets(separable=True, margin=0.3), activation=activations(leaky=True), stepsize=stepsizes(1))
    )
    @example(verify.problem("two-point", width=2, eta=1e4, start="zero"))  # It oscillates, as the drawn ones seldom do.
    def run(posed):
        (summary,) = verify.check(posed, 300, "thm-2.2/descent").runs
        log_risk = next(descend([posed], 300))[0].rows[Column.LOG_RISK, :-1]
        sizes = {"n": posed.data.n, "m": posed.network.width, "stepsize": posed.stepsize}
        for name in ("S4", "S5"):
            threshold = verify.evaluate(f"log(threshold_{name})", constants=posed.network.activation.sharp, **sizes)
            below = np.flatnonzero(log_risk <= float(threshold))
            assert summary.marks.get(name) == (below[0] if len(below) else None)
            if len(below):
                assert np.all(np.diff(log_risk[below[0] :]) <= 1e-12 * (1 + abs(log_risk[-1])))
                assert summary.marks.get("last rise", 0) <= below[0] <= summary.marks["tau"]
        marked.append(summary.marks)

    run()
    stable = [marks for marks in marked if "S5" in marks]
    assert len(stable) >= 10
    assert any("last rise" in marks for marks in stable)
