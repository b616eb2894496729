"""The proofs of Theorem 4.1 and Corollary 4.2: the time of the phase transition, and the stepsize that suits a budget.

Their arithmetic is in real variables, which have the plain names here. `run.eta` and the like belong to a run.
"""

from sympy import E, Eq, Expr, Max, Min, Symbol, exp, log, sqrt

from bounds.claim import Premise, Substitute, chain
from bounds.descent import vocabulary as run
from bounds.descent.vocabulary import F, G, L, mean_G
from bounds.paper.claims import real_variables as budgeted
from bounds.paper.claims import transition
from bounds.paper.claims.acceleration import ACCELERATED
from bounds.paper.claims.real_variables import BUDGET, K, T, alpha, beta_tilde, c1, c2, gamma, kappa, m, n, s, u, w0
from bounds.paper.derivations.acceleration import half_the_budget
from bounds.paper.premises import ASSUMPTION_2, SEPARABLE, SINCE_S5_TWO_LAYER, threshold_two_layer
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import is_whole
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined, unfold

SIGNS = (n >= 1, m >= 1, alpha > 0, gamma > 0, kappa >= 0, beta_tilde >= 0, w0 >= 0)
AS_IN_THE_PAPER = (alpha < 1, gamma <= 1, kappa > 0, beta_tilde > 0, is_whole(n), is_whole(m))
"""What a counterexample must meet besides."""

A = 128 * (1 + 4 * kappa) / alpha**2


def _largest(eta: Expr, R: Expr) -> Expr:
    return Max(c2 * eta, c1 * n, E, R * log(R), R * w0 / sqrt(m), evaluate=False)


# Theorem 4.1

eta, t = Symbol("eta", real=True), Symbol("t", real=True)
R = Defined("R", (c2 * eta + c1 * n) / eta, "R")
tau = Defined("tau", A / gamma**2 * _largest(eta, R), r"\tau")
quarter = 1 / (4 * (c1 * n + c2 * eta))
in_R = Substitute(n, (u - unfold(c2)) * eta / unfold(c1))


def _potential(t: Expr, numerator: Expr) -> Expr:
    return numerator / (alpha * gamma**2 * eta * t) + _start(t)


def _start(t: Expr) -> Expr:
    return 3 * w0 / (sqrt(m) * alpha * gamma * eta * t)


def _bound(t: Expr) -> Expr:
    """The bound of Lemma C.3 at step t."""
    return _potential(t, 2 + 8 * log(gamma**2 * eta * t) / alpha + 8 * kappa / alpha + 4 * eta)


def _logarithm(t: Expr) -> Expr:
    return 8 * log(gamma**2 * t) / alpha / (alpha * gamma**2 * eta * t)


_run_symbols = {alpha: run.alpha, gamma: run.gamma, kappa: run.kappa, eta: run.eta, m: run.m, w0: run.r_0}
potential_bound = mean_G <= _bound(run.t).xreplace(_run_symbols)
thresholds = (
    4 * (2 + 8 * kappa) * R / alpha**2,
    128 * R / alpha**2 * log(R),
    48 / alpha**2 * (c2 * eta + c1 * n),
    12 / alpha * R * w0 / sqrt(m),
)
SMALL_POTENTIAL = Premise(
    "small-potential",
    G <= Min(1 / (exp(run.kappa + 2) * 4 * run.n), 1 / (run.eta * (8 + 4 * run.beta_tilde)), evaluate=False),
)

_THEOREM_4_1 = Proof(
    "thm-4.1",
    [
        late := Line(
            chain(1, gamma**2 * eta * tau),
            31,
            note="The paper leaves this unsaid. It puts τ where Lemma C.3 is true.",
            hints=[in_R],
        ),
        potential := Line(
            potential_bound,
            by="lem-C.3/bound-printed",
            given=transition.LATE,
            note="The paper takes t = τ, as if τ were whole.",
            doubt="Our copy of Lemma C.3 has no √m under its last term. The last line of its proof has it.",
            repair=Line(potential_bound, by=["lem-C.2/printed", "lem-C.3/perceptron", "lem-C.3/norm"]),
            uses="lem-C.3/bound",
        ),
        parts := Line(
            chain(
                _bound(t), _potential(t, 2 + 8 * kappa / alpha + 8 * log(gamma**2 * t) / alpha + (4 + 8 / alpha) * eta)
            ),
            given=t > 0,
            note="As log η ≤ η.",
        ),
        first := Line(
            chain((2 + 8 * kappa / alpha) / (alpha * gamma**2 * eta * t), quarter),
            given=gamma**2 * t >= thresholds[0],
        ),
        second := Line(
            chain(_logarithm(t), quarter),
            by="lem-G.5",
            given=[AS_IN_THE_PAPER, gamma**2 * t >= thresholds[1]],
            slip="Lemma G.5 is needed with c = 32R/α², so the condition lacks a log(1/α²).",
            repair=Line(chain(_logarithm(t), quarter), given=gamma**2 * t > 64 * R / alpha**2 * log(32 * R / alpha**2)),
        ),
        third := Line(
            chain((4 + 8 / alpha) * eta / (alpha * gamma**2 * eta * t), quarter), given=gamma**2 * t >= thresholds[2]
        ),
        fourth := Line(
            chain(_start(t), quarter),
            given=[t > 0, gamma * t >= thresholds[3]],
            note="Our copy has m for √m on the left, against the lines around it.",
        ),
        enough := Line(
            [chain(each, gamma**2 * tau) for each in thresholds],
            32,
            note="The last term is garbled in our copy, and is read from the fourth condition.",
            hints=[in_R],
        ),
        logarithm := Line(
            chain(_logarithm(tau), quarter),
            by=[second, enough],
            given=AS_IN_THE_PAPER,
            note="This is the second condition's conclusion at the proof's τ, which has no log(1/α²) to meet its repair.",
        ),
        small := Line(
            chain(_bound(tau), Min(1 / (c1 * n), 1 / (c2 * eta), evaluate=False)),
            by=[parts, first, logarithm, third, fourth, enough],
            given=AS_IN_THE_PAPER,
            note="The next step needs this. At this τ the left side grows like log(1/α), and the right is free of α.",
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
        Line("thm-4.1/transition-printed", by=[late, potential, small, stable]),
        descends := Line(
            change(L) <= 0,
            by=["thm-2.2/descent", "sec-2/two-layer"],
            given=SINCE_S5_TWO_LAYER,
            note="The proof does not treat the theorem's second part. Theorem 2.2 and Lemma C.4 are evidently meant.",
            uses="thm-4.1/risk",
        ),
        Line("thm-4.1/risk", by=[descends, "lem-C.4/printed"]),
    ],
    given=[ASSUMPTION_2, SEPARABLE, SIGNS, alpha <= 1, eta > 0],
)

# Corollary 4.2

eta_T, R_T = budgeted.eta, budgeted.R
tau_recalled = Defined("tau_recalled", A * _largest(eta_T, R_T), r"\tau'", "τ as the proof of Corollary 4.2 recalls it")
share = alpha**2 * gamma**2 * T / (256 * (1 + 4 * kappa))
in_budgets = [Substitute(T, unfold(K) * s), Substitute(n, s * u / unfold(c1))]
pace = run.alpha**2 * run.gamma**2 * run.eta

_COROLLARY_4_2 = Proof(
    "cor-4.2",
    [
        recalled := Line(
            Eq(budgeted.tau_printed, tau_recalled, evaluate=False),
            32,
            given=AS_IN_THE_PAPER,
            note="The left side is the τ of Theorem 4.1.",
            doubt="Our copy of Theorem 4.1 has c₁η and c₂n, where both proofs have c₂η and c₁n.",
            repair=Eq(budgeted.tau, tau_recalled / gamma**2, evaluate=False),
        ),
        by_stepsize := Line(
            Eq(A * c2 * eta_T, T / 2, evaluate=False),
            given=AS_IN_THE_PAPER,
            slip="The left side is γ²T/2, as τ has lost the 1/γ² that it has in the proof of Theorem 4.1.",
            repair=Eq(A / gamma**2 * c2 * eta_T, T / 2, evaluate=False),
        ),
        by_samples := Line(chain(A * c1 * n, T / 2), given=gamma <= 1),
        samples := Line(chain(n, share / c1)),
        ratio := Line(
            [
                Eq(R_T, (share + c1 * n) / (share / c2), evaluate=False),
                chain((share + c1 * n) / (share / c2), 2 * share / (share / c2), 2 * c2),
            ],
            by=samples,
        ),
        logarithm := Line(chain(A * R_T * log(R_T), 2 * A * c2 * log(2 * c2)), by=ratio, hints=in_budgets),
        square := Line(chain(2 * A * c2 * log(2 * c2), A * 4 * c2**2)),
        by_curvature := Line(chain(A * 4 * c2**2, T / 2), given=gamma <= 1),
        start := Line(chain(A * R_T * w0 / sqrt(m), A * 2 * c2 * w0 / sqrt(m)), by=ratio, hints=in_budgets),
        by_start := Line(chain(A * 2 * c2 * w0 / sqrt(m), T / 2), given=gamma <= 1),
        half := Line(
            chain(tau_recalled, T / 2),
            by=[by_stepsize, by_samples, logarithm, square, by_curvature, start, by_start],
            given=AS_IN_THE_PAPER,
            hints=in_budgets,
        ),
        budget := Line(
            "cor-4.2/budget-printed",
            by=[recalled, half],
            repair=Line("cor-4.2/budget", by=[samples, logarithm, square, start]),
        ),
        in_time := Line(
            transition.tau <= run.t / 2,
            by=budget,
            note="This is the line before for a run, at t = T. From here on τ is that of the proof of Theorem 4.1.",
            derivation=lambda: half_the_budget,
        ),
        risk := Line(
            L <= 2 / (pace * (run.t - transition.tau)), by=[in_time, "thm-4.1/transition-printed", "thm-4.1/risk"]
        ),
        rate := Line(
            chain(
                2 / (pace * (run.t - transition.tau)),
                4 / (pace * run.t),
                2048 * (1 + 4 * run.kappa) * transition.c2 / (run.alpha**4 * run.gamma**4 * run.t**2),
            ),
            by=in_time,
        ),
        Line("cor-4.2/risk-printed", by=[risk, rate]),
    ],
    given=[ACCELERATED, SIGNS, BUDGET],
)

PROOFS = (_THEOREM_4_1, _COROLLARY_4_2)
