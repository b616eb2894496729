"""The constant that a claim about descent leaves open: bounds that are known in closed form, and honest refusals."""

import json
import math
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy

import verify
from verify.cli import execute
from verify.jobs.problem import scenarios_of
from verify.vocabulary import (
    SEPARABLE,
    STARTED,
    TWO_LAYER,
    Eq,
    F,
    G,
    L,
    Piecewise,
    chain,
    change,
    f_gradient,
    log,
    n,
    q,
    q_i,
    r,
    r_0,
    stepsize,
    t,
    total,
)

C = sympy.Symbol("C")


@pytest.fixture(autouse=True)
def one_scenario(monkeypatch):
    """All twenty take half a minute. This one has 8 samples, which is more than the search builds."""
    (chosen,) = (scenario for scenario in scenarios_of([]) if scenario.name == "leaky-huber")
    monkeypatch.setattr("verify.jobs.problem.scenarios_of", lambda _: [replace(chosen, steps=20)])


def best(then, given=(), trials=4, **options):
    return verify.best_constant(verify.Claim("mine", given=given, then=then), "C", trials=trials, **options)


def replays(found):
    return verify.replay(json.loads(json.dumps(found.witness.certificate))).confirmed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "then", "least"),
    [
        ([q >= 0], L <= C * G, 2 * math.log(2)),
        ([q >= 0, C > 0], L <= log(1 + C), 1),
        ([q >= 0], L <= verify.Defined("bound", C**2 * G), math.sqrt(2 * math.log(2))),
        ([q >= 0], [*chain(G, L), L <= Piecewise((C, r >= 0), (0, True))], math.log(2)),
        ([q >= -2, n >= 2], -q_i <= C, 2),
    ],
    ids=["a factor", "inside a function", "inside a definition", "in a second conclusion", "for each sample"],
)
def test_the_bound_is_below_the_true_constant_and_has_a_witness(given, then, least):
    found = best(then, given)
    assert (found.is_least, found.high, found.seems_unbounded, found.none_works) == (True, None, False, False)
    assert least * 0.99 < found.low < least and "only a lower bound" in str(found)
    assert found.result.verdict == "refuted" and replays(found)
    assert float(found.witness.lhs) > float(found.witness.rhs)


@pytest.mark.slow
def test_the_witness_refutes_smaller_constants_and_no_larger_one():
    found = best(L <= C * G, [q >= 0])
    for factor, verdict in ((Fraction(1, 1000), "refuted"), (1, "refuted"), (Fraction(101, 100), "held")):
        claim = verify.Claim("mine", given=[q >= 0, t <= 0], then=L <= sympy.Rational(factor * found.low) * G)
        assert verify.check(found.problem, 1, claim)["mine"].verdict == verdict


@pytest.mark.slow
def test_the_search_finds_a_need_that_grows_with_the_samples():
    found = best(n * G <= C * G, activation="tanh")
    assert found.low == Fraction("511.999") and "each sample has 8 copies" in found.detail and found.seems_unbounded


@pytest.mark.slow
def test_a_scenario_may_need_more_than_the_search():
    few = verify.Assumption("few", "n ≤ 5, or 8 by 3", lambda f: "" if len(f.y) <= 5 or f.x.shape == (8, 3) else "many")
    found = best(n * G <= C * G, given=[few])
    assert (found.low, found.problem.data.n) == (Fraction("7.99999"), 8) and "leaky-huber" in found.witness.scenario
    assert best(n * G <= C * G, given=[few], activation="tanh").low < 5


def test_a_constant_may_be_bounded_from_above():
    found = best(C * L <= G, [q >= 0])
    assert (found.is_least, found.low) == (False, None) and "only an upper bound" in str(found)
    assert 1 < found.high * 2 * math.log(2) < 1.001 and replays(found)


@pytest.mark.slow
def test_a_constant_may_stand_in_a_premise():
    """The linear predictor's risk has curvature up to 1/4, so descent is monotone up to the stepsize 8."""
    found = best(change(L) <= 0, [TWO_LAYER, stepsize <= C], trials=20, activation="linear")
    assert not found.is_least and 8 <= found.high < 9 and not found.seems_unbounded and replays(found)


def test_the_dynamics_are_those_that_are_asked_for():
    found = best(change(r) <= C, stepsize="3/grad_norm", activation="linear")
    assert 2.99 < found.low < 3 and "0 scenarios" in str(found) and replays(found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "then", "options", "words"),
    [
        ([], F <= C * L, {}, "the last value that is tried"),
        ([], L <= C * G, {}, "the start is 512 times as large"),
        ([TWO_LAYER], f_gradient * log(1 + stepsize) <= C, {"activation": "linear"}, "stepsize is 512 times as large"),
        ([SEPARABLE, STARTED, Eq(r_0, 0)], log(t) * L <= C * L, {"activation": "linear"}, "the run is twice as long"),
    ],
    ids=["beyond reach", "with the start", "as slowly as a logarithm", "with time"],
)
def test_a_constant_that_keeps_growing_is_said_to(given, then, options, words):
    found = best(then, given, trials=2, **options)
    assert found.seems_unbounded and words in str(found) and not found.none_works and replays(found)


def test_one_case_may_defeat_every_constant():
    found = best(L <= C * q)
    assert (found.none_works, found.low, found.high) == (True, None, None) and replays(found)


@pytest.mark.parametrize("then", [chain(C * G, L, 1.1 * C * G), L <= (C - 1) ** 2], ids=["both ends", "the middle"])
def test_a_claim_that_is_not_monotone_has_no_bound(then):
    found = best(then, [q >= 0])
    assert (found.low, found.high, found.none_works) == (None, None, False)
    assert "monotone" in str(found) and replays(found)


@pytest.mark.slow
def test_a_range_in_which_a_side_has_no_value_is_not_said_to_fail():
    found = best(L <= log(C - sympy.Rational(1, 2)), [q >= 0], trials=1, activation="linear")
    assert found.low is None and "No whole range of C" in str(found) and replays(found)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("given", "options", "verdict", "words"),
    [
        ([G >= 2], {}, "untested", "Nothing was tested"),
        ([verify.vocabulary.LEAKY], {"activation": "tanh"}, "untested", "not bounded away from 0"),
        ([], {"activation": "linear"}, "held", "No bound on C was found"),
    ],
)
def test_without_a_counterexample_there_is_no_bound(given, options, verdict, words):
    found = best(G <= L + C, given, **options)
    assert (found.low, found.high, found.witness, found.result.verdict) == (None, None, None, verdict)
    assert words in str(found)


def test_an_inequality_in_the_vocabulary_needs_no_claim_and_saves_its_witness(tmp_path):
    found = verify.best_constant(L <= C * G, "C", where=q >= 0, trials=2, activation="linear")
    assert found.to_frame()["low"][0] == float(found.low)
    (certificate,) = (found.save(tmp_path) / "certificates").glob("*.json")
    assert verify.replay(certificate).confirmed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: best(total(C * G) <= t), "inside total"),
        (lambda: best(Eq(L, C * G)), "not an inequality"),
        (lambda: best(L <= C * G, [C <= 2]), "leave out the premise C <= 2"),
        (lambda: best(G <= L, [C > 0]), "nothing of it but its sign"),
        (lambda: best(G <= L), "has no unknown constant C"),
        (lambda: best(L <= sympy.Symbol("K") * G), "Its unknown is K"),
        (lambda: best(L <= sympy.Symbol("K") * G + C), "One constant"),
        (lambda: best(L <= C * G, trials=0), "whole number"),
        (lambda: best(L <= C * G, where="q >= 0"), "its own premises"),
        (lambda: verify.best_constant("L <= C*G", "C", activation="tanh"), "in real variables"),
    ],
)
def test_what_cannot_be_sought_is_refused(call, message):
    with pytest.raises(verify.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "judge",
    [
        lambda claim: verify.check(verify.problem("xor", width=2, eta=1), 2, claim),
        lambda claim: verify.sweep("xor", width=2, eta=1, steps=2, claims=claim, workers=1),
        lambda claim: verify.prove(claim.conclusions[0]),
        verify.falsify,
        verify.derive,
        verify.run,
    ],
    ids=["check", "sweep", "prove", "falsify", "derive", "run"],
)
def test_a_claim_with_an_open_constant_gets_no_verdict(judge):
    with pytest.raises(verify.InputError, match=r"leaves the constant C open.*best_constant"):
        judge(verify.Claim("mine", then=L <= C * G))


def test_the_command_lists_and_shows_a_claim_with_an_open_constant_but_does_not_judge_it(tmp_path, capsys):
    file = tmp_path / "mine.py"
    file.write_text("import sympy, verify\nc = verify.Claim('mine', then=verify.vocabulary.L <= sympy.Symbol('C'))")
    assert execute(["list", "--claims", str(file)]) == execute(["show", "mine", "--claims", str(file)]) == 0
    assert execute(["falsify", "--claims", str(file), "--out", str(tmp_path / "out")]) == 2
    assert "leaves the constant C open" in capsys.readouterr().err


def test_a_stretched_problem_keeps_the_formula_of_its_stepsize():
    """η̃γ = 1 on every problem of this search, however short its points."""
    v = verify.vocabulary
    claim = verify.Claim("tuned", given=[v.SEPARABLE], then=1 <= C * v.stepsize * v.gamma)
    needed = verify.best_constant(claim, "C", activation="linear", stepsize="1/gamma", trials=2)
    assert 0.99 < needed.low <= 1 and not needed.seems_unbounded


def test_only_positive_values_are_said_to_fail():
    """C = −1 works."""
    v = verify.vocabulary
    claim = verify.Claim("margin", given=[v.TWO_LAYER], then=v.q >= C * v.r)
    assert str(verify.best_constant(claim, "C", activation="linear", trials=2)).startswith("No positive C makes")


def test_a_problems_constant_is_not_silently_read_as_any_real_number():
    with pytest.warns(UserWarning, match="takes n for any number in its range"):
        verify.best_constant(verify.Claim("some", then=1 <= C * verify.vocabulary.n), "C")
    with pytest.raises(verify.InputError, match="has no unknown constant"):
        verify.best_constant("lem-A.7", "C")
