"""What is known under some premises: the cited facts, their instances, and the laws of the terms that occur.

Each fact waits until its conditions are shown. A relation is shown if its negation and the facts combine to a
contradiction.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from bounds.derivation import Step
from bounds.paper.derivations import CONSEQUENCES
from bounds.paper.premises import LIPSCHITZ
from verify.derivations.automatic.addition import Addition
from verify.derivations.automatic.combination import DEEP, Row, contradiction
from verify.derivations.automatic.instances import atoms_of, instances, strangers, variables_of
from verify.derivations.automatic.laws import ASSUMED, CITED, DEFINED, REMOTE, Scene, logarithm, on_both_sides
from verify.derivations.automatic.polynomials import MARKS, Ring, added, scaled
from verify.derivations.automatic.promises import conditions, instance, part, promise, routine, value_of
from verify.derivations.deduction import Deduction, apply, assume, cut, lemmas_under
from verify.derivations.kernel.normal import NEXT_WEIGHTS, make
from verify.derivations.kernel.reading import read_premise
from verify.derivations.kernel.terms import (
    ANY,
    INDEX,
    NEURON,
    ONE,
    RELATIONS,
    SAMPLE,
    WEIGHTS,
    ZERO,
    Refused,
    Signs,
    Sort,
    Tree,
    W,
    conjuncts,
    needs,
    negation,
    signs,
    subterms,
    unless_evident,
)
from verify.prover.clock import Clock, OutOfTime

BRIEFLY = 75
"""The number of multiples among which a condition is sought."""
_LONG_SEARCHES = 3
"""All the work on one goal may cost as much as so many long searches."""
_GENERATIONS = 3
"""A law brings in terms, which call for laws in turn, so many times."""


@dataclass
class Setting:
    """What all of one search shares. `namesakes` has the quantity that a variable of each name may stand for."""

    cited: Sequence[Deduction]
    namesakes: Mapping[str, Tree]
    deduce: Callable[[Step], Deduction]
    ring: Ring
    clock: Clock
    limit: int
    """The number of multiples among which a goal is sought."""
    effort: int = 0
    """What the goal has cost so far, counted in multiples."""

    def spend(self, effort: int) -> None:
        """Count some work. Raises OutOfTime once there has been too much."""
        self.clock.check()
        if self.effort > _LONG_SEARCHES * self.limit:
            raise OutOfTime
        self.effort += effort


class _Offer(NamedTuple):
    fact: Deduction
    cost: float
    generation: int


class Knowledge:
    """The facts that follow from the `granted` conditions and may bear on some goals. Each has one conclusion."""

    def __init__(self, setting: Setting, granted: Iterable[Tree], goals: Iterable[Tree]) -> None:
        self.setting, self.ring, self.granted = setting, setting.ring, frozenset(granted)
        self.facts: dict[Tree, Deduction] = {}
        self.costs: dict[Tree, float] = {}
        self.terms: dict[Tree, int] = {}
        self.waiting: list[_Offer] = []
        self._rows = [
            Row({0: Fraction(1), mark: Fraction(-1)}, "eq", 0, mean=Tree(h, ONE)) for h, mark in MARKS.items()
        ]
        self._seeds: dict[Row, float] = {}
        self._signs: dict[int, Signs] = {}
        self._sign_facts: dict[int, Deduction] = {}
        self._atoms: dict[int, int] = {}
        self._fresh: list[Tree] = []
        self._general: list[_Offer] = []
        self._offered: set[object] = set()
        self._failed: dict[Tree, tuple[int, int]] = {}
        self._sought: set[int] = set()
        self._drawn = (0, 0)
        self._mention(goals, 0)
        self._own = set(variables_of(*self.terms, *self.granted))
        for premise in sorted(self.granted):
            self.learn(assume(premise), ASSUMED, 1)
        for fact in setting.cited:
            self.offer(fact, CITED)
        self._discharge(-1)

    def assuming(self, condition: Tree) -> "Knowledge":
        other = copy(self)
        vars(other).update(
            {name: copy(value) for name, value in vars(self).items() if isinstance(value, dict | list | set)}
        )
        other.granted |= set(conjuncts(condition))
        for each in conjuncts(condition):
            other.learn(assume(each), 0, 1)
            other._take_logarithms(each, 0)
            other._exponentiate(each, 0)
        other._seeds |= {row: cost + 1 for row, cost in self._seeds.items() if cost < 1}
        other._close()
        return other

    # Showing

    def show(self, goal: Tree, limit: int = BRIEFLY, wear: float = DEEP) -> Deduction | None:
        """The promise of a goal, under granted conditions alone. With a `limit` of 0 it must be evident."""
        if goal in self.facts:
            return self.facts[goal]
        with suppress(Refused):
            match goal.head:
                case "le" | "lt":
                    return self._inequality(goal, limit, wear)
                case "eq" | "and":
                    parts = (
                        conjuncts(goal)
                        if goal.head == "and"
                        else (make("le", *goal.args), make("le", *goal.args[::-1]))
                    )
                    shown = self._all(parts, limit)
                    return None if shown is None else routine(goal, shown, _sides(*parts))
                case "or":
                    one = next(filter(None, (self.show(each, limit) for each in goal.args)), None)
                    return one and routine(goal, [one, *(self._all(sorted(needs(goal)), limit) or ())], _sides(goal))
                case "reached":
                    one = self.show(goal.args[0], limit)
                    return one and cut(apply("reaches", condition=goal.args[0]), [one])
                case "every":
                    one = self.show(goal.args[0], limit)
                    return one and apply("every", fact=one)
        return None

    def unmet(self) -> Iterator[Tree]:
        """For each cited fact of which no form is known, the first condition that is lacking."""
        used = {name for P, cost in self.costs.items() if cost == CITED for name in lemmas_under(self.facts[P])}
        for fact in [fact for fact, cost, _ in self.waiting if cost == CITED]:
            if not used >= (names := set(lemmas_under(fact))):
                used |= names
                yield from [P for P in sorted(fact.fact.given) if not self.show(P, 0)][:1]

    def _all(self, goals: Iterable[Tree], limit: int) -> list[Deduction] | None:
        shown = []
        for goal in goals:
            if not (fact := self.show(goal, limit)):
                return None
            shown.append(fact)
        return shown

    def has_values(self, goal: Tree, limit: int) -> bool:
        """Whether a goal is shown to have a value. That is then known."""
        for need in sorted(needs(goal), key=lambda each: (each.size, each)):
            if not (fact := self.show(need, limit)):
                return False
            self.learn(fact, REMOTE, _GENERATIONS)
        return True

    def _inequality(self, goal: Tree, limit: int, wear: float) -> Deduction | None:
        if not self.has_values(goal, limit):
            return None
        parts = self.ring.surplus(goal)
        ranges = [self._range(m, c) for m, c in parts.items()]
        is_strict = goal.head == "le" or frozenset({1}) in ranges
        if (is_strict and all(-1 not in each for each in ranges)) or not unless_evident([goal]):
            return self._by_signs(goal, [], parts)
        if not limit:
            return None
        if (parts_of_goal := _split(goal)) and (shown := self._all(parts_of_goal, limit)):
            return routine(goal, [*shown, *(self.facts[P] for P in sorted(needs(goal)))], _sides(*parts_of_goal))
        self.setting.spend(0)
        denial = self.assuming(negation(goal))
        found = contradiction(self.ring, denial._rows, denial._signs, denial._seeds, limit, wear)
        self.setting.effort += limit // 4 if found else limit
        return denial._addition.refuting(goal, found) if found else None

    @property
    def _addition(self) -> Addition:
        return Addition(self.ring, dict(self._sign_facts), dict(self.facts))

    # Gathering facts

    def offer(self, fact: Deduction, cost: float, generation: int = 0) -> None:
        """Take up a general fact: as it stands, or by its instances."""
        with suppress(Refused):
            fact = self._adapted(fact)
            variables = set(variables_of(*fact.fact.then, *fact.fact.given))
            self._general.append(_Offer(fact, cost, generation))
            if variables <= self._own:
                self._wait(fact, cost, generation)

    def settle(self, dearest: float = CITED, limit: int = BRIEFLY) -> None:
        """Draw instances and laws, and search for the conditions of the facts that cost no more than this."""
        for _ in range(2):
            self._close()
            if self._drawn != (size := (len(self.terms), len(self._general))):
                self._drawn = size
                for fact, cost, generation in list(self._general):
                    for special in self._specials(fact, cost):
                        self._wait(special, cost, max(generation, 1))
                self._close()
                for relation, cost in list(self.costs.items()):
                    self._take_logarithms(relation, cost)
                    self._simplify(relation, cost)
                    self._exponentiate(relation, cost)
                self._average()
            self._close()
            while self._discharge(dearest, limit):
                self._close()

    def seek_signs(self, goal: Tree) -> None:
        """Search for the signs of the functions and sums that are factors, which may then multiply facts."""
        own = self.ring.factored(goal) if goal.head in RELATIONS and self.has_values(goal, BRIEFLY) else {}
        self._register(own, 0)
        monomials = [*own, *(m for row in self._seeds for m in row.polynomial)]
        products = (powers for m in monomials if len(powers := self.ring.powers(m)) > 1)
        for at in sorted({at for powers in products for at, _ in powers} - self._sought):
            self._sought.add(at)
            if self.ring.atoms[at].head in ("call", "add", "mul", "variable") and self._sign(at) >= {-1, 1}:
                self._seek_sign(at, BRIEFLY)
        self._close()

    def _wait(self, fact: Deduction, cost: float, generation: int) -> None:
        if fact.fact not in self._offered:
            self._offered.add(fact.fact)
            self.waiting.append(_Offer(fact, cost, generation))
            if cost <= CITED:
                self._mention([*fact.fact.then, *sorted(fact.fact.given - self.granted)], generation)

    def _close(self) -> None:
        """Draw the laws of the new terms, and learn each fact whose conditions are evident."""
        while self._fresh or self._discharge(-1):
            fresh, self._fresh = self._fresh, []
            scene = Scene(self.terms, self.facts, self.setting.deduce)
            for term in fresh:
                if term.head == "norm" and term.args[0].head == "output_gradient":
                    self._assumptions(LIPSCHITZ.name)
                with suppress(Refused):
                    for law, cost in scene.laws(term):
                        self._wait(self._adapted(law), cost, self.terms[term] + 1)

    def _discharge(self, dearest: float, limit: int = 0) -> bool:
        """Learn the waiting facts whose conditions can be shown. Whether there was one."""
        is_new = False
        for offer in list(self.waiting):
            needed = sorted(offer.fact.fact.given - self.granted, key=lambda each: (each.size, each))
            shown = self._all(needed, 0)
            if shown is None and offer.cost <= dearest and offer.generation <= 1:
                shown = self._searched(needed, limit if offer.cost <= CITED else BRIEFLY // 2)
            if shown is not None:
                self.waiting.remove(offer)
                self.learn(cut(offer.fact, shown), offer.cost, offer.generation)
                is_new = True
        return is_new

    def _searched(self, needed: Sequence[Tree], limit: int) -> list[Deduction] | None:
        """The conditions, by a search. One that has failed is tried again only if more that is cited is known."""
        cited = (sum(cost <= CITED for cost in self.costs.values()), limit)
        if any(self._failed.get(each) == cited for each in needed):
            return None
        for condition in needed:
            if not (fact := self.show(condition, limit)):
                self._failed[condition] = cited
                return None
            self.learn(fact, ASSUMED, 1)
        return self._all(needed, 0)

    def _adapted(self, fact: Deduction) -> Deduction:
        """A fact with the constants at which its assumptions follow from those that are granted."""
        for each in sorted(fact.fact.given - self.granted):
            for known in self._assumptions(each.label) if each.head == "holds" and each not in self.facts else ():
                fact = instance(fact, dict(zip(each.args, known.args, strict=True)))
        return fact

    def _assumptions(self, name: str) -> list[Tree]:
        """The assumption of this name that is known, or that a known one gives."""

        def known() -> list[Tree]:
            return [each for each in self.facts if each.head == "holds" and each.label == name][:1]

        for premise, consequence, lemma in CONSEQUENCES:
            if consequence.name == name and self.facts.keys() >= set(read_premise(premise)) and not known():
                fact = self.setting.deduce(lemma)
                if (shown := self._all(sorted(fact.fact.given), 0)) is not None:
                    self.learn(cut(fact, shown), ASSUMED, 1)
        return known()

    def _specials(self, fact: Deduction, cost: float) -> Iterator[Deduction]:
        """A fact's instances, and the fact at the other samples and weights that occur."""
        if variables := variables_of(*fact.fact.then, *fact.fact.given):
            is_cited = cost <= CITED
            self.setting.spend(30 * len(variables) if is_cited else 5)
            terms = [term for term, born in self.terms.items() if born <= 1 or not (is_cited or variables[1:])]
            foremost = [term for term in terms if not (is_cited and self.terms[term])]
            yield from instances(self.ring, fact, terms, foremost, self.setting.namesakes if is_cited else None)
            return
        depends = {name for each in fact.fact.then for name in each.depends}
        samples = [each for each in self.terms if each.sort is Sort.SAMPLE and each != INDEX and SAMPLE in depends]
        weights = {each.args[-1] for each in self.terms if each.head in ("output", "output_gradient")}
        weights |= self.terms.keys() & {NEXT_WEIGHTS, Tree("start")}
        for sample in samples:
            with suppress(Refused):
                yield instance(fact, {INDEX: sample})
        for other in (
            sorted(weights - {W}) if WEIGHTS in depends and NEXT_WEIGHTS not in subterms(*fact.fact.then) else ()
        ):
            with suppress(Refused):
                moved = apply("later", fact=fact) if other == NEXT_WEIGHTS else instance(fact, {W: other})
                if not strangers(
                    self.ring, moved, atoms_of(self.ring, (e for e, born in self.terms.items() if not born))
                ):
                    yield moved

    def _simplify(self, relation: Tree, cost: float) -> None:
        """Learn an inequality's plainer forms: with each side of a minimum, and without sums in its denominators."""
        if relation.head not in ("le", "lt") or (relation, "plain") in self._offered or cost > ASSUMED:
            return
        self._offered.add((relation, "plain"))
        ring, fact = self.ring, self.facts[relation]
        for each in _split(relation):
            self.learn(routine(each, [fact], _sides(each, *_split(relation))), max(cost, DEFINED))
            self._simplify(each, ASSUMED)
        parts = ring.surplus(relation)
        lowest = {at: k for m in parts for at, k in sorted(ring.powers(m)) if k == -2 and 2 << 8 * at in ring.sums}
        if len(lowest) == 1 and self._sign(min(lowest)) == {1}:
            factor = {2 << 8 * min(lowest): Fraction(1)}
            cleared = make(relation.head, ZERO, ring.written(ring.product(parts, factor)))
            self.learn(self._by_signs(cleared, [fact], factor), ASSUMED, _GENERATIONS)

    def _average(self) -> None:
        """Offer the mean of each fact about a sample or a neuron, if the means of all its terms occur."""
        ring = self.ring
        for head, index in (("neuron_mean", NEURON), ("mean", SAMPLE)):
            means = (row.mean for row in self._rows if row.mean and row.mean.head == head)
            bodies = {m for each in means for m in ring.expand(each.args[0])}
            for row in self._rows:
                parts = {ring.part(m, index) for m in row.polynomial}
                if row.fact and any(parts) and parts <= bodies and (row.fact, head) not in self._offered:
                    self._offered.add((row.fact, head))
                    with suppress(Refused):
                        self._wait(apply(head, fact=row.fact), row.cost, _GENERATIONS)

    def _exponentiate(self, relation: Tree, cost: float) -> None:
        """Offer the exponential of an inequality that is linear in some logarithms, but for a positive factor."""
        if relation.head not in ("le", "lt") or (relation, "exp") in self._offered or cost > ASSUMED:
            return
        self._offered.add((relation, "exp"))
        ring, parts = self.ring, self.ring.surplus(relation)
        logs = [(m, 2 << 8 * at) for m in parts for at, k in ring.powers(m) if k == 2 and ring.atoms[at].label == "log"]
        if logs and self._range(logs[0][1] - logs[0][0], Fraction(1)) == {1}:
            factor = {logs[0][1] - logs[0][0]: 1 / abs(parts[logs[0][0]])}
            parts = ring.product(parts, factor)
            if all([k for _, k in ring.powers(m)] in ([], [2]) for m in parts):
                linear = self._by_signs(make(relation.head, *ring.sides(parts)), [self.facts[relation]], factor)
                self._wait(on_both_sides("exp", linear), cost + DEFINED if cost else 0, _GENERATIONS - 1)

    def _take_logarithms(self, relation: Tree, cost: float) -> None:
        """Offer the logarithm of an inequality between products, if those of nearly all their factors occur."""
        if relation.head not in ("le", "lt") or (relation, "log") in self._offered or cost > ASSUMED:
            return
        self._offered.add((relation, "log"))
        ring, parts = self.ring, self.ring.surplus(relation)
        calls = [each for each, born in self.terms.items() if each.label in ("log", "exp") and born < _GENERATIONS]
        if not any(self.terms[each] <= 1 and each.depends for each in calls):
            return
        present = {ring.key(each.args[0]) for each in calls if each.label == "log"}
        for sides in (relation.args, ring.sides(parts)):
            factors = {ring.key(each) for side in sides for each in logarithm(side)[1]}
            has_exp = any(each.label == "exp" for each in subterms(*sides))
            if ZERO not in sides and len(factors - present) <= bool(factors & present) and (factors or has_exp):
                same = make(relation.head, *sides)
                fact = self.facts[relation] if same == relation else self._by_signs(same, [self.facts[relation]], {})
                self._wait(on_both_sides("log", fact), cost + DEFINED if cost else 0, _GENERATIONS - 1)
                return

    # Learning

    def _mention(self, terms: Iterable[Tree], generation: int) -> None:
        for term in subterms(*terms):
            before = self.terms.get(term, _GENERATIONS + 1)
            self.terms[term] = min(before, generation)
            if generation < _GENERATIONS <= before:
                self._fresh.append(term)

    def learn(self, fact: Deduction, cost: float, generation: int = 1) -> None:
        """Take a fact as known. Its conditions must be granted."""
        for condition in fact.fact.then:
            if self.costs.get(condition, cost + 1) <= cost or (
                cost and condition in self.granted and condition in self.facts
            ):
                continue
            one = self.facts[condition] = part(fact, condition)
            self.costs[condition] = cost
            self.setting.effort += 1
            self._mention([condition], generation)
            if condition.head in RELATIONS:
                self._relate(one, cost, generation)
            elif condition.head == "every":
                self.learn(cut(apply("each", condition=condition.args[0]), [one]), cost, generation)
            elif condition.head == "not" and condition.args[0].head == "reached":
                with suppress(Refused):
                    self.learn(cut(apply("unreached", condition=condition.args[0].args[0]), [one]), cost, generation)
            elif condition.head == "holds":
                self._open(one)
            elif condition.head == "reached" and self.setting.limit:
                for premise, _, lemma in CONSEQUENCES:
                    if read_premise(premise) == (condition,) and any(each.head == "holds" for each in self.granted):
                        self.offer(self.setting.deduce(lemma), DEFINED)

    def _open(self, assumed: Deduction) -> None:
        """Take up what an assumption says."""
        (condition,) = assumed.fact.then
        body = apply("holds", name=condition.label)
        body = cut(instance(body, dict(zip(min(body.fact.given).args, condition.args, strict=True))), [assumed])
        for each in body.fact.then:
            if each.head == "holds":
                self.learn(part(body, each), ASSUMED, 1)
            else:
                self.offer(part(body, each), ASSUMED, 2)

    def _relate(self, fact: Deduction, cost: float, generation: int) -> None:
        (relation,) = fact.fact.then
        row = Row(self.ring.surplus(relation), relation.head, cost, fact)
        self._rows.append(row)
        if cost <= CITED:
            self._seeds[row] = 2.0 if cost else 0.0
        if cost <= CITED and (factored := self.ring.factored(relation)) != row.polynomial:
            self._rows.append(other := replace(row, polynomial=factored))
            self._seeds[other] = self._seeds[row]
            self._register(factored, generation)
        if (
            cost == CITED
            and relation.args[0] == ZERO
            and relation.head != "eq"
            and relation.args[1].head in ("add", "mul")
        ):
            # As an atom it can multiply other facts.
            self._register({self.ring.whole(relation.args[1]): Fraction(1)}, generation)
        for need in sorted(needs(relation) - self.facts.keys()):
            self.learn(value_of(fact, need), REMOTE, _GENERATIONS)
        self._register(row.polynomial, generation)
        if self._propagate(row):
            while sum(map(self._propagate, self._rows)):
                continue
            for at in list(self._atoms):
                self._seek_sign(at, 0)

    def _register(self, polynomial: Mapping[int, Fraction], generation: int) -> None:
        """Note the atoms of a polynomial, and what those are that stand for sums and means."""
        for at in sorted({at for m in polynomial for at, _ in self.ring.powers(m)} - self._atoms.keys()):
            atom, itself = self.ring.atoms[at], {2 << 8 * at: Fraction(1)}
            self._atoms[at] = generation
            self._mention([atom], max(generation, 1))
            if atom.head in MARKS:
                body = self.ring.expand(atom.args[0])
                marked = self.ring.product(body, {MARKS[atom.head]: Fraction(-1)})
                self._rows.append(Row(added([itself, marked]), "eq", 0.1, mean=atom))
                self._register(body, generation)
            elif body := self.ring.sums.get(2 << 8 * at, {}):
                self._rows.append(Row(added([itself, scaled(body, Fraction(-1))]), "eq", CITED))
                self._register(body, generation)
                self._seek_sign(at, 0)

    # Signs

    def _sign(self, at: int) -> Signs:
        return self._signs.get(at) or signs(self.ring.atoms[at])

    def _range(self, monomial: int, coefficient: Fraction) -> Signs:
        """The signs that a term of a polynomial can have."""
        found = {1 if coefficient > 0 else -1}
        for at, k in self.ring.powers(monomial):
            own = {sign if k % 4 == 2 else abs(sign) for sign in self._sign(at) if sign or k > 0}
            found = {a * b for a in found for b in own}
        return frozenset(found)

    def _by_signs(self, goal: Tree, facts: Sequence[Deduction], parts: Mapping[int, Fraction]) -> Deduction:
        """The promise of what some facts and the signs of a polynomial's atoms show."""
        atoms = sorted({at for m in parts for at, _ in self.ring.powers(m)} & self._sign_facts.keys())
        by, addition = [*facts, *(self._sign_facts[at] for at in atoms)], self._addition
        values = [self.facts[need] for need in needs(goal) if need in self.facts and not facts]
        return promise(conditions([*by, *values]), [goal], lambda: addition.step(goal, by))

    def _signed(self, at: int, sign: int, is_strict: bool) -> Tree:
        return make("lt" if is_strict else "le", *(ZERO, self.ring.atoms[at])[::sign])

    def _set_sign(self, at: int, sign: int, fact: Deduction) -> None:
        self._signs[at] = frozenset({sign} if fact.fact.then[0].head == "lt" else {sign, 0})
        self._sign_facts[at] = self.facts.setdefault(fact.fact.then[0], fact)

    def _seek_sign(self, at: int, limit: int) -> None:
        if not limit and 2 << 8 * at not in self.ring.sums:
            return
        for sign in (1, -1):
            for is_strict in (False, True):
                wanted = {sign} if is_strict else {sign, 0}
                if sign not in self._sign(at) or self._sign(at) <= wanted:
                    continue
                if not (
                    fact := self.show(self._signed(at, sign, True), 0)
                    or self.show(self._signed(at, sign, is_strict), limit)
                ):
                    break
                self._set_sign(at, sign, fact)

    def _propagate(self, row: Row) -> bool:
        """If only one term of a relation can be positive, learn what that says of its atoms. Whether it is new."""
        if not row.fact:
            return False
        for side in (1, -1) if row.head == "eq" else (1,):
            ranges = {m: self._range(m, side * c) for m, c in row.polynomial.items()}
            if len(rising := [m for m, each in ranges.items() if 1 in each]) != 1:
                continue
            is_strict = row.head == "lt" or frozenset({-1}) in ranges.values()
            unsure = [(at, k) for at, k in self.ring.powers(rising[0]) if len(self._sign(at)) > 1]
            unsigned = [at for at, _ in unsure if self._sign(at) == ANY]
            for at, k in unsure:
                if self.ring.atoms[at].head in ("y", "a") or (at in unsigned and (k % 4 != 2 or len(unsigned) > 1)):
                    continue
                if at in unsigned and (is_strict or len(unsure) == 1):
                    sign = max(self._range(rising[0] - (k << 8 * at), side * row.polynomial[rising[0]]), key=abs)
                elif is_strict:
                    sign = max(self._sign(at), key=abs)
                else:
                    continue
                self._set_sign(at, sign, self._by_signs(self._signed(at, sign, is_strict), [row.fact], row.polynomial))
                return True
        return False


def _split(inequality: Tree) -> list[Tree]:
    """The inequalities that one comes to, if it is below a minimum or above a maximum."""
    small, large = inequality.args
    if large.head == "min":
        return [make(inequality.head, small, each) for each in large.args]
    return [make(inequality.head, each, large) for each in small.args] if small.head == "max" else []


def _sides(*conditions: Tree) -> set[Tree]:
    """The sides of the relations of which conditions are made."""
    return {side for each in conditions for side in (each.args if each.head in RELATIONS else _sides(*each.args))}
