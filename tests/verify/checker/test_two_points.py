"""Theorem 4.3 at every margin that it allows. The public data, which tests/paper uses, have one."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from simulations.data.built_in import two_point
from verify.strategies import activations, stepsizes, widths


@pytest.mark.slow
def test_monotone_runs_on_the_two_points_are_slow():
    held = Counter()

    @settings(max_examples=25)
    @given(st.integers(1, 99), activations(leaky=True), widths(), stepsizes())
    def run(thousandths, phi, width, stepsize):
        posed = verify.problem(two_point(thousandths / 1000), phi, width=width, stepsize=stepsize, start="zero")
        for result in verify.check(posed, 100, "thm-4.3"):
            verify.assert_holds(result)
            assert (result.tightness or 0) <= 1
            held[result.claim.id] += result.verdict == "held"

    run()
    assert min(held["thm-4.3/stepsize"], held["thm-4.3/risk"]) >= 8
