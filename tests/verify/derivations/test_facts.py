"""Every fact of every derivation is true on runs, by an evaluator that shares nothing with the kernel."""

from contextlib import suppress
from fractions import Fraction
from itertools import filterfalse
from random import Random

import pytest
from plain_descent import OutOfReach
from sympy import Lt, Rational, log
from term_runs import KINKED, LINEAR, SMOOTH, TWO_POINTS, Problem, Run, drawn_problem
from term_values import Point, Values, drawn_choice, varies_with

from bounds.catalog import CLAIMS
from bounds.descent.vocabulary import G, L, q_i, t
from bounds.paper.claims.transition import tau
from bounds.paper.premises import S5_TWO_LAYER, threshold_two_layer
from bounds.symbols.operators import always, change, reached
from verify.derivations.kernel.reading import read, read_premise
from verify.derivations.kernel.rules import Sequent, check_part
from verify.derivations.kernel.terms import subterms

PROBLEMS = [drawn_problem(Random(seed)) for seed in range(100)]
STEPS = (0, 1, 6)
CHOICES = 2


def one_point(stepsize, start, **constants):
    """The linear predictor on the point 1. It has α = γ = 1 and κ = β̃ = 0, so τ and the budget are least."""
    return Problem(LINEAR, ((1,),), (1,), (1,), ((start,),), Fraction(stepsize), (1,), constants=constants)


# τ is least near this stepsize, where it is just below 4,864.
PAST_TAU, AROUND_TAU = one_point("4.7", -2), (4_863, 4_864, 4_900)
# Corollary 4.2 asks for t ≥ 4Kc₂² = 65,536 and η = t/(Kc₂).
WHOLE_BUDGET, BUDGET = one_point(32, -3, b=3), 65_536
BUDGET_PREMISE = next(premise for premise in CLAIMS["cor-4.2/risk"].premises if premise.name == "budget")


@pytest.fixture(scope="module")
def facts(certificates):
    """Each distinct fact, with the first step that gives it."""
    found = {}
    for claim_id, certificate in certificates.items():
        parts = {}
        for stored in (*certificate["lemmas"], {**certificate, "name": claim_id}):
            part = parts[stored["name"]] = check_part(stored, parts)
            for position, step in enumerate(part.steps):
                found.setdefault(step.fact, f"{stored['name']}, step {position} ({step.rule})")
    return found


class Evidence:
    """What runs have shown of the facts."""

    def __init__(self, facts):
        self.facts = facts
        self.met = set()
        self.strict = set()
        """The pairs of a fact and a conclusion that would have been false with its sides exchanged."""
        self.false = {}
        self.readings = 0

    def gather(self, values, points, facts):
        for fact in facts:
            given, on = sorted(fact.given), frozenset().union(*map(varies_with, (*fact.given, *fact.then)))
            distinct = {
                ("t" in on and at.t, "i" in on and at.i, "j" in on and at.j, "variables" in on and at.choice): at
                for at in points
            }
            for at in distinct.values():
                with suppress(OutOfReach):
                    if values.hold(given, at):
                        self._judge(fact, values, at)

    def _judge(self, fact, values, at):
        if values.hold(fact.then, at):
            self.met.add(fact)
            self.readings += 1
            unseen = (P for P in inequalities(fact) if (fact, P) not in self.strict)
            self.strict.update((fact, P) for P in unseen if not values.same(*(values.of(side, at) for side in P.args)))
        elif fact not in self.false and values.finer().breaks(fact, at):
            self.false[fact] = f"{self.facts[fact]} at step {at.t} of {values.run.problem}"


def inequalities(fact):
    return [P for P in fact.then if P.head in ("le", "lt")]


def drawn_points(random, run, steps, choices):
    return [
        Point(step, random.randrange(run.n), random.randrange(run.m), drawn_choice(random))
        for step in steps
        for _ in range(choices)
    ]


def walks_the_whole_run(fact):
    return any(part.head in ("total", "always") for part in subterms(*fact.given, *fact.then))


def is_absurd(fact):
    """Whether it is in a branch that supposes S5 not to be met in time, in order to refute that."""
    late = {read(tau < t), read(always(threshold_two_layer < L))}
    over_budget = {read(~reached(S5_TWO_LAYER)), *read_premise(BUDGET_PREMISE)}
    return late <= fact.given or over_budget <= fact.given


@pytest.mark.slow
def test_every_fact_is_true_wherever_its_conditions_hold(facts):
    evidence, random = Evidence(facts), Random(0)
    for run in map(Run, PROBLEMS):
        evidence.gather(Values(run), drawn_points(random, run, STEPS, CHOICES), facts)
    run = Run(PAST_TAU)
    evidence.gather(Values(run), drawn_points(random, run, AROUND_TAU, 1), facts)
    run = Run(WHOLE_BUDGET)
    evidence.gather(Values(run), drawn_points(random, run, [BUDGET], 1), filterfalse(walks_the_whole_run, facts))

    assert not list(evidence.false.values())
    absurd = set(filter(is_absurd, facts))
    assert not [place for fact, place in facts.items() if fact not in evidence.met | absurd]
    assert len(absurd) <= 5 and not absurd & evidence.met
    # The power of the test. An inequality that survives its reversal had equal sides throughout, as a base case has.
    reversible = sum(len(inequalities(fact)) for fact in facts)
    print(f"{len(evidence.met)} of {len(facts)} facts were met, at {evidence.readings:,} points in all.")
    print(f"{len(evidence.strict)} of {reversible} inequalities are false when they are reversed.")
    assert len(evidence.strict) >= 0.94 * reversible


def test_the_runs_include_the_corner_cases():
    assert {problem.activation for problem in PROBLEMS} == {*SMOOTH, *KINKED}
    assert any(len(problem.points) == len(problem.signs) == 1 for problem in PROBLEMS)
    assert any(problem.points in TWO_POINTS and not any(map(any, problem.start)) for problem in PROBLEMS)
    assert any(problem.gain != 1 for problem in PROBLEMS)
    assert AROUND_TAU[0] < Values(Run(PAST_TAU)).of(read(tau), Point()) < AROUND_TAU[1]


@pytest.mark.parametrize(
    "false",
    [L <= G, G <= L * Rational(999, 1000), change(L) <= 0, Lt(G, G, evaluate=False), log(q_i) <= q_i],
    ids=["reversed", "tightened", "without its premise", "strict at a tie", "without a value"],
)
def test_a_false_fact_is_noticed(false):
    facts = {Sequent.of([], [read(false)]): "planted"}
    evidence, random = Evidence(facts), Random(0)
    for run in map(Run, PROBLEMS):
        if not evidence.false:
            evidence.gather(Values(run), drawn_points(random, run, STEPS, 1), facts)
    assert evidence.false
