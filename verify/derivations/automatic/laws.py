"""The standard facts that a term calls for: definitions, and the inequalities that a reader takes for granted.

Each comes with its conditions, and with a cost that says how late it is tried.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

import sympy
from sympy import Basic, Eq, exp, log

from bounds.derivation import Step
from bounds.descent import definitions
from bounds.descent.vocabulary import L, q
from bounds.paper.derivations.logistic import worst_sample
from bounds.paper.derivations.networks import output_moves
from bounds.paper.derivations.two_layer import comparator_length
from bounds.paper.premises import NETWORK, SEPARABLE
from bounds.symbols.functions import d_iota, d_loss, d_psi, expm1, iota, loss, psi, sigmoid, softplus
from verify.derivations.automatic.promises import instance, part, routine
from verify.derivations.deduction import Deduction, apply, assume, cut
from verify.derivations.kernel.arithmetic import in_sympy
from verify.derivations.kernel.normal import NEXT_WEIGHTS, combination, make
from verify.derivations.kernel.reading import read, read_premise
from verify.derivations.kernel.terms import (
    ANY,
    INDEX,
    MOVING,
    NEURON,
    NONNEGATIVE,
    ONE,
    SAMPLE,
    START,
    WEIGHTS,
    ZERO,
    Sort,
    Tree,
    W,
    constant,
    needs,
    negation,
    number,
    signs,
    subterms,
)

CITED, DEFINED, ASSUMED, STANDARD, REMOTE = 0.2, 0.4, 0.6, 1.0, 2.0
"""The costs of facts."""

Laws = Iterator[tuple[Deduction, float]]

_PAIRED = 6
"""So many values of one function are compared with each other."""

x, z = sympy.symbols("x z", real=True)
X, Z = read(x), read(z)


def _law(then: Basic, *given: Basic) -> Deduction:
    return routine(read(then), [assume(read(each)) for each in given])


def _equal(left: Basic, right: Basic | int, *given: Basic) -> Deduction:
    return _law(Eq(left, right, evaluate=False), *given)


_OF_ONE = {
    "exp": [
        (_law(1 <= exp(x), 0 <= x), STANDARD),
        (_law(exp(x) <= 1, x <= 0), STANDARD),
        (_law(1 + x <= exp(x)), REMOTE),
        (_law(exp(x) * (1 - x) <= 1), REMOTE),
    ],
    "log": [
        (_law(0 <= log(x), 1 <= x), DEFINED),
        (_law(log(x) <= x - 1, x > 0), STANDARD),
        (_law(1 - 1 / x <= log(x), x > 0), STANDARD),
    ],
    "loss": [
        (_law(sigmoid(-x) < loss(x)), STANDARD),
        (_law(loss(x) < exp(-x)), STANDARD),
        (_law(exp(-x) * (1 - loss(x)) < loss(x)), STANDARD),
    ],
    "sigmoid": [(_law(sigmoid(x) < 1), STANDARD), (_equal(sigmoid(x) * (1 + exp(-x)), 1), STANDARD)],
    "softplus": [(_equal(softplus(x), log(1 + exp(x))), DEFINED)],
    "expm1": [(_equal(expm1(x), exp(x) - 1), DEFINED)],
    "psi": [(_equal(psi(x), -log(loss(x))), STANDARD), (_equal(exp(-psi(x)), loss(x)), STANDARD)],
    "iota": [(_equal(loss(iota(x)), exp(-x)), STANDARD), (_equal(iota(x), -log(exp(exp(-x)) - 1)), REMOTE)],
    "d_loss": [(_equal(d_loss(x), -sigmoid(-x)), DEFINED)],
    "d_psi": [(_equal(d_psi(x), sigmoid(-x) / loss(x)), STANDARD)],
    "d_iota": [(_equal(d_iota(x), exp(exp(-x)) * exp(-x) / (exp(exp(-x)) - 1)), REMOTE)],
}
"""What is known of a function's value at x."""

_OF_TWO = {
    "exp": _law(exp(x) * (1 + z - x) <= exp(z)),
    "log": _law(log(z) - log(x) <= z / x - 1, x > 0, z > 0),
    "loss": _law(loss(x) - sigmoid(-x) * (z - x) <= loss(z)),
}
"""Each function lies on one side of its tangents. That orders two of its values as their arguments are, and back."""

_LOSS = _equal(loss(x), log(1 + exp(-x)))
_INVERSE = [_law(iota(x) <= z, x <= psi(z)), _law(z <= iota(x), psi(z) <= x)]

_RISES = {
    ("log", "le"): _law(log(x) <= log(z), 0 < x, x <= z),
    ("log", "lt"): _law(log(x) < log(z), 0 < x, x < z),
    ("exp", "le"): _law(exp(x) <= exp(z), x <= z),
    ("exp", "lt"): _law(exp(x) < exp(z), x < z),
}

_RISK, _LEAST_MARGIN = read(L), read(q)
_HAS_NETWORK, _IS_SEPARABLE = (read_premise(each)[0] for each in (NETWORK, SEPARABLE))
_GRADIENT, _COMPARATOR, _START = make("gradient", W), Tree("comparator"), Tree("start")
_ANY_WEIGHTS, _ANY_POINT = read(definitions.u), read(definitions.p)
_LABEL = Tree("y", INDEX)
_SIGNS = ((SAMPLE, _LABEL), (NEURON, Tree("a")))


@dataclass(frozen=True)
class Scene:
    """What the laws depend on: the `terms` so far with their generations, what is `known`, and the lemmas' facts."""

    terms: Mapping[Tree, int]
    known: Collection[Tree]
    deduce: Callable[[Step], Deduction]

    def laws(self, term: Tree) -> Laws:
        if term.sort is Sort.REAL and not term.depends and term.head in ("call", "power", "pi"):
            yield from _enclosure(term)
        yield from self._at_origin(term)
        match term.head:
            case "mul" if term.sort is Sort.REAL:
                yield from _of_a_multiple(term)
            case "worst":
                yield from (
                    (instance(law, {INDEX: term}), STANDARD) for each in self.terms for law in self._share(each)
                )
            case "call":
                yield from self._of_a_function(term)
            case "min" | "max" | "if":
                yield from _of_a_choice(term)
            case "mean" | "least":
                yield from self._over_samples(term)
            case "inner":
                yield from self._of_a_product(*term.args)
            case "norm":
                yield from self._of_a_norm(*term.args)
            case "output":
                yield from self._of_an_output(*term.args)
            case "a":
                yield from (
                    (routine(make("le", each, ONE)), REMOTE)
                    for each in _units(make("mul", term, _LABEL))
                    if each.depends >= {NEURON}
                )
            case "constant" if term.label in ("n", "m"):
                yield routine(make("le", ONE, term)), STANDARD

    def _of_a_function(self, call: Tree) -> Laws:
        (argument,) = call.args
        yield from ((instance(law, {X: argument}), cost) for law, cost in _OF_ONE.get(call.label, ()))
        stated = [each for each, born in self.terms.items() if not born]
        if call.label == "loss" and any(each.head == "add" and _has_exponential(each) for each in stated):
            yield instance(_LOSS, {X: argument}), STANDARD
        if call.label == "abs":
            yield from _of_a_size(call)
        if call.label == "log":
            yield from _of_a_logarithm(call)
        for other in (each for each in stated if each.label == "psi"):
            for law in _INVERSE if call.label == "iota" else ():
                yield instance(law, {X: argument, Z: other.args[0]}), DEFINED
        alike = [each for each in self.terms if each.head == "call" and each.label == call.label][:_PAIRED]
        for other in alike[: alike.index(call)] if call in alike and call.label in _OF_TWO else ():
            cost = REMOTE if self.terms[call] or self.terms[other] else STANDARD
            for a, b in ((call, other), (other, call)):
                yield instance(_OF_TWO[call.label], {X: a.args[0], Z: b.args[0]}), cost

    def _over_samples(self, term: Tree) -> Laws:
        (each,) = term.args
        if term.head == "least":
            yield from ((apply(rule, quantity=each), DEFINED) for rule in ("least", "attained"))
            if term == _LEAST_MARGIN and _RISK in self.terms:
                yield self.deduce(worst_sample), DEFINED
        elif make("eq", constant("n"), number(2)) in self.known:
            yield apply("two_samples", quantity=each), DEFINED
        else:
            yield from ((law, STANDARD) for law in self._share(term))

    def _share(self, term: Tree) -> Iterator[Deduction]:
        """That no sample has more than the whole of a mean."""
        if term.head == "mean" and constant("n") in self.terms and signs(each := term.args[0]) <= NONNEGATIVE:
            yield apply("term", fact=routine(make("le", ZERO, each), _assumed(needs(each)), [each]))

    def _at_origin(self, term: Tree) -> Laws:
        if term.sort is Sort.REAL and term.head in ("output", "inner", "norm", "mean", "neuron_mean"):
            for weights, name in ((W, WEIGHTS), (_START, START)):
                if term.depends & {*MOVING, START} == {name} and make("eq", make("norm", weights), ZERO) in self.known:
                    yield instance(apply("at_origin", quantity=_from_now(term)), {W: weights}), DEFINED

    def _of_a_product(self, left: Tree, right: Tree) -> Laws:
        yield from _cauchy(left, right)
        for one, other in ((left, right), (right, left)):
            yield from self._along(one, other)

    def _of_a_norm(self, vector: Tree) -> Laws:
        norms = [each.args[0] for each in self.terms if each.head == "norm" and each.args[0].sort is vector.sort]
        if len(plain := [each for _, each in combination(vector)]) > 1:
            square = apply("square", vector=vector)
            yield part(square, square.fact.then[0]), DEFINED
            yield from (
                (law, REMOTE) for other in dict.fromkeys([*plain, *norms[:3]]) for law, _ in _cauchy(vector, other)
            )
            return
        yield from self._along(vector, vector)
        if vector == _COMPARATOR and {_HAS_NETWORK, _IS_SEPARABLE} <= set(self.known):
            yield self.deduce(comparator_length), DEFINED
        if vector == _GRADIENT:
            others = [*([W] if W in norms else []), *([_COMPARATOR] if _IS_SEPARABLE in self.known else [])]
            yield from (law for other in others for law in _cauchy(vector, other))

    def _along(self, vector: Tree, other: Tree) -> Laws:
        """The definitions that give the inner product of a vector with another."""
        is_fixed, inside = SAMPLE not in other.depends, vector.args[0] if vector.head == "block" else vector
        if inside.head == "gradient" and is_fixed:
            name, any_vector = ("gradient", _ANY_WEIGHTS) if inside == vector else ("neuron's gradient", _ANY_POINT)
            yield instance(apply("definition", name=name), {W: inside.args[0], any_vector: other}), DEFINED
        if vector.head == "output_gradient" and other.head != "gradient" and SAMPLE not in other.depends:
            yield from self._along(make("gradient", vector.args[1]), other)
        if _HAS_NETWORK not in self.known:
            return
        if vector.sort is Sort.WEIGHTS and NEURON not in vector.depends | other.depends:
            if (vector.head == "output_gradient" and other.head != "gradient") or self._has_neurons:
                yield apply("blocks", left=vector, right=other), STANDARD
            if other == _COMPARATOR and make("block", other) in self.terms:
                yield instance(apply("blocks", left=vector, right=_ANY_WEIGHTS), {_ANY_WEIGHTS: other}), STANDARD

    def _of_an_output(self, sample: Tree, weights: Tree) -> Laws:
        is_lipschitz = any(each.label in ("1A", "2A") for each in self.known)
        if weights == NEXT_WEIGHTS and is_lipschitz:
            yield instance(self.deduce(output_moves), {INDEX: sample}), STANDARD
        if _HAS_NETWORK in self.known and (not is_lipschitz or any(each.head == "phi" for each in self.terms)):
            yield instance(apply("definition", name="network"), {INDEX: sample, W: weights}), STANDARD

    @property
    def _has_neurons(self) -> bool:
        return any(each.head == "block" and each.args[0] != W for each in self.terms)


def _has_exponential(term: Tree) -> bool:
    return any(each.label == "exp" for each in term.args)


def _from_now(term: Tree) -> Tree:
    return W if term == _START else make(term.head, *map(_from_now, term.args), label=term.label)


def _of_a_multiple(product: Tree) -> Laws:
    """Cauchy–Schwarz for an inner product times a number of unknown sign."""
    unsigned = [each for each in product.args if signs(each) == ANY]
    if len(unsigned) == 2 and [each.head for each in unsigned] == ["add", "inner"]:
        factor, (left, right) = unsigned[0], unsigned[1].args
        yield from _cauchy(make("mul", factor, left), right)


def _assumed(conditions: Collection[Tree]) -> list[Deduction]:
    return [assume(each) for each in sorted(conditions)]


def _cauchy(left: Tree, right: Tree) -> Laws:
    bound = apply("cauchy", left=left, right=right)
    size, product = bound.fact.then[0].args
    for sign in _units(size.args[0]):
        yield routine(make("le", make("mul", sign, *size.args), product), [bound], [*size.args, product]), STANDARD


def _units(term: Tree) -> list[Tree]:
    """±1, and ± the label and the neuron's sign where a term may meet them."""
    units = [ONE]
    for index, sign in _SIGNS:
        units += [make("mul", each, sign) for each in units if index in term.depends]
    return [*units, *(make("mul", number(-1), each) for each in units)]


def _of_a_size(size: Tree) -> Laws:
    (e,), valued = size.args, _assumed(needs(size))
    negated = make("mul", number(-1), e)
    yield from ((routine(make("le", make("mul", sign, e), size), valued, [e]), DEFINED) for sign in _units(e))
    yield routine(make("eq", make("power", size, label="2"), make("power", e, label="2")), valued, [e]), STANDARD
    yield routine(make("or", make("eq", size, e), make("eq", size, negated)), valued, [e]), DEFINED
    yield routine(make("eq", size, e), [assume(make("le", ZERO, e))], [e]), STANDARD
    yield routine(make("eq", size, negated), [assume(make("le", e, ZERO))], [e]), STANDARD
    if e.head in ("mul", "y", "a"):
        factors = [each for each in (e.args if e.head == "mul" else ()) if each.head not in ("y", "a")]
        sizes = (each if signs(each) <= NONNEGATIVE else _size(each) for each in factors)
        yield routine(make("eq", size, make("mul", *sizes)), valued, factors), DEFINED


def _size(term: Tree) -> Tree:
    return number(abs(term.rational)) if term.head == "number" else make("call", term, label="abs")


def _of_a_choice(term: Tree) -> Laws:
    valued = _assumed(needs(term))
    if term.head == "if":
        test, yes, no = term.args
        cases = [make("and", when, make("eq", term, value)) for when, value in ((test, yes), (negation(test), no))]
    else:
        cases = [make("eq", term, each) for each in term.args]
        for each in term.args:
            yield (
                routine(make("le", *((term, each) if term.head == "min" else (each, term))), valued, term.args),
                DEFINED,
            )
    yield routine(make("or", *cases), valued, [each for each in term.args if each.sort is Sort.REAL]), DEFINED


def logarithm(term: Tree) -> tuple[Tree, list[Tree]]:
    """The logarithm of a product as a sum, and the factors that are left under a logarithm."""
    if term.head == "call" and term.label == "exp":
        return term.args[0], []
    if term.head == "number" and term.rational > 0:
        primes = sympy.factorrat(sympy.Rational(term.label), limit=100).items()
        return make("add", *(make("mul", number(k), make("call", number(p), label="log")) for p, k in primes)), []
    if term.head == "power":
        total, factors = logarithm(term.args[0])
        return make("mul", number(term.rational), total), factors
    if term.head == "mul" and all(each.head != "number" or each.rational > 0 for each in term.args):
        parts = [logarithm(each) for each in term.args]
        return make("add", *(total for total, _ in parts)), [each for _, factors in parts for each in factors]
    return make("call", term, label="log"), [term]


def _of_a_logarithm(call: Tree) -> Laws:
    total, factors = logarithm(call.args[0])
    if total != call:
        given = {*needs(total), *needs(call.args[0])}
        yield routine(make("eq", call, total), _assumed(given), factors), DEFINED


def on_both_sides(function: str, inequality: Deduction) -> Deduction:
    """The logarithms or the exponentials of the sides of an inequality."""
    (relation,) = inequality.fact.then
    return cut(instance(_RISES[function, relation.head], dict(zip((X, Z), relation.args, strict=True))), [inequality])


def _enclosure(term: Tree) -> Laws:
    """Short decimals on either side of a number such as log 2."""
    values: dict[Tree, Basic] = {}
    for each in subterms(term):
        if each.head not in ("number", "pi", "add", "mul", "power", "call"):
            return
        values[each] = in_sympy(each, [values[arg] for arg in each.args])
        # The parts come first, so no tower of exponentials is ever evaluated.
        if not (value := values[each].evalf()).is_real or not abs(value) < 1e9:
            return
    scaled = float(value) * 10**4
    yield routine(make("lt", number(Fraction(floor(scaled - 0.01), 10**4)), term)), STANDARD
    yield routine(make("lt", term, number(Fraction(ceil(scaled + 0.01), 10**4)))), STANDARD
