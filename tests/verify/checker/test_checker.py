from dataclasses import replace

import numpy as np
import pytest
import sympy

from bounds.activations import Activation, Constants, activation, z
from bounds.catalog import CLAIMS, about_descent, select
from bounds.claim import Claim, Kind, chain
from bounds.descent import vocabulary as v
from bounds.paper.premises import S5, SINCE_S5
from bounds.symbols.operators import always, change, first, reached, sample_max, total
from bounds.symbols.quantity import Defined
from simulations.data.built_in import separable, two_point
from simulations.data.dataset import Dataset
from simulations.engines import descend
from simulations.engines.chunk import Column
from simulations.problem import problem
from verify.checker import checker as checker_module
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Rows
from verify.jobs.check import check
from verify.jobs.replay import replay
from verify.results.merge import merge
from verify.results.result import Verdict

DATA = separable(6, 3, 0.4, seed=0)
STABLE = problem(DATA, width=2, eta=20)


def judged(claims, posed=STABLE, steps=400, *, run=None, tamper=lambda chunk: chunk, chunk_steps=None):
    """Judge a run, which may be that of another problem than the one declared."""
    setting = ProblemSetting.of(posed)
    checker = EngineChecker(select(claims), setting, "test", steps)
    for (chunk,) in descend([run or posed], steps, direction=setting.direction, chunk_steps=chunk_steps):
        checker.feed(tamper(chunk))
    return {result.claim.id: result for result in checker.finish()[0]}


EDGE_CASES = {
    "one sample": problem(separable(1, 3, 0.5, seed=0), width=3, eta=10),
    "one sample, linear": problem(separable(1, 3, 0.5, seed=0), "linear", width=1, eta=10),
    "one unit sample, linear": problem(Dataset("unit", [[1.0]], [1]), "linear", width=2, eta=1, start="zero"),
    "linear": problem(DATA, "linear", width=4, eta=30),
    "linear on level data": problem("two-point", "linear", width=2, eta=10),
    "zero start": problem(DATA, width=4, eta=10, start="zero"),
    "zero gradient": problem("xor", "linear", width=2, eta=10, start="zero"),
    "tiny stepsize": problem(DATA, width=4, eta=1e-6),
    "chaos": problem(two_point("0.002"), width=2, eta=1000),
    "scaled": problem(DATA, "leaky-tanh", width=2, eta=3, scale=3),
    "decreasing": problem(DATA, "-z/2 - softplus(z)/8", width=2, eta=20),
}


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("case", EDGE_CASES)
def test_no_false_alarm_on_an_edge_case(case):
    report = check(EDGE_CASES[case], 300)
    assert {result.verdict for result in report} == {Verdict.HELD, Verdict.UNTESTED}
    assert all(result.tightness is None or 0 <= result.tightness <= 1 for result in report)
    assert (report["lem-C.3/perceptron"].verdict is Verdict.HELD) == (case != "zero gradient")
    attained = {result.claim.id for result in report if "attain the bound" in result.detail}
    assert attained == ({"lem-A.12/printed", "lem-C.3/norm"} if case == "one unit sample, linear" else set())


@pytest.mark.slow
def test_a_changed_copy_of_a_claim_with_a_sharper_form_is_checked_at_every_step():
    (paper,) = select("thm-B.3/printed")
    copy = replace(paper, then=paper.conclusions[0].lhs <= 2 * paper.conclusions[0].rhs, derivation=None, uses=())
    assert judged([copy], steps=5000)[copy.id].points == 5000 > judged([paper], steps=5000)[paper.id].points


def test_a_bound_that_is_attained_unseen_is_no_alarm_and_no_pass():
    """With one neuron in one dimension, w is a multiple of w̄* at every step."""
    on_a_ray = problem(Dataset("line", [[1.0], [0.5]], [1, 1]), width=1, eta=1, start="zero")
    (paper,) = select("lem-C.3/norm")
    report = check(on_a_ray, 5, [paper, Claim("mine", given=paper.given, then=paper.conclusions)])
    assert [result.verdict for result in report] == [Verdict.UNTESTED, Verdict.UNRESOLVED]


def test_a_risk_that_underflows_refutes_nothing_and_puts_no_nan_in_the_report(tmp_path):
    report = check(problem(DATA, width=4, eta=1e7), 100)
    assert report.runs[0].curves["risk"].low.min() < -1000
    assert not any(result.violations for result in report)
    assert report["thm-2.2/descent"].verdict is report["lem-A.7"].verdict is Verdict.HELD
    for name in ("claims.csv", "run.json"):
        assert not {"nan", "inf", "infinity"} & set(
            (report.save(tmp_path) / name).read_text().lower().replace(",", " ").split()
        )


def test_a_diverging_run_is_judged_as_far_as_it_went():
    report = check(problem("xor", "z^2", width=2, signs=[1, 1], eta=1e6), 500, "lem-C.1/order")
    assert 0 < report.runs[0].steps < 500
    assert any("overflowed" in note for note in report.runs[0].notes)
    assert report["lem-C.1/order"].verdict is Verdict.HELD


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("lem-A.3/lower", "0.99"),
        ("lem-C.3/perceptron", "0.5"),
        ("lem-A.14/lower", "0.5"),
        ("lem-A.12", "0.3"),
        ("lem-B.1", "0.5"),
    ],
)
def test_a_wrong_constant_is_refuted_with_a_certificate(name, factor):
    (result,) = judged(CLAIMS[name].tightened(factor)).values()
    assert result.verdict is Verdict.REFUTED
    assert replay(result.violations[0].certificate)


@pytest.mark.parametrize("depth", [22, 42, 800, 5000])
def test_an_error_of_one_in_a_million_is_caught_at_any_depth(depth):
    start = depth / (0.9 * 0.5625) * np.array([[1.0], [-1.0]])
    deep = problem(Dataset("one", [[0.9]], [1]), width=2, eta=1, start=start)
    true = CLAIMS["lem-A.3/upper"]
    results = judged([true, true.tightened("0.999999")], deep, 20)
    assert [result.verdict for result in results.values()] == [Verdict.HELD, Verdict.REFUTED]


def test_a_wrong_stepsize_is_caught_and_not_blamed_on_the_paper():
    results = judged(about_descent(()), run=replace(STABLE, stepsize=STABLE.stepsize * sympy.Rational(1000001, 10**6)))
    assert results["thm-3.2"].verdict is Verdict.UNRESOLVED
    assert "not a gradient step" in results["thm-3.2"].detail
    assert results["lem-A.7"].verdict is Verdict.HELD
    assert Verdict.REFUTED not in {result.verdict for result in results.values()}


def test_a_wrong_gradient_is_caught():
    phi = STABLE.network.activation
    wrong = Activation("wrong", phi.expr)
    vars(wrong)["derivative"] = phi.derivative + sympy.tanh(z) / 10**6
    results = judged("thm-2.2/descent", run=replace(STABLE, network=replace(STABLE.network, activation=wrong)))
    assert results["thm-2.2/descent"].verdict is Verdict.UNRESOLVED
    assert "step 0" in results["thm-2.2/descent"].detail.lower()


@pytest.mark.parametrize("column", Column)
def test_a_wrongly_recorded_number_is_caught(column):
    def tamper(chunk):
        chunk.rows[column] *= 1 + 1e-7
        return chunk

    assert "is not that of the stored weights" in judged("thm-3.2", tamper=tamper)["thm-3.2"].detail


def test_a_violation_that_rests_on_an_unproved_constant_is_not_a_refutation():
    report = check(STABLE, 50, ["lem-C.1/gradient", "lem-C.1/order"], constants=Constants(0.99, 1, 1, 1))
    assert (report["lem-C.1/gradient"].verdict, report["lem-C.1/gradient"].assumed) == (Verdict.UNRESOLVED, ("alpha",))
    assert (report["lem-C.1/order"].verdict, report["lem-C.1/order"].assumed) == (Verdict.HELD, ())


def test_an_unmet_premise_is_named_with_its_distance():
    report = check(problem("xor", width=2, eta=0.1), 20)
    assert report["thm-3.2"].verdict is report["thm-2.2/norm"].verdict is Verdict.UNTESTED
    assert "Premise 3" in report["thm-3.2"].detail
    assert "Premise S5 was never met" in report["thm-2.2/norm"].detail
    assert "against 0.01551" in report["thm-2.2/norm"].detail
    assert report.data["gamma"] is None


def test_points_longer_than_one_lose_assumptions_2_and_3_but_keep_1():
    report = check(problem(Dataset("long", 3 * DATA.x, DATA.y), width=2, eta=2), 200)
    assert "above 1" in report["lem-B.2"].detail
    assert report["lem-A.3/gradient"].verdict is Verdict.HELD
    assert not any(result.violations for result in report)


def test_an_undefined_side_never_counts_as_holding():
    (result,) = judged(Claim("log", then=sympy.log(v.q) <= v.r)).values()
    assert result.verdict is Verdict.UNRESOLVED
    assert "undefined" in result.detail


@pytest.mark.slow
def test_an_equality_that_algebra_does_not_know_is_not_a_pass():
    (result,) = judged(Claim("same", then=chain(sympy.sin(v.q) ** 2 + sympy.cos(v.q) ** 2, 1))).values()
    assert result.verdict is Verdict.UNRESOLVED


@pytest.mark.slow
def test_a_violation_at_one_step_inside_a_block_is_found():
    claim = Claim("needle", then=sympy.Rational(1, 2) <= abs(v.t - 3001))
    result = judged(claim, steps=4000)["needle"]
    assert (result.verdict, result.violations[0].step) == (Verdict.REFUTED, 3001)


@pytest.mark.slow
def test_blocks_and_chunks_count_what_single_steps_would(monkeypatch):
    claims = [claim for claim in CLAIMS.values() if claim.kind is Kind.TRAJECTORY]
    in_blocks = judged(claims, steps=6000, chunk_steps=1700)
    monkeypatch.setattr(checker_module, "in_blocks", lambda steps: Rows(np.arange(len(steps)), np.ones_like(steps)))
    singly = judged(claims, steps=6000)
    assert in_blocks["thm-3.2"].points == 6000
    for name, result in singly.items():
        assert (in_blocks[name].verdict, in_blocks[name].points) == (result.verdict, result.points), name
        assert (in_blocks[name].tightness or 0) == pytest.approx(result.tightness or 0, rel=1e-2), name


@pytest.mark.parametrize("chunk_steps", [1, 7, None])
def test_the_folds_mean_what_they_say(chunk_steps):
    seven, t = v.t >= 7, v.t
    claims = [
        Claim("total", then=chain(t * (t - 1) / 2 - 0.1, total(t), t * (t - 1) / 2 + 0.1)),
        Claim("first", given=[reached(seven)], then=chain(48.9, first(seven, t**2), 49.1)),
        Claim("always", given=[always(t < 7)], then=t <= 7),
    ]
    results = judged(claims, steps=20, chunk_steps=chunk_steps).values()
    assert [(result.verdict, result.points) for result in results] == [(Verdict.HELD, n) for n in (21, 14, 8)]


def test_an_observable_of_ones_own_works_inside_a_fold():
    best = Defined("best", sample_max(v.q_i))
    claims = [
        Claim("true", given=[SINCE_S5], then=first(S5, best) <= best + 5),
        Claim("false", given=[v.t >= 1], then=total(best) <= total(v.q)),
    ]
    results = judged(claims, steps=300)
    assert [result.verdict for result in results.values()] == [Verdict.HELD, Verdict.REFUTED]
    assert replay(results["false"].violations[0].certificate)


def test_a_suspicion_of_the_float_run_alone_is_cleared_by_the_exact_one():
    chaos, steps = problem(two_point("0.002"), width=2, eta=100), 400
    nudged = replace(chaos, start=chaos.start + 1e-12)
    ends = [next(descend([each], steps))[0].rows[Column.NORM_SQUARED, steps] for each in (chaos, nudged)]
    assert abs(ends[0] / ends[1] - 1) > 1e-6, "the run must be chaotic"
    claim = Claim("elsewhere", given=[v.t >= steps], then=1e-9 <= abs(v.r**2 / float(ends[0]) - 1))
    result = judged(claim, chaos, steps)["elsewhere"]
    assert result.verdict is Verdict.HELD
    assert "only rounding leads there" in result.detail


def test_a_suspicion_too_dear_to_replay_is_unresolved(monkeypatch):
    monkeypatch.setattr("verify.checker.tally.SUSPECT_BUDGET", 0.1)
    result = judged(Claim("late", then=v.t <= 300))["late"]
    assert (result.verdict, result.violations[0].certificate) == (Verdict.UNRESOLVED, None)


def test_merging_keeps_the_worst_verdict_and_adds_the_points():
    claim = Claim("descends", then=change(v.L) <= 0)
    calm, wild = (judged(claim, problem("two-point", width=2, eta=eta, start="zero"), 20) for eta in (1, 1000))
    assert merge([calm.values(), calm.values()])[0].points == 42
    assert merge([calm.values(), wild.values(), calm.values()])[0].verdict is Verdict.REFUTED


def test_of_two_runs_that_tested_nothing_the_one_with_a_nearest_miss_is_quoted_whatever_its_words():
    barred, missed = (
        check(problem("xor", phi, width=2, eta=0.1), 5, "thm-2.2/norm")["thm-2.2/norm"] for phi in ("z^2", "softplus")
    )
    assert (barred.verdict, missed.verdict) == (Verdict.UNTESTED, Verdict.UNTESTED)
    barred, missed = replace(barred, detail="It came nearest."), replace(missed, detail="So near.")
    assert merge([[barred], [missed]])[0].detail == merge([[missed], [barred]])[0].detail == "So near."


def test_the_fit_finds_one_over_t_or_says_that_the_run_is_too_short():
    assert check(STABLE, 20_000, "thm-2.2/risk-rate").runs[0].fits[0].value == pytest.approx(-1, abs=0.03)
    assert "too short to tell" in check(STABLE, 300, "thm-2.2/risk-rate")["thm-2.2/risk-rate"].detail


def test_a_literal_softplus_is_the_stable_one():
    assert activation("log(1 + exp(z))").phi == activation("softplus").phi


def test_a_homogeneous_network_meets_its_growth_bound_with_equality():
    posed = problem("separable", "max(z, z/10)", width=4, eta=10)
    assert check(posed, 20, "lem-G.2")["lem-G.2"].verdict is Verdict.HELD
    assert check(posed, 20, CLAIMS["lem-G.2"].tightened("0.999999")).results[0].verdict is Verdict.REFUTED


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("eta", [3e4, 5e4, 1e5])
def test_a_large_stepsize_is_decided(eta):
    report = check(problem("separable", width=20, eta=eta), 1000, ["thm-2.2/risk-rate", "lem-A.14/lower"])
    assert [result.verdict for result in report] == [Verdict.HELD] * 2


@pytest.mark.parametrize(("phi", "width"), [("leaky-softplus", 20), ("softplus", 3), ("max(z, z/10)", 2)])
def test_a_zero_start_on_xor_is_decided(phi, width):
    report = check(problem("xor", phi, width=width, eta=10, start="zero"), 1000)
    assert report.exit_status == 0
    assert (report["fact-A.1"].verdict is Verdict.HELD) == ("max" not in phi)


@pytest.mark.parametrize(("eta", "limit"), [(1e6, "limit of work"), (1e7, "precision ceiling")])
def test_only_the_limit_that_was_reached_is_blamed(eta, limit):
    result = check(problem("separable", width=20, eta=eta), 10, "lem-A.14/lower")["lem-A.14/lower"]
    assert result.verdict is Verdict.UNRESOLVED
    assert [words for words in ("limit of work", "precision ceiling") if words in result.detail] == [limit]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("size", [1e-155, 1e-300, 1e-320])
@pytest.mark.parametrize("start", ["random", "zero"])
def test_tiny_features_crash_nothing_and_refute_nothing(size, start, tmp_path):
    tiny = Dataset("tiny", size * np.array([[1, 2], [-1, 0.3], [2, 1]]), [1, -1, 1])
    report = check(problem(tiny, width=2, eta=1, start=start), 20)
    assert report["thm-3.2"].verdict is Verdict.HELD and report.exit_status != 1
    assert "tau" not in report.runs[0].marks
    assert (report.save(tmp_path) / "index.html").exists()


def test_a_start_of_zero_is_known_to_be_exactly_that_at_every_step():
    result = check(problem("two-point", width=2, eta=1, start="zero"), 5000, "thm-4.3/risk")["thm-4.3/risk"]
    assert (result.verdict, result.points) == (Verdict.HELD, 5000)
