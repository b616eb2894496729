"""Elementary functions on vectors, without branches or tables, over the whole float range.

Each polynomial is `mpmath.chebyfit` of the function named beside it, lowest power first.
"""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from functools import partial

from simulations.engines.compiled.vector import Vector, fma, from_libm, maximum, minimum, where

# (e^r − 1 − r)/r² for |r| ≤ (log 2)/2
EXP = (
    *(0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136, 0.0013888888888883748),
    *(0.00019841269874820627, 2.4801587325547743e-05, 2.7557255400206422e-06, 2.75572736431103e-07),
    *(2.5105217004720745e-08, 2.0914686968086876e-09),
)
# (2 atanh(s)/s − 2)/s² as a function of s², for |s| ≤ 1/3
ATANH = (
    *(0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864, 0.18181789436132859),
    *(0.15385570064958623, 0.13314144209654935, 0.12001072809590713, 0.08800738486144674, 0.1616404561194353),
)
# (1 + 2x) exp(x²) erfc(x) − 1 as a function of (x − 4)/(x + 4), for 0 ≤ x ≤ 28
ERFC = (
    *(0.2329951186255525, -0.1396211168405629, 0.01537965210262074, 0.06809705425473732, -0.10103906603635213),
    *(0.09373283499679412, -0.06633036581152939, 0.03716751556249286, -0.016197734059115006, 0.005031969755895426),
    *(-0.00075777334141333, -0.00019925550755614952, 0.000150622243948303, -2.4403169244974074e-05),
    *(-1.1224789135154701e-05, 5.7178872846321855e-06, 3.0135049944875397e-07, -8.351619688696847e-07),
    *(6.270727157198311e-08, 1.1534943745754157e-07, -7.71541861441783e-09, -1.3670989863347383e-08),
    -1.8206098680308682e-09,
)
# The high part ends in zero bits, so that its product with an exponent is exact.
LOG2_HIGH, LOG2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding it rounds to a whole number k, and leaves k plus twice the exponent bias in the lowest bits.
ROUNDER = 1.5 * 2.0**52 + 2 * 1023
UNDERFLOW, OVERFLOW = -745.2, 710.0


def _bits(x: float) -> int:
    return int(struct.unpack("q", struct.pack("d", x))[0])


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """A polynomial's value, by Estrin's scheme.

    Its chain of dependent operations is short, and small problems wait on that chain at every step.
    """
    terms = [x.like(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        terms = [fma(terms[i + 1], x, terms[i]) if i + 1 < len(terms) else terms[i] for i in range(0, len(terms), 2)]
        x = x * x
    return terms[0]


def _reduce(x: Vector) -> tuple[Vector, Vector]:
    """The range reduction e^x = 2^k (1 + p), as p and the bits of k + ROUNDER."""
    rounded = fma(x, 1 / math.log(2), ROUNDER)
    k = rounded - ROUNDER
    r = fma(k, -LOG2_LOW, fma(k, -LOG2_HIGH, x))
    return fma(r * r, _polynomial(r, EXP), r), rounded.bits()


def exp_below_overflow(x: Vector) -> Vector:
    """e^x for x ≤ OVERFLOW."""
    vanishes = x < UNDERFLOW  # Set aside, as arithmetic that underflows is many times slower.
    p, k = _reduce(where(vanishes, 0.0, x))
    # Two factors, as 2^k alone can lie outside the normal range.
    first, second = ((k >> 1) << 52).floats(), ((k - (k >> 1)) << 52).floats()
    return where(vanishes, 0.0, fma(p, first, first) * second)


def exp(x: Vector) -> Vector:
    return exp_below_overflow(minimum(x, OVERFLOW))


def decay(x: Vector) -> Vector:
    """e^(−|x|)."""
    return exp_below_overflow(-abs(x))


def expm1(x: Vector) -> Vector:
    p, k = _reduce(maximum(minimum(x, OVERFLOW), -40.0))
    half = ((k - 1024) << 52).floats()  # 2^(k − 1)
    return where(half.equals(0.5), p, 2.0 * fma(p, half, half - 0.5))


def tanh(x: Vector) -> Vector:
    e = expm1(-2.0 * abs(x))
    return (e / (e + 2.0)).intrinsic("copysign", x)


def _atanh_tail(s: Vector) -> Vector:
    """2 atanh(s)/s − 2."""
    square = fma(s, s, 2.0**-100)  # Too little to change the result, and enough to keep its powers from underflowing.
    return square * _polynomial(square, ATANH)


def log1p_small(f: Vector) -> Vector:
    """log(1 + f) for −1/2 ≤ f ≤ 1, as 2 atanh(s) with s = f/(2 + f)."""
    s = f / (2.0 + f)
    return fma(s, _atanh_tail(s) - f, f)


def log1p_ratio(f: Vector) -> Vector:
    """log(1 + f)/f for 0 ≤ f ≤ 1, which is 1 at 0."""
    inverse = 1.0 / (2.0 + f)
    return fma(_atanh_tail(f * inverse) - f, inverse, 1.0)


def _exponent(u: Vector) -> tuple[Vector, Vector]:
    """The k that puts u/2^k in [3/4, 3/2): as a float, and as what it adds to the bits of a float."""
    biased = (u.bits() + (_bits(1.0) - _bits(0.75))) >> 52
    return (biased | _bits(2.0**52)).floats() - (2.0**52 + 1023), (biased - 1023) << 52


def _logarithm(u: Vector, k: Vector, f: Vector) -> Vector:
    """log u, where u = 2^k (1 + f)."""
    regular = fma(k, LOG2_HIGH, fma(k, LOG2_LOW, log1p_small(f)))
    return where(u > 0.0, where(u < math.inf, regular, u), where(u.equals(0.0), -math.inf, math.nan))


def log(x: Vector) -> Vector:
    subnormal = x < 2.0**-1022
    u = x * where(subnormal, 2.0**52, 1.0)
    k, shift = _exponent(u)
    return _logarithm(u, where(subnormal, k - 52.0, k), (u.bits() - shift).floats() - 1.0)


def log1p(x: Vector) -> Vector:
    u = 1.0 + x
    k, shift = _exponent(u)
    # x/2^k + (2^−k − 1) keeps the digits of x that u has lost. 2^−k is built from 4, to stay in the normal range.
    return _logarithm(u, k, (x.bits() - shift).floats() + fma((_bits(4.0) - shift).floats(), 0.25, -1.0))


def erfc(x: Vector) -> Vector:
    a = minimum(abs(x), 28.0)
    scaled = (1.0 + _polynomial((a - 4.0) / (a + 4.0), ERFC)) / fma(a, 2.0, 1.0)
    # exp would magnify the rounding of a², so square a's first 20 bits, which is exact, and correct for the rest.
    high = (a.bits() & -(1 << 33)).floats()
    rest = (high - a) * (high + a)
    correction = rest * _polynomial(rest, [1 / math.factorial(k) for k in range(1, 6)])
    tail = fma(scaled, correction, scaled) * exp_below_overflow(-high * high)
    return where(x < 0.0, 2.0 - tail, tail)


# What a `Program` may ask for.
OPERATIONS: dict[str, Callable[..., Vector]] = {
    **{f.__name__: f for f in (decay, erfc, exp, expm1, log, log1p, log1p_small, maximum, tanh, where)},
    **{name: partial(from_libm, name) for name in ("atan", "cos", "erf", "pow", "sin")},
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "abs": abs,
    "add": operator.add,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "not_equal": lambda a, b: ~a.equals(b),
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_not": operator.invert,
}
