"""Stepsizes and losses that cancel or underflow as they are written, once the risk is small."""

import runpy
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from drawn_claims import SEPARABLE, posed
from plain_descent import ACTIVATIONS, Phi, Rate, Run

import verify
from bounds.arithmetic import Balls, Intervals, Scope
from bounds.arithmetic.stable import stable
from bounds.formula import parse
from bounds.slopes import z
from simulations.engines import descend
from verify.jobs.problem import setting_for
from verify.vocabulary import r

BITS = 8000  # The formulas below are taken as they are written, at margins of up to 1,000.

DIVISORS = {
    "1-exp(-L)": lambda mp, x: 1 - mp.exp(-x),
    "exp(L)-1": lambda mp, x: mp.exp(x) - 1,
    "log(1+L)": lambda mp, x: mp.log(1 + x),
    "log1p(L)+expm1(L)": lambda mp, x: mp.log(1 + x) + mp.exp(x) - 1,
    "3-3*2^(-L/(t+1))": lambda mp, x: 3 - 3 * mp.power(2, -x),
    "exp(L)-exp(-L)": lambda mp, x: mp.exp(x) - mp.exp(-x),
    "exp(L)*(exp(-L)-exp(-2*L))": lambda mp, x: 1 - mp.exp(-x),
    "1-1/(1+L)^2": lambda mp, x: 1 - 1 / (1 + x) ** 2,
    "sqrt(4+L)-2": lambda mp, x: mp.sqrt(4 + x) - 2,
    "log(2+L)-log(2)": lambda mp, x: mp.log(2 + x) - mp.log(2),
    "sigmoid(L)-1/2": lambda mp, x: 1 / (1 + mp.exp(-x)) - 0.5,
    "1-cos(sqrt(min(L,1)))": lambda mp, x: 1 - mp.cos(mp.sqrt(min(x, 1))),
    "tanh(L)+atan(L)+erf(L)+sin(L)": lambda mp, x: mp.tanh(x) + mp.atan(x) + mp.erf(x) + mp.sin(x),
    "L*log1p(1/L)": lambda mp, x: x * mp.log(1 + 1 / x),
}
LOSSES = {
    "-log(sigmoid(z))": lambda mp, x: -mp.log(1 / (1 + mp.exp(-x))),
    "log(1+exp(z))-z": lambda mp, x: mp.log(1 + mp.exp(x)) - x,
    "1-sigmoid(z)": lambda mp, x: 1 - 1 / (1 + mp.exp(-x)),
    "1-tanh(z)": lambda mp, x: 1 - mp.tanh(x),
    "log(1+4^(-z))": lambda mp, x: mp.log(1 + mp.power(4, -x)),
    "1-exp(-softplus(-z))": lambda mp, x: 1 / (1 + mp.exp(x)),
    "-(1-sigmoid(z))^2*log(sigmoid(z))": lambda mp, x: mp.log(1 + mp.exp(-x)) / (1 + mp.exp(x)) ** 2,
}


def over(divisor):
    return Rate(f"1/({divisor})", lambda at: 1 / DIVISORS[divisor](at.mp, at.risk))


def with_loss(formula):
    value = LOSSES[formula]

    def slope(mp, x):
        h = mp.mpf(2) ** -100
        return (value(mp, x + h) - value(mp, x - h)) / (2 * h)

    return {"loss": Phi((formula,), value, slope), "rate": Rate("1/L", lambda at: 1 / at.risk)}


DYNAMICS = {**{each: {"rate": over(each)} for each in DIVISORS}, **{each: with_loss(each) for each in LOSSES}}


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("dynamics", DYNAMICS.values(), ids=DYNAMICS)
@pytest.mark.parametrize("margin", [-50, 1, 30, 1000])
def test_the_engines_the_intervals_and_the_balls_all_keep_the_digits_of_a_step(dynamics, margin):
    run = Run(ACTIVATIONS[0], *SEPARABLE, (1,), ((4.0 * margin, 0.5),), Fraction(2), **dynamics)
    (exact,) = run.path(0, BITS)
    step, setting = np.array(exact.step[0], dtype=float), setting_for(posed(run, "linear"), 1)
    for engine in ("numpy", "torch"):
        (chunk,) = next(descend([setting.problem], 1, engine=engine))
        np.testing.assert_allclose(chunk.weights(np.array([1]))[0, 0], run.start[0] + step, rtol=1e-11)
    enclosure = setting.iterate(Intervals(), setting.problem.start, 0)
    with enclosure.arithmetic.active():
        np.testing.assert_allclose(np.reshape(enclosure.step.ends(), (2, 2)), [step, step], rtol=1e-9)
    balls = setting.iterate(Balls(128), setting.problem.start, 0)
    with balls.arithmetic.active():
        assert all(ball.rel_accuracy_bits() > 90 for ball in balls.step.flat)
        np.testing.assert_allclose(list(map(float, balls.step.flat)), step, rtol=1e-14)


def first_step_beyond(problem, norm):
    """Of plain mpmath descent with the stepsize 100/(1 − e^(−L)) on the linear predictor."""
    mp = mpmath.MPContext()
    mp.dps = 40
    points = [[mp.mpf(entry) for entry in row] for row in (problem.data.x * problem.data.y[:, None]).tolist()]
    w, t = [mp.zero] * problem.data.d, 0
    while mp.norm(w) <= norm:
        margins = [mp.fdot(point, w) for point in points]
        risk = mp.fsum(mp.log1p(mp.exp(-each)) for each in margins) / len(points)
        pulls = [100 / -mp.expm1(-risk) / (1 + mp.exp(each)) / len(points) for each in margins]
        w, t = [a + mp.fdot(pulls, column) for a, column in zip(w, zip(*points, strict=True), strict=True)], t + 1
    return t


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_the_stepsize_over_one_minus_exp_runs_to_the_end(engine, tmp_path, capsys):
    problem = verify.problem("separable", "linear", width=1, start="zero", stepsize="100/(1-exp(-L))")
    report = verify.check(problem, 400, verify.Claim("bounded", then=r <= 5000), engine=engine)
    (violation, *_) = report["bounded"].violations
    assert (report["bounded"].verdict, violation.step) == ("refuted", 256)
    assert first_step_beyond(problem, 5000) == 256
    assert violation.certificate["stepsize"] == "100/(1 - exp(-L))"
    (path,) = report.save(tmp_path).glob("certificates/*.json")
    assert verify.replay(path).confirmed
    runpy.run_path(str(path.with_suffix(".py")))
    assert "left side  5008.614819483" in capsys.readouterr().out


@pytest.mark.parametrize("stepsize", ["100*(L-G)/L^3", "(exp(L)-1-L)/L^3"])
def test_a_run_that_stalls_only_because_its_stepsize_cancels_is_no_pass(stepsize):
    """Each exact step adds about 50, or 1/2, to w. In floats both stepsizes are 0."""
    problem = verify.problem(verify.Dataset("one", [[1.0]], [1]), "linear", width=1, start=[[50]], stepsize=stepsize)
    result = verify.check(problem, 400, verify.Claim("bounded", then=r <= 100))["bounded"]
    assert result.verdict in ("refuted", "unresolved")


@pytest.mark.parametrize(
    "formula",
    ["log(1+z/z-1)", "1-exp(0*log(z))", "exp(sqrt(z-1)^2)-1", "(1-1/z)^2-1", "sqrt(1+1/z)-1", "softplus(z)-z+0/z"],
)
def test_a_stable_form_has_the_values_and_the_domain_of_its_formula(formula):
    written, balls = parse(formula, {"z": z}), Balls(200)
    scope = Scope(balls, {z: balls.array([-3, -1, -0.5, 0, 0.5, 1, 1.125, 3, 40])})
    for before, after in zip(scope.value(written), scope.value(stable(written, z)), strict=True):
        assert before.is_finite() == after.is_finite()
        assert not before.is_finite() or (after.overlaps(before) and after.rad() <= 2**-180 * (1 + abs(after)))


@pytest.mark.parametrize("power", [10, 40])
def test_a_high_power_keeps_its_value_at_a_negative_base(power):
    formula = stable(parse(f"1-tanh(z)^{power}", {"z": z}), z)
    (value,) = Scope(Balls(64), {z: parse("-2", {})}).value(formula)
    assert float(value) == pytest.approx(1 - np.tanh(2) ** power)
