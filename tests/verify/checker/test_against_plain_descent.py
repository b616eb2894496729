"""The checker's verdicts, against a descent that shares no code with it.

`--hypothesis-profile explore` draws thousands of fresh cases.
"""

from collections import Counter

import pytest
from drawn_claims import cases, long_runs, other_runs, posed, runs
from hypothesis import given, note, settings
from plain_descent import ACTIVATIONS, Run

import verify


def judge(case):
    """The verdict, once it is seen not to be a wrong one."""
    report = verify.check(posed(case.run, case.spelling), case.steps, case.claim, engine="numpy")
    result, judged = report["drawn"], report.runs[0].steps
    if judged < case.steps:
        assert "overflowed" in result.detail
    if result.verdict == "refuted":
        (violation,) = result.violations
        assert violation.step == case.fails_at, result.detail
        assert verify.replay(violation.certificate).confirmed
    elif case.fails_at is not None:
        assert result.verdict == "unresolved", result.detail
    return result.verdict


@pytest.mark.parametrize(
    ("drawn_from", "share"),
    [(runs, 4), (other_runs, 4), pytest.param(long_runs, 12, marks=pytest.mark.slow)],
    ids=["plain", "other dynamics", "long"],
)
def test_a_claim_that_fails_once_is_never_held_and_one_that_holds_is_never_refuted(drawn_from, share):
    seen = Counter()

    @settings(max_examples=settings().max_examples // share)
    @given(cases(drawn_from))
    def agree(drawn):
        for case in drawn:
            note(case)
            seen["true" if case.fails_at is None else "false", str(judge(case))] += 1

    agree()
    print(dict(seen))
    # Calling everything unresolved would pass too.
    assert min(seen["true", "held"], seen["false", "refuted"]) >= seen.total() / 6, seen


@pytest.mark.slow
@pytest.mark.parametrize("start", [((0.0, 0.0), (0.0, 0.0)), ((1.0, 2.0), (-1.0, 0.5))], ids=["zero", "on the joins"])
@pytest.mark.parametrize("phi", ACTIVATIONS, ids=repr)
def test_two_spellings_of_an_activation_get_the_same_verdicts(phi, start):
    run = Run(phi, ((1, 0), (0.5, -0.25), (-0.5, 0.5)), (1, 1, -1), (1, -1), start, stepsize=4)
    first, *others = (
        {result.claim.id: result.verdict for result in verify.check(posed(run, spelling), 20)}
        for spelling in phi.spellings
    )
    assert "held" in first.values() and "refuted" not in first.values()
    assert all(other == first for other in others)
