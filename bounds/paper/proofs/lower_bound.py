"""The proof of Theorem 4.3: a risk that never rises limits the stepsize, and so falls no faster than 1/t."""

from sympy import Eq, Expr, Min, exp, log, sqrt
from sympy.core.relational import Relational

from bounds.activations import Constants
from bounds.claim import Premise, chain, equal
from bounds.derivation import (
    Step,
    at_origin,
    cases,
    cite,
    conclude,
    definition,
    falls,
    have,
    holds,
    induct,
    lemma,
    two_samples,
    unreached,
)
from bounds.descent.definitions import BLOCKS, a_j, grad_f, grad_L, loss_i, origin, sigma_i, step, w_0, x_i
from bounds.descent.vocabulary import (
    L_0,
    L,
    alpha,
    beta_tilde,
    eta,
    f,
    f_zero,
    grad_norm,
    kappa,
    m,
    n,
    q_i,
    r,
    r_0,
    rho,
    slope_at_zero,
    stepsize,
    t,
    y,
)
from bounds.paper.claims.acceleration import MONOTONE, c3
from bounds.paper.claims.stable_phase import risk_floor
from bounds.paper.derivations import acceleration as shown
from bounds.paper.derivations.acceleration import at_zero
from bounds.paper.derivations.logistic import decreasing
from bounds.paper.derivations.networks import lam
from bounds.paper.premises import (
    AFTER_S5,
    ASSUMPTION_1,
    ASSUMPTION_2,
    LEAKY,
    NEAR_HOMOGENEOUS_ACTIVATION,
    STARTED,
    STRICT,
    TWO_POINTS,
    z,
    z2,
)
from bounds.paper.vocabulary import L_s, k, overlap, x_1, x_2
from bounds.proof import Line, Omission, Proof
from bounds.source import Scenario
from bounds.symbols.functions import d_loss, expm1, loss, sigmoid
from bounds.symbols.operators import always, change, reached, sample_mean
from bounds.symbols.quantity import Defined, Free
from bounds.symbols.symbolic import after, at_sample, block, inner, neuron_mean, phi

# x̄ is this multiple of the mean of the two points. They span the plane, so a vector is known by its products with them.
weight = d_loss(f_zero) * slope_at_zero / m
bar_1 = Defined("bar_1", weight * sample_mean(inner(x_i, x_1)), r"x_1^\top \bar{x}")
bar_2 = Defined("bar_2", weight * overlap, r"x_2^\top \bar{x}")
f_1, f_2 = (Defined(f"next_f_{i}", at_sample(after(f), i), rf"f(w_1; x_{i})") for i in (1, 2))
SAMPLES = ((x_1, bar_1, f_1), (x_2, bar_2, f_2))


def _first_step(size: Expr) -> list[list[Relational]]:
    return [equal(inner(block(step), x), -size * a_j * bar) for x, bar, _ in SAMPLES]


def _next_outputs(size: Expr) -> list[list[Relational]]:
    return [equal(output, neuron_mean(a_j * phi(-size * a_j * bar))) for _, bar, output in SAMPLES]


def _threshold(name: str, size: Expr) -> Defined:
    least = Min(1 / (exp(kappa + 2) * 4 * n), 1 / (size * (8 + 4 * beta_tilde)), evaluate=False)
    return Defined(name, least, name)


c = Free("c", c3, "c", "any bound on η, such as c₃")
l_b, l_c = _threshold("l_b", eta), _threshold("l_c", c)
growth = exp(c * L_0)
c4 = Defined("c4", 1 / (growth / l_c + 3 * c), "c_4")
lowest = 1 / (growth / l_b * t + 3 * eta * t)
_GRADIENT = [Eq(inner(block(grad_L), x), a_j * bar, evaluate=False) for x, bar, _ in SAMPLES]
_TWO_LOSSES = equal(L, (loss(at_sample(f, 1)) + loss(at_sample(f, 2))) / 2)

START = (TWO_POINTS, Premise("w=0", Eq(r, 0)))
FIRST_STEP = (START, Premise("descends", change(L) <= 0))
SO_FAR = (TWO_POINTS, *MONOTONE[-2:])
LIMITED = (SO_FAR, Premise("limited", eta <= c))
UNTIL_S = Premise("until-s", ~reached(L <= l_b))


def _linear(name: str, by_hand: str, width: int, eta: int, steps: int) -> Scenario:
    """A run of a linear network on the two points that is wider or longer than those of the search."""
    return Scenario(
        name, by_hand, "two-point", "linear", width, eta, steps, Constants("0.99", 1, "0.01", "0.01"), start="zero"
    )


# The automatic derivation knows neither that r = 0 makes w the origin, nor the mean value theorem for φ.

_pair, _label, _slope = holds(TWO_POINTS)[0], holds(TWO_POINTS)[1], holds(LEAKY).at(z=0)[0]


@lemma("At w = 0 each neuron's gradient is a_j x̄")
def gradient_at_zero() -> Step:
    weighted, facts = have(Eq(at_zero(sigma_i), sigmoid(-f_zero)), shown.level, loss), []
    for x, bar, _ in SAMPLES:
        part, formula = at_zero(inner(BLOCKS[grad_f], x)), definition("neuron's gradient").at(p=x, w=origin)
        each = have(Eq(at_zero(sigma_i) * y * part, sigmoid(-f_zero) * part), weighted, _label, _pair)
        facts += [have(Eq(at_zero(inner(block(grad_L), x)), a_j * bar), each.mean(), formula, _slope, bar, loss)]
    return have([Eq(at_zero(each.lhs), each.rhs) for each in _GRADIENT], facts).using(_pair)


def _gradient() -> Step:
    return conclude(gradient_at_zero, [at_origin(each.lhs) for each in _GRADIENT]).using(_pair, Eq(r, 0))


@lemma("The outputs after the first step")
def next_outputs() -> Step:
    sides = [falls(side * phi(z + lam * (z2 - z)), lam, 0, 1, Eq(z, z2)) for side in (1, -1)]
    alike, facts = have(Eq(a_j * phi(z), a_j * phi(z2)), sides), []
    for i, (x, bar, output) in enumerate(SAMPLES, start=1):
        same = alike.at(z=at_zero(inner(x, block(step))), z2=-stepsize * a_j * bar).using(gradient_at_zero[i - 1])
        facts += [same.neuron_mean(), definition("network").at(w=at_zero(step), i=i), at_origin(output)]
    return have(_next_outputs(stepsize), facts).using(_pair, Eq(r, 0))


@lemma("The first step moves against x₂")
def against() -> Step:
    return have(bar_2 > 0, shown.away, _slope, bar_2, loss)


def _hurt() -> Step:
    moved = -lam * a_j * z
    leaky = falls(a_j * phi(moved) + alpha * lam * z, lam, 0, 1, z >= 0, holds(LEAKY).at(z=moved)[0])
    return conclude(leaky.neuron_mean().at(z=stepsize * bar_2).using(against), next_outputs[1])


@lemma("The risk of the two points")
def two_losses() -> Step:
    labelled = have(Eq(loss_i, loss(f)), _label, loss).mean()
    return have(_TWO_LOSSES, labelled, two_samples(loss(f)).using(_pair))


def _limited() -> Step:
    so_far = (eta <= c3) | ((t <= 0) & (r <= 0))
    positive = have(c3 > 0, shown.away, _slope, c3, loss)
    first_step = cite("thm-4.3/stepsize").using(r <= 0, shown.DESCENDS)
    carried = cases(r <= 0, first_step, have(eta <= c3, so_far, r > 0, positive))
    return conclude(induct(so_far, carried, base=[Eq(r_0, 0), positive], during=shown.DESCENDS), STARTED, positive)


@lemma("The start lies above the threshold")
def starts_above() -> Step:
    small = have(a_j * phi(0) <= kappa, holds(NEAR_HOMOGENEOUS_ACTIVATION).at(z=0)).neuron_mean()
    start = [at_origin(L).at(w=w_0), shown.risk_at_zero, decreasing.at(x=f_zero, z=kappa).using(small)]
    return have(l_b < L_0, have(loss(kappa) <= L_0, start), have(l_b < loss(kappa), l_b, _pair, loss, kappa >= 0))


def _later() -> Step:
    premises = [m * rho**2 <= 1, l_b <= growth * L_s, k >= 1]
    return conclude(cite("lem-A.14/lower"), premises, have(0 < l_b, l_b), hide=[l_b, growth, k])


def _freed() -> Step:
    ordered = have([0 < l_c, l_c <= l_b], l_b, l_c, eta <= c)
    return conclude(ordered, eta <= c, STARTED, c4, hide=[l_b, l_c, growth])


def _throughout() -> Step:
    rise = expm1(eta * L_0)
    slow = have([0 <= rise, 1 + t * rise <= t * growth], eta <= c, STARTED)
    return conclude(cite("thm-4.3/risk"), slow, starts_above, have(l_b > 0, l_b), STARTED, hide=[l_b, growth, rise])


PROOFS = (
    Proof(
        "thm-4.3",
        [
            Line(
                equal(f, neuron_mean(a_j * phi(0)), f_zero),
                32,
                given=START,
                note="f₀ is the paper's s_a φ(0).",
            ),
            gradient := Line(_GRADIENT, given=START, derivation=_gradient),
            moved := Line(
                _first_step(eta),
                33,
                by=gradient,
                given=START,
                slip="Here η stands for the stepsize η̃, although the proof later has η̃ = mη.",
                repair=_first_step(stepsize),
            ),
            outputs := Line(
                _next_outputs(eta),
                by=moved,
                given=START,
                slip="It has the η of the line before.",
                repair=Line(_next_outputs(stepsize), by=[], derivation=next_outputs),
            ),
            signs := Line(
                [-bar_1 < 0, -bar_2 > 0],
                given=TWO_POINTS,
                slip="ℓ′ < 0 < φ′, so both signs are the other way round, and it is x₂ that the first step hurts.",
                repair=Line(bar_2 > 0, derivation=against),
            ),
            Omission("f(w₁; x₁) = f₀ − η x₁ᵀx̄ times a mean of slopes φ′(ε)", 33, "It only says that such ε exist."),
            hurt := Line(
                f_1 <= f_zero - eta * bar_1 * alpha,
                by=[outputs, signs, LEAKY],
                given=START,
                note="By the mean value theorem.",
                repair=Line(f_2 <= f_zero - stepsize * bar_2 * alpha, by=[], derivation=_hurt),
            ),
            lost := Line(
                loss(f_zero - eta * bar_1 * alpha) / 2 <= loss(f_1) / 2,
                by=hurt,
                given=START,
                repair=loss(f_zero - stepsize * bar_2 * alpha) / 2 <= loss(f_2) / 2,
            ),
            doubled := Line(
                [loss(f_1) / 2 <= after(L), loss(f_2) / 2 <= after(L), after(L) <= L, Eq(L, loss(f_zero))],
                given=FIRST_STEP,
                derivation=lambda: conclude(two_losses.later(), at_origin(L), shown.risk_at_zero, shown.DESCENDS),
                note="The paper has this for x₁, and the repairs need it for x₂.",
            ),
            short := Line(
                eta <= (abs(f_zero) + log(3)) / (bar_1 * alpha),
                by=[lost, doubled, signs, "lem-G.7/printed"],
                given=FIRST_STEP,
                note="The right side is the paper's c₃. Its repair has m·x₂ᵀx̄ for x₁ᵀx̄.",
                slip="With the signs before it, this c₃ is negative.",
                repair=Line("thm-4.3/stepsize", given=STRICT),
            ),
            limited := Line(
                eta <= c3, by=short, given=MONOTONE, note="From here on c₃ is the repaired one.", derivation=_limited
            ),
            below := Line(L <= L_0, given=SO_FAR),
            flat := Line(grad_norm <= L, by=["lem-A.3/gradient", "sec-2/two-layer"]),
            length := Line(
                chain(stepsize * grad_norm, eta * L_0, c * L_0),
                by=[flat, below],
                given=LIMITED,
                note="The left side is the length of the step. From here on we write c for c₃, as any bound on η will "
                "do.",
                slip="Again η stands for η̃. With η̃ = mη the bound gains a factor √m, which cancels in the next line.",
                repair=Line(
                    chain(stepsize * grad_norm, sqrt(m) * eta * L_0, sqrt(m) * c * L_0), by=["lem-A.3/gradient", below]
                ),
                witness=_linear("wide", "The first step is longer than √m·η/8, and L₀ = log 2.", 36, 1, 1),
            ),
            shift := Line(abs(change(f)) <= c * L_0, by=[length, "sec-2/two-layer"], given=LIMITED),
            above := Line(
                l_b < L_0,
                given=[TWO_POINTS, MONOTONE[-2]],
                derivation=starts_above,
                note="The paper takes s ≥ 1, which needs this.",
            ),
            Line(l_c <= l_b, given=LIMITED),
            mean := Line(_TWO_LOSSES, given=TWO_POINTS, derivation=two_losses),
            raised := Line(
                loss(q_i + c * L_0) <= after(loss_i),
                by=shift,
                given=LIMITED,
                note="The paper has this line and the next for both samples at once. Four lines are at step s − 1.",
            ),
            decay := Line(exp(-c * L_0) * loss_i <= loss(q_i + c * L_0), by="lem-G.6", given=LIMITED),
            slowly := Line(exp(-c * L_0) * L <= after(L), by=[mean, raised, decay], given=LIMITED),
            landing := Line(exp(-c * L_0) * l_b <= after(L), by=slowly, given=[LIMITED, l_b <= L]),
            later := Line(
                chain(1 / (growth / l_b + 3 * eta * k), risk_floor.lhs, L),
                by="lem-A.14/lower",
                given=[ASSUMPTION_1, AFTER_S5, m * rho**2 <= 1, l_b <= growth * L_s],
                note="The lemma holds from any s that meets S5, and we take the first.",
                derivation=_later,
            ),
            earlier := Line(
                l_b <= L,
                given=[SO_FAR, Premise("until-s", always(l_b < L))],
                doubt="It holds for t < s, and the line before covers t = s. The copy may have misread the sign.",
                repair=Line(
                    l_b <= L,
                    given=UNTIL_S,
                    derivation=lambda: conclude(unreached(L <= l_b)),
                ),
                witness=_linear("until-s", "The risk falls at every step, and passes l_b.", 1, 10, 2_000),
            ),
            lower := Line(lowest <= l_b, given=[LIMITED, STARTED], note="This line is ours."),
            until := Line(lowest <= L, by=[earlier, lower], given=[LIMITED, STARTED, UNTIL_S], note="So is this."),
            throughout := Line(
                lowest <= L,
                by=[above, landing, later, until],
                given=[LIMITED, STARTED],
                note="The paper's s is the first step with L ≤ l_b. Our Lemma A.14 starts at the first that meets S5, "
                "which may be earlier.",
                derivation=_throughout,
            ),
            freed := Line(
                chain(c4 / t, 1 / (growth / l_b * t + 3 * c * t), lowest),
                given=[LIMITED, STARTED],
                note="As l_c ≤ l_b and η ≤ c.",
                derivation=_freed,
            ),
            bounded := Line(c4 / t <= L, by=[throughout, freed], given=[LIMITED, STARTED]),
            Line(bounded.then, by=[limited, bounded], given=[MONOTONE, equal(c, c3)], shows="thm-4.3/printed"),
            Omission(
                "That c₄ depends only on the signs a_j, φ(0), κ, β̃ and n",
                33,
                "It is no relation. Through c₃ it depends on α, φ′(0) and γ too, which the theorem allows.",
            ),
        ],
        given=[ASSUMPTION_2, STRICT],
    ),
)
