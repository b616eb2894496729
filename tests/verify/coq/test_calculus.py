"""Coq's derivatives are the kernel's, and its rules that rest on them ask only for what their writers refute."""

import re
from contextlib import suppress
from math import factorial

import pytest
from drawn_formulas import Draw, Oracle
from drawn_steps import STEPS, facts_at, term

from bounds.formula import parse
from verify.coq import terms
from verify.coq.calculus import WRITERS
from verify.coq.reading import real_lemma
from verify.coq.refutation import Refutation
from verify.coq.syntax import Source, code, listed
from verify.prover.kernel.calculus import derivative
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.rules import Monotone, Tail, Taylor
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined

pytestmark = pytest.mark.slow


class Granting(Refutation):
    """Takes every subgoal for refuted, so that a rule is checked alone."""

    def __init__(self, source):
        super().__init__(source, [], WRITERS)
        self.granted = []

    def refute(self, facts, whole=frozenset()):
        self.granted.append(terms.goal(self.source, facts, whole))


def acceptance(source, goal, rule, change=("", ""), given=None):
    """Whether the checker's rule, changed or on another goal, needs only the subgoals of the kernel's."""
    granting = Granting(source)
    written = WRITERS[type(rule)](granting, goal, rule)
    assert change[0] in written
    subgoals = f"subgoals {written.replace(*change)} {terms.goal(source, (given or goal).everything)}"
    return f"match {subgoals} with Some l => forallb (closed {listed(granting.granted)}) l | None => false end"


def answers(coq, source, questions):
    source.sentences += [f"Compute {question}." for question in questions]
    done = coq(source)
    found = re.findall(r"= (true|false)", done.stdout)
    assert len(found) == len(questions), done.stderr
    return [answer == "true" for answer in found]


def denied(cases, found):
    return [case for case, answer in zip(cases, found, strict=True) if not answer]


def goal_of(*relations):
    return settle(Fact(term_of(r.lhs) - term_of(r.rhs), r.rel_op == ">") for r in map(parse, relations))


def test_derivatives_are_the_kernels(coq):
    draw, source, cases, questions = Draw(0), Source(), [], []
    source.require("Calculus")
    for _ in range(100):
        u = draw.term(3, "xxy") * draw.term(2, "xy")
        with suppress(Declined):
            slope = terms.term(source, derivative(u, "x"))
            questions.append(f"same (derivative {code('x')} {terms.term(source, u)}) {slope}")
            cases.append(u)
    assert len(cases) > 90
    assert denied(cases, answers(coq, source, questions)) == []


@pytest.mark.parametrize("name", ["monotone", "taylor", "tail"])
def test_drawn_steps_are_accepted(coq, name):
    draw, oracle, source, cases, questions = Draw(0), Oracle(), Source(), [], []
    while len(cases) < (60 if name == "monotone" else 30):
        point = draw.point("xy", far=0)
        with suppress(Declined, oracle.Unsure):
            rule, target, _ = STEPS[name](draw, oracle, point)
            goal = settle(facts_at(point, target, draw, oracle))
            questions.append(acceptance(source, goal, rule))
            cases.append((rule, goal.everything))
    assert denied(cases, answers(coq, source, questions)) == []
    if name == "monotone":
        assert len({rule for rule, _ in cases}) == 6


def test_every_shape_of_end_is_accepted(coq):
    source = Source()
    cases = [
        (goal_of("x >= 0", "1 >= x", "sqrt(x) + asin(x) > 1 + pi/2"), Monotone("x", 1, False)),
        (goal_of("x >= 0", "1 >= x", "x - sqrt(x) > y**2"), Monotone("x", 0, False)),
        (goal_of("x > 0", "1 + x >= exp(x)"), Monotone("x", -1, True)),
        (goal_of("x > 0", "1 >= x", "x*log(x) > x**2 - x"), Monotone("x", 0, False)),
        (goal_of("x > 0", "x*erf(x) >= 1 + x"), Monotone("x", 1, True)),
        (goal_of("x > 0", "y > 0", "x*exp(-y) - y > x"), Monotone("y", -1, False)),
    ]
    assert denied(cases, answers(coq, source, [acceptance(source, *case) for case in cases])) == []


def test_wrong_steps_are_refused(coq):
    source, t = Source(), code("t")
    rising, closed = goal_of("x > 0", "1 > x", "x*exp(x) >= e"), goal_of("x > 0", "1 >= x", "x*exp(x) >= e")
    wave, far = goal_of("x > 0", "sin(x) > x"), goal_of("x > 1", "erf(x) > x**2/(1 + x)")
    taylor, tail = Taylor(term("sin(x)"), term("0"), 2, "t"), Tail(term("erf(x)"), 1, "t")
    right = [(rising, Monotone("x", 1, True)), (closed, Monotone("x", 1, False)), (wave, taylor), (far, tail)]
    wrong = {
        "the other end": (*right[0], ("None (Some by_substitution)", "(Some by_substitution) None")),
        "no end": (*right[0], ("(Some by_substitution)", "None")),
        "strictly, to an end that is in the range": (*right[0], ("", ""), closed),
        "strictly, without a strict slope": (*right[1], ("false", "true")),
        "an end that the goal lacks": (*right[1], ("", ""), goal_of("x > 0", "2 >= x", "x*exp(x) >= e")),
        "another degree": (*right[2], (f" 1 {t}", f" 2 {t}")),
        "a power of a sine": (*right[2], (f"(1 # 1) {terms.term(source, taylor.centre)}", "(2 # 1) (Num 0)")),
        "a remainder in an old variable": (*right[2], ("", ""), goal_of("t > 2", "x > 0", "t > x", "sin(x) > x")),
        "the other tail": (*right[3], ("true", "false")),
        "a tail in an old variable": (*right[3], ("", ""), goal_of("t > 2", "x > 1", "t > x", "erf(x) > x**2/(1 + x)")),
    }
    found = answers(coq, source, [acceptance(source, *case) for case in [*right, *wrong.values()]])
    assert all(found[: len(right)])
    assert denied(wrong, found[len(right) :]) == list(wrong)


def test_classical_inequalities_are_proved(coq):
    source, series = Source(), " + ".join(f"x**{k}/{factorial(k)}" for k in range(12))
    for premises, conclusion, step in [
        ([], f"exp(x) >= {series}", Taylor(term("exp(x)"), term("0"), 12, "t")),
        (["x > 0"], "log(x) <= x - 1", Taylor(term("log(x)"), term("1"), 2, "t")),
        (["x > 0"], "atan(x) > pi/2 - 1/x", Tail(term("atan(x)"), 1, "t")),
        (["x < 0"], "1 + erf(x) < -exp(-x**2)/(x*sqrt(pi))", Tail(term("erf(x)"), -1, "t")),
        (["x > 0"], "exp(x) > 1 + x", Monotone("x", -1, True)),
        (["x >= 0", "x <= 1"], "exp(x) <= 1 + (e - 1)*x", Monotone("x", 0, False)),
    ]:
        real_lemma(source, [*map(parse, premises)], [parse(conclusion)], [step])
    done = coq(source)
    assert done.returncode == 0, done.stderr
