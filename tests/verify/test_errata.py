"""The errata about descent are refuted on their witnesses, and stay out of a user's own findings."""

import csv
from dataclasses import replace

import mpmath
import pytest

import verify
from verify.cli import execute
from verify.vocabulary import G, L, alpha, kappa

pytest_plugins = ["pytester"]

ABOUT_DESCENT = ["thm-4.1/transition-printed", "lem-B.1/printed", "lem-C.2/printed", "lem-C.3/bound-printed"]
ABOUT_DESCENT += ["lem-C.4/printed", "app-D/potential-printed"]
SMALL_STEPS = ["--data", "two-point", "--activation", "leaky-softplus", "--width", "2", "--eta", "0.01", "--steps", "3"]


def ids(report):
    return [result.claim.id for result in report]


def verdicts(folder):
    with (folder / "claims.csv").open(encoding="utf-8-sig") as table:
        return {row["claim"]: (row["verdict"], row["expected"]) for row in csv.DictReader(table)}


@pytest.fixture(scope="module")
def problem():
    return verify.problem("two-point", "leaky-softplus", width=2, eta=0.01)


def test_each_erratum_about_descent_has_witnesses_and_the_papers_strict_signs():
    assert set(verify.PAPER.witnesses) == set(ABOUT_DESCENT)
    for name, witnesses in verify.PAPER.witnesses.items():
        assert {alpha < 1, kappa > 0} <= {premise.condition for premise in verify.CLAIMS[name].premises}
        assert all(
            0 < each.constants.alpha < 1 and each.constants.kappa > 0 < each.constants.beta for each in witnesses
        )


def test_the_witness_of_theorem_4_1_by_hand():
    """In mpmath alone: x = γ = 1/128, η = 2, α = 0.99 and κ = β̃ = 0.01."""
    x, eta, w = mpmath.mpf(1) / 128, 2, 0
    c1, c2 = 4 * mpmath.exp(2.01), 8.04
    R = (c2 * eta + c1) / eta
    tau = 128 * 1.04 / 0.99**2 * max(c1 * eta, c2, R * mpmath.log(R))
    for _ in range(10_000):
        w += eta * x / (1 + mpmath.exp(w * x))
    assert 9_776 < tau < 9_777
    assert mpmath.log1p(mpmath.exp(-w * x)) > 0.43 and mpmath.exp(-2.01) / 2 < 0.07


def test_a_witness_that_does_not_refute_leaves_its_claim_unresolved():
    claims = [verify.Claim("lem-1", then=G <= L, repair="lem-2"), verify.Claim("lem-2", then=G <= 2 * L)]
    run = verify.Scenario("one", "It is true.", ("points", [[1]], [1]), "linear", 1, 1, 2)
    (result,) = verify.run(verify.Paper("A draft", "", claims=claims, witnesses={"lem-1": [run]})["lem-1"])
    assert result.verdict == "unresolved" and "Its witness one does not refute it" in result.detail


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("claims", [(), verify.PAPER, "thm-4.1", "Lemma C.2", ["lem-C.3", "app-D", "cor-4.2"]], ids=str)
def test_check_leaves_them_out_unless_they_are_named(problem, claims):
    report = verify.check(problem, 3, claims)
    assert not any(result.claim.is_set_aside for result in report) and "lem-C.2/printed" not in ids(report)
    assert report.exit_status in (0, 3) and "thm-4.1/transition-printed" not in ids(report)


def test_an_id_names_one_claim_and_a_place_the_whole_statement(problem):
    assert ids(verify.check(problem, 3, "lem-C.2")) == ["lem-C.2"]
    assert ids(verify.check(problem, 3, "Lemma C.2")) == ["lem-C.2/repaired", "lem-C.2"]


@pytest.mark.parametrize(
    "command",
    [
        ["check", *SMALL_STEPS],
        ["sweep", *SMALL_STEPS, "--workers", "1"],
        ["falsify", "--trials", "1", "--workers", "1"],
    ],
    ids=lambda command: command[0],
)
def test_a_refutation_by_its_full_id_is_expected(command, tmp_path):
    assert execute([*command, "--only", "lem-C.2/printed", "--out", str(tmp_path)]) == 0
    assert verdicts(tmp_path) == {"lem-C.2/printed": ("refuted", "True")}


@pytest.mark.slow
def test_a_sweep_and_a_search_of_a_statement_leave_them_out():
    assert ids(verify.sweep("two-point", eta=0.01, width=2, steps=3, claims="lem-C.3", workers=1))[2:] == [
        "lem-C.3/bound-repaired",
        "lem-C.3/bound",
    ]
    assert ids(verify.falsify("Lemma B.1", trials=1, workers=1)) == ["lem-B.1"]


def test_one_that_holds_on_a_run_is_no_surprise_and_no_pass_for_the_paper(problem):
    large = verify.problem("two-point", "leaky-softplus", width=2, eta=1e4)
    report = verify.check(large, 3, "lem-C.2/printed")
    assert (report.exit_status, report["lem-C.2/printed"].verdict) == (0, "held")
    assert "on record as false" in str(report["lem-C.2/printed"])


def test_a_repair_says_that_it_is_not_what_is_printed(problem):
    assert "not the printed form, which is false: see lem-C.2/printed" in str(
        verify.check(problem, 3, "lem-C.2")["lem-C.2"]
    )


def test_a_users_own_claim_of_that_id_is_not_set_aside(problem):
    mine = replace(verify.CLAIMS["lem-C.2/printed"], provenance="user", repair=None)
    assert verify.check(problem, 3, mine).exit_status == 1


def test_a_changed_copy_is_not_set_aside(problem):
    (result,) = verify.check(problem, 3, replace(verify.CLAIMS["lem-C.2/printed"], then=L <= 0.1))
    with pytest.raises(AssertionError, match="refuted"):
        verify.assert_holds(result)


def test_one_that_was_left_out_is_looked_up_as_untested(problem):
    report = verify.check(problem, 3, "thm-4.1")
    assert report["thm-4.1/transition-printed"].verdict == "untested" and "thm-4.1/transition-printed" not in report
    with pytest.raises(KeyError):
        report["lem-C.2/printed"]


def test_a_witness_shows_its_dynamics():
    claims = [verify.Claim("lem-1", then=L <= 0.7, repair="lem-2"), verify.Claim("lem-2", then=0 < L)]
    run = verify.Scenario(
        "one",
        "L = 1.",
        ("points", [[1]], [1]),
        "linear",
        1,
        steps=1,
        stepsize="1/L",
        loss="exp(-z)",
        weight_decay=0.5,
        start="zero",
    )
    (result,) = verify.run(verify.Paper("A draft", "", claims=claims, standing=[], witnesses={"lem-1": [run]})["lem-1"])
    assert all(words in result.violations[0].where for words in ("loss = exp", "rate = 1/L", "weight_decay = 1/2"))


def test_only_an_erratum_about_descent_has_witnesses():
    with pytest.raises(verify.InputError, match="printed has witnesses, but only"):
        claims = [verify.CLAIMS["lem-G.7/printed"], verify.CLAIMS["lem-G.7/repaired"]]
        verify.Paper("A draft", "", claims=claims, witnesses={"lem-G.7/printed": verify.PAPER.scenarios[:1]})


@pytest.mark.slow
def test_a_users_suite_keeps_passing(pytester):
    pytester.makepyfile(
        """
        import pytest, verify
        from verify.vocabulary import G, L

        PROBLEM = verify.problem("two-point", "leaky-softplus", width=2, eta=0.01)

        @pytest.mark.parametrize("claim", [c for c in verify.CLAIMS.values() if c.id.startswith("lem-C.3")])
        def test_each(claim):
            verify.assert_holds(verify.check(PROBLEM, 3, claim)[claim.id])

        def test_an_erratum_hides_no_failure():
            for result in verify.check(PROBLEM, 3, ["lem-C.2/printed", verify.Claim("mine", then=L <= G)]):
                verify.assert_holds(result)

        def test_an_erratum_beside_a_true_claim():
            for result in verify.check(PROBLEM, 3, ["lem-C.2/printed", "thm-3.2"]):
                verify.assert_holds(result)
        """
    )
    outcome = pytester.runpytest_subprocess()
    outcome.assert_outcomes(passed=4, skipped=1, xfailed=1, failed=1)
    outcome.stdout.fnmatch_lines(["FAILED*test_an_erratum_hides_no_failure*"])
