"""The floats that guide the search agree with the exact checker, and the cases meet their assumptions."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import sympy

from bounds.catalog import CLAIMS
from bounds.claim import Claim
from bounds.descent.vocabulary import G, L, q, r, t
from bounds.symbols.operators import always, change, first, reached, total
from simulations.data.margin import has_margin
from verify.checker.exact.decision import Ruling
from verify.falsifier.candidate import Candidate
from verify.falsifier.cases import Structure, decode, dimension, structures
from verify.falsifier.scoring import OUTSIDE, Objective, Scores
from verify.falsifier.space import POOL, Geometry, families

ANY_CLAIM = CLAIMS["lem-A.6"]
STRUCTURE = Structure("leaky-softplus", Geometry.SEPARABLE, (1, -1), 2, (1, -1), "16", False, 4, False, False)


def some(structure, count, seed=0):
    return decode(
        ANY_CLAIM, structure, np.random.default_rng(seed).uniform(-0.6, 0.6, (count, dimension(ANY_CLAIM, structure)))
    )


@pytest.fixture(autouse=True)
def quiet_floats():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    "claim",
    [
        Claim("total", then=total(G) <= t / 4 + L / 9),
        Claim("first", given=[reached(L <= 0.5)], then=first(L <= 0.5, r) <= 0.9 * r),
        Claim("always", given=[always(q <= 1)], then=change(t * L) <= G),
    ],
    ids=lambda claim: claim.id,
)
def test_scores_have_the_sign_that_arb_finds(claim):
    cases, seen = some(STRUCTURE, 12), set()
    scores = Scores(claim, Objective(), cases, 3).by_step
    for row in range(len(cases)):
        for step in (0, 3):
            score = scores[step, row]
            expected = Ruling.UNMET if score <= OUTSIDE else Ruling.REFUTED if score > 0 else Ruling.HOLDS
            assert Candidate(cases[[row]], step, score, Objective()).decide(claim).outcome in (
                expected,
                Ruling.TOO_CLOSE,
            )
            seen.add(expected)
    assert {Ruling.HOLDS, Ruling.REFUTED} <= seen


def test_floats_and_intervals_give_one_score():
    claim, cases = CLAIMS["lem-B.2"], some(STRUCTURE, 20)
    np.testing.assert_allclose(
        *(Scores(claim, Objective(deep=deep), cases, 0).best for deep in (False, True)), atol=1e-9
    )


@pytest.mark.parametrize("power", [0, 20, 60, 200])
def test_intervals_see_the_sign_of_a_side_of_any_size(power):
    tiny, cases = L / sympy.Integer(10) ** power, some(STRUCTURE, 20)
    assert (Scores(Claim("c", given=tiny > 0, then=tiny <= 0), Objective(deep=True), cases, 0).best > 0.4).all()


def test_a_step_too_small_to_subtract_is_no_violation():
    cases = some(STRUCTURE, 200)
    numbers = cases.numbers
    numbers[:, -1] = np.geomspace(1e-22, 1e-8, len(cases))
    assert Scores(CLAIMS["lem-A.3/upper"], Objective(), cases.with_numbers(numbers), 0).best.max() < 1e-6


def test_tightness_is_not_taken_from_floats():
    claim = Claim("mine", then=G <= 2 * L)
    candidate = Candidate.shortest(claim, Objective(), some(STRUCTURE, 1), 0)
    assert candidate.tightness(claim) == pytest.approx(np.exp(candidate.score), rel=1e-5)
    assert Candidate(candidate.case, 0, -0.1, Objective()).tightness(claim) is None


@pytest.mark.parametrize("name", ["lem-B.2", "thm-4.3/risk"])
def test_rounded_cases_meet_the_assumptions_exactly(name):
    claim = CLAIMS[name]
    quick = tuple(family for family in families(claim) if family.activation in ("linear", "z + 1", "leaky-huber"))
    for seed, structure in enumerate(islice(structures(claim, quick, 0), 20)):
        box = np.random.default_rng(seed).uniform(-1.3, 1.3, (1, dimension(ANY_CLAIM, structure))).clip(-1, 1)
        candidate = Candidate.shortest(claim, Objective(), decode(ANY_CLAIM, structure, box), structure.steps)
        assert not candidate.setting.obstacle(claim)
        setting = candidate.setting
        assert has_margin(setting.problem.data, setting.margin.direction, setting.margin.gamma)


def test_structures_vary_and_depend_on_the_seed():
    claim = CLAIMS["lem-A.6"]
    one, other = (list(islice(structures(claim, families(claim), seed), 150)) for seed in (0, 1))
    assert one != other and (one[0].n, one[0].d, one[0].m, one[0].activation) == (1, 1, 1, "linear")
    assert {s.m for s in one} == {s.d for s in one} == {1, 2, 3} and len({s.activation for s in one}) > 10


def test_a_dropped_assumption_fails_in_every_family_searched():
    names = {family.activation for family in families(CLAIMS["thm-4.3/stepsize"].without("2B"))}
    assert names == {"max(z, z/2)"} and isinstance(POOL["max(z, z/2)"].phi, sympy.Piecewise)


def test_a_shorter_step_is_no_nearer_to_raising_the_risk():
    cases = some(replace(STRUCTURE, activation="linear", scale="1"), 1)
    numbers = np.repeat(cases.numbers, 3, axis=0)
    numbers[:, -1] = 1e-3, 1e-1, 1
    scores = Scores(Claim("mine", then=change(L) <= 0), Objective(), cases.with_numbers(numbers), 0).best
    assert scores[0] < scores[1] < scores[2] < 0
