"""Whether a line of a proof follows from what it cites, be that true or not.

Yes takes a deduction that the kernel has checked. No takes values of the quantities at which all that is cited holds
and the line fails, and is said only of a step that can be nothing but arithmetic. Otherwise it is not known.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bounds.claim import Assumption, Claim, Kind, Premise, formulas
from bounds.descent.vocabulary import alpha
from verify.derivations.automatic.search import NotFound, Task
from verify.derivations.countermodel import defeating_values
from verify.derivations.deduction import Deduction, Support, apply, assume, have, lemmas_under, names_in
from verify.derivations.derive import Deriver
from verify.derivations.kernel.arithmetic import ARITHMETIC
from verify.derivations.kernel.reading import read, read_claim, read_premise
from verify.derivations.kernel.terms import (
    NEURON,
    NONNEGATIVE,
    ONE,
    ZERO,
    Refused,
    Tree,
    number,
    require,
    signs,
    subterms,
)

_BRIEFLY = 0.5


@dataclass(frozen=True)
class Entailment:
    """The answer: a `deduction` with the cited claims that it `used`, or the `values` that defeat one, or neither."""

    deduction: Deduction | None = None
    used: tuple[Claim, ...] = ()
    values: str = ""
    stands_alone: Deduction | None = None
    """A deduction that shows the line by calculus without its citations, and so says nothing of them."""
    is_shown: bool = False
    """Whether the line's own proof is from just what it cites, as it is if the prover shows one that cites nothing."""

    def __bool__(self) -> bool:
        return self.is_shown or self.deduction is not None


def entailment(deriver: Deriver, claim: Claim, cited: Sequence[Claim], may_deny: bool = True) -> Entailment:
    """Whether the claim follows from its premises and the cited claims, as those are stated."""
    try:
        task = _task(deriver, claim, cited)
    except Refused:
        return Entailment()
    try:
        return _confirmed(deriver, task, cited, claim.kind is Kind.REAL)
    except NotFound as failure:
        return Entailment(values=defeating_values(task, failure.known) if may_deny else "")


def inherited_from(deriver: Deriver, claim: Claim, cited: Sequence[Claim]) -> tuple[Claim, ...]:
    """Those of the cited claims from which a false one follows, but not as anything follows from a contradiction.

    With the laws of functions a false citation is often one. So plain arithmetic, which lacks them, is asked first.
    """
    absurd = (Tree("le", number(2), ONE),)
    with suppress(Refused):
        task = _task(deriver, claim, cited)
        if used := _by_arithmetic(task, cited):
            return () if _by_arithmetic(replace(task, goals=absurd), cited) else used
        if used := _confirmed(deriver, task, cited, claim.kind is Kind.REAL).used:
            try:
                deriver.search(replace(task, goals=absurd, seconds=_BRIEFLY))
            except NotFound:
                return used
    return ()


def _by_arithmetic(task: Task, cited: Sequence[Claim]) -> tuple[Claim, ...]:
    """The citations that apply as they stand, if they give the goals with each value of a function as an unknown."""
    facts = {claim: fact for claim, fact in zip(cited, task.cited, strict=True) if fact.fact.given <= task.granted}
    said = [*task.goals, *(condition for fact in facts.values() for condition in fact.fact.then)]
    calls = frozenset(term for term in subterms(*said) if term.head == "call" and term.label != "abs" and term.depends)
    given = (*facts.values(), *map(assume, sorted(task.granted)))
    with suppress(Refused):
        found = have(task.goals, Support(given, opens_names=True, hidden=calls, seconds=_BRIEFLY))
        if apply(found.rule, **found.arguments).fact.given <= task.granted:  # The kernel has now checked it.
            return tuple(facts)
    return ()


def is_an_end_left_out(premise: Assumption | Premise) -> bool:
    """Whether a premise only makes a range strict: that α < 1, or that a quantity such as ρ is positive."""

    def is_size(term: Tree) -> bool:
        # A formula such as max(x, 0) can be 0 on a whole region.
        return term.head not in ARITHMETIC and signs(term) <= NONNEGATIVE

    with suppress(Refused):
        return all(
            P == read(alpha < 1) or (P.head == "lt" and P.args[0] == ZERO and is_size(P.args[1]))
            for P in read_premise(premise)
        )
    return False


def _task(deriver: Deriver, claim: Claim, cited: Sequence[Claim]) -> Task:
    granted, goals = read_claim(claim)
    names = names_in(*(formula for each in (*cited, claim) for formula in formulas(each)))
    facts = tuple(map(deriver.as_stated, cited))
    # A claim asks for such a premise at every neuron, and its fact would ask for it at one.
    require(all(NEURON not in P.depends for fact in facts for P in fact.fact.given), "a premise speaks of a neuron")
    return Task(goals, granted, facts, names)


def _confirmed(deriver: Deriver, task: Task, cited: Sequence[Claim], is_real: bool) -> Entailment:
    """The prover can show much on its own, so calculus counts only if it needs the citations."""

    def found(deduction: Deduction) -> Entailment:
        names = lemmas_under(deduction)
        return Entailment(deduction, tuple(each for each in cited if deriver.name_of(each) in names))

    if not cited:
        return found(deriver.search(task))
    try:
        return found(deriver.search(replace(task, opens=False)))
    except NotFound as failure:
        closed = failure
    if not is_real:
        try:
            alone = deriver.search(replace(task, cited=()))
        except NotFound:
            return found(deriver.search(task))
        return Entailment(stands_alone=alone)
    raise closed
