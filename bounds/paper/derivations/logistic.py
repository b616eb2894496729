"""Lemmas on the logistic loss of one sample. σ_i = −ℓ′(q_i) is the weight of that sample in the gradient."""

from sympy import Eq, exp, symbols

from bounds.derivation import Step, attained, have, least, lemma
from bounds.descent.definitions import loss_i, sigma_i
from bounds.descent.vocabulary import L, n, q, q_i
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.symbolic import worst

d, u, x, z = symbols("d u x z", real=True)


@lemma("The loss lies between the size of its slope and the exponential loss")
def ordered() -> Step:
    return have([sigmoid(-x) <= loss(x), loss(x) <= exp(-x)], loss).at(x=q_i)


@lemma("The slope of the loss is at most 1 in size")
def gentle() -> Step:
    return have(sigma_i <= 1, loss)


@lemma("The loss decreases")
def decreasing() -> Step:
    return have(loss(z) <= loss(x), x <= z, loss)


@lemma("The loss bounds its own curvature")
def curved() -> Step:
    # This is Lemma A.2 with |d| = 1 allowed, which a small step can reach, and with the constant 1.
    rise, weight = loss(x + d) - loss(x), sigmoid(-x)
    ratio = have(Eq(exp(rise), 1 + weight * (exp(-d) - 1)), loss)
    linear = have(rise <= weight * (exp(-d) - 1), have(1 + u <= exp(u)).at(u=rise), ratio, hide=[exp(rise), exp(-d)])
    quadratic, below = have(exp(-d) <= 1 - d + d**2, abs(d) <= 1), have(weight <= loss(x), loss)
    return have(rise + weight * d <= loss(x) * d**2, linear, quadratic, below, hide=[exp(-d)])


@lemma("No sample has more than the whole loss")
def share() -> Step:
    return have(0 <= loss_i).term()


@lemma("The risk lies within a factor n of the worst sample's loss")
def worst_sample() -> Step:
    each = decreasing.at(x=q, z=q_i).using(least(q_i))
    whole = have(loss(q) <= n * L, share.at(i=worst(q_i)), attained(q_i), loss)
    return have([L <= loss(q), loss(q) <= n * L], each.mean(), whole)
