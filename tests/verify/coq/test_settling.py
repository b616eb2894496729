"""Coq draws from a goal's facts all that `settle` does, and nothing that does not follow."""

import re
from contextlib import suppress

import pytest
from drawn_formulas import Draw

from bounds.formula import parse
from verify.coq import terms
from verify.coq.refutation import Refutation
from verify.coq.settling import Settling
from verify.coq.syntax import Source, Unexportable, code
from verify.prover.kernel.goals import Fact, settle, settle_reporting
from verify.prover.kernel.rules import AppliedRule, Cover, Focus, Reduce
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined

CONSTANTS = ["0", "0", "1", "1", "-1", "1/3", "2", "-5/2", "pi", "log(2)", "sqrt(2)", "exp(-1)"]
CHAINS = [
    "{}",
    "{}",
    "-{}",
    "3*{}",
    "-log(2)*{}",
    "exp(-2*{})",
    "log(1 + {})",
    "sqrt({})",
    "{}**2",
    "1/{}",
    "exp({}**3)",
]
FACTORS = ["x", "y", "-y", "x - 1", "3*x - 1", "x + y", "x - y", "1 + y**2", "exp(x) - 1", "2 - x", "sqrt(x)", "2"]
WRAPPERS = ["{}", "{}", "{}", "log({}) + y", "sqrt({}) - x", "({})**(-1/3) - 1", "exp(sqrt({})) - 2", "log({})**2 - x"]


def facts(*texts):
    return [Fact(term_of(r.lhs) - term_of(r.rhs), r.rel_op == ">") for r in map(parse, texts)]


def drawn_facts(draw):
    x, value = draw.choice("xy"), draw.choice(CONSTANTS)
    powers = [f"({draw.choice(FACTORS)})**{draw.choice((1, 1, 1, 2, 3, -1, -2))}" for _ in range(draw.randint(1, 3))]
    relation = draw.choice((">", ">="))
    texts = [
        *[[f"{draw.choice(CHAINS).format(x)} {relation} {value}"]] * 5,
        *[[f"{draw.choice(WRAPPERS).format('*'.join(powers))} {relation} 0"]] * 5,
        [f"{draw.choice(FACTORS)} {relation} 0"],
        ["x >= y", "y >= x", f"(x - y)*({draw.choice(FACTORS)}) {relation} 0"],
        [f"{x} >= {value}", f"2*({value}) >= 2*{x}"],
        [f"{draw.formula(2, 'xy')} {relation} 0"],
    ]
    return facts(*draw.choice(texts))


def settlings(count, seed=0):
    """Lists of facts, each with its whole variables, its settled goal and its moves."""
    draw, found = Draw(seed), []
    while len(found) < count:
        with suppress(Declined, ValueError):
            given = [fact for _ in range(draw.randint(2, 5)) for fact in drawn_facts(draw)]
            whole, moves = frozenset(draw.choice(("", "", "", "x", "xy"))), []
            found.append((given, whole, settle_reporting(given, whole, moves.append), moves))
    return found


def leaves(source, rule, given, whole, refuted):
    """Coq's test that the rule applies to the given facts, and that its subgoals have all the refuted ones."""
    done = "[]" if refuted is None else f"[{terms.goal(source, refuted)}]"
    found = f"subgoals {rule} {terms.goal(source, given, whole)}"
    return f"match {found} with Some l => forallb (closed {done}) l | None => false end"


def answers(coq, source, questions):
    source.require("Settle")
    source.sentences += [f"Compute {question}." for question in questions]
    finished = coq(source)
    assert finished.returncode == 0, finished.stderr
    return re.findall(r"= (.*)", finished.stdout)


def test_the_reported_moves_lead_from_the_facts_to_the_settled_goal():
    for given, whole, goal, moves in settlings(150):
        assert goal == settle(given, whole)
        known = set(given)
        for move in moves:
            assert {move.fact, *move.others, *(bound.fact for bound in move.bounds)} <= known
            known.update(move.drawn)
        assert moves[-1].kind == "contradicted" if goal is None else known.issuperset(goal.everything)


@pytest.mark.slow
def test_coq_repeats_every_move_on_drawn_facts(coq):
    source, cases, questions = Source(), [], []
    for given, whole, goal, moves in settlings(250):
        drawn = list(dict.fromkeys(fact for move in moves for fact in move.drawn))
        settling = Settling(source, given, moves)
        questions.append(leaves(source, settling.rule(drawn), settling.needed, settling.needed_whole, drawn))
        cases.append((given, whole))
        if goal is None:
            settling = Settling(source, given, moves)
            rule = settling.contradiction(moves[-1])
            questions.append(leaves(source, rule, settling.needed, settling.needed_whole, None))
            cases.append((given, whole))
    assert [case for case, found in zip(cases, answers(coq, source, questions), strict=True) if found != "true"] == []
    assert set(re.findall(r"By\.(\w+)", source.text)) == {
        *("given", "bounded", "tightened", "changed", "reduced", "factor", "replacing", "pinned", "inside"),
        *("pieces", "intact", "evident", "enclosure", "multiple", "root", "together", "factoring"),
    }


@pytest.mark.slow
def test_a_contradiction_fails_without_a_fact_that_it_needs(coq):
    source, questions = Source(), []
    for given, whole, goal, moves in settlings(80, seed=1):
        if goal is None:
            rule = (settling := Settling(source, given, moves)).contradiction(moves[-1])
            dropped = next(iter(settling.needed))
            questions.append(leaves(source, rule, [each for each in given if each.term != dropped.term], whole, None))
    assert len(questions) > 20
    assert set(answers(coq, source, questions)) == {"false"}


@pytest.mark.slow
def test_a_factor_that_the_kernel_leaves_under_a_root_stays_there(coq):
    given, moves = facts("x >= 0", "sqrt(4*y/x**(5/2)/(2 + 2*y**2)) > z"), []
    goal, source = settle_reporting(given, frozenset(), moves.append), Source()
    rule = Settling(source, given, moves).rule(goal.everything)
    assert "By.pieces" in source.text
    assert answers(coq, source, [leaves(source, rule, given, (), goal.everything)]) == ["true"]


X = code("x")
SELF = "(By.multiple 1 {} By.evident)"
LOGARITHM = (
    "By.changed {1} (By.replacing [By.inside {atom} 1 (By.replacing [] None) (By.pieces [] [%s; By.evident])] None)"
)

# A move, then facts of which it gives the last, and then others that differ so that the last does not follow.
MOVES = [
    ("By.bounded {1} [{0}]", ("x >= 0", "x**2 > 4", "x > 2"), ("x >= -3", "x**2 > 4", "x > 2")),
    ("By.bounded {0} []", ("log(x) > 0", "x > 1"), ("log(x) >= 0", "x > 1")),
    ("By.bounded {0} []", ("exp(-x) > 1", "0 > x"), ("exp(-x) > 1", "x > 0")),
    (f"By.reduced [] {{1}} [{SELF.format('{0}')}]", ("x > 0", "x*y >= 0", "y >= 0"), ("x >= 0", "x*y >= 0", "y >= 0")),
    ("By.reduced [] {0} []", ("x**2*y > 0", "y > 0"), ("x**2*y >= 0", "y >= 0")),
    ("By.reduced [] {1} [By.enclosure [{0}] POSITIVE]", ("x > 1", "x*y > 0", "y > 0"), ("x > -1", "x*y > 0", "y > 0")),
    ("By.factor [] 0 {0} By.evident", ("x*y > 0", "x**2 > 0"), ("x*y >= 0", "x**2 > 0")),
    ("By.factor [] 0 {0} By.evident", ("sqrt(x)*y > 0", "x > 0"), ("x*y > 0", "x > 0")),
    (
        f"By.changed {{2}} (By.replacing [By.pinned {X} {{0}} (By.multiple (-1) {{1}} By.evident)] None)",
        ("x >= 1", "1 >= x", "y > 1/x", "y > 1"),
        ("x >= 1", "2 >= x", "y > 1/x", "y > 1"),
    ),
    (
        LOGARITHM % SELF.format("{0}"),
        ("x > 0", "log(x*y) > 1", "log(x) + log(y) > 1"),
        ("x > -2", "log(x*y) > 1", "log(x) + log(y) > 1"),
    ),
    (
        f"By.tightened {{last}} [By.given (Fact (variable {X}) Whole)] (By.multiple 1 {{0}} By.evident)",
        ("x > 0", "x >= 1"),
        ("x >= 0", "x >= 1"),
    ),
    (
        f"By.tightened {{last}} [By.given (Fact (variable {X}) Whole)] (By.multiple 1 {{0}} By.evident)",
        ("x**2 > 0", "x**2 >= 1"),
        ("x/2 > 0", "x/2 >= 1"),
    ),
]


@pytest.mark.slow
def test_coq_refuses_a_move_where_its_result_does_not_follow(coq):
    source, questions = Source(), []
    for move, *cases in MOVES:
        for *given, last in (facts(*texts) for texts in cases):
            named = {"last": terms.term(source, last.term), "atom": terms.atom(source, given[-1].term.atoms[0])}
            written = move.format(*(f"(By.given {terms.fact(source, fact)})" for fact in given), **named)
            questions.append(leaves(source, f"(settling [{written}])", given, "x", [last]))
    assert answers(coq, source, questions) == ["true", "false"] * len(MOVES)


def test_a_contradiction_is_written_once_and_with_only_the_facts_that_it_needs():
    refutation = Refutation(Source(), [], {})
    refutation.refute(facts("y > z", "2*x > 1", "z > 0", "0 > x"))
    refutation.refute(facts("0 > x", "y > 3", "2*x > 1"))
    assert refutation.refuted == [set(facts("2*x > 1", "0 > x"))]


@pytest.mark.slow
def test_focus_and_reduce_are_checked_and_a_step_that_fails_is_named(coq):
    given = facts("2*x > 0", "y > z", "x*(y - w) > 0")
    goal, checked = settle(given), []
    for rule in (Reduce(), Focus((1,)), Cover(".")):
        checked.append(AppliedRule(len(checked), goal, rule))
        (goal,) = [goal] if isinstance(rule, Cover) else rule.apply(goal)
    refutation = Refutation(source := Source(), checked, {Cover: lambda *_: "(settling [])"})
    refutation.refute(given)
    closes = f"closed (refuted_by {refutation.text}) {terms.goal(source, given)}"
    assert len(refutation.refuted) > 1
    assert answers(coq, source, [f"failed_steps {refutation.text}", closes]) == ["[0%nat]", "false"]


@pytest.mark.slow
def test_a_sign_that_a_rule_asked_of_its_goal_needs_no_step_of_the_certificate(coq):
    given = facts("x > 0", "0 >= log(2 + x + x**3)")
    assert settle(given) is not None  # It takes the logarithm apart, and so loses its sign.
    refutation = Refutation(source := Source(), [], {})
    refutation.refute(given)
    assert answers(coq, source, [f"closed (refuted_by {refutation.text}) {terms.goal(source, given)}"]) == ["true"]


def test_a_goal_that_the_certificate_leaves_open_is_not_exported():
    with pytest.raises(Unexportable, match="does not show"):
        Refutation(Source(), [], {}).refute(facts("x > 0", "y > x"))
    given = facts("y > x")
    with pytest.raises(Unexportable, match="does not know the rule cover"):
        Refutation(Source(), [AppliedRule(0, settle(given), Cover("."))], {}).refute(given)
