"""The proofs of Appendix A.2, on why the norm grows, and that of Lemma A.9, on the smoothed margin."""

from sympy import Expr, Gt, Mul, Rational, exp, log, symbols

from bounds.claim import chain, equal
from bounds.derivation import Step, cases, cite, conclude, have, least
from bounds.descent.definitions import grad_L, w
from bounds.descent.vocabulary import L, f_radial, grad_norm, kappa, margin, n, q, q_i, r, rho, stepsize, v, y
from bounds.paper.premises import A8, NEAR_HOMOGENEOUS
from bounds.paper.proofs.descent import OURS, SELF_BOUNDED
from bounds.paper.vocabulary import D
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import d_iota, d_loss, d_psi, iota, loss, psi
from bounds.symbols.operators import change, sample_mean
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import inner
from bounds.symbols.unevaluated import replaced

x, z, u = symbols("x z u", real=True)
HALF = Rational(1, 2)


# Lemma A.4


def _denominator(x: Expr) -> Expr:
    return (1 + exp(x)) * log(1 + exp(-x))


d_denominator = Defined(
    "d_denominator", _denominator(x).diff(x), r"\frac{d}{dx}\left[(1 + e^x) \log(1 + e^{-x})\right]"
)
unit = Mul(exp(x), exp(-x), evaluate=False)

_A4 = Proof(
    "lem-A.4",
    [
        inverse := Line([equal(iota(x), -log(exp(exp(-x)) - 1)), equal(psi(iota(x)), x)], 15),
        Omission("ψ(x) ≈ ι(x) ≈ x for large x", 15, "It is a remark on a limit, and no step uses it."),
        Line(equal(L, sample_mean(exp(-psi(q_i)))), label="(7)"),
        exponential := Line(equal(loss(x), exp(-psi(x))), 16),
        Line("lem-A.4/monotone", note="The paper leaves this to the reader."),
        slopes := Line(equal(d_psi(iota(x)) * d_iota(x), 1), note="By the chain rule, from ψ(ι(x)) = x."),
        Line("lem-A.4/inverse", by=[inverse, exponential, slopes]),
        quotient := Line(equal(d_psi(x) * x, x / _denominator(x))),
        positive := Line(Gt(_denominator(x), 0, evaluate=False)),
        Line(equal(d_denominator, exp(x) * log(1 + exp(-x)) - 1)),
        Line([chain(exp(x) * log(1 + exp(-x)) - 1, unit - 1), equal(unit - 1, 0)]),
        falls := Line(_denominator(z) <= _denominator(x), given=x < z, note="Its derivative is not positive."),
        rises := Line(x / _denominator(x) < z / _denominator(z), given=[x > 0, x < z], by=[positive, falls]),
        Line("lem-A.4/growth", by=[quotient, rises]),
    ],
)

# Lemma A.5. The paper's y is `Y` here, as `y` is a label, and s is first written in a variable u of its own.

Y = Defined("Y", exp(-x), "y")
s_of_u = -log(exp(u) - 1) * (exp(u) - 1) / (exp(u) * u) + log(u) - log(log(2))
s = Defined("s", iota(x) / d_iota(x) - x - log(log(2)), "s(y)")
d_s = Defined("d_s", s_of_u.diff(u).subs(u, Y), "s'(y)")
s_least = Defined("s_least", replaced(s_of_u, {u: log(2)}), r"s(\log 2)")
factor = (exp(Y) - Y - 1) / (exp(Y) * Y**2)

_A5 = Proof(
    "lem-A.5",
    [
        formulas := Line(
            [equal(iota(x), -log(exp(exp(-x)) - 1)), equal(d_iota(x), exp(exp(-x)) * exp(-x) / (exp(exp(-x)) - 1))], 16
        ),
        ratio := Line(equal(iota(x) / d_iota(x), -log(exp(Y) - 1) * (exp(Y) - 1) / (exp(Y) * Y)), by=formulas),
        Line(equal(s, s_of_u.subs(u, Y)), by=ratio),
        slope := Line(equal(d_s, log(exp(Y) - 1) * factor)),
        positive := Line(factor > 0),
        Line(d_s <= 0, given=exp(Y) <= 2, by=[slope, positive]),
        Line(d_s >= 0, given=exp(Y) >= 2, by=[slope, positive]),
        minimum := Line([s >= s_least, equal(s_least, 0)], note="s falls up to y = log 2, and rises from there on."),
        Line("lem-A.5", by=minimum),
    ],
)

_A6 = Proof(
    "lem-A.6",
    [
        share := Line(loss(q) / n <= L, 17),
        share := Line(exp(-psi(q)) / n <= L, by=[share, "lem-A.4/inverse"]),
        logarithm := Line(psi(q) >= -log(n) - log(L), by=share),
        undone := Line(equal(iota(psi(q)), q), note=f"{OURS} ι is the inverse of ψ."),
        applied := Line(iota(psi(q)) >= iota(log(1 / L) - log(n)), by=[logarithm, "lem-A.4/monotone"], note=OURS),
        Line("lem-A.6", by=[undone, applied]),
    ],
)

# Lemma A.7

radial = -sample_mean(d_loss(q_i) * y * f_radial)
homogeneous = -sample_mean(d_loss(q_i) * q_i)
remainder = sample_mean(d_loss(q_i) * (y * f_radial - q_i))
weighted = sample_mean(exp(-psi(q_i)) * d_psi(q_i) * q_i)
flattened = -sample_mean(exp(-psi(q_i)) * log(2 * n * L))
depth = -log(n * L)
log_half = log(log(exp(HALF), evaluate=False), evaluate=False)


def _by_growth() -> Step:
    # Lemma A.4 compares two different points, and these two may be one.
    grows = x * d_psi(x) <= z * d_psi(z)
    weakly = cases(x < z, have(grows, cite("lem-A.4/growth")), have(grows, x >= z, x <= z, loss))
    ordered = have([0 < iota(depth), iota(depth) <= q_i], cite("lem-A.6"), least(q_i), D >= 0, D, loss)
    return conclude(weakly.at(x=iota(depth), z=q_i).using(ordered))


_A7 = Proof(
    "lem-A.7",
    [
        gradient := Line(equal(v, inner(grad_L, -w), radial), 17),
        split := Line(equal(radial, homogeneous - remainder)),
        SELF_BOUNDED,
        error := Line(homogeneous - remainder >= homogeneous - kappa * L, by=[SELF_BOUNDED, NEAR_HOMOGENEOUS]),
        slope := Line(equal(-d_loss(q_i), exp(-psi(q_i)) * d_psi(q_i)), note=f"{OURS} It differentiates ℓ = exp(−ψ)."),
        in_psi := Line(equal(homogeneous - kappa * L, weighted - kappa * L), by=slope),
        lowest := Line(q_i >= q),
        floor := Line(q >= iota(depth), by="lem-A.6"),
        correct := Line(
            [equal(iota(depth), -log(exp(n * L) - 1)), chain(0, -log(exp(HALF) - 1), -log(exp(n * L) - 1))]
        ),
        grows := Line(
            d_psi(q_i) * q_i >= d_psi(iota(depth)) * iota(depth),
            by=[lowest, floor, correct, "lem-A.6", "lem-A.4/growth"],
            derivation=_by_growth,
        ),
        inverse := Line(equal(d_psi(iota(depth)) * iota(depth), iota(depth) / d_iota(depth)), by="lem-A.4/inverse"),
        ratio := Line(iota(depth) / d_iota(depth) >= depth + log(log(2)), by="lem-A.5"),
        rounded := Line([chain(depth + log_half, depth + log(log(2))), equal(depth + log_half, -log(2 * n * L))]),
        each := Line(d_psi(q_i) * q_i >= -log(2 * n * L), by=[grows, inverse, ratio, rounded]),
        mean := Line(v >= flattened - kappa * L, by=[gradient, split, error, in_psi, each]),
        risk := Line(equal(flattened - kappa * L, -L * log(2 * n * L) - kappa * L), by="lem-A.4/inverse"),
        joined := Line(equal(-L * log(2 * n * L) - kappa * L, L * D)),
        Line("lem-A.7", by=[mean, risk, joined]),
        Line("lem-A.7/sign"),
    ],
)

# Lemma A.8

cross, second_order = 2 * stepsize * v, stepsize**2 * grad_norm**2


def _grown(excess: Expr) -> Expr:
    return cross * (1 + excess / (2 * v))


_A8 = Proof(
    "lem-A.8",
    [
        expanded := Line(equal(change(r**2), 2 * stepsize * inner(grad_L, -w) + second_order), 18),
        in_v := Line(equal(change(r**2), cross + second_order), by=expanded),
        rises := Line(chain(0, cross, cross + second_order), by=["lem-A.7", "lem-A.7/sign"]),
        factored := Line(equal(change(r**2), _grown(stepsize * grad_norm**2)), by=[in_v, "lem-A.7"]),
        gradient := Line(
            _grown(stepsize * grad_norm**2) <= _grown(stepsize * L**2 * rho**2), by=["lem-A.3/gradient", "lem-A.7"]
        ),
        short := Line(_grown(stepsize * L**2 * rho**2) <= _grown(L), by=[A8, "lem-A.7"]),
        outward := Line(_grown(L) <= cross * (1 + 1 / (2 * D)), by="lem-A.7"),
        Line("lem-A.8/printed", by=[in_v, rises, factored, gradient, short, outward]),
    ],
)

_A9 = Proof(
    "lem-A.9",
    [
        formula := Line(equal(loss(q), log(1 + exp(-q))), 19),
        share := Line(loss(q) <= n * L),
        half := Line(n * L <= HALF),
        small := Line(chain(exp(-q), exp(HALF) - 1, 1), by=[formula, share, half]),
        logarithm := Line(chain(x / 2, log(1 + x), x), given=[x >= 0, x <= 1]),
        tail := Line(chain(exp(-q) / 2, loss(q), exp(-q)), by=[formula, small, logarithm]),
        worst := Line(chain(loss(q) / n, L, loss(q))),
        between := Line(chain(exp(-q) / (2 * n), L, exp(-q)), by=[tail, worst]),
        risk := Line("lem-A.9/risk", by=between),
        Line("lem-A.9/lower", by=risk),
        Line("lem-A.9/upper", by=risk),
        Line(equal(margin + log(2 * n) / r, (log(2 * n) + q) / r), given=r > 0),
        Omission("If L → 0, then r → ∞ by Lemma G.2, and so |γᵃ − γ̄| → 0", 19, "It is about limits."),
    ],
)

PROOFS = (_A4, _A5, _A6, _A7, _A8, _A9)
