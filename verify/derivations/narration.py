"""The checked steps of a derivation as numbered lines, with cases and inductions nested.

A step that only selects from a fact, gives it values or shows its conditions shares a line with the fact it cites. One
that says nothing, or only what a line before it has said, has none.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from sympy import Or

from bounds.descent.definitions import BLOCKS
from verify.derivations.kernel.arithmetic import in_real_variables, unknown
from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS, read
from verify.derivations.kernel.rules import Inference, Part, Sequent, arithmetic, holds
from verify.derivations.kernel.terms import (
    MOVING,
    VARIABLES,
    ZERO,
    Refused,
    Sort,
    Tree,
    conjuncts,
    needs,
    negation,
    subterms,
)
from verify.derivations.notation import Notation, is_reflexive
from verify.prover.certificate import read_step
from verify.prover.exposition import if_possible, in_a_list, unfolded
from verify.prover.kernel.rules import Combine, Linear, Rule, Solve
from verify.results.argument import Argument, ArgumentLine, Reference, Words

_REASONS = {
    "assume": "a premise",
    "mean": "averaging {cited} over the samples",
    "neuron_mean": "averaging {cited} over the neurons",
    "term": "one term is at most the sum over the samples, since none is negative by {cited}",
    "every": "{cited} holds whichever sample is taken",
    "each": "what holds at every sample holds at sample i",
    "least": "a minimum over the samples is at most each term",
    "attained": "some sample attains the minimum",
    "two_samples": "writing out the mean over two samples",
    "square": "expanding the squared norm of {vector}",
    "cauchy": "Cauchy–Schwarz",
    "at_origin": "the weights are 0 where their norm is 0",
    "falls": "{quantity} does not rise as {variable} goes from {low} to {high}, since {cited} bounds its derivative",
    "later": "{cited} one step later",
    "reaches": "step t itself meets the condition",
    "unreached": "no step so far has met the opposite condition",
    "blocks": "writing the inner product of {left} and {right} neuron by neuron",
    "establish": "{cited} is what the assumption asks for",
    "cases": "by the two cases below",
    "induct": "by induction over the steps",
    "induct_since": "by induction over the steps",
}
"""The reason for a step by its rule, with places for the line that it cites and for its arguments."""

_DEFINITIONS = {
    "stepsize": "the definition of η",
    "gradient": "the chain rule for ∇L",
    "network": "the definition of the network",
    "neuron's gradient": "the chain rule for neuron j's part of ∇L",
}
_SUMS = Combine | Linear
_ABSURD = Tree("lt", ZERO, ZERO)

_Known = dict[Tree, int | None]
"""What holds at some place of a proof, with the position of the step that has shown it, unless it is assumed."""


class _Branch(NamedTuple):
    """A case, a base or an inductive step: its heading, what it may assume, and the position of its last step."""

    heading: Words
    assumed: tuple[Tree, ...]
    last: int
    hypotheses: tuple[Tree, ...] | None = None
    """What a part of an induction assumes of step t. A case has None."""


def stated(fact: Sequent, notation: Notation, known: Set[Tree] = frozenset()) -> Words:
    """A fact, with those of its conditions that are not `known` where it stands."""
    given = sorted(_open(fact, known), key=lambda condition: (condition.head != "holds", condition))
    new = [P for P in fact.then if P not in _included(fact.given) and not is_reflexive(notation.expr(P, True))]
    then = _listed(notation, new or fact.then, is_shown=bool(new))
    if fact.then == (_ABSURD,):
        then = ("there is a contradiction" if given else "A contradiction",)
    return ("If ", *_listed(notation, given), ", then ", *then) if given else then


class Narration:
    """One part of a certificate as lines. `titles` has those of the cited lemmas that are no claims.

    If it `unfolds`, a step of arithmetic comes with the prover's argument, unless its reason says all.
    """

    def __init__(self, part: Part, notation: Notation, titles: Mapping[str, str], unfolds: bool) -> None:
        self._steps, self._notation, self._titles = _without_selections(part.steps), notation, titles
        self._symbols = notation.symbols(part.terms)
        self._unfolds, reached = unfolds, _reached(self._steps)
        self._uses = Counter(position for user in reached for position in _cited(self._steps[user]))
        turned = (each.arguments.get(name) for each in self._steps for name in ("fact", "slope"))
        self._essential = {*turned, len(self._steps) - 1}
        """The steps that need a line whatever they say: the last, and those that a rule turns into another."""
        self._numbers: dict[int, int] = {}
        self._counter = count(1)
        self._granted: dict[int, Set[Tree]] = {}
        """The conditions that a step's line leaves unsaid, since they are known there."""
        self._hypotheses: set[Tree] = set()

    def lines(self) -> tuple[ArgumentLine, ...]:
        return tuple(self._lines(len(self._steps) - 1, dict.fromkeys(self._steps[-1].fact.given)))

    def _lines(self, position: int, known: _Known) -> Iterator[ArgumentLine]:
        """The lines that a step needs and that have not been told, then its own. What they show becomes known."""
        if position in self._numbers or self._is_repeated(position, known):
            return
        fact, branches = self._steps[position].fact, self._branches(position)
        nested = [self._only_under(position, branch.last) for branch in branches]
        for other in self._references(position):
            shared = sorted(self._under(other).difference(*nested)) if branches else [other]
            for earlier in shared:
                yield from self._lines(earlier, known)
        if self._is_idle(position) or self._is_repeated(position, known):
            return
        number = self._numbers[position] = next(self._counter)
        self._granted[position] = fact.given - _open(fact, known.keys())
        inner = tuple(self._nested(branch, known) for branch in branches)
        says, reason = stated(fact, self._notation, known.keys()), self._reason(position, known)
        shown = self._conditions_shown(position, known)
        yield ArgumentLine(number, says, (*reason, *shown), inner, self._unfolded(self._chain(position)[-1]))
        known |= {P: position for P in fact.then if P not in known and fact.given <= known.keys()}

    def _nested(self, branch: _Branch, known: _Known) -> ArgumentLine:
        outer, last, assumed = self._hypotheses, self._steps[branch.last].fact, conjuncts(*branch.assumed)
        if branch.hypotheses is not None:
            # An induction speaks of other steps, where a line that needs something of the present one says nothing.
            needed = {P: self._steps[p].fact.given - last.given for P, p in known.items() if p is not None}
            known = known | {P: None for P, more in needed.items() if any(each.depends & MOVING for each in more)}
            self._hypotheses = set(branch.hypotheses)
        is_told = branch.last in self._numbers or self._is_assumed(branch.last)
        inside = known | dict.fromkeys(conjuncts(*assumed, *self._hypotheses))
        lines = () if is_told else tuple(self._lines(branch.last, inside))
        if set(last.then) <= set(assumed):
            reason: Words = ("there is nothing to show",)
        elif set(last.then) <= set(branch.hypotheses or ()):
            reason = ("nothing in it has changed",)
        elif self._is_idle(branch.last):
            sides = in_a_list((self._notation.formula(P.args[0], is_shown=True),) for P in last.then)
            shown = self._pointers(self._references(branch.last))
            reason = ("both sides are ", *sides, *((", and have values by ", *shown) if shown else ()))
        else:
            is_own = self._numbers.get(branch.last) in [line.number for line in lines]
            reason = () if is_own else ("by ", *self._pointers([branch.last]))
        self._hypotheses = outer
        return ArgumentLine(None, branch.heading, reason, lines)

    def _branches(self, position: int) -> list[_Branch]:
        if (source := self._shares_line(position)) is not None:
            return self._branches(source)
        rule, arguments, _ = self._steps[position]
        if rule == "cases":
            sides = ((arguments["condition"], arguments["yes"]), (negation(arguments["condition"]), arguments["no"]))
            return [self._case(*side) for side in sides]
        if rule not in ("induct", "induct_since"):
            return []
        since, during = [arguments["since"]] if "since" in arguments else [], arguments.get("during", ())
        before = {Tree("always", negation(P)) for P in since} & self._steps[arguments["base"]].fact.given
        when = ("At the first step with ", *self._conditions(since)) if since else ("At step 0",)
        start = (*when, *((", so that ", *self._conditions(before)) if before else ()), ":")
        meanwhile = (", and ", *self._conditions(during)) if during else ()
        onward = ("Suppose that it holds at step t", *meanwhile, ". Then at step t + 1:")
        return [
            _Branch(start, (*since, *before), arguments["base"], ()),
            _Branch(onward, during, arguments["step"], arguments["then"]),
        ]

    def _case(self, condition: Tree, last: int) -> _Branch:
        """A case. If the kernel finds that what its last step cites is contradictory, that step is made to say so."""
        chain = self._chain(last)
        if last not in self._numbers and self._uses[last] == 1 and (absurd := self._contradiction(chain[-1])):
            self._steps[chain[-1]] = absurd
            self._steps[last] = self._steps[last]._replace(fact=Sequent(self._steps[last].fact.given, (_ABSURD,)))
        is_refuted = not {_ABSURD, negation(condition)}.isdisjoint(self._steps[last].fact.then)
        ending = ", which leads to a contradiction:" if is_refuted else ":"
        return _Branch(("Case ", *self._conditions([condition]), ending), (condition,), last)

    def _contradiction(self, position: int) -> Inference | None:
        rule, arguments, fact = self._steps[position]
        if rule != "arithmetic" or fact.then == (_ABSURD,):
            return None
        for proof in (arguments["proof"][:length] for length in (0, 1, None)):
            with suppress(Refused):
                shown = arithmetic((_ABSURD,), arguments["facts"], arguments["atoms"], tuple(map(read_step, proof)))
                return Inference(rule, {**arguments, "then": shown.then, "proof": proof}, shown)
        return None

    # Which steps have lines

    def _is_idle(self, position: int) -> bool:
        """Whether a step needs no line, since it says only that some terms equal themselves."""
        rule, _, fact = self._steps[position]
        is_passing = rule == "arithmetic" and position not in self._essential
        return is_passing and all(is_reflexive(self._notation.expr(P, is_shown=True)) for P in fact.then)

    def _is_repeated(self, position: int, known: _Known) -> bool:
        """Whether one line has said all that a step before the last says. The step then takes its number."""

        def written(P: Tree) -> object:
            return P if P.head == "holds" else self._notation.expr(P)

        fact, said = self._steps[position].fact, {written(P): source for P, source in known.items()}
        source, *others = {said.get(written(P)) for P in fact.then} or {None}
        if source is None or others or position == len(self._steps) - 1:
            return False
        self._numbers[position], self._granted[position] = self._numbers[source], fact.given
        known |= {P: source for P in fact.then if P not in known}
        return True

    def _chain(self, position: int) -> list[int]:
        """The steps that share a line, from the one whose fact it states to the one whose reason it gives."""
        source = self._shares_line(position)
        return [position] if source is None else [position, *self._chain(source)]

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
        step, source = self._steps[position], self._shares_line(position)
        if self._is_idle(position) and not any(map(needs, step.fact.then)):
            return []
        cited = _cited(step)[::-1] if step.rule == "cut" else _cited(step)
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

    def _reason(self, position: int, known: _Known) -> Words:
        step = self._steps[position]
        rule, arguments, cited = step.rule, step.arguments, _cited(step)
        source = self._shares_line(position)
        origin = self._pointers(cited[:1]) if source is None else self._reason(source, known)
        match rule:
            case "cite" if (name := arguments["lemma"]) in self._titles:
                return (Reference("lemma", name, self._titles[name]),)
            case "cite":
                return (Reference("claim", arguments["lemma"]),)
            case "holds":
                return self._conditions(step.fact.given)
            case "definition":
                return (_DEFINITIONS[arguments["name"]],)
            case "instance":
                # A definition is nowhere written with its own variables, and the line shows their values.
                hidden = VARIABLES if self._steps[self._chain(position)[-1]].rule == "definition" else ()
                pairs = zip(arguments["variables"], arguments["values"], strict=True)
                values = in_a_list((self._notation.equation(x, value),) for x, value in pairs if x.head not in hidden)
                return (*origin, " at ", *values) if values else origin
            case "cut":
                return origin
            case "gather":
                return origin if len(cited) == 1 else (*self._pointers(cited, known), " together")
            case "arithmetic":
                return self._arithmetic(step, known)
        words, *rest = re.split(r"\{(\w+)\}", _REASONS[rule])
        reason: Words = (words,)
        for place, words in zip(rest[::2], rest[1::2], strict=True):
            reason += (*(origin if place == "cited" else [self._notation.formula(arguments[place])]), words)
        return (*reason, *self._blocks(step))

    def _arithmetic(self, step: Inference, known: _Known) -> Words:
        # The line itself begins with the conditions that are not known where it stands.
        cited = [p for p in _cited(step) if not self._is_assumed(p) or self._steps[p].fact.given <= known.keys()]
        lines, moves = self._pointers(cited, known), {type(rule) for rule in _proof(step)}
        if not _is_routine(step):
            what = ("arithmetic from ", *lines) if lines else ("arithmetic",)
        elif len(cited) > 1 and len(step.fact.then) == 1 and moves and Solve not in moves:
            what = ("adding multiples of ", *lines)
        else:
            what = ("algebra from ", *lines) if lines else ("algebra and the signs of the terms",)
        # A routine step mostly carries a shared name along, whereas the prover's argument shows it written out.
        facts = [each.then for each in (step.fact, *step.arguments["facts"])]
        names = self._notation.opened(facts, step.arguments["atoms"], shared=not _is_routine(step))
        opening = ", with the definitions of " if len(names) > 1 else ", with the definition of "
        return (*what, opening, *in_a_list((name,) for name in names)) if names else what

    def _unfolded(self, position: int) -> Argument | None:
        step = self._steps[position]
        if not self._unfolds or step.rule != "arithmetic" or _is_routine(step):
            return None
        atoms, write = step.arguments["atoms"], self._notation
        _, premises, conclusions = in_real_variables(_given(step), conjuncts(*step.arguments["then"]), atoms)
        meanings = {
            unknown(k) > 0 if atom.sort is Sort.TRUTH else unknown(k): write.use(write.expr(atom))
            for k, atom in enumerate(atoms)
        }
        return if_possible(lambda: unfolded(premises, conclusions, _proof(step), meanings, self._symbols))

    def _blocks(self, step: Inference) -> Words:
        """Neuron j's part of those vectors in an inner product whose parts the definitions give."""
        heads = {term.head for term in subterms(*step.arguments.values())} if step.rule == "blocks" else ()
        pairs = ((read(vector), read(part)) for vector, part in BLOCKS.items())
        parts = in_a_list((self._notation.equation(Tree("block", V), part),) for V, part in pairs if V.head in heads)
        return (", where ", *parts) if parts else ()

    def _conditions_shown(self, position: int, known: _Known) -> Words:
        """The lines that show the conditions of a step, unless the lines that it cites have used them already."""
        chain = self._chain(position)
        cuts = [p for each in chain if self._steps[each].rule == "cut" for p in self._steps[each].arguments["by"]]
        cited = [p for p in self._references(position) if p not in cuts]
        # Before an instance, the conditions speak of its variables.
        first = next((each for each in chain if self._steps[each].rule == "instance"), chain[-1])
        needed = self._steps[first].fact.given.difference(*(self._granted.get(p, ()) for p in cited))
        if self._steps[first].rule == "arithmetic":
            needed -= {P for P in _given(self._steps[first]) if P in known}
        shown = [p for p in cuts if not self._is_assumed(p) and needed.intersection(self._steps[p].fact.then)]
        shown += [source for P in needed if (source := known.get(P)) is not None]
        lines = self._pointers(p for p in shown if self._numbers.get(p) not in {self._numbers.get(q, 0) for q in cited})
        return (", given ", *lines) if lines else ()

    def _pointers(self, positions: Iterable[int], known: _Known | None = None) -> Words:
        """The lines of some steps, and then what those assume that have none, unless a `known` line shows it.

        For a step that says nothing, they are the lines by which its terms have values.
        """
        pointed = [p for each in positions for p in (self._references(each) if self._is_idle(each) else [each])]
        assumed = {P: (known or {}).get(P) for p in pointed if self._is_assumed(p) for P in self._steps[p].fact.then}
        lines = {self._numbers[p] for p in (*pointed, *assumed.values()) if p in self._numbers}
        others = [P for P, source in assumed.items() if source is None and P not in self._hypotheses]
        return in_a_list(
            [
                *((Reference("step", str(number)),) for number in sorted(lines)),
                *([("the hypothesis at step t",)] if self._hypotheses.intersection(assumed) else []),
                *(_phrase(self._notation, P, is_listed=len(lines) + len(assumed) > 1) for P in others),
            ]
        )

    def _conditions(self, conditions: Iterable[Tree]) -> Words:
        return _listed(self._notation, list(conditions))


def _listed(notation: Notation, conditions: Sequence[Tree], is_shown: bool = False) -> Words:
    return in_a_list(_phrase(notation, P, len(conditions) > 1, is_shown) for P in conditions)


def _phrase(notation: Notation, condition: Tree, is_listed: bool, is_shown: bool = False) -> Words:
    """A condition in a sentence. One that has an "or" needs brackets in a list."""
    words = notation.condition(condition, is_shown)
    return ("(", *words, ")") if is_listed and isinstance(notation.expr(condition, is_shown), Or) else words


def _open(fact: Sequent, known: Set[Tree]) -> Set[Tree]:
    """The conditions of a fact that are neither known, nor included in an assumption."""
    return fact.given - known - _included([*fact.given, *known])


def _given(step: Inference) -> tuple[Tree, ...]:
    """What a step of arithmetic was given."""
    return tuple(dict.fromkeys(P for fact in step.arguments["facts"] for P in fact.then))


def _proof(step: Inference) -> list[Rule]:
    return list(map(read_step, step.arguments["proof"]))


def _is_routine(step: Inference) -> bool:
    """Whether a step only solves equations and adds up facts, no more than it is given and each times one product."""
    proof = [rule for rule in _proof(step) if not isinstance(rule, Solve)]
    sums = [(rule.factor,) if isinstance(rule, Combine) else rule.factors for rule in proof if isinstance(rule, _SUMS)]
    is_short = len(sums) == len(proof) <= len(_given(step))
    return is_short and all(len(factor.parts) == 1 for factors in sums for factor in factors)


def _without_selections(steps: Sequence[Inference]) -> list[Inference]:
    """The steps, with each pointer to some conclusions of an argued step made a pointer to that step."""
    whole: dict[int, int] = {}

    def redirected(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(redirected, value))
        return whole.get(value, value) if isinstance(value, int) else value

    found: list[Inference] = []
    for position, step in enumerate(steps):
        arguments = {name: redirected(value) for name, value in step.arguments.items()}
        if step.rule == "arithmetic":  # The prover's steps are about just the conclusions that were selected.
            arguments["facts"] = tuple(steps[each].fact for each in step.arguments["by"])
        found.append(step._replace(arguments=arguments))
        source = _reworked(found[-1])
        is_argued = source is not None and (_cited(steps[source]) or steps[source].rule == "arithmetic")
        if step.rule == "gather" and source is not None and is_argued:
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
