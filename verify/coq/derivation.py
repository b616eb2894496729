"""A part of a derivation as a Coq lemma: its facts as data, each with the laws and earlier facts that lead to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from bounds.descent import definitions
from bounds.paper import premises
from verify.coq import trees
from verify.coq.reading import real_lemma
from verify.coq.syntax import Source, Unexportable, applied, code, listed
from verify.derivations.kernel.arithmetic import in_real_variables, unknown
from verify.derivations.kernel.normal import derivative
from verify.derivations.kernel.reading import read
from verify.derivations.kernel.rules import Inference, Part, holds
from verify.derivations.kernel.terms import (
    ANY,
    INDEX,
    RELATIONS,
    TWO_VALUED,
    ZERO,
    Sort,
    Tree,
    W,
    conjuncts,
    constant,
    needs,
    number,
    signs,
    subterms,
)
from verify.prover.certificate import read_step

Values = Iterable[tuple[str, str]]
"""The checker's names, each with a tree to put in for it."""

_QUANTIFIED = {
    "Laws.any_weights": read(definitions.u),
    "Laws.any_point": read(definitions.p),
    "Laws.any_real": read(premises.z),
    "Laws.other_real": read(premises.z2),
}
"""The variables of the definitions and assumptions, by their names in the laws."""

_DEFINITIONS = {
    "stepsize": "stepsize",
    "gradient": "gradient",
    "network": "network",
    "neuron's gradient": "neuron_gradient",
}
_QUANTIFYING = ("first", *TWO_VALUED)
_SAMPLES, _NEURONS = "Laws.OfSamples", "Laws.OfNeurons"
_SPACES = {Sort.WEIGHTS: "Laws.OfWeights", Sort.DATA: "Laws.OfPoints"}


def part_lemma(source: Source, part: Part, cited: Mapping[str, str]) -> None:
    """Add `given`, `shown` and the lemma `derived`, which says that the one follows from the other.

    They are the last fact of the part. `cited` has the module in which each lemma that it cites has the same three.
    """
    source.require("Derivations")
    writer, last = _Writer(source, part, cited), part.steps[-1]
    if last.rule == "cite":
        given, shown, proof = (f"{cited[last.arguments['lemma']]}.{name}" for name in ("given", "shown", "derived"))
        script = f"exact {proof}."
    else:
        steps = listed(writer.inference(part.steps[position]) for position in writer.stated)
        reason = writer.argument(last)
        table, given, shown = (
            listed(map(writer.tree, each)) for each in (writer.table, sorted(last.fact.given), last.fact.then)
        )
        script = f"apply (derivation_sound {table} {steps} {reason}). vm_cast_no_check (eq_refl true)."
    source.sentences += [
        f"Definition given : list tree := {given}.",
        f"Definition shown : list tree := {shown}.",
        f"Lemma derived : valid (map explicit given) (map explicit shown).\nProof. {script} Qed.",
    ]


class _Writer:
    """The steps of one part, for `Derivations.v`."""

    def __init__(self, source: Source, part: Part, cited: Mapping[str, str]) -> None:
        self.source, self.steps, self.cited = source, part.steps, cited
        self.table: dict[Tree, int] = {}
        self._trees: dict[Tree, str] = {}
        # What is assumed is known already, and what is cited is stated elsewhere.
        kept = (position for position, step in enumerate(part.steps[:-1]) if step.rule not in ("assume", "cite"))
        self.stated = {position: k for k, position in enumerate(kept)}

    def inference(self, step: Inference) -> str:
        given, then = (
            listed(str(self.table.setdefault(condition, len(self.table))) for condition in conditions) + "%nat"
            for conditions in (sorted(step.fact.given), step.fact.then)
        )
        return applied("Inferred", given, then, self.argument(step))

    def argument(self, step: Inference) -> str:
        """Why the conclusions of a step follow from its conditions."""
        term, condition, cite = self.term, self.condition, self.cite
        match step.rule, step.arguments:
            case "cases", {"condition": test, "yes": yes, "no": no}:
                return _principle("cases", [term(test), condition(*step.fact.then)], [cite(yes), cite(no)])
            case "mean" | "neuron_mean", {"fact": k}:
                over, then = _SAMPLES if step.rule == "mean" else _NEURONS, self.steps[k].fact.then
                means = [_law("mean", over, term(relation)) for relation in then]
                return _principle("every", [over, condition(*then)], [cite(k)], means)
            case "term", {"fact": k}:
                then = self.steps[k].fact.then
                sides = [relation.args[1] for relation in then]
                everywhere = condition(*then, *(Tree("le", ZERO, side) for side in sides))
                bounds = [_law("term", term(side)) for side in sides]
                return _principle("every", [_SAMPLES, everywhere], [cite(k)], [*cite(k), *bounds])
            case "every", {"fact": k}:
                return _principle("every", [_SAMPLES, condition(*self.steps[k].fact.then)], [cite(k)])
            case "falls", {"quantity": quantity, "variable": variable, "low": low, "high": high, "slope": k}:
                _require_straight(quantity, variable)
                at_ends = [each for end in (low, high) for each in cite(k, self.values(variable, end))]
                segment = [code(variable.label), term(low), term(high)]
                return _principle("falls", [term(quantity), *segment], [cite(k)], at_ends)
            case "induct", {"then": then, "base": base, "step": k, "during": during}:
                return _principle("induction", [condition(*then), condition(*during)], [cite(base), cite(k)])
            case "induct_since", {"then": then, "base": base, "step": k, "since": since}:
                return _principle("since", [condition(*then), condition(since)], [cite(base), cite(k)])
            case "establish", {"fact": k}:
                renamed = [(_name(variable), applied("Name", name)) for name, variable in _QUANTIFIED.items()]
                return _principle("establish", self.assumption(*step.fact.then), [cite(k, renamed)])
        return applied("Citing", listed(self.citations(step)))

    def citations(self, step: Inference) -> list[str]:
        """The facts that lead to a step's conclusions in turn, if its rule needs no principle."""
        term, condition, cite = self.term, self.condition, self.cite
        match step.rule, step.arguments:
            case "assume", _:
                return []
            case "gather", {"by": by}:
                return self.cite_all(by)
            case "cut", {"fact": k, "by": by}:
                return self.cite_all([*by, k])
            case "arithmetic", arguments:
                return [*self.cite_all(arguments["by"]), *self.arithmetic(**arguments)]
            case "instance", {"fact": k, "variables": variables, "values": values}:
                pairs = [pair for chosen in zip(variables, values, strict=True) for pair in self.values(*chosen)]
                return self.around(step, values, cite(k, pairs))
            case "later", {"fact": k}:
                return cite(k, [("Now", trees.unary("Next", trees.NOW))])
            case "each" | "reaches" | "unreached", {"condition": test}:
                return [_law(step.rule, condition(test))]
            case "least", {"quantity": quantity}:
                return [_law("least", term(quantity)), _law("each", condition(*sorted(needs(quantity))))]
            case "attained", {"quantity": quantity}:
                worst = Tree("worst", quantity)
                valued = _law("each", condition(*sorted(needs(quantity))), values=self.values(INDEX, worst))
                return self.around(step, [worst], [valued])
            case "two_samples", {"quantity": quantity}:
                return self.around(step, [Tree("sample", label="2")], [_law("two_samples", term(quantity))])
            case "at_origin", {"quantity": quantity}:
                return [_law("at_origin", term(quantity))]
            case "square", {"vector": vector}:
                return [_law("square", _SPACES[vector.sort], term(vector))]
            case "cauchy", {"left": left, "right": right}:
                return [_law("cauchy", _SPACES[left.sort], term(left), term(right))]
            case "blocks", {"left": left, "right": right}:
                return [_law("blocks", term(left), term(right))]
            case "holds", {"name": name}:
                return [_law("holds", *self.assumption(*holds(name).given), values=self.quantified())]
            case "definition", {"name": name} if name in _DEFINITIONS:
                return [_law(_DEFINITIONS[name], values=self.quantified())]
        raise Unexportable(f"Coq's checker does not know this use of the rule {step.rule}")

    def arithmetic(self, then: Iterable[Tree], by: Iterable[int], atoms: tuple[Tree, ...], proof: Any) -> list[str]:
        given = tuple(dict.fromkeys(each for k in by for each in self.steps[k].fact.then))
        goals, known, wanted = in_real_variables(given, conjuncts(*then), atoms)
        if not goals:
            return []
        lemma = real_lemma(self.source, known, wanted, map(read_step, proof), is_arithmetic=True)
        names = [applied("Named", code(unknown(k).name)) for k in range(len(atoms))]
        return [
            applied("ByLaw", lemma.name, _pairs(zip(names, map(self.value_of, values), strict=True)))
            for values in _in_rounds(atoms, given, goals)
        ]

    def around(self, step: Inference, values: Sequence[Tree], citations: list[str]) -> list[str]:
        """Citations that put values in. Where one enters a condition under a binder, the step has its needs there."""
        given, then = sorted(step.fact.given), step.fact.then
        if not any(map(needs, values)) or not any(part.head in _QUANTIFYING for part in subterms(*given, *then)):
            return citations
        entering = listed(map(self.term, values))
        dropped = (_law("needs", "false", entering, self.condition(each)) for each in given)
        return [*dropped, *citations, *(_law("needs", "true", entering, self.condition(each)) for each in then)]

    def cite(self, position: int, values: Values = ()) -> list[str]:
        step = self.steps[position]
        if step.rule == "assume":
            return []
        if step.rule == "cite":
            return [applied("ByLaw", f"{self.cited[step.arguments['lemma']]}.derived", _pairs(values))]
        k = self.stated[position]
        return [applied("ByInstance", k, _pairs(values)) if values else applied("ByStep", k)]

    def cite_all(self, positions: Iterable[int]) -> list[str]:
        return [citation for position in positions for citation in self.cite(position)]

    def tree(self, term: Tree) -> str:
        if term not in self._trees:
            self._trees[term] = trees.tree(self.source, term)
        return self._trees[term]

    def term(self, term: Tree) -> str:
        """A term as it stands in an explicit condition."""
        return applied("Needs.within", self.tree(term))

    def condition(self, *conditions: Tree) -> str:
        """That the conditions all have values and are true."""
        parts = [self.tree(each) for each in conditions or [Tree("and")]]
        return applied("explicit", reduce(lambda u, v: trees.binary("And", u, v), parts))

    def value_of(self, atom: Tree) -> str:
        """The value of an atom's unknown, which for a condition is positive just where that holds."""
        if atom.sort is Sort.TRUTH:
            return applied("Cases", self.condition(atom), trees.number(1), trees.number(0))
        return self.term(atom)

    def values(self, variable: Tree, value: Tree) -> Values:
        """Any weights are those at the start of some run."""
        if variable == W:
            return [("Start", self.term(value)), ("Now", trees.index(0))]
        return [(_name(variable), self.term(value))]

    def quantified(self) -> Values:
        return [(name, self.tree(variable)) for name, variable in _QUANTIFIED.items()]

    def assumption(self, assumed: Tree) -> list[str]:
        own = constant("gamma_two") if assumed.label == "two-point" else ZERO
        return [trees.ASSUMED[assumed.label], *map(self.term, assumed.args or [own])]


def _name(variable: Tree) -> str:
    return "Sample" if variable == INDEX else trees.name_of(variable.head, variable.label)


def _pairs(values: Values) -> str:
    return listed(f"({name}, {value})" for name, value in values)


def _law(name: str, *arguments: str, values: Values = ()) -> str:
    return applied("ByLaw", applied(f"Laws.{name}_law", *arguments), _pairs(values))


def _principle(name: str, arguments: list[str], proofs: list[list[str]], citations: Iterable[str] = ()) -> str:
    principle = applied(f"Principles.{name}_principle", *arguments)
    return applied("ByPrinciple", principle, listed(map(listed, proofs)), listed(citations))


def _in_rounds(atoms: Sequence[Tree], given: Sequence[Tree], goals: Sequence[Tree]) -> Iterator[Sequence[Tree]]:
    """Values for the unknowns, ending with the atoms themselves.

    An atom may have its sign only where it has a value. Until that is shown, a number of that sign stands in for it.
    """
    known = {*given, *(need for each in given if each.head in RELATIONS for need in needs(each))}
    lacking = {atom for atom in atoms if atom.sort is Sort.REAL and signs(atom) != ANY and not needs(atom) <= known}
    while lacking:
        yield [number(max(signs(atom))) if atom in lacking else atom for atom in atoms]
        known.update(goal for goal in goals if lacking.isdisjoint(subterms(goal)))
        if not (valued := {atom for atom in lacking if needs(atom) <= known}):
            break
        lacking -= valued
    yield atoms


def _require_straight(quantity: Tree, variable: Tree) -> None:
    """The problem's regularity gives the slopes of f and φ only along lines."""
    for part in subterms(quantity):
        is_moving = part.head in ("output", "phi") and variable.name in part.depends
        if is_moving and variable.name in derivative(part.args[-1], variable).depends:
            raise Unexportable(f"a derivative is taken through f or φ of what is not linear in {variable.label}")
