from fractions import Fraction

import numpy as np
import pytest
import sympy

from bounds.errors import InputError
from simulations.data.built_in import NAMES, builtin, digits, separable, two_point, xor
from simulations.data.dataset import Dataset
from simulations.data.margin import normalised


def largest_square(data):
    rows = data.exact or [map(Fraction, row) for row in data.x.tolist()]
    return max(sum(x * x for x in row) for row in rows)


@pytest.mark.parametrize("name", NAMES)
def test_every_norm_is_at_most_one_exactly(name):
    assert 0.8 < largest_square(builtin(name)) <= 1


def test_the_default_two_point_data_are_rational():
    assert builtin("two-point").exact == sympy.S((("25/313", "312/313"), ("25/313", "-156/313")))


def test_the_digits_are_those_that_scikit_learn_loads():
    from sklearn.datasets import load_digits

    x, digit = load_digits(return_X_y=True)
    data, chosen = digits(3, 8), np.isin(digit, (3, 8))
    np.testing.assert_allclose(data.x / data.x.max() * 16, x[chosen], rtol=1e-14)
    assert ((data.y == 1) == (digit[chosen] == 3)).all()


def test_digits():
    data = builtin("digits-3v8")
    assert (data.n, data.d, (data.y == 1).sum()) == (357, 64, 183)
    assert (digits(8, 3).y == -data.y).all()


def test_the_seed_decides_the_separable_data():
    assert (builtin("separable", 1).x == builtin("separable", 1).x).all()
    assert (builtin("separable", 1).x != builtin("separable", 2).x).any()


@pytest.mark.parametrize("size", [1, 3, 1e200, 1e307])
def test_normalising_leaves_room(size):
    x = np.random.default_rng(0).standard_normal((50, 7))
    raw = Dataset("sphere", size * (x / np.linalg.norm(x, axis=1, keepdims=True)), np.ones(50))
    data = normalised(raw)
    assert 1 - 1e-10 < largest_square(data) <= 1
    assert (data.x == raw.x * data.scale).all()
    assert f"{data.scale:.12g}" in data.notes[-1]
    assert normalised(data) is data


def test_normalising_scales_exact_coordinates():
    data = normalised(Dataset("root", [[2**0.5, 1]], [1], exact=((sympy.sqrt(2), sympy.S.One),)))
    assert 1 - 1e-10 < largest_square(data) <= 1
    assert np.allclose(np.array(data.exact, dtype=float), data.x, rtol=1e-15, atol=0)


def test_xor_is_labelled_by_the_product():
    assert {(a * b, y) for (a, b), y in zip(xor().x, xor().y, strict=True)} == {(1, 1), (-1, -1)}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: builtin("fig4"), "Did you mean fig-4"),
        (lambda: builtin("digits-3v3"), "different digits"),
        (lambda: two_point(1), "between 0 and 1"),
        (lambda: separable(0, 2, 0.1), "n ≥ 1"),
    ],
)
def test_bad_arguments(make, words):
    with pytest.raises(InputError, match=words):
        make()
