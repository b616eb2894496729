"""Values for the variables of a general fact, found by matching its terms with those that occur."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, permutations

from verify.derivations.automatic.polynomials import Ring, added
from verify.derivations.automatic.promises import instance
from verify.derivations.deduction import Deduction
from verify.derivations.kernel.normal import substitute
from verify.derivations.kernel.terms import RELATIONS, VARIABLES, Refused, Sort, Tree, subterms

_Values = dict[Tree, Tree]

_FEW, _MAX_ALIKE, _MAX_OPEN, _MAX_MATCHES, _MAX_INSTANCES = 3, 6, 12, 30, 4
_MAX_STEPS = 1_500
_ALGEBRA = ("add", "mul", "power")


def variables_of(*terms: Tree) -> list[Tree]:
    return [term for term in subterms(*terms) if term.head in VARIABLES]


def atoms_of(ring: Ring, terms: Iterable[Tree]) -> set[int]:
    return {at for term in terms if term.sort is Sort.REAL for m in ring.expand(term) for at, _ in ring.powers(m)}


def strangers(ring: Ring, fact: Deduction, atoms: Collection[int]) -> int:
    """How many unknowns of a fact's conclusions, other than constants, are not among these atoms."""
    sums = (ring.surplus(each) for each in fact.fact.then if each.head in RELATIONS)
    new = {at for each in sums for m in each for at, _ in ring.powers(m) if at not in atoms}
    return sum(ring.atoms[at].head != "constant" for at in new)


def instances(
    ring: Ring, fact: Deduction, terms: Sequence[Tree], foremost: Sequence[Tree], namesakes: Mapping[str, Tree] | None
) -> list[Deduction]:
    """The instances at these terms that speak most of the `foremost` ones.

    With `namesakes`, a variable may also stand for the quantity that has its name, or be found by algebra alone.
    """
    stated = [*fact.fact.then, *sorted(fact.fact.given)]
    own = variables_of(*stated)
    # A value may have a variable of the same name in it.
    apart = {each: Tree(each.head, label=f"{each.label}__") for each in own}
    same = {apart[x]: e for x in own if namesakes and (e := namesakes.get(x.label)) and e.sort is x.sort}
    named = None if namesakes is None else same
    matches = _Matcher(ring, set(apart.values())).all([substitute(each, apart) for each in stated], terms, named)
    if not matches:
        return []
    present = {m for term in foremost if term.head in RELATIONS for m in ring.surplus(term)}
    atoms = atoms_of(ring, foremost)
    found: dict[object, tuple[tuple[int, float, int], Deduction]] = {}
    for values in matches[:_MAX_MATCHES]:
        with suppress(Refused):
            special = instance(fact, {each: values[apart[each]] for each in own})
            sums = [ring.surplus(each) for each in special.fact.then if each.head in RELATIONS]
            monomials = {m for each in sums for m in each}
            shared = len(monomials & present) / max(len(monomials), 1)
            rank = (strangers(ring, special, atoms), -shared, sum(each.size for each in values.values()))
            if monomials or not sums:
                found.setdefault(tuple(frozenset(each.items()) for each in sums), (rank, special))
    ranked = sorted(found.values(), key=lambda each: each[0])[:_MAX_INSTANCES]
    return [special for rank, special in ranked if rank[0] <= ranked[0][0][0] + 1]


def _alike(pattern: Tree, terms: Sequence[Tree]) -> list[Tree]:
    return [each for each in terms if each.args and (each.head, each.label) == (pattern.head, pattern.label)][
        :_MAX_ALIKE
    ]


class _Matcher:
    def __init__(self, ring: Ring, variables: set[Tree]) -> None:
        self._ring, self._variables, self._steps = ring, variables, _MAX_STEPS

    def all(self, stated: Sequence[Tree], terms: Sequence[Tree], named: _Values | None) -> list[_Values]:
        """Values for all the variables. Functions are matched first, and algebra only for what those leave open."""
        patterns = [each for each in subterms(*stated) if self._open(each, {}) and each.sort is not Sort.TRUTH]
        functions = [each for each in patterns if each.head not in (*_ALGEBRA, *VARIABLES)]
        # With many variables, those that have a namesake are surely meant for it.
        found = [named if named and len(self._variables) > _FEW else {}]
        for pattern in (each for each in functions if named is not None or each.label != "abs"):
            found = self._extended(found, pattern, _alike(pattern, terms))
        if named is not None:
            found = [*found, *({**named, **values} for values in found)]
        if named is not None and (not functions or len(max(found, key=len)) < len(self._variables)):
            sides = [side for each in stated if each.head in RELATIONS for side in each.args]
            ends = [side for each in terms if each.head in RELATIONS for side in each.args]
            for pattern in (each for each in patterns if each not in functions and (each.args or each in sides)):
                found = self._extended(
                    found, pattern, [*(ends[:4] if pattern in sides else []), *_alike(pattern, terms)]
                )
        return [values for values in found if len(values) == len(self._variables)]

    def _extended(self, found: list[_Values], pattern: Tree, terms: Sequence[Tree]) -> list[_Values]:
        open_ones = [values for values in found if self._open(pattern, values)][:_MAX_OPEN]
        more = (new for values in open_ones for term in terms for new in self._match(pattern, term, values))
        distinct = {frozenset(values.items()): values for values in (*found, *islice(more, _MAX_MATCHES))}
        return list(distinct.values())

    def _open(self, pattern: Tree, values: _Values) -> list[Tree]:
        return sorted(each for each in self._variables - values.keys() if each.name in pattern.depends)

    def _match(self, pattern: Tree, term: Tree, values: _Values) -> Iterator[_Values]:
        unbound = self._open(pattern, values)
        self._steps -= 1
        if pattern.sort is not term.sort or self._steps < 0:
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
        with_it = [m for m in parts if variable.name in ring.depends(m)]
        if len(with_it) != 1:
            return None
        inverse = ring.times(min(ring.expand(variable)), -with_it[0])
        if variable.name in ring.depends(inverse):
            return None
        rest = added([ring.expand(term), {m: -c for m, c in parts.items() if m not in with_it}])
        return ring.written(ring.product(rest, {inverse: 1 / parts[with_it[0]]}))
