"""The search reaches plain and large problems, says how far it went, and drops no suspect unsaid."""

import re
import runpy

import numpy as np
import pytest
import sympy

import verify
from bounds.symbols.quantity import Observable
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier import first_pass
from verify.falsifier.candidate import Candidate
from verify.falsifier.cases import Structure
from verify.falsifier.first_pass import ScanKind, run_scan, scans
from verify.falsifier.search import verdict
from verify.falsifier.space import Geometry, SearchSpace, families, nearest_sizes
from verify.falsifier.trial import judged
from verify.report.script import script
from verify.vocabulary import SEPARABLE, Eq, G, L, change, eta, log, m, margin, n, q, r, r_0, sqrt, t

LINEAR = SearchSpace.of("linear")


def search(claim, **options):
    """The first pass, and one trial, which is always of the simplest structure."""
    (result,) = verify.falsify(claim, trials=1, workers=1, **{"activation": "linear", **options})
    return result


def smallest(result):
    assert result.verdict == "refuted", result.detail
    assert all(verify.replay(violation.certificate).confirmed for violation in result.violations)
    return result.violations[-1]


def arrays(certificate):
    """The y·x and the start of a certificate, for plain numpy."""
    x = np.array([[float(sympy.Rational(text)) for text in row] for row in certificate["data"]["x"]])
    start = np.array([[float.fromhex(text) for text in row] for row in certificate["start"]])
    return x * np.array(certificate["data"]["y"])[:, None], start


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_forgotten_factor_of_n_is_refuted_on_few_samples(seed):
    """One sample with a negative margin adds more than log(2)/n to the risk, so it takes 7 of them."""
    certificate = smallest(search(verify.Claim("c", given=[L <= 0.1], then=q >= 0), seed=seed)).certificate
    z, start = arrays(certificate)
    margins = z @ (start.T @ certificate["signs"]) / len(start)
    assert np.logaddexp(0, -margins).mean() <= 0.1 and margins.min() < 0 and 7 <= len(z) <= 9


def test_a_claim_that_fails_only_on_hundreds_of_samples_is_refuted(tmp_path, capsys):
    claim = verify.Claim("c", given=[L <= 0.002], then=q >= 0)
    violation = smallest(search(claim))
    assert len(violation.certificate["data"]["y"]) > np.log(2) / 0.002 and "copies" in violation.where
    (tmp_path / "it.py").write_text(script(claim, violation.certificate))
    runpy.run_path(str(tmp_path / "it.py"))
    assert "0 <= q is False" in capsys.readouterr().out


def test_a_forgotten_factor_of_m_is_refuted():
    """The linear network has q ≤ r/√m, and attains that."""
    claim = verify.Claim("c", given=[Eq(n, 1), sqrt(m) * q >= 0.9 * r, r > 0], then=r <= 12 * q)
    assert len(smallest(search(claim)).certificate["signs"]) > (0.9 * 12) ** 2


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("given", [[], [SEPARABLE, Eq(m, 1)]], ids=["any", "separable"])
def test_the_margin_of_the_linear_predictor_can_fall(given, seed):
    claim = verify.Claim("c", given=[*given, Eq(r_0, 0), eta <= 1, t >= 1], then=change(margin) >= 0)
    certificate = smallest(search(claim, seed=seed)).certificate
    (z, _), margins = arrays(certificate), []
    w, rate = np.zeros(z.shape[1]), float(sympy.Rational(certificate["stepsize"])) / len(certificate["signs"])
    for _ in range(certificate["step"] + 1):
        w = w + rate * (z / (1 + np.exp(z @ w))[:, None]).mean(axis=0)
        margins.append((z @ w).min() / np.linalg.norm(w))
    assert margins[-1] < margins[-2]


def test_plain_and_built_in_problems_come_first():
    claim = verify.Claim("c", then=G <= L)
    planned = scans(claim, families(claim), 0)
    plain = [scan.structure for scan in planned if scan.kind is ScanKind.ORDINARY]
    assert plain == [scan.structure for scan in planned[: len(plain)]]
    assert {s.data for s in plain} == {"", "xor", "fig-4", "two-point", "separable", "digits-3v8"}


def test_a_claim_about_the_digits_is_refuted_on_them():
    many = verify.Assumption("many", "d ≥ 50", lambda facts: "" if facts.x.shape[1] >= 50 or facts.width > 99 else "no")
    claim = verify.Claim("c", given=[many, m <= 4], then=L <= 0.7)
    result = search(claim)
    assert result.verdict == "refuted" and all("digits-3v8" in violation.where for violation in result.violations)
    assert verify.replay(result.violations[-1].certificate, [claim]).confirmed


def test_a_pass_says_what_sizes_met_the_premises():
    anywhere, few = (search(verify.Claim("c", given=given, then=G <= L)) for given in ([], [n <= 20, Eq(m, 1)]))
    assert (anywhere.verdict, few.verdict) == ("held", "held")
    assert "up to 512 samples (357 different points), 64 dimensions and 256 neurons." in anywhere.detail
    assert "up to 20 samples (5 different points), 3 dimensions and 1 neuron." in few.detail


@pytest.mark.parametrize(
    ("given", "wanted", "found"),
    [
        ([], (512, 3), (512, 3)),
        ([Eq(n, 100)], (5, 3), (100, 3)),
        ([n <= 20, m >= 7], (512, 3), (20, 7)),
        ([m >= n**2, n >= 10], (5, 3), (10, 100)),
        ([n >= 10**6], (5, 3), (5, 3)),
    ],
)
def test_sizes_follow_the_premises(given, wanted, found):
    assert nearest_sizes(verify.Claim("c", given=given, then=G <= L), *wanted) == found


def test_premises_that_fix_large_sizes_are_met():
    certificate = smallest(search(verify.Claim("c", given=[Eq(n, 100), Eq(m, 20)], then=L <= 3 * G))).certificate
    assert (len(certificate["data"]["y"]), len(certificate["signs"])) == (100, 20)


@pytest.mark.slow
def test_a_side_that_loses_its_value_late_is_not_a_pass():
    result = search(verify.Claim("c", given=[n <= 3, Eq(m, 1)], then=G <= L + 1 + log(20 - t) ** 2))
    assert result.verdict == "unresolved" and "step 20, but a side is undefined" in result.detail


def test_a_faint_violation_is_put_to_arb():
    claim = verify.Claim("c", then=L / 10**9 <= 0)
    assert run_scan(claim, scans(claim, families(claim, LINEAR), 0)[0])["outcome"] == "REFUTED"


@pytest.fixture
def first_are_cleared(monkeypatch):
    """A false claim and a scan of it, of whose suspects Arb takes the first 30 for errors of floats."""
    claim, decide, cleared = verify.Claim("c", then=L <= 0.7), Candidate.decide, iter(range(30))
    monkeypatch.setattr(
        Candidate, "decide", lambda *given: decide(*given) if next(cleared, None) is None else Decision(Ruling.HOLDS)
    )
    return claim, scans(claim, families(claim, LINEAR), 0)[0]


def test_every_clear_suspect_is_judged(first_are_cleared):
    assert run_scan(*first_are_cleared)["outcome"] == "REFUTED"


def test_a_suspect_that_is_not_judged_leaves_the_claim_unresolved(first_are_cleared, monkeypatch):
    monkeypatch.setattr(first_pass, "_BUDGET", 0.1)
    claim, scan = first_are_cleared
    result = verdict(claim, [{"tried": 1, "outcome": "HOLDS"}, run_scan(claim, scan)], None)
    assert result.verdict == "unresolved" and result.detail.startswith("Floats show a violation at")


def test_a_violation_that_only_floats_see_does_not_stand_in_the_way():
    """The true step is e⁻¹⁹⁶⁰⁰ long, which Arb cannot tell from 0, and floats take 0.7·100 − 0.7·100 for more."""
    claim = verify.CLAIMS["fact-A.1"]
    shape = Structure("z**2", Geometry.ANY, (1, -1), 2, (1,), "1", False, 0, False, True)
    stored = {"structure": shape.written(), "numbers": [[0.6, 0.8, 0.7, -0.7, 100, 100, 1e-7]], "step": 0, "score": 5}
    candidate = Candidate.read(claim, stored | {"objective": {}})
    finding = judged(claim, candidate, candidate.decide(claim))
    assert finding["outcome"] == "TOO_CLOSE" and "violation" not in finding


def test_a_pass_counts_the_cases_that_floats_left_in_doubt():
    result = search(verify.Claim("c", then=change(L) <= 0), stepsize=1)
    doubtful, asked = re.search(r"Floats left ([\d,]+) cases in doubt, .* judged (\d+) of them", result.detail).groups()
    assert result.verdict == "held" and int(doubtful.replace(",", "")) >= int(asked)


def test_a_pass_names_the_quantity_for_want_of_which_problems_were_left_out():
    along = Observable("along", lambda at: at.inner(at.w, at.comparator))
    result = search(verify.Claim("c", then=along <= 2 * sqrt(m) * r + 1))
    assert result.verdict == "held" and "Problems in which align has no value were left out." in result.detail
