"""Facts, the rules that give them, and the check of a certificate. docs/derivations.md has each rule's side conditions.

A certificate lists parts: the lemmas, each after those it cites, and last the claim's own. A part has a table of terms
and a list of steps. A term or a step refers to others by their positions, and only to earlier ones. All of it is only a
proposal, to which the rules are applied anew. It stores the names of rules and of their arguments, so neither may be
renamed.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from bounds.claim import Claim
from bounds.descent import definitions
from bounds.errors import InputError
from bounds.formula.building import TooLarge
from bounds.paper.premises import NETWORK
from verify.derivations.kernel import normal
from verify.derivations.kernel.arithmetic import failures
from verify.derivations.kernel.normal import at_first, at_start, combination, derivative, make, substitute
from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS, read, read_body, read_claim, read_premise
from verify.derivations.kernel.terms import (
    BOUND,
    CONSTANT_SIGNS,
    INDEX,
    MOVING,
    NEURON,
    PAST,
    POSITIVE,
    RELATIONS,
    SAMPLE,
    START,
    STEP,
    VARIABLES,
    ZERO,
    Refused,
    Tree,
    W,
    conjuncts,
    constant,
    needs,
    negation,
    number,
    require,
    unless_evident,
)
from verify.prover.certificate import read_step
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.rules import Rule as ProverStep
from verify.prover.kernel.rules import check
from verify.prover.kernel.terms import Declined

MAX_ENTRIES = 20_000

Trees = tuple[Tree, ...]
_Item = TypeVar("_Item")

REPLACEABLE = frozenset(map(constant, ("rho", "beta", "kappa", "alpha", "gamma", "beta_tilde", "slope")))
"""The constants that only assumptions speak of, so that a fact is true for each value of the right sign."""


@dataclass(frozen=True)
class Sequent:
    """A fact: wherever all of `given` hold, each of `then` has a value and is true.

    "Wherever" is at each step of each run, for each sample and neuron, and for all values of the variables.
    """

    given: frozenset[Tree]
    then: Trees

    @staticmethod
    def of(given: Iterable[Tree], then: Iterable[Tree]) -> "Sequent":
        return Sequent(frozenset(conjuncts(*given)), tuple(dict.fromkeys(conjuncts(*then))))


Sequents = tuple[Sequent, ...]

RULES: dict[str, Callable[..., Sequent]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Sequent])


def rule(function: _Rule) -> _Rule:
    RULES[function.__name__] = function
    return function


def _depends(terms: Iterable[Tree]) -> frozenset[str]:
    return frozenset().union(*(term.depends for term in terms))


def _valued(*then: Tree, given: Iterable[Tree] = ()) -> Sequent:
    """The fact that these conclusions hold wherever they have values."""
    return Sequent.of([*given, *(need for conclusion in then for need in needs(conclusion))], then)


def _require_shown(fact: Sequent, wanted: Iterable[Tree], reason: str) -> None:
    require(set(conjuncts(*wanted)) <= set(fact.then), reason)


# Logic


@rule
def assume(then: Trees) -> Sequent:
    """P, given P."""
    return Sequent.of(then, then)


@rule
def gather(then: Trees, by: Sequents) -> Sequent:
    """Some of the conclusions of several facts."""
    joined = Sequent.of((P for fact in by for P in fact.given), (P for fact in by for P in fact.then))
    _require_shown(joined, then, "a conclusion is not among those cited")
    return Sequent.of(joined.given, then)


@rule
def cut(fact: Sequent, by: Sequents) -> Sequent:
    """A fact, with each condition that other facts show replaced by their conditions."""
    shown = {P for other in by for P in other.then}
    return Sequent.of([*(fact.given - shown), *(P for other in by for P in other.given)], fact.then)


@rule
def arithmetic(then: Trees, by: Sequents, atoms: Trees, proof: tuple[ProverStep, ...]) -> Sequent:
    """What follows from other facts in real arithmetic, with the atoms as unknowns."""
    cited = gather(tuple(P for fact in by for P in fact.then), by)
    try:
        with precision():
            check((case for _, case in failures(cited.then, conjuncts(*then), atoms)), proof)
    except (Declined, InputError, TooLarge) as reason:
        raise Refused(f"its arithmetic is not shown: {reason}") from None
    return Sequent.of(cited.given, then)


@rule
def cases(condition: Tree, yes: Sequent, no: Sequent) -> Sequent:
    """What follows both from a condition and from its negation."""
    _require_shown(no, yes.then, "the two cases conclude different things")
    left = (yes.given - set(conjuncts(condition))) | (no.given - set(conjuncts(negation(condition))))
    return Sequent.of(left | needs(condition), yes.then)


@rule
def instance(fact: Sequent, variables: Trees, values: Trees) -> Sequent:
    """A fact with values for its variables, for constants of assumptions, for the sample i or for the weights w."""
    require(len(variables) == len(values), "each variable needs one value")
    chosen, conditions = dict(zip(variables, values, strict=True)), []
    for variable, value in chosen.items():
        is_free = variable.head in VARIABLES or variable in (*REPLACEABLE, INDEX, W)
        require(is_free, f"{variable.label or variable.head} is fixed, and takes no other value")
        if variable in REPLACEABLE:
            conditions.append(Tree("lt" if CONSTANT_SIGNS[variable.label] == POSITIVE else "le", ZERO, value))
    # Any weights are the start of some run, so a fact that knows nothing of the run is true of any weights.
    is_tied = _depends([*fact.given, *fact.then]) & {STEP, START, PAST}
    require(W not in chosen or not is_tied, "w is tied to the run, as the fact speaks of t, the start or the past")
    given = [*(substitute(P, chosen) for P in fact.given), *(need for value in values for need in needs(value))]
    return Sequent.of([*given, *unless_evident(conditions)], (substitute(P, chosen) for P in fact.then))


# Samples and neurons


def _averaged(fact: Sequent, head: str) -> Sequent:
    require(not _depends(fact.given) & BOUND[head], "a condition depends on the index that is averaged over")
    require(all(P.head in RELATIONS for P in fact.then), "only inequalities and equations have means")
    return Sequent.of(fact.given, (make(P.head, *(make(head, side) for side in P.args)) for P in fact.then))


@rule
def mean(fact: Sequent) -> Sequent:
    """The mean of a relation over the samples."""
    return _averaged(fact, "mean")


@rule
def neuron_mean(fact: Sequent) -> Sequent:
    """The mean of a relation over the neurons."""
    return _averaged(fact, "neuron_mean")


@rule
def term(fact: Sequent) -> Sequent:
    """e ≤ n·mean e, from 0 ≤ e at each sample."""
    require(all(P.head in ("le", "lt") and P.args[0] == ZERO for P in fact.then), "the fact must read 0 <= e")
    sides = [P.args[1] for P in fact.then]
    return Sequent.of(mean(fact).given, (make("le", e, make("mul", constant("n"), make("mean", e))) for e in sides))


@rule
def every(fact: Sequent) -> Sequent:
    """A fact about any one sample holds at every sample."""
    require(SAMPLE not in _depends(fact.given), "a condition depends on the sample")
    return Sequent.of(fact.given, (make("every", P) for P in fact.then))


@rule
def each(condition: Tree) -> Sequent:
    """What holds at every sample holds at sample i."""
    return Sequent.of([make("every", condition)], [condition])


@rule
def least(quantity: Tree) -> Sequent:
    """min e ≤ e, if e has a value at every sample."""
    smallest = make("least", quantity)
    return Sequent.of(needs(smallest), [make("le", smallest, quantity)])


@rule
def attained(quantity: Tree) -> Sequent:
    """min e is e at the worst sample, if e has a value at every sample."""
    smallest = make("least", quantity)
    return Sequent.of(needs(smallest), [make("eq", smallest, substitute(quantity, {INDEX: make("worst", quantity)}))])


@rule
def two_samples(quantity: Tree) -> Sequent:
    """2·mean e = e₁ + e₂, if n = 2."""
    both = (substitute(quantity, {INDEX: Tree("sample", label=k)}) for k in "12")
    equation = make("eq", make("mul", number(2), make("mean", quantity)), make("add", *both))
    return _valued(equation, given=[make("eq", constant("n"), number(2))])


# Vectors


def _squared(side: Tree) -> Tree:
    return make("power", side, label="2")


@rule
def square(vector: Tree) -> Sequent:
    """‖V‖² = ⟨V, V⟩ ≥ 0."""
    product = make("inner", vector, vector)
    return _valued(make("eq", _squared(make("norm", vector)), product), make("le", ZERO, product))


@rule
def cauchy(left: Tree, right: Tree) -> Sequent:
    """|⟨U, V⟩| ≤ ‖U‖‖V‖."""
    size = make("call", make("inner", left, right), label="abs")
    return _valued(make("le", size, make("mul", make("norm", left), make("norm", right))))


@rule
def at_origin(quantity: Tree) -> Sequent:
    """e is its value at the weights 0, if ‖w‖ = 0."""
    require(PAST not in quantity.depends, "the quantity speaks of earlier steps")
    equation = make("eq", quantity, substitute(quantity, {W: Tree("origin")}))
    return _valued(equation, given=[make("eq", make("norm", W), ZERO)])


@rule
def falls(quantity: Tree, variable: Tree, low: Tree, high: Tree, slope: Sequent) -> Sequent:
    """e(high) ≤ e(low), if between the two e has a value and its derivative is at most 0."""
    require(variable.head == "variable" and variable.name in quantity.depends, "it needs a variable of the quantity")
    wanted = [make("le", derivative(quantity, variable), ZERO), *needs(quantity)]
    _require_shown(slope, wanted, "the quantity is not shown to have a value and a derivative of at most 0")
    given = slope.given - {make("le", low, variable), make("le", variable, high)}
    require(variable.name not in _depends([*given, low, high]), f"a condition or an end depends on {variable.label}")
    at_high, at_low = (substitute(quantity, {variable: end}) for end in (high, low))
    order = [*unless_evident([make("le", low, high)]), *needs(low), *needs(high)]
    return Sequent.of([*given, *order], [make("le", at_high, at_low)])


# Steps


def _induction(then: Trees, base: frozenset[Tree], step: frozenset[Tree], scope: Iterable[Tree]) -> Sequent:
    """The result of an induction whose base and step have these conditions left, beside what they may assume."""
    given = base | (step - set(conjuncts(*then)))
    require(not _depends(given) & MOVING, "a condition of the base or of the step changes along the run")
    return Sequent.of([*given, *scope], then)


@rule
def induct(then: Trees, base: Sequent, step: Sequent, during: Trees) -> Sequent:
    """Q at each step before which `during` always held, from Q at the start and from one step to the next."""
    _require_shown(base, map(at_start, then), "the base is not the statement at the start")
    _require_shown(step, map(normal.later, then), "the step is not the statement one step later")
    so_far = [make("always", condition) for condition in during]
    return _induction(then, base.given, step.given - {*so_far, *conjuncts(*during)}, so_far)


@rule
def induct_since(then: Trees, base: Sequent, step: Sequent, since: Tree) -> Sequent:
    """Q from the first step that meets a condition on, from Q at that step and from one step to the next."""
    _require_shown(base, (at_first(P, since) for P in then), "the base is not the statement at the first step")
    _require_shown(step, (normal.later(P, since) for P in then), "the step is not the statement one step later")
    reached = make("reached", since)
    not_before = [] if needs(since) else [make("always", negation(since))]
    return _induction(then, base.given - {reached, *conjuncts(since), *not_before}, step.given - {reached}, [reached])


@rule
def later(fact: Sequent) -> Sequent:
    """A fact one step later."""
    return Sequent.of(map(normal.later, fact.given), map(normal.later, fact.then))


@rule
def reaches(condition: Tree) -> Sequent:
    """A condition that holds has been reached."""
    return Sequent.of([condition], [make("reached", condition)])


@rule
def unreached(condition: Tree) -> Sequent:
    """A condition that has not been reached was false at every earlier step, and is false now."""
    require(not needs(condition), "the condition may lack a value at some step")
    return Sequent.of(
        [negation(make("reached", condition))], [make("always", negation(condition)), negation(condition)]
    )


# Definitions


def _named(name: str, known: Any, kind: str) -> Any:
    require(name in known, f"there is no {kind} {name!r:.40}")
    return known[name]


@rule
def holds(name: str) -> Sequent:
    """What an assumption says, given the assumption."""
    assumption = _named(name, KNOWN_ASSUMPTIONS, "assumption")
    return Sequent.of(read_premise(assumption), read_body(assumption))


@rule
def establish(name: str, constants: Trees, fact: Sequent) -> Sequent:
    """An assumption with these values for its constants, from a fact that shows what it says for all it speaks of."""
    stated = holds(name)
    (assumed,) = stated.given
    require(stated.then, f"{name} is not defined by what it says")
    require(len(constants) == len(assumed.args), f"{name} has {len(assumed.args)} constants")
    values = dict(zip(assumed.args, constants, strict=True))
    established = substitute(assumed, values)
    included = [substitute(P, values) for P in stated.then if P.head == "holds"]
    said = (substitute(P, values) for P in stated.then if P.head != "holds")
    _require_shown(fact, said, f"the fact is not what {name} says")
    is_fixed = all(each.startswith("constant ") for each in _depends(fact.given))
    require(is_fixed, "a condition of the fact depends on more than the constants of the problem")
    return Sequent.of([*fact.given, *included], [established])


@rule
def definition(name: str) -> Sequent:
    """One of the defining equations."""
    equation = _named(name, {**definitions.EQUATIONS, **definitions.NETWORK_EQUATIONS}, "definition")
    return _valued(read(equation), given=read_premise(NETWORK) if name in definitions.NETWORK_EQUATIONS else ())


@rule
def blocks(left: Tree, right: Tree) -> Sequent:
    """⟨U, V⟩ = m·mean ⟨U_j, V_j⟩ in a two-layer network."""
    require(NEURON not in left.depends | right.depends, "a vector depends on the neuron")
    by_neuron = make("neuron_mean", make("inner", _block(left), _block(right)))
    equation = make("eq", make("inner", left, right), make("mul", constant("m"), by_neuron))
    return _valued(equation, given=read_premise(NETWORK))


def _block(vector: Tree) -> Tree:
    """Neuron j's part of a weight vector, by the definitions where they give it."""

    def of_plain(plain: Tree) -> Tree:
        if plain.head == "output_gradient":
            return substitute(read(definitions.BLOCKS[definitions.grad_f]), {INDEX: plain.args[0], W: plain.args[1]})
        if plain.head == "comparator":
            return read(definitions.BLOCKS[definitions.comparator])
        return make("block", plain)

    require(vector.sort is W.sort, "only a weight vector has blocks")
    return make("add", Tree("data_origin"), *(make("mul", c, of_plain(plain)) for c, plain in combination(vector)))


# The check of a certificate


class Inference(NamedTuple):
    """A step that has been checked. Among its arguments a fact is given by the position of its step."""

    rule: str
    arguments: Mapping[str, Any]
    fact: Sequent


@dataclass(frozen=True, eq=False)
class Part:
    """The checked derivation of one lemma or claim."""

    terms: tuple[Tree, ...]
    steps: tuple[Inference, ...]

    @property
    def fact(self) -> Sequent:
        return self.steps[-1].fact


def check_part(stored: Mapping[str, Any], lemmas: Mapping[str, Part]) -> Part:
    """Apply the steps of a part, which may cite these lemmas. Raises Refused if one does not apply."""
    entries = len(stored["terms"]) + len(stored["steps"])
    require(entries <= MAX_ENTRIES, f"it has more than the limit of {MAX_ENTRIES:,} terms and steps")
    cited = sorted({step["lemma"] for step in stored["steps"] if step["rule"] == "cite"})
    for name in cited:
        require(name in lemmas, f"it cites {name:.60}, which is not derived before it")
    return _checked(json.dumps([stored["terms"], stored["steps"]]), tuple((name, lemmas[name].fact) for name in cited))


def check_claim(claim: Claim, fact: Sequent) -> None:
    """Raise Refused unless the fact is the claim as it is declared, or more."""
    granted, conclusions = read_claim(claim)
    require(set(conclusions) <= set(fact.then), f"its last step is not the conclusion of {claim.id}")
    require(fact.given <= granted, f"it assumes more than the premises of {claim.id}")


# Many certificates share a lemma. Its check depends on nothing but its text and on what it cites.
@lru_cache(maxsize=512)
def _checked(text: str, cited: tuple[tuple[str, Sequent], ...]) -> Part:
    stored_terms, stored_steps = json.loads(text)
    terms: list[Tree] = []
    for head, label, *args in stored_terms:
        terms.append(make(head, *(_earlier(terms, position) for position in args), label=label))
    steps: list[Inference] = []
    facts, lemmas = list[Sequent](), dict(cited)
    for index, stored in enumerate(stored_steps):
        try:
            steps.append(_apply(stored, terms, facts, lemmas))
            facts.append(steps[-1].fact)
        except (Refused, Declined) as reason:
            raise Refused(f"step {index} fails: {reason}") from None
    require(steps, "it has no steps")
    return Part(tuple(terms), tuple(steps))


def _apply(stored: dict[str, Any], terms: list[Tree], facts: list[Sequent], lemmas: Mapping[str, Sequent]) -> Inference:
    name = stored.pop("rule")
    if name == "cite":
        return Inference(name, stored, lemmas[stored["lemma"]])
    require(name in RULES, "it names no known rule")
    kinds = {argument: kind for argument, kind in get_type_hints(RULES[name]).items() if argument != "return"}
    require(stored.keys() == kinds.keys(), f"{name} has the arguments: {', '.join(kinds)}")

    def loaded(value: Any, kind: Any, facts: Sequence[object]) -> Any:
        if get_origin(kind) is tuple:
            require(isinstance(value, list), "a list is needed")
            return tuple(loaded(item, get_args(kind)[0], facts) for item in value)
        if kind is ProverStep:
            return read_step(value)
        require(kind is not str or isinstance(value, str), "a name is needed")
        return value if kind is str else _earlier(terms if kind is Tree else facts, value)

    fact = RULES[name](**{argument: loaded(stored[argument], kind, facts) for argument, kind in kinds.items()})
    positions = range(len(facts))
    shown = {k: stored[k] if k == "proof" else loaded(stored[k], kind, positions) for k, kind in kinds.items()}
    return Inference(name, shown, fact)


def _earlier(items: Sequence[_Item], position: int) -> _Item:
    require(type(position) is int and 0 <= position < len(items), "it refers to nothing that comes before it")
    return items[position]
