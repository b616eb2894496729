"""A claim that is not proved is held only if every step was judged. The right values are the plain descent's."""

from fractions import Fraction

import numpy as np
import pytest
from plain_descent import ACTIVATIONS, LOSSES, Phi, Run, sigmoid, softplus

import verify
from verify import Claim
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ProblemSetting
from verify.results.merge import merge
from verify.vocabulary import L, Max, change, grad_norm, log, q, q_i, r, t

LINEAR = ACTIVATIONS[0]
ONE, THREE = (((1,),), (1,)), (((1,),) * 3, (1, 1, -1))


def linear(data, stepsize, start=0.0, **dynamics):
    return verify.problem(
        verify.Dataset("data", *data), "linear", width=1, stepsize=stepsize, start=[[start]], **dynamics
    )


def exactly(data, stepsize, steps, start=0.0, **dynamics):
    return Run(LINEAR, *data, (1,), ((start,),), Fraction(stepsize), **dynamics).path(steps, 1500)


def judged(problem, steps, then, given=(), **options):
    return verify.check(problem, steps, Claim("mine", given=given, then=then), **options)["mine"]


def assert_refuted_at(result, step):
    assert (result.verdict, result.violations[0].step) == ("refuted", step), result.detail
    assert verify.replay(result.violations[0].certificate).confirmed


def without_arb(monkeypatch):
    for budget in ("FOLLOWING_BUDGET", "SEEKING_BUDGET"):
        monkeypatch.setattr(f"verify.checker.tally.{budget}", 0)


class TestAClaimAboutEachSample:
    DIGITS = verify.problem("digits-3v8", width=20, eta=1000)

    @pytest.mark.slow
    def test_fails_at_a_step_between_the_probes_of_a_longer_run(self):
        assert_refuted_at(judged(self.DIGITS, 400, q_i >= 0.521, [t >= 100]), 100)

    @pytest.mark.slow
    def test_fails_there_in_a_loop_too(self):
        weights = verify.trajectory(self.DIGITS, 400, "weights")["weights"]
        assert_refuted_at(recorded(self.DIGITS, weights, q_i >= 0.521, [t >= 100]), 100)

    @pytest.mark.slow
    def test_is_judged_at_every_step_unless_a_spot_check_is_asked_for(self):
        whole, spots = (judged(self.DIGITS, 1000, q_i >= -1e4, spot_check=asked) for asked in (False, True))
        assert (whole.verdict, whole.detail) == ("held", "No violation at 1,001 points.")
        assert spots.points < 100 and f"Spot-checked at {spots.points} of 1,001 steps" in spots.detail
        assert f"at {1001 + spots.points:,} of 2,002 steps" in merge([[whole], [spots]])[0].detail

    @pytest.mark.slow
    def test_fails_at_one_step_inside_a_block(self):
        result = judged(verify.problem("two-point", width=2, eta=1), 30_000, q_i - q <= 1e3 * (t - 20_011) ** 2)
        assert result.verdict == "refuted" and result.violations[0].step == 20_011


def test_only_the_papers_own_statement_is_spot_checked():
    problem, claim = verify.problem("two-point", width=2, eta=1), verify.CLAIMS["lem-C.1/order"]
    report = verify.check(problem, 5000, [claim, claim.tightened(0.9999999)])
    proved, altered = report[claim.id], report[f"{claim.id}@0.9999999"]
    assert f"Spot-checked at {proved.points:,} of 5,001 steps" in proved.detail and proved.points < 2000
    assert (altered.verdict, altered.points) == ("held", 5001)


class TestARunAtRest:
    SHRINKS = grad_norm <= 1e10 * 0.765**t

    @pytest.mark.slow
    def test_fails_where_floats_have_no_digit_left(self):
        sizes = [at.norm(at.gradient) / (10**10 * at.mp.mpf("0.765") ** at.t) for at in exactly(THREE, 1, 1900)]
        first = next(step for step, size in enumerate(sizes) if size > 1)
        assert (first, round(sizes[-1])) == (1511, 637)
        assert_refuted_at(judged(linear(THREE, 1), 1900, self.SHRINKS, [t >= 1]), first)

    def test_names_the_steps_that_arb_does_not_reach(self, monkeypatch):
        without_arb(monkeypatch)
        result = judged(linear(THREE, 1), 1400, self.SHRINKS, [t >= 1])
        assert (result.verdict, result.borderline) == ("unresolved", 0)
        assert result.detail.startswith(f"{1400 - result.points:,} of the steps 2")
        assert "to 1,400 of data were not judged: floats cannot tell" in result.detail
        held = judged(linear(THREE, 1), 20, self.SHRINKS, [t >= 1])
        assert merge([[held], [result]])[0].verdict == "unresolved"

    def test_is_not_too_close_to_0(self):
        result = judged(linear(THREE, 4), 1010, grad_norm <= Max(1000 - t, 0), [t >= 990])
        assert result.verdict in ("refuted", "unresolved")

    def test_is_not_refuted_by_a_rounded_iterate(self):
        assert all(at.norm(at.w) < at.mp.log(2) for at in exactly(THREE, 4, 100))
        assert judged(linear(THREE, 4), 100, r <= log(2)).detail == "No violation at 101 points."
        assert judged(linear(THREE, 4), 20_000, r <= log(2)).verdict in ("held", "unresolved")

    @pytest.mark.slow
    def test_under_weight_decay_is_not_either(self):
        problem = verify.problem("separable", "linear", width=1, stepsize=10, start="zero", weight_decay=0.01)
        x, y, start = problem.data.x.tolist(), problem.data.y.tolist(), problem.start.tolist()
        path = Run(LINEAR, x, y, (1,), start, Fraction(10), decay=Fraction("0.01")).path(301, 300)
        assert (np.diff([at.risk for at in path]) < 0).all()
        assert judged(problem, 300, change(L) <= 0).detail == "No violation at 301 points."


class TestRoundingThatATwinShares:
    @pytest.mark.parametrize(
        ("stepsize", "limit", "is_true"), [("5e-13", 2.6903e-9, True), ("1e-13", 5.376e-10, False)]
    )
    def test_adds_up_over_many_short_steps(self, stepsize, limit, is_true, monkeypatch):
        without_arb(monkeypatch)
        assert (20_000 * float(stepsize) / (1 + np.e) <= limit) == is_true
        assert judged(linear(ONE, stepsize, start=1.0), 20_000, q - 1 <= limit).verdict == "unresolved"

    @pytest.mark.slow
    def test_makes_two_neurons_equal_on_a_saddle(self):
        x, y, start = [[1], [-1], [0.5], [-0.25]], (1, 1, -1, -1), [[1e-17], [0.0]]
        path = Run(Phi(("softplus",), softplus, sigmoid), x, y, (1, 1), start, Fraction(16)).path(1100, 300)
        first = next(at.t for at in path[10:] if at.risk < 0.7)
        problem = verify.problem(verify.Dataset("data", x, y), "softplus", signs=(1, 1), stepsize=16, start=start)
        assert_refuted_at(judged(problem, 1100, L >= 0.7, [t >= 10]), first)


def recorded(problem, weights, then, given=()):
    recorder = verify.Recorder(problem, Claim("mine", given=given, then=then))
    for w in weights:
        recorder.record(np.reshape(w, problem.start.shape))
    return recorder.report()["mine"]


def test_the_exact_run_clears_no_step_of_a_loop():
    weights = verify.trajectory(linear(THREE, 1), 300, "weights")["weights"]
    assert recorded(linear(THREE, 1), weights, grad_norm <= 0.8**t, [t >= 1]).verdict == "unresolved"


class TestARunThatOverflows:
    PROBLEM = linear(ONE, 3, loss="(1-z)^2")

    def test_goes_on_in_arb(self):
        doubled = exactly(ONE, 6, 500, loss=LOSSES[2])  # Half the loss, at twice the stepsize.
        assert next(at.t for at in doubled if at.mp.log(2 * at.risk) > 1500) == 467
        assert_refuted_at(judged(self.PROBLEM, 500, log(L) <= 1500), 467)
        assert judged(self.PROBLEM, 466, log(L) <= 1500).points == 467

    @pytest.mark.slow
    def test_leaves_the_later_steps_unresolved_where_arb_cannot(self, monkeypatch):
        without_arb(monkeypatch)
        result = judged(self.PROBLEM, 10**9, log(L) <= 1500)
        assert result.verdict == "unresolved" and "Steps 221 to 1,000,000,000 of data were not" in result.detail
        assert judged(self.PROBLEM, 10**9, log(L) <= 1500, [t <= 200]).verdict == "held"

    def test_in_a_loop_is_no_pass_unless_a_premise_excludes_the_later_steps(self):
        weights = 1 - (-5.0) ** np.arange(223)
        assert recorded(self.PROBLEM, weights, L <= 100, [(t <= 1) | (t >= 222)]).verdict == "unresolved"
        assert recorded(self.PROBLEM, weights, L >= 0, [t <= 100]).verdict == "held"


def test_a_run_that_is_interrupted_is_no_pass():
    setting = ProblemSetting.of(verify.problem("two-point", width=2, eta=1))
    (result,), summary = EngineChecker([Claim("mine", then=L <= 9)], setting, "run", 10**7).run(stop=lambda: True)
    assert result.verdict == "unresolved" and f"Steps {summary.steps + 1:,} to 10,000,000 of run" in result.detail


class TestLateChaos:
    PROBLEM = linear(THREE, 17, start=12000.0)

    @pytest.mark.slow
    def test_is_judged_on_the_exact_run(self):
        assert float(exactly(THREE, 17, 2191, start=12000.0)[-1].risk) == pytest.approx(0.9906, abs=1e-4)
        assert_refuted_at(judged(self.PROBLEM, 2191, L <= 0.82, [t >= 2191]), 2191)
        assert judged(self.PROBLEM, 2191, L >= 0.82, [t >= 2191]).verdict == "held"

    @pytest.mark.slow
    def test_beyond_the_reach_of_arb_is_unresolved(self, monkeypatch):
        without_arb(monkeypatch)
        result = judged(self.PROBLEM, 5000, L <= 1e5)
        assert result.verdict == "unresolved" and "to 5,000 of data were not judged: rounding changes" in result.detail
        assert judged(self.PROBLEM, 5000, L <= 1e5, [t <= 2000]).verdict == "held"
        assert " of 5,001 steps" in judged(self.PROBLEM, 5000, L <= 1e5, spot_check=True).detail


@pytest.mark.slow
def test_a_long_check_shows_its_progress_in_floats_and_in_arb():
    shown = []
    judged(TestAClaimAboutEachSample.DIGITS, 1500, q_i >= -1e4, progress=lambda *step: shown.append(step))
    assert len(shown) >= 3 and shown[-1] == ("digits-3v8", 1500, 1500)
    judged(linear(THREE, 4), 100, r <= log(2), progress=lambda *step: shown.append(step))
    assert shown[-1] == ("mine, in ball arithmetic", 100, 100)
