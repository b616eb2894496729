"""Steps that are proved only if they turn out to be needed. A search considers hundreds of facts, and uses a few."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from verify.derivations.deduction import Deduction, Support, apply, have
from verify.derivations.kernel.rules import Sequent
from verify.derivations.kernel.terms import Refused, Tree

_SECONDS = 10.0
"""The processor time for a step that is known to be routine."""


def promise(given: Iterable[Tree], then: Iterable[Tree], keep: Callable[[], Deduction]) -> Deduction:
    """A fact that `keep` will deduce."""
    return Deduction("promise", {"keep": cache(lambda: kept(keep()))}, Sequent.of(given, then))


def kept(last: Deduction) -> Deduction:
    """The deduction with each promise kept. Raises Refused if one cannot be."""
    done: dict[Deduction, Deduction] = {}

    def real(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(real, value))
        if isinstance(value, Deduction) and value not in done:
            arguments = {name: real(item) for name, item in value.arguments.items()}
            if value.rule == "promise":
                done[value] = arguments["keep"]()
            elif value.rule == "arithmetic":
                fact = Sequent.of(conditions(arguments["by"]), value.fact.then)
                done[value] = replace(value, arguments=arguments, fact=fact)
            else:
                done[value] = value if arguments == value.arguments else apply(value.rule, **arguments)
        return done[value] if isinstance(value, Deduction) else value

    found: Deduction = real(last)
    return found


def conditions(facts: Iterable[Deduction]) -> set[Tree]:
    return {P for fact in facts for P in fact.fact.given}


def arithmetic(
    then: Sequence[Tree], by: Iterable[Deduction], hidden: Iterable[Tree] = (), is_sum: bool = False
) -> Deduction:
    """A step of arithmetic, in which all is open but what is hidden. A plain sum is quickest, so it is tried first."""
    support = Support(tuple(by), opens_loss=True, opens_names=True, hidden=frozenset(hidden), seconds=_SECONDS)
    try:
        return have(then, replace(support, is_sum=True))
    except Refused:
        if is_sum:
            raise
    return have(then, support)


def routine(then: Tree, by: Sequence[Deduction] = (), hidden: Iterable[Tree] = ()) -> Deduction:
    """The promise of such a step."""
    return promise(conditions(by), [then], lambda: arithmetic([then], by, hidden))


def part(fact: Deduction, condition: Tree) -> Deduction:
    """One conclusion of a fact."""
    return fact if fact.fact.then == (condition,) else apply("gather", then=(condition,), by=(fact,))


def instance(fact: Deduction, values: Mapping[Tree, Tree]) -> Deduction:
    values = {variable: value for variable, value in values.items() if variable != value}
    return apply("instance", fact=fact, variables=tuple(values), values=tuple(values.values())) if values else fact


def value_of(fact: Deduction, need: Tree) -> Deduction:
    """A condition for a relation to have a value, from that relation."""
    arguments = {"then": (need,), "by": (fact,), "atoms": (), "proof": ()}
    return Deduction("arithmetic", arguments, Sequent.of(fact.fact.given, [need]))
