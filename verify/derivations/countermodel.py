"""Values that defeat a step of arithmetic: all that it cites holds at them, and what it concludes does not.

They need not come from any run. So they are sought only for a step that can be nothing but arithmetic, and they must
also meet all that the search for a derivation has found out about the same quantities.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product, starmap

import sympy

from bounds.arithmetic import Balls, Scope
from bounds.claim import Claim
from bounds.descent.definitions import EQUATIONS
from bounds.descent.vocabulary import alpha, gamma
from bounds.errors import InputError
from bounds.formula import parse
from bounds.symbols.functions import is_whole
from bounds.text import listed
from verify.derivations.automatic.search import Task
from verify.derivations.deduction import own_names
from verify.derivations.kernel.arithmetic import ARITHMETIC, in_sympy, unknown
from verify.derivations.kernel.normal import NEXT_WEIGHTS, at_start, later
from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS, read, read_body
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
    signs,
    subterms,
)
from verify.derivations.notation import Notation
from verify.prover.certificate import statement_of
from verify.prover.clock import Clock, OutOfTime
from verify.prover.exposition import exact
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import Gap
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.search import Found, prove_or_find

_SECONDS, _ROUNDS, _BITS = 2.0, 4, 256
_UNDERSTOOD = tuple(map(read, (EQUATIONS["stepsize"], alpha <= 1, gamma <= 1)))
"""What a step may use without saying so."""

_Point = dict[sympy.Symbol, str]


def defeating_values(task: Task, known: Sequence[Tree]) -> str:
    """Such values in words, or "" if none are found."""
    cited = [condition for fact in task.cited for condition in fact.fact.then]
    closed = _closed_functions(task, cited)
    atoms = list(dict.fromkeys(_atoms([*task.goals, *cited], closed)))
    applies = all(fact.fact.given <= {*task.granted, *known} for fact in task.cited)
    is_arithmetic = _is_arithmetic(task, cited, atoms, closed) and not any(
        starmap(_are_related, permutations(atoms, 2))
    )
    if not (applies and is_arithmetic) or _may_be_an_induction(task, cited):
        return ""

    def about_them(conditions: Iterable[Tree]) -> list[Tree]:
        def is_theirs(atom: Tree) -> bool:
            return atom in atoms or (_is_parameter(atom) and atom not in subterms(*closed))

        return [condition for condition in conditions if all(map(is_theirs, _atoms([condition], closed)))]

    given = [*cited, *about_them(sorted(task.granted))]
    further = about_them([*_unpacked(sorted(task.granted)), *known, *_elsewhere(cited), *_UNDERSTOOD])
    unknowns = {atom: unknown(k) for k, atom in enumerate(dict.fromkeys(_atoms([*atoms, *given, *further], closed)))}

    def translated(*terms: Tree) -> list[sympy.Basic]:
        return [unknowns[term] if term in unknowns else in_sympy(term, translated(*term.args)) for term in terms]

    ranges = [condition for pair in unknowns.items() for condition in _range(*pair)]
    # A wrong constant shows in a thin band where the citations are sharp, so that is where we look first.
    sharp = [Tree("eq", *each.args) for each in cited if each.head == "le"]
    single = [Tree("eq", count, ONE) for count in (constant("n"), constant("m")) if count in unknowns]
    for narrowing in dict.fromkeys(
        [(*(each for each in sharp if ZERO not in each.args), *single), (*sharp, *single), ()]
    ):
        with suppress(Refused, InputError):
            premises = [*ranges, *translated(*given, *narrowing)]
            if point := _meeting(translated(*further), premises, translated(*task.goals)):
                name, shown = Notation(own_names(task.names)).formula, [a for a in atoms if unknowns[a] in point]
                return listed((f"{name(atom).text} = {point[unknowns[atom]]}" for atom in shown), most=30)
    return ""


def _meeting(further: list[sympy.Basic], premises: list[sympy.Basic], goals: list[sympy.Basic]) -> _Point:
    """A counterexample that meets the `further` conditions too. Most hold anyway, so each joins only once it fails."""
    for _ in range(_ROUNDS):
        if not (point := _counterexample(Claim("step", then=goals, given=premises))):
            break
        values = Scope(Balls(_BITS), {symbol: parse(text) for symbol, text in point.items()})
        if not (broken := [P for P in further if not P.free_symbols <= point.keys() or values.truth(P).no.any()]):
            return point
        premises = [*premises, *broken]
    return {}


def _counterexample(step: Claim) -> _Point:
    """An exact point at which the premises hold, and a conclusion has a value and is false."""
    with suppress(Declined, OutOfTime), precision(), (clock := Clock(_SECONDS)).enforced(0.1):
        statement = statement_of(step)
        cases = [failure.facts for failure in statement.failures() if not isinstance(failure.outcome, Gap)]
        found = prove_or_find(cases, statement.variables, clock, eager=True, whole=statement.whole)
        if isinstance(found, Found):  # The kernel has confirmed it.
            return {sympy.Symbol(name, real=True): exact(value) for name, value in found.point.items()}
    return {}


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


def _are_related(one: Tree, other: Tree) -> bool:
    """Whether a step may use Cauchy–Schwarz, the triangle inequality or Jensen's between two atoms."""
    if other.head == "norm" and (one.head == "inner" or (one.head == "norm" and one.args[0].head == "add")):
        return other.args[0] in subterms(one)
    return one.head == other.head and one.head in ("mean", "neuron_mean", "total") and other.args[0] in subterms(one)


def _may_be_an_induction(task: Task, cited: Sequence[Tree]) -> bool:
    def looks_ahead(conditions: Sequence[Tree]) -> bool:
        return NEXT_WEIGHTS in subterms(*conditions)

    is_about_a_run = any(each.depends & {START, STEP, PAST} for each in (*task.goals, *task.granted))
    return is_about_a_run and looks_ahead(cited) and not looks_ahead(task.goals)


def _unpacked(premises: Iterable[Tree]) -> Iterator[Tree]:
    """What premises say of this sample and this step. A condition that was met earlier may well have stayed so."""
    for premise in premises:
        yield premise
        if premise.head == "holds" and premise.label in KNOWN_ASSUMPTIONS:
            yield from _unpacked(read_body(KNOWN_ASSUMPTIONS[premise.label]))
        elif premise.head in ("every", "reached", "always", "and"):
            yield from _unpacked(premise.args)


def _elsewhere(conditions: Sequence[Tree]) -> Iterator[Tree]:
    """The conditions at the next step and at the start, where a step may also have used them."""
    for condition, moved in product(conditions, (later, at_start)):
        with suppress(Refused):
            yield moved(condition)


def _is_parameter(atom: Tree) -> bool:
    return atom.head in ("constant", "variable")


def _closed_functions(task: Task, cited: Sequence[Tree]) -> set[Tree]:
    """In real variables, the values of functions that can be taken as unknowns, since no law is needed between them.

    That is so of a single value, and of named ones. The citations must have their variables nowhere else, or the step
    might take them at other points.
    """

    def is_call(term: Tree) -> bool:
        return term.head == "call" and term.label != "abs" and bool(term.depends)

    conditions = [*cited, *task.goals]
    if not all(name.startswith("variable ") for each in conditions for name in each.depends):
        return set()
    named = {term for term in subterms(*cited) if term in task.names and any(map(is_call, subterms(term)))}
    atoms = set(_atoms(conditions, named | set(filter(is_call, subterms(*conditions)))))
    closed = {atom for atom in atoms if atom.head != "variable"}
    outside = set(_atoms(cited if len(closed) == 1 else conditions, closed)) - closed
    is_apart = (len(closed) == 1 or closed <= named) and outside.isdisjoint(subterms(*closed))
    return closed if is_apart and closed.intersection(_atoms(task.goals, closed)) else set()


def _atoms(terms: Iterable[Tree], closed: set[Tree]) -> Iterator[Tree]:
    for term in terms:
        yield from [term] if term in closed or term.head not in ARITHMETIC else _atoms(term.args, closed)


def _range(atom: Tree, symbol: sympy.Symbol) -> list[sympy.Basic]:
    """What goes without saying of an atom: its sign, and that it is whole if it counts something."""
    if atom.head in ("y", "a"):
        return [sympy.Eq(symbol, 1) | sympy.Eq(symbol, -1)]
    counts = atom in (T, constant("n"), constant("m")) or (atom.head == "first" and atom.args[1] == T)
    sign = {POSITIVE: [symbol > 0], NONNEGATIVE: [symbol >= 0]}.get(signs(atom), [])
    is_bounded = atom.head == "call" and atom.label in ("sin", "cos", "tanh", "erf", "sigmoid")
    return [*sign, *[is_whole(symbol)] * counts, *[symbol >= -1, symbol <= 1] * is_bounded]
