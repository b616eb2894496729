"""Applications of the kernel's rules, with a proof sought for each step of arithmetic and each condition that is left.

Nothing here is trusted: a verdict waits for the replay of the certificate.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from bounds.errors import InputError
from bounds.formula.building import TooLarge
from bounds.symbols.operators import Operator
from bounds.symbols.quantity import Defined, Free, Quantity, parts
from bounds.symbols.unevaluated import replaced
from bounds.text import listed
from verify.derivations.kernel.arithmetic import ARITHMETIC, failures, obligations, unknown
from verify.derivations.kernel.normal import at_start, later
from verify.derivations.kernel.reading import read
from verify.derivations.kernel.rules import RULES, Sequent
from verify.derivations.kernel.terms import RELATIONS, Refused, Sort, Tree, conjuncts, constant, subterms
from verify.derivations.notation import Notation
from verify.prover import exposition
from verify.prover.certificate import write_step
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.rules import Rule, open_goals
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.search import Found, Resisted, prove_or_find
from verify.prover.tactics.sums import linear_sums
from verify.results.argument import plain

_Names = Mapping[Tree, Defined]
"""The named quantity for which a term stands, or stood before values were put into it."""

SECONDS = 30.0
"""The processor time that one step of arithmetic may take."""
_CONDITION_SECONDS = 5.0
"""The processor time for showing one condition by arithmetic."""
_SHORT_SUM = 16
"""Facts with more terms than this in all are multiplied by numbers only."""


class Unmet(Refused):
    """Raised when a `condition` of a fact does not follow from a claim's premises."""

    def __init__(self, reason: str, condition: Tree) -> None:
        super().__init__(reason)
        self.condition = condition


@dataclass(frozen=True, eq=False)
class Deduction:
    """A rule with its arguments, among which are earlier deductions, and the fact that it gives."""

    rule: str
    arguments: Mapping[str, Any]
    fact: Sequent
    names: _Names = field(default_factory=dict)

    def naming(self, names: _Names) -> "Deduction":
        return replace(self, names={**self.names, **names})


@dataclass(frozen=True)
class Support:
    """What a step of arithmetic is told: the facts that it cites, and what to open or to hide.

    A name whose definition applies a function stays closed, as one unknown, until it is opened. So do ℓ and σ.
    """

    facts: tuple[Deduction, ...] = ()
    opened: frozenset[Defined] = frozenset()
    opens_loss: bool = False
    opens_names: bool = False
    hidden: frozenset[Tree] = frozenset()
    names: _Names = field(default_factory=dict)
    hints: Sequence[Any] = ()
    seconds: float = SECONDS
    is_sum: bool = False
    """Whether the step is to be a sum of simple multiples of the facts. No other tactic is then tried."""

    def citing(self, *facts: Deduction) -> "Support":
        return replace(self, facts=(*self.facts, *facts))


def apply(rule: str, **arguments: Any) -> Deduction:
    """Apply one of the kernel's rules."""

    def fact_of(value: Any) -> Any:
        return tuple(map(fact_of, value)) if isinstance(value, tuple) else getattr(value, "fact", value)

    fact = RULES[rule](**{name: fact_of(value) for name, value in arguments.items()})
    return Deduction(rule, arguments, fact, _names_of(_cited(arguments)))


def obstacle(rule: str, arguments: Mapping[str, Any]) -> tuple[str, Tree] | None:
    """The argument and the condition of it for which a rule is refused, if it is refused for a condition."""
    facts = {name: value.fact for name, value in arguments.items() if isinstance(value, Deduction)}
    bare = {**arguments, **{name: Sequent.of((), fact.then) for name, fact in facts.items()}}
    tried = None
    try:
        apply(rule, **bare)
        for tried in ((name, P) for name, fact in facts.items() for P in sorted(fact.given)):
            name, P = tried
            apply(rule, **{**bare, name: Sequent.of([P], facts[name].then)})
    except Refused:
        return tried
    return None


def _cited(arguments: Mapping[str, Any]) -> list[Deduction]:
    """The deductions among a rule's arguments."""
    values = (item for value in arguments.values() for item in (value if isinstance(value, tuple) else [value]))
    return [value for value in values if isinstance(value, Deduction)]


def names_in(*exprs: sympy.Basic) -> dict[Tree, Defined]:
    """The named quantities of some expressions, those inside definitions included."""
    return {read(part): part for part in parts(*exprs) if isinstance(part, Defined)}


def _names_of(deductions: Iterable[Deduction]) -> dict[Tree, Defined]:
    return {term: name for deduction in deductions for term, name in deduction.names.items()}


def _is_relation(condition: Tree) -> bool:
    """Whether arithmetic can speak of a condition, as it cannot of an assumption or of `reached(…)`."""
    return condition.head in (*RELATIONS, "and", "or")


def assume(*conditions: Tree) -> Deduction:
    return apply("assume", then=conditions)


def cut(fact: Deduction, by: Iterable[Deduction]) -> Deduction:
    """A fact, with those of its conditions replaced that the first of these to show one shows."""
    showing = {P: other for other in reversed(list(by)) for P in other.fact.then if P not in other.fact.given}
    useful = tuple(dict.fromkeys(showing[P] for P in sorted(fact.fact.given) if P in showing))
    return apply("cut", fact=fact, by=useful) if useful else fact


def using(fact: Deduction, support: Support) -> tuple[Deduction, dict[Tree, str]]:
    """A fact without the conditions that the support gives, and the reason why each other relation is left."""
    wanted = [P for P in sorted(fact.fact.given - set(_shown(support.facts))) if _is_relation(P)]
    support = replace(support, names={**fact.names, **support.names})
    if wanted[1:]:
        with suppress(Refused):  # One step for all of them makes the shortest proof.
            return cut(fact, [*support.facts, have(wanted, support)]), {}
    shown, left = list(support.facts), {}
    for condition in wanted:
        try:
            shown.append(have([condition], support))
        except Refused as reason:
            left[condition] = str(reason)
    return cut(fact, shown), left


def have(goals: Sequence[Tree], support: Support) -> Deduction:
    """The goals by arithmetic. Raises Refused with the goal and a counterexample, or with what resisted."""
    then, facts = conjuncts(*goals), list(dict.fromkeys(support.facts))
    names = {**_names_of(facts), **support.names}
    # What a term needs of the run, such as that step s has come, becomes a condition.
    facts += [assume(P) for P in obligations(_shown(facts), then) if not _is_relation(P) and P not in then]
    if not (left := obligations(_shown(facts), then)) and set(then) <= set(_shown(facts)):
        useful = tuple(fact for fact in facts if set(fact.fact.then) & set(then))
        is_same = len(useful) == 1 and useful[0].fact.then == then
        return useful[0] if is_same else apply("gather", then=then, by=useful).naming(names)
    closed = _closed(names, support)
    atoms = list(dict.fromkeys(_atoms([*left, *filter(_is_relation, _shown(facts))], closed, support)))
    if {constant("stepsize"), constant("eta")} <= set(atoms):
        facts.append(apply("definition", name="stepsize"))
        atoms = list(dict.fromkeys([*atoms, constant("m")]))
    wanted = set(subterms(*then, *atoms)) | set(obligations((), then))
    by = tuple(fact for fact in facts if any(_is_relation(P) or wanted & {P, *P.args[:1]} for P in fact.fact.then))
    proof = _proof(_shown(by), then, atoms, support, Notation(own_names(names)))
    fact = Sequent.of((P for fact in by for P in fact.fact.given), then)
    return Deduction("arithmetic", {"then": then, "by": by, "atoms": tuple(atoms), "proof": proof}, fact, names)


def own_names(names: _Names) -> list[tuple[Tree, Defined]]:
    """Each name with the term that it stands for as it was defined."""
    return [(read(name), name) for name in dict.fromkeys(names.values())]


def _shown(facts: Iterable[Deduction]) -> list[Tree]:
    return list(dict.fromkeys(P for fact in facts for P in fact.fact.then))


def _closed(names: _Names, support: Support) -> set[Tree]:
    """The terms that stand for closed names, at this step, the next or the start."""
    closed = set(support.hidden)
    for term, name in names.items():
        if not (support.opens_names or name in support.opened or _is_loss(term)) and _applies_a_function(name):
            closed.add(term)
            for elsewhere in (later, at_start):
                with suppress(Refused):
                    closed.add(elsewhere(term))
    return {term for term in closed if term.head != "number"}


def _applies_a_function(name: Defined) -> bool:
    functions = name.definition.atoms(sympy.Function, sympy.Min, sympy.Max)
    return not isinstance(name, Free) and any(not isinstance(function, Operator) for function in functions)


def _is_loss(term: Tree) -> bool:
    return term.head == "call" and term.label in ("loss", "sigmoid")


def _atoms(terms: Iterable[Tree], closed: set[Tree], support: Support) -> Iterator[Tree]:
    for term in terms:
        is_closed = (term in closed and term.sort is Sort.REAL) or (_is_loss(term) and not support.opens_loss)
        yield from [term] if is_closed or term.head not in ARITHMETIC else _atoms(term.args, closed, support)


def _proof(
    given: list[Tree], then: Sequence[Tree], atoms: list[Tree], support: Support, notation: Notation
) -> tuple[Rule, ...]:
    def spelled(*conditions: Tree) -> str:
        return " and ".join(plain(notation.condition(condition)) for condition in conditions)

    unknowns = {atom: unknown(position) for position, atom in enumerate(atoms)}
    clock = Clock(support.seconds)
    try:
        with precision():
            with clock.enforced():
                cases = failures(given, then, atoms)
            if support.is_sum:
                return tuple(map(_summed, open_goals(case for _, case in cases)))
            variables, hints = [x.name for x in unknowns.values()], [_hint(hint, unknowns) for hint in support.hints]
            outcome = prove_or_find([case for _, case in cases], variables, clock, hints)
    except (Declined, InputError, TooLarge, OutOfTime) as reason:
        raise Refused(f"the prover gave up on {spelled(*then)}: {reason or 'it has too many cases'}") from None
    if not isinstance(outcome, Found | Resisted):
        return outcome
    goal = cases[outcome.case][0]
    what = spelled(goal) if goal in then else f"{spelled(goal)}, which {spelled(*then)} needs to have a value,"
    if isinstance(outcome, Resisted):
        why = f"within {support.seconds:g} s" if outcome.is_out_of_time else "by any tactic"
        raise Refused(f"{what} was neither shown nor refuted {why}")
    values = (
        f"{notation.formula(atom).text} = {exposition.exact(outcome.point[x.name])}"
        for atom, x in unknowns.items()
        if x.name in outcome.point and atom.sort is Sort.REAL
    )
    where = listed(values, most=30)
    raise Refused(f"{what} does not follow from what is cited" + (f", which allows {where}" if where else ""))


def _summed(goal: Goal) -> Rule:
    is_short = sum(len(fact.term.parts) for fact in goal.facts) <= _SHORT_SUM
    for rule in (move.rules[0] for rounds in range(1 + is_short) for move in linear_sums(goal, rounds)):
        if not any(rule.apply(goal)):
            return rule
    raise Refused("it is no such sum")


def _hint(hint: Any, unknowns: Mapping[Tree, sympy.Symbol]) -> Any:
    """A claim's hint in the prover's names for its variables."""
    renamed = {sympy.Symbol(atom.label, real=True): x for atom, x in unknowns.items() if atom.head == "variable"}
    return replace(hint, **{name: replaced(sympy.sympify(value), renamed) for name, value in vars(hint).items()})


# The conditions of a derivation's last fact, shown from the premises of its claim


def discharged(fact: Deduction, granted: frozenset[Tree], lemmas: Callable[[], Iterable[Deduction]]) -> Deduction:
    """The fact under no other conditions than the granted ones. Raises Unmet if one of them cannot be shown.

    `lemmas` gives facts that may help. It is called only if the premises alone do not suffice.
    """
    # A premise that is needed anyway comes first, so that no other seems needed for what it shows.
    known = list(_unpacked(sorted(granted, key=lambda premise: (premise not in fact.fact.given, premise))))
    support = Support(tuple(known), names=fact.names, seconds=_CONDITION_SECONDS)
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


def _unpacked(premises: Iterable[Tree]) -> Iterator[Deduction]:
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


def _shown_from(fact: Deduction, granted: frozenset[Tree], support: Support) -> Deduction:
    shown = [_condition_shown(condition, granted, support) for condition in sorted(fact.fact.given - granted)]
    return cut(fact, shown)


def _condition_shown(condition: Tree, granted: frozenset[Tree], support: Support) -> Deduction:
    for fact in support.facts:
        if condition in fact.fact.then:
            return fact
    with suppress(Refused):
        if condition.head == "reached":
            return _shown_from(apply("reaches", condition=condition.args[0]), granted, support)
        if condition.head == "every":
            return apply("every", fact=_condition_shown(condition.args[0], granted, support))
    for is_open in (False, True) if _is_relation(condition) else ():
        with suppress(Refused):
            found = have([condition], replace(support, opens_names=is_open, opens_loss=is_open))
            if found.fact.given <= granted:
                return found
    spelled = plain(Notation(own_names(support.names)).condition(condition))
    raise Unmet(f"{spelled}, which was not found to follow from its premises", condition)


# Deductions in a certificate, as `kernel.rules.check_part` reads them


def write_part(last: Deduction, names: Iterable[tuple[Tree, Quantity]]) -> dict[str, Any]:
    """The terms and steps that lead to a deduction, each once, and the names by which they are shown."""
    terms: dict[Tree, int] = {}
    steps: dict[str, int] = {}
    positions: dict[Deduction, int] = {}
    shown: set[Tree] = set()

    def written(value: Any) -> Any:
        match value:
            case Deduction() if value not in positions:
                step = {"rule": value.rule, **{name: written(item) for name, item in value.arguments.items()}}
                positions[value] = steps.setdefault(json.dumps(step), len(steps))
                shown.update(subterms(*value.fact.given, *value.fact.then))
                return positions[value]
            case Deduction():
                return positions[value]
            case Tree():
                for part in subterms(value):
                    terms.setdefault(part, len(terms))
                return terms[value]
            case tuple():
                return [written(item) for item in value]
            case Rule():
                return write_step(value)
        return value

    written(last)
    named = sorted([name.name, name.latex, term] for term, name in dict(names).items() if term in shown)
    return {
        "names": [[name, latex, written(term)] for name, latex, term in named],
        "terms": [[term.head, term.label, *(terms[arg] for arg in term.args)] for term in terms],
        "steps": [json.loads(step) for step in steps],
    }


def lemmas_under(last: Deduction) -> list[str]:
    """The names of the lemmas and claims that a deduction cites."""
    seen, waiting = {last: None}, [last]
    while waiting:
        new = [each for each in _cited(waiting.pop().arguments) if each not in seen]
        seen |= dict.fromkeys(new)
        waiting += new
    return list(dict.fromkeys(each.arguments["lemma"] for each in seen if each.rule == "cite"))
