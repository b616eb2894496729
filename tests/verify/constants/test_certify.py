from fractions import Fraction

import mpmath
import pytest
import sympy

from bounds.activations import ACTIVATIONS, SOFTPLUS, leaky
from verify import Constants, InputError, activation, certify
from verify.constants import unproved

mp = mpmath.mp.clone()
mp.dps = 40


def softplus(z):
    return mp.log1p(mp.exp(z))


def mish(z):
    return z * mp.tanh(softplus(z))


BASES = {"gelu": lambda z: z * mp.ncdf(z), "softplus": softplus, "silu": lambda z: z * mp.sigmoid(z)}
SMOOTH = {
    **BASES,
    **{f"leaky-{name}": lambda z, base=base: z / 2 + base(z) / 8 for name, base in BASES.items()},
    "sigmoid": mp.sigmoid,
    "tanh": mp.tanh,
    "leaky-sigmoid": lambda z: (z + mp.sigmoid(z)) / 2,
    "leaky-tanh": lambda z: (z + mp.tanh(z)) / 2,
    "z*tanh(softplus(z))": mish,
    "z/2 + z*tanh(softplus(z))/8": lambda z: z / 2 + mish(z) / 8,
    "-z/2 - tanh(z)/4": lambda z: -z / 2 - mp.tanh(z) / 4,
}


def greatest(f):
    """By a grid and ternary search. At |z| = 100 each of these functions is within 1e-30 of its limit."""
    top = max((mp.mpf(k) / 4 for k in range(-20, 21)), key=f)
    low, high = top - 0.25, top + 0.25
    for _ in range(55):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (left, high) if f(left) < f(right) else (low, right)
    return Fraction(str(max(f(z) for z in (low, top, mp.mpf(-100), mp.mpf(100)))))


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("name", SMOOTH)
def test_the_enclosures_hold_independent_values(name):
    phi, found, noise = SMOOTH[name], certify(name), Fraction(1, 10**18)
    expected = {
        "alpha": -greatest(lambda z: -mp.diff(phi, z) * mp.sign(mp.diff(phi, 1))),
        "slope": greatest(lambda z: abs(mp.diff(phi, z))),
        "beta": greatest(lambda z: abs(mp.diff(phi, z, 2))),
        "kappa": greatest(lambda z: abs(phi(z) - z * mp.diff(phi, z))),
    }
    assert found.alpha.exists is (expected["alpha"] > noise)
    for constant in list(expected)[not found.alpha.exists :]:
        enclosure = found.enclosures[constant]
        assert enclosure.low - noise <= expected[constant] <= enclosure.high + noise
        assert enclosure.high - enclosure.low <= enclosure.high / 10**6
        safe = enclosure.low if constant == "alpha" else enclosure.high
        assert getattr(found.constants, constant) == sympy.Rational(safe)


@pytest.mark.parametrize(
    ("formula", "constants", "failing"),
    [
        ("linear", (1, 1, 0, 0), ""),
        ("huber", (None, 1, 1, "1/2"), "2A"),
        ("leaky-huber", ("1/2", "5/8", "1/8", "1/16"), ""),
        ("max(z, 0)", (None, 1, None, 0), "1B 2A 2B"),
        ("max(z, z/100)", ("1/100", 1, None, 0), "1B 2B"),
        ("abs(z)", (None, 1, None, 0), "1B 2A 2B"),
        ("z if z > 0 else exp(z) - 1", (None, 1, 1, 1), "2A"),
        ("z*max(0, min(6, z + 3))/6", (None, "3/2", None, "3/2"), "1B 2A 2B"),
        ("z + sin(z)/2", ("1/2", "3/2", "1/2", None), "1C 2A 2C"),
        ("z + sin(z)^2", (None, 2, 2, None), "1C 2A 2C"),
        ("z^2", (None, None, 2, None), "1A 1C 2A 2C"),
        ("sqrt(abs(z))", (None, None, None, None), "1A 1B 1C 2A 2B 2C"),
        ("3", (None, 0, 0, 3), "2A"),
        ("0.99999999*z", ("0.99999999", "0.99999999", 0, 0), ""),
        ("-1.00000001*z", ("1.00000001", "1.00000001", 0, 0), "2A"),
    ],
)
def test_exact_constants_and_the_premises_that_fail(formula, constants, failing):
    found = certify(formula)
    assert found.constants == Constants(*(value and sympy.Rational(value) for value in constants))
    assert found.premises == {name: name not in failing for name in found.premises}


@pytest.mark.parametrize(
    ("formula", "constant", "where"),
    [
        ("z*tanh(softplus(z))", "kappa", "at z ≈ -2.25638"),
        ("softplus", "slope", "as z → +∞"),
        ("softplus", "kappa", "at z = 0"),
        ("huber", "beta", "for 0 < z < 1"),
        ("z + 1e-30*atan(z)", "slope", "at z = 0"),
        ("z + sin(z)/2", "alpha", "at z = -pi and at z = pi"),
        ("max(z, 0)", "beta", "φ′ is not continuous at z = 0"),
    ],
)
def test_it_says_where_a_constant_is_attained(formula, constant, where):
    assert certify(formula).enclosures[constant].where == where


def test_a_spike_far_from_every_sample_is_not_missed():
    slope = certify("z + atan(100*(z - 20.1))/100").slope
    assert slope.low <= 2 <= slope.high


def test_a_slope_just_above_1_is_not_taken_for_1():
    assert certify("z + 1e-30*atan(z)").premises["2A"] is not True


def test_a_join_with_no_closed_form_certifies_nothing():
    found = certify("max(z, exp(-z))")
    assert found.constants == Constants(None, None, None, None)
    assert set(found.premises.values()) == {None}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("1 if z > 0 else 0", "jumps at z = 0"),
        ("z if z != 1 else 2", "jumps at z = 1"),
        ("z if z < 1 else z + 1e-30", "jumps at z = 1"),
        ("z/z", "undefined at z = 0"),
        ("z*x", "Unknown name 'x'"),
        (leaky(SOFTPLUS, sympy.Symbol("c", real=True)), "Give a value to c"),
    ],
)
def test_what_is_not_an_activation_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        certify(given)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("phi", ACTIVATIONS.values(), ids=ACTIVATIONS)
def test_no_built_in_constant_is_assumed(phi):
    assert not any(unproved(phi, constants) for constants in (phi.sharp, phi.paper) if constants)


def test_a_stated_constant_that_is_wrong_stays_unproved():
    stated = Constants(alpha="0.1", slope="0.999999999", beta="0.25", kappa="0.693147")
    assert unproved(SOFTPLUS, stated) == {"alpha", "slope", "kappa"}
    assert unproved(activation("max(z, 0)"), Constants(None, 1, 1000, 0)) == {"beta"}
