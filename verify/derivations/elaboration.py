"""From the steps of a derivation to applications of the kernel's rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy

from bounds.claim import Assumption, Claim, Premise
from bounds.derivation import AuxiliaryLemma, Step
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.quantity import Defined
from bounds.symbols.unevaluated import without_floats
from bounds.text import counted, listed
from verify.derivations import deduction
from verify.derivations.deduction import Deduction, Support, apply, names_in
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, substitute
from verify.derivations.kernel.reading import at_every_sample, is_known, read, read_body, read_premise, read_sample
from verify.derivations.kernel.terms import INDEX, VARIABLES, ZERO, Refused, Tree, conjuncts, needs, require, subterms


class Underived(Exception):
    """Raised when a derivation fails. The message is a sentence that says where and why."""


class Elaboration:
    """The turning of one derivation into deductions.

    A step is taken by the method of its rule's name. One without a method is just the kernel's rule of that name.
    `cite` gives the fact of a claim, by its id, or of an auxiliary lemma.
    """

    def __init__(self, cite: Callable[[str | AuxiliaryLemma], Deduction], claim: Claim | None = None) -> None:
        self._cite, self._claim = cite, claim
        self._done: dict[Step, Deduction] = {}
        self.names: dict[Tree, Defined] = {}
        """The named quantities that the steps so far have mentioned."""

    def deduce(self, step: Any) -> Deduction:
        if not isinstance(step, Step):
            raise Refused(f"a step is needed, such as have(...), not {step!r:.60}")
        if step not in self._done:
            method = getattr(self, step.rule, None)
            try:
                found = method(**step.arguments) if method else self._by_rule(step)
            except Refused as reason:
                raise Underived(f"The step at {step.place} fails: {reason}.") from None
            self.names |= found.names
            self._done[step] = found
        return self._done[step]

    def _by_rule(self, step: Step) -> Deduction:
        arguments = {
            name: self.deduce(value) if name in ("fact", "yes", "no") else self._term(value)
            for name, value in step.arguments.items()
        }
        return apply(step.rule, **arguments)

    # What steps take

    def _term(self, written: Any) -> Tree:
        try:
            expr = without_floats(sympy.sympify(written, strict=True))
        except sympy.SympifyError:
            raise Refused(f"{written!r:.60} is no formula") from None
        require(not isinstance(expr, sympy.logic.boolalg.BooleanAtom), f"sympy has reduced a condition to {expr}")
        self.names |= names_in(expr)
        return read(expr)

    def _conditions(self, written: Any) -> tuple[Tree, ...]:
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

    def lemma(self, lemma: AuxiliaryLemma) -> Deduction:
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

    def _value(self, variable: Tree, written: Any) -> Tree:
        is_numbered = variable == INDEX and type(written) is int
        return read_sample(sympy.Integer(written)) if is_numbered else self._term(written)

    # Calculus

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


def _flat(items: Any) -> Iterator[Any]:
    if isinstance(items, list | tuple):
        for item in items:
            yield from _flat(item)
    else:
        yield items


def _substituted(names: Mapping[Tree, Defined], values: Mapping[Tree, Tree]) -> Iterator[tuple[Tree, Defined]]:
    for term, name in names.items():
        with suppress(Refused):
            if term.head not in VARIABLES:
                yield substitute(term, values), name
