"""What the prover found, for a reader: a checked proof as numbered lines, and points and regions in words.

Each line of a proof states a goal. Its reason gives the step taken on it, and the lines that prove what that step
leaves. What "algebra settles" is what the kernel finds evident: from exact algebra, and the signs of the parts.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import sympy
from flint import arb, fmpq
from sympy import Basic, Expr

from bounds.claim import Claim
from bounds.formula import building
from bounds.formula.printer import latex, unparse
from bounds.symbols.quantity import Quantity
from bounds.symbols.unevaluated import node
from bounds.text import in_full
from verify.prover.kernel import rules
from verify.prover.kernel.calculus import FUNCTIONS, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Fact, Goal
from verify.prover.kernel.integers import DOWN, WholeNumbers
from verify.prover.kernel.intervals import BITS, MAX_PRECISION, Cell, Interval, constant_signs, precision
from verify.prover.kernel.rules import AppliedRule, named_function
from verify.prover.kernel.terms import ONE, ZERO, Atom, Declined, Exponent, Monomial, Term, total, variable
from verify.results.argument import Argument, ArgumentLine, Formula, Reference, Words

_CLAIM = ("The claim holds on its whole domain.",)
_CONDITION = ("a condition of the step",)
_SIGNS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "→": r"\to", "·": r"\cdot", "+∞": r"+\infty", "−∞": r"-\infty"}
_SIGNS |= {"∈": r"\in", "ℤ": r"\mathbb{Z}"}
_FUNCTIONS = {name: sympy.Function(name) for name in FUNCTIONS}
"""Functions of which sympy knows only the name. It cannot evaluate them, and writes log²(u) for its log(u)²."""


# Formulas


class _Notation:
    """Writes terms as formulas, each variable as the claim writes the symbol of that name.

    A term's text is the kernel's own, as a certificate has it. Its LaTeX is that of an unevaluated expression.
    """

    def __init__(self, parts: Iterable[Basic], unknowns: Mapping[str, Basic] | None = None) -> None:
        self._unknowns = {x: u if isinstance(u, Expr) else sympy.Symbol(x) for x, u in (unknowns or {}).items()}
        self._symbols = {part.name: part for part in parts if isinstance(part, Quantity)} | self._unknowns

    def __call__(self, *pieces: Term | Formula | str) -> Formula:
        """One formula, from terms and the signs between them."""
        texts, typeset = zip(*map(self._piece, pieces), strict=True)
        return Formula(" ".join(texts), " ".join(typeset))

    def factor(self, term: Term) -> Formula:
        """A term as a factor of a product, in brackets if it needs them."""
        text, typeset = self(term)
        is_bare = term.sole or (term.rational or 0) > 0
        return Formula(text, typeset) if is_bare else Formula(f"({text})", rf"\left({typeset}\right)")

    def applied(self, operation: type[Basic], *terms: Term) -> Formula:
        """An operation that the kernel lacks or would carry out, such as a floor or a square."""
        expr = node(operation, map(self._sum, terms))
        return Formula(unparse(expr).replace("**", "^"), latex(expr))

    def _piece(self, piece: Term | Formula | str) -> Formula:
        if not isinstance(piece, Term):
            return piece if isinstance(piece, Formula) else Formula(piece, _SIGNS.get(piece, piece))
        text = (unparse(self._sum(piece)) if self._unknowns else piece.text).replace("**", "^").replace("exp(1)", "e")
        # The kernel's numbers can have more digits than Python, and so sympy, will print.
        is_too_long = any(len(digits) > building.MAX_DIGITS for digits in re.findall(r"\d+", text))
        return Formula(text, text if is_too_long else _latex(self._sum(piece)))

    def _sum(self, term: Term) -> Expr:
        return node(sympy.Add, (self._product(monomial, c) for monomial, c in term.parts.items()))

    def _product(self, monomial: Monomial, c: fmpq) -> Expr:
        """A monomial as one fraction with one exponential. sympy would evaluate a negative power as it prints it."""
        exponent = total(a.argument * e for a, e in monomial if a.kind == "exp")
        powers = [(self._atom(a), e) for a, e in monomial if a.kind != "exp"]
        above, below = ([_power(u, e * k) for u, e in powers if e * k > 0] for k in (1, -1))
        if not exponent.variables and exponent.lead < 0:
            below.append(building.exp(self._sum(-exponent)))
        elif exponent.parts:
            above.append(building.exp(self._sum(exponent)))
        if not below:
            return _times(c, above)
        return _times(fmpq(c.p), [*above, node(sympy.Pow, [_times(fmpq(c.q), below), sympy.S.NegativeOne])])

    def _atom(self, a: Atom) -> Expr:
        if a.kind in ("variable", "pi"):
            return sympy.pi if a.kind == "pi" else self._symbols.get(a, sympy.Symbol(str(a)))
        return self._sum(a.argument) if a.kind == "base" else _FUNCTIONS[a.kind](self._sum(a.argument))


def _power(base: Expr, e: Exponent) -> Expr:
    return base if e == 1 else node(sympy.Pow, [base, sympy.Rational(e)])


def _times(c: fmpq, factors: list[Expr]) -> Expr:
    return node(sympy.Mul, factors if c == 1 else [sympy.Rational(int(c.p), int(c.q)), *factors])


_latex = lru_cache(maxsize=1 << 10)(latex)  # The lines of a proof repeat their premises.


# Proofs


def argument(claim: Claim, steps: Sequence[AppliedRule], cases: int, whole: WholeNumbers) -> Argument:
    """Every step of a proof, in order. `cases` counts the ways in which the claim could have failed."""
    if not steps:
        return Argument((ArgumentLine(1, _CLAIM, ("by exact algebra and the signs of the parts",)),))
    write = _Notation(claim.shown.parts)
    narration = _Narration(write, steps)
    notation = tuple(
        write(variable(k), "=", write.applied(sympy.floor if way == DOWN else sympy.ceiling, term))
        for (term, way), k in whole.roundings.items()
    )
    return Argument(tuple(narration.chain()) if cases == 1 else (narration.cases(cases),), notation)


def unfolded(
    cases: Iterable[Sequence[Fact]], proof: Sequence[rules.Rule], unknowns: Mapping[str, Basic]
) -> Argument | None:
    """The argument of a derivation's step of arithmetic, with each unknown written as what it stands for.

    There is none if algebra settles the step at once.
    """
    if not proof:
        return None
    with precision():
        steps = rules.check(cases, proof)
        narration, roots = _Narration(_Notation((), unknowns), steps), sum(step.depth == 0 for step in steps)
        return Argument(tuple(narration.chain()) if roots == 1 else (narration.cases(roots),))


class _Part(NamedTuple):
    """A subgoal of a step: what it is called, if anything, and whether it needs steps of its own."""

    name: Words
    is_open: bool


class _Narration:
    """The steps that are still to be told, which come depth first."""

    def __init__(self, write: _Notation, steps: Sequence[AppliedRule]) -> None:
        self.write, self.steps, self.numbers = write, deque(steps), count(1)

    def cases(self, cases: int) -> ArgumentLine:
        """The line for the whole claim, above the proof of each case that needs one."""
        number, roots = next(self.numbers), sum(step.depth == 0 for step in self.steps)
        chains = [tuple(self.chain()) for _ in range(roots)]
        settled = "algebra settles all but " if roots < cases else "these are "
        reason = ("split it into cases; ", settled, *in_a_list((_pointer(chain[0].number),) for chain in chains))
        inner = (ArgumentLine(None, (f"Case {i}.",), inner=chain) for i, chain in enumerate(chains, start=1))
        return ArgumentLine(number, _CLAIM, reason, tuple(inner) if roots > 1 else chains[0])

    def chain(self) -> Iterator[ArgumentLine]:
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
            inner = (
                ArgumentLine(None, _heading(name), inner=chain) for name, chain in zip(names, chains, strict=False)
            )
            says = (*opening, _wanted(self.write, goal))
            yield ArgumentLine(number, says, (*action, *_outcome(parts, firsts)), tuple(inner))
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
        return (f"take away the {noun} ", *in_a_list((_square(self.write, each),) for each in squares)), parts


def _parts(write: _Notation, goal: Goal, rule: rules.Rule) -> list[_Part]:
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
        return (", which leaves ", *in_a_list((_pointer(first),) for first in firsts))
    left = ((*name, " ", _pointer(first)) for name, first in zip(names, firsts, strict=True))
    return ("; algebra settles all but ", *in_a_list(left))


def _action(write: _Notation, goal: Goal, rule: rules.Rule) -> Words:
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
            summands = in_a_list(_multiple(write, *pair) for pair in zip(factors, facts, strict=True))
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
            return (
                "write sines and cosines in ",
                write(variable(new), "=", write.applied(sympy.tan, unit * variable(x) / 2)),
            )
        case rules.Cover(cuts):
            return (f"by ball arithmetic on {cuts.count('.'):,} {'cells' if len(cuts) > 1 else 'cell'}",)
    raise AssertionError(f"{rule} has no description")


def _whole_cases(write: _Notation, term: Term) -> list[Formula]:
    return [_relation(write, Fact(case, False)) for case in (-term, term - 1)]


def _square(write: _Notation, rule: rules.Square) -> Formula:
    square = write.applied(sympy.Pow, rule.root, 2 * ONE)
    return square if rule.weight == ONE else write(write.factor(rule.weight), "·", square)


def _multiple(write: _Notation, factor: Term, fact: Fact) -> Words:
    times = () if factor == ONE else (write.factor(factor), " times ")
    return (*times, write(fact.term, ">" if fact.strict else "≥", ZERO))


def _wanted(write: _Notation, goal: Goal) -> Formula:
    """What a goal asserts: the opposite of its target."""
    term, strict = goal.target
    return write(-term, "≥" if strict else "≠" if Fact(-term, False) in goal.facts else ">", ZERO)


def _given(write: _Notation, goal: Goal) -> Words:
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
    return in_a_list((formula,) for formula in (*whole, *ranges, *facts) if formula)


def _range(write: _Notation, goal: Goal, x: str) -> Formula | None:
    low, high = goal.bound(x, LOWER), goal.bound(x, UPPER)
    if not high:
        return low and write(variable(x), ">" if low.strict else "≥", low.value)
    start: tuple[Term | str, ...] = (low.value, "<" if low.strict else "≤") if low else ()
    return write(*start, variable(x), "<" if high.strict else "≤", high.value)


def _relation(write: _Notation, fact: Fact, sign: str = "") -> Formula:
    """A fact with no negative terms on either side, and a constant side on the right. `sign` replaces its own."""
    large = Term({monomial: c for monomial, c in fact.term.parts.items() if c > 0})
    if large.variables:
        return write(large, sign or (">" if fact.strict else "≥"), large - fact.term)
    return write(large - fact.term, sign or ("<" if fact.strict else "≤"), large)


def _share(write: _Notation, name: str) -> Formula:
    return write(ZERO, "<", variable(name), "<", ONE)


def _pointer(number: int | None) -> Reference:
    return Reference("step", str(number))


def _heading(name: Words) -> Words:
    first, *rest = name or ("what the step leaves",)
    return (str(first).capitalize(), *rest, ".")


def in_a_list(phrases: Iterable[Words]) -> Words:
    """Phrases in a sentence: "a, b and c"."""
    *others, last = list(phrases) or [()]
    separators = [", "] * (len(others) - 1) + [" and "]
    return (*(piece for phrase, after in zip(others, separators, strict=False) for piece in (*phrase, after)), *last)


# Points and regions


def point(values: Mapping[str, Term]) -> str:
    """An exact point as text: "x = 1, y = 0.5"."""
    return ", ".join(f"{x} = {exact(values[x])}" for x in sorted(values))


def exact(value: Term) -> str:
    """An exact value as text: a decimal, if one is exact."""
    return str(value).replace("exp(1)", "e") if value.rational is None else in_full(value.rational)


def sides(values: Mapping[str, Term], terms: tuple[Term, Term]) -> tuple[str, str]:
    """Both sides at a point, to enough digits to tell them apart."""
    texts = ("?", "?")
    for bits, digits in ((BITS, 6), (BITS, 12), (BITS, 24), (BITS, 40), (8 * BITS, 70), (MAX_PRECISION, 320)):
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


def counterexample(values: Mapping[str, Term], terms: tuple[Term, Term], is_equation: bool) -> str:
    """A sentence that gives the point, and the values of the conclusion's two sides there."""
    small, large = sides(values, terms)
    where = f"At {point(values)} the premises hold, and the" if values else "The"
    if small == large:
        with suppress(Declined):
            if constant_signs(substitute(terms[0] - terms[1], values)) == {0}:
                return f"{where} two sides are equal: both are {small}."
        return f"{where} two sides are both {small}, to the digits shown."
    if is_equation:
        return f"{where} sides that should be equal are {small} and {large}."
    return f"{where} side that should be smaller is {small}, against {large}."


def region(ranges: Mapping[str, Interval]) -> str:
    """The range of each variable as text: "0 < x ≤ 1, -2 ≤ y ≤ 2"."""

    def sign(end: arb, is_open: bool) -> str:
        return "<" if is_open or not end.is_finite() else "≤"

    return ", ".join(
        f"{decimal(r.low, 4)} {sign(r.low, r.low_open)} {x} {sign(r.high, r.high_open)} {decimal(r.high, 4)}"
        for x, r in sorted(ranges.items())
    )
