"""A test suite of your own. Run it with: pytest examples/test_own_suite.py --bounds-report reports/own-suite"""

import pytest
from hypothesis import given, settings

import verify
from verify.strategies import activations, datasets, problems


@pytest.mark.parametrize("claim", ["thm-3.2", "thm-2.2/norm", "thm-4.3/risk"])  # The last is about other data.
def test_on_one_problem(claim):
    verify.assert_holds(verify.check(verify.problem("separable", width=4, eta=100), 500, claim)[claim])


@settings(max_examples=10, deadline=None)
@given(problems(data=datasets(separable=True), activation=activations(leaky=True)))
def test_on_any_problem(problem):
    verify.assert_holds(verify.check(problem, 20, "thm-3.2")["thm-3.2"])
