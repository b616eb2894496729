"""Claims about vectors and neurons, through runs, the search, certificates and reports.

tests/verify/derivations/test_meanings.py holds their values against an independent evaluator.
"""

import json

import numpy as np
import pytest
from sympy import Abs, Eq, Piecewise, Rational

import verify
from bounds.arithmetic import Balls, Intervals
from bounds.claim import Kind
from bounds.descent.vocabulary import rescaled
from bounds.formula.printer import latex, readable
from bounds.symbols.operators import quantified
from verify import Claim, InputError
from verify.certificates import read_claim, write_claim
from verify.checker import problem_setting
from verify.checker.exact import decision
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.derive import Deriver
from verify.report.script import script
from verify.report.statement import conclusions
from verify.rules import (
    DataVector,
    WeightVector,
    a_j,
    after,
    at_sample,
    at_weights,
    block,
    cauchy,
    comparator,
    conclude,
    d_phi,
    direction,
    f_at,
    grad_f,
    grad_f_at,
    grad_L,
    grad_L_at,
    inner,
    loss_i,
    neuron_mean,
    norm,
    origin,
    phi,
    sigma_i,
    step,
    w,
    w_0,
    worst,
    x_i,
    z_ij,
)
from verify.vocabulary import (
    LEAKY,
    SEPARABLE,
    F,
    G,
    L,
    alpha,
    always,
    b,
    change,
    exp,
    f,
    first,
    gamma,
    grad_norm,
    initial,
    log,
    loss,
    m,
    q,
    q_i,
    r,
    r_0,
    sample_mean,
    stepsize,
    t,
    total,
    y,
)

DATA = verify.Dataset("mixed", [[0.625, 0.5], [-0.5, 0.25], [0.75, -0.5]], [1, -1, 1])
START = [[-0.5, 1.25], [0.75, 0.5]]
u, ROOM = WeightVector("mine"), Rational(1, 100)
GRADIENT = -sample_mean(sigma_i * y * neuron_mean(d_phi(z_ij)) * inner(x_i, direction))


def problem(activation="leaky-softplus", **options):
    return verify.problem(DATA, activation, **{"signs": [1, -1], "stepsize": 2, "start": START, **options})


def claim(then, *given, name="c", **options):
    return Claim(name, then=then, given=[SEPARABLE, *given], **options)


def check(*claims, steps=6, on=None):
    return list(verify.check(on or problem(), steps, claims=claims))


def replays(result):
    return all(verify.replay(json.loads(json.dumps(each.certificate))) for each in result.violations)


# Each pair is equal on every run, and the first is positive somewhere on any of ours.
IDENTITIES = {
    "inner": (-inner(grad_L, comparator), -GRADIENT),
    "norm": (norm(after(w) - w_0) ** 2, norm(w - w_0) ** 2 + 2 * inner(step, w - w_0) + (stepsize * grad_norm) ** 2),
    "block": (m * neuron_mean(norm(block(w)) ** 2), r**2),
    "phi": (Abs(neuron_mean(a_j * phi(z_ij))), Abs(f)),
    "d_phi": (m * norm(block(grad_f)), Abs(d_phi(z_ij)) * norm(x_i)),
    "f_at": (Abs(f_at(w + step)), Abs(after(f))),
    "grad_f_at": (norm(grad_f_at(w_0)), initial(norm(grad_f))),
    "grad_L_at": (norm(grad_L_at(after(w))), after(grad_norm)),
    "at_weights": (at_weights(L, w_0 + origin) + t, initial(L) + t),
    "worst": (at_sample(loss_i, worst(q_i)), loss(q)),
    "at_sample": (norm(at_sample(x_i, 1)), at_sample(norm(x_i), 1)),
    "total": (Abs(total(change(z_ij))), Abs(inner(x_i, block(w - w_0)))),
    "first": (first(t >= 0, Abs(z_ij) + 1), Abs(inner(x_i, block(initial(w)))) + 1),
    "fold-in-fold": (total(norm((1 + r_0) * w)), (1 + r_0) * total(r)),
}
TRUE = [claim(small <= large + ROOM, name=name) for name, (small, large) in IDENTITIES.items()]
FALSE = [claim(small <= (1 - ROOM) * large, name=name) for name, (small, large) in IDENTITIES.items()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "posed",
    [problem(), problem(scale=3), problem("max(z, z/2)", start=[[0, 0], [0, 0]]), problem(loss="exponential")],
    ids=["plain", "scaled", "kink", "other loss"],
)
def test_a_run_holds_what_is_true_and_certifies_what_is_false(posed):
    same = [each for each in TRUE if each.id != "worst" or not posed.dynamics.other_loss]
    assert {result.claim.id: result.detail for result in check(*same, on=posed) if result.verdict != "held"} == {}
    for result in check(*(each for each in FALSE if each.id in {true.id for true in same}), on=posed):
        assert result.verdict == "refuted" and replays(result), result.claim.id


@pytest.mark.slow
@pytest.mark.parametrize("name", IDENTITIES)
def test_a_search_certifies_what_is_false(name):
    false = next(each for each in FALSE if each.id == name)
    (result,) = verify.falsify(false, trials=4, workers=1)
    assert result.verdict == "refuted" and replays(result)
    assert script(false, result.violations[0].certificate) is None


@pytest.mark.slow
def test_a_search_does_not_refute_an_identity():
    claims = [claim(Eq(*IDENTITIES[name]), name=name) for name in ("inner", "d_phi")]
    assert not [each for each in verify.falsify(claims, trials=4, workers=1) if each.violations]


def test_a_screened_identity_is_not_refuted_and_costs_no_ball_arithmetic(monkeypatch):
    monkeypatch.setattr(decision, "_judge", None)
    claims = [claim(Eq(*IDENTITIES[name]), name=name, is_screened=True) for name in ("inner", "norm", "d_phi", "f_at")]
    assert all(result.points == 7 and not result.violations for result in check(*claims))


def test_a_relation_must_hold_at_every_neuron_and_sample():
    along = a_j * y * inner(x_i, block(comparator)) >= gamma / 2
    one_pair = Piecewise((1, (a_j < 0) & (y < 0)), (0, True)) <= Abs(f) / 1000
    held, refuted = check(claim(along, name="all"), claim(one_pair, name="one"))
    assert held.verdict == "held" and refuted.verdict == "refuted" and replays(refuted)
    assert refuted.claim.lines[-1].endswith("for every sample i and neuron j")


def test_a_premise_must_hold_at_every_neuron():
    some, so_far = claim(L <= 0, a_j > 0, name="some"), claim(L <= 0, always(z_ij >= q_i - 100), t >= 2, name="all")
    assert [result.verdict for result in check(some, so_far)] == ["untested", "refuted"]


def test_the_start_is_that_of_the_run_and_not_of_a_later_iterate():
    (result,) = check(claim(norm(w - w_0) <= Rational(3, 2)), steps=30)
    assert result.claim.kind is Kind.TRAJECTORY and result.verdict == "refuted" and replays(result)
    assert result.violations[0].certificate["step"] == result.violations[0].step > 1


def test_a_decreasing_activation_is_negated_with_the_signs():
    claims = [
        claim(d_phi(z_ij) >= alpha, LEAKY, name="slope"),
        claim(y * inner(x_i, direction) >= gamma / 2, name="margin"),
        claim(Abs(f - neuron_mean(a_j * phi(z_ij))) <= ROOM, name="network"),
    ]
    assert {result.verdict for result in check(*claims, on=problem("-(z + softplus(z))/2"))} == {"held"}


def test_the_step_and_the_loss_are_those_of_the_run():
    gaps = (
        norm(after(w) - w - step),
        norm(step + stepsize * (grad_L + w / 4)),
        Abs(sample_mean(sigma_i + loss_i) - 2 * F),
    )
    claims = [claim(gap <= ROOM, name=f"c{k}") for k, gap in enumerate(gaps)]
    assert {each.verdict for each in check(*claims, on=problem(loss="exponential", weight_decay="1/4"))} == {"held"}


def test_a_sample_that_is_not_there_refutes_nothing():
    assert check(claim(at_sample(q_i, 4) <= -100))[0].verdict == "unresolved"


@pytest.mark.parametrize(
    ("then", "reason"),
    [
        (norm(u) <= 0, "stands for any vector"),
        (norm(DataVector("x_i")) <= 0, "stands for any vector"),
        (at_weights(r, y * w) <= 0, "differ between samples or neurons"),
        (norm(at_sample(x_i, worst(q_i))) <= 0, "vector at the worst sample"),
    ],
)
def test_what_no_run_measures_is_untested(then, reason):
    (result,) = check(claim(then))
    assert result.verdict == "untested" and reason in result.detail


@pytest.mark.slow
def test_a_claim_about_any_vector_is_derived_but_not_searched():
    any_vector = claim(inner(w, u) <= r * norm(u), derivation=conclude(cauchy(w, u)))
    (searched,), derived = verify.falsify(any_vector, trials=2, workers=1), verify.derive(any_vector)
    assert searched.verdict == "untested" and "stands for any vector" in searched.detail
    assert derived and verify.replay(json.loads(json.dumps(Deriver([any_vector]).judge(any_vector).proof)))


def test_a_loop_of_ones_own_is_measured_from_its_first_weights():
    recorder = verify.Recorder(problem(), [TRUE[1], FALSE[1].tightened("0.99")])
    for weights in verify.trajectory(problem(), 4, "weights")["weights"]:
        recorder.record(weights)
    assert [result.verdict for result in recorder.report()] == ["held", "refuted"]


@pytest.mark.slow
def test_a_torch_module_cannot_measure_them():
    import torch

    sides = [
        norm(step),
        after(L),
        a_j,
        sample_mean(z_ij),
        total(norm(w)),
        change(z_ij),
        Piecewise((1, a_j > 0), (0, True)),
    ]
    claims = [Claim(f"c{k}", then=each <= 0) for k, each in enumerate(sides)]
    report = verify.check_model(torch.nn.Linear(2, 1), DATA.x, DATA.y, 3, claims, stepsize=1)
    assert [result.verdict for result in report] == ["untested"] * len(sides)


def test_intervals_enclose_them_where_the_risk_is_below_the_range_of_floats():
    setting, far = ProblemSetting.of(problem()), np.array([[9000.0, 1], [-9000, 2]])
    intervals, balls = (setting.iterate(each, far, 1) for each in (Intervals(), Balls(200)))
    for size in (norm(after(w) - w), norm(block(grad_L)), -inner(grad_L, comparator), norm(sigma_i * grad_f + step)):
        (low, high), exact = intervals.value(log(size)).ends(), balls.value(log(size))
        assert (exact.astype(float) < -1000).all() and np.allclose([low, high], exact.astype(float), rtol=1e-9)


def test_a_log_cannot_measure_them():
    table = {"step": [0, 1, 2], "L": [0.5, 0.4, 0.3], "r": [0.1, 0.2, 0.3]}
    claims = [Claim(f"c{k}", then=each <= 0) for k, each in enumerate([norm(step), after(L), a_j])]
    assert all("a log does not hold" in result.detail for result in verify.check_log(table, claims, stepsize=1))


@pytest.mark.parametrize(
    "side", [w, w + 1, inner(w, x_i), norm(L), norm(w * w_0), exp(w), block(x_i), worst(f), at_sample(f, 0), total(w)]
)
def test_a_formula_whose_sorts_do_not_fit_is_refused(side):
    with pytest.raises(InputError, match="has no meaning"):
        claim(side <= 1)


def test_a_claim_knows_what_its_vectors_speak_of():
    kinds = [(each.kind, each.looks_ahead) for each in (Claim("c", then=e <= 1) for e in (a_j, norm(step), after(L)))]
    assert kinds == [(Kind.POINTWISE, False), (Kind.POINTWISE, True), (Kind.POINTWISE, True)]


@pytest.mark.parametrize("stated", [*TRUE, claim(inner(DataVector("point"), block(u)) <= 1)], ids=lambda c: c.id)
def test_a_certificate_holds_the_statement(stated):
    written = write_claim(stated)
    read = read_claim(json.loads(json.dumps(written)), {})
    assert [each.doit() for each in read.conclusions] == [each.doit() for each in stated.conclusions]
    assert write_claim(read)["where"] == written["where"]


def test_they_are_typeset_with_their_quantifiers():
    assert readable(norm(after(w)) <= d_phi(inner(x_i, block(w)))) == "‖w⁺‖ ≤ φ′(⟨xᵢ, block(w)⟩)"
    assert latex(quantified(a_j <= G)) == r"a_j \leq G \text{ for every neuron } j"
    assert conclusions(claim(z_ij <= f))[0].endswith(r"sample } i \text{ and neuron } j")


def test_rescaling_a_formula_gives_its_value_in_the_rescaled_network():
    given = ProblemSetting.of(problem(scale=3))
    here, there = (setting.iterate(Balls(100), np.array(START) + 0.25, 0) for setting in (given, given.rescaled))
    formulas = [side for name in list(IDENTITIES)[:8] for side in IDENTITIES[name][: 1 + (name != "grad_f_at")]]
    for formula in (*formulas, at_weights(L + r, w_0 + comparator), phi(1) + d_phi(1), norm(grad_L_at(comparator))):
        values = here.value(rescaled(formula, b)), there.value(formula)
        np.testing.assert_allclose(*(value.astype(float) for value in values), rtol=1e-12, err_msg=str(formula))


def test_a_problem_with_too_many_samples_and_neurons_for_them_is_refused(monkeypatch):
    posed = verify.problem(verify.Dataset("many", np.ones((4000, 1)), np.ones(4000)), width=2000, eta=1)
    monkeypatch.setattr(problem_setting, "usable_bytes", lambda: 2e9)
    problem_setting.require_room(posed, [claim(norm(after(w) - w_0) <= at_weights(L, w_0))])
    with pytest.raises(InputError, match="Use fewer samples or neurons, since"):
        problem_setting.require_room(posed, [claim(d_phi(z_ij) <= 1)])


def test_a_trajectory_has_columns_for_numbers_alone():
    frame = verify.trajectory(problem(), 3, [norm(w - w_0), norm(step)])
    assert frame.iloc[1, 0] == pytest.approx(frame.iloc[0, 1])
    with pytest.raises(InputError, match="not a number for each step or sample"):
        verify.trajectory(problem(), 3, z_ij)
