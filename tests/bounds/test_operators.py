"""sympy must move nothing out of an operator over samples or steps."""

import pickle

import numpy as np
import pytest
import sympy
from sympy import Piecewise, Rational, log

import verify
from bounds.symbols.quantity import unfold
from verify.vocabulary import (
    L,
    always,
    change,
    first,
    initial,
    q_i,
    reached,
    sample_max,
    sample_mean,
    sample_min,
    total,
)

right = Piecewise((1, q_i > 0), (0, True))
low = Piecewise((Piecewise((2, L < Rational(1, 4)), (1, True)), L < Rational(1, 2)), (0, True))
NUMBERS = [
    *(over(right) for over in (sample_mean, sample_min, sample_max)),
    *(over(low) for over in (change, total, initial)),
    first(low > 0, L),
    low + sample_mean(right),
]


@pytest.mark.parametrize("condition", [*(number < 1 for number in NUMBERS), reached(low > 0), always(low > 0)], ids=str)
def test_cases_stay_inside_an_operator(condition):
    cases = Piecewise((1, condition), (0, True))
    assert cases.args[0].cond == condition
    assert cases.doit() == cases == pickle.loads(pickle.dumps(cases))
    assert Piecewise((2, cases > 0), (3, True)).args[0].cond == (cases > 0)


def test_cases_stay_inside_when_a_name_is_written_out():
    cases = Piecewise((1, verify.Defined("acc", sample_mean(right)) < 1), (0, True))
    assert unfold(cases).args[0].cond == (unfold(sample_mean(right)) < 1)


def test_simplifying_leaves_an_operator_alone():
    assert sympy.simplify(sample_mean(right)) == sample_mean(right)
    for condition in (reached(L < 1) & (L >= 1), always(L < 1) | (L < 1)):
        assert sympy.simplify_logic(condition) == condition


def test_sympy_still_lifts_other_cases():
    x = sympy.Symbol("x", real=True)
    assert Piecewise((1, Piecewise((x, x > 0), (0, True)) > 1), (0, True)).args[0].cond.atoms(Piecewise) == set()


def test_a_claim_about_accuracy_is_judged_as_it_was_written():
    margins = 5 * np.array([1, 1, -0.02])
    assert np.mean(margins > 0) == 2 / 3 and np.logaddexp(0, -margins).mean() < np.log(2) / 2
    acc = sample_mean(right)
    true, false = (
        verify.Claim(name, then=Piecewise((log(2) / 2, acc < bound), (0, True)) <= L)
        for name, bound in (("true", Rational(1, 2)), ("false", Rational(3, 4)))
    )
    data = verify.Dataset("three", np.array([[1], [1], [0.02]]), np.array([1, 1, -1]))
    problem = verify.problem(data, "linear", width=1, stepsize=0.01, start=[[5.0]])
    report = verify.check(problem, 3, [true, false])
    assert (report["true"].verdict, report["false"].verdict) == ("held", "refuted")
    assert verify.replay(report["false"].violations[0].certificate).confirmed
