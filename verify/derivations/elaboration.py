"""From the steps of a derivation to applications of the kernel's rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import sympy

from bounds.claim import Assumption, Claim, Kind, Premise
from bounds.derivation import AuxiliaryLemma, Step, quoted
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.quantity import Defined, with_variables
from bounds.symbols.unevaluated import without_floats
from bounds.text import counted, listed
from verify.derivations import deduction
from verify.derivations.deduction import SECONDS, Deduction, Support, apply, names_in, obstacle, own_names
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, substitute
from verify.derivations.kernel.reading import at_every_sample, is_known, read, read_body, read_premise, read_sample
from verify.derivations.kernel.terms import (
    INDEX,
    VARIABLES,
    ZERO,
    Refused,
    Tree,
    conjuncts,
    needs,
    negation,
    require,
    subterms,
)
from verify.derivations.notation import Notation
from verify.results.argument import plain

_PARTS = {"base": ("The base", "base"), "step": ("The inductive step", "by")}
"""What a message calls the facts that an induction takes, and the argument in which each is written."""


class Underived(Exception):
    """Raised when a derivation fails. The message is a sentence that says where and why."""


class Elaboration:
    """The turning of one derivation into deductions.

    A step is taken by the method of its rule's name. One without a method is just the kernel's rule of that name.
    `cite` gives the fact of a claim, by its id, or of an auxiliary lemma. A step of arithmetic may take `seconds`.
    """

    def __init__(
        self, cite: Callable[[str | AuxiliaryLemma], Deduction], claim: Claim | None = None, seconds: float = SECONDS
    ) -> None:
        self._cite, self._claim, self._seconds = cite, claim, seconds
        self._done: dict[Step, Deduction] = {}
        self._steps: list[Step] = []
        """The steps under way, with the innermost last."""
        self._left: dict[Step, dict[Tree, str]] = {}
        """The conditions that each `using` has left, and why."""
        self.names: dict[Tree, Defined] = {}
        """The named quantities that the steps so far have mentioned."""

    def deduce(self, step: Any) -> Deduction:
        if not isinstance(step, Step):
            raise Refused(f"a step is needed, such as have(...), not {quoted(step)}")
        if step not in self._done:
            method = getattr(self, step.rule, None)
            with self._taking(step):
                found = method(**step.arguments) if method else self._by_rule(step)
            self.names |= found.names
            self._done[step] = found
        return self._done[step]

    def _by_rule(self, step: Step) -> Deduction:
        arguments = {
            name: self.deduce(value) if name == "fact" else self._term(value) for name, value in step.arguments.items()
        }
        return self._apply(step.rule, **arguments)

    def concluded(self, step: Step) -> Deduction:
        """`deduce`, for the `conclude` that is put after the last step of a derivation."""
        with self._taking(step):
            self._support(**step.arguments)
            with self._part("The last step at {}, which must give the claim's conclusions"):
                return self.conclude(**step.arguments)

    # Where and why a derivation fails

    @contextmanager
    def _taking(self, step: Step) -> Iterator[None]:
        self._steps.append(step)
        try:
            yield
        except Refused as reason:
            raise Underived(f"The step at {step.place} fails: {reason}.") from None
        finally:
            self._steps.pop()

    @contextmanager
    def _part(self, task: str, *conditions: Sequence[Tree]) -> Iterator[None]:
        """A part of a step. Its `task` is said if it fails, with the step's place and the conditions filled in."""
        try:
            yield
        except (Refused, Underived) as reason:
            said = task.format(self._steps[-1].place, *(self._spelled(*each) for each in conditions))
            why = f": {reason}." if isinstance(reason, Refused) else f". {reason}"
            raise Underived(f"{said}, fails{why}") from None

    def _apply(self, rule: str, **arguments: Any) -> Deduction:
        """`apply`, which names the condition for which a rule is refused."""
        try:
            return apply(rule, **arguments)
        except Refused as reason:
            if not (found := obstacle(rule, arguments)):
                raise
            (part, argument), condition = _PARTS.get(found[0], ("The fact", "")), found[1]
            origin = self.origin(condition, self._steps[-1], argument).removesuffix(".")
            raise Refused(f"{reason}. {part} has the condition {self._spelled(condition)}. {origin}") from None

    def origin(self, condition: Tree, step: Step, argument: str = "") -> str:
        """Sentences on where a condition of a step came from, if need be by way of one of its arguments."""
        cases = self._cases(step.arguments["condition"]) if step.rule == "cases" else {}
        for name in [argument] if argument else step.arguments:
            if name in cases and condition in conjuncts(cases[name]):
                continue
            for earlier in _flat(step.arguments[name]):
                if isinstance(earlier, Step) and condition in self._done[earlier].fact.given:
                    said = self.origin(condition, earlier)
                    if name in cases:
                        return f"{said} The case {self._spelled(cases[name])} at {step.place} does not assume it."
                    why = self._left.get(step, {}).get(condition)
                    return f"{said} `using` at {step.place} left it: {why}." if why else said
        if step.rule == "cite":
            return f"That comes from {step.arguments['claim_id']}, which is cited at {step.place}."
        return f"That comes from the {'lemma' if step.rule == 'lemma' else 'step'} at {step.place}."

    def _notation(self) -> Notation:
        return Notation(own_names(self.names))

    def _spelled(self, *conditions: Tree) -> str:
        return " and ".join(map(plain, map(self._notation().condition, conditions)))

    # What steps take

    def _meant(self, expr: sympy.Basic) -> Any:
        """A step's formula as its claim reads it. To one in real variables, n and η are variables like any other."""
        return with_variables(expr) if self._claim and self._claim.kind is Kind.REAL else expr

    def _term(self, written: Any) -> Tree:
        try:
            expr = self._meant(without_floats(sympy.sympify(written, strict=True)))
        except sympy.SympifyError:
            raise Refused(f"{quoted(written)} is no formula") from None
        require(not isinstance(expr, sympy.logic.boolalg.BooleanAtom), f"sympy has reduced a condition to {expr}")
        self.names |= names_in(expr)
        return read(expr)

    def _conditions(self, written: Any) -> tuple[Tree, ...]:
        return conjuncts(*map(self._term, _flat(written)))

    def _support(self, by: Sequence[Any], hide: Sequence[Any] = ()) -> Support:
        facts, opened, opens_loss = [], set(), False
        for item in _flat(by):
            if isinstance(item, Defined):
                opened.add(self._meant(item))
            elif item is loss or item is sigmoid:
                opens_loss = True
            elif isinstance(item, Step):
                facts.append(self.deduce(item))
            else:
                facts.append(self.holds(item) if isinstance(item, Assumption) else self.assume(item))
        hidden = frozenset(map(self._term, _flat(hide)))
        return Support(
            tuple(facts), frozenset(opened), opens_loss, hidden=hidden, names=self.names, seconds=self._seconds
        )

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
        found, self._left[self._steps[-1]] = deduction.using(self.deduce(fact), self._support(by, hide))
        return found

    def cases(self, condition: Any, **steps: Step) -> Deduction:
        cases, shown = self._cases(condition), {}
        for name, ordinal in (("yes", "first"), ("no", "second")):
            with self._part(f"The {ordinal} case at {{}}, in which {{}}", [cases[name]]):
                shown[name] = self.deduce(steps[name])
        if lacking := [P for P in shown["yes"].fact.then if P not in shown["no"].fact.then]:
            said, instead = self._spelled(*lacking), self._spelled(*shown["no"].fact.then)
            raise Refused(f"the two cases conclude different things: the first {said}, and the second {instead}")
        return self._apply("cases", condition=cases["yes"], **shown)

    def _cases(self, condition: Any) -> dict[str, Tree]:
        return {"yes": (term := self._term(condition)), "no": negation(term)}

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
        special = self._apply("instance", fact=general, variables=tuple(chosen), values=tuple(chosen.values()))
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
        with self._part("`falls` at {}, which must show {} of the derivative where {}", goals[:1], between.fact.then):
            slope = deduction.have(goals, self._support(by).citing(between))
        return self._apply("falls", quantity=e, variable=x, low=a, high=b, slope=slope)

    # Steps

    def induct(
        self, then: Any, by: Sequence[Any], base: Sequence[Any], since: Any, during: Any, hide: Sequence[Any]
    ) -> Deduction:
        require(since is None or during is None, "give since or during, not both")
        statement = self._conditions(then)
        start = None if since is None else at_every_sample(self._term(since))
        first = [at_start(P) if start is None else at_first(P, start) for P in statement]
        onward = partial(self._part, "The inductive step at {}, which must carry {} from t to t + 1", statement)
        with onward():
            carried = self._support(by, hide).citing(deduction.assume(*statement))
        task = "The base of the induction at {}, which must show {} at "
        task += "step 0" if start is None else "the first step with {}"
        with self._part(task, statement, [] if start is None else [start]):
            shown = {"then": statement, "base": deduction.have(first, self._support(base))}
        with onward():
            shown["step"] = deduction.have([later(P, start) for P in statement], carried)
        if start is not None:
            return self._apply("induct_since", since=start, **shown)
        return self._apply("induct", during=() if during is None else (at_every_sample(self._term(during)),), **shown)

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
        require(isinstance(assumption, Assumption), f"{quoted(assumption)} is no assumption")
        require(is_known(assumption), f"{assumption.name} is not built in, so no fact can establish it")
        usual = {constant.label: constant for constant in read_premise(assumption)[0].args}
        require(constants.keys() <= usual.keys(), f"the constants of {assumption.name} are {listed(usual) or 'none'}")
        values = {term: self._term(constants[name]) if name in constants else term for name, term in usual.items()}
        said = [substitute(P, values) for P in read_body(assumption) if P.head != "holds"]
        support = self._support([fact])
        with self._part("`establish` at {}, which must show what the assumption says, {}", said):
            shown = deduction.have(said, support)
        return self._apply("establish", name=assumption.name, constants=tuple(values.values()), fact=shown)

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
