"""Claims whose truth is known by construction. The prover may give up, but must never give the wrong verdict."""

import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bounds.claim import Claim, Split, Substitute
from bounds.formula import parse
from verify.prover.prove import judge, prove

EXAMPLES, SECONDS = 12, 1.0

# Each is zero at u = 0, and positive at every other real u.
WELLS = [
    "u**2",
    "abs(u)",
    "exp(u) - 1 - u",
    "log(1 + u**2)",
    "u*atan(u)",
    "u*erf(u)",
    "u*tanh(u)",
    "sqrt(1 + u**2) - 1",
    "softplus(u) - log(2) - u/2",
    "u**2/2 + cos(u) - 1",
    "cosh(u) - 1",
    "log2(1 + u**2)",
]
# Each rises strictly, through zero at u = 0.
RAMPS = ["u", "u**3 + u", "exp(u) - 1", "atan(u)", "erf(u)", "softplus(u) - log(2)", "u + sin(u)/2"]
RAMPS += ["sinh(u)", "asin(u/sqrt(1 + u**2))"]
# Each is positive for x ≥ 2, and tends to zero.
FADING = ["1/x", "log(x)/x", "x*exp(-x)", "softplus(-x)", "pi/2 - atan(x)", "sqrt(x + 1) - sqrt(x)", "log(1 + 1/x)"]

centres = st.sampled_from(["0", "1", "-2", "1/3", "7/10", "-5/7"])
weights = st.sampled_from(["1", "3", "(1 + y**2)", "exp(x)"])


def at(shape, centre):
    return "(" + re.sub(r"\bu\b", f"(x - ({centre}))", shape) + ")"


wells = st.builds(lambda w, shape, c: f"{w}*{at(shape, c)}", weights, st.sampled_from(WELLS), centres)
ramps = st.builds(lambda shape, c: (at(shape, c), c), st.sampled_from(RAMPS), centres)
fading = st.sampled_from(FADING)

FALSE = {
    "by 1e-30": wells.map(lambda well: (f"1e-30 <= {well}", [])),
    "at one inner point": wells.map(lambda well: (f"0 < {well}", [])),
    "on a sliver": st.builds(
        lambda shape, c: (f"0 <= {at(shape, c)} - max(0, 1 - 1e20*abs(x - ({c}) - 1e-9))", []),
        st.sampled_from(WELLS),
        centres,
    ),
    "on a smooth sliver": st.builds(
        lambda shape, c: (f"2*exp(-1e24*(x - ({c}))**2) <= 1 + {at(shape, c)}", []), st.sampled_from(WELLS), centres
    ),
    "beyond 1e50": fading.map(lambda f: (f"{f} >= (x - 1e50)/1e60", ["x >= 2"]))
    | st.sampled_from(["log(x) <= 116", "x**2 <= 1e51*x + 1", "log(log(x)) <= 5", "1e-51*x <= 2 + sin(x)"]).map(
        lambda statement: (statement, ["x >= 2"])
    ),
    "at an endpoint": ramps.map(lambda ramp: (f"0 < {ramp[0]}", [f"x >= {ramp[1]}"]))
    | ramps.map(lambda ramp: (f"{ramp[0]} < 0", [f"-3 < x <= {ramp[1]}"])),
    "just past an endpoint": ramps.map(lambda ramp: (f"0 <= {ramp[0]}", [f"x > {ramp[1]} - 1e-30"])),
}
TRUE = {
    "with equality inside": wells.map(lambda well: (f"0 <= {well}", [])),
    "by 1e-30": wells.map(lambda well: (f"-1e-30 < {well}", [])),
    "but for an open end": ramps.map(lambda ramp: (f"0 < {ramp[0]}", [f"x > {ramp[1]}"])),
    "with equality at infinity": fading.map(lambda f: (f"0 < {f}", ["x >= 2"])),
}


def verdicts(claims, forbidden):
    seen = Counter()

    @settings(max_examples=EXAMPLES)
    @given(claims)
    def judge_each(claim):
        verdict = prove(*claim, timeout=SECONDS).verdict
        assert verdict in {"proved", "refuted", "unresolved"} - {forbidden}
        seen[verdict] += 1

    judge_each()
    return seen


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("how", FALSE)
def test_a_false_claim_is_never_proved(how):
    seen = verdicts(FALSE[how], forbidden="proved")
    assert seen["refuted"] >= seen.total() / 2, seen


@pytest.mark.slow
@pytest.mark.parametrize("how", TRUE)
def test_a_true_claim_is_never_refuted(how):
    seen = verdicts(TRUE[how], forbidden="refuted")
    assert seen["proved"] >= seen.total() / 2, seen


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("sqrt(x**2) <= x", []),
        ("sqrt(x**2*y**2) <= x*y", ["x > 0"]),
        ("(x**2)**(3/2) <= x**3", []),
        ("log(x**2) >= 0", ["x < -1/2"]),
        ("1/x <= 1", ["-1 <= x <= 1", "x != 0"]),
        ("x*y <= x", ["y <= 1"]),
        ("x*y < x", ["y < 1", "x >= 0"]),
        ("y > 0", ["x*y >= 0", "x >= 0"]),
        ("atan(x) + atan(1/x) >= 0", ["x != 0"]),
        ("x**x < 1", ["0 <= x < 1"]),
        ("x > 0", ["x**n > 0", "n == 2"]),
        ("log(1 + exp(-800)) <= 0", []),
        ("0.1 + 0.2 > 0.3", []),
        ("(x if x < 1 else x - 1) > 0", ["x > 0"]),
        ("floor(x) < x", []),
        ("floor(-x) == -floor(x)", []),
        ("ceil(x) == floor(x) + 1", []),
        ("floor(x*y) >= floor(x)*floor(y)", []),
        ("floor(x) <= 0", ["0 <= x <= 1"]),
        ("floor(log2(x)) <= 2", ["0 < x <= 8"]),
        ("n**2 >= n", ["floor(n) == n or n > 0"]),
        ("n**2 >= n", ["floor(2*n) == 2*n"]),
        ("x**n >= 0", ["floor(n) == n", "n >= 1"]),
        ("tan(x) >= 0", ["0 <= x <= 2", "x != pi/2"]),
        ("asin(sin(x)) == x", []),
        ("acos(x) < pi", ["-1 <= x <= 1"]),
        ("s >= 0", ["s**2 == x**2 + 1"]),
        ("x <= 1", ["x*y == y"]),
        ("1/cos(exp(x) - exp(-x)) >= -12", ["x >= 1"]),
        ("2*z**2/3 + 6*x**2 + 9/4 <= 21/4", ["3*z + 3*y**2/2 == 9/2", "z**2/3 + 3*x**2 <= 19/12", "y >= -2", "z <= 2"]),
        ("x >= 0", ["x**3 == y"]),
        ("x <= 2", ["y*x**2 + x == 3", "y >= 0"]),
    ],
)
def test_a_tempting_slip_is_refuted(statement, where):
    assert prove(statement, where).verdict == "refuted"


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("x/x <= 1", []),
        ("exp(log(x)) <= x", []),
        ("x*log(x) >= -1", ["x >= 0"]),
        ("log(x*y) <= log(x) + log(y)", ["x*y > 0"]),
        ("sqrt(x)*sqrt(x) >= x", []),
        ("sin(x)/x <= 1", []),
        ("1/(3*x - 1)**2 > 0", []),
        ("tan(x)**2 >= 0", []),
        ("acos(x) >= 0", []),
        ("floor(log(x)) <= x", []),
        ("(-1)**(n/2) <= 1", ["floor(n) == n"]),
    ],
)
def test_a_claim_that_is_true_only_where_defined_is_reported_as_undefined(statement, where):
    result = prove(statement, where)
    assert result.verdict == "unresolved"
    assert "is undefined" in result.detail


x = parse("x")
HINTS = [
    *(Substitute(x, parse(by)) for by in ("t**2", "exp(t)", "1 + t**2", "y*t", "x + t", "1/t", "sin(t)", "0*t")),
    *(Split(x, parse(point)) for point in ("log(x)", "1/x", "sqrt(-1)", "x")),
]


@pytest.mark.parametrize("hint", HINTS, ids=str)
def test_a_wrong_hint_changes_no_verdict_but_to_unresolved(hint):
    # True for x ≥ 0, which is all that most of the hints reach, and false on a narrow stretch left of −1.
    false = Claim("false", then=parse("x*exp(x) >= -1/e + 1e-30"), hints=[hint])
    assert judge(false, SECONDS).verdict != "proved"
    true = replace(false, then=parse("exp(x) >= 1 + x"))
    assert judge(true, SECONDS).verdict in ("proved", "unresolved")


def test_a_counterexample_is_one_in_exact_arithmetic():
    point = prove("x**3 - 2*x*y + y**2 >= -1e-30", ["x > 0", "y < 1"]).violations[0].certificate["point"]
    a, b = Fraction(point["x"]), Fraction(point["y"])
    assert a > 0
    assert b < 1
    assert a**3 - 2 * a * b + b**2 < Fraction(-1, 10**30)
