"""The proofs of Lemmas C.1 to C.4: the gradient potential, and the bounds that it gives."""

from sympy import Expr, Le, Rational, exp, log, sqrt

from bounds.claim import Premise, chain, equal
from bounds.derivation import Step, cite, conclude, have
from bounds.descent.definitions import a_j, comparator, direction, grad_L, loss_i, sigma_i, x_i, z_ij
from bounds.descent.vocabulary import (
    F,
    G,
    L,
    align,
    alpha,
    beta_tilde,
    eta,
    gamma,
    grad_norm,
    kappa,
    m,
    n,
    pull,
    q_i,
    r,
    r_0,
    t,
    y,
)
from bounds.paper.claims.edge_of_stability import MEAN_RISK_BOUND, distance
from bounds.paper.claims.transition import LATE, STRICT_SETTING, align_0, positive_log
from bounds.paper.derivations.logistic import share
from bounds.paper.derivations.transition import stable_drop
from bounds.paper.premises import (
    LEAKY,
    S5_TWO_LAYER,
    SEPARABLE,
    SINCE_S5_TWO_LAYER,
    STARTED,
    STRICT,
    k_two_layer,
    threshold_two_layer,
)
from bounds.paper.proofs.edge_of_stability import d_loss_i, toward, u, u_1, u_2
from bounds.paper.scenarios import witness
from bounds.paper.vocabulary import Z
from bounds.proof import Line, Proof
from bounds.symbols.functions import loss
from bounds.symbols.operators import change, first, sample_mean
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import block, d_phi, inner, neuron_mean, norm, phi

NETWORK = (LEAKY, SEPARABLE)

# Lemma C.1

SMALL = Premise("G<=1/2n", G <= 1 / (2 * n))
NO_PRIME = "It has φ for φ′."
part = norm(block(grad_L))


def _squared_part(slope: Expr) -> Expr:
    return sample_mean(d_loss_i * y * a_j * slope * inner(x_i, block(grad_L))) / m


def _pull(slope: Expr) -> Expr:
    return -sample_mean(neuron_mean(d_loss_i * slope * toward))


EQUIVALENCE = Proof(
    "lem-C.1",
    [
        Line("lem-C.1/order", 29, note="The paper calls this a property of the logistic loss."),
        by_neuron := Line(equal(grad_norm**2, m * neuron_mean(part**2)), given=NETWORK),
        formula := Line(
            equal(part**2, _squared_part(phi(z_ij))),
            given=NETWORK,
            note="Neuron j's part of the gradient, taken along itself.",
            doubt=NO_PRIME,
            repair=equal(part**2, _squared_part(d_phi(z_ij))),
        ),
        short := Line(
            abs(y * a_j * phi(z_ij)) * norm(x_i) <= 1,
            given=NETWORK,
            by=LEAKY,
            note="The copy breaks off before the bound, and the step needs 1.",
            doubt=NO_PRIME,
            repair=abs(y * a_j * d_phi(z_ij)) * norm(x_i) <= 1,
        ),
        each := Line(part**2 <= (sample_mean(d_loss_i) / m) ** 2, given=NETWORK, by=[formula, short]),
        upper := Line(grad_norm**2 <= G**2 / m, given=NETWORK, by=[by_neuron, each]),
        length := Line(norm(comparator) <= sqrt(m), given=NETWORK),
        steep := Line(pull <= sqrt(m) * grad_norm, given=NETWORK, by=length, note="By Cauchy–Schwarz."),
        opened := Line(
            equal(pull, _pull(d_phi(inner(x_i, direction)))),
            given=NETWORK,
            doubt="φ′ is taken at x_i·w*, and not at neuron j's input.",
            repair=equal(pull, _pull(d_phi(z_ij))),
        ),
        lower := Line(alpha * gamma * G <= pull, given=NETWORK, by=[opened, LEAKY, SEPARABLE]),
        Line("lem-C.1/gradient", by=[upper, steep, lower]),
        one_term := Line(sigma_i / n <= G, note="No term of the mean is negative."),
        correct := Line(0 <= q_i, given=SMALL, by=[one_term, SMALL]),
        half := Line(
            [sample_mean(exp(-q_i) / 2) <= G, *equal(sample_mean(exp(-q_i) / 2), F / 2)], given=SMALL, by=correct
        ),
        Line("lem-C.1/reverse", by=half),
    ],
)

# Lemma C.2

parts_of_u = 2 * norm(u_1) ** 2 + 2 * norm(u_2) ** 2
spread = (4 * m * log(Z) ** 2 + 4 * m * kappa**2) / (alpha**2 * gamma**2) + m * eta**2 / (2 * gamma**2)
twice = 2 * distance + 2 * norm(u) ** 2
squares = log(Z) ** 2 / alpha**2 + kappa**2 / alpha**2


def _radius(log_Z: Expr) -> Expr:
    return 2 + 8 * log_Z / alpha + 8 * kappa / alpha + 4 * eta


radius = sqrt(m) * _radius(log(Z)) / gamma + 2 * r_0
single = m * (2 + 24 * squares + 3 * eta**2) / gamma**2 + 2 * r_0**2
doubled = m * (4 + 40 * squares + 5 * eta**2) / gamma**2 + 4 * r_0**2


NORM = Proof(
    "lem-C.2",
    [
        near := Line(distance / (2 * m * eta * t) <= MEAN_RISK_BOUND, 30, by="thm-B.3/printed"),
        in_parts := Line(norm(u) ** 2 <= parts_of_u),
        lengths := Line(
            equal(parts_of_u, spread),
            slip="It is only ≤, as (log Z + κ)² is bounded by 2 log²Z + 2κ².",
            repair=parts_of_u <= spread,
        ),
        triangle := Line(r**2 <= twice),
        combined := Line(
            twice <= single,
            by=[near, in_parts, lengths],
            slip="The bound on ‖w_t − u‖² is not doubled. The lemma's constants have room for that.",
            repair=twice <= doubled,
            witness=witness("far-behind", [0.25], "16", 1, "u > 32 and w₁ = −996, and 1028² > 1.05·10⁶.", start=-1000),
        ),
        root := Line(
            sqrt(single) <= radius,
            note="This line is ours. The paper goes straight to the next, and evidently takes the root term by term.",
            slip="It takes log Z for the square root of log² Z.",
            repair=Line(sqrt(doubled) <= radius, given=LATE),
        ),
        Line("lem-C.2/printed", by=[triangle, combined, root], repair=Line(r <= radius, given=LATE)),
    ],
    given=[STRICT_SETTING, STARTED],
)

# Lemma C.3


def _over_both(term: Expr) -> Expr:
    """The sum over the samples and the neurons."""
    return n * m * sample_mean(neuron_mean(term))


def _potential(log_Z: Expr) -> Expr:
    return _radius(log_Z) / (alpha * Z) + 3 * r_0 / (sqrt(m) * alpha * gamma * eta * t)


gain = -eta * _over_both(a_j**2 * d_loss_i * d_phi(z_ij) * toward)
reach = (sqrt(m) * r - align_0) / (m * alpha * gamma * eta * t)


POTENTIAL = Proof(
    "lem-C.3",
    [
        moved := Line(equal(change(align), m * eta * pull), 30),
        summed := Line(
            equal(m * eta * pull, gain),
            note="The copy has φ for φ′. We restore the prime, which the next line needs.",
            slip="The sum over the samples lacks its 1/n, here and in the next line.",
            repair=equal(m * eta * pull, gain / n),
        ),
        bounded := Line(
            chain(m * alpha * gamma * eta * G, -eta * _over_both(a_j**2 * d_loss_i * alpha * gamma), gain),
            by=NETWORK,
        ),
        one_step := Line(m * alpha * gamma * eta * G <= change(align), by=[moved, summed, bounded, NETWORK]),
        perceptron := Line("lem-C.3/perceptron", by=one_step),
        now := Line(align <= sqrt(m) * r, note="By Cauchy–Schwarz."),
        by_norm := Line("lem-C.3/norm", by=now),
        then := Line(-align_0 <= sqrt(m) * r_0, note="The same at the start, which the paper uses without remark."),
        by_radius := Line(
            reach <= _potential(log(Z)),
            given=[STRICT_SETTING, STARTED],
            by=["lem-C.2/printed", then],
            repair=reach <= _potential(positive_log(Z)),
        ),
        Line("lem-C.3/bound-printed", given=STRICT_SETTING, by=[perceptron, by_norm, by_radius]),
    ],
    given=NETWORK,
)

# Lemma C.4

L_s = Defined("L_s_two_layer", first(S5_TWO_LAYER, L), "L_{s'}", "the risk at step s′")
rate = alpha**2 * gamma**2 / 2


def _falls_by(factor: Expr) -> Le:
    return change(L) <= -factor * L**2


def _with_sharper_facts() -> Step:
    """Below S5′, G ≥ 0.9 L and a step has three quarters of the gradient-flow effect."""
    small = have(n * L <= Rational(1, 10), S5_TWO_LAYER, threshold_two_layer)
    close = have(9 * loss_i / 10 <= sigma_i, share, small, loss).mean()
    steep = have(81 * alpha**2 * gamma**2 * L**2 / 100 <= m * grad_norm**2, close, cite("lem-C.1/gradient")[0])
    return conclude(steep, stable_drop)


STABLE_RISK = Proof(
    "lem-C.4",
    [
        drop := Line(
            change(L) <= -m * eta * (1 - (2 + beta_tilde) * eta * L) * grad_norm**2,
            31,
            given=S5_TWO_LAYER,
            by=["lem-A.3/upper", "sec-2/two-layer"],
            note="The copy has the steps k and t side by side in this proof, and we read them as one.",
        ),
        stays := Line(
            S5_TWO_LAYER.condition,
            given=SINCE_S5_TWO_LAYER,
            by=drop,
            note="By induction from s′, which the paper leaves to the reader.",
        ),
        halved := Line(
            change(L) <= -m * eta * grad_norm**2 / 2,
            given=S5_TWO_LAYER,
            by=[drop, S5_TWO_LAYER],
            note="What the next display takes from L ≤ 1/(η(4 + 2β̃)).",
        ),
        small := Line(
            G <= 1 / (2 * n), given=S5_TWO_LAYER, by=["lem-C.1/order", S5_TWO_LAYER], note="This line is ours."
        ),
        large := Line(
            alpha * gamma * L / 2 <= sqrt(m) * grad_norm,
            given=S5_TWO_LAYER,
            by=["lem-C.1/order", "lem-C.1/gradient", "lem-C.1/reverse", small],
            note="This line is ours: the most that Lemma C.1 gives, through L ≤ F ≤ 2G.",
        ),
        quadratic := Line(
            _falls_by(rate),
            given=S5_TWO_LAYER,
            by=[halved, large],
            slip="The factor η is lost.",
            repair=Line(
                _falls_by(eta * rate),
                derivation=_with_sharper_facts,
                slip="Lemma C.1 gives only L ≤ 2G, so this argument gives 8 and not 2. The 2 is true, by sharper "
                "bounds below S5′.",
                repair=_falls_by(eta * rate / 4),
            ),
        ),
        divided := Line(
            rate <= -change(L) / L**2, given=S5_TWO_LAYER, by=quadratic, repair=eta * rate <= -change(L) / L**2
        ),
        reciprocal := Line(-change(L) / L**2 <= change(1 / L)),
        grown := Line(
            k_two_layer * rate <= 1 / L - 1 / L_s,
            given=SINCE_S5_TWO_LAYER,
            by=[stays, divided, reciprocal],
            repair=k_two_layer * eta * rate <= 1 / L - 1 / L_s,
        ),
        Line("lem-C.4/printed", given=STRICT, by=grown),
    ],
    given=STRICT_SETTING,
)

PROOFS = (EQUIVALENCE, NORM, POTENTIAL, STABLE_RISK)
