import numpy as np
import pytest
from hypothesis import find, given, settings

import verify
from simulations.data.margin import max_margin, norm_bound
from verify import strategies

few = settings(max_examples=40)


@few
@given(strategies.datasets(separable=True, margin=0.2))
def test_separable_data_have_the_margin_and_lie_in_the_unit_ball(data):
    assert norm_bound(data) == 1
    assert max_margin(data).gamma >= 0.2


@few
@given(strategies.datasets(separable=False))
def test_no_plane_separates_inseparable_data(data):
    assert norm_bound(data) == 1
    assert max_margin(data) is None


@few
@given(strategies.activations(leaky=True), strategies.activations(leaky=False))
def test_activations_are_sorted_by_whether_they_leak(leaky, flat):
    assert leaky.name.startswith(("leaky", "linear"))
    assert not flat.name.startswith(("leaky", "linear"))


@few
@given(strategies.stepsizes(0.25, 30))
def test_stepsizes_stay_in_their_range(stepsize):
    assert 0.25 <= stepsize <= 30


def test_stepsizes_reach_both_ends():
    assert find(strategies.stepsizes(), lambda stepsize: stepsize < 1e-2) == 1e-3
    assert find(strategies.stepsizes(), lambda stepsize: stepsize >= 1e6) == 1e6


@few
@given(strategies.problems(data="xor", activation="gelu", width=3, stepsize=strategies.stepsizes(1, 2)))
def test_a_problem_keeps_the_parts_that_are_given(problem):
    assert (problem.data.name, problem.network.activation.name, problem.start.shape) == ("xor", "gelu", (3, 2))
    assert 1 <= problem.stepsize <= 2


@pytest.mark.slow
def test_problems_shrink_to_the_simplest():
    """Inseparable data have two points at least, and only some versions of Hypothesis shrink them to separable ones."""
    problems = strategies.problems(data=strategies.datasets(separable=True))
    simplest = find(problems, lambda problem: problem.network.width > 1)
    assert (simplest.data.n, simplest.data.d, simplest.network.signs, simplest.stepsize) == (1, 1, (1, 1), 1)
    assert not np.any(simplest.start)


@pytest.mark.parametrize(
    "make",
    [
        lambda: strategies.datasets(margin=0),
        lambda: strategies.datasets(max_points=0),
        lambda: strategies.widths(0),
        lambda: strategies.stepsizes(2, 1),
        lambda: strategies.problems(activation="gleu"),
    ],
)
def test_impossible_arguments_are_refused_at_once(make):
    with pytest.raises(verify.InputError):
        make()
