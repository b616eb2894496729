"""The moves of the prover's `settle` as consequences for the checker's Settle.v, with a reason for each sign."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from verify.coq import terms
from verify.coq.syntax import Source, applied, code, listed, rational
from verify.prover.kernel.algebra import factors, is_zero, sides_of_factors, simplified, simplified_power
from verify.prover.kernel.calculus import ANY_SIGN, Signs, allowed_signs
from verify.prover.kernel.goals import Bound, Fact, Goal, Move, as_bound
from verify.prover.kernel.intervals import constant_signs
from verify.prover.kernel.terms import Atom, Exponent, Term, product

_EVIDENT = "By.evident"


class _Reason(NamedTuple):
    """Some signs that a term is left with. The reason is written only if it is needed."""

    signs: Signs
    write: Callable[[], str]


class Settling:
    """Draws facts from given ones by the kernel's moves, and notes which of the given ones it needs for that."""

    def __init__(self, source: Source, given: Iterable[Fact], moves: Iterable[Move]) -> None:
        self.source = source
        self.needed: dict[Fact, None] = {}
        self.needed_whole: set[str] = set()
        self._origins: dict[Fact, Move | None] = dict.fromkeys(given)
        self._written: dict[Fact, str] = {}
        for move in moves:
            for fact in move.drawn:
                self._origins.setdefault(fact, move)  # The first move to draw a fact cannot rest on it.

    def rule(self, wanted: Iterable[Fact]) -> str:
        """The rule that adds these facts to a goal that has the needed ones."""
        drawn = []
        for fact in wanted:
            if self._origins[fact]:
                drawn.append(self.consequence(fact))
            else:
                self.needed[fact] = None
        self.source.require("Settle")
        return applied("settling", listed(drawn))

    def contradiction(self, move: Move) -> str:
        """The rule that refutes a goal that has the needed facts, since they deny the fact of this move."""
        why = self._reason(Goal(move.bounds, move.others), move.fact.term, ANY_SIGN - move.fact.signs)
        self.source.require("Settle")
        return applied("contradicting", self.consequence(move.fact), why)

    def consequence(self, fact: Fact) -> str:
        if fact not in self._written:
            if move := self._origins[fact]:
                self._written[fact] = self._drawn(fact, move)
            else:
                self.needed[fact] = None
                self._written[fact] = self._by("given", terms.fact(self.source, fact))
        return self._written[fact]

    def _drawn(self, new: Fact, move: Move) -> str:
        old, known = move.fact, Goal(move.bounds, move.others)
        match move.kind:
            case "bounded":
                return self._by("bounded", self.consequence(old), self._bounds_for_root(old, move.bounds))
            case "tightened":
                return self._tightened(old, new.term)
            case "pinned":
                ranges = zip(move.bounds[::2], move.bounds[1::2], strict=True)
                values = [self._pinned(low, high) for low, high in ranges if low.variable in old.term.variables]
                return self._by("changed", self.consequence(old), self._by("replacing", listed(values), "None"))
            case "simplified":
                return self._by("changed", self.consequence(old), self._simplified(known, old.term))
        hint, powers = terms.factor_hint(self.source, old.term), factors(old.term)[1]
        if new == move.drawn[0]:
            return self._by("reduced", hint, self.consequence(old), listed(self._of_factor(known, *p) for p in powers))
        i = next(i for i, (f, _) in enumerate(powers) if new.term in (f, -f, f * f))
        return self._by("factor", hint, i, self.consequence(old), self._of_factor(known, *powers[i]))

    def _bounds_for_root(self, fact: Fact, bounds: tuple[Bound, ...]) -> str:
        return self._bounds(() if as_bound(fact, ()) else bounds, fact.term)

    def _bounds(self, bounds: Iterable[Bound], u: Term) -> str:
        return listed(self.consequence(bound.fact) for bound in bounds if bound.variable in u.variables)

    def _tightened(self, old: Fact, u: Term) -> str:
        self.needed_whole |= u.variables
        wholes = terms.wholes(self.source, u.variables)
        why = self._beside(old, u + 1).write()
        return self._by("tightened", terms.term(self.source, u), listed(self._by("given", w) for w in wholes), why)

    def _pinned(self, low: Bound, high: Bound) -> str:
        why = self._beside(high.fact, low.fact.term).write()
        return self._by("pinned", code(low.variable), self.consequence(low.fact), why)

    # Logarithms and roots

    def _simplified(self, known: Goal, u: Term) -> str:
        images = {power: simplified_power(*power, known.signs) for monomial in u.parts for power in monomial}
        changed = [
            self._inside(known, a, e)
            for (a, e), image in images.items()
            if image != product([(a, e)]) or simplified(a.argument, known.signs) != a.argument
        ]
        return self._by("replacing", listed(changed), terms.cancel_hint(self.source, u.map(lambda *p: images[p])))

    def _inside(self, known: Goal, a: Atom, e: Exponent) -> str:
        u, build = simplified(a.argument, known.signs), "By.intact"
        if (sides := sides_of_factors(a, e, u, known.signs)) is not None:
            reasons = (
                self._reason(known, f, known.signs(f)) if side else _EVIDENT
                for (f, _), side in zip(factors(u)[1], sides, strict=True)
            )
            build = self._by("pieces", terms.factor_hint(self.source, u), listed(reasons))
        return self._by("inside", terms.atom(self.source, a), rational(e), self._simplified(known, a.argument), build)

    # Reasons for the signs that `Goal.signs` gives

    def _reason(self, known: Goal, u: Term, wanted: Signs) -> str:
        """Why the term has one of the wanted signs, as it has in the kernel."""
        reasons = list(self._direct(known, u))
        if not known.direct_signs(u) <= wanted:
            reasons.append(_Reason(known.product_signs(u), lambda: self._factoring(known, u)))
        return self._fewest(reasons, wanted)

    def _factoring(self, known: Goal, u: Term) -> str:
        reasons = listed(self._of_factor(known, *power) for power in factors(u)[1])
        return self._by("factoring", terms.factor_hint(self.source, u), reasons)

    def _of_factor(self, known: Goal, f: Term, k: Exponent) -> str:
        return self._fewest(list(self._direct(known, f)), known.direct_signs(f) | (ANY_SIGN - allowed_signs(k)))

    def _fewest(self, reasons: list[_Reason], wanted: Signs) -> str:
        """Those of the reasons that it takes to leave only the wanted signs, the earlier ones being preferred."""
        for spared in reversed(reasons.copy()):
            rest = [reason for reason in reasons if reason is not spared]
            if ANY_SIGN.intersection(*(reason.signs for reason in rest)) <= wanted:
                reasons = rest
        written = [reason.write() for reason in reasons] or [_EVIDENT]
        return reduce(lambda one, other: self._by("together", one, other), written)

    def _direct(self, known: Goal, u: Term) -> Iterator[_Reason]:
        """The reasons behind `direct_signs`, with those first that are quickest to check."""
        if not u.variables:
            yield self._constant(u)
            return
        bounds = tuple(bound for bound in known.bounds if bound.variable in u.variables)
        for fact in (*(bound.fact for bound in bounds), *known.facts):
            if fact.term.parts.keys() == u.parts.keys() and fact.term * (u.lead / fact.term.lead) == u:
                yield self._beside(fact, u)
        if root := as_bound(Fact(u, False), bounds):
            yield from (self._past_root(u, bounds, self._beside(bound.fact, root.fact.term)) for bound in bounds)
        signs = Goal(bounds, ()).cell.plain(u).signs
        yield _Reason(signs, lambda: self._by("enclosure", self._bounds(bounds, u), terms.signs(signs)))

    def _past_root(self, u: Term, bounds: tuple[Bound, ...], distance: _Reason) -> _Reason:
        def write() -> str:
            return self._by("root", self._bounds_for_root(Fact(u, False), bounds), distance.write())

        return _Reason(distance.signs, write)

    def _beside(self, fact: Fact, u: Term) -> _Reason:
        """What a fact says of a term that is a multiple of its own, plus a constant."""
        monomial = next(monomial for monomial in u.parts if any(a.variables for a, _ in monomial))
        ratio = u.parts[monomial] / fact.term.parts[monomial]
        side, rest = 1 if ratio > 0 else -1, self._constant(u - fact.term * ratio)
        is_strict = fact.strict or 0 not in rest.signs
        signs = ANY_SIGN if -side in rest.signs else frozenset({side} if is_strict else {side, 0})
        return _Reason(signs, lambda: self._by("multiple", rational(ratio), self.consequence(fact), rest.write()))

    def _constant(self, u: Term) -> _Reason:
        signs = constant_signs(u)

        def write() -> str:
            if u.rational is not None:
                return _EVIDENT
            if signs == {0} and is_zero(u):
                return self._by("factoring", terms.factor_hint(self.source, u), "[]")
            return self._by("enclosure", "[]", terms.signs(signs))

        return _Reason(signs, write)

    def _by(self, form: str, *arguments: object) -> str:
        return self.source.shared(applied(f"By.{form}", *arguments))
