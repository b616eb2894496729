"""A network with a scale b. A user's claims and columns are about it as given, and the paper's change variables."""

import json
import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from plain_descent import ACTIVATIONS, RATES, Run

import verify
from bounds.arithmetic import Balls
from bounds.descent.vocabulary import QUANTITIES, rescaled
from bounds.symbols.operators import FOLDS
from bounds.symbols.quantity import parts
from verify import vocabulary as v
from verify.checker.problem_setting import ProblemSetting
from verify.report.script import script

DATA = verify.Dataset("wedge", [[0.6, 0.7], [-0.6, 0.3], [0.5, -0.1]], [1, -1, 1])
START, STEPS = [[0.3, -1.1], [-0.7, 0.2]], 12


def problem(scale=4, **options):
    return verify.problem(DATA, width=2, start=START, scale=scale, **{"stepsize": 1} | options)


def exact(steps=STEPS, **options):
    run = Run(ACTIVATIONS[1], DATA.x.tolist(), DATA.y.tolist(), (1, -1), START, Fraction(1), Fraction(4), **options)
    return run.path(steps, 100)


NORMS = [float(at.norm(at.w)) for at in exact()]
TRUE = verify.Claim("true", then=v.r <= 1.001 * max(NORMS))
FALSE = verify.Claim("false", given=[v.t >= STEPS], then=v.r >= 1.001 * NORMS[-1])


def test_columns_are_those_of_the_weights_beside_them():
    frame = verify.trajectory(problem(), STEPS, ["r", "weights", "stepsize", "grad_norm", "margin", "slope", "eta_b"])
    assert list(frame["r"]) == pytest.approx(NORMS) == [np.linalg.norm(w) for w in frame["weights"]]
    assert list(frame["grad_norm"]) == pytest.approx([float(at.norm(at.gradient)) for at in exact()])
    assert list(frame["margin"]) == pytest.approx([float(min(at.margins) / at.norm(at.w)) for at in exact()])
    assert list(frame[["stepsize", "slope", "eta_b"]].iloc[-1]) == pytest.approx([1, 4 * 5 / 8, 1 / 2])


def test_a_stepsize_reads_the_network_as_given():
    frame = verify.trajectory(problem(stepsize="1/grad_norm"), 3, ["weights", "r"])
    assert np.linalg.norm(np.diff(np.stack(frame["weights"]), axis=0), axis=(1, 2)) == pytest.approx(1)
    assert list(frame["r"]) == pytest.approx([float(at.norm(at.w)) for at in exact(3, rate=RATES[2])])


def in_a_loop(claims):
    recorder = verify.Recorder(problem(), claims)
    for at in exact():
        recorder.record(np.array(at.w, dtype=float))
    return recorder.report()


@pytest.mark.parametrize("papers", [[], ["thm-3.2", "lem-C.3/perceptron"]], ids=["alone", "beside the paper's"])
@pytest.mark.parametrize(
    "judge", [lambda claims: verify.check(problem(), STEPS, claims), in_a_loop], ids=["check", "recorder"]
)
def test_each_claim_is_judged_in_its_own_variables(judge, papers):
    report = judge([*papers, TRUE, FALSE])
    assert {r.claim.id: r.verdict for r in report} == dict.fromkeys([*papers, "true"], "held") | {"false": "refuted"}
    assert report.runs[0].curves["norm"].high[-1] == pytest.approx(NORMS[-1])
    for name in papers:
        unscaled = verify.problem(DATA, "z/2 + softplus(z/4)/2", width=2, start=4 * np.array(START), stepsize=16)
        twin = verify.check(unscaled, STEPS, name)[name]
        assert report[name].tightness == pytest.approx(twin.tightness, rel=1e-3)


def test_an_assumption_of_a_users_claim_is_tested_on_the_network_as_given():
    claim = verify.Claim("steep", given=[v.ASSUMPTION_2], then=v.grad_norm <= v.G)
    assert "bounded only by 2.5" in verify.check(problem(), STEPS, claim)["steep"].detail
    assert verify.check(problem("1/2"), STEPS, claim)["steep"].verdict == "held"


@pytest.mark.parametrize("options", [{}, {"stepsize": "1/grad_norm", "weight_decay": "0.01"}])
def test_a_certificate_and_its_script_have_the_norm_of_the_weights(options, capsys):
    claim = verify.Claim("small", given=[v.t >= STEPS], then=v.r <= v.b * v.stepsize / 1e6)
    (violation,) = verify.check(problem(**options), STEPS, claim)["small"].violations
    last = exact(**({"rate": RATES[2], "decay": Fraction("0.01")} if options else {}))[-1]
    sides = pytest.approx([float(last.norm(last.w)), float(4 * last.stepsize / 1e6)])
    assert [float(violation.lhs), float(violation.rhs)] == sides and "b = 4" in violation.where
    assert violation.certificate["as_given"] and violation.excludes_a_proof == (not options)
    assert verify.replay(json.loads(json.dumps(violation.certificate)))
    assert not verify.replay({**violation.certificate, "as_given": False})
    with mpmath.workdps(15):
        exec(script(claim, violation.certificate), {})
    assert list(map(float, re.findall(r"side +(\S+)", capsys.readouterr().out))) == sides


def test_a_certificate_of_the_papers_is_about_the_rescaled_network():
    (violation,) = verify.check(problem(), STEPS, "thm-3.2@0.001").results[0].violations
    replayed = verify.replay(violation.certificate)
    assert not violation.certificate["as_given"] and replayed and "the weights 4w" in str(replayed)


@pytest.mark.slow
def test_a_search_states_its_counterexample_as_check_would():
    claim = verify.Claim("unscaled", given=[v.b > 1, v.r <= 1], then=v.r <= v.stepsize)
    (result,) = verify.falsify(claim, trials=8, workers=1)
    assert result.verdict == "refuted"
    for stored in (violation.certificate for violation in result.violations):
        start = np.vectorize(float.fromhex)(stored["start"])
        assert float(stored["lhs"]) == pytest.approx(np.linalg.norm(start))
        assert float(stored["rhs"]) == pytest.approx(float(Fraction(stored["stepsize"])))


@pytest.mark.parametrize(
    "name", [name for name, x in QUANTITIES.items() if name != "t" and not any(isinstance(p, FOLDS) for p in parts(x))]
)
def test_rescaling_a_formula_gives_its_value_in_the_rescaled_network(name):
    given, quantity = ProblemSetting.of(problem()), QUANTITIES[name]
    here, there = (setting.iterate(Balls(100), np.array(START), 0) for setting in (given, given.rescaled))
    values = here.value(rescaled(quantity, v.b)), there.value(quantity)
    np.testing.assert_allclose(*(value.astype(float) for value in values), rtol=1e-12)
