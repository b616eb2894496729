"""Terms as polynomials in their atoms, with exponents that may be negative or halves.

A monomial is one integer, with a signed byte for twice the exponent of each atom. So a product is a sum, and a question
about all of a monomial's atoms is a mask.
"""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from math import isqrt

from verify.derivations.kernel.normal import MAX_POWER, make
from verify.derivations.kernel.terms import NONNEGATIVE, RELATIONS, Tree, constant, number, signs, subterms

Monomial = int
Polynomial = dict[Monomial, Fraction]

MEAN, NEURON_MEAN = 2, 2 << 8
"""Two atoms that are no terms. A monomial with one of them stands for the mean of the rest."""
MARKS = {"mean": MEAN, "neuron_mean": NEURON_MEAN}

_MAX_TERMS = 400
_FUNCTIONS = ("call", "min", "max", "if")


class Ring:
    """The polynomials of one search. With `has_width`, η̃ is written as mη.

    A sum under a root or in a denominator is an atom, which `sums` defines. An exponential is a product with a factor
    for each term of its exponent. Two values of a function are one atom if their arguments are one polynomial.
    """

    def __init__(self, has_width: bool) -> None:
        self.atoms: list[Tree] = []
        self.sums: dict[Monomial, Polynomial] = {}
        self.ones = self._units = 0
        self._known: dict[Hashable, Monomial] = {}
        self._expanded: dict[Tree, Polynomial] = {}
        self.powers, self.key, self.surplus = cache(self._powers), cache(self._key), cache(self._surplus)
        for head in MARKS:
            self._atom(Tree("variable", label=head), head)
        if has_width:
            self._expanded[constant("stepsize")] = self.expand(make("mul", constant("m"), constant("eta")))

    def expand(self, term: Tree) -> Polynomial:
        if term not in self._expanded:
            self._expanded[term] = self._expand(term)
        return self._expanded[term]

    def _surplus(self, relation: Tree) -> Polynomial:
        """Its right side less its left."""
        left, right = map(self.expand, relation.args)
        return added([right, scaled(left, Fraction(-1))])

    def _key(self, term: Tree) -> Hashable:
        """What is the same for terms that are the same polynomial."""
        return frozenset(self.expand(term).items())

    def factored(self, term: Tree) -> Polynomial:
        """A term, or the surplus of a relation, with each sum that is a factor kept as one atom."""

        def factor(part: Tree) -> Polynomial:
            is_sum = part.head == "add" and len(self.expand(part)) > 1
            return {self.whole(part): Fraction(1)} if is_sum else self.factored(part)

        if term.head in RELATIONS:
            return added([self.factored(term.args[1]), scaled(self.factored(term.args[0]), Fraction(-1))])
        if term.head == "add":
            return added(map(self.factored, term.args))
        if term.head == "mul":
            is_product = sum(each.head != "number" for each in term.args) > 1
            return self._multiplied(term, map(factor if is_product else self.factored, term.args))
        is_square = term.head == "power" and term.rational == 2
        return self._multiplied(term, [factor(*term.args)] * 2) if is_square else self.expand(term)

    def whole(self, term: Tree) -> Monomial:
        """The atom that stands for all of a term, such as a sum."""
        atom = self._atom(term, self.key(term))
        self.sums.setdefault(atom, self.expand(term))
        return atom

    def times(self, left: Monomial, right: Monomial) -> Monomial:
        """The product, in which the square of a label or of a neuron's sign is 1."""
        product = left + right
        return product - ((product + (self.ones << 7)) & self._units * 0xFD) + (self._units << 7)

    def product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        return added({self.times(a, b): c * d for a, c in left.items()} for b, d in right.items())

    def _powers(self, monomial: Monomial) -> list[tuple[int, int]]:
        """The position of each atom of a monomial, with twice its exponent."""
        digits = (monomial + (self.ones << 7)).to_bytes(len(self.atoms) + 1, "little")[:-1]
        return [(position, digit - 128) for position, digit in enumerate(digits) if digit != 128]

    def term(self, monomial: Monomial, coefficient: Fraction = Fraction(1)) -> Tree:
        """A monomial written out, without its marks."""
        powers = ((self.atoms[at], Fraction(k, 2)) for at, k in self.powers(monomial) if at >= len(MARKS))
        return make("mul", number(coefficient), *(a if k == 1 else make("power", a, label=str(k)) for a, k in powers))

    def sides(self, polynomial: Polynomial) -> list[Tree]:
        """Its negative terms, negated, and its positive terms."""
        return [self.written({m: side * c for m, c in polynomial.items() if side * c > 0}) for side in (-1, 1)]

    def part(self, monomial: Monomial, name: str) -> Monomial:
        """The factors that depend on an index, or on the weights."""
        return sum(k << 8 * at for at, k in self.powers(monomial) if name in self.atoms[at].depends)

    def depends(self, monomial: Monomial) -> set[str]:
        return {name for at, _ in self.powers(monomial) for name in self.atoms[at].depends}

    def written(self, polynomial: Polynomial) -> Tree:
        return make("add", *(self.term(*each) for each in polynomial.items()))

    def unknowns(self, *terms: Tree) -> set[Tree]:
        """The values of functions that the prover should take as unknowns, if it is to see these terms as this does."""
        values = [term for term in subterms(*terms) if term.head in _FUNCTIONS]
        keys = [self.expand(term).keys() for term in values]
        exponents = set(subterms(*(term for term in values if term.label == "exp")))
        return {
            term
            for term, key in zip(values, keys, strict=True)
            if keys.count(key) == 1 and not (term.label in ("exp", "log") and term in exponents)
        }

    def _atom(self, term: Tree, key: Hashable) -> Monomial:
        if key not in self._known:
            one = 1 << 8 * len(self.atoms)
            self._known[key] = 2 * one
            self.atoms.append(term)
            self.ones |= one
            self._units |= one if term.head in ("y", "a") else 0
        return self._known[key]

    def _expand(self, term: Tree) -> Polynomial:
        match term.head:
            case "number":
                return added([{0: term.rational}])
            case "add":
                return added(map(self.expand, term.args))
            case "mul":
                return self._multiplied(term, map(self.expand, term.args))
            case "power" if _is_small(term.rational):
                return self._multiplied(term, self._power(term.args[0], term.rational))
            case "call" if term.label == "exp":
                return self._multiplied(term, self._exponential(term.args[0]))
            case "call" if term.label == "log" and term.args[0].head == "power" and signs(*term.args[0].args) == {1}:
                return scaled(self.expand(make("call", *term.args[0].args, label="log")), term.args[0].rational)
            case "call" if term.label == "abs":
                sides = frozenset(frozenset(scaled(self.expand(*term.args), Fraction(k)).items()) for k in (1, -1))
                return {self._atom(term, ("abs", sides)): Fraction(1)}
            case "call" | "min" | "max":
                return {self._atom(term, (term.head, term.label, frozenset(map(self.key, term.args)))): Fraction(1)}
        return {self._atom(term, term): Fraction(1)}

    def _multiplied(self, term: Tree, factors: Iterable[Polynomial]) -> Polynomial:
        product = {0: Fraction(1)}
        for factor in factors:
            if len(product) * len(factor) > _MAX_TERMS or any(abs(k) > 32 for m in factor for _, k in self.powers(m)):
                return {self._atom(term, term): Fraction(1)}
            product = self.product(product, factor)
        return product

    def _power(self, base: Tree, k: Fraction) -> Iterator[Polynomial]:
        parts = self.expand(base)
        (monomial, c), *others = parts.items() or [(0, Fraction(0))]
        has_root = c > 0 and all(e % 2 == 0 and signs(self.atoms[at]) <= NONNEGATIVE for at, e in self.powers(monomial))
        if k.denominator == 1 and k >= 0:
            yield from [parts] * int(k)
        elif others or not c or not (k.denominator == 1 or has_root):
            yield {int(self.whole(base) * k): Fraction(1)}
        else:
            yield {self.times(int(monomial * k), 0): Fraction(1)}
            root = Fraction(isqrt(c.numerator), isqrt(c.denominator)) if has_root else c
            if k.denominator == 1 or root**2 == c:
                yield {0: c ** int(k) if k.denominator == 1 else root ** int(2 * k)}
            else:
                yield {int(self.whole(number(c)) * k): Fraction(1)}

    def _exponential(self, exponent: Tree) -> Iterator[Polynomial]:
        for monomial, c in self.expand(exponent).items():
            k = c if _is_small(c) else Fraction(1 if c > 0 else -1)
            inner = self.term(monomial, c / k)
            if inner.label == "log":
                yield from self._power(inner.args[0], k)
            else:
                yield {int(self._atom(make("call", inner, label="exp"), ("exp", monomial, c / k)) * k): Fraction(1)}


def _is_small(exponent: Fraction) -> bool:
    return exponent.denominator <= 2 and abs(exponent) <= MAX_POWER


def added(polynomials: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for polynomial in polynomials:
        for monomial, c in polynomial.items():
            total[monomial] = total[monomial] + c if monomial in total else c
    return {monomial: c for monomial, c in total.items() if c}


def scaled(polynomial: Polynomial, factor: Fraction) -> Polynomial:
    return {monomial: c * factor for monomial, c in polynomial.items()}
