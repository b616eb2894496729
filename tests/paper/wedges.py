"""The one strategy that this suite adds to `verify.strategies`, whose data seldom make the risk oscillate."""

import numpy as np
from hypothesis import strategies as st

import verify


@st.composite
def wedges(draw, least, most):
    """Two to four points whose margin γ is a multiple of 1/16, from `least` to `most`.

    The products y·x lie at distance γ along the first axis, and unevenly on both sides of it. If γ is small, a large
    step for one side overshoots for the other.
    """
    gamma = draw(st.integers(round(16 * least), round(16 * most))) / 16
    heights = [15, -draw(st.integers(6, 12)), *draw(st.lists(st.integers(-15, 15), max_size=2))]
    y = np.array([draw(st.sampled_from([1, -1])) for _ in heights])
    signed = np.array([[gamma, height / 16 * np.sqrt(1 - gamma**2)] for height in heights])
    return verify.Dataset("drawn-wedge", y[:, None] * signed, y)
