"""The signs that a term evidently has, and the conditions under which it has a value."""

from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from itertools import product
from math import prod

from verify.derivations.kernel.terms import BOUND, MOVING, ZERO, Sort, Term, constant, negation, number, require

Signs = frozenset[int]
POSITIVE, NONNEGATIVE, ANY = frozenset({1}), frozenset({0, 1}), frozenset({-1, 0, 1})

CONSTANT_SIGNS = {
    **dict.fromkeys(("n", "m", "b", "stepsize", "eta", "gamma", "alpha"), POSITIVE),
    **dict.fromkeys(("rho", "beta", "kappa", "slope", "beta_tilde"), NONNEGATIVE),
}
_POSITIVE_FUNCTIONS = ("exp", "softplus", "sigmoid", "loss")
_JOINS: dict[str, Callable[[tuple[int, int]], int]] = {"mul": prod, "min": min, "max": max}


@lru_cache(maxsize=1 << 14)
def signs(term: Term) -> Signs:
    """The signs that a number can have where it has a value, as far as its form shows. It is never empty."""
    parts = [signs(arg) for arg in term.args if arg.sort is Sort.REAL]
    match term.head:
        case "number":
            return frozenset({(term.rational > 0) - (term.rational < 0)})
        case "constant":
            return CONSTANT_SIGNS.get(term.label, ANY)
        case "t" | "norm":
            return NONNEGATIVE
        case "call":
            return POSITIVE if term.label in _POSITIVE_FUNCTIONS else NONNEGATIVE if term.label == "abs" else ANY
        case "add" | "mean" | "neuron_mean":
            return _of_sum(parts)
        case "total":
            return _of_sum(parts) | {0}
        case "mul" | "min" | "max":
            return reduce(lambda left, right: frozenset(map(_JOINS[term.head], product(left, right))), parts)
        case "power":
            k = term.rational
            found = frozenset(sign if k % 2 == 1 else abs(sign) for sign in parts[0] if sign or k > 0)
            return POSITIVE if k == 0 else found or ANY
        case "least" | "first" | "if":
            return frozenset().union(*parts)
    return ANY


def _of_sum(parts: list[Signs]) -> Signs:
    nonzero = frozenset().union(*parts) - {0}
    return ANY if len(nonzero) == 2 else nonzero | ({0} if all(0 in part for part in parts) else set())


def unless_evident(conditions: Iterable[Term]) -> frozenset[Term]:
    """The conditions, less each 0 < e or 0 ≤ e that holds by its form wherever e has a value."""
    allowed = {"lt": POSITIVE, "le": NONNEGATIVE}
    return frozenset(
        c for c in conditions if not (c.head in allowed and c.args[0] == ZERO and signs(c.args[1]) <= allowed[c.head])
    )


@lru_cache(maxsize=1 << 14)
def needs(term: Term) -> frozenset[Term]:
    """Conditions that all hold just where the term has a value.

    An `and` or an `or` may have a value elsewhere too, since one part can decide it.
    """
    inner: frozenset[Term] = frozenset().union(*map(needs, term.args))
    match term.head:
        case "reached" | "always" | "every" | "every_neuron" | "holds":
            return frozenset()
        case "first" if term.sort is Sort.TRUTH:
            return frozenset()
        case "first":
            when, value = term.args
            there = (Term("first", when, c) if c.depends & MOVING else c for c in needs(value))
            return frozenset({Term("reached", when), *there})
        case "total":
            return frozenset(Term("always", c) for c in inner)
        case "mean" | "least" | "worst" | "neuron_mean":
            every = "every_neuron" if term.head == "neuron_mean" else "every"
            return frozenset(Term(every, c) if c.depends & BOUND[every] else c for c in inner)
        case "if":
            test, yes, no = term.args
            require(not needs(test), "the condition of a case may lack a value")
            # Only a test with a negation can be told to be false, and `negation` refuses any other.
            unless = ((negation(test), yes), (test, no))
            return frozenset(Term("or", other, c) for other, branch in unless for c in needs(branch))
        case "sample" if term.label != "1":
            return frozenset({Term("le", number(int(term.label)), constant("n"))})
        case "call" if term.label == "log":
            return inner | unless_evident([Term("lt", ZERO, *term.args)])
        case "power":
            return inner | unless_evident(_of_power(term))
    return inner


def _of_power(power: Term) -> list[Term]:
    (base,), k = power.args, power.rational
    if k.denominator != 1:
        return [Term("lt" if k < 0 else "le", ZERO, base)]
    if k >= 0:
        return []
    return [Term("lt", ZERO, base) if signs(base) <= NONNEGATIVE else negation(Term("eq", ZERO, base))]
