"""Intervals against exact fractions, where plain floats give way to exponents."""

import operator
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import arb, ctx

from bounds.arithmetic import Balls, Intervals, Wide

INTERVALS = Intervals()
# Powers of two around each limit: of what is moderate, of products, of normal floats, and of all floats.
POWERS = [0, 0, 0, 3, -60, 249, -249, -251, -481, 511, -512, -540, -970, -1021, -1060, 1020]
TRIALS = 150


@pytest.fixture(autouse=True)
def _active():
    with INTERVALS.active():
        yield


def drawn(random, shape):
    """Points, narrow or wide intervals, of a few sizes and with some zeros, and with or without exponents."""
    powers = random.choice(random.choice(POWERS, random.integers(1, 3)), shape)
    mantissas = random.choice(
        [random.normal(size=shape), random.uniform(0.1, 2, shape), random.choice([1, -0.5], shape)]
    )
    lo = np.ldexp(mantissas, powers) * (random.random(shape) > random.choice([0, 0.3]))
    width = random.choice([0, 1e-12, 2])
    hi = lo + np.abs(lo) * width if width else lo
    k = random.choice([0, -5000, 900, -300, 40], shape) if random.random() < 0.3 else 0
    return Wide.between(lo, hi, k)


def exact(wide):
    """Both ends as arrays of fractions."""
    assert INTERVALS.is_finite(wide).all()
    convert = np.vectorize(lambda end, k: Fraction(end) * Fraction(2) ** int(k), otypes=[object])
    return convert(wide.lo, wide.k), convert(wide.hi, wide.k)


def assert_tightly_encloses(wide, values, scale):
    (lo, hi), least, most = exact(wide), np.minimum.reduce(values), np.maximum.reduce(values)
    assert (lo <= least).all() and (most <= hi).all()
    assert ((least - lo) * 10**14 <= scale).all() and ((hi - most) * 10**14 <= scale).all()


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize("shapes", [[(2, 2), (2, 1)], [(2, 1, 2), (1, 2)]], ids=["by sample", "by neuron"])
def test_each_operation_is_as_tight_at_any_size_as_at_size_one(operation, shapes):
    random, compared = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        a, b = (drawn(random, shape) for shape in shapes)
        if operation is operator.truediv and ((b.lo <= 0) & (b.hi >= 0)).any():
            assert not INTERVALS.is_finite(a / b).all()
            continue
        corners = [operation(x, y) for x, y in product(exact(a), exact(b))]
        assert_tightly_encloses(operation(a, b), corners, np.maximum.reduce(np.abs(corners)))
        compared += 1
    assert compared > TRIALS / 4


def test_sums_and_matrix_products_enclose_those_of_the_ends():
    random = np.random.default_rng(1)
    for _ in range(TRIALS):
        a, b = drawn(random, (2, 3)), drawn(random, (2, 3, 2))
        sizes = np.maximum(*np.abs(exact(a)))
        assert_tightly_encloses(INTERVALS.sum(a), [end.sum(-1) for end in exact(a)], sizes.sum(-1))
        assert_tightly_encloses(INTERVALS.cumsum(a), [end.cumsum(0) for end in exact(a)], sizes.cumsum(0))
        for left, right in ((a, b), (b.mT, a.mT)):
            lo, hi = exact(INTERVALS.matmul(left, right))
            assert all(((lo <= x @ y) & (x @ y <= hi)).all() for x, y in product(exact(left), exact(right)))


def test_a_product_of_matrices_keeps_a_term_that_floats_would_lose():
    lo, hi = exact(INTERVALS.matmul(INTERVALS.array([[1, 1e-300]]), INTERVALS.array([[0], [1e-70]])))
    assert lo <= Fraction(1e-300) * Fraction(1e-70) <= hi


@pytest.mark.parametrize("k", [0, -300, 5000])
def test_an_end_that_is_far_nearer_zero_than_the_other_is_not_lost(k):
    ends = [(-1e-300, 1e300), (-5e-324, 1), (1.7e-162, 1), (3e-20, 1e303), (0, 0), (0, 1e300), (1e300, 1e300)]
    lopsided = [Wide.between(*pair, k) for lo, hi in ends for pair in ((lo, hi), (-hi, -lo))]
    for a, b in product(lopsided, repeat=2):
        for x, y in product(exact(a), exact(b)):
            for wide, true in ((a + b, x + y), (a * b, x * y), (INTERVALS.hull(a, b), x), (a.normalised(), x)):
                lo, hi = exact(wide)
                assert lo <= true <= hi
            truth = INTERVALS.less_equal(a, b)
            assert not (truth.no if x <= y else truth.yes)


def test_comparisons_are_never_wrong_and_are_decided_between_points():
    random = np.random.default_rng(2)
    for _ in range(TRIALS):
        a, b = drawn(random, (4,)), drawn(random, (4,))
        truth, (a_lo, a_hi), (b_lo, b_hi) = INTERVALS.less_equal(a, b), exact(a), exact(b)
        assert (a_hi <= b_lo)[truth.yes].all() and (a_lo > b_hi)[truth.no].all()
        assert not (truth.unknown & (a_lo == a_hi) & (b_lo == b_hi)).any()


def test_two_enclosures_of_a_number_meet_in_the_narrower():
    random = np.random.default_rng(3)
    for _ in range(TRIALS):
        narrow, other = drawn(random, (4,)), abs(drawn(random, (4,)))
        wide = INTERVALS.hull(narrow - other, narrow + other)
        for both in (narrow & wide, wide & narrow, narrow & INTERVALS.undefined()):
            assert_tightly_encloses(both, exact(narrow), np.maximum(*np.abs(exact(narrow))))


@pytest.mark.parametrize(
    "name", ["exp", "log", "log1p", "expm1", "softplus", "sigmoid", "sqrt", "tanh", "atan", "erf", "sin", "cos"]
)
def test_a_function_encloses_its_values_at_the_ends(name):
    random, balls, compared = np.random.default_rng(4), Balls(200), 0
    far = INTERVALS.array([-599.0, -601, -709.9, -744, -746, -1e4, -1e15, 0.5, 710])
    for x in (far, *(drawn(random, (4,)) for _ in range(TRIALS // 3))):
        wide = INTERVALS.apply(name, x)
        with balls.active(), ctx.workprec(200):
            lo, hi, *ends = (
                np.array([arb(end) * arb(2) ** int(k) for end, k in np.broadcast(part, each.k)])
                for each in (wide, x)
                for part in (each.lo, each.hi)
            )
            for true in (balls.apply(name, end) for end in ends):
                assert not any(true < lo) and not any(true > hi)
        compared += INTERVALS.is_finite(wide).sum()
    assert compared > 50
