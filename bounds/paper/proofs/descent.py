"""The proofs of Appendix A.1: how one step changes the risk."""

from bounds.claim import chain, equal
from bounds.derivation import Step, conclude, have
from bounds.descent.definitions import loss_i, sigma_i, step
from bounds.descent.vocabulary import G, L, beta, f, f_along_step, f_gradient, grad_norm, q_i, rho, stepsize, y
from bounds.paper.claims.descent import SMALL_STEP
from bounds.paper.derivations.descent import gradient_bound
from bounds.paper.derivations.networks import output_moves
from bounds.paper.premises import LIPSCHITZ, SMOOTH
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import d_loss, loss
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import after, norm

xi = Defined("xi", change(f) - f_along_step, r"\xi", "the error of the linearization of f_i over one step")

tangent = loss_i + d_loss(q_i) * change(q_i)
linearized = loss_i + d_loss(q_i) * y * f_along_step
curvature = 2 * loss_i * change(q_i) ** 2
error = abs(d_loss(q_i)) * abs(xi)

OURS = "This line is ours."
SELF_BOUNDED = Line(abs(d_loss(q_i)) <= loss_i, note="The paper takes this as known.")

_BOTH_SIDES = "Fact A.1 bounds ξ only from above, but it holds for −f as well, which bounds |ξ|."


def _strictly_near() -> Step:
    strict = have(G < L, have(sigma_i < loss_i, loss).mean())
    return conclude(output_moves, gradient_bound, strict, SMALL_STEP)


PROOFS = (
    Proof("fact-A.1", [Line("fact-A.1/printed", 14, note="The paper gives it as standard, with no proof.")]),
    Proof(
        "lem-A.2",
        [
            Line("lem-A.2/upper", 14, note="The paper refers to the proof of Proposition 5 in Wu et al. (2024)."),
            Line("lem-A.2/lower-printed", note="ℓ is convex."),
        ],
    ),
    Proof(
        "lem-A.3",
        [
            Line(f_gradient <= rho, 15, by=LIPSCHITZ),
            signed := Line(equal(abs(change(q_i)), abs(y * change(f)))),
            Omission("|Δq_i| = |⟨∇f_i(w + θΔw), Δw⟩| for some θ", 15, "It only says that there is such a θ."),
            moves := Line(
                abs(change(q_i)) <= rho * norm(step),
                by=[signed, LIPSCHITZ],
                note="By the mean value theorem, which our copy calls the intermediate value theorem.",
            ),
            length := Line(rho * norm(step) <= rho * stepsize * grad_norm),
            SELF_BOUNDED,
            gradient := Line("lem-A.3/gradient", by=[SELF_BOUNDED, LIPSCHITZ]),
            short := Line(chain(rho * stepsize * grad_norm, rho**2 * stepsize * L, 1), by=[gradient, SMALL_STEP]),
            Line(abs(change(q_i)) <= 1, by=[moves, length, short], note="The two ends of the chain."),
            near := Line(
                abs(change(q_i)) < 1,
                by=[LIPSCHITZ, SMALL_STEP],
                note=f"{OURS} Lemma A.2 asks for <, and the chain is strict since |ℓ′| < ℓ.",
                derivation=_strictly_near,
            ),
            above := Line(after(loss_i) <= tangent + curvature, by=["lem-A.2/upper", near]),
            split := Line(equal(change(q_i), y * f_along_step + y * xi)),
            first_order := Line(tangent + curvature <= linearized + error + curvature, by=split),
            second_order := Line(
                linearized + error + curvature <= linearized + loss_i * (beta + 2 * rho**2) * norm(step) ** 2,
                by=["fact-A.1", SELF_BOUNDED, moves],
                note=_BOTH_SIDES,
            ),
            mean := Line(
                after(L) <= L - stepsize * grad_norm**2 + (2 * rho**2 + beta) * stepsize**2 * L * grad_norm**2,
                by=[above, first_order, second_order],
            ),
            upper := Line("lem-A.3/upper", by=mean),
            convex := Line(after(loss_i) >= tangent, by=["lem-A.2/lower-printed", near]),
            below := Line(tangent >= linearized - error, by=split),
            mean := Line(
                after(L) >= L - stepsize * (1 + beta * stepsize * L) * grad_norm**2,
                by=[convex, below, "fact-A.1", SELF_BOUNDED],
                note=_BOTH_SIDES,
            ),
            Line("lem-A.3/lower", by=mean),
            Line("lem-A.3/descent", 14, by=upper, given=rho > 0, note="The lemma draws this from its upper bound."),
        ],
        given=[LIPSCHITZ, SMOOTH, SMALL_STEP],
    ),
)
