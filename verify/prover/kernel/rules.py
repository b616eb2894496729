"""The steps of a proof, and the check of a whole one.

A rule turns a goal into lists of facts, all of which must be contradicted in turn. A proof is a list of steps, each of
which applies to the first goal that is still open.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import factorial
from typing import NamedTuple

from verify.prover.kernel.algebra import cancelled
from verify.prover.kernel.calculus import (
    HALF,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Signs,
    conditions,
    cos,
    derivative,
    exp,
    log,
    rebuilt,
    rewrite,
    sin,
    substitute,
)
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal, each_substituted, settle
from verify.prover.kernel.integers import is_whole_valued
from verify.prover.kernel.intervals import REALS, Cell, Interval, constant_signs
from verify.prover.kernel.limits import limit
from verify.prover.kernel.terms import (
    ONE,
    PI,
    ZERO,
    Atom,
    Declined,
    Exponent,
    Term,
    Undefined,
    product,
    total,
    variable,
)

Subgoals = list[Sequence[Fact]]


class Rule(ABC):
    """A step of a proof, which replaces a goal by subgoals.

    If a point satisfies the goal, then some point must satisfy a subgoal. A rule is a frozen dataclass that derives
    directly from this class. Certificates store its name and its fields, so neither may be renamed.
    """

    @abstractmethod
    def subgoals(self, goal: Goal) -> Subgoals:
        """The facts of each subgoal, side conditions first. Raises Declined if the rule does not apply."""

    def apply(self, goal: Goal) -> list[Goal | None]:
        """The subgoals, with None for each that is evident. The main ones come last. All their variables are real."""
        return [settle(facts) for facts in self.subgoals(goal)]


class AppliedRule(NamedTuple):
    """A step that has been checked: the rule, the goal that it applied to, and that goal's depth in the proof."""

    depth: int
    goal: Goal
    rule: Rule


def check(
    cases: Iterable[Sequence[Fact]], steps: Iterable[Rule], whole: frozenset[str] = frozenset()
) -> list[AppliedRule]:
    """Apply the steps in turn, and raise Declined unless they show that no point satisfies any of the cases.

    Only points at which the `whole` variables are whole count.
    """
    stack = [(0, goal) for goal in reversed(open_goals(cases, whole))]
    done = []
    for number, rule in enumerate(steps, start=1):
        if not stack:
            raise Declined(f"step {number} has no goal left to apply to")
        depth, goal = stack.pop()
        try:
            subgoals = rule.apply(goal)
        except Declined as reason:
            raise Declined(f"step {number} fails: {reason}") from None
        stack += [(depth + 1, subgoal) for subgoal in reversed(subgoals) if subgoal is not None]
        done.append(AppliedRule(depth, goal, rule))
    if stack:
        raise Declined(f"the steps leave {len(stack)} of the goals open")
    return done


def open_goals(cases: Iterable[Sequence[Fact]], whole: frozenset[str] = frozenset()) -> list[Goal]:
    """The distinct goals of the cases whose facts do not evidently contradict each other."""
    return list(dict.fromkeys(goal for case in cases if (goal := settle(case, whole)) is not None))


# Interval arithmetic


@dataclass(frozen=True)
class Cover(Rule):
    """Halve the range again and again, until some fact fails throughout each cell.

    `cuts` lists the cells depth first: the number of the variable to halve, or a dot for a cell that is done.
    """

    cuts: str

    def subgoals(self, goal: Goal) -> Subgoals:
        cells = [whole_range(goal)]
        for cut in self.cuts:
            _require(cells, "the cover has cells to spare")
            ranges = cells.pop()
            if cut == ".":
                _require(is_excluded(goal, ranges), "a cell of the cover is not settled")
            else:
                _require(cut in "0123456789"[: len(goal.variables)], "the cover halves an unknown variable")
                x = goal.variables[int(cut)]
                cells += [{**ranges, x: half} for half in reversed(ranges[x].halves())]
        _require(not cells, "the cover leaves cells out")
        return []


def whole_range(goal: Goal) -> dict[str, Interval]:
    """An interval for each of the goal's variables, which contains all that its bounds allow."""
    return {x: goal.cell.ranges.get(x, REALS) for x in goal.variables}


def is_excluded(goal: Goal, ranges: dict[str, Interval]) -> bool:
    """Whether enclosures show that some fact of the goal fails throughout the ranges."""
    cells = (Cell(ranges), Cell(ranges, careful=True))
    return any(cell.enclose(fact.term).signs.isdisjoint(fact.signs) for cell in cells for fact in reversed(goal.facts))


# Cases, and facts drawn from others


@dataclass(frozen=True)
class Cases(Rule):
    """Split into two cases: the term is positive, or it is not."""

    term: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        cases = [[*_with_target(goal, case), goal.target] for case in (Fact(self.term, True), Fact(-self.term, False))]
        return [*definedness(goal.everything, self.term), *cases]


@dataclass(frozen=True)
class Whole(Rule):
    """Split into two cases, since the term is whole: it is at most 0, or at least 1.

    No other rule passes on to its subgoals that variables are whole.
    """

    term: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        _require(is_whole_valued(self.term, goal.whole), f"{self.term} is not known to be whole")
        return [[Fact(case, False), *goal.everything] for case in (-self.term, self.term - 1)]

    def apply(self, goal: Goal) -> list[Goal | None]:
        return [settle(facts, goal.whole) for facts in self.subgoals(goal)]


@dataclass(frozen=True)
class Focus(Rule):
    """Keep these facts alone, in this order. The last becomes the target."""

    keep: tuple[int, ...]

    def subgoals(self, goal: Goal) -> Subgoals:
        return [[*(bound.fact for bound in goal.bounds), *(_fact_at(goal, index) for index in self.keep)]]


@dataclass(frozen=True)
class Reduce(Rule):
    """Clear the target's denominators and its factors of known sign."""

    def subgoals(self, goal: Goal) -> Subgoals:
        return [_with_target(goal, Goal(goal.bounds, goal.facts[:-1]).reduced(goal.target)[0])]


@dataclass(frozen=True)
class Divide(Rule):
    """Divide the target by a positive term."""

    by: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        groups = goal.target.term.collect(lambda a: a not in self.by.atoms)
        quotient = total(product(monomial) * cancelled(c / self.by) for monomial, c in groups.items())
        side = [*definedness(goal.everything, self.by), *having(goal.everything, self.by, POSITIVE)]
        return [*side, _with_target(goal, Fact(quotient, goal.target.strict))]


@dataclass(frozen=True)
class Combine(Rule):
    """Add to the target a multiple of another fact, by a factor that is not negative."""

    index: int
    factor: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        other = _fact_at(goal, self.index)
        strict = goal.target.strict or (other.strict and goal.signs(self.factor) == POSITIVE)
        side = [*definedness(goal.everything, self.factor), *having(goal.everything, self.factor, NONNEGATIVE)]
        return [*side, _with_target(goal, Fact(goal.target.term + self.factor * other.term, strict))]


@dataclass(frozen=True)
class Linear(Rule):
    """Add up the bounds and facts of these numbers, each times its factor, and keep the sum alone.

    A factor must not be negative, unless its fact is half of an equation.
    """

    indices: tuple[int, ...]
    factors: tuple[Term, ...]

    def subgoals(self, goal: Goal) -> Subgoals:
        _require(len(self.indices) == len(self.factors), "each fact needs one factor")
        _require(all(0 <= index < len(goal.everything) for index in self.indices), "there is no such fact")
        side, summed, is_strict = definedness(goal.everything, *self.factors), ZERO, False
        for index, factor in zip(self.indices, self.factors, strict=True):
            term, strict = goal.everything[index]
            if not goal.signs(term) <= {0}:
                side += having(goal.everything, factor, NONNEGATIVE)
            summed += factor * term
            is_strict = is_strict or (strict and goal.signs(factor) == POSITIVE)
        return [*side, [*(bound.fact for bound in goal.bounds), Fact(summed, is_strict)]]


@dataclass(frozen=True)
class Apply(Rule):
    """Read a fact as large ≥ small, and apply an increasing function to both sides."""

    index: int
    function: str
    small: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        fact, (function, k) = _fact_at(goal, self.index), named_function(self.function)
        _require(k is None or k > 0, "a negative power does not increase")
        side = definedness(goal.everything, self.small)
        if self.function != "exp":
            side += having(goal.everything, self.small, NONNEGATIVE if k else POSITIVE)
        new = Fact(function(fact.term + self.small) - function(self.small), fact.strict)
        return [*side, [new if old == fact else old for old in goal.everything]]


@dataclass(frozen=True)
class Square(Rule):
    """Add weight·root² to the target, for a weight that is not negative."""

    weight: Term
    root: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        side = [
            *definedness(goal.everything, self.weight, self.root),
            *having(goal.everything, self.weight, NONNEGATIVE),
        ]
        raised = goal.target.term + self.weight * self.root * self.root
        return [*side, _with_target(goal, Fact(raised, goal.target.strict))]


# Solving an equation for a variable


class _Solution(NamedTuple):
    """A value of the variable, and a term that must not be negative for it to be one."""

    value: Term
    radicand: Term


@dataclass(frozen=True)
class Solve(Rule):
    """Put in the variable's place each solution of an equation that is quadratic in it, or linear in a power of it.

    The equation is a fact whose mirror image is known too. The first subgoal is for a leading coefficient of 0.
    """

    index: int
    variable: str

    def subgoals(self, goal: Goal) -> Subgoals:
        lead, rest, solutions = self.solved(goal)
        equation = _fact_at(goal, self.index).term
        others = [fact for fact in goal.everything if fact not in _equation(equation)]
        subgoals: Subgoals = [[*_equation(lead), *_equation(rest), *others]]
        for value, radicand in solutions:
            needs = [Fact(lead * lead, True), Fact(radicand, False)]
            subgoals.append([*needs, *each_substituted(others, {self.variable: value})])
        return subgoals

    def solved(self, goal: Goal) -> tuple[Term, Term, list[_Solution]]:
        """The leading coefficient, the equation's other parts, and all its solutions where the first is not 0."""
        x, equation = _existing(goal, self.variable), _fact_at(goal, self.index).term
        _require(goal.signs(equation) <= {0}, "the fact is not half of an equation")
        groups = equation.collect(lambda a: self.variable in a.variables)
        _require(all(a == self.variable for monomial in groups for a, _ in monomial), "the variable is in a function")
        parts = {monomial[0][1] if monomial else 0: c for monomial, c in groups.items()}
        degree = max(parts, default=0)
        _require(degree > 0 and parts.keys() <= ({0, 1, 2} if degree == 2 else {0, degree}), "it cannot be solved")
        lead, constant = parts[degree], parts.get(0, ZERO)
        # Completing the square makes (x − centre)² a constant.
        centre = cancelled(-parts[1] / (2 * lead)) if degree == 2 and 1 in parts else ZERO
        roots = _roots(cancelled(centre * centre - constant / lead), degree, goal)
        return lead, equation - lead * x**degree, [_Solution(centre + root, radicand) for root, radicand in roots]


def _roots(power: Term, degree: Exponent, goal: Goal) -> Iterator[_Solution]:
    """Each x with x^degree = power: one that is not negative, and one that is not positive."""
    if degree == 1:
        yield _Solution(power, ZERO)
        return
    for side in (1, -1) if degree.denominator == 1 else (1,):
        size = power * side if degree % 2 else power
        if goal.signs(size) != NEGATIVE:
            yield _Solution(size ** (1 / Fraction(degree)) * side, size)


def _equation(term: Term) -> tuple[Fact, Fact]:
    return Fact(term, False), Fact(-term, False)


# Going to the end of a range, by the sign of a derivative


@dataclass(frozen=True)
class Monotone(Rule):
    """Replace the target by its value or limit at an end of one variable's range.

    Along that variable the target is greatest at the given end, or, being convex, at one of both. Side 0 means both
    ends. With `strictly`, the derivative never vanishes, so that no inner point ties with an end.
    """

    variable: str
    side: int
    strictly: bool

    def subgoals(self, goal: Goal) -> Subgoals:
        x, (term, strict) = self.variable, goal.target
        _require(self.side in (LOWER, 0, UPPER), "no such end")
        ends = {side: goal.bound(x, side) for side in (LOWER, UPPER)}
        if (low := ends[LOWER]) and (high := ends[UPPER]):
            _require(constant_signs(high.value - low.value) == POSITIVE, "the range may be a single point")
        outer = [fact for fact in goal.everything[:-1] if x not in fact.term.variables]
        inner = [*outer, *(Fact(end.fact.term, True) for end in ends.values() if end)]
        smooth = [g for u, signs in conditions(term) if x in u.variables for g in having(inner, u, signs - {0})]
        slope = derivative(term, x) * self.side if self.side else derivative(derivative(term, x), x)
        faces: Subgoals = []
        for side in (self.side,) if self.side else ends:
            end = ends[side]
            _require(not self.strictly or end is None or end.strict, "the end belongs to the range")
            faces += _face(goal, outer, x, end.value if end else None, side, strict or self.strictly)
        return [*smooth, *faces, *having(inner, slope, POSITIVE if self.strictly else NONNEGATIVE)]


def _face(goal: Goal, outer: list[Fact], x: str, end: Term | None, side: int, strict: bool) -> Subgoals:
    """Subgoals that deny the target, with this strictness, to its limit at one end."""
    term = goal.target.term
    if end is not None:
        try:
            needs = [(substitute(u, {x: end}), signs) for u, signs in conditions(term) if x in u.variables]
            sides = [subgoal for u, signs in needs for subgoal in having(outer, u, signs)]
            return [*sides, [*outer, Fact(substitute(term, {x: end}), strict)]]
        except Undefined:
            pass
    value, is_infinite = limit(term, x, end, side, goal.signs)
    return [[*outer, Fact(value, strict and not is_infinite)]]


# A function's value as an approximation, made exact by a remainder in a new variable


@dataclass(frozen=True)
class Taylor(Rule):
    """Replace a function's value by its Taylor polynomial about a centre, with Lagrange's remainder at new ∈ (0, 1)."""

    value: Term
    centre: Term
    order: int
    new: str

    def subgoals(self, goal: Goal) -> Subgoals:
        a, e = _sole_function(self.value)
        _require(1 <= self.order <= 12 and (e == 1 or a.kind in ("base", "exp")), "no such expansion")
        share, step = _fresh(goal, self.new, self.value, self.centre), a.argument - self.centre
        side = definedness(goal.everything, self.value, self.centre)
        if a.kind in ("log", "base"):
            side += having(goal.everything, a.argument, POSITIVE) + having(goal.everything, self.centre, POSITIVE)
        if a.kind == "asin":
            side += [g for u in (a.argument, self.centre) for g in having(goal.everything, 1 - u * u, POSITIVE)]
        body, terms = rebuilt(a, e, share), []
        for k in range(self.order + 1):
            at = self.centre + share * step if k == self.order else self.centre
            terms.append(substitute(body, {self.new: at}) * step**k / factorial(k))
            body = derivative(body, self.new)
        return [*side, _replacing(goal, a, e, total(terms), share)]


@dataclass(frozen=True)
class Tail(Rule):
    """Replace erf or atan, far out on one side, by a form in new ∈ (0, 1) that spans its classical two-sided bound.

    For u > 0: u/(u² + 1) < π/2 − atan u < 1/u, and u/(u² + 1/2) < √π·exp(u²)·(1 − erf u) < 1/u.
    """

    value: Term
    side: int
    new: str

    def subgoals(self, goal: Goal) -> Subgoals:
        a, e = _sole_function(self.value)
        _require(a.kind in ("erf", "atan") and e == 1 and self.side in (LOWER, UPPER), "no such tail")
        share, u = _fresh(goal, self.new, self.value), a.argument * self.side
        if a.kind == "atan":
            form = PI / 2 - u / (u * u + share)
        else:
            form = 1 - exp(-u * u) * PI**-HALF * u / (u * u + share / 2)
        side = [*definedness(goal.everything, u), *having(goal.everything, u, POSITIVE)]
        return [*side, _replacing(goal, a, e, form * self.side, share)]


def _sole_function(term: Term) -> tuple[Atom, Exponent]:
    if term.sole is None or term.sole[0].kind in ("variable", "pi"):
        raise Declined(f"{term} is not the value of one function")
    return term.sole


def _replacing(goal: Goal, old: Atom, e: Exponent, new: Term, share: Term) -> list[Fact]:
    def image(a: Atom, k: Exponent) -> Term | None:
        return new ** (Fraction(k) / e) if a == old and k % e == 0 else None

    target = Fact(rewrite(goal.target.term, image), goal.target.strict)
    return [Fact(share, True), Fact(1 - share, True), *_with_target(goal, target)]


# Changes of variables. The side conditions show that the new variable reaches every point of the old domain.


@dataclass(frozen=True)
class Affine(Rule):
    """Substitute variable = offset + scale·new."""

    variable: str
    new: str
    offset: Term
    scale: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        _existing(goal, self.variable, self.offset, self.scale)
        value = {self.variable: self.offset + self.scale * _fresh(goal, self.new, self.offset, self.scale)}
        side = [*definedness(goal.everything, self.offset, self.scale), *having(goal.everything, self.scale, NONZERO)]
        return [*side, _mapped(goal.everything, lambda term: substitute(term, value))]


@dataclass(frozen=True)
class Between(Rule):
    """Substitute variable = low + (high − low)·new, with new in [0, 1]."""

    variable: str
    new: str
    low: Term
    high: Term

    def subgoals(self, goal: Goal) -> Subgoals:
        x, new = _existing(goal, self.variable, self.low, self.high), _fresh(goal, self.new, self.low, self.high)
        facts = goal.everything
        side = definedness(facts, self.low, self.high)
        side += having(facts, x - self.low, NONNEGATIVE) + having(facts, self.high - x, NONNEGATIVE)
        known = [Fact(term, False) for term in (new, 1 - new, self.high - self.low)]
        value = {self.variable: self.low + (self.high - self.low) * new}
        return [*side, known + _mapped(facts, lambda term: substitute(term, value))]


@dataclass(frozen=True)
class Warp(Rule):
    """Substitute variable = exp(new), log(new), or a power of new ≥ 0."""

    variable: str
    new: str
    function: str

    def subgoals(self, goal: Goal) -> Subgoals:
        (function, k), new = named_function(self.function), _fresh(goal, self.new)
        x, strict = _existing(goal, self.variable), k is None or k < 0
        side = [] if self.function == "log" else having(goal.everything, x, Fact(ONE, strict).signs)
        known = [] if self.function == "exp" else [Fact(new, strict)]
        return [*side, known + _mapped(goal.everything, lambda term: substitute(term, {self.variable: function(new)}))]


@dataclass(frozen=True)
class Circle(Rule):
    """Write the sine and cosine of whole multiples of unit·variable in new = tan(unit·variable/2), if it exists."""

    variable: str
    unit: Term
    new: str

    def subgoals(self, goal: Goal) -> Subgoals:
        _require(not self.unit.variables and self.variable in goal.variables, "the angle must be a constant multiple")
        t = _fresh(goal, self.new)
        points = ((ZERO, -ONE), (2 * t / (1 + t * t), (1 - t * t) / (1 + t * t)))
        return [*definedness(goal.everything, self.unit), *(self._at(goal, *point) for point in points)]

    def _at(self, goal: Goal, sine: Term, cosine: Term) -> list[Fact]:
        def image(a: Atom, e: Exponent) -> Term | None:
            if a.kind not in ("sin", "cos") or self.variable not in a.variables:
                return None
            k = (derivative(a.argument, self.variable) / self.unit).rational
            if k is None or k.denominator > 1 or abs(k) > 12:
                return None
            rest = a.argument - self.unit * variable(self.variable) * k
            s, c, turn = sin(rest), cos(rest), sine if k > 0 else -sine
            for _ in range(abs(k.numerator)):
                s, c = s * cosine + c * turn, c * cosine - s * turn
            return (s if a.kind == "sin" else c) ** e

        return _mapped(goal.everything, lambda term: rewrite(term, image))


RULES: dict[str, type[Rule]] = {rule.__name__.lower(): rule for rule in Rule.__subclasses__()}
"""Each rule, by the name that a certificate gives it."""


# What the rules share


def _require(condition: object, reason: str) -> None:
    """Raise Declined, with the reason, unless the condition holds."""
    if not condition:
        raise Declined(reason)


def having(facts: Sequence[Fact], term: Term, signs: Signs) -> Subgoals:
    """Subgoals that show that the facts leave the term only these signs."""
    if signs == NONZERO:
        return [[*facts, Fact(-term, False), Fact(term, False)]]
    return [[*facts, Fact(-term, 0 in signs)]]


def definedness(facts: Sequence[Fact], *terms: Term) -> Subgoals:
    """Subgoals that show that the terms are defined wherever the facts hold."""
    return [subgoal for term in terms for u, signs in conditions(term) for subgoal in having(facts, u, signs)]


def _fresh(goal: Goal, name: str, *terms: Term) -> Term:
    """A new variable of this name, which must occur in neither the goal nor the terms."""
    taken = {*goal.variables, *(x for term in terms for x in term.variables)}
    _require(name.isidentifier() and name not in taken, f"{name} is not a new variable")
    return variable(name)


def _existing(goal: Goal, name: str, *terms: Term) -> Term:
    """A variable of the goal, which is to be written in these terms."""
    _require(name in goal.variables, f"the goal has no variable {name}")
    _require(all(name not in term.variables for term in terms), "the substitution is circular")
    return variable(name)


def _fact_at(goal: Goal, index: int) -> Fact:
    _require(0 <= index < len(goal.facts), f"there is no fact number {index}")
    return goal.facts[index]


def _mapped(facts: Iterable[Fact], change: Callable[[Term], Term]) -> list[Fact]:
    """The facts, with the change made to each term."""
    return [Fact(change(fact.term), fact.strict) for fact in facts]


def _with_target(goal: Goal, target: Fact) -> list[Fact]:
    """The goal's bounds and facts, with another target in place of its own."""
    return [*goal.everything[:-1], target]


def named_function(name: str) -> tuple[Callable[[Term], Term], Exponent | None]:
    """The function that a step names: exp, log, or a power such as "3/2". With it comes the exponent, if any."""
    if name in ("exp", "log"):
        return (exp if name == "exp" else log), None
    above, _, below = name.partition("/")
    _require(len(name) < 12 and above.removeprefix("-").isdecimal() and (below or "1").isdecimal(), f"{name}?")
    _require(int(above) and int(below or 1), f"{name} is not an exponent")
    k = Fraction(int(above), int(below or 1))
    return (lambda u: u**k), k
