"""The automatic derivation finds each kind of step, in certificates that replay, and finds nothing that is not so."""

import json
from dataclasses import replace

import pytest
import sympy
from sympy import Eq, exp, log, sqrt

import verify
from bounds.claim import Claim
from bounds.descent.definitions import grad_L, sigma_i, w
from bounds.descent.vocabulary import (
    L_0,
    G,
    L,
    align,
    alpha,
    eta,
    f,
    gamma,
    grad_norm,
    m,
    mean_G,
    n,
    progress,
    pull,
    q,
    q_i,
    r,
    rho,
    stepsize,
    t,
    v,
)
from bounds.paper.premises import LEAKY, LIPSCHITZ, SEPARABLE, STARTED
from bounds.symbols.functions import loss
from bounds.symbols.operators import always, change, first, reached, sample_mean, total
from bounds.symbols.symbolic import inner
from verify.derivations.automatic.search import NotFound, Task
from verify.derivations.deduction import lemmas_under
from verify.derivations.derive import Deriver
from verify.derivations.kernel.reading import read, read_claim

x, c = sympy.symbols("x c", real=True)
LOW = L <= 1
STEPS_SINCE = t - first(LOW, t)


def claim(then, *given, **options):
    return Claim("mine", given=given, then=then, **options)


def search(goal, *cited, opens=False):
    """The names of the hypotheses from which a goal is found, or None. They need not be true."""
    cited = [replace(each, id=f"cited-{k}") for k, each in enumerate(cited)]
    deriver, (granted, goals) = Deriver(cited), read_claim(goal)
    try:
        found = deriver.search(Task(goals, granted, tuple(map(deriver.as_stated, cited)), {}, opens))
    except NotFound:
        return None
    return {name for name in lemmas_under(found) if name.startswith("cited-")}


@pytest.mark.parametrize(
    "mine",
    [
        pytest.param(claim(sigma_i <= n * G), id="one term of a mean"),
        pytest.param(claim(Eq(v, -inner(grad_L, w), evaluate=False)), id="the gradient's formula"),
        pytest.param(claim(v <= grad_norm * r), id="Cauchy-Schwarz"),
        pytest.param(claim(2 * v <= grad_norm**2 + r**2), id="a square"),
        pytest.param(claim(2 * stepsize * v <= change(r**2)), id="the expansion of a step"),
        pytest.param(claim(grad_norm <= rho * G, LIPSCHITZ), id="a mean over the samples"),
        pytest.param(claim(alpha * gamma * G <= pull, LEAKY, SEPARABLE), id="a mean over the neurons"),
        pytest.param(claim(align <= sqrt(m) * r, LEAKY, SEPARABLE), id="the comparator's length"),
        pytest.param(claim(abs(change(f)) <= 2 * rho * stepsize * grad_norm, LIPSCHITZ), id="the mean value bound"),
        pytest.param(claim(L <= exp(-q)), id="the worst sample"),
        pytest.param(claim(L <= L_0, always(change(L) <= 0)), id="induction while a condition lasts"),
        pytest.param(
            claim(sqrt(m) * grad_norm <= L, LEAKY, uses="lem-A.3/gradient"), id="the constant of an assumption"
        ),
        pytest.param(
            claim(exp(-eta) * L <= sample_mean(loss(q_i + eta)), uses="lem-G.6"), id="a lemma in real variables"
        ),
        pytest.param(
            claim(mean_G <= progress / (m * alpha * gamma * eta * t), LEAKY, SEPARABLE, STARTED), id="a rearranged sum"
        ),
    ],
)
def test_a_step_is_found_and_replays(mine, deriver):
    result = deriver.judge(mine)
    assert result.proof, result.detail
    assert verify.replay(json.loads(json.dumps(result.proof))).confirmed


@pytest.mark.parametrize(
    ("goal", "cited"),
    [
        pytest.param(claim(log(L) <= L / 9), claim(log(x) <= x / 9, x > 0), id="an instance"),
        pytest.param(claim(L + change(L) <= 1), claim(L <= 1), id="one step later"),
        pytest.param(claim(L_0 <= 1), claim(L <= 1), id="at the start"),
        pytest.param(claim(first(LOW, r) <= 2, reached(LOW)), claim(r <= 2, LOW), id="at a first step"),
        pytest.param(claim(1 <= q), claim(1 <= q_i), id="at the worst sample"),
        pytest.param(claim(total(L) <= L_0 - L), claim(change(L) <= -L), id="a sum"),
        pytest.param(
            claim(L <= 1 / (eta * STEPS_SINCE), reached(LOW), STEPS_SINCE >= 1),
            claim(eta <= change(1 / L), reached(LOW)),
            id="a sum since an event",
        ),
        pytest.param(
            claim(total(L) <= 1 + t * log(t), STARTED),
            claim(L <= 1 / c + log(c), c > 0),
            id="a sum whose variable is set afterwards",
        ),
        pytest.param(claim(abs(v) <= 2), claim([v <= 1, -2 <= v]), id="cases"),
        pytest.param(claim(v <= log(3) + r), claim(exp(v) <= 3 * exp(r)), id="the laws of exp and log"),
    ],
)
def test_a_step_is_found_from_just_what_it_needs(goal, cited):
    assert search(goal, cited, claim(grad_norm <= 7)) == {"cited-0"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "cited"),
    [
        pytest.param(claim(L <= 1), claim(L <= 1, r <= 1), id="a premise is not met"),
        pytest.param(claim(L <= 1), claim(L <= 2), id="too weak"),
        pytest.param(claim(loss(q_i) <= 1), claim(L <= 1), id="a mean does not bound its terms"),
        pytest.param(claim(sample_mean(q_i**2) <= 1), claim(Eq(sample_mean(q_i), 0)), id="nor their squares"),
        pytest.param(claim(total(L) <= t, STARTED), claim(L <= 1, STARTED), id="step 0 is not covered"),
        pytest.param(claim(total(L) <= t / (1 + t)), claim(L <= 1 / (1 + t)), id="the bound moves"),
        pytest.param(claim(abs(v) <= 2), claim(v <= 2), id="one side only"),
        pytest.param(claim(grad_norm <= rho * G / 2, LIPSCHITZ), claim(G <= L), id="false"),
    ],
)
def test_what_does_not_follow_is_not_found(goal, cited):
    assert search(goal, cited, opens=True) is None


@pytest.mark.parametrize("large", [sympy.Integer(10) ** 400, exp(exp(exp(9))), (1 + r + eta + m + n + t) ** 8])
def test_a_large_term_does_not_stop_the_search(large):
    assert search(claim(v <= large * L + 1), claim(v <= large * L)) == {"cited-0"}


def test_calculus_is_done_only_with_functions_open():
    goal = claim(1 + x + x**2 / 2 + x**3 / 6 <= exp(x))
    assert search(goal) is None and search(goal, opens=True) == set()


def test_a_failure_has_what_was_established():
    goal, cited = claim(L <= 1), Claim("cited", then=loss(x) <= x**2)
    deriver, (granted, goals) = Deriver([cited]), read_claim(goal)
    with pytest.raises(NotFound) as failure:
        deriver.search(Task(goals, granted, (deriver.as_stated(cited),), {}, opens=False))
    assert read(loss(q_i) <= q_i**2) in failure.value.known and goals[0] not in failure.value.known
