import ctypes
import math

import mpmath
import numpy as np
import pytest

from simulations.engines.compiled import elementary
from simulations.engines.compiled.engine import routine
from simulations.engines.program import Instruction, Program

mp = mpmath.MPContext()
mp.prec = 100
random = np.random.default_rng(0)

FLOATS = np.finfo(float)
EDGES = np.array(
    [
        *(FLOATS.smallest_subnormal, FLOATS.smallest_normal, 2.0**-53, 1, 2, 27.2, 37.5, 40),
        *(math.log(2) / 2, 0.25, 0.5, 0.75, 1.5),
        *(math.log(FLOATS.max), -math.log(FLOATS.smallest_normal), 744.44, 745.1332191019411, 745.2, 2.0**1023),
    ]
)
SIZES = np.concatenate(
    [
        np.ldexp(random.uniform(1, 2, 1049), np.arange(-1074, 1024, 2)),  # from end to end of the floats
        *(random.uniform(0, end, 400) for end in (0.5, 1, 3, 30, 750)),
        *(EDGES, np.nextafter(EDGES, 0), np.nextafter(EDGES, np.inf), [FLOATS.max]),
    ]
)
POINTS = np.concatenate([SIZES, -SIZES])

# The reference, the domain, and the largest error in units in the last place.
FUNCTIONS = {
    "exp": (lambda x: mp.exp(min(max(x, -800), 800)), POINTS, 1),
    "decay": (lambda x: mp.exp(max(-abs(x), -800)), POINTS, 1),
    "log": (mp.log, POINTS[POINTS > 0], 1.5),
    "log1p": (mp.log1p, POINTS[POINTS > -1], 1.5),
    "log1p_small": (mp.log1p, POINTS[(POINTS >= 0) & (POINTS <= 1)], 1.5),
    "log1p_ratio": (lambda x: mp.log1p(x) / x, POINTS[(POINTS > 0) & (POINTS <= 1)], 1.5),
    "expm1": (lambda x: mp.expm1(min(max(x, -800), 800)), POINTS, 2),
    "tanh": (lambda x: mp.tanh(min(max(x, -800), 800)), POINTS, 3),
    "erfc": (lambda x: mp.erfc(min(max(x, -30), 30)), POINTS, 5),
}


@pytest.fixture
def compute(monkeypatch):
    monkeypatch.setitem(elementary.OPERATIONS, "log1p_ratio", elementary.log1p_ratio)

    def evaluate(name, x):
        function = routine.__wrapped__(Program((Instruction("z"), Instruction(name, (0,))), results=(1, 0)))
        # 56 floats take each of the routine's three loops.
        values = np.resize(np.array(x, float), len(x) // 64 * 64 + 120)
        given, echo = values.copy(), np.empty_like(values)
        function.ctypes(*(a.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for a in (values, echo)), len(values))
        np.testing.assert_array_equal(echo, given)
        return values[: len(x)]

    return evaluate


def ulps(value, true):
    nearest = float(true)
    if math.isinf(nearest):
        return 0 if value == nearest else math.inf
    return float(abs(value - true) / math.ulp(nearest))


@pytest.mark.sampled(every=6)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_against_mpmath_over_the_whole_range(compute, monkeypatch, name):
    reference, points, bound = FUNCTIONS[name]
    exact = [reference(mp.mpf(x)) for x in points]
    assert np.max(list(map(ulps, compute(name, points), exact))) <= bound
    # As on a processor that cannot fuse a multiplication with an addition.
    monkeypatch.setattr(elementary, "fma", lambda a, b, c: a * b + c)
    assert np.max(list(map(ulps, compute(name, points), exact))) <= bound + 0.5


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("exp", {0: 1, -math.inf: 0, math.inf: math.inf}),
        ("decay", {0: 1, -math.inf: 0, math.inf: 0}),
        ("expm1", {0: 0, -math.inf: -1, math.inf: math.inf}),
        ("log", {1: 0, 0: -math.inf, -1e-320: math.nan, -1: math.nan, -math.inf: math.nan, math.inf: math.inf}),
        ("log1p", {0: 0, -1: -math.inf, -2: math.nan, -math.inf: math.nan, math.inf: math.inf}),
        ("log1p_small", {0: 0}),
        ("log1p_ratio", {0: 1}),
        ("tanh", {0: 0, -math.inf: -1, math.inf: 1}),
        ("erfc", {-math.inf: 2, math.inf: 0}),
    ],
)
def test_special_values(compute, name, cases):
    np.testing.assert_array_equal(compute(name, [*cases, math.nan, -math.nan]), [*cases.values(), math.nan, math.nan])
