"""The quantities that the paper adds to those of any run: its margins, and the thresholds of its stable phase."""

from sympy import Expr, Min, exp, log

from bounds.descent import definitions
from bounds.descent import vocabulary as of_any_run
from bounds.descent.definitions import x_i
from bounds.descent.vocabulary import L, beta, eta, gamma, kappa, n, r, rho, stepsize, t
from bounds.symbols.operators import first, sample_mean
from bounds.symbols.quantity import Constant, Defined, Quantity, published
from bounds.symbols.symbolic import at_sample, inner

overlap = Constant("overlap", r"\langle x_2, \bar{x} \rangle", "x₂ times the mean of the two points")
Z = Defined("Z", gamma**2 * eta * t, "Z", "the time, scaled by the stepsize and the squared margin")

# Margins

D = Defined("D", -log(2 * n * exp(kappa) * L), "D", "how far the risk lies below 1/(2n e^κ)")
k1 = Defined("k1", 1 + (4 * rho**2 + 2 * beta) * stepsize, "k_1", "a constant of the potential Φ")
Phi = Defined("Phi", log(D) - k1 / D, r"\Phi(L)", "the potential of the modified margin")
margin_a = Defined("margin_a", -log(L) / r, r"\gamma^a", "the smoothed margin")
margin_b = Defined("margin_b", D / r, r"\gamma^b", "the auxiliary margin")
margin_c = Defined("margin_c", exp(Phi) / r, r"\gamma^c", "the modified margin")

# The thresholds of the stable phase

threshold_S4 = Defined(
    "threshold_S4",
    1 / (stepsize * (2 * rho**2 + beta)),
    r"L_{\mathrm{S4}}",
    "the threshold of S4, which is condition (4) of Cai et al.",
)
threshold_S5 = Defined(
    "threshold_S5",
    Min(1 / (2 * n * exp(kappa + 2)), 1 / (stepsize * (4 * rho**2 + 2 * beta)), evaluate=False),
    r"L_{\mathrm{S5}}",
    "the threshold of S5, which is condition (5) of Cai et al.",
)
s = Defined("s", first(L <= threshold_S5, t), "s", "the first step that meets S5")
k = Defined("k", t - s, "k", "the steps since s")


def at_s(quantity: Quantity) -> Expr:
    """A quantity's value at the first step that meets S5."""
    latex = "{" + quantity.latex + "}_s"
    return Defined(f"{quantity.name}_s", first(L <= threshold_S5, quantity), latex, f"{quantity.meaning}, at step s")


L_s, r_s, margin_c_s = at_s(L), at_s(r), at_s(margin_c)

QUANTITIES = of_any_run.QUANTITIES | published(globals())
"""The whole vocabulary, by name."""

x_1, x_2 = (Defined(f"x_{number}", at_sample(x_i, number), f"x_{number}") for number in (1, 2))
MEANINGS = {**definitions.MEANINGS, overlap: sample_mean(inner(x_i, x_2))}
"""The definition of each measured quantity."""
