"""From the steps of a derivation, as they are written, to applications of the kernel's rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy

from bounds.claim import Assumption, Claim, Premise
from bounds.derivation import Lemma, Step
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.quantity import Defined
from bounds.symbols.unevaluated import without_floats
from bounds.text import counted, listed
from verify.derivations import deduction
from verify.derivations.deduction import Deduction, Support, apply, names_in
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, substitute
from verify.derivations.kernel.reading import at_every_sample, is_known, read, read_body, read_premise, read_sample
from verify.derivations.kernel.terms import INDEX, VARIABLES, ZERO, Refused, Term, conjuncts, needs, require, subterms


class Underived(Exception):
    """Raised when a derivation fails. The message is a sentence that says where and why."""


class Elaboration:
    """The turning of one derivation into deductions. Each of its steps has the method of its rule's name.

    `cite` gives the fact of a claim, by its id, or of an auxiliary lemma.
    """

    def __init__(self, cite: Callable[[str | Lemma], Deduction], claim: Claim | None = None) -> None:
        self._cite, self._claim = cite, claim
        self._done: dict[Step, Deduction] = {}
        self.names: dict[Term, Defined] = {}
        """The named quantities that the steps so far have mentioned."""

    def deduce(self, step: Any) -> Deduction:
        if not isinstance(step, Step):
            raise Refused(f"a step is needed, such as have(...), not {step!r:.60}")
        if step not in self._done:
            try:
                found: Deduction = getattr(self, step.rule)(**step.arguments)
            except Refused as reason:
                raise Underived(f"The step at {step.place} fails: {reason}.") from None
            self.names |= found.names
            self._done[step] = found
        return self._done[step]

    # What steps take

    def _term(self, written: Any) -> Term:
        try:
            expr = without_floats(sympy.sympify(written, strict=True))
        except sympy.SympifyError:
            raise Refused(f"{written!r:.60} is no formula") from None
        require(not isinstance(expr, sympy.logic.boolalg.BooleanAtom), f"sympy has reduced a condition to {expr}")
        self.names |= names_in(expr)
        return read(expr)

    def _conditions(self, written: Any) -> tuple[Term, ...]:
        return conjuncts(*map(self._term, _flat(written)))

    def _support(self, by: Sequence[Any], hide: Sequence[Any] = ()) -> Support:
        facts, opened, opens_loss = [], set(), False
        for item in _flat(by):
            if isinstance(item, Defined):
                opened.add(item)
            elif item is loss or item is sigmoid:
                opens_loss = True
            elif isinstance(item, Step):
                facts.append(self.deduce(item))
            else:
                facts.append(self.holds(item) if isinstance(item, Assumption) else self.assume(item))
        hidden = frozenset(map(self._term, _flat(hide)))
        return Support(tuple(facts), frozenset(opened), opens_loss, hidden=hidden, names=self.names)

    # Logic

    def cite(self, claim_id: str) -> Deduction:
        return self._cite(claim_id)

    def lemma(self, lemma: Lemma) -> Deduction:
        return self._cite(lemma)

    def assume(self, condition: Any) -> Deduction:
        return deduction.assume(*self._conditions(condition))

    def have(self, then: Any, by: Sequence[Any], hide: Sequence[Any]) -> Deduction:
        return deduction.have(self._conditions(then), self._support(by, hide))

    def conclude(self, by: Sequence[Any], hide: Sequence[Any]) -> Deduction:
        if self._claim is None:
            raise Refused("an auxiliary lemma has no claim to conclude. Use have")
        return self.have(self._claim.conclusions, by, hide)

    def using(self, fact: Step, by: Sequence[Any], hide: Sequence[Any]) -> Deduction:
        return deduction.using(self.deduce(fact), self._support(by, hide))

    def part(self, fact: Step, position: int | slice) -> Deduction:
        whole = self.deduce(fact)
        then = whole.fact.then
        chosen = then[position] if isinstance(position, slice) else then[position:][:1]
        require(chosen, f"the fact has only {counted(len(then), 'conclusion')}")
        return apply("gather", then=chosen, by=(whole,))

    def at(self, fact: Step, values: Mapping[str, Any]) -> Deduction:
        general = self.deduce(fact)
        leaves = (term for term in subterms(*sorted(general.fact.given), *general.fact.then) if not term.args)
        named = (*VARIABLES, "constant", "i", "w", "t")
        known = {term.label or term.head: term for term in leaves if term.head in named}
        for name in values:
            require(name in known, f"the fact has no {name}. It has {listed(sorted(known), most=30) or 'no variable'}")
        chosen = {known[name]: self._value(known[name], value) for name, value in values.items()}
        special = apply("instance", fact=general, variables=tuple(chosen), values=tuple(chosen.values()))
        return special.naming(dict(_substituted(general.names, chosen)))

    def _value(self, variable: Term, written: Any) -> Term:
        is_numbered = variable == INDEX and type(written) is int
        return read_sample(sympy.Integer(written)) if is_numbered else self._term(written)

    def cases(self, condition: Any, yes: Step, no: Step) -> Deduction:
        return apply("cases", condition=self._term(condition), yes=self.deduce(yes), no=self.deduce(no))

    # Samples, neurons and vectors

    def mean(self, fact: Step) -> Deduction:
        return apply("mean", fact=self.deduce(fact))

    def neuron_mean(self, fact: Step) -> Deduction:
        return apply("neuron_mean", fact=self.deduce(fact))

    def term(self, fact: Step) -> Deduction:
        return apply("term", fact=self.deduce(fact))

    def every(self, fact: Step) -> Deduction:
        return apply("every", fact=self.deduce(fact))

    def least(self, quantity: Any) -> Deduction:
        return apply("least", quantity=self._term(quantity))

    def attained(self, quantity: Any) -> Deduction:
        return apply("attained", quantity=self._term(quantity))

    def two_samples(self, quantity: Any) -> Deduction:
        return apply("two_samples", quantity=self._term(quantity))

    def at_origin(self, quantity: Any) -> Deduction:
        return apply("at_origin", quantity=self._term(quantity))

    def square(self, vector: Any) -> Deduction:
        return apply("square", vector=self._term(vector))

    def cauchy(self, left: Any, right: Any) -> Deduction:
        return apply("cauchy", left=self._term(left), right=self._term(right))

    def falls(self, quantity: Any, variable: Any, low: Any, high: Any, by: Sequence[Any]) -> Deduction:
        e, x, a, b = map(self._term, (quantity, variable, low, high))
        require(x.head == "variable" and x.name in e.depends, f"{variable} is no variable of the quantity")
        between = deduction.assume(make("le", a, x), make("le", x, b))
        goals = [make("le", derivative(e, x), ZERO), *sorted(needs(e))]
        slope = deduction.have(goals, self._support(by).citing(between))
        return apply("falls", quantity=e, variable=x, low=a, high=b, slope=slope)

    # Steps

    def induct(
        self, then: Any, by: Sequence[Any], base: Sequence[Any], since: Any, during: Any, hide: Sequence[Any]
    ) -> Deduction:
        require(since is None or during is None, "give since or during, not both")
        statement = self._conditions(then)
        start = None if since is None else at_every_sample(self._term(since))
        first = [at_start(P) if start is None else at_first(P, start) for P in statement]
        carried = self._support(by, hide).citing(deduction.assume(*statement))
        shown = {
            "then": statement,
            "base": deduction.have(first, self._support(base)),
            "step": deduction.have([later(P, start) for P in statement], carried),
        }
        if start is not None:
            return apply("induct_since", since=start, **shown)
        return apply("induct", during=() if during is None else (at_every_sample(self._term(during)),), **shown)

    def later(self, fact: Step) -> Deduction:
        return apply("later", fact=self.deduce(fact))

    def reaches(self, condition: Any) -> Deduction:
        return apply("reaches", condition=at_every_sample(self._term(condition)))

    def unreached(self, condition: Any) -> Deduction:
        return apply("unreached", condition=at_every_sample(self._term(condition)))

    # Definitions

    def holds(self, premise: Any) -> Deduction:
        if isinstance(premise, Assumption) and is_known(premise):
            return apply("holds", name=premise.name)
        if isinstance(premise, Assumption):
            require(premise.requires, f"a derivation can use only what {premise.name} `requires`, and that is nothing")
            by = tuple(map(self.holds, premise.requires))
            return apply("gather", then=tuple(P for fact in by for P in fact.fact.then), by=by)
        facts = [
            deduction.assume(P) if at_every_sample(P) == P else apply("each", condition=P)
            for P in self._conditions(premise.condition if isinstance(premise, Premise) else premise)
        ]
        return deduction.have([P for fact in facts for P in fact.fact.then], Support(tuple(facts)))

    def establish(self, assumption: Any, fact: Step, constants: Mapping[str, Any]) -> Deduction:
        require(isinstance(assumption, Assumption), f"{assumption!r:.60} is no assumption")
        require(is_known(assumption), f"{assumption.name} is not built in, so no fact can establish it")
        usual = {constant.label: constant for constant in read_premise(assumption)[0].args}
        require(constants.keys() <= usual.keys(), f"the constants of {assumption.name} are {listed(usual) or 'none'}")
        values = {term: self._term(constants[name]) if name in constants else term for name, term in usual.items()}
        said = [substitute(P, values) for P in read_body(assumption) if P.head != "holds"]
        shown = deduction.have(said, self._support([fact]))
        return apply("establish", name=assumption.name, constants=tuple(values.values()), fact=shown)

    def definition(self, name: str) -> Deduction:
        return apply("definition", name=name)

    def blocks(self, left: Any, right: Any) -> Deduction:
        return apply("blocks", left=self._term(left), right=self._term(right))

    # Only automatic derivations have this step.

    def attempts(self, then: Any, by: Sequence[Any], ways: Sequence[Sequence[Any]], seconds: float) -> Deduction:
        """`have`, with each way's further facts in turn, and with every name closed and then open."""
        goals, reasons = self._conditions(then), []
        for way in ways:
            for is_open in (False, True):
                try:
                    support = replace(self._support([*by, *way]), opens_names=is_open, seconds=seconds)
                    return deduction.have(goals, replace(support, opens_loss=is_open))
                except Refused as reason:
                    reasons.append(reason)
                except Underived:
                    break
        raise Underived(f"{reasons[0]}." if reasons else "")


def _flat(items: Any) -> Iterator[Any]:
    if isinstance(items, list | tuple):
        for item in items:
            yield from _flat(item)
    else:
        yield items


def _substituted(names: Mapping[Term, Defined], values: Mapping[Term, Term]) -> Iterator[tuple[Term, Defined]]:
    for term, name in names.items():
        with suppress(Refused):
            if term.head not in VARIABLES:
                yield substitute(term, values), name
