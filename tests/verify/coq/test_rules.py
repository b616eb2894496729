"""Each subgoal of one of Coq's algebraic rules contains one that the export refutes, unless the step is wrong."""

import re
from contextlib import suppress

import pytest
from drawn_formulas import Draw

from bounds.formula import parse
from verify.coq import terms
from verify.coq.rules import WRITERS
from verify.coq.syntax import Source, listed
from verify.prover.kernel import rules
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined

pytestmark = pytest.mark.slow


def term(text):
    return term_of(parse(text))


def facts(*texts):
    return [Fact(term_of(r.lhs) - term_of(r.rhs), r.rel_op == ">") for r in map(parse, texts)]


class Requests:
    """Takes the place of a refutation, and notes the goals that it is asked to refute."""

    def __init__(self, source):
        self.source, self.goals = source, []

    def refute(self, facts, whole=frozenset()):
        self.goals.append((list(facts), whole))


def verdicts(coq, steps):
    """Whether Coq finds each step's subgoals closed."""
    source = Source()
    for goal, rule in steps:
        requests = Requests(source)
        written = WRITERS[type(rule)](requests, goal, rule)
        # What the export adds to the kernel's subgoals must be evident, since no certificate has a proof of it.
        known = [list(subgoal) for subgoal in rule.subgoals(goal)]
        assert all(each in known or settle(each, whole) is None for each, whole in requests.goals), (goal, rule)
        done = listed(terms.goal(source, *each) for each in requests.goals)
        found = f"subgoals {written} {terms.goal(source, goal.everything, goal.whole)}"
        source.sentences.append(f"Compute match {found} with Some l => forallb (closed {done}) l | None => false end.")
    finished = coq(source)
    answers = re.findall(r"= (true|false)", finished.stdout)
    assert len(answers) == len(steps), finished.stderr
    return [answer == "true" for answer in answers]


def solve(draw):
    shape = draw.choice(["x", "x**2", "x**3", "x**4", "sqrt(x)", "x**(3/2)", "x**2 + y*x", "(1 + y)*x**2 - x"])
    factor = draw.choice(["1", "-2", "y", "y - 1", "y**2 + 1", "y*(y + 1)"])
    side = term(f"({factor})*({shape}) + {draw.choice(('-1', 'y', 'y**2 - 1', 'exp(y)'))}")
    return [Fact(side, False), Fact(-side, False)], rules.Solve(0, "x")


def circle(draw):
    unit = draw.choice(("1", "1/2", "pi", "-2"))
    waves = [f"{draw.choice(('sin', 'cos'))}({draw.randint(-3, 3)}*{unit}*x + {draw.choice('0y1')})" for _ in range(2)]
    return [Fact(term(draw.choice((" + x*", " + 1/")).join(waves)), True)], rules.Circle("x", term(unit), "t")


def factor(draw):
    return draw.choice([draw.term(1, "xy"), term("exp(x)"), term("1 + y**2")])


def linear(draw):
    equation = draw.choice([[], facts("x*y >= exp(y)", "exp(y) >= x*y")])
    return equation, rules.Linear(tuple(draw.choices(range(4), k=2)), (factor(draw), factor(draw)))


def divide(draw):
    by = factor(draw)
    return [Fact(by * by * draw.term(1, "xy") + by * term("z"), True)], rules.Divide(by)


FUNCTIONS = ("exp", "log", "2", "3", "1/2", "-1", "-2/3")
STEPS = {
    rules.Cases: lambda draw: ([], rules.Cases(draw.term(2, "xy"))),
    rules.Whole: lambda draw: (facts("exp(k) > x"), rules.Whole(term(f"{draw.randint(1, 3)}*k**2 - k - 2"))),
    rules.Divide: divide,
    rules.Combine: lambda draw: (facts("exp(y) > x"), rules.Combine(0, factor(draw))),
    rules.Linear: linear,
    rules.Apply: lambda draw: ([], rules.Apply(0, draw.choice(FUNCTIONS), draw.term(1, "xy"))),
    rules.Square: lambda draw: ([], rules.Square(draw.term(1, "xy"), draw.term(2, "xy"))),
    rules.Solve: solve,
    rules.Affine: lambda draw: ([], rules.Affine("x", "t", draw.term(1, "y"), draw.term(1, "y"))),
    rules.Between: lambda draw: ([], rules.Between("x", "t", draw.term(1, "y"), draw.term(1, "y"))),
    rules.Warp: lambda draw: ([], rules.Warp("x", "t", draw.choice(FUNCTIONS))),
    rules.Circle: circle,
}


def drawn_steps(draw, kind, count):
    steps = []
    while len(steps) < count:
        with suppress(Declined):
            own, rule = STEPS[kind](draw)
            bounds = draw.sample(facts("x > -2", "3 >= x", "y > 0", "k >= 0"), draw.randint(0, 3))
            others = [Fact(draw.term(2, "xy") + draw.term(2, "xy"), draw.random() < 0.5) for _ in range(2)]
            ordered = [*others, *own] if kind is rules.Divide else [*own, *others]
            if goal := settle([*bounds, *ordered], frozenset("k")):
                rule.subgoals(goal)
                steps.append((goal, rule))
    return steps


def test_coq_accepts_every_rule_on_drawn_goals(coq):
    draw = Draw(0)
    steps = [step for kind in WRITERS for step in drawn_steps(draw, kind, 15)]
    assert [step for step, is_closed in zip(steps, verdicts(coq, steps), strict=True) if not is_closed] == []


def test_coq_refuses_a_wrong_use_of_every_rule(coq, monkeypatch):
    """The kernel asks for no side condition here, and checks nothing."""
    for name in ("having", "definedness"):
        monkeypatch.setattr(rules, name, lambda *_: [])
    monkeypatch.setattr(rules, "_require", lambda *_: None)
    goal, x, y = settle(facts("x*y > 1", "exp(x) > y + sin(x)")), term("x"), term("y")
    wrong = [
        rules.Cases(term("log(x)")),
        rules.Whole(x),
        rules.Divide(x),
        rules.Combine(0, y),
        rules.Linear((0, 1), (-term("1"), y)),
        rules.Apply(0, "2", y),
        rules.Square(-term("1"), x),
        rules.Solve(0, "x"),
        rules.Affine("x", "t", term("0"), y),
        rules.Between("x", "t", term("0"), y),
        rules.Warp("x", "t", "2"),
        rules.Warp("x", "y", "log"),
        rules.Circle("x", term("1"), "y"),
    ]
    assert {type(rule) for rule in wrong} == WRITERS.keys()
    right = [rules.Cases(x), rules.Warp("x", "t", "log"), rules.Circle("x", term("1"), "t")]
    assert verdicts(coq, [(goal, rule) for rule in wrong + right]) == [False] * len(wrong) + [True] * len(right)
