"""Claims of one's own, written to tempt the checker into a wrong verdict."""

import numpy as np
import pytest
from sympy import Eq, Piecewise, Rational, log, sqrt

from bounds.claim import Claim, chain
from bounds.operators import change, first, sample_max, sample_mean, total
from bounds.premises import S5
from bounds.vocabulary import L_0, G, L, eta, q, q_i, r, stepsize, t, threshold_S4, threshold_S5
from simulations.chunk import Column
from simulations.data import separable
from simulations.dataset import Dataset
from simulations.engines import descend
from verify.api import check, problem
from verify.certificates import replay
from verify.results import Verdict

DATA = separable(6, 3, 0.4, seed=0)
STABLE = problem(DATA, width=2, eta=20)


def judged(then, given=(), steps=200):
    return check(STABLE, steps, Claim("mine", given=given, then=then))["mine"]


@pytest.mark.parametrize(
    ("side", "step"),
    [
        (sqrt(100 - t), 101),
        (sqrt(90_000 - t), 90_001),  # Too late for an exact replay.
        (1 / (t - 5) ** 2, 5),
        (total(1 / (t - 5) ** 2), 6),
        (first(S5, L), 1),
        (Piecewise((log(150 - t), t > 20), (0, True)), 150),
        (sample_mean(log(q_i + 100 - 1000 * Piecewise((1, Eq(t, 30)), (0, True)))), 30),
    ],
)
def test_a_side_that_is_undefined_at_some_step_forbids_a_pass(side, step):
    result = judged(chain(-1, side), [t >= 1], steps=step + 100)
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, step)
    assert "undefined" in result.detail


@pytest.mark.parametrize("side", [Piecewise((log(q), q > 0), (0, True)), t ** Rational(1, 3)])
def test_a_side_that_only_looks_undefined_is_judged(side):
    assert judged(side <= r + t).verdict is Verdict.HELD


@pytest.mark.parametrize("then", [L < L_0, q < q_i])
def test_a_strict_inequality_that_is_an_equality_somewhere_is_no_pass(then):
    result = judged(then)
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, 0)
    assert "strict" in result.detail


def test_a_strict_inequality_holds_where_arb_parts_its_sides():
    assert judged(L < L * (1 + Rational(1, 10**30))).verdict is Verdict.HELD


def test_sides_that_are_equal_are_printed_as_equal():
    (violation,) = judged(t / 3 < Rational(200, 3)).violations
    assert violation.lhs == violation.rhs == "66.6666666667"
    assert replay(violation.certificate)


def test_a_violation_below_the_rounding_allowance_is_found_after_close_points_that_hold():
    assert judged(L <= L * (1 + (5 - t) / Rational(10**30))).verdict is Verdict.REFUTED


def test_a_pointwise_claim_that_fails_at_one_step_between_the_probes_is_refuted():
    risk = np.exp(next(descend([STABLE], 5000))[0].rows[Column.LOG_RISK, 1500])
    result = judged(1e-6 <= abs(L / float(risk) - 1), steps=5000)
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 1500)


def test_a_pass_says_when_steps_went_unchecked():
    assert "Only probed steps" in judged(q <= q_i + 1, steps=3000).detail
    assert "Only probed steps" not in judged(q <= q_i + 1, steps=100).detail
    assert "Only probed steps" not in judged([G <= L, change(L) <= 1], steps=3000).detail


def test_a_fold_of_each_samples_margin_spans_several_batches():
    assert judged(total(q_i) <= total(sample_max(q_i)) + 1, steps=3000).points == 3001


def test_a_claim_in_the_problems_constants_alone_is_about_the_problem():
    assert judged([eta <= stepsize, threshold_S5 <= threshold_S4]).verdict is Verdict.HELD
    assert replay(judged(stepsize <= eta).violations[0].certificate)


@pytest.mark.parametrize(
    "posed",
    [
        problem(Dataset("one", [[0.9]], [1]), "gelu", width=1, scale=0.1, stepsize=1000, start="zero"),
        problem(DATA, "tanh", width=2, eta=1e6),
        problem(DATA, "z + 1", width=2, eta=30),
        problem(DATA, "-z", width=2, eta=30),
        problem(Dataset("copies", [[0.3, 0.4]] * 3, [1] * 3), width=2, eta=10),
        problem(Dataset("mirrored", [[0.3, 0.4], [-0.3, -0.4]], [1, -1]), "linear", width=2, eta=10),
    ],
    ids=["flat gelu", "saturated", "affine", "negated", "copies", "mirrored"],
)
def test_a_degenerate_problem_leaves_none_of_the_papers_claims_unresolved(posed):
    assert {result.verdict for result in check(posed, 100)} == {Verdict.HELD, Verdict.UNTESTED}
