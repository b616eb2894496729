"""Planted errors are found and certified, true claims are left standing, and premises are shown to matter."""

import json
from dataclasses import asdict, replace

import pytest
import sympy

import verify
from bounds.catalog import CLAIMS
from bounds.claim import Claim, chain
from bounds.descent.vocabulary import F, G, L, eta, n, q, r, t
from bounds.symbols.operators import change
from bounds.symbols.quantity import Observable
from verify.falsifier import trial
from verify.falsifier.candidate import Candidate
from verify.falsifier.cases import Structure
from verify.falsifier.scoring import Objective
from verify.falsifier.search import search_briefly
from verify.falsifier.space import Geometry
from verify.jobs.falsify import falsify
from verify.report.script import script
from verify.results.merge import merge


def search(claim, trials=12, **options):
    (result,) = falsify(claim, trials=trials, workers=1, **options)
    return result


def assert_refuted(result, claims=()):
    assert result.verdict == "refuted", result.detail
    assert {violation.scenario for violation in result.violations} == {"search, worst", "search, smallest"}
    for violation in result.violations:
        assert verify.replay(json.loads(json.dumps(violation.certificate)), claims)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("lem-A.3/upper", "0.9"),
        ("lem-A.7", "0.9"),
        ("lem-A.10/ratio", "0.9"),
        ("lem-A.14/lower", "0.9"),
        ("lem-B.1", "0.9"),
        ("lem-C.2", "0.9"),
        ("thm-4.3/risk", "0.9"),
        ("thm-3.2", "0.45"),
        ("lem-C.4", "0.45"),
    ],
)
def test_a_tightened_claim_is_refuted(name, factor):
    result = search(name, tighten=factor)
    assert_refuted(result)
    assert result.claim.id == f"{name}@{factor}" and result.expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reached"),
    [("lem-A.3/lower", 0.99), ("lem-A.10/order", 0.99), ("lem-C.3/perceptron", 0.99), ("lem-A.15/lower", 0.45)],
)
def test_a_true_claim_holds_and_its_tightness_never_passes_one(name, reached):
    result = search(name, trials=5)
    assert result.verdict == "held" and result.points > result.borderline and not result.violations
    assert reached < result.tightness < 1


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize(("name", "premise"), [("lem-B.1", "Z-floor"), ("lem-A.3/descent", "S4"), ("lem-B.2", "2A")])
def test_a_claim_fails_without_a_premise_that_matters(name, premise):
    result = search(name, trials=30, drop=premise)
    assert_refuted(result)
    assert result.claim.id == f"{name}~{premise}" and result.expected


def test_a_claim_that_needs_the_constant_of_a_dropped_assumption_is_untested():
    result = search("lem-A.3/upper", drop="1B")
    assert result.verdict == "untested" and "beta has no value" in result.detail


@pytest.mark.slow
def test_the_smallest_counterexample_can_be_checked_by_hand():
    result = search(Claim("mine", given=[n >= 2], then=L <= 3 * G), seed=1)
    assert_refuted(result)
    by_name = {violation.scenario: violation for violation in result.violations}
    smallest, worst = by_name["search, smallest"], by_name["search, worst"]
    stored = smallest.certificate
    assert (len(stored["data"]["x"]), len(stored["signs"]), stored["activation"]["name"]) == (2, 1, "linear")
    assert all(len(text) <= 4 for row in stored["data"]["x"] for text in row) and stored["stepsize"] == "1"
    assert float(worst.lhs) / float(worst.rhs) > float(smallest.lhs) / float(smallest.rhs) > 1
    assert not result.expected


def test_the_smallest_is_the_one_quoted_even_against_a_side_that_is_zero():
    result = search("lem-A.3/descent", trials=30, drop="S4")
    assert len(result.violations[-1].certificate["signs"]) == 1
    assert "the smallest case that the search found" in str(verify.Report((result,))) and "the worst case" not in str(
        verify.Report((result,))
    )


def test_a_conclusion_that_is_always_tight_does_not_hide_a_false_one():
    assert_refuted(search(Claim("mine", then=[*chain(L, L), F <= 1000 * L])))


def test_a_violation_too_deep_for_floats_is_found():
    assert_refuted(search(Claim("mine", then=q <= 1000)))


def test_an_equality_that_floats_round_badly_is_not_suspected(monkeypatch):
    """On its quadratic piece the Huberized ReLU attains Fact A.1, and a short step loses the digits that show it."""
    claim, shape = (
        CLAIMS["fact-A.1"],
        Structure("huber", Geometry.SEPARABLE, (1, 1), 1, (1, -1, 1), "1", False, 0, True, True),
    )
    numbers = [[1.0, 0.071, 0.016, -0.015, 0.015, 3.3e-06]]
    case = Candidate.read(
        claim, {"structure": asdict(shape), "numbers": numbers, "step": 0, "score": 0.0, "objective": {}}
    )
    monkeypatch.setattr(trial, "climb", lambda *_: trial.Optimum(case.case, 0, 0.005, 1, case.case[[]]))
    monkeypatch.setattr(Candidate, "shortest", lambda *_: replace(case, score=0.005))
    finding = trial.attempt(claim, trial.Trial(shape, Objective(), (0, 0)))
    assert finding["outcome"] == "TOO_CLOSE" and "violation" not in finding


def test_a_false_equation_is_refuted():
    assert_refuted(search(Claim("mine", then=sympy.Eq(L, G))))


def test_a_premise_that_fixes_the_stepsize_is_met():
    result = search(Claim("mine", given=[sympy.Eq(eta, 12.5), n >= 2], then=change(L) <= 0), trials=30)
    assert_refuted(result)


def test_an_observable_written_in_python_is_searched():
    doubled = Observable("doubled", lambda at: at.norm(at.w + at.w))
    claim = Claim("mine", then=doubled <= r + 5)
    result = search(claim)
    assert_refuted(result, [claim])
    assert all(script(claim, violation.certificate) is None for violation in result.violations)


def test_premises_that_are_never_met_give_untested_and_the_miss():
    report = falsify(Claim("mine", given=[G >= 2], then=L <= 0), trials=3, workers=1)
    (result,) = report
    assert (result.verdict, result.points, result.tightness, report.exit_status) == ("untested", 0, None, 3)
    assert "G ≥ 2 was never met" in result.detail and "1 against 2" in result.detail


def test_runs_grow_until_a_late_premise_is_met():
    result = search(Claim("mine", given=[t >= 40], then=L <= 0.5), trials=4)
    assert_refuted(result)
    assert min(violation.step for violation in result.violations) >= 40


@pytest.mark.slow
def test_a_side_without_a_value_is_not_a_pass():
    result = search(Claim("mine", then=sympy.log(q) <= q), trials=3)
    assert result.verdict == "unresolved" and "undefined" in result.detail


def test_tightness_is_the_ratio_at_the_witness():
    result = search(Claim("mine", given=[q >= 0], then=L <= 1), trials=3)
    assert 0.69 < result.tightness <= float(sympy.log(2))
    assert all(name in result.witness for name in ("φ =", "x =", "y =", "a =", "w₀ =", "η̃ =", "step 0"))


@pytest.mark.slow
def test_the_probe_is_repeatable_and_merges_with_runs():
    claims = [CLAIMS["lem-A.9/upper"]]
    (one,), (again,) = search_briefly(claims, seed=3), search_briefly(claims, seed=3)
    assert one == again and one.tightness > 0.99
    run = verify.check(verify.problem("two-point", "linear", width=1, eta=20), 300, claims)
    (merged,) = merge([run, [one]])
    assert (merged.verdict, merged.tightness, merged.witness) == ("held", one.tightness, one.witness)
