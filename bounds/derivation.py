"""The steps in which a derivation is written. docs/derivations.md has the rule behind each.

A step only records what was asked for. `verify.derivations` finds the proof of each, and its kernel checks them.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from bounds.threads import cached_property


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """A step of a derivation, which stands for the fact that it gives. `place` is its file and line."""

    rule: str
    arguments: Mapping[str, Any]
    place: str = field(default_factory=lambda: _place())
    describer: ClassVar[Callable[["Step", tuple[Any, ...], bool], str] | None] = None
    """What finds the text of a step's fact, briefly or not. That takes the prover, so `verify.rules` supplies it."""

    def __getitem__(self, position: int | slice) -> "Step":
        """Some of the fact's conclusions, counted from 0."""
        return _step("part", fact=self, position=position)

    # Without this, Python would iterate by asking for ever more conclusions.
    __iter__ = None

    def __repr__(self) -> str:
        return Step.describer(self, (), True) if Step.describer else quoted(self)

    def __str__(self) -> str:
        return self.describe()

    def describe(self, *claims: Any) -> str:
        """The fact as `print` shows it, or why it cannot be shown. `claims` are those of your own that it cites."""
        return Step.describer(self, claims, False) if Step.describer else quoted(self)

    def at(self, **values: Any) -> "Step":
        """The fact with values for its variables, for constants such as rho, for the weights w or the sample i."""
        return _step("at", fact=self, values=values)

    def using(self, *by: Any, hide: Sequence[Any] = ()) -> "Step":
        """The fact without those of its conditions that `by` gives, as `have` would show them. The others are left."""
        return _step("using", fact=self, by=by, hide=hide)

    def mean(self) -> "Step":
        """The mean of an inequality over the samples."""
        return _step("mean", fact=self)

    def neuron_mean(self) -> "Step":
        """The mean of an inequality over the neurons."""
        return _step("neuron_mean", fact=self)

    def term(self) -> "Step":
        """From 0 ≤ e at each sample, that e ≤ n·mean e."""
        return _step("term", fact=self)

    def every(self) -> "Step":
        """From a fact about any one sample, that it holds at every sample."""
        return _step("every", fact=self)

    def later(self) -> "Step":
        """The fact one step later, conditions included."""
        return _step("later", fact=self)


@dataclass(frozen=True, eq=False)
class AuxiliaryLemma:
    """An auxiliary fact with a derivation of its own, which is written out only when it is needed."""

    title: str
    write: Callable[[], Step]

    @property
    def name(self) -> str:
        return f"{Path(self.write.__code__.co_filename).stem}/{self.write.__name__}"

    @cached_property
    def derivation(self) -> Step:
        return self.write()


Derivation = Step | Callable[[], Step]
"""The last step of a derivation, or a function that returns it."""


def lemma(title: str) -> Callable[[Callable[[], Step]], Step]:
    """A decorator that makes an auxiliary lemma of a function that returns a step. Reports show its proof once."""
    return lambda write: _step("lemma", lemma=AuxiliaryLemma(title, write))


def cite(claim_id: str) -> Step:
    """A claim's conclusions, under those of its premises that its derivation needs, or a built-in auxiliary lemma."""
    return _step("cite", claim_id=claim_id)


def have(then: Any, *by: Any, hide: Sequence[Any] = ()) -> Step:
    """An inequality, or a list of them, by arithmetic from `by`.

    In `by`, a step is cited, a condition is assumed, and an assumption gives what it says. A named quantity is opened
    to its definition, and `loss` opens ℓ and σ. Each expression in `hide` is taken as one unknown.
    """
    return _step("have", then=then, by=by, hide=hide)


def conclude(*by: Any, hide: Sequence[Any] = ()) -> Step:
    """`have`, for the conclusions of the claim that is being derived."""
    return _step("conclude", by=by, hide=hide)


def assume(condition: Any) -> Step:
    """A condition, under itself."""
    return _step("assume", condition=condition)


def holds(premise: Any) -> Step:
    """What an assumption says, or what a premise about every sample says of one."""
    return _step("holds", premise=premise)


def establish(assumption: Any, fact: Step, **constants: Any) -> Step:
    """An assumption with these constants, from a fact that gives what it says."""
    return _step("establish", assumption=assumption, fact=fact, constants=constants)


def definition(name: str) -> Step:
    """One of the defining equations: "stepsize", "gradient", "network" or "neuron's gradient"."""
    return _step("definition", name=name)


def gradient_along(vector: Any) -> Step:
    """⟨∇L, V⟩ = −mean σ_i y_i ⟨∇f_i, V⟩, the definition of the gradient."""
    return definition("gradient").at(u=vector)


def blocks(left: Any, right: Any) -> Step:
    """⟨U, V⟩ = m·mean ⟨U_j, V_j⟩ in a two-layer network, with the blocks of ∇f_i and w̄* written out."""
    return _step("blocks", left=left, right=right)


def cauchy(left: Any, right: Any) -> Step:
    """|⟨U, V⟩| ≤ ‖U‖‖V‖."""
    return _step("cauchy", left=left, right=right)


def square(vector: Any) -> Step:
    """‖V‖² = ⟨V, V⟩ and 0 ≤ ⟨V, V⟩, with the inner product multiplied out."""
    return _step("square", vector=vector)


def least(quantity: Any) -> Step:
    """min e ≤ e at each sample."""
    return _step("least", quantity=quantity)


def attained(quantity: Any) -> Step:
    """min e = e at the sample `worst(e)`."""
    return _step("attained", quantity=quantity)


def two_samples(quantity: Any) -> Step:
    """mean e = (e₁ + e₂)/2, if n = 2."""
    return _step("two_samples", quantity=quantity)


def at_origin(quantity: Any) -> Step:
    """e equals its value at the weights 0, if r = 0."""
    return _step("at_origin", quantity=quantity)


def falls(quantity: Any, variable: Any, low: Any, high: Any, *by: Any) -> Step:
    """e is no larger at `high` than at `low`, since `by` shows its derivative to be at most 0 between them."""
    return _step("falls", quantity=quantity, variable=variable, low=low, high=high, by=by)


def cases(condition: Any, yes: Step, no: Step) -> Step:
    """What follows both from a condition and from its negation."""
    return _step("cases", condition=condition, yes=yes, no=no)


def induct(
    then: Any, *by: Any, base: Sequence[Any] = (), since: Any = None, during: Any = None, hide: Sequence[Any] = ()
) -> Step:
    """An inequality at every step: `base` shows it at the start, and `by` carries it over one step.

    With `since`, the start is the first step that meets that condition. With `during`, the step may assume that
    condition, and the result holds while it has held at every earlier step.
    """
    return _step("induct", then=then, by=by, base=base, since=since, during=during, hide=hide)


def reaches(condition: Any) -> Step:
    """`reached(P)`, if P holds now."""
    return _step("reaches", condition=condition)


def unreached(condition: Any) -> Step:
    """`always(not P)` and not P, if P has not been reached."""
    return _step("unreached", condition=condition)


def quoted(item: object) -> str:
    """Something as an error message names it. A step goes by its place, since its `repr` would have it proved."""
    if isinstance(item, list | tuple) and any(isinstance(each, Step) for each in item):
        return f"[{', '.join(map(quoted, item))}]"
    return f"the step at {item.place}" if isinstance(item, Step) else f"{item!r:.60}"


def last_step(derivation: Derivation) -> Step:
    return derivation() if callable(derivation) else derivation


@lru_cache(maxsize=256)
def cited_claims(derivation: Derivation) -> tuple[str, ...]:
    """The ids that a derivation gives to `cite`, itself or in its auxiliary lemmas."""
    seen: set[Step] = set()

    def visit(item: object) -> Iterator[str]:
        if isinstance(item, list | tuple):
            for each in item:
                yield from visit(each)
        elif isinstance(item, AuxiliaryLemma):
            yield from visit(item.derivation)
        elif isinstance(item, Step) and item not in seen:
            seen.add(item)
            yield from [item.arguments["claim_id"]] if item.rule == "cite" else visit([*item.arguments.values()])

    return tuple(dict.fromkeys(visit(last_step(derivation))))


def _step(rule: str, **arguments: Any) -> Step:
    return Step(rule, arguments)


def _place() -> str:
    """The file and line from which this module was called."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else ""
