"""Whether a line of a proof follows from what it cites, be that true or not.

Yes takes a deduction that the kernel has checked. No takes values of the quantities at which all that is cited holds
and the line fails, and is said only of a step that can be nothing but arithmetic. Otherwise it is not known.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import sympy

from bounds.claim import Claim, Kind, formulas
from bounds.descent.definitions import EQUATIONS
from bounds.descent.vocabulary import alpha, gamma
from bounds.errors import InputError
from bounds.symbols.functions import is_whole
from bounds.text import listed
from verify.derivations.automatic.search import NotFound, Task
from verify.derivations.deduction import Deduction, lemmas_under, names_in, own_names
from verify.derivations.derive import Deriver
from verify.derivations.kernel.arithmetic import ARITHMETIC, in_sympy, unknown
from verify.derivations.kernel.normal import NEXT_WEIGHTS, at_start, later
from verify.derivations.kernel.reading import read, read_claim
from verify.derivations.kernel.rules import REPLACEABLE
from verify.derivations.kernel.terms import (
    NEURON,
    NONNEGATIVE,
    ONE,
    PAST,
    POSITIVE,
    SAMPLE,
    START,
    STEP,
    VARIABLES,
    ZERO,
    Refused,
    Sort,
    T,
    Tree,
    constant,
    number,
    signs,
    subterms,
)
from verify.derivations.notation import Notation
from verify.prover.certificate import statement_of
from verify.prover.clock import Clock, OutOfTime
from verify.prover.exposition import exact
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import ExactPoint, Gap, satisfies
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.search import Found, prove_or_find

_SECONDS_FOR_VALUES = 2.0
_SECONDS_FOR_ABSURDITY = 0.3
_UNDERSTOOD = tuple(map(read, (EQUATIONS["stepsize"], alpha <= 1, gamma <= 1)))
"""What a step may use without saying so."""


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
        return Entailment(values=_values(task, failure.known) if may_deny else "")


def is_absurd(deriver: Deriver, claim: Claim, cited: Sequence[Claim]) -> bool:
    """Whether the cited claims evidently contradict the claim's premises, so that anything follows from them."""
    task = replace(_task(deriver, claim, cited), goals=(Tree("le", number(2), ONE),), seconds=_SECONDS_FOR_ABSURDITY)
    with suppress(Refused):
        return bool(deriver.search(task))
    return False


def _task(deriver: Deriver, claim: Claim, cited: Sequence[Claim]) -> Task:
    granted, goals = read_claim(claim)
    names = names_in(*(formula for each in (*cited, claim) for formula in formulas(each)))
    return Task(goals, granted, tuple(map(deriver.as_stated, cited)), names)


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


# Values that defeat a step of arithmetic


def _values(task: Task, known: Sequence[Tree]) -> str:
    """Values at which the citations and all else that is known of their quantities hold, and a goal fails, or ""."""
    cited = [condition for fact in task.cited for condition in fact.fact.then]
    closed = _closed_functions(task, cited)
    atoms = list(dict.fromkeys(_atoms([*task.goals, *cited], closed)))
    applies = all(fact.fact.given <= {*task.granted, *known} for fact in task.cited)
    if not (applies and _is_arithmetic(task, cited, atoms, closed)) or _may_be_an_induction(task, cited):
        return ""

    def is_about_them(condition: Tree) -> bool:
        return all(atom in atoms or _is_parameter(atom) for atom in _atoms([condition], closed))

    given = [*cited, *filter(is_about_them, dict.fromkeys([*sorted(task.granted), *known, *_elsewhere(cited)]))]
    present = set(_atoms([*task.goals, *given], closed))
    given += [each for each in _UNDERSTOOD if present.intersection(_atoms([each], closed))]
    unknowns = {atom: unknown(k) for k, atom in enumerate(dict.fromkeys([*atoms, *_atoms(given, closed)]))}

    def translated(term: Tree) -> sympy.Basic:
        return unknowns[term] if term in unknowns else in_sympy(term, [*map(translated, term.args)])

    # A wrong constant shows in a thin band where the citations are sharp, so that is where the prover looks first.
    sharp = [Tree("eq", *each.args) for each in cited if each.head == "le" and ZERO not in each.args]
    single = [Tree("eq", count, ONE) for count in (constant("n"), constant("m")) if count in unknowns]
    for narrowing in dict.fromkeys([(*sharp, *single), ()]):
        with suppress(Refused, InputError):
            premises = [*(each for pair in unknowns.items() for each in _range(*pair)), *map(translated, given)]
            step = Claim("step", then=[*map(translated, task.goals)], given=[*premises, *map(translated, narrowing)])
            if (point := _counterexample(step)) is not None:
                values = {atom: point[unknowns[atom].name] for atom in atoms if unknowns[atom].name in point}
                name = Notation(own_names(task.names)).formula
                return listed((f"{name(atom).text} = {exact(value)}" for atom, value in values.items()), most=30)
    return ""


def _counterexample(step: Claim) -> ExactPoint | None:
    """An exact point at which the premises hold and a conclusion has a value and is false."""
    with suppress(Declined, OutOfTime), precision(), (clock := Clock(_SECONDS_FOR_VALUES)).enforced(0.1):
        statement = statement_of(step)
        cases = [failure.facts for failure in statement.failures() if not isinstance(failure.outcome, Gap)]
        found = prove_or_find(cases, statement.variables, clock, eager=True, whole=statement.whole)
        return (
            found.point
            if isinstance(found, Found) and satisfies(found.point, cases[found.case], statement.whole)
            else None
        )
    return None


def _is_arithmetic(task: Task, cited: Sequence[Tree], atoms: Sequence[Tree], closed: set[Tree]) -> bool:
    """Whether a step only recombines the quantities that it cites: it takes no instance, no mean and no sum."""

    def free(*conditions: Tree) -> set[Tree | str]:
        """What a cited fact could be given other values for, or be averaged over."""
        indices = {index for each in conditions for index in each.depends & {SAMPLE, NEURON}}
        return {*indices, *(term for term in subterms(*conditions) if term.head in VARIABLES or term in REPLACEABLE)}

    spoken_of = set(_atoms(cited, closed))
    is_spoken_of = all(atom.sort is Sort.REAL and (atom in spoken_of or _is_parameter(atom)) for atom in atoms)
    in_force = {term for term in free(*task.granted) if isinstance(term, Tree)}
    return bool(cited) and is_spoken_of and free(*cited) <= free(*task.goals) | in_force


def _may_be_an_induction(task: Task, cited: Sequence[Tree]) -> bool:
    def looks_ahead(conditions: Sequence[Tree]) -> bool:
        return NEXT_WEIGHTS in subterms(*conditions)

    is_about_a_run = any(each.depends & {START, STEP, PAST} for each in (*task.goals, *task.granted))
    return is_about_a_run and looks_ahead(cited) and not looks_ahead(task.goals)


def _elsewhere(conditions: Sequence[Tree]) -> Iterator[Tree]:
    """The conditions at the next step and at the start, where a step may also have used them."""
    for condition, moved in product(conditions, (later, at_start)):
        with suppress(Refused):
            yield moved(condition)


def _is_parameter(atom: Tree) -> bool:
    return atom.head in ("constant", "variable")


def _closed_functions(task: Task, cited: Sequence[Tree]) -> set[Tree]:
    """In real variables, the values of functions that can be taken as unknowns, since no law is needed between them.

    That is so of a single value, and of named ones whose variables occur nowhere else.
    """

    def is_call(term: Tree) -> bool:
        return term.head == "call" and term.label != "abs" and bool(term.depends)

    conditions = [*cited, *task.goals]
    if not all(name.startswith("variable ") for each in conditions for name in each.depends):
        return set()
    named = {term for term in subterms(*cited) if term in task.names and any(map(is_call, subterms(term)))}
    atoms = set(_atoms(conditions, named | set(filter(is_call, subterms(*conditions)))))
    closed = {atom for atom in atoms if atom.head != "variable"}
    is_apart = closed <= named and (atoms - closed).isdisjoint(subterms(*closed))
    return closed if (len(closed) == 1 or is_apart) and closed.intersection(_atoms(task.goals, closed)) else set()


def _atoms(terms: Iterable[Tree], closed: set[Tree]) -> Iterator[Tree]:
    for term in terms:
        yield from [term] if term in closed or term.head not in ARITHMETIC else _atoms(term.args, closed)


def _range(atom: Tree, symbol: sympy.Symbol) -> list[sympy.Basic]:
    """What goes without saying of an atom: its sign, and that it is whole if it counts something."""
    if atom.head in ("y", "a"):
        return [sympy.Eq(symbol, 1) | sympy.Eq(symbol, -1)]
    counts = atom in (T, constant("n"), constant("m")) or (atom.head == "first" and atom.args[1] == T)
    sign = {POSITIVE: [symbol > 0], NONNEGATIVE: [symbol >= 0]}.get(signs(atom), [])
    return [*sign, *([is_whole(symbol)] if counts else [])]
