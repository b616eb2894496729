"""Proofs, points and regions in words."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby

from flint import arb

from bounds.text import in_full
from verify.prover.kernel import rules
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.checking import Checked
from verify.prover.kernel.enclosure import MAX_BITS, Cell, constant_signs
from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal
from verify.prover.kernel.intervals import BITS, Interval, precision
from verify.prover.kernel.terms import Declined, Term, variable

_LINES = 8
_LONG = 100
_SUBSTITUTIONS = (rules.Affine, rules.Between, rules.Warp)


def proof(steps: list[Checked]) -> list[str]:
    """An outline of a proof: the steps nearest its top, in order.

    A goal is spelled out where it is new and short.
    """
    told = _told(steps)
    if not told:
        return ["By exact algebra and the signs of the parts, no point of the domain can break the conclusion."]
    # A change of variables that serves several goals is told once, and for none in particular.
    uses = Counter[rules.Rule](step.rule for step, _ in told if isinstance(step.rule, _SUBSTITUTIONS))
    firsts = {step.rule: i for i, (step, _) in reversed(list(enumerate(told)))}
    told = [entry for i, entry in enumerate(told) if not uses[entry[0].rule] or firsts[entry[0].rule] == i]
    shown = sorted(sorted(range(len(told)), key=lambda i: told[i][0].depth)[:_LINES])
    lines, previous = [], None
    for step, action in (told[i] for i in shown):
        wanted, given = _wanted(step.goal), _given(step.goal)
        if uses[step.rule] > (0 if wanted is None else 1):
            lines.append(f"{action[0].upper()}{action[1:]}.")
            wanted = None
        elif wanted and wanted == previous and given:
            lines.append(f"For {given}: {action}.")
        else:
            where = f" for {given}" if given else ""
            lines.append(f"To show {wanted or 'a longer inequality'}{where}: {action}.")
        previous = wanted
    more = f"The certificate has all {len(steps)} steps. " if len(told) > _LINES else ""
    return [*dict.fromkeys(lines), f"{more}What remains follows by exact algebra and the signs of the parts."]


def _told(steps: list[Checked]) -> list[tuple[Checked, str]]:
    """The steps worth telling, each with its action in words.

    Bookkeeping is left out, and a run of squares is one step.
    """
    told = []
    for is_square, group in groupby(steps, key=lambda step: isinstance(step.rule, rules.Square)):
        run = [step for step in group if not _is_bookkeeping(step)]
        if is_square:
            squares = [_square(step.rule) for step in run if isinstance(step.rule, rules.Square)]
            noun = "squares" if len(squares) > 1 else "square"
            more = f" and {len(squares) - 6} more" if len(squares) > 6 else ""
            told.append((run[0], f"take away the {noun} {', '.join(squares[:6])}{more}"))
        else:
            told += [(step, _step(step.goal, step.rule)) for step in run]
    return told


def _is_bookkeeping(step: Checked) -> bool:
    if isinstance(step.rule, rules.Cases):
        return any(step.rule.term in (term, -term) for term, _ in step.goal.facts[-1:])
    return isinstance(step.rule, rules.Focus | rules.Reduce)


def _square(rule: rules.Square) -> str:
    return f"{_multiplier(rule.weight)}({_short(rule.root)})^2"


def _multiplier(term: Term) -> str:
    return "" if term.rational == 1 else f"({_short(term)})*" if len(term.parts) > 1 else f"{_short(term)}*"


def _text(term: Term) -> str:
    text = str(term).replace("**", "^").replace("exp(1)", "e")
    return re.sub(r"log\(exp\(([^()]*)\) \+ 1\)", r"softplus(\1)", text)


def _short(term: Term) -> str:
    return text if len(text := _text(term)) <= _LONG else f"an expression of {len(term.parts)} terms"


def _wanted(goal: Goal) -> str | None:
    text = _text(-goal.target.term)
    sign = "≥" if goal.target.strict else "≠" if Fact(-goal.target.term, False) in goal.facts else ">"
    return f"{text} {sign} 0" if len(text) <= _LONG else None


def _given(goal: Goal) -> str:
    ranges = (_range(x, *(goal.bound(x, side) for side in (LOWER, UPPER))) for x in goal.variables)
    given = [*filter(None, ranges), *(_fact(f) for f in goal.facts[:-1] if f != (-goal.target.term, False))]
    return ", ".join([*given[:6], "…"] if len(given) > 6 else given)


def _fact(fact: Fact) -> str:
    return f"{_short(fact.term)} {'>' if fact.strict else '≥'} 0"


def _range(x: str, low: Bound | None, high: Bound | None) -> str:
    if low and not high:
        return f"{x} {'>' if low.strict else '≥'} {_short(low.value)}"
    start = f"{_short(low.value)} {'<' if low.strict else '≤'} " if low else ""
    return f"{start}{x} {'<' if high.strict else '≤'} {_short(high.value)}" if high else ""


def _step(goal: Goal, rule: rules.Rule) -> str:
    match rule:
        case rules.Cases(term):
            return f"take cases on the sign of {_short(min(term, -term, key=lambda t: len(t.text)))}"
        case rules.Divide(by):
            return f"divide by {_short(by)} > 0"
        case rules.Combine(index, factor):
            return f"take away {_multiplier(factor)}({_short(goal.facts[index].term)}), which a premise keeps ≥ 0"
        case rules.Apply(index, function, _):
            what = function if function in ("exp", "log") else f"the power {function}"
            return f"apply {what} to both sides" + (" of a premise" if index < len(goal.facts) - 1 else "")
        case rules.Affine(x, new, offset, scale):
            return f"put {x} = {_short(offset + scale * variable(new))}"
        case rules.Between(x, new, low, high):
            share = f", with 0 ≤ {new} ≤ 1" if low != high else ""
            return f"put {x} = {_short(low + (high - low) * variable(new))}{share}"
        case rules.Warp(x, new, function):
            return f"put {x} = " + (f"{function}({new})" if function in ("exp", "log") else f"{new}^({function})")
        case rules.Monotone(x, 0, _):
            return f"it is concave in {x}, so check both ends"
        case rules.Monotone(x, side, _):
            end = goal.bound(x, side)
            at = _short(end.value) if end else "+∞" if side == UPPER else "−∞"
            return f"it {'falls' if side == UPPER else 'rises'} with {x}, by its derivative, so check {x} → {at}"
        case rules.Taylor(value, centre, order, new):
            return f"expand {_short(value)} about {_short(centre)}, with a remainder of order {order} at 0 < {new} < 1"
        case rules.Tail(value, _, new):
            return f"write {_short(value)} by its two-sided tail bound, with 0 < {new} < 1"
        case rules.Circle(x, unit, new):
            return f"write sines and cosines in {new} = tan({_short(unit * variable(x) / 2)})"
        case rules.Cover(cuts):
            return f"ball arithmetic settles it on {cuts.count('.')} {'cells' if len(cuts) > 1 else 'cell'}"
    raise AssertionError(f"{rule} has no description")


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
