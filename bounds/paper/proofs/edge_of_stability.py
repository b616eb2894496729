"""The proofs of Appendix B: the weights are compared with u = u₁ + u₂, and the mean risk falls (Theorem 3.2)."""

from dataclasses import replace
from typing import Any

from sympy import exp, log, symbols

from bounds.activations import Constants
from bounds.claim import Premise, chain, equal
from bounds.descent.definitions import a_j, comparator, direction, grad_f, grad_L, loss_i, sigma_i, w, x_i, z_ij
from bounds.descent.vocabulary import L, align, alpha, eta, gamma, grad_norm, kappa, m, mean_L, q_i, r, r_0, t, y
from bounds.paper.claims.edge_of_stability import I1, MEAN_RISK_BOUND, SETTING, U, any_T, distance
from bounds.paper.claims.transition import align_0
from bounds.paper.derivations.edge_of_stability import squared_distance
from bounds.paper.premises import LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, SEPARABLE, STARTED, STRICT
from bounds.paper.scenarios import witness
from bounds.paper.vocabulary import Z
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import loss
from bounds.symbols.operators import change, sample_mean, total
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import block, d_phi, inner, neuron_mean, norm, phi

d_loss_i = Defined("d_loss_i", -sigma_i, r"\ell'(q_i)", "the slope of the loss at the margin of a sample")

# The comparator at T = t, as Theorem B.3 has it

u_1 = Defined("u_1", (log(Z) + kappa) / (alpha * gamma) * comparator, "u_1", "the paper's (17)")
u_2 = Defined("u_2", eta / (2 * gamma) * comparator, "u_2", "the paper's (18)")
u = Defined("u", u_1 + u_2, "u", "the comparator")
distance_0 = Defined("distance_0", squared_distance(U, r_0, align_0), r"\|w_0 - u\|^2")
FLOOR = Premise("Z-floor", Z >= exp(-kappa))

# The comparator for any T, which stays put while t moves

Z_T = Defined("Z_T", gamma**2 * eta * any_T, "Z_T")
U_1 = (log(Z_T) + kappa) / (alpha * gamma)
u_1T = Defined("u_1T", U_1 * comparator, "u_{1,T}", "the paper's (17)")
u_1j = Defined("u_1j", a_j * U_1 * direction, "u_1^{(j)}", "neuron j's part of u₁")
moved = Defined("moved", change(r**2) - 2 * (U_1 + eta / (2 * gamma)) * change(align), r"\Delta\|w_t - u_T\|^2")
ANY_T = Premise("T>=1", any_T >= 1)
FLOOR_T = Premise("Z-floor", Z_T >= exp(-kappa))


LOWERED = replace(
    witness("lowered", [1], "0.25", 1, "At w = 0 the margin and the error are −2, so L > 2. And 0 < u₁ < 0.7."),
    activation="z - 2",
    constants=Constants("0.99", 1, "0.01", 2),
)


def _above_floor(relation: Any, **fields: Any) -> Line:
    """A line whose repair is the same relation, for γ²ηT ≥ exp(−κ)."""
    return Line(relation, repair=Line(relation, given=FLOOR_T), **fields)


# Lemma B.1

toward = y * inner(x_i, direction)
push = a_j * y * inner(x_i, u_1j)
error = a_j * y * (phi(z_ij) - d_phi(z_ij) * z_ij)
J1 = Defined("J1", neuron_mean(d_phi(z_ij) * push + error), "J_1")
J2 = Defined("J2", neuron_mean(a_j * y * phi(z_ij)), "J_2")
least, slope = symbols("alpha slope", real=True)

FIRST_PART = Proof(
    "lem-B.1",
    [
        Line(gamma <= toward, 26, by=SEPARABLE),
        linear := Line(equal(I1, sample_mean(d_loss_i * y * inner(grad_f, u_1T - w))), note="The gradient's formula."),
        split := Line(
            equal(y * inner(grad_f, u_1T - w), J1 - J2),
            label="(19)",
            note="The paper takes one sample, and we take each.",
        ),
        output := Line(equal(J2, q_i)),
        Line(
            least <= slope,
            given=[0 < least, least < 1, *chain(least, abs(slope), 1)],
            note="For a value of φ′, under Assumption 2A as it is printed.",
            slip="Assumption 2A bounds only |φ′|. The proofs take φ to increase from here on, and a decreasing φ needs "
            "w̄* negated.",
            repair=Line(least <= slope, given=0 <= slope),
        ),
        rising := Line(alpha <= d_phi(z_ij), by=LEAKY, note="From here on φ increases, as in our Assumption 2A."),
        sign := _above_floor(
            0 <= push, by=SEPARABLE, slip="Where γ²ηT < exp(−κ), u₁ points against w̄* and the sign is the other."
        ),
        each := _above_floor(alpha * push <= d_phi(z_ij) * push, by=[rising, sign], note="This line is ours."),
        leaky := _above_floor(alpha * neuron_mean(push) + neuron_mean(error) <= J1, by=each),
        along := Line(equal(alpha * neuron_mean(push), neuron_mean(a_j**2 * alpha * U_1 * toward)), 27),
        near := Line(abs(phi(z_ij) - d_phi(z_ij) * z_ij) <= kappa, by=NEAR_HOMOGENEOUS_ACTIVATION),
        small := Line(
            -neuron_mean(abs(a_j)) <= neuron_mean(error),
            by=near,
            doubt="The factor κ is missing, which the reason beside it and the next line both have.",
            repair=-kappa * neuron_mean(abs(a_j)) <= neuron_mean(error),
            witness=LOWERED,
        ),
        wide := _above_floor(
            log(Z_T) + kappa <= neuron_mean(a_j**2 * alpha * U_1 * toward),
            by=SEPARABLE,
            slip="The margin is multiplied by log(γ²ηT) + κ, which may be negative.",
        ),
        high := _above_floor(log(Z_T) <= J1, label="(20)", by=[leaky, along, small, wide]),
        weighed := _above_floor(d_loss_i * (J1 - J2) <= d_loss_i * (log(Z_T) - q_i), by=[output, high]),
        convex := Line(d_loss_i * (log(Z_T) - q_i) <= loss(log(Z_T)) - loss_i, note="ℓ is convex."),
        tail := Line(loss(log(Z_T)) <= 1 / Z_T, note="ℓ(x) ≤ exp(−x)."),
        Line(
            "lem-B.1/printed",
            by=[linear, split, weighed, convex, tail],
            repair=Line(I1 <= 1 / Z_T - L, given=FLOOR_T),
        ),
    ],
)

# Lemma B.2

u_2j = Defined("u_2j", a_j * eta / (2 * gamma) * direction, "u_2^{(j)}", "neuron j's part of u₂")
g = Defined("g", d_loss_i * d_phi(z_ij), "g_{ij}")
size = Defined("size", m * norm(block(grad_L)), r"\|\operatorname{mean}_i[g_{ij} a_j y_i x_i]\|", "m‖∂L/∂w_j‖")
drift = sample_mean(g * a_j * y * inner(x_i, u_2j))
bracket = Defined("bracket", 2 * drift + eta * size**2, "B_j", "neuron j's term of I₂")
I2 = Defined("I2", 2 * inner(grad_L, u_2) + m * eta * grad_norm**2, "I_2")
at_margin = 2 * sample_mean(g * a_j * eta / (2 * gamma) * gamma) + eta * size**2

SECOND_PART = Proof(
    "lem-B.2",
    [
        unit := Line(chain(-1, g, 0), 27, by=LEAKY),
        gradient := Line(
            equal(inner(block(grad_L), u_2j), drift / m),
            note="Neuron j's part of the gradient, taken along u₂.",
        ),
        terms := Line(equal(I2, neuron_mean(bracket)), by=gradient),
        opened := Line(equal(bracket, 2 * sample_mean(g * a_j**2 * eta / (2 * gamma) * toward) + eta * size**2)),
        Line(bracket <= at_margin, by=[opened, unit, SEPARABLE]),
        signless := Line(
            equal(at_margin, eta * (sample_mean(g) + size**2)),
            doubt="The line before has a_j for a_j², so this fails where a_j = −1.",
            repair=Line(bracket <= eta * (sample_mean(g) + size**2), by=[opened, unit, SEPARABLE]),
        ),
        jensen := Line(size**2 <= sample_mean(g**2), 28, note="By Jensen's inequality, as ‖x_i‖ ≤ 1."),
        negative := Line(sample_mean(g) + sample_mean(g**2) <= 0, by=unit),
        absorbed := Line(I2 <= 0, by=[terms, signless, jensen, negative]),
        Line("lem-B.2", by=absorbed),
    ],
)

# Theorems B.3 and 3.2

spent = distance / (2 * m * eta) + total(L)
parts_of_u = 4 * norm(u_1) ** 2 + 4 * norm(u_2) ** 2
spread = (8 * m * log(Z) ** 2 + 8 * m * kappa**2) / (alpha**2 * gamma**2) + m * eta**2 / gamma**2

SPLIT_BOUND = Proof(
    "thm-B.3",
    [
        expanded := Line(
            equal(moved, 2 * m * eta * I1 + m * eta * I2),
            26,
            given=ANY_T,
            note="The square is expanded. Appendix B opens with this, and the proof repeats it.",
        ),
        Line(
            I1 <= 1 / any_T - L,
            given=[ANY_T, FLOOR_T],
            note="The appendix announces this as its aim.",
            slip="It has 1/T for the 1/(γ²ηT) of Lemma B.1. Nothing uses it.",
            repair=Line(I1 <= 1 / Z_T - L, by="lem-B.1/printed"),
            witness=LOWERED,
        ),
        first_only := Line(moved <= 2 * m * eta * I1, 28, given=ANY_T, by=[expanded, "lem-B.2"]),
        one_step := _above_floor(
            moved <= 2 * m * eta * (1 / Z_T - L),
            given=ANY_T,
            by=[first_only, "lem-B.1/printed"],
            witness=witness("far-comparator", [1], "0.5", 1, "At T = 1 we have γ²ηT = 1/2 and u < −6.", alpha="0.1"),
        ),
        summed := Line(
            spent <= 1 + distance_0 / (2 * m * eta),
            given=[STARTED, FLOOR],
            by=one_step,
            note="Summed over T steps. From here on T is t.",
            slip="The T terms add up to 1/(γ²η), and not to 1. The last display has that right.",
            repair=spent <= 1 / (gamma**2 * eta) + distance_0 / (2 * m * eta),
            witness=witness("short-steps", [1], "0.25", 4, "At T = 4, u is near 0 and L has stayed above 1/2."),
        ),
        start := Line(distance_0 <= 2 * r_0**2 + 2 * norm(u) ** 2, given=STARTED),
        in_parts := Line(2 * norm(u) ** 2 <= parts_of_u, given=STARTED),
        lengths := Line(
            equal(parts_of_u, spread),
            given=STARTED,
            slip="It is only ≤, as (log Z + κ)² is bounded by 2 log²Z + 2κ².",
            repair=parts_of_u <= spread,
        ),
        far := Line(
            distance_0 <= 2 * r_0**2 + spread,
            given=STARTED,
            by=[start, in_parts, lengths],
            note="The chain's two ends.",
        ),
        Line(
            "thm-B.3/printed",
            given=STRICT[:2],
            by=[summed, far],
            slip="Lemma B.1 fails where γ²ηT < exp(−κ), so those T are not covered. For an increasing φ the bound "
            "holds there too, and Theorem 4.1 needs only γ²ηT ≥ 1.",
            repair=Line(distance / (2 * m * eta * t) + mean_L <= MEAN_RISK_BOUND, given=[STARTED, FLOOR]),
        ),
        Omission(
            "The theorem for a decreasing φ", 28, "Our Assumption 2A has φ increase. Otherwise u must be negated."
        ),
    ],
    given=[SETTING, STRICT[:2]],
    note="Our copy has t for T in the last display. It has w^(k) for w_k here, and in Theorem 3.2 and Appendix C.",
)

MEAN_RISK = Proof(
    "thm-3.2",
    [
        square := Line(0 <= distance, 28, note="It is a square."),
        Line("thm-3.2", by=["thm-B.3/printed", square], note="It is only as complete as the proof of Theorem B.3."),
    ],
)

PROOFS = (FIRST_PART, SECOND_PART, SPLIT_BOUND, MEAN_RISK)
