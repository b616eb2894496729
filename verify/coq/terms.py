"""The prover's terms, facts and signs as data for the checker."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from verify.coq.syntax import Source, Unexportable, applied, boolean, code, listed, optional, rational
from verify.prover.kernel.algebra import cancelled, factors, over_one_denominator
from verify.prover.kernel.calculus import Signs
from verify.prover.kernel.goals import Fact
from verify.prover.kernel.terms import Atom, Declined, Monomial, Term, variable


@lru_cache(maxsize=1 << 12)
def term(source: Source, u: Term) -> str:
    source.require("Algebra")
    text = "Data.zero"
    for monomial, c in u.parts.items():
        head = "Data.added" if c == 1 else "Data.subtracted" if c == -1 else f"Data.multiple {rational(c)}"
        text = applied(head, _monomial(source, monomial), text)
    return source.shared(applied("arranged", text))


def atom(source: Source, a: Atom) -> str:
    if a.kind in ("variable", "pi"):
        return "Pi" if a.kind == "pi" else source.shared(applied("Var", code(a)))
    return source.shared(applied("Call", f"Terms.{a.kind.capitalize()}", term(source, a.argument)))


def _monomial(source: Source, monomial: Monomial) -> str:
    text = "Data.one"
    for a, e in monomial:
        base = atom(source, a)
        text = applied("Data.once", base, text) if e == 1 else applied("Data.power", base, rational(e), text)
    return text


def fact(source: Source, known: Fact) -> str:
    return applied("Fact", term(source, known.term), "Positive" if known.strict else "Nonnegative")


def wholes(source: Source, names: Iterable[str]) -> list[str]:
    """The facts that these variables are whole."""
    return [applied("Fact", term(source, variable(x)), "Whole") for x in sorted(names)]


def goal(source: Source, facts: Iterable[Fact], whole: Iterable[str] = ()) -> str:
    """The list that says which variables are whole, and then the facts in their order."""
    return listed([*wholes(source, whole), *(fact(source, each) for each in facts)])


def signs(allowed: Signs) -> str:
    return applied("Signs", *(boolean(sign in allowed) for sign in (-1, 0, 1)))


def factor_hint(source: Source, u: Term) -> str:
    """What the checker needs to find the kernel's `factors` of the term."""
    source.require("Factors")
    return listed(listed(term(source, f) for f in found) for found in dict.fromkeys(_splittings(u)))


def cancel_hint(source: Source, u: Term) -> str:
    """What the checker needs to find the kernel's `cancelled` form of the term."""
    return optional(None if cancelled(u) == u else factor_hint(source, u))


def _splittings(u: Term) -> Iterator[tuple[Term, ...]]:
    """The factors of each polynomial that splits when the term is factored, each as often as it occurs."""
    try:
        numerator, outside = over_one_denominator(u)
    except Declined as reason:
        raise Unexportable(f"a term has no common denominator, since {reason}") from None
    found = tuple(f for f, k in factors(numerator)[1] for _ in range(int(k)))
    if len(found) > 1:
        yield found
    for a, e in outside:
        if a.kind == "base" and e.denominator == 1:
            yield from _splittings(a.argument)
