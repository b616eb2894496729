"""Claims of one's own, written to tempt the checker into a wrong verdict."""

import numpy as np
import pytest
from sympy import Eq, Piecewise, Rational, log, sqrt

from bounds.claim import Claim, chain
from bounds.descent.vocabulary import L_0, G, L, eta, grad_norm, q, q_i, r, stepsize, t, v
from bounds.paper.premises import S5
from bounds.paper.vocabulary import threshold_S4, threshold_S5
from bounds.symbols.operators import change, first, initial, sample_max, sample_mean, total
from simulations.data.built_in import separable
from simulations.data.dataset import Dataset
from simulations.engines import descend
from simulations.engines.chunk import Column
from simulations.problem import problem
from verify.jobs.check import check
from verify.jobs.replay import replay
from verify.results.merge import merge
from verify.results.result import Verdict

DATA = separable(6, 3, 0.4, seed=0)
STABLE = problem(DATA, width=2, eta=20)


def judged(then, given=(), steps=200):
    return check(STABLE, steps, Claim("mine", given=given, then=then))["mine"]


@pytest.mark.sampled(every=3)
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


def test_a_comparison_with_the_start_is_an_equality_at_step_0():
    assert [judged(then).detail for then in (L <= L_0, log(L / L_0) <= 0)] == ["No violation at 201 points."] * 2
    (violation,) = judged(L < L_0).violations
    assert violation.step == 0 and replay(violation.certificate)


def test_a_strict_inequality_that_is_an_equality_somewhere_is_no_pass():
    result = judged(q < q_i)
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


@pytest.mark.slow
def test_a_pointwise_claim_that_fails_at_one_step_between_the_probes_is_refuted():
    risk = np.exp(next(descend([STABLE], 5000))[0].rows[Column.LOG_RISK, 1500])
    result = judged(1e-6 <= abs(L / float(risk) - 1), steps=5000)
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 1500)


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


EXPLODING = problem("xor", "exp(z)", width=2, eta=100)


@pytest.mark.parametrize(("bound", "step"), [(1000, 1), (1e300, 2)])
@pytest.mark.parametrize("given", [[], [t >= 0]], ids=["pointwise", "along the run"])
def test_the_last_finite_step_is_judged_and_so_is_the_one_that_overflowed(given, bound, step):
    result = check(EXPLODING, 80, Claim("mine", given=given, then=L <= bound))["mine"]
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, step)
    assert step == 2 or float(result.violations[0].lhs) == pytest.approx(5.4e25, rel=0.01)


def test_an_overflow_shows_in_every_detail_and_survives_merging():
    report = check(EXPLODING, 80, [Claim("mine", then=G <= 2), "lem-C.1/order", "thm-3.2", "lem-C.1/reverse"])
    assert [result.verdict for result in report] == ["untested", "held", "untested", "unresolved"]
    assert "Spot-checked at 2 of 81 steps" in report["lem-C.1/order"].detail
    assert all("overflowed at step 2" in result.detail for result in report)
    calm = check(problem("separable", width=2, eta=20), 80, [result.claim for result in report])
    assert all("overflowed" in result.detail for result in merge([calm, report]))


def test_a_look_past_the_last_step_is_no_overflow():
    result = check(EXPLODING, 1, Claim("mine", then=L <= 1e30))["mine"]
    assert (result.verdict, result.detail) == (Verdict.HELD, "No violation at 2 points.")


CHAOTIC = problem(Dataset("three", [[1, 0], [0, 0.75], [0.5, 0.5]], [1, 1, -1]), width=2, eta=200)


@pytest.mark.parametrize("engine", ["numpy", "numba"])
def test_a_chaotic_run_is_replayed_at_all_its_steps(engine):
    result = check(CHAOTIC, 300, Claim("mine", given=[t >= 200], then=L <= 3.3315), engine=engine)["mine"]
    assert result.verdict is Verdict.REFUTED and result.violations[0].step in (218, 255)
    assert replay(result.violations[0].certificate)


def test_a_violation_on_the_exact_run_alone_is_found():
    """The claim asks the risk at one late step to be near the float run's, which the exact one's is not."""
    risk = float(np.exp(next(descend([CHAOTIC], 300, engine="numpy"))[0].rows[Column.LOG_RISK, 300]))
    result = check(CHAOTIC, 300, Claim("mine", given=[t >= 300], then=abs(L / risk - 1) <= 1e-6), engine="numpy")[
        "mine"
    ]
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 300)


def test_a_float_violation_stands_unless_the_whole_exact_run_is_clear(monkeypatch):
    risk = float(np.exp(next(descend([CHAOTIC], 300, engine="numpy"))[0].rows[Column.LOG_RISK, 250]))
    claim = Claim("mine", given=[t >= 200], then=1e-9 <= abs(L / risk - 1))
    assert check(CHAOTIC, 300, claim, engine="numpy")["mine"].verdict is Verdict.HELD
    for budget in ("FOLLOWING_BUDGET", "SEEKING_BUDGET"):
        monkeypatch.setattr(f"verify.checker.tally.{budget}", 0.1)
    result = check(CHAOTIC, 300, claim, engine="numpy")["mine"]
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, 250)
    assert "could not be decided at all its steps" in result.detail


def test_weights_that_only_rounding_reaches_refute_nothing():
    risk = float(np.exp(next(descend([CHAOTIC], 300, engine="numpy"))[0].rows[Column.LOG_RISK, 250]))
    result = check(CHAOTIC, 300, Claim("mine", then=1e-9 <= abs(L / risk - 1)), engine="numpy")["mine"]
    assert result.verdict == "held" and "at step 250 of three, but only rounding leads there" in result.detail


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("steps", [3, 60, 3000])
def test_a_longer_run_hides_nothing_in_a_sum(steps):
    claim = Claim("mine", given=[t <= 3], then=total(1 / L) >= t / 2)
    result = check(problem("two-point", width=2, eta=1e5), steps, claim)["mine"]
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 3)


@pytest.mark.slow
@pytest.mark.parametrize("steps", [700, 5000])
def test_a_longer_run_hides_nothing_between_its_probes(steps):
    result = judged(q_i - q <= 1e3 * (t - 677) ** 2, steps=steps)
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 677)


def test_a_violation_below_the_rounding_allowance_at_one_step_is_found():
    result = judged(L <= L * (1 + (abs(t - 77) - Rational(1, 2)) / Rational(10**30)))
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 77)


@pytest.mark.slow
@pytest.mark.parametrize("side", [lambda gap: sqrt(gap - 1e-6), lambda gap: log(gap - 1e-6)], ids=["sqrt", "log"])
def test_a_pointwise_side_that_is_undefined_between_the_probes_forbids_a_pass(side):
    risk = np.exp(next(descend([STABLE], 5000))[0].rows[Column.LOG_RISK, 1500])
    result = judged(-100 <= side(abs(L / float(risk) - 1)), steps=5000)
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, 1500)
    assert "undefined" in result.detail


def test_a_pole_that_floats_cannot_tell_from_a_large_value_forbids_a_pass():
    result = judged(0 <= 1 / (t / 3 - Rational(70_000, 3)) ** 2 + L, steps=70_100)
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, 70_000)


def test_the_step_is_known_inside_a_fold_of_what_is_not_recorded():
    assert judged(change(t * q_i) - initial(change(t * q_i)) <= 1e3, steps=20).verdict is Verdict.HELD


def test_a_start_at_rest_stays_there_exactly():
    report = check(
        problem("xor", width=20, eta=10, start="zero"), 100, Claim("mine", given=[t >= 1], then=0 < grad_norm)
    )
    assert (report["mine"].verdict, report["mine"].violations[0].lhs) == (Verdict.REFUTED, "0.0")
    assert any("stays there" in note for note in report.runs[0].notes)


def test_a_float_run_that_slips_off_a_kink_is_no_evidence():
    """By symmetry two points stay on the kink, and exactly the sum is −1,588 at step 128. Floats give another."""
    xor = Dataset("xor", [[0.5, 0.5], [0.5, -0.5], [-0.5, 0.5], [-0.5, -0.5]], [1, -1, -1, 1])
    posed = problem(xor, "max(z, z/2)", signs=[1, 1], stepsize=400, start=[[0, 0], [2, -2]], scale=2)
    result = check(posed, 200, Claim("mine", given=[t >= 128], then=total(v) <= -1594), engine="numpy")["mine"]
    assert result.verdict is Verdict.UNRESOLVED and "Steps 128 to 200 of xor were not judged" in result.detail


@pytest.mark.parametrize("then", [q < q_i, log(L_0 - L) <= 1, total(L) / t <= 1], ids=str)
def test_a_step_at_which_the_premise_ties_is_not_passed_over(then):
    result = check(problem("two-point", width=2, eta=1), 20, Claim("mine", given=[L <= sample_mean(L_0)], then=then))[
        "mine"
    ]
    assert (result.verdict, result.violations[0].step) == (Verdict.UNRESOLVED, 0)


@pytest.mark.parametrize("place", ["premise", "conclusion"])
def test_cases_whose_condition_has_no_value_have_none(place):
    """G < L always, so neither case applies. That both would meet the bound decides nothing."""
    bounded = Piecewise((G, log(G - L) > 0), (G / 2, True)) <= 1
    claim = Claim("cases", given=[bounded], then=L <= G) if place == "premise" else Claim("cases", then=bounded)
    assert check(problem("xor", width=4, eta=1), 20, claim)["cases"].verdict == "unresolved"


def test_the_margins_are_exactly_0_at_a_start_of_0():
    claims = [Claim("least", then=0 <= q), Claim("each", then=0 <= q_i), Claim("risk", then=L <= log(2))]
    moves = [Claim("strict", then=0 < q), Claim("still", given=[t <= 0], then=Eq(change(q), 0))]
    report = check(
        problem(Dataset("near", [[1, 0], [0.5, 0.1]], [1, 1]), width=2, eta=1, start="zero"), 20, [*claims, *moves]
    )
    assert [report[claim.id].detail for claim in claims] == ["No violation at 21 points."] * 3
    assert [report[claim.id].verdict for claim in moves] == ["refuted"] * 2
