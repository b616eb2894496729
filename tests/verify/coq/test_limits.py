import re
from contextlib import suppress
from fractions import Fraction

import pytest
from drawn_formulas import Draw, Oracle

from bounds.formula import parse
from verify.coq import limits, terms
from verify.coq.syntax import Source, applied, boolean, code, listed, optional
from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal, settle
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.limits import limit
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import ZERO, Declined, number, variable

Y_IS_POSITIVE = Bound("y", LOWER, ZERO, True)

KNOWN = [
    ("(exp(x) - 1 - x)/x**2", 0, LOWER),
    ("(x - sin(x))/x**3", 0, UPPER),
    ("x*log(x)", 0, LOWER),
    ("log(x)/(x - 1)", 1, UPPER),
    ("atan(1/x)", 0, UPPER),
    ("exp(x*log(1 + w/x))", None, UPPER),
    ("sqrt(x**2 + x) + x", None, LOWER),
    ("x*(pi/2 - atan(x))", None, UPPER),
    ("log(1 + exp(x))*exp(-x)", None, LOWER),
    ("log(log(x) + x)/log(x)", None, UPPER),
    ("(asin(x) - x)/x**3", 0, LOWER),
    ("(pi/2 - asin(x))/sqrt(1 - x)", 1, UPPER),
    ("x*(1 - erf(x)) + sin(x)/x", None, UPPER),
    ("x**3*(1 + erf(x))", None, LOWER),
    ("x**100 - exp(x/100)", None, UPPER),
    ("log(log(x)) - 1000", None, UPPER),
    ("exp(sqrt(log(x))) - log(x)**9", None, UPPER),
    ("exp(x*log(x)) - exp(exp(x))", None, UPPER),
    ("sin(x) - x", None, UPPER),
    ("x*exp(-y*x) + atan(-y*x)", None, UPPER),
    ("log(x*y + 1) - log(x + 1)", None, UPPER),
    ("x/(1 + x*(y + 1)**2)", None, UPPER),
    ("x*(y + 1)/(1 + x*(y + 1)*(y + 2))", None, UPPER),
]


class Granting:
    """Stands in for a refutation, and takes every subgoal for refuted."""

    def __init__(self, source):
        self.source, self.granted = source, []

    def refute(self, facts):
        self.granted.append(facts)


def goal_of(term):
    return Goal((Y_IS_POSITIVE,), (Fact(term, True),))


def read(text, end, side):
    return term_of(parse(text)), None if end is None else number(end), side


def accepted(source, ending, granted, term, end, side):
    """Has Coq say whether the ending applies, and leaves only subgoals that are granted."""
    edge = optional(None if end is None else terms.term(source, end))
    outer = terms.goal(source, [Y_IS_POSITIVE.fact])
    faces = applied("faces", ending, outer, code("x"), terms.term(source, term), edge, boolean(side == UPPER), "true")
    done = listed(terms.goal(source, facts) for facts in granted)
    source.sentences.append(f"Compute match {faces} with Some l => forallb (closed {done}) l | None => false end.")


def answers(coq, source):
    done = coq(source)
    assert done.returncode == 0, done.stderr
    return [answer == "true" for answer in re.findall(r"= (true|false)", done.stdout)]


def refused(coq, cases):
    source = Source()
    with precision():
        for term, end, side in cases:
            refutation = Granting(source)
            ending = limits.ending(refutation, goal_of(term), [Y_IS_POSITIVE.fact], "x", end, side, True)
            assert all(settle(facts) is None for facts in refutation.granted[:-1]), "a sign is not evident"
            accepted(source, ending, refutation.granted, term, end, side)
    return [case for case, answer in zip(cases, answers(coq, source), strict=True) if not answer]


def drawn(count):
    """Terms that have a limit, each followed by what is left of it after the first parts of its series."""
    draw, oracle, x, cases = Draw(0), Oracle(), variable("x"), []
    while len(cases) < count:
        term, end, side = draw.term(3, "xxxy"), draw.choice((None, None, 0, 1)), draw.choice((LOWER, UPPER))
        near = {"x": side * 2**7 if end is None else end - Fraction(side, 2**20), "y": Fraction(3, 7)}
        edge = None if end is None else number(end)
        with suppress(Declined, oracle.Unsure), precision():
            for _ in range(3):
                if "x" not in term.variables or len(term.text) > 120 or oracle.value(term, near) is None:
                    break
                value, is_infinite = limit(term, "x", edge, side, goal_of(term).signs)
                cases.append((term, edge, side))
                term = ZERO if is_infinite else (term - value) * (x if edge is None else (x - edge) ** -1)
    return cases


@pytest.mark.slow
def test_coq_finds_the_known_limits(coq):
    assert refused(coq, [read(*case) for case in KNOWN]) == []


@pytest.mark.slow
def test_coq_finds_drawn_limits(coq):
    assert refused(coq, drawn(150)) == []


@pytest.mark.slow
def test_coq_refuses_a_wrong_limit(coq):
    cases = [
        ("(x - sin(x))/x**3", 0, UPPER, "1/6", False, True),
        ("(x - sin(x))/x**3", 0, UPPER, "1/7", False, False),
        ("(x - sin(x))/x**3", 0, UPPER, "1/6", True, False),
        ("atan(1/x)", 0, LOWER, "pi/2", False, True),
        ("atan(1/x)", 0, UPPER, "pi/2", False, False),
        ("log(x) - x", None, UPPER, "-1", True, True),
        ("log(x) - x", None, UPPER, "1", True, False),
        ("log(x) - x", None, UPPER, "-1", False, False),
        ("sin(x)", None, UPPER, "0", False, False),
        ("x*cos(x) - x/2", None, UPPER, "-1/2", True, False),
        ("exp(-w*x)", None, UPPER, "0", False, False),
        ("x/(1 + w*x)", None, UPPER, "1/w", False, False),
        ("x*exp(x**2)*(1 - erf(x))", None, UPPER, "0", False, False),
        ("1/x", None, UPPER, "1/w + 1/(1 - w) - 1/(w - w**2)", False, False),  # It is 0 only where it has a value.
    ]
    source = Source()
    source.require("Limits")
    for *case, text, is_infinite, _ in cases:
        value = term_of(parse(text))
        ending = applied("by_limit", "[]", terms.term(source, value), boolean(is_infinite))
        accepted(source, ending, [[Fact(value, False)]], *read(*case))
    assert answers(coq, source) == [case[-1] for case in cases]


@pytest.mark.slow
def test_a_sign_that_a_limit_uses_must_be_shown(coq):
    source, case = Source(), read("exp(-y*x)", None, UPPER)
    refutation = Granting(source)
    ending = limits.ending(refutation, goal_of(case[0]), [Y_IS_POSITIVE.fact], "x", *case[1:], True)
    accepted(source, ending, refutation.granted, *case)
    accepted(source, ending, refutation.granted[-1:], *case)
    assert answers(coq, source) == [True, False]
