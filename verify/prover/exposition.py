"""A checked proof in real variables, as an argument to be read.

Each line states a goal. Its reason gives the step taken on it, and the lines that prove what that step leaves. What
"algebra settles" is what the kernel finds evident: from exact algebra, and the signs of the parts.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from flint import arb

from bounds.claim import Claim
from bounds.text import in_full
from verify.prover.kernel import rules
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal
from verify.prover.kernel.integers import WholeNumbers
from verify.prover.kernel.intervals import BITS, MAX_BITS, Cell, Interval, constant_signs, precision
from verify.prover.kernel.rules import Checked, named_function
from verify.prover.kernel.terms import ONE, ZERO, Declined, Term, variable
from verify.prover.typesetting import Typesetter
from verify.results.result import Argument, Formula, Line, Reference, Words

_CLAIM = ("The claim holds on its whole domain.",)
_CONDITION = ("a condition of the step",)


class _Part(NamedTuple):
    """A subgoal of a step: what it is called, if anything, and whether it needs steps of its own."""

    name: Words
    is_open: bool


def argument(claim: Claim, steps: Sequence[Checked], cases: int, whole: WholeNumbers) -> Argument:
    """Every step of a proof, in order. `cases` counts the ways in which the claim could have failed."""
    if not steps:
        return Argument((Line(1, _CLAIM, ("by exact algebra and the signs of the parts",)),))
    write = Typesetter(claim.shown.parts)
    telling = _Telling(write, steps)
    notation = tuple(write(variable(k), "=", write.rounded(rounding)) for rounding, k in whole.roundings.items())
    return Argument(tuple(telling.chain()) if cases == 1 else (telling.cases(cases),), notation)


class _Telling:
    """The steps that are still to be told, which come depth first."""

    def __init__(self, write: Typesetter, steps: Sequence[Checked]) -> None:
        self.write, self.steps, self.numbers = write, deque(steps), count(1)

    def cases(self, total: int) -> Line:
        """The line for the whole claim, above the proof of each case that needs one."""
        number, roots = next(self.numbers), sum(step.depth == 0 for step in self.steps)
        chains = [tuple(self.chain()) for _ in range(roots)]
        settled = "algebra settles all but " if roots < total else "these are "
        reason = ("split it into cases; ", settled, *_listed((_pointer(chain[0].number),) for chain in chains))
        inner = (Line(None, (f"Case {i}.",), inner=chain) for i, chain in enumerate(chains, start=1))
        return Line(number, _CLAIM, reason, tuple(inner) if roots > 1 else chains[0])

    def chain(self) -> Iterator[Line]:
        """The proof of the next goal. It runs on while a step leaves one subgoal, and nests where it leaves more."""
        before, left = None, 1
        while left == 1:
            number, goal = next(self.numbers), self.steps[0].goal
            action, parts = self._take()
            names = [part.name for part in parts if part.is_open]
            left, given = len(names), _given(self.write, goal)
            opening = ("There, ",) if given and given == before else ("For ", *given, ": ") if given else ()
            chains = [tuple(self.chain()) for _ in names if left > 1]
            firsts = [chain[0].number for chain in chains] or [number + 1] * left
            inner = (Line(None, _heading(name), inner=chain) for name, chain in zip(names, chains, strict=False))
            says = (*opening, _wanted(self.write, goal))
            yield Line(number, says, (*action, *_outcome(parts, firsts)), tuple(inner))
            before = given

    def _take(self) -> tuple[Words, list[_Part]]:
        """The next step in words, and its subgoals. A run of squares is told as one step."""
        _, goal, rule = self.steps.popleft()
        parts = _parts(self.write, goal, rule)
        if not isinstance(rule, rules.Square):
            return _action(self.write, goal, rule), parts
        squares = [rule]
        while [p for p in parts if p.is_open] == parts[-1:] and isinstance(more := self.steps[0].rule, rules.Square):
            squares.append(more)
            parts = _parts(self.write, self.steps.popleft().goal, more)
        noun = "squares" if len(squares) > 1 else "square"
        return (f"take away the {noun} ", *_listed((self.write.square(s.weight, s.root),) for s in squares)), parts


def _parts(write: Typesetter, goal: Goal, rule: rules.Rule) -> list[_Part]:
    """A step's subgoals. The kernel puts the main ones last, in the order in which they are named here."""
    names: list[Words]
    match rule:
        case rules.Cover():
            return []
        case rules.Cases(term):
            names = [("the case ", _relation(write, fact)) for fact in (Fact(term, True), Fact(-term, False))]
        case rules.Whole(term):
            names = [("the case ", case) for case in _whole_cases(write, term)]
        case rules.Solve(_, x):
            lead, _, solutions = rule.solved(goal)
            cases = [write(variable(x), "=", value) for value, _ in solutions]
            cases = [write(lead, "≠", ZERO)] if len(cases) == 1 else cases
            names = [("the case ", case) for case in [write(lead, "=", ZERO)] * bool(lead.variables) + cases]
        case rules.Monotone(_, 0, _):
            names = [("the upper end",), ("the second derivative",)]
        case rules.Monotone():
            names = [("the end",), ("the derivative",)]
        case rules.Circle():
            names = [("the case of no such tangent",), ("the other case",)]
        case _:
            names = [()]
    subgoals = rule.apply(goal)
    names[:0] = [_CONDITION] * (len(subgoals) - len(names))
    return [_Part(name, subgoal is not None) for name, subgoal in zip(names, subgoals, strict=True)]


def _outcome(parts: list[_Part], firsts: Sequence[int | None]) -> Words:
    """What becomes of a step's subgoals. The open ones are proved from the lines `firsts` on."""
    names = [part.name for part in parts if part.is_open]
    if not names:
        return ("; algebra settles the rest",) if parts else ()
    if all(part.is_open for part in parts if part.name != _CONDITION):
        return (", which leaves ", *_listed((_pointer(first),) for first in firsts))
    left = ((*name, " ", _pointer(first)) for name, first in zip(names, firsts, strict=True))
    return ("; algebra settles all but ", *_listed(left))


def _action(write: Typesetter, goal: Goal, rule: rules.Rule) -> Words:
    target = len(goal.facts) - 1
    match rule:
        case rules.Cases(term):
            return ("take cases on the sign of ", write(min(term, -term, key=lambda t: len(t.text))))
        case rules.Whole(term):
            low, high = _whole_cases(write, term)
            return ("for whole numbers, either ", low, " or ", high)
        case rules.Solve(index, x):
            values = [write(value) for value, _ in rule.solved(goal)[2]]
            gives: Words = (", which gives ", *values) if len(values) == 1 else ()
            return ("solve ", _relation(write, goal.facts[index], "="), " for ", write(variable(x)), *gives)
        case rules.Linear(indices, factors):
            facts = [goal.everything[index] for index in indices]
            summands = _listed(_multiple(write, *pair) for pair in zip(factors, facts, strict=True))
            return ("suppose not, and add up ", *summands)
        case rules.Focus(keep) if goal.whole and keep == tuple(range(target + 1)):
            return ("show it for real numbers",)
        case rules.Focus(keep) if target not in keep:
            return ("show instead that the premises contradict each other",)
        case rules.Focus(keep):
            fewer = len({*keep}) <= target
            if keep[-1] == target:
                return ("forget some premises" if fewer else "reorder the premises",)
            return ("take the contrapositive" + ", with fewer premises" * fewer,)
        case rules.Reduce():
            return ("clear denominators and factors of known sign",)
        case rules.Divide(by):
            return ("divide by ", write(by, ">", ZERO))
        case rules.Combine(index, factor):
            times = () if factor == ONE else (write.factor(factor), " times ")
            return ("take away ", *times, write(goal.facts[index].term), ", which is assumed not to be negative")
        case rules.Apply(index, function, small):
            what = function if function in ("exp", "log") else f"the power {function}"
            (term, strict), is_goal = goal.facts[index], index == target
            sign = ("≥" if strict else ">") if is_goal else ("<" if strict else "≤")
            premise = "" if is_goal else "the premise "
            return (f"apply {what} to both sides of {premise}", write(small, sign, term + small))
        case rules.Affine(x, new, offset, scale):
            return ("put ", write(variable(x), "=", offset + scale * variable(new)))
        case rules.Between(x, new, low, high):
            share = (", with ", write(ZERO, "≤", variable(new), "≤", ONE)) if low != high else ()
            return ("put ", write(variable(x), "=", low + (high - low) * variable(new)), *share)
        case rules.Warp(x, new, function):
            return ("put ", write(variable(x), "=", named_function(function)[0](variable(new))))
        case rules.Monotone(x, 0, _):
            return ("the left side is concave in ", write(variable(x)), ", so check both ends")
        case rules.Monotone(x, side, strictly):
            trend = (("never falls", "rises"), ("never rises", "falls"))[side == UPPER][strictly]
            end = bound.value if (bound := goal.bound(x, side)) else "+∞" if side == UPPER else "−∞"
            return (f"the left side {trend} with ", write(variable(x)), ", so check ", write(variable(x), "→", end))
        case rules.Taylor(value, centre, order, new):
            remainder = (f", with a remainder of order {order} for some ", _share(write, new))
            return ("expand ", write(value), " about the argument ", write(centre), *remainder)
        case rules.Tail(value, _, new):
            return ("write ", write(value), " by its two-sided tail bound, for some ", _share(write, new))
        case rules.Circle(x, unit, new):
            return ("write sines and cosines in ", write(variable(new), "=", write.tangent(unit * variable(x) / 2)))
        case rules.Cover(cuts):
            return (f"by ball arithmetic on {cuts.count('.'):,} {'cells' if len(cuts) > 1 else 'cell'}",)
    raise AssertionError(f"{rule} has no description")


def _whole_cases(write: Typesetter, term: Term) -> list[Formula]:
    return [_relation(write, Fact(case, False)) for case in (-term, term - 1)]


def _multiple(write: Typesetter, factor: Term, fact: Fact) -> Words:
    times = () if factor == ONE else (write.factor(factor), " times ")
    return (*times, write(fact.term, ">" if fact.strict else "≥", ZERO))


def _wanted(write: Typesetter, goal: Goal) -> Formula:
    """What a goal asserts: the opposite of its target."""
    term, strict = goal.target
    return write(-term, "≥" if strict else "≠" if Fact(-term, False) in goal.facts else ">", ZERO)


def _given(write: Typesetter, goal: Goal) -> Words:
    """What a goal assumes: the range of each variable, and every fact but the target."""
    ranges = (_range(write, goal, x) for x in goal.variables)
    # The target and its mirror image deny a ≠, which `_wanted` states.
    mirror = None if goal.target.strict else Fact(-goal.target.term, False)
    premises = [fact for fact in goal.facts[:-1] if fact != mirror]
    facts = (
        _relation(write, fact, "=" * (not fact.strict and Fact(-fact.term, False) in premises))
        for i, fact in enumerate(premises)
        if fact.strict or Fact(-fact.term, False) not in premises[:i]
    )
    whole = (write(variable(x), "∈", "ℤ") for x in sorted(goal.whole))
    return _listed((formula,) for formula in (*whole, *ranges, *facts) if formula)


def _range(write: Typesetter, goal: Goal, x: str) -> Formula | None:
    low, high = goal.bound(x, LOWER), goal.bound(x, UPPER)
    if not high:
        return low and write(variable(x), ">" if low.strict else "≥", low.value)
    start: tuple[Term | str, ...] = (low.value, "<" if low.strict else "≤") if low else ()
    return write(*start, variable(x), "<" if high.strict else "≤", high.value)


def _relation(write: Typesetter, fact: Fact, sign: str = "") -> Formula:
    """A fact with no negative terms on either side, and a constant side on the right. `sign` replaces its own."""
    large = Term({monomial: c for monomial, c in fact.term.parts.items() if c > 0})
    if large.variables:
        return write(large, sign or (">" if fact.strict else "≥"), large - fact.term)
    return write(large - fact.term, sign or ("<" if fact.strict else "≤"), large)


def _share(write: Typesetter, name: str) -> Formula:
    return write(ZERO, "<", variable(name), "<", ONE)


def _pointer(number: int | None) -> Reference:
    return Reference("step", str(number))


def _heading(name: Words) -> Words:
    first, *rest = name or ("what the step leaves",)
    return (str(first).capitalize(), *rest, ".")


def _listed(phrases: Iterable[Words]) -> Words:
    """Phrases in a sentence: "a, b and c"."""
    *others, last = list(phrases) or [()]
    separators = [", "] * (len(others) - 1) + [" and "]
    return (*(piece for phrase, after in zip(others, separators, strict=False) for piece in (*phrase, after)), *last)


# JOINED Points, counterexamples and regions in words.


def point(values: Mapping[str, Term]) -> str:
    """An exact point as text: "x = 1, y = 0.5"."""
    return ", ".join(f"{x} = {exact(values[x])}" for x in sorted(values))


def exact(value: Term) -> str:
    """An exact value as text: a decimal, if one is exact."""
    return str(value).replace("exp(1)", "e") if value.rational is None else in_full(value.rational)


def sides(values: Mapping[str, Term], terms: tuple[Term, Term]) -> tuple[str, str]:
    """Both sides at a point, to enough digits to tell them apart."""
    texts = ("?", "?")
    for bits, digits in ((BITS, 6), (BITS, 12), (BITS, 24), (BITS, 40), (8 * BITS, 70), (MAX_BITS, 320)):
        with precision(bits), suppress(Declined):
            left, right = (Cell({}).plain(substitute(term, values)) for term in terms)
            texts = decimal(left.low, digits), decimal(right.low, digits)
            if texts[0] != texts[1] and texts == (decimal(left.high, digits), decimal(right.high, digits)):
                break
        if texts == ("0", "0") and all(r.low == r.high for r in (left, right)):
            break
    return texts


def decimal(x: arb, digits: int = 6) -> str:
    """A ball's midpoint as text, to that many significant digits and without trailing zeros."""
    if not x.is_finite():
        return "∞" if x > 0 else "−∞"
    mantissa, marker, exponent = x.mid().str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + marker + exponent.lstrip("+")


def counterexample(values: Mapping[str, Term], terms: tuple[Term, Term]) -> str:
    """A sentence that gives the point, and the values of the conclusion's two sides there."""
    small, large = sides(values, terms)
    where = f"At {point(values)} the premises hold, and the" if values else "The"
    if small == large:
        with suppress(Declined):
            if constant_signs(substitute(terms[0] - terms[1], values)) == {0}:
                return f"{where} two sides are equal: both are {small}."
        return f"{where} two sides are both {small}, to the digits shown."
    return f"{where} side that should be smaller is {small}, against {large}."


def region(ranges: Mapping[str, Interval]) -> str:
    """The range of each variable as text: "0 < x ≤ 1, -2 ≤ y ≤ 2"."""

    def sign(end: arb, is_open: bool) -> str:
        return "<" if is_open or not end.is_finite() else "≤"

    return ", ".join(
        f"{decimal(r.low, 4)} {sign(r.low, r.low_open)} {x} {sign(r.high, r.high_open)} {decimal(r.high, 4)}"
        for x, r in sorted(ranges.items())
    )
