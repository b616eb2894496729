"""The proofs of Theorem 4.1 and Corollary 4.2: the time of the phase transition, and the stepsize that suits a budget.

Their arithmetic is in real variables, which have the plain names here. `run.eta` and the like belong to a run.
"""

from sympy import E, Max, Min, exp, log, sqrt, symbols

from bounds.claim import Premise, Substitute, chain, equal
from bounds.derivation import Step, cases, cite, conclude, have, induct
from bounds.descent import vocabulary as run
from bounds.descent.vocabulary import F, G, L, mean_G, t
from bounds.paper.claims import real_variables, transition
from bounds.paper.claims.acceleration import ACCELERATED
from bounds.paper.claims.real_variables import K, T, alpha, beta_tilde, c1, c2, gamma, kappa, m, n, s, u
from bounds.paper.derivations.acceleration import PACE, half_the_budget
from bounds.paper.derivations.transition import constants
from bounds.paper.premises import (
    ASSUMPTION_2,
    S5_TWO_LAYER,
    SEPARABLE,
    SINCE_S5_TWO_LAYER,
    k_two_layer,
    threshold_two_layer,
)
from bounds.proof import Line, Omission, Proof
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined, unfold

w0 = Defined("start", symbols("w0", real=True), r"\|w_0\|")
SIGNS = (n >= 1, m >= 1, gamma > 0, kappa >= 0, beta_tilde >= 0, w0 >= 0)
SLOPE = (alpha > 0, alpha < 1)
STRICT = (gamma <= 1, kappa > 0, beta_tilde > 0)

# Theorem 4.1

eta, tau, lam = symbols("eta tau lambda", real=True)
A = 128 * (1 + 4 * kappa) / alpha**2
R = Defined("R", (c2 * eta + c1 * n) / eta, "R")
quarter = 1 / (4 * (c1 * n + c2 * eta))
scale = alpha * gamma**2 * eta * tau
start = 3 * w0 / (sqrt(m) * alpha * gamma * eta * tau)
bound = (2 + 8 * log(gamma**2 * eta * tau) / alpha + 8 * kappa / alpha + 4 * eta) / scale + start
logarithm = 8 * log(gamma**2 * tau) / alpha

terms = (c2 * eta, c1 * n, E, R * log(R), R * w0 / sqrt(m))
FROM_TAU = [gamma**2 * tau >= A * term for term in terms]
# At the proof's τ, α is written as exp(−λ), since a search for counterexamples seldom tries an α as small as 10⁻²⁰.
tiny = {alpha: Defined("tiny", exp(-lam), r"\alpha")}
chosen = {**tiny, tau: Defined("tau_chosen", A.xreplace(tiny) / gamma**2 * Max(*terms, evaluate=False), r"\tau")}
needed = (
    4 * (2 + 8 * kappa) * R / alpha**2,
    128 * R / alpha**2 * log(R),
    48 / alpha**2 * (c2 * eta + c1 * n),
    12 / alpha * R * w0 / sqrt(m),
)

potential_bound = mean_G <= bound.xreplace(
    {alpha: run.alpha, gamma: run.gamma, kappa: run.kappa, eta: run.eta, m: run.m, w0: run.r_0, tau: t}
)
SMALL_POTENTIAL = Premise(
    "small-potential",
    G <= Min(1 / (exp(run.kappa + 2) * 4 * run.n), 1 / (run.eta * (8 + 4 * run.beta_tilde)), evaluate=False),
)


def _from_s_on() -> Step:
    k = k_two_layer
    whole = induct((k >= 1) | ((0 <= k) & (k <= 0)), since=S5_TWO_LAYER)
    return cases(k >= 1, conclude(cite("lem-C.4"), k >= 1), conclude(whole, k < 1))


_THEOREM_4_1 = Proof(
    "thm-4.1",
    [
        late := Line(
            chain(1, gamma**2 * eta * tau),
            31,
            given=[SLOPE, FROM_TAU[3]],
            note="The paper leaves this unsaid. It puts τ where Lemma C.3 is true.",
        ),
        potential := Line(
            potential_bound,
            by="lem-C.3/bound-printed",
            given=transition.LATE,
            note="The paper takes t = τ, as if τ were whole. The statement of Lemma C.3 in our copy lacks the √m that "
            "its proof and this line have.",
            uses="lem-C.3/bound",
        ),
        split := Line(
            chain(bound, (2 + 8 * kappa / alpha + logarithm + (4 + 8 / alpha) * eta) / scale + start),
            given=[SLOPE, tau > 0],
            note="As log η ≤ η.",
        ),
        first := Line(chain((2 + 8 * kappa / alpha) / scale, quarter), given=[SLOPE, gamma**2 * tau >= needed[0]]),
        second := Line(
            chain((logarithm / scale).xreplace({tau: Defined("tau_2", needed[1] / gamma**2, r"\tau_2")}), quarter),
            by="lem-G.5",
            given=[SLOPE, STRICT],
            note="The paper says this of every τ that meets its second condition, and τ₂ is the least.",
            slip="Lemma G.5 is needed with c = 32R/α², so the logarithm in the condition must be of 32R/α², and not "
            "of R. It fails already at α = 1/4, κ = β̃ = n = 1 and η = 100.",
            repair=Line(
                chain(logarithm / scale, quarter),
                by=[],
                given=gamma**2 * tau > 64 * R / alpha**2 * log(32 * R / alpha**2),
                hints=[
                    Substitute(tau, unfold(32 * s * R / (alpha * gamma) ** 2)),
                    Substitute(eta, unfold(c1 * n / (u - c2))),
                ],
            ),
        ),
        third := Line(
            chain((4 + 8 / alpha) * eta / scale, quarter),
            given=[SLOPE, gamma**2 * tau >= needed[2]],
            hints=[Substitute(tau, s * unfold(needed[2]) / gamma**2)],
        ),
        fourth := Line(
            chain(start, quarter),
            given=[SLOPE, tau > 0, gamma * tau >= needed[3]],
            note="Our copy has m for √m on the left, against the lines around it.",
        ),
        enough := Line(
            [chain(each, gamma**2 * tau) for each in needed],
            32,
            given=[SLOPE, FROM_TAU],
            note="The last term is garbled in our copy, and is read from the fourth condition.",
        ),
        small := Line(
            [chain(bound.xreplace(chosen), 1 / each) for each in (c1 * n, c2 * eta)],
            by=[split, first, second, third, fourth, enough],
            given=[STRICT, lam > 0],
            note="This line is ours: what the four conditions are to give at the proof's τ, and the next step needs.",
            slip="Lemma G.5 asks for a τ that grows with log(1/α), and the proof's does not. So for an extremely small "
            "α, which the theorem allows, the bound on G misses the threshold.",
        ),
        Omission(
            "Some s ≤ τ has G ≤ min{1/(c₁n), 1/(c₂η)}",
            32,
            "It only says that a step exists. It rests on the line before, as some term is at most the mean.",
        ),
        stable := Line(
            chain(L, F, 2 * G, threshold_two_layer),
            by=["lem-C.1/order", "lem-C.1/reverse"],
            given=SMALL_POTENTIAL,
            note="Our copy lacks the word min before the last braces.",
        ),
        Line(
            "thm-4.1/transition-printed",
            by=[late, potential, small, stable],
            slip="The theorem's τ lacks the factor 1/γ² that the proof's has.",
            repair=Line(
                "thm-4.1/transition",
                slip="The theorem's τ lacks the 1/γ² of the proof's, and the proof does not reach even its own τ for "
                "every α. That τ is right, by a sharper argument.",
            ),
        ),
        descends := Line(
            change(L) <= 0,
            by=["thm-2.2/descent", "sec-2/two-layer"],
            given=SINCE_S5_TWO_LAYER,
            note="The proof does not treat the theorem's second part. Theorem 2.2 and Lemma C.4 are evidently meant.",
            uses="thm-4.1/risk",
        ),
        falls := Line(
            k_two_layer * L <= 2 / (run.alpha**2 * run.gamma**2 * run.eta),
            by="lem-C.4/printed",
            given=SINCE_S5_TWO_LAYER,
            note="This line is ours. The 2 rests on Lemma C.4, whose printed argument gives 8.",
            derivation=_from_s_on,
        ),
        Line("thm-4.1/risk", by=[descends, falls]),
    ],
    given=[ASSUMPTION_2, SEPARABLE, SIGNS, eta > 0],
)

# Corollary 4.2

eta_T, R_T = real_variables.eta, real_variables.R
BUDGET = [Premise(each.name, each.condition.xreplace({real_variables.w0: w0})) for each in real_variables.BUDGET]
share = alpha**2 * gamma**2 * T / (256 * (1 + 4 * kappa))
in_budgets = [Substitute(T, unfold(K) * s), Substitute(n, s * u / unfold(c1))]
pace = run.alpha**2 * run.gamma**2 * run.eta
_SWAPPED = "Our copy of Theorem 4.1 has c₁η and c₂n, where both proofs have c₂η and c₁n."


def _risk() -> Step:
    met, closed = SINCE_S5_TWO_LAYER.condition, [transition.tau]
    half = have([transition.tau <= t / 2, t > 0], half_the_budget, PACE, constants[1], hide=closed)
    in_time = have(
        transition.waited <= transition.tau, cite("thm-4.1/transition").using(half, hide=closed), hide=closed
    )
    known = [half, in_time, transition.waited]
    return cases(met, conclude(cite("thm-4.1/risk")[1], known, met, hide=closed), conclude(known, ~met, hide=closed))


_COROLLARY_4_2 = Proof(
    "cor-4.2",
    [
        recalled := Line(
            equal(Max(c1 * eta_T, c2 * n, evaluate=False), Max(c2 * eta_T, c1 * n, evaluate=False)),
            32,
            given=[alpha < 1, STRICT],
            note="The first two terms of τ, as Theorem 4.1 has them and as this proof recalls them. The others agree.",
            doubt=_SWAPPED,
        ),
        by_stepsize := Line(
            equal(A * c2 * eta_T, T / 2),
            given=[alpha < 1, STRICT],
            slip="The left side is γ²T/2, as τ has lost the 1/γ² that it has in the proof of Theorem 4.1.",
            repair=equal(A / gamma**2 * c2 * eta_T, T / 2),
        ),
        by_samples := Line(chain(A * c1 * n, T / 2), given=gamma <= 1),
        samples := Line(chain(n, share / c1)),
        ratio := Line(
            [
                equal(R_T, (share + c1 * n) / (share / c2)),
                chain((share + c1 * n) / (share / c2), 2 * share / (share / c2), 2 * c2),
                chain(R_T, 2 * c2),
            ],
            by=samples,
        ),
        grows := Line(chain(A * R_T * log(R_T), 2 * A * c2 * log(2 * c2)), by=ratio, hints=in_budgets),
        square := Line(chain(2 * A * c2 * log(2 * c2), A * 4 * c2**2)),
        by_curvature := Line(chain(A * 4 * c2**2, T / 2), given=gamma <= 1),
        far := Line(chain(A * R_T * w0 / sqrt(m), A * 2 * c2 * w0 / sqrt(m)), by=ratio, hints=in_budgets),
        by_start := Line(chain(A * 2 * c2 * w0 / sqrt(m), T / 2), given=gamma <= 1),
        Line(
            "cor-4.2/budget-printed",
            by=[recalled, by_stepsize, by_samples, grows, square, by_curvature, far, by_start],
            doubt=_SWAPPED,
            repair=Line("cor-4.2/budget", by=[], note="The budget has room for the 1/γ² in each term."),
        ),
        in_time := Line(
            transition.tau <= t / 2,
            note="This line is ours: the one before for a run, at t = T, with the τ of the proof of Theorem 4.1.",
            derivation=half_the_budget,
        ),
        risk := Line(
            L <= 2 / (pace * (t - transition.tau)),
            by=[in_time, "thm-4.1/transition-printed", "thm-4.1/risk"],
            note="The 2 rests on Lemma C.4, whose printed argument gives 8.",
            derivation=_risk,
        ),
        rate := Line(
            chain(
                2 / (pace * (t - transition.tau)),
                4 / (pace * t),
                2048 * (1 + 4 * run.kappa) * transition.c2 / (run.alpha**4 * run.gamma**4 * t**2),
            ),
            by=in_time,
        ),
        Line("cor-4.2/risk-printed", by=[risk, rate]),
    ],
    given=[ACCELERATED, SIGNS, alpha > 0, BUDGET],
)

PROOFS = (_THEOREM_4_1, _COROLLARY_4_2)
