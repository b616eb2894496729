"""Users' claims: what is derived with no further code, what a failure says, and how runs and derivations are joined."""

import inspect
import json

import pytest
import sympy

import verify
from bounds.claim import Substitute
from verify import Claim, InputError
from verify.cli import execute
from verify.derivations.derive import Deriver
from verify.derivations.elaboration import Elaboration
from verify.rules import cases, cite, conclude, have, holds, inner, lemma, step, w, x_i
from verify.vocabulary import (
    ASSUMPTION_1,
    LIPSCHITZ,
    NEAR_HOMOGENEOUS,
    NEAR_HOMOGENEOUS_ACTIVATION,
    S5,
    D,
    F,
    G,
    L,
    chain,
    eta,
    exp,
    f_gradient,
    grad_norm,
    log,
    loss,
    q,
    q_i,
    r,
    reached,
    rho,
    sample_mean,
    stepsize,
    v,
)

x, d = sympy.symbols("x d", real=True)


def claim(then, *given, **options):
    return Claim("mine", given=given, then=then, **options)


def failure(mine, *lemmas):
    result = Deriver([*lemmas, mine]).judge(mine)
    assert result.proof is None and result.verdict == "unresolved"
    return result.detail


@pytest.fixture
def one_scenario(monkeypatch):
    """`run`, with one short scenario and no search."""
    short = [scenario for scenario in verify.PAPER.scenarios if scenario.name == "one-sample"]
    monkeypatch.setattr("verify.jobs.run.scenarios_of", lambda *_: short)
    monkeypatch.setattr("verify.falsifier.search.search_briefly", lambda *_, **__: [])


@pytest.mark.parametrize(
    "mine",
    [
        claim(chain(G, L, F)),
        claim(G <= 1),
        claim(eta <= stepsize),
        claim(L <= loss(q)),
        claim(L <= log(2), q_i >= 0),
        claim(f_gradient <= 2 * rho, LIPSCHITZ),
        claim(L <= v, NEAR_HOMOGENEOUS, D >= 1, uses=["lem-A.7"]),
        claim(L <= v, NEAR_HOMOGENEOUS_ACTIVATION, D >= 1, uses="lem-A.7"),
        claim(2 * L <= v, ASSUMPTION_1, S5, uses=["lem-A.7"]),
        claim(grad_norm <= rho * F, LIPSCHITZ, uses=["lem-A.3/gradient", "lem-C.1/order"]),
        claim(0 <= verify.vocabulary.change(r**2), ASSUMPTION_1, S5, uses=["thm-2.2/norm"]),
    ],
    ids=lambda mine: str(mine.conclusions[0]),
)
@pytest.mark.sampled(every=2)
def test_a_claim_needs_no_written_derivation(mine, deriver):
    result = deriver.judge(mine)
    assert result.verdict == "proved", result.detail
    assert verify.replay(json.loads(json.dumps(result.proof))).confirmed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mine", "reason"),
    [
        (claim(L <= G), "It has no derivation, and it was not found to hold"),
        # It is true of each sample, but a mean of squares is not the square of the mean.
        (claim(sample_mean(loss(q_i) ** 2) <= L**2), "It has no derivation"),
        (claim(L <= v, D >= 1, uses=["lem-A.7"]), "needs assumption 1C, which was not found to follow"),
        (
            claim(grad_norm <= rho * L / 2, LIPSCHITZ, uses=["lem-A.3/gradient"]),
            "the claims that it uses do not suffice",
        ),
        (claim(G <= L, uses=["lem-G.7/printed"]), "It waits for lem-G.7/printed (Cai et al.), which is refuted"),
        (claim(G <= L, uses=["lem-Z.9"]), "It waits for lem-Z.9, which is no claim"),
        (claim(G <= L, uses=["mine"]), "Its derivation is circular"),
        (claim(0 <= verify.Observable("size", lambda at: at.norm(at.w))), "size is measured by Python code"),
    ],
)
def test_a_claim_that_is_not_derived_says_why(mine, reason):
    assert reason in failure(mine)


def test_a_true_claim_waits_for_the_lemma_that_it_cites():
    unproved = Claim("unproved", then=L <= G)
    assert failure(claim(G <= L, uses=["unproved"]), unproved).startswith("It waits for unproved")
    assert failure(claim(G <= L, derivation=conclude(cite("unproved"))), unproved).startswith("It waits for unproved")


def test_a_claim_rests_on_another_of_ones_own():
    first, second = Claim("first", then=G <= L), Claim("second", then=G <= 2 * L, uses=["first"])
    assert "Checked with it: first (not a claim of the paper)." in str(verify.derive(second, lemmas=[first]))


def test_a_lemma_in_real_variables_is_cited_with_its_hints():
    real = Claim("real", given=[x > 0], then=log(x) <= x - 1, hints=[Substitute(x, exp(d))])
    mine = claim(log(L) <= L - 1, derivation=cite("real").at(x=L))
    assert verify.derive(mine, lemmas=[real]).confirmed and mine.uses == ("real",)


def test_a_failing_step_shows_its_line_its_goal_and_a_counterexample():
    wrong, line = have(L <= G, cite("lem-C.1/order")[0]), inspect.currentframe().f_lineno
    assert failure(claim(L <= 2 * G, derivation=conclude(wrong))) == (
        f"The step at test_own_claims.py:{line} fails: L <= G does not follow from what is cited, "
        "which allows L = 2 and G = 1."
    )


@pytest.mark.parametrize(
    ("derivation", "reason"),
    [
        (have(log(r) <= r), "0 < r, which log(r) <= r needs to have a value"),
        (have(inner(w, x_i) <= 1), "inner cannot take a weight vector and a data vector"),
        (have(L), "a condition is needed"),
        (have("L <= 1"), "'L <= 1' is no formula"),
        (have(exp(L) > 0), "sympy has reduced a condition to True"),
        (holds(LIPSCHITZ).at(kapa=1), "the fact has no kapa. It has i, rho and w"),
        (holds(LIPSCHITZ)[3], "the fact has only 1 conclusion"),
        (cases(L <= 1, L <= 1, L > 1), "a step is needed"),
        (cite("lem-A.3"), "lem-A.3 has several parts"),
        (lemma("No claim")(lambda: conclude()), "an auxiliary lemma has no claim to conclude"),
        (lambda: None, "is no formula"),
    ],
)
def test_a_mistake_in_a_derivation_is_named(derivation, reason):
    assert reason in failure(claim(G <= L, derivation=derivation))


def test_a_mistake_in_a_claim_is_refused_where_it_is_declared():
    with pytest.raises(InputError, match="it is made of a weight vector and a number"):
        claim(step <= 1)
    with pytest.raises(InputError, match="its derivation must be a step"):
        claim(G <= L, derivation="obvious")
    with pytest.raises(InputError, match="one claim about descent"):
        verify.derive("lem-A.3")


def test_run_joins_a_derivation_with_its_runs(one_scenario):
    report = verify.run(
        [
            Claim("derived", then=G <= L),
            Claim("vacuous", given=[L < 0], then=L <= G),
            Claim("remote", given=[verify.vocabulary.t >= 10**12], then=G <= L),
            Claim("underived", given=[reached(L <= 0.1)], then=L <= 1),
            Claim("false", then=L <= G),
        ]
    )
    assert [result.verdict for result in report] == ["proved", "untested", "untested", "held", "refuted"]
    assert report["derived"].points > 0 and 0 < report["derived"].tightness <= 1
    assert report["vacuous"].detail.startswith("Its premises contradict each other") and not report["vacuous"].proof
    assert "it follows from its premises, but no run showed" in report["remote"].detail
    assert "It has no derivation" in report["underived"].detail
    assert verify.check(verify.problem("xor", width=2, eta=1), 5, "lem-C.1/order")["lem-C.1/order"].verdict == "held"


def test_one_claim_of_a_file_may_use_another(one_scenario, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "import verify\nfrom verify.vocabulary import G, L\n"
        "claims = [verify.Claim('first', then=G <= L), verify.Claim('second', then=G <= 2 * L, uses=['first'])]\n"
    )
    assert (
        execute(["run", "--claims", str(tmp_path / "mine.py"), "--only", "second", "--out", str(tmp_path / "o")]) == 0
    )
    assert "1 proved" in capsys.readouterr().out


@pytest.mark.slow
def test_the_papers_claims_are_derived_in_another_process(one_scenario, monkeypatch):
    monkeypatch.setattr("verify.jobs.derive._WORTH_A_PROCESS", 1)
    monkeypatch.setattr("verify.jobs.derive.local_workers", lambda _: 2)
    here, judge = [], Deriver.judge
    monkeypatch.setattr(Deriver, "judge", lambda self, claim, **how: here.append(claim.id) or judge(self, claim, **how))
    report = verify.run(["lem-A.3/gradient", Claim("mine", then=G <= L)])
    assert [result.verdict for result in report] == ["proved", "proved"] and here == ["mine"]
    assert verify.replay(report["lem-A.3/gradient"].proof).confirmed


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize(
    "job",
    [
        verify.run,
        lambda false: verify.check(verify.problem("xor", width=2, eta=1), 5, false),
        lambda false: verify.sweep("xor", width=2, eta=1, steps=5, claims=false, workers=1),
        lambda false: verify.falsify(false, trials=2, workers=1),
    ],
    ids=["run", "check", "sweep", "falsify"],
)
def test_a_run_that_refutes_a_derived_claim_blames_the_product(job, one_scenario, monkeypatch, tmp_path):
    """The fault that is put in: nothing compares a derivation's last step with its claim."""
    monkeypatch.setattr("verify.derivations.replay.check_claim", lambda *_: None)
    monkeypatch.setattr(Elaboration, "concluded", lambda self, last: self.deduce(*last.arguments["by"]))
    report = job(claim(L <= G, derivation=have(0 <= L)))
    assert (report["mine"].verdict, report.exit_status) == ("unresolved", 4)
    assert "gd-verify is wrong" in report["mine"].detail and "gd-verify is wrong" in str(report)
    assert {path.name for path in (report.save(tmp_path) / "certificates").glob("*.json")} >= {
        "mine-proof.json",
        "mine-counterexample.json",
    }
