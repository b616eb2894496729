"""The proofs of Appendix F: the constants of each activation."""

from sympy import Expr, Piecewise, erf, exp, log, pi, sqrt

from bounds.activations import (
    GELU,
    HALF,
    SIGMOID,
    SILU,
    SOFTPLUS,
    TANH,
    Activation,
    huber,
    z,
)
from bounds.claim import chain, equal
from bounds.descent.definitions import a_j, grad_f, grad_L, step, w, z_ij
from bounds.descent.vocabulary import beta_tilde, f_gradient, f_gradient_shift, f_radial, m, q_i, slope, y
from bounds.paper.claims.examples import curvature_of, h, size, slope_of, value_of, x
from bounds.paper.claims.networks import step_length
from bounds.paper.derivations.networks import gradient_shift
from bounds.paper.premises import BOUNDED_SLOPE, SMOOTH_ACTIVATION, TWO_LAYER
from bounds.paper.proofs.descent import OURS
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import d_loss
from bounds.symbols.operators import sample_mean
from bounds.symbols.quantity import Defined, unfold
from bounds.symbols.symbolic import d_phi, inner, neuron_mean

_X_IS_Z = "The paper's x is z here."

_Lines = list[Line | Omission]

HUBER = huber(h)


def _derivatives(activation: Activation) -> tuple[Defined, Defined, Defined]:
    """φ, φ′ and φ″."""
    return value_of(activation.expr), slope_of(activation.expr), curvature_of(activation.expr)


def _error(activation: Activation) -> Expr:
    """φ − zφ′, which κ bounds."""
    return value_of(activation.expr) - z * slope_of(activation.expr)


# F.1: the network, and then each activation


def _network() -> _Lines:
    return [
        Line(
            equal(inner(grad_L, w), sample_mean(d_loss(q_i) * y * f_radial)),
            35,
            label="The network",
            note="The gradient of the risk, taken along w.",
        ),
        Omission("The Hessians of L and f", 36, "They are matrices, and a line relates numbers."),
        Line(
            equal(inner(grad_f, w), neuron_mean(a_j * d_phi(z_ij) * z_ij)),
            36,
            given=TWO_LAYER,
            note="The gradient of f, taken along w. The copy garbles the display.",
        ),
        Line(f_gradient <= slope / sqrt(m), 35, given=[TWO_LAYER, BOUNDED_SLOPE], note="It is read off that formula."),
        Line(
            f_gradient_shift <= beta_tilde / m * step_length,
            given=[TWO_LAYER, SMOOTH_ACTIVATION],
            note="The paper reads it off the Hessian. We take it between w and the next iterate.",
            derivation=gradient_shift.at(w=w + step, u=w),
        ),
    ]


def _gelu() -> _Lines:
    _, d_phi, dd_phi = _derivatives(GELU)
    F = Defined("F", (1 + erf(z / sqrt(2))) / 2, "F(z)", "the normal distribution function")
    f = Defined("f", exp(-(z**2) / 2) / sqrt(2 * pi), "f(z)", "the normal density")
    z_df = Defined("z_df", z * f.definition.diff(z), "z f'(z)")
    d_zf = Defined("d_zf", (z * f.definition).diff(z), "(z f(z))'")
    top = exp(-HALF) / sqrt(2 * pi)
    return [
        Line(
            equal(z * erf(1 + z / sqrt(2)) / 2, z * F),
            36,
            label="GELU",
            slip="The 1 belongs outside erf. The rest of the proof has the usual GELU.",
            repair=equal(z * (1 + erf(z / sqrt(2))) / 2, z * F),
        ),
        first := Line(equal(d_phi, F + z * f)),
        Line(equal(dd_phi, 2 * f + z_df)),
        Line(equal(d_zf, (1 - z**2) * exp(-(z**2) / 2) / sqrt(2 * pi))),
        peak := Line(chain(z * f, top), note="By the sign of that derivative, the maximum is at z = 1."),
        bounded := Line([chain(F, 1), chain(f, 1), chain(z_df, 0)]),
        Line(chain(d_phi, 1 + top), by=[first, peak, bounded]),
        Line("ex-2.1/gelu-rho", note="The bound from below is not written. It holds since F ≥ 0 and zf(z) is odd."),
        Line("ex-2.1/gelu-beta", note="The bound from below is not written. It holds since zf′(z) = −z²f(z) ≥ −1."),
        error := Line(equal(_error(GELU), -z * f), slip="A factor z is lost.", repair=equal(_error(GELU), -(z**2) * f)),
        Line(
            "ex-2.1/gelu-kappa",
            by=[error, peak],
            repair=Line("ex-2.1/gelu-kappa-repaired", by=[], note="The maximum of z²f(z) is at z = √2."),
        ),
    ]


def _softplus() -> _Lines:
    phi, d_phi, dd_phi = _derivatives(SOFTPLUS)
    error, e = _error(SOFTPLUS), exp(z)
    d_error = Defined("d_error", unfold(error).diff(z), r"(\phi(z) - z \phi'(z))'")
    at_zero = Defined("error_at_zero", unfold(error).subs(z, 0), r"\phi(0) - \phi'(0) \cdot 0")
    return [
        first := Line([equal(d_phi, e / (1 + e)), chain(e / (1 + e), 1)], label="Softplus"),
        Line("ex-2.1/softplus-rho", by=first),
        second := Line([equal(dd_phi, e / (1 + e) ** 2), chain(e / (1 + e) ** 2, 1)]),
        Line("ex-2.1/softplus-beta", by=second),
        Line(equal(d_error, -e * z / (1 + e) ** 2)),
        peak := Line(
            [chain(error, at_zero), equal(at_zero, log(2))],
            note="By the sign of that derivative, the maximum is at z = 0.",
        ),
        Line(chain(e * z / (1 + e), z, phi), given=z > 1),
        Omission("φ − zφ′ tends to 0 as z → −∞", 36, "It is a limit."),
        floor := Line(chain(0, error), note="It is left implicit: the error falls towards both ends."),
        Line("ex-2.1/softplus-kappa", by=[peak, floor]),
    ]


_ABSORBED = chain(size(z) * exp(-z), exp(-2 * z) + 1)


def _sigmoid() -> _Lines:
    _, d_phi, dd_phi = _derivatives(SIGMOID)
    error, e = size(_error(SIGMOID)), exp(-z)
    first, second = e / (1 + e) ** 2, (e**2 - e) / (1 + e) ** 3
    exact = size((1 + e - z * e) / (1 + e) ** 2)
    return [
        Line([equal(d_phi, first), chain(first, 1)], 37, label="Sigmoid"),
        Line([equal(dd_phi, second), chain(second, 1)]),
        split := Line([equal(error, exact), chain(exact, (1 + e + size(z) * e) / (1 + e) ** 2)]),
        absorbed := Line(_ABSORBED),
        Line(
            chain(error, (2 + e + e**2) / (1 + e) ** 2, 2),
            by=[split, absorbed],
            note="The copy has only “|φ(x)” on the left.",
        ),
    ]


def _tanh() -> _Lines:
    phi, d_phi, dd_phi = _derivatives(TANH)
    ratio, moment = (exp(z) - exp(-z)) / (exp(z) + exp(-z)), 4 * size(z) / (exp(z) + exp(-z)) ** 2
    both = size(phi) + size(z * d_phi)
    return [
        Line([equal(phi, ratio), chain(ratio, 1)], label="Tanh"),
        Line([equal(d_phi, 1 - phi**2), chain(1 - phi**2, 1)]),
        Line(
            [equal(dd_phi, 2 * phi**3 - phi), chain(2 * phi**3 - phi, 2)],
            doubt="The second term lacks a factor 2, which the copy may have lost. The bound stands.",
            repair=[equal(dd_phi, 2 * phi**3 - 2 * phi), chain(2 * phi**3 - 2 * phi, 2)],
        ),
        small := Line([equal(size(z * d_phi), moment), chain(moment, 4)]),
        Line(
            chain(size(phi - d_phi), both),
            doubt="The factor z of φ′ is missing on the left, in the one copy that has this display.",
            repair=chain(size(_error(TANH)), both),
        ),
        bounded := Line(chain(size(phi), 1), note="It is left implicit: φ is odd."),
        Line(chain(both, 5), by=[bounded, small]),
    ]


def _silu() -> _Lines:
    _, d_phi, dd_phi = _derivatives(SILU)
    error, e = size(_error(SILU)), exp(-z)
    bell, triangle = e / (1 + e) ** 2, "It is left implicit: the triangle inequality."
    return [
        Line(equal(d_phi, (1 + e + z * e) / (1 + e) ** 2), label="SiLU"),
        Line(
            equal(dd_phi, (2 - z) * bell + z * e**2 / (1 + e) ** 3),
            doubt="The second term lacks a factor 2, which the copy may have lost. The bound of 4 has room for it.",
            repair=equal(dd_phi, (2 - z) * bell + 2 * z * e**2 / (1 + e) ** 3),
        ),
        once := Line(_ABSORBED),
        twice := Line(chain(size(z) * e**2, e**3 + 1)),
        first := Line(chain(size(d_phi), (1 + e + size(z) * e) / (1 + e) ** 2), note=triangle),
        Line("ex-2.1/silu-rho", by=[first, once]),
        second := Line(chain(size(dd_phi), (2 + size(z)) * bell + 2 * size(z) * e**2 / (1 + e) ** 3), note=triangle),
        Line("ex-2.1/silu-beta", by=[second, once, twice]),
        small := Line(
            [equal(error, size(z) * bell), chain(size(z) * bell, 1)],
            slip="It has |z| for z². The bound stands.",
            repair=[equal(error, z**2 * bell), chain(z**2 * bell, 1)],
        ),
        Line("ex-2.1/silu-kappa", by=small),
    ]


def _huber() -> _Lines:
    cases = Piecewise((0, z < 0), (z**2 / (2 * h), z <= h), (h / 2, True))
    return [
        first := Line(chain(slope_of(HUBER.expr), 1), given=h > 0, label="Huberized ReLU"),
        Line("ex-2.1/huber-rho", by=first),
        Line("ex-2.1/huber-beta", note="The paper calls it obvious."),
        error := Line(equal(size(_error(HUBER)), cases), given=h > 0),
        Line("ex-2.1/huber-kappa", by=error),
    ]


# F.2: a leaky activation has its constants from those of the activation inside it

_NO_KAPPA = "F.2 does not speak of κ. The term cz adds nothing to the error."


def _leaky(inside: Activation, label: str) -> _Lines:
    _, d_phi, dd_phi = _derivatives(inside)
    known, leaky = f"ex-2.1/{inside.name}", f"ex-3.1/leaky-{inside.name}"
    return [
        smooth := Line(chain(size(dd_phi), 4), 37, by=f"{known}-beta", label=label),
        steep := Line(chain(size(d_phi), 2), by=f"{known}-rho"),
        Line(f"{leaky}-beta", by=smooth),
        Line(f"{leaky}-slope", by=steep),
        Line(f"{leaky}-alpha", by=steep),
        Line(f"{leaky}-kappa", by=f"{known}-kappa", note=_NO_KAPPA),
    ]


def _leaky_huber() -> _Lines:
    turn = size(slope_of(HUBER.expr) - slope_of(HUBER.expr, x))
    return [
        Line(
            chain(turn, 4 * size(z - x)),
            given=h > 0,
            by="ex-2.1/huber-beta",
            label="Huberized ReLU",
            slip="Its β is 1/h, which exceeds 4 if h < 1/4. The example itself allows for that, and F.2 seems to "
            "mean only GELU, Softplus and SiLU.",
            repair=chain(turn, size(z - x) / h),
        ),
        steep := Line(chain(size(slope_of(HUBER.expr)), 2), given=h > 0, by="ex-2.1/huber-rho"),
        Line("ex-3.1/leaky-huber-beta", note="F.2 does not write it out. It is (1 − c)/4 times the β of Example 2.1."),
        Line("ex-3.1/leaky-huber-slope", by=steep),
        Line("ex-3.1/leaky-huber-alpha", note="F.2 has only 1/4. That φ′ ≥ 0 is not written."),
        Line("ex-3.1/leaky-huber-kappa", by="ex-2.1/huber-kappa", note=_NO_KAPPA),
    ]


def _leaky_bounded(inside: Activation, beta: int, kappa: int) -> _Lines:
    """The leaky tanh or sigmoid. `beta` and `kappa` are F.1's bounds for the activation inside."""
    _, d_phi, dd_phi = _derivatives(inside)
    leaky, label = f"ex-3.1/leaky-{inside.name}", inside.name.capitalize()
    return [
        smooth := Line(chain(size(dd_phi), beta), label=label, note=f"{OURS} F.1 has the bound from above."),
        Line(f"{leaky}-beta", by=smooth),
        steep := Line(chain(d_phi, 1), note=f"{OURS} The bound is that of F.1."),
        Line(f"{leaky}-slope", by=steep),
        Line(f"{leaky}-alpha", note="That φ′ ≥ 0 is not written."),
        Line(
            f"{leaky}-kappa",
            note=f"F.2 gives no proof of this. F.1's bound of {kappa} on the error is too weak for it.",
        ),
    ]


PROOFS = (
    Proof("ex-2.1", [*_network(), *_gelu(), *_softplus(), *_sigmoid(), *_tanh(), *_silu(), *_huber()], note=_X_IS_Z),
    Proof(
        "ex-3.1",
        [
            *_leaky(GELU, "GELU"),
            *_leaky(SOFTPLUS, "Softplus"),
            *_leaky(SILU, "SiLU"),
            *_leaky_huber(),
            *_leaky_bounded(TANH, beta=2, kappa=5),
            *_leaky_bounded(SIGMOID, beta=1, kappa=2),
        ],
        given=[],
        note="The paper's three sentences treat the activations of Example 2.1 together, and we take them for each in "
        f"turn. They leave out κ, tanh and the sigmoid, so the lines for those are ours. {_X_IS_Z}",
    ),
)
