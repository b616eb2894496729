"""The checked steps of a derivation as numbered lines, with cases and inductions nested.

A step that only selects from a fact, gives it values or shows its conditions shares a line with the fact it cites.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS
from verify.derivations.kernel.rules import Inference, Part, Sequent, holds
from verify.derivations.kernel.terms import Tree, conjuncts, negation
from verify.derivations.notation import Notation
from verify.prover.exposition import in_a_list
from verify.results.argument import ArgumentLine, Reference, Words

_REASONS = {
    "assume": "a premise",
    "mean": "the mean over the samples of ",
    "neuron_mean": "the mean over the neurons of ",
    "term": "one term is at most the sum, by ",
    "every": "the sample is any in ",
    "each": "it holds at every sample",
    "least": "the minimum is a lower bound",
    "attained": "the minimum is attained",
    "two_samples": "the mean of two",
    "square": "the square, multiplied out",
    "cauchy": "Cauchy–Schwarz",
    "at_origin": "the weights are 0",
    "falls": "integrating the derivative in ",
    "later": "one step on from ",
    "reaches": "it holds now",
    "unreached": "it has not held yet",
    "blocks": "neuron by neuron",
    "establish": "what the assumption says is ",
    "cases": "by cases",
    "induct": "by induction over the steps",
    "induct_since": "by induction over the steps",
}
_DEFINITIONS = {
    "stepsize": "the definition of η",
    "gradient": "the definition of the gradient",
    "network": "the definition of the network",
    "neuron's gradient": "the definition of a neuron's gradient",
}


class _Branch(NamedTuple):
    """A case, a base or an inductive step: its heading, what it may assume, and the position of its last step."""

    heading: Words
    assumed: tuple[Tree, ...]
    last: int
    hypotheses: tuple[Tree, ...] = ()
    """What an inductive step assumes of step t."""


class Narration:
    """One part of a certificate as lines. `auxiliary` names those of the cited lemmas that are no claims."""

    def __init__(self, part: Part, notation: Notation, auxiliary: Set[str]) -> None:
        self._steps, self._notation, self._auxiliary = _without_selections(part.steps), notation, auxiliary
        reached = _reached(self._steps)
        self._uses = Counter(position for user in reached for position in _cited(self._steps[user]))
        self._numbers: dict[int, int] = {}
        self._hypotheses: set[Tree] = set()

    def lines(self) -> tuple[ArgumentLine, ...]:
        return tuple(self._lines(len(self._steps) - 1, set(self._steps[-1].fact.given)))

    def statement(self, fact: Sequent, known: Set[Tree]) -> Words:
        """A fact, with those of its conditions that are not known where it stands."""
        unknown = fact.given - known - _included([*fact.given, *known])
        given = sorted(unknown, key=lambda condition: (condition.head != "holds", condition))
        then = self._conditions([P for P in fact.then if P not in _included(fact.given)] or fact.then)
        return ("If ", *self._conditions(given), ", then ", *then) if given else then

    def _lines(self, position: int, known: set[Tree]) -> Iterator[ArgumentLine]:
        """The lines that a step needs and that have not been told, then its own. What they show becomes known."""
        if position in self._numbers:
            return
        step, branches = self._steps[position], self._branches(position)
        nested = [self._only_under(position, branch.last) for branch in branches]
        for other in self._references(position):
            shared = sorted(self._under(other).difference(*nested)) if branches else [other]
            for earlier in shared:
                yield from self._lines(earlier, known)
        number = self._numbers[position] = len(self._numbers) + 1
        inner = tuple(self._nested(branch, known) for branch in branches)
        yield ArgumentLine(number, self.statement(step.fact, known), self._reason(position, known), inner)
        known.update(step.fact.then if step.fact.given <= known else ())

    def _nested(self, branch: _Branch, known: set[Tree]) -> ArgumentLine:
        outer, self._hypotheses = self._hypotheses, set(branch.hypotheses)
        if branch.last in self._numbers or self._is_assumed(branch.last):
            line = ArgumentLine(None, branch.heading, self._pointer(branch.last))
        else:
            assumed = conjuncts(*branch.assumed, *branch.hypotheses)
            line = ArgumentLine(None, branch.heading, inner=tuple(self._lines(branch.last, known.union(assumed))))
        self._hypotheses = outer
        return line

    def _branches(self, position: int) -> list[_Branch]:
        if (source := self._shares_line(position)) is not None:
            return self._branches(source)
        rule, arguments, _ = self._steps[position]
        if rule == "cases":
            sides = ((arguments["condition"], arguments["yes"]), (negation(arguments["condition"]), arguments["no"]))
            return [_Branch(("Case ", *self._conditions([P]), ":"), (P,), last) for P, last in sides]
        if rule not in ("induct", "induct_since"):
            return []
        since, during = [arguments["since"]] if "since" in arguments else [], arguments.get("during", ())
        start = ("At the first step with ", *self._conditions(since), ":") if since else ("At step 0:",)
        meanwhile = (", and ", *self._conditions(during)) if during else ()
        onward = ("Suppose that it holds at step t", *meanwhile, ". Then at step t + 1:")
        return [
            _Branch(start, tuple(since), arguments["base"]),
            _Branch(onward, during, arguments["step"], arguments["then"]),
        ]

    # Which steps have lines

    def _is_assumed(self, position: int) -> bool:
        """Whether a step only repeats conditions, or takes from an assumption one that it includes."""
        step = self._steps[position]
        if step.fact.then and _included(step.fact.given).issuperset(step.fact.then):
            return True
        return step.rule == "assume" or (step.rule == "gather" and all(map(self._is_assumed, _cited(step))))

    def _shares_line(self, position: int) -> int | None:
        """The step whose reason this step's line takes over."""
        step = self._steps[position]
        if (source := _reworked(step)) is None or self._is_assumed(source):
            return None
        earlier = self._steps[source]
        is_quoted = earlier.rule in ("cite", "holds", "definition") or (step.rule != "instance" and not _cited(earlier))
        is_passing = self._uses[source] == 1 and (step.rule == "cut" or _reworked(earlier) is not None)
        return source if (is_quoted and earlier.rule != "arithmetic") or is_passing else None

    def _references(self, position: int) -> list[int]:
        """The steps to whose lines this step's line points. The conditions that a cut shows come first."""
        source, cited = self._shares_line(position), _cited(self._steps[position])
        cited = cited[::-1] if self._steps[position].rule == "cut" else cited
        pointed = (p for each in cited for p in (self._references(each) if each == source else [each]))
        return [each for each in pointed if not self._is_assumed(each)]

    def _under(self, position: int, without: tuple[int, int] | None = None) -> set[int]:
        """A step and all to which its line leads, if need be without one pointer."""
        found, waiting = {position}, [position]
        while waiting:
            user = waiting.pop()
            new = {each for each in self._references(user) if (user, each) != without} - found
            found |= new
            waiting += new
        return found

    def _only_under(self, position: int, last: int) -> set[int]:
        return self._under(last) - self._under(len(self._steps) - 1, without=(position, last))

    # Words

    def _reason(self, position: int, known: Set[Tree]) -> Words:
        step = self._steps[position]
        rule, arguments, cited = step.rule, step.arguments, _cited(step)
        source = self._shares_line(position)
        origin = () if not cited else self._pointer(cited[0]) if source is None else self._reason(source, known)
        match rule:
            case "cite":
                return (Reference("lemma" if arguments["lemma"] in self._auxiliary else "claim", arguments["lemma"]),)
            case "holds":
                return (f"assumption {arguments['name']}",)
            case "definition":
                return (_DEFINITIONS[arguments["name"]],)
            case "instance":
                pairs = zip(arguments["variables"], arguments["values"], strict=True)
                return (*origin, " at ", *in_a_list((self._notation.equation(*pair),) for pair in pairs))
            case "cut":
                shown = [each for each in cited[1:] if not self._is_assumed(each)]
                return (*origin, ", with ", *self._pointers(shown)) if shown else origin
            case "gather":
                return origin if len(cited) == 1 else self._pointers(cited)
            case "arithmetic":
                # The line itself begins with the conditions that are not known where it stands.
                stated = [p for p in cited if self._is_assumed(p) and not self._steps[p].fact.given <= known]
                others = [p for p in cited if p not in stated]
                return ("arithmetic", *((" from ", *self._pointers(others)) if others else ()))
        return (_REASONS[rule], *(() if self._branches(position) else origin))

    def _pointer(self, position: int) -> Words:
        if not self._is_assumed(position):
            return (Reference("step", str(self._numbers[position])),)
        then = self._steps[position].fact.then
        return ("the hypothesis at step t",) if then and set(then) <= self._hypotheses else self._conditions(then)

    def _pointers(self, positions: Iterable[int]) -> Words:
        in_order = sorted(set(positions), key=lambda each: self._numbers.get(each, len(self._steps) + each))
        return in_a_list(map(self._pointer, in_order))

    def _conditions(self, conditions: Iterable[Tree]) -> Words:
        return in_a_list(map(self._notation.condition, conditions))


def _without_selections(steps: Sequence[Inference]) -> list[Inference]:
    """The steps, with each pointer to some conclusions of an argued step made a pointer to that step."""
    whole: dict[int, int] = {}

    def redirected(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(redirected, value))
        return whole.get(value, value) if isinstance(value, int) else value

    found: list[Inference] = []
    for position, step in enumerate(steps):
        found.append(step._replace(arguments={name: redirected(value) for name, value in step.arguments.items()}))
        source = _reworked(found[-1])
        if step.rule == "gather" and source is not None and _cited(steps[source]):
            whole[position] = source
    return found


def _reached(steps: Sequence[Inference]) -> set[int]:
    """The positions of the last step and of all that it rests on."""
    reached = {len(steps) - 1}
    for position in reversed(range(len(steps))):
        reached.update(_cited(steps[position]) if position in reached else ())
    return reached


def _included(conditions: Iterable[Tree]) -> set[Tree]:
    """The assumptions that those among the conditions include, as 2A includes that the network has two layers."""
    bodies = (holds(P.label).then for P in conditions if P.head == "holds" and P.label in KNOWN_ASSUMPTIONS)
    found = {P for body in bodies for P in body if P.head == "holds" and not P.args}
    return found | _included(found) if found else found


def _cited(step: Inference) -> list[int]:
    """The positions of the steps that a step cites. That of a reworked fact is first."""
    values = (item for value in step.arguments.values() for item in (value if isinstance(value, tuple) else [value]))
    return [value for value in values if isinstance(value, int)]


def _reworked(step: Inference) -> int | None:
    """The position of the one fact that a step selects from, gives values or shows the conditions of."""
    is_reworking = step.rule in ("instance", "cut") or (step.rule == "gather" and len(_cited(step)) == 1)
    return _cited(step)[0] if is_reworking else None
