"""The paper as one value: its claims in its own order, its main results, and what its runs show."""

import pkgutil
import re
from importlib import import_module

from bounds.claim import Claim
from bounds.descent.vocabulary import margin
from bounds.paper import claims as parts
from bounds.paper.claims.transition import tau
from bounds.paper.derivations import DERIVATIONS
from bounds.paper.premises import ASSUMPTION_1, ASSUMPTION_2, S4, S5, S5_TWO_LAYER, SEPARABLE
from bounds.paper.proofs import proofs
from bounds.paper.scenarios import SCENARIOS, WITNESSES
from bounds.paper.vocabulary import margin_a, margin_b, margin_c
from bounds.source import Curves, Limit, Mark, Paper


def _position(claim: Claim) -> list[str]:
    """The section and number of a claim's statement, to sort claims as the paper does."""
    return [piece.zfill(3) for piece in re.findall(r"\d+|[A-Za-z]+", claim.statement.partition("-")[2])]


_MODULES = [import_module(f"{parts.__name__}.{found.name}") for found in pkgutil.iter_modules(parts.__path__)]
_TWO_LAYER = (*ASSUMPTION_2, SEPARABLE)

PAPER = Paper(
    "Large Stepsize Gradient Descent for Non-Homogeneous Two-Layer Networks",
    "Cai, Wu, Mei, Lindsey and Bartlett, NeurIPS 2024",
    claims=sorted((claim for module in _MODULES for claim in module.CLAIMS), key=_position),
    scenarios=SCENARIOS,
    assumptions=(*ASSUMPTION_1, *ASSUMPTION_2, SEPARABLE),
    proofs=proofs,
    derivations=DERIVATIONS,
    main_results={
        "thm-2.2": "Below a threshold the risk falls like 1/t, and a modified margin never falls",
        "thm-3.2": "On separable data the mean risk so far tends to 0, however large the stepsize",
        "thm-4.1": "On separable data the oscillation ends by step τ, and the risk then falls like 1/(ηt)",
        "cor-4.2": "A stepsize in proportion to the budget T gives a risk of O(1/T²)",
        "thm-4.3": "Descent whose risk never rises can be as slow as 1/t",
    },
    marks=(
        Mark("S4", S4, meaning="the risk meets condition (4) of Cai et al., and never rises again"),
        Mark("S5", S5, stable=True, meaning="the risk meets condition (5), and Theorem 2.2’s stable phase begins"),
        Mark(
            "S5_two_layer",
            S5_TWO_LAYER,
            label=S5_TWO_LAYER.label,
            given=_TWO_LAYER,
            meaning="the risk meets Theorem 4.1’s form of (5), with ρ = 1/√m and β = β̃/m",
        ),
        Mark("tau", tau, label="τ", given=_TWO_LAYER, meaning="Theorem 4.1’s upper bound on the step of S5′"),
    ),
    curves=(
        Curves(
            "The margins",
            # A stored sweep may have a "margin a", which was another function.
            {"margin": margin, "smoothed": margin_a, "margin b": margin_b, "margin c": margin_c},
            labels={"margin": "γ̄", "smoothed": "γᵃ", "margin b": "γᵇ", "margin c": "γᶜ"},
            caption="Normalized, smoothed, auxiliary and modified. By the theory all four tend to one limit.",
            y_label="margin",
            since="S5",
        ),
    ),
    rates={"thm-2.2/risk-rate": "risk", "thm-2.2/norm-rate": "norm"},
    witnesses=WITNESSES,
    limits=(
        Limit(
            "Theorem 2.2 and Lemma A.14, pages 4 and 23",
            "L → 0",
            ["lem-A.14/upper"],
            "A constant divided by t − s tends to 0.",
        ),
        Limit(
            "Lemma A.13, page 21",
            "γᶜ has a finite limit",
            ["thm-2.2/margin", "thm-2.2/bounded"],
            "A sequence that never falls and is bounded converges.",
        ),
        Limit(
            "Theorem 2.2, page 4",
            "γ̄ has the same limit as γᶜ",
            ["thm-2.2/approximation-printed", "lem-A.14/upper", "thm-2.2/margin", "thm-2.2/bounded"],
            "With the two limits above, γ̄ lies between two sequences that tend to the limit of γᶜ.",
        ),
        Limit(
            "Lemma A.9, page 19",
            "|γᵃ − γ̄| → 0 if L → 0",
            ["lem-A.9/risk", "lem-G.2/everywhere", "lem-A.9/lower", "lem-A.9/upper"],
            "By the first two, −log L is at most an affine function of r. So r → ∞, and log(2n)/r tends to 0.",
        ),
    ),
    copy="The claims were read by a language model from an OCR text of the NeurIPS 2024 version: the file "
    "content/posters/chLoLUHnai/content_list.json of the GitHub repository deep-diver/neurips2024, at commit 4bb140a. "
    "Lemma C.1 and parts of Lemmas A.4 and A.13 are lost there, and come from a second text that has no displayed "
    "formulas. OCR can lose or change a mark, so an erratum says so if it rests on a reading that occurs only once. "
    "The paper's Assumption 2A bounds |φ′|, and we take a decreasing φ as −φ with the output signs negated.",
)
object.__setattr__(PAPER, "address", f"{__name__}:PAPER")
