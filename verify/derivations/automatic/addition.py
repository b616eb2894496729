"""A combination of facts, written as steps of arithmetic and means.

The prover is never left to find the multiples again. Each is a step of its own, and then they are added up.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from verify.derivations.automatic.combination import Multiple, Row
from verify.derivations.automatic.polynomials import MARKS, Ring
from verify.derivations.automatic.promises import arithmetic, conditions, kept, promise, value_of
from verify.derivations.deduction import Deduction, apply, assume, cut
from verify.derivations.kernel.normal import make, minus
from verify.derivations.kernel.terms import (
    NEURON,
    RELATIONS,
    SAMPLE,
    ZERO,
    Refused,
    Tree,
    needs,
    negation,
    number,
    subterms,
)

_INDICES = {SAMPLE, NEURON}
_SHORT = 10
"""Facts with so many terms in all are first tried in one step."""


@dataclass(frozen=True)
class Addition:
    """What writes combinations out. `signs` has the facts that give atoms a sign, and `known` all that is known."""

    ring: Ring
    signs: Mapping[int, Deduction]
    known: Mapping[Tree, Deduction]

    def refuting(self, goal: Tree, multiples: Sequence[Multiple]) -> Deduction:
        """The promise of a goal, from multiples that contradict its negation."""
        values = self._values([goal], [])

        # A sign that follows from the negation may be used under a mean, so it is assumed until the end.
        signs = self._signs_of(multiples)
        fixed = {at: fact.fact.then for at, fact in self.signs.items() if not self.ring.atoms[at].depends & _INDICES}
        supposed = {at: assume(*then) for at, then in fixed.items() if self.signs[at] in signs}
        known = {**self.known, **{fact.fact.then[0]: fact for fact in supposed.values()}}
        supposing = replace(self, signs={**self.signs, **supposed}, known=known)

        def keep() -> Deduction:
            absurd = kept(cut(kept(supposing._conclusion(goal, multiples)), signs))
            if negation(goal) not in absurd.fact.given:
                return absurd
            return cut(apply("cases", condition=goal, yes=assume(goal), no=absurd), values)

        given = conditions([*_facts(multiples), *signs]) - {negation(goal)}
        return promise(given | conditions(values), [goal], keep)

    def step(self, goal: Tree, facts: Sequence[Deduction], is_sum: bool = False) -> Deduction:
        """A step of arithmetic, in which the prover has the unknowns that the polynomials have."""
        by = [*facts, *self._values([goal], facts)]
        terms = [goal, *(P for fact in by for P in fact.fact.then)]
        hidden, calls = self.ring.unknowns(*terms), {each for each in subterms(*terms) if each.head == "call"}
        # Most steps need no law of exp or log, and are far quicker to prove and to check with those closed.
        if not calls <= hidden:
            with suppress(Refused):
                return arithmetic([goal], by, hidden | calls, is_sum=True)
        return arithmetic([goal], by, hidden, is_sum)

    def _conclusion(self, goal: Tree, multiples: Sequence[Multiple]) -> Deduction:
        for marks, head in ((3, "neuron_mean"), (2, "neuron_mean"), (1, "mean")):
            multiples = self._averaged(multiples, marks, head)
        facts = [fact for fact in _facts(multiples) if fact.fact.then != (negation(goal),)]
        rows = [each.row for each in multiples if each.row]
        is_short = all(row.fact for row in rows) and sum(len(row.polynomial) for row in rows) <= _SHORT
        if is_short or not any(each.monomial for each in multiples if each.row):
            with suppress(Refused):
                return self.step(goal, [*facts, *self._signs_of(multiples)], is_sum=True)
        return self._sum(goal, multiples, ZERO)

    def _averaged(self, multiples: Sequence[Multiple], marks: int, head: str) -> list[Multiple]:
        """The multiples, with one fact in place of all those under a mean. `marks` has a bit for each mean."""

        def is_under(monomial: int) -> bool:
            return sum(1 << at for at, _ in self.ring.powers(monomial) if at < len(MARKS)) == marks

        inside = [each for each in multiples if is_under(each.monomial) and not (each.row and each.row.mean)]
        means = [each for each in multiples if each.row and each.row.mean and each.row.mean.head == head]
        means = [each for each in means if is_under(each.monomial + MARKS[head])]
        others = [each for each in multiples if each not in inside and each not in means]
        if not any(each.row for each in inside) and not means:
            return others
        # The rows of the means are mean(u) − u, so the others add up to the sum of those u.
        bodies = ((each, each.row.mean.args[0]) for each in means if each.row and each.row.mean)
        total = make("add", *(make("mul", self.ring.term(each.monomial, each.weight), u) for each, u in bodies))
        is_positive = any(each.is_positive for each in inside)
        fact = apply(head, fact=self._sum(make("lt" if is_positive else "le", ZERO, total), inside, total))
        outer = MARKS["mean"] if marks == 3 else 0
        return [*others, Multiple(Row({}, fact.fact.then[0].head, 0, fact), outer, Fraction(1), is_positive)]

    def _sum(self, goal: Tree, multiples: Sequence[Multiple], total: Tree) -> Deduction:
        """A goal that follows if the multiples add up to the total."""
        rows = dict.fromkeys(each.row for each in multiples if not each.row or each.row.fact or each.row.root)
        parts = [self._product(row, [each for each in multiples if each.row is row]) for row in rows]
        shown = [fact for fact, _ in parts]
        small, large = ([make("mul", number(w), fact.fact.then[0].args[k]) for fact, w in parts] for k in (0, 1))
        identity = make("le", make("add", *large), make("add", *small, total))
        same = self.step(identity, [*self._signs_of(multiples), *self._values([identity], shown)])
        sides = {*goal.args, *(side for fact in shown for side in fact.fact.then[0].args)}
        # A side that happens to be a multiple or a sum of others must be seen as that.
        built = {*identity.args} - {*small, *large, total}
        built |= {side for (_, w), *both in zip(parts, small, large, strict=True) if w != 1 for side in both}
        return arithmetic([goal], [*shown, same, *self._values([goal], shown)], sides - built)

    def _product(self, row: Row | None, multiples: Sequence[Multiple]) -> tuple[Deduction, Fraction]:
        """The fact that a row's multiples give, with the weight that is still to be put on it."""
        size = abs(multiples[0].weight)
        shared = set.intersection(*(set(self.ring.powers(each.monomial)) for each in multiples))
        common = sum(k << 8 * at for at, k in shared)
        rest = self.ring.written({each.monomial - common: each.weight / size for each in multiples})
        factor = make("mul", self.ring.term(common), rest)
        if row and row.fact and factor.head == "number":
            return row.fact, multiples[0].weight
        head, by = "lt" if any(each.is_positive for each in multiples) else "le", self._signs_of(multiples)
        if row and row.fact:
            relation, by = row.fact.fact.then[0], [row.fact, *by]
            head, hidden = "eq" if relation.head == "eq" else head, set(relation.args)
            product = make(head, ZERO, make("mul", factor, minus(*relation.args[::-1])))
            hidden.discard(make("mul", number(-1), relation.args[0]))
        elif row and row.root:
            hidden = {self.ring.written(row.root)}
            product = make(head, ZERO, make("mul", factor, make("power", *hidden, label="2")))
        else:
            hidden, product = set(), make(head, ZERO, factor)
        atoms = {self.ring.atoms[at] for each in multiples for at, _ in self.ring.powers(each.monomial)}
        hidden |= {factor} if head == "eq" else atoms
        return arithmetic([product], [*by, *self._values([product], by)], hidden), size

    def _signs_of(self, multiples: Iterable[Multiple]) -> list[Deduction]:
        positions = {at for each in multiples for at, _ in self.ring.powers(each.monomial)}
        return [self.signs[at] for at in sorted(positions) if at in self.signs]

    def _values(self, terms: Iterable[Tree], facts: Sequence[Deduction]) -> list[Deduction]:
        """The facts by which terms have values, from these facts where they show it."""
        wanted = sorted({need for term in terms for need in needs(term)})
        relations = (fact for fact in reversed(facts) if fact.fact.then[0].head in RELATIONS)
        sources = {need: fact for fact in relations for need in needs(fact.fact.then[0])}
        found = (value_of(sources[P], P) if P in sources else self.known.get(P) for P in wanted)
        return [fact for fact in found if fact]


def _facts(multiples: Iterable[Multiple]) -> list[Deduction]:
    return list(dict.fromkeys(each.row.fact for each in multiples if each.row and each.row.fact))
