"""Appendix G's additional lemmas, all but G.2, which is about a predictor."""

from sympy import Abs, E, Rational, exp, log, symbols

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.symbols.functions import loss

a, b, c, x, L1, L2 = symbols("a b c x L1 L2", real=True)
HALF = Rational(1, 2)

CLAIMS = (
    Claim(
        "lem-G.1",
        "A quadratic decrease adds at most 2 to the reciprocal",
        given=[c > 0, 1 / c <= L1, L1 <= HALF, L2 >= L1 - L1**2],
        then=chain(1 / (c + 2), L2),
        provenance=Provenance.PRINTED,
        page=38,
        note="The paper takes c > 0 as understood.",
    ),
    Claim(
        "lem-G.3",
        "x log(cx) is at least −1",
        given=[c > 1, x > 0, x < 1 / c],
        then=chain(x, -1 / log(c * x)),
        provenance=Provenance.PRINTED,
        page=38,
        note="The paper includes x = 1/c, where the right side has no value.",
    ),
    Claim(
        "lem-G.4",
        "A linear bound on (1 + a)/(1 − b)",
        given=[a > 0, b > 0, b <= HALF],
        then=chain((1 + a) / (1 - b), 1 + 2 * a + 2 * b),
        provenance=Provenance.PRINTED,
        page=39,
    ),
    Claim(
        "lem-G.5",
        "x outgrows c log x from 2c log c on",
        given=[c > E, x > 2 * c * log(c)],
        then=chain(c * log(x), x),
        provenance=Provenance.PRINTED,
        page=39,
        note="The paper's log(x)/x ≤ 1/c is multiplied by cx here, as in its proof.",
    ),
    Claim(
        "lem-G.6",
        "The logistic loss falls no faster than the exponential",
        given=[c > 0],
        then=chain(exp(-c) * loss(x), loss(x + c)),
        provenance=Provenance.PRINTED,
        page=39,
    ),
    Claim(
        "lem-G.7/printed",
        "A shift to the right that at most doubles the loss is short",
        given=[Premise("doubling", *chain(loss(x + c), 2 * loss(x)))],
        then=chain(c, log(3) + Abs(x)),
        provenance=Provenance.PRINTED,
        page=39,
        repair="lem-G.7/repaired",
        slip="The shift in the premise has the wrong sign.",
        note="ℓ decreases, so every c ≥ 0 meets the premise. The proof computes with ℓ(−x), and Theorem 4.3 uses a "
        "shift to the left, which is the repair.",
    ),
    Claim(
        "lem-G.7/repaired",
        "A shift to the left that at most doubles the loss is short",
        given=[Premise("doubling", *chain(loss(x - c), 2 * loss(x)))],
        then=chain(c, log(3) + Abs(x)),
        provenance=Provenance.EXPLICIT,
        note="This is the form that Theorem 4.3 uses.",
    ),
)
