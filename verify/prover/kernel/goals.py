"""Goals: facts that no point is to satisfy, with the consequences that are drawn from them at every step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from bounds.threads import cached_property
from verify.prover.kernel.algebra import factors, simplified
from verify.prover.kernel.calculus import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Signs,
    allowed_signs,
    exp,
    log,
    substitute,
)
from verify.prover.kernel.integers import tightened
from verify.prover.kernel.intervals import INFINITY, Cell, Interval, constant_signs
from verify.prover.kernel.terms import ONE, ZERO, Declined, Exponent, Term, Undefined, multiply, opened, variable

LOWER, UPPER = -1, 1


class Fact(NamedTuple):
    """The inequality term > 0 if strict, and otherwise term ≥ 0."""

    term: Term
    strict: bool

    @property
    def signs(self) -> Signs:
        return POSITIVE if self.strict else NONNEGATIVE

    def negated(self) -> "Fact":
        return Fact(-self.term, not self.strict)


class Bound(NamedTuple):
    """A constant bound on one side of a variable."""

    variable: str
    side: int
    value: Term
    strict: bool

    @property
    def fact(self) -> Fact:
        return _bound_as_fact(self)


@lru_cache(maxsize=1 << 12)
def _bound_as_fact(bound: Bound) -> Fact:
    return Fact((bound.value - variable(bound.variable)) * bound.side, bound.strict)


@dataclass(frozen=True)
class Goal:
    """What is to be shown: that no point within the bounds satisfies all the facts.

    The last fact, the target, is the denied conclusion. Only points at which the `whole` variables are whole count.
    """

    bounds: tuple[Bound, ...]
    facts: tuple[Fact, ...]
    whole: frozenset[str] = frozenset()

    @property
    def target(self) -> Fact:
        if not self.facts:
            raise Declined("the goal has no fact to contradict")
        return self.facts[-1]

    @cached_property
    def everything(self) -> tuple[Fact, ...]:
        """The bounds as facts, and then the facts."""
        return (*(bound.fact for bound in self.bounds), *self.facts)

    @cached_property
    def variables(self) -> list[str]:
        return sorted({x for fact in self.everything for x in fact.term.variables})

    def bound(self, x: str, side: int) -> Bound | None:
        return next((bound for bound in self.bounds if bound[:2] == (x, side)), None)

    @property
    def cell(self) -> Cell:
        """A cell that contains every point within the bounds."""
        return _cell(self.bounds)

    def signs(self, term: Term) -> Signs:
        """The signs that a term can have where the goal's facts hold and it is defined."""
        signs = self.direct_signs(term)
        return signs & self.product_signs(term) if len(signs) > 1 and term.variables else signs

    def product_signs(self, term: Term) -> Signs:
        """The signs that the direct signs of its factors leave a term."""
        c, powers = factors(term)
        product = frozenset({(c > 0) - (c < 0)})
        for f, k in powers:
            product = frozenset(a * b for a in product for b in self._power_signs(f, k))
        return product

    def _power_signs(self, f: Term, k: Exponent) -> Signs:
        return frozenset(sign if k % 2 == 1 else abs(sign) for sign in self.direct_signs(f) & allowed_signs(k))

    def direct_signs(self, term: Term) -> Signs:
        """The signs that the bounds and the term's multiples among the facts leave it, without factoring."""
        if not term.variables:
            return constant_signs(term)
        signs = _signs_within(term, tuple(bound for bound in self.bounds if bound.variable in term.variables))
        for fact in self.facts:
            if fact.term.parts.keys() == term.parts.keys():
                ratio = fact.term.lead / term.lead
                if fact.term == term * ratio:
                    signs &= fact.signs if ratio > 0 else frozenset(-sign for sign in fact.signs)
        return signs

    def reduced(self, fact: Fact) -> tuple[Fact, list[Fact]]:
        """A fact without its denominators and its factors of known sign, and what else it says of those factors."""
        c, powers = factors(fact.term)
        sign, kept, extra = (c > 0) - (c < 0), [], []
        for f, k in powers:
            signs, is_odd = self.direct_signs(f) & allowed_signs(k), k % 2 == 1
            if 0 in signs and not fact.strict:
                kept.append(f if is_odd or -1 not in signs else f * f)
            elif is_odd and signs >= NONZERO:
                kept.append(f)
            else:
                sign *= -1 if is_odd and 1 not in signs else 1
                if 0 in signs:
                    extra.append(Fact(f * f if signs >= NONZERO else f if 1 in signs else -f, True))
        return Fact(multiply(kept) * sign, fact.strict), extra


class Move(NamedTuple):
    """A step of `settle`: the facts that it draws from one fact, in the light of some bounds and other facts."""

    kind: Literal["tightened", "bounded", "pinned", "simplified", "reduced", "contradicted"]
    fact: Fact
    drawn: tuple[Fact, ...] = ()
    bounds: tuple[Bound, ...] = ()
    others: tuple[Fact, ...] = ()


Report = Callable[[Move], object]


def settle(facts: Iterable[Fact], whole: frozenset[str] = frozenset()) -> Goal | None:
    """The goal of contradicting the facts, or None if they evidently contradict each other."""
    return _settle(tuple(facts), whole)


@lru_cache(maxsize=1 << 12)
def _settle(facts: tuple[Fact, ...], whole: frozenset[str]) -> Goal | None:
    return settle_reporting(facts, whole, lambda _: None)


def settle_reporting(facts: Iterable[Fact], whole: frozenset[str], report: Report) -> Goal | None:
    """What `settle` gives, with a report of each move. If the facts contradict each other, the last move says how."""
    bounds: dict[tuple[str, int], Bound] = {}
    pending = list(facts)
    for _ in range(8):
        before = (dict(bounds), list(pending))
        if whole:
            pending = [_tightened(fact, whole, report) for fact in pending]
        if not (_absorb(pending, bounds, report) and _absorb(_whole_bounds(bounds, whole, report), bounds, report)):
            return None
        if pinned := _pinned(bounds):
            pending = [new for fact in pending for new in _at_pinned(fact, pinned, report)]
        elif not _simplify(pending, tuple(bounds[key] for key in sorted(bounds)), report):
            return None
        if (bounds, pending) == before:
            break
    used = {x for fact in pending for x in fact.term.variables}
    return Goal(tuple(bounds[key] for key in sorted(bounds) if key[0] in used), tuple(pending), whole & used)


def _tightened(fact: Fact, whole: frozenset[str], report: Report) -> Fact:
    if (term := tightened(fact.term, fact.strict, whole)) is None:
        return fact
    report(Move("tightened", fact, (Fact(term, False),)))
    return Fact(term, False)


def _whole_bounds(bounds: dict[tuple[str, int], Bound], whole: frozenset[str], report: Report) -> list[Fact]:
    return [_tightened(bound.fact, whole, report) for bound in bounds.values() if bound.variable in whole]


def _absorb(facts: list[Fact], bounds: dict[tuple[str, int], Bound], report: Report) -> bool:
    """Move each fact that bounds one variable into the bounds. False if a range becomes empty."""
    for fact in list(facts):
        known = tuple(b for b in bounds.values() if b.variable in fact.term.variables)
        if new := as_bound(fact, known):
            report(Move("bounded", fact, (new.fact,), known))
            facts.remove(fact)
            old = bounds.setdefault(new[:2], new)
            if constant_signs((old.value - new.value) * new.side) <= (NONNEGATIVE if new.strict else POSITIVE):
                bounds[new[:2]] = new
            low, high = bounds.get((new.variable, LOWER)), bounds.get((new.variable, UPPER))
            if (
                low
                and high
                and constant_signs(high.value - low.value).isdisjoint(Fact(ONE, low.strict or high.strict).signs)
            ):
                report(Move("contradicted", low.fact, (), (high,)))
                return False
    return True


def _pinned(bounds: dict[tuple[str, int], Bound]) -> tuple[Bound, ...]:
    """Remove the variables whose range is one point, and give their bounds."""
    ranges = [(low, bounds.get((low.variable, UPPER))) for low in bounds.values() if low.side == LOWER]
    names = [low.variable for low, high in ranges if high and constant_signs(high.value - low.value) == {0}]
    return tuple(bounds.pop((x, side)) for x in names for side in (LOWER, UPPER))


def _at_pinned(fact: Fact, pinned: tuple[Bound, ...], report: Report) -> list[Fact]:
    drawn = each_substituted([fact], {low.variable: low.value for low in pinned if low.side == LOWER})
    report(Move("pinned", fact, tuple(drawn), pinned))
    return drawn


def each_substituted(facts: Sequence[Fact], values: dict[str, Term]) -> list[Fact]:
    """The facts with these values put in, less any that then has no value."""
    kept = []
    for fact in facts:
        try:
            kept.append(Fact(substitute(fact.term, values), fact.strict))
        except Undefined:
            continue  # Forgetting a fact is always sound.
    return kept


def _simplify(facts: list[Fact], bounds: tuple[Bound, ...], report: Report) -> bool:
    """Simplify each fact in the light of the others, dropping those that follow. False if one cannot hold."""
    done: list[Fact] = []
    while facts:
        written = facts.pop(0)
        others = Goal(bounds, (*done, *facts))
        try:
            fact = Fact(simplified(written.term, others.signs), written.strict)
        except Undefined:
            continue
        report(Move("simplified", written, (fact,), bounds, others.facts))
        signs = others.signs(fact.term)
        if signs.isdisjoint(fact.signs):
            report(Move("contradicted", fact, (), bounds, others.facts))
            return False
        if signs <= fact.signs:
            continue
        core, extra = others.reduced(fact)
        report(Move("reduced", fact, (core, *extra), bounds, others.facts))
        if facts or core.term == ONE or (not extra and as_bound(core, bounds)):
            done += [*extra, core] if core.term != ONE else extra
        else:
            done.append(fact)  # The target keeps the form it was written in, which is often the one to differentiate.
    facts += done
    return True


@lru_cache(maxsize=1 << 12)
def as_bound(fact: Fact, bounds: tuple[Bound, ...]) -> Bound | None:
    """An equivalent bound, if the fact has one variable, under one chain of monotone functions."""
    groups = fact.term.collect(lambda a: bool(a.variables))
    constant = groups.pop((), ZERO)
    if len(fact.term.variables) != 1 or len(groups) != 1:
        return None
    ((monomial, c),) = groups.items()
    if len(monomial) != 1 or constant_signs(c) not in (POSITIVE, NEGATIVE):
        return None
    ((a, e),) = monomial
    value, sign = -constant / c, min(constant_signs(c))  # sign·(aᵉ − value) ≥ 0
    try:
        if a.kind == "exp" and constant_signs(value) == POSITIVE:
            return as_bound(Fact((a.argument * e - log(value)) * sign, fact.strict), bounds)
        if e != 1:
            is_positive = e.denominator > 1 or _cell(bounds).plain(opened(a)).signs <= NONNEGATIVE
            if not (is_positive and constant_signs(value) == POSITIVE):
                return None
            return as_bound(
                Fact((opened(a) - value ** (1 / Fraction(e))) * (sign if e > 0 else -sign), fact.strict), bounds
            )
        if a.kind == "log":
            return as_bound(Fact((a.argument - exp(value)) * sign, fact.strict), bounds)
    except Declined:
        return None
    return Bound(str(a), -sign, value, fact.strict) if a.kind == "variable" else None


@lru_cache(maxsize=1 << 14)
def _signs_within(term: Term, bounds: tuple[Bound, ...]) -> Signs:
    signs = _cell(bounds).plain(term).signs
    if len(signs) > 1 and (root := as_bound(Fact(term, False), bounds)):
        # Rounded ends cannot show that 3x − 1 ≥ 0 when x ≥ 1/3, but exact ones can.
        for bound in bounds:
            beyond = constant_signs((root.value - bound.value) * bound.side)
            if beyond <= NONNEGATIVE:
                sign = bound.side * root.side
                signs &= {sign} if bound.strict or beyond == POSITIVE else {sign, 0}
    return signs


@lru_cache(maxsize=1 << 8)
def _cell(bounds: tuple[Bound, ...]) -> Cell:
    ranges: dict[str, Interval] = {}
    for x, side, value, strict in bounds:
        values, old = Cell({}).plain(value), ranges.get(x, Interval(-INFINITY, INFINITY, True, True))
        ranges[x] = (
            old._replace(low=values.low, low_open=strict)
            if side == LOWER
            else old._replace(high=values.high, high_open=strict)
        )
    return Cell(ranges)
