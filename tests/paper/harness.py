"""The assertions of this suite. To start a suite of your own, copy this file and the profiles in tests/conftest.py.

A `claim` is an id, or a `verify.Claim`. Every verdict goes through `verify.assert_holds`, and so into the report.
"""

from contextlib import suppress

from hypothesis import Phase, given, seed, settings, target

import verify

LEAST_SHARE = 1 / 4
"""Of a test's examples, the share that must meet the premises."""


def assert_held(claim, problems, *, steps=20, towards=None):
    """The claim holds along descent on the drawn problems, and enough of them meet its premises.

    Hypothesis is steered by the claim's tightness. A claim such as ΔL ≤ 0 has none, as one side is 0, so it names
    another claim, `towards`, whose tightness says how near a run comes to the edge of the premises.
    """

    def tightness(problem):
        return judge(claim, problem, steps, towards)

    search(problems, tightness, name=id_of(claim))


def judge(claim, problem, steps, towards=None):
    """Assert the claim on one run. Gives its tightness, or None if the run decided nothing."""
    report = verify.check(problem, steps, [claim, towards] if towards else [claim])
    if not all_held(report, but=towards):
        return None
    return report[id_of(towards or claim)].tightness or 0.0


def all_held(report, but=None):
    """Assert that nothing speaks against the claims of a run, and say whether it decided every one."""
    if report.partial:  # `verify.check` caught a Ctrl-C that was meant for pytest.
        raise KeyboardInterrupt
    results = [result for result in report if result.claim.id != id_of(but)]
    for result in results:
        verify.assert_holds(result)
        assert (result.tightness or 0) <= 1, f"It held with a tightness above 1: {result}"
    return {result.verdict for result in results} == {"held"}


def search(strategy, score, *, name, examples=32):
    """Call `score` on drawn examples, steering it upwards. It gives None for one that misses the premises.

    `examples` grows with the profile, whose own number is 100 by default. Hypothesis draws the first half, and at
    least 10, at random. It spends the rest on climbing from the best of them.
    """
    examples = examples * settings().max_examples // 100
    # Explaining a failure is slow, and only points at lines of the checker.
    phases = set(settings().phases) - {Phase.explain}
    met = []

    @settings(max_examples=examples, phases=phases)
    @given(strategy)
    def run(example):
        # An example without a score ranks below all that have one.
        if (value := score(example)) is not None:
            met.append(value)
            target(value)

    # Hypothesis takes a fixed seed from the source of `run`, which would give every test the same examples.
    (seed(name)(run) if settings().derandomize else run)()
    least = max(1, LEAST_SHARE * examples)
    assert len(met) >= least, f"Too few examples met the premises of {name}: {len(met)}, and it takes {least:g}."


def id_of(claim):
    return getattr(claim, "id", claim)


def assert_proved(claim):
    """The claim, in real variables, is true on its whole domain."""
    (result,) = verify.run([claim])
    verify.assert_holds(result)
    assert result.verdict == "proved", f"It is not proved: {result}"


def assert_refuted(claim):
    """The claim is false, and the certificates of its counterexamples replay."""
    (result,) = verify.run([claim])
    with suppress(AssertionError):
        verify.assert_holds(result)
    assert result.verdict == "refuted", f"It is not refuted: {result}"
    assert all(verify.replay(each.certificate).confirmed for each in result.violations), f"It is rejected: {result}"
