"""The kernel's rules, and what they are built on, give what is true on terms and facts that no derivation has.

Each argument is drawn so that it often breaks a side condition. The kernel may refuse it, but what it gives must hold.
"""

from collections import Counter
from dataclasses import replace

import pytest
from drawn_arguments import ARGUMENTS, INDICES, call, le, power, times
from drawn_terms import LAST_STEP, P, Sampler, U, X, Z
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from plain_descent import OutOfReach
from term_runs import SMOOTH

from verify.derivations.kernel import terms
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, minus, substitute
from verify.derivations.kernel.rules import RULES
from verify.derivations.kernel.terms import (
    INDEX,
    ONE,
    ZERO,
    Refused,
    T,
    Tree,
    W,
    constant,
    needs,
    negation,
    number,
    signs,
    subterms,
)

pytestmark = pytest.mark.slow

BATCH = 10


def outcomes(attempt, count, activations=None):
    """Make `count` attempts, or more in a larger profile, each on its own sampler. Counts what they return."""
    counts, batches = Counter(), count // BATCH * settings.default.max_examples // 100

    @settings(max_examples=batches, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def batch(random):
        for _ in range(BATCH):
            try:
                counts.update(attempt(Sampler(random, activations)))
            except Refused:
                counts["refused"] += 1
            except OutOfReach:
                counts["out of reach"] += 1

    batch()
    print(dict(counts))
    assert counts["out of reach"] <= batches * BATCH / 20
    return counts


def check(draw, agrees, *shown):
    """Require `agrees(values, point)` at every point. A failure counts if it remains at a far higher precision."""
    for at in draw.points:
        assert agrees(draw.values, at) or agrees(draw.values.finer(), at), (*shown, at[:3], draw.run.problem)


ATTEMPTS = {"instance": 800, "falls": 400, "induct": 400, "induct_since": 600, "establish": 500, "cases": 200}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_gives_a_true_fact(name):
    def attempt(draw):
        arguments = ARGUMENTS[name](draw)
        fact = RULES[name](*arguments)
        check(draw, lambda values, at: not values.breaks(fact, at), fact, arguments)
        return ["accepted", *["met"] * any(draw.values.hold(sorted(fact.given), at) for at in draw.points)]

    count = ATTEMPTS.get(name, 150)
    assert outcomes(attempt, count)["met"] >= count // 10


# What the rules are built on


def any_term(draw, depth=3, **restrictions):
    return draw.term(draw.pick("RRRRTTWD"), depth, **restrictions)


def has_a_value(draw, term):
    """Whether the term has a value everywhere, nowhere, or at some points."""
    missing = {draw.values.of(term, at) is None for at in draw.points}
    return "partly" if len(missing) == 2 else "nowhere" if True in missing else "everywhere"


def test_the_normal_form_has_the_value_and_the_domain_of_the_term():
    heads = set()

    def attempt(draw):
        head, args, label = draw.parts(draw.pick("RRRRWDST"), draw.pick([2, 3]))
        written, normal = Tree(head, *args, label=label), make(head, *args, label=label)
        heads.update(part.head for part in subterms(written))
        check(draw, lambda values, at: values.same(values.of(written, at), values.of(normal, at)), written, normal)
        return [has_a_value(draw, written), *["rewritten"] * (normal != written)]

    counts = outcomes(attempt, 1000)
    assert counts["rewritten"] >= 200 and counts["partly"] >= 50
    assert heads == set(terms._HEADS)


def test_a_part_without_a_value_does_not_cancel_unnoticed():
    def attempt(draw):
        e = make(
            draw.pick(["mul", "add"]), draw.pick([call("log", draw.term(depth=0)), draw.term()]), draw.term(depth=0)
        )
        vector = times(e, draw.term("W", 0))
        head, *args = draw.pick(
            [
                ("add", vector, times(number(-1), vector)),
                ("inner", vector, Tree("origin")),
                ("mul", e, Tree("origin")),
                (draw.pick(["mean", "neuron_mean", "phi"]), draw.pick([minus(e, e), times(ZERO, e), power(e, 2)])),
            ]
        )
        written, normal = Tree(head, *args), make(head, *args)
        check(draw, lambda values, at: values.same(values.of(written, at), values.of(normal, at)), written, normal)
        return ["accepted"]

    counts = outcomes(attempt, 100)
    assert counts["accepted"] >= 20 and counts["refused"] >= 20


def test_the_negation_holds_just_where_the_condition_is_false():
    def attempt(draw):
        condition = draw.term("T", 2)
        negated = negation(condition)
        check(draw, lambda values, at: values.hold([negated], at) == (values.of(condition, at) is False), condition)
        return ["accepted"]

    assert outcomes(attempt, 200)["accepted"] >= 100


def test_the_needs_of_a_term_hold_just_where_it_has_a_value():
    def attempt(draw):
        term = any_term(draw)
        conditions = sorted(needs(term))

        def agrees(values, at):
            is_met, is_valued = values.hold(conditions, at), values.of(term, at) is not None
            return is_met == is_valued or (is_valued and term.head in ("and", "or"))

        check(draw, agrees, term, conditions)
        return [has_a_value(draw, term)]

    counts = outcomes(attempt, 1000)
    assert counts["partly"] >= 50 and counts["nowhere"] >= 50


def test_a_number_has_one_of_its_signs():
    def attempt(draw):
        term = draw.term(depth=draw.pick([1, 2, 2]))
        found = signs(term)

        def agrees(values, at):
            value = values.of(term, at)
            return value is None or values.mp.sign(value) in set(found)

        check(draw, agrees, term, found)
        return ["narrowed"] * (len(found) < 3)

    assert outcomes(attempt, 1500)["narrowed"] >= 300


def test_a_substitution_has_the_value_of_the_term_at_the_new_values():
    def attempt(draw):
        keys = [draw.pick([X, X, U, P, W, W, INDEX, INDEX, constant("kappa")]), *draw.some([Z], 0.3)]
        term = any_term(draw, draw.pick([2, 3]), having=[keys[0].name])
        if term.sort == "R" and draw.chance(0.4):
            term = make(draw.pick(["total", "least", "neuron_mean"]), term)
        new = {key: draw.term(key.sort, draw.pick([0, 1])) for key in keys}
        result = substitute(term, new)

        def agrees(values, at):
            chosen = {(key.head, key.label): values.of(value, at) for key, value in new.items()}
            if None in chosen.values():
                return True
            moved = at._replace(i=chosen.get(("i", ""), at.i), w=chosen.get(("w", "")))
            there = moved._replace(choice=replace(at.choice, chosen=chosen))
            return values.same(values.of(result, at), values.of(term, there))

        check(draw, agrees, term, new)
        return ["accepted"]

    counts = outcomes(attempt, 400)
    assert counts["accepted"] >= 200 and counts["refused"] >= 10


def moving_term(draw, since):
    term = any_term(draw, 2, having=[draw.pick(["w", "t", "past", "past"])])
    if term.sort == "R" and draw.chance(0.4):
        return make("add", term, make("first", since, draw.term()))
    return make("first", since, draw.likely()) if draw.chance(0.15) else term


def test_a_term_one_step_later_has_the_next_value():
    def attempt(draw):
        since = draw.likely(lacking=INDICES)
        term, known = moving_term(draw, since), draw.some([since], 0.7)
        moved = later(term, *known)

        def agrees(values, at):
            is_due = values.hold([Tree("reached", each) for each in known], at)
            return not is_due or values.same(values.of(moved, at), values.of(term, at._replace(t=at.t + 1)))

        check(draw, agrees, term, known)
        return ["accepted", *["with history"] * ("past" in term.depends)]

    assert outcomes(attempt, 300)["with history"] >= 50


def test_a_term_at_the_start_has_the_value_of_step_0():
    def attempt(draw):
        term = moving_term(draw, le(ONE, T))
        moved = at_start(term)
        check(draw, lambda values, at: values.same(values.of(moved, at), values.of(term, at._replace(t=0))), term)
        return ["accepted", *["with history"] * ("past" in term.depends)]

    assert outcomes(attempt, 200)["with history"] >= 20


def test_a_term_at_the_first_step_of_a_condition_has_its_value_there():
    def attempt(draw):
        since = draw.pick([le(number(2), T), draw.likely(lacking=INDICES)])
        term = moving_term(draw, since)
        moved = at_first(term, since)

        def agrees(values, at):
            step = next((t for t in range(LAST_STEP + 1) if values.of(since, at._replace(t=t))), None)
            return at.t != step or values.same(values.of(moved, at), values.of(term, at))

        check(draw, agrees, term, since)
        return ["rewritten"] * (moved != term)

    assert outcomes(attempt, 400)["rewritten"] >= 30


def differentiable(draw, depth):
    """A term in x, mostly of the operations that have a rule."""
    if depth == 0:
        return draw.pick([X, X, draw.term(depth=1, having=[X.name])])
    inner, other = differentiable(draw, depth - 1), draw.pick([draw.term(depth=1), X])
    return draw.pick(
        [
            make(draw.pick(["add", "mul"]), inner, other),
            power(inner, draw.pick([2, 3, -1, -2, 1, 0, "1/2"])),
            make("phi", inner),
            make("output", INDEX, make("add", times(inner, draw.term("W", 1)), W)),
        ]
    )


def test_a_derivative_is_the_limit_of_differences():
    def attempt(draw):
        term = differentiable(draw, draw.pick([1, 2, 3]))
        if X.name not in term.depends:
            return []
        slope = derivative(term, X)

        def agrees(values, at):
            h, x = values.mp.mpf(10) ** -(values.mp.dps // 4), values.of(X, at)
            choices = (replace(at.choice, chosen={("variable", "x"): x + dx}) for dx in (h, 0, -h))
            up, here, down = (values.of(term, at._replace(choice=choice)) for choice in choices)
            if here is None:
                return True
            found = values.of(slope, at)
            return found is not None and abs((up - down) / (2 * h) - found) <= h * (1 + abs(found))

        draw.points = draw.random.sample(draw.points, 3)
        check(draw, agrees, term)
        return ["accepted"]

    assert outcomes(attempt, 200, SMOOTH)["accepted"] >= 80
