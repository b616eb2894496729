"""The problems that several files of this suite draw, and the claims that steer towards a threshold."""

import numpy as np
from hypothesis import strategies as st

import verify
from verify.strategies import activations, datasets, problems, stepsizes, widths
from verify.vocabulary import S4, S5, L, threshold_S4, threshold_S5


@st.composite
def wedges(draw, least, most):
    """Two to four points whose margin γ is a multiple of 1/16, from `least` to `most`.

    The products y·x lie at distance γ along the first axis, and unevenly on both sides of it. If γ is small, a large
    step for one side overshoots for the other. The data of `verify.strategies` seldom do that.
    """
    gamma = draw(st.integers(round(16 * least), round(16 * most))) / 16
    heights = [15, -draw(st.integers(6, 12)), *draw(st.lists(st.integers(-15, 15), max_size=2))]
    y = np.array([draw(st.sampled_from([1, -1])) for _ in heights])
    signed = np.array([[gamma, height / 16 * np.sqrt(1 - gamma**2)] for height in heights])
    return verify.Dataset("drawn-wedge", y[:, None] * signed, y)


LEAKY = activations(leaky=True)

# Up to 8 points, separable or not, any built-in activation, up to 6 neurons, and η̃ from 0.001 to 10⁶.
ANY = problems()
# Margins down to 0.01, and η̃ from 0.001 to 10⁶.
SEPARABLE = problems(data=datasets(separable=True), activation=LEAKY)
# Steps that are large enough for Z = γ²ηt to pass 1.
LARGE_STEPS = problems(data=datasets(separable=True), activation=LEAKY, stepsize=stepsizes(1, 1e6))
# A narrow margin and large steps make the risk rise and fall.
OSCILLATING = problems(data=wedges(1 / 16, 1 / 4), activation=LEAKY, stepsize=stepsizes(100, 1e6))
# The risk rises and falls for a while, and then settles.
SETTLING = problems(data=wedges(1 / 8, 1 / 4), activation=LEAKY, stepsize=stepsizes(1e3, 1e6))
# γᶜ shrinks like exp(−η̃), so a bound with γᶜ in it is tight only for gentle steps. They need easy data.
GENTLE = problems(
    data=datasets(separable=True, margin=0.7, max_points=2),
    activation=LEAKY,
    width=widths(2),
    stepsize=stepsizes(1, 30),
)

# These only steer. They are tight when the risk lies just below a threshold.
JUST_BELOW_S4 = verify.Claim("just-below-S4", given=[S4], then=L <= threshold_S4)
JUST_BELOW_S5 = verify.Claim("just-below-S5", given=[S5], then=L <= threshold_S5)
