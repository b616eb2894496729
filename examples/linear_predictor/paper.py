"""A second paper, entered through the public API alone: large stepsizes for the linear predictor.

gdverify run --claims examples/linear_predictor/paper.py --out reports/linear-predictor
"""

from linear_derivations import edge_of_stability, split_bound
from linear_setting import FROM_ZERO, LINEAR, SETTLED, STABLE, F_s, U, k, tau

import verify
from verify.vocabulary import (
    LOGISTIC_LOSS,
    PLAIN_DESCENT,
    SEPARABLE,
    STARTED,
    E,
    Eq,
    F,
    G,
    L,
    Max,
    Z,
    align,
    always,
    change,
    eta,
    gamma,
    log,
    mean_L,
    n,
    r,
    reached,
    t,
)

SINCE_STABLE = verify.Premise("stable", reached(STABLE))

CLAIMS = [
    verify.Claim(
        "split",
        "The split optimization bound, a lemma for the first result",
        given=[FROM_ZERO, STARTED, Z >= 1],
        then=r**2 / (2 * eta * t) + mean_L <= 1 / Z + U * align / (eta * t),
        derivation=split_bound,
        note="Its derivation cites thm-B.3 of the built-in paper.",
    ),
    verify.Claim(
        "edge-of-stability",
        "The mean risk falls at every stepsize",
        given=[FROM_ZERO, STARTED, Z >= 1],
        then=mean_L <= (1 + log(Z) ** 2 + eta**2 / 4) / Z,
        derivation=edge_of_stability,
        note="It is false for a bounded activation, such as tanh.",
    ),
    verify.Claim(
        "descent",
        "Once the risk is at most 1/η it never rises",
        given=[FROM_ZERO, SINCE_STABLE],
        then=change(L) <= 0,
    ),
    verify.Claim(
        "stable-phase",
        "From there the risk falls like 1/(ηk)",
        given=[FROM_ZERO, SINCE_STABLE, gamma**2 * eta * k >= 1],
        then=L <= (2 * F_s + log(gamma**2 * eta * k) ** 2) / (gamma**2 * eta * k),
    ),
    verify.Claim(
        "transition",
        "By step τ some iterate has L ≤ 1/η and F ≤ 1",
        given=[FROM_ZERO, verify.Premise("not-yet", always(~SETTLED))],
        then=t <= tau,
        note="If no earlier step had both, then this step is no later than τ.",
    ),
    verify.Claim(
        "acceleration",
        "A stepsize in proportion to the budget T gives a risk of O(log²T/T²)",
        given=[FROM_ZERO, t >= 120 * Max(E, n) / gamma**2, verify.Premise("tuned", Eq(eta, gamma**2 * t / 120))],
        then=L <= 480 * log(gamma**4 * t**2) ** 2 / (gamma**4 * t**2),
        note="The budget T is the step t at which the stepsize is the tuned one, so a run tests this at one step.",
    ),
]


def scenario(name, purpose, data, eta, steps):
    return verify.Scenario(name, purpose, data, "linear", width=1, eta=eta, steps=steps, start="zero")


TUNED = "gamma**2*T/120"

PAPER = verify.Paper(
    "Large stepsizes for the linear predictor",
    "After Wu, Bartlett, Telgarsky and Yu, “Large Stepsize Gradient Descent for Logistic Loss”, COLT 2024",
    note="These statements were written from memory and were not compared with their source. "
    "No verdict here is a verdict on that paper.",
    claims=CLAIMS,
    standing=[LOGISTIC_LOSS, PLAIN_DESCENT, LINEAR, SEPARABLE],
    scenarios=[
        scenario("oscillating", "Both phases", "two-point", 100, 100_000),
        scenario("small-steps", "A risk that never rises", ("separable", 16, 4, 0.3), 2, 10_000),
        scenario("digits", "Both phases on real data", "digits-3v8", 1000, 5_000),
        scenario("one-sample", "One long step", ("separable", 1, 2, 1), 100, 1_000),
        scenario("tuned-shortest", "The least budget", ("two-point", "0.5"), TUNED, 1_305),
        scenario("tuned-oscillating", "A budget whose stepsize oscillates", "two-point", TUNED, 1_000_000),
    ],
    main_results={
        "edge-of-stability": "The mean risk so far tends to 0, however large the stepsize",
        "transition": "The oscillation ends by step τ",
        "stable-phase": "The risk then falls like 1/(ηt)",
        "acceleration": "A stepsize in proportion to the budget T gives a risk of O(log²T/T²)",
    },
    marks=[
        verify.Mark("s", STABLE, stable=True, meaning="the stable phase begins"),
        verify.Mark("tau", tau, label="τ", meaning="the upper bound on s"),
    ],
    curves=[verify.Curves("The three risks", {"F": F, "L": L, "G": G}, caption="G ≤ L ≤ F.", logarithmic=True)],
    rates={"stable-phase": "risk"},
)
