"""Values for the variables of a general fact, found by matching its terms with those that occur."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, permutations

from verify.derivations.automatic.polynomials import Ring, added
from verify.derivations.automatic.promises import instance
from verify.derivations.deduction import Deduction
from verify.derivations.kernel.normal import substitute
from verify.derivations.kernel.terms import RELATIONS, VARIABLES, Refused, Sort, Tree, subterms

_Values = dict[Tree, Tree]

_MAX_MATCHES, _MAX_INSTANCES = 40, 5
_ALGEBRA = ("add", "mul", "power")


def variables_of(*terms: Tree) -> list[Tree]:
    return [term for term in subterms(*terms) if term.head in VARIABLES]


def strangers(ring: Ring, fact: Deduction, terms: Collection[Tree]) -> int:
    """How many of the unknowns in a fact's conclusions are not among the terms."""
    unknown = (each for each in subterms(*fact.fact.then) if each.sort is Sort.REAL and each not in terms)
    keys = {ring.key(each) for each in unknown if each.head not in (*_ALGEBRA, "number", "constant")}
    return len(keys and keys - {ring.key(each) for each in terms if each.head == "call"})


def instances(ring: Ring, fact: Deduction, terms: Collection[Tree], namesakes: Mapping[str, Tree]) -> list[Deduction]:
    """The instances that speak most of the terms. A variable may also stand for the quantity that has its name."""
    stated = [*fact.fact.then, *sorted(fact.fact.given)]
    own = variables_of(*stated)
    # A value may have a variable of the same name in it.
    apart = {each: Tree(each.head, label=f"{each.label}__") for each in own}
    named = {apart[each]: namesakes[each.label] for each in own if each.label in namesakes}
    named = {variable: value for variable, value in named.items() if variable.sort is value.sort}
    matches = _Matcher(ring, set(apart.values())).all([substitute(each, apart) for each in stated], terms, named)
    present = {m for term in terms if term.head in RELATIONS for m in ring.surplus(term)}
    found: dict[object, tuple[tuple[int, float, int], Deduction]] = {}
    for values in matches:
        with suppress(Refused):
            special = instance(fact, {each: values[apart[each]] for each in own})
            sums = [ring.surplus(each) for each in special.fact.then if each.head in RELATIONS]
            monomials = {m for each in sums for m in each}
            shared = len(monomials & present) / max(len(monomials), 1)
            rank = (strangers(ring, special, terms), -shared, sum(each.size for each in values.values()))
            if monomials or not sums:
                found.setdefault(tuple(frozenset(each.items()) for each in sums), (rank, special))
    return [special for _, special in sorted(found.values(), key=lambda each: each[0])[:_MAX_INSTANCES]]


class _Matcher:
    def __init__(self, ring: Ring, variables: set[Tree]) -> None:
        self._ring, self._variables = ring, variables

    def all(self, stated: Sequence[Tree], terms: Collection[Tree], named: _Values) -> list[_Values]:
        """Values for all the variables. Functions are matched first, and algebra only for what those leave open."""
        patterns = [each for each in subterms(*stated) if self._open(each, {}) and each.sort is not Sort.TRUTH]
        functions = [each for each in patterns if each.head not in (*_ALGEBRA, *VARIABLES)]
        sides = [side for each in stated if each.head in RELATIONS for side in each.args]
        found: list[_Values] = [{}]
        for pattern in functions:
            alike = [each for each in terms if (each.head, each.label) == (pattern.head, pattern.label)]
            found = self._extended(found, pattern, alike)
        found = [*found, *({**named, **values} for values in found)]
        if len(max(found, key=len)) < len(self._variables) or not functions:
            ends = [side for each in terms if each.head in RELATIONS for side in each.args]
            for pattern in (each for each in patterns if each not in functions):
                alike = [
                    each for each in terms if each.args and (each.head, each.label) == (pattern.head, pattern.label)
                ]
                found = self._extended(found, pattern, [*(ends if pattern in sides else []), *alike][:12])
        return [values for values in found if len(values) == len(self._variables)]

    def _extended(self, found: list[_Values], pattern: Tree, terms: Sequence[Tree]) -> list[_Values]:
        open_ones = (values for values in found if self._open(pattern, values))
        more = (new for values in open_ones for term in terms for new in self._match(pattern, term, values))
        distinct = {frozenset(values.items()): values for values in (*found, *islice(more, _MAX_MATCHES))}
        return list(distinct.values())

    def _open(self, pattern: Tree, values: _Values) -> list[Tree]:
        return sorted(each for each in self._variables - values.keys() if each.name in pattern.depends)

    def _match(self, pattern: Tree, term: Tree, values: _Values) -> Iterator[_Values]:
        unbound = self._open(pattern, values)
        if pattern.sort is not term.sort:
            return
        with suppress(Refused):
            if not unbound:
                special = substitute(pattern, values)
                if special == term or (term.sort is Sort.REAL and self._ring.key(special) == self._ring.key(term)):
                    yield values
            elif pattern == unbound[0]:
                yield {**values, pattern: term}
            elif len(unbound) == 1 and (value := self._solved(substitute(pattern, values), term, unbound[0])):
                yield {**values, unbound[0]: value}
            elif (pattern.head, pattern.label) == (term.head, term.label):
                yield from self._by_parts(pattern, term, values, unbound)

    def _by_parts(self, pattern: Tree, term: Tree, values: _Values, unbound: list[Tree]) -> Iterator[_Values]:
        commutes = pattern.head in ("add", "mul", "inner")
        if len(pattern.args) == len(term.args):
            for order in permutations(term.args) if commutes and len(term.args) <= 3 else [term.args]:
                found = [values]
                for own, other in zip(pattern.args, order, strict=True):
                    found = [new for each in found for new in self._match(own, other, each)]
                yield from found
        elif len(unbound) == 2 and pattern.sort is Sort.REAL:
            for variable in unbound:
                yield from (new for each in term.args for new in self._match(pattern, term, {**values, variable: each}))

    def _solved(self, pattern: Tree, term: Tree, variable: Tree) -> Tree | None:
        """The value at which a pattern that is linear in the variable equals the term."""
        if pattern.head not in _ALGEBRA or pattern.sort is not Sort.REAL or variable.sort is not Sort.REAL:
            return None
        ring, parts = self._ring, self._ring.expand(pattern)
        with_it = [m for m in parts if variable.name in ring.term(m).depends]
        if len(with_it) != 1:
            return None
        inverse = ring.times(*ring.expand(variable), -with_it[0])
        if variable.name in ring.term(inverse).depends:
            return None
        rest = added([ring.expand(term), {m: -c for m, c in parts.items() if m not in with_it}])
        return ring.written(ring.product(rest, {inverse: 1 / parts[with_it[0]]}))
