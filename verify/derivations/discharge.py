"""Showing the conditions of a derivation's last fact from the premises of its claim."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from verify.derivations.deduction import Deduction, Support, apply, assume, cut, have, is_relation, own_names
from verify.derivations.kernel.terms import Refused, Term
from verify.derivations.notation import Notation
from verify.results.argument import plain

SECONDS = 5.0
"""The processor time for showing one condition by arithmetic."""


def discharged(fact: Deduction, granted: frozenset[Term], lemmas: Callable[[], Iterable[Deduction]]) -> Deduction:
    """The fact under no other conditions than the granted ones. Raises Refused if one of them cannot be shown.

    `lemmas` gives facts that may help. It is called only if the premises alone do not suffice.
    """
    # A premise that is needed anyway comes first, so that no other seems needed for what it shows.
    known = list(_unpacked(sorted(granted, key=lambda premise: (premise not in fact.fact.given, premise))))
    support = Support(tuple(known), names=fact.names, seconds=SECONDS)
    try:
        return _shown_from(fact, granted, support)
    except Refused:
        helpful = []
        for lemma in lemmas():
            with suppress(Refused):
                helpful.append(_shown_from(lemma, granted, support))
        if not helpful:
            raise
        return _shown_from(fact, granted, support.citing(*helpful))


def _unpacked(premises: Iterable[Term]) -> Iterator[Deduction]:
    """The premises, what those about every sample say of one, and the assumptions that assumptions include."""
    for premise in premises:
        yield assume(premise)
        if premise.head == "every":
            yield apply("each", condition=premise.args[0])
        if premise.head == "holds":
            yield from _included(assume(premise))


def _included(assumed: Deduction) -> Iterator[Deduction]:
    body = apply("holds", name=assumed.fact.then[0].label)
    for condition in body.fact.then:
        if condition.head == "holds":
            included = cut(apply("gather", then=(condition,), by=(body,)), [assumed])
            yield from (included, *_included(included))


def _shown_from(fact: Deduction, granted: frozenset[Term], support: Support) -> Deduction:
    shown = [_shown(condition, granted, support) for condition in sorted(fact.fact.given - granted)]
    return cut(fact, shown)


def _shown(condition: Term, granted: frozenset[Term], support: Support) -> Deduction:
    for fact in support.facts:
        if condition in fact.fact.then:
            return fact
    with suppress(Refused):
        if condition.head == "reached":
            return _shown_from(apply("reaches", condition=condition.args[0]), granted, support)
        if condition.head == "every":
            return apply("every", fact=_shown(condition.args[0], granted, support))
    for is_open in (False, True) if is_relation(condition) else ():
        with suppress(Refused):
            found = have([condition], replace(support, opens_names=is_open, opens_loss=is_open))
            if found.fact.given <= granted:
                return found
    spelled = plain(Notation(own_names(support.names)).condition(condition))
    raise Refused(f"{spelled}, which was not found to follow from its premises")
