"""The kernel's rules, and what they are built on, give what is true on terms and facts that no derivation has.

Each argument is drawn so that it often breaks a side condition. The kernel may refuse it, but what it gives must hold.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from drawn_terms import CONSTANT_OF, LAST_STEP, P, Sampler, U, X, Z
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from plain_descent import OutOfReach
from term_runs import SMOOTH, Run
from term_values import Point, Values

from bounds.descent import definitions
from verify.derivations.kernel import rules, terms
from verify.derivations.kernel.arithmetic import ARITHMETIC, failures, unknown
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, minus, substitute
from verify.derivations.kernel.rules import KNOWN_ASSUMPTIONS, RULES, Sequent
from verify.derivations.kernel.terms import (
    INDEX,
    MOVING,
    ONE,
    ZERO,
    Refused,
    T,
    Tree,
    W,
    conjuncts,
    constant,
    needs,
    negation,
    number,
    signs,
    subterms,
)
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.search import Found, Resisted, prove_or_find

pytestmark = pytest.mark.slow

INDICES = {"i", "j"}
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


def le(small, large):
    return make("le", small, large)


def times(*factors):
    return make("mul", *factors)


def power(base, exponent):
    return make("power", base, label=str(exponent))


def call(name, argument):
    return make("call", argument, label=name)


def assumed(name):
    return make("holds", *([constant(CONSTANT_OF[name])] if CONSTANT_OF[name] else []), label=name)


# The arguments of each rule


def any_fact(draw):
    return draw.fact([draw.condition() for _ in range(draw.pick([1, 2]))], [draw.condition()])


def for_gather(draw):
    by = (any_fact(draw), any_fact(draw))
    return (*draw.some([*by[0].then, *by[1].then]), *draw.some([draw.condition(), *sorted(by[0].given)], 0.1)), by


def for_cut(draw):
    fact = any_fact(draw)
    return fact, tuple(
        draw.fact([each], [draw.condition()]) for each in draw.some([*sorted(fact.given), draw.likely()])
    )


def for_arithmetic(draw):
    a, b, c = (draw.term(depth=draw.pick([0, 1, 1])) for _ in range(3))
    atom, test = draw.term(depth=2), draw.term("T", 1)
    cited, goal = draw.pick(
        [
            ([le(a, b), le(b, c)], le(a, c)),
            ([le(a, b)], make(draw.pick(["le", "lt"]), a, b)),
            ([make("or", le(a, b), test)], le(a, a)),
            ([make("or", le(a, b), le(a, c))], le(a, make("max", b, c))),
            ([test], negation(negation(test))),
            ([], make("lt", atom, make("add", atom, ONE))),
            ([], le(ZERO, power(atom, 2))),
            ([], make(draw.pick(["le", "lt"]), *draw.pick([(ZERO, atom), (atom, ZERO), (ONE, atom)]))),
            ([], le(ONE, power(a, 2))),
            ([le(make("total", atom), b)], le(atom, atom)),
            ([le(make("if", test, atom, a), b)], le(atom, atom)),
        ]
    )
    parts = subterms(*cited, goal, *needs(goal))
    atoms = tuple(part for part in parts if part.sort in "RT" and (part.head not in ARITHMETIC or part == atom != ZERO))
    return (goal,), tuple(draw.fact([each]) for each in cited), atoms, proof_of(conjuncts(*cited), goal, atoms)


def proof_of(cited, goal, atoms):
    """The prover's proof if it soon finds one, and else an empty one, for the rule to refuse."""
    with suppress(Declined, OutOfTime), precision():
        cases = [case for _, case in failures(cited, conjuncts(goal), atoms)]
        outcome = prove_or_find(cases, [unknown(k).name for k in range(len(atoms))], Clock(0.2), [])
        if not isinstance(outcome, Found | Resisted):
            return outcome
    return ()


def for_cases(draw):
    condition = draw.condition(2)
    goal = draw.pick([draw.condition(), condition, make("or", condition, negation(condition))])
    yes = draw.fact([goal], [condition if draw.chance(0.9) else negation(condition)])
    no = draw.fact([goal if draw.chance(0.8) else le(T, T)], [negation(condition) if draw.chance(0.7) else condition])
    return condition, yes, no


def general_fact(draw, variable):
    """A fact that is true for every value of the variable, and that a capture or a forbidden value would make false."""
    if variable == INDEX:
        e = draw.term(depth=1, having={"i"})
        return draw.pick([rules.least(e), rules.each(le(e, ONE)), rules.holds("3"), Sequent.of([], [le(T, T)])])
    real = variable if variable.sort == "R" else make("norm", variable)
    e = draw.pick([real, make("add", real, draw.term(depth=1, lacking=INDICES | MOVING))])
    valued, small, when = le(e, e), le(e, ONE), draw.likely(lacking=INDICES)
    facts = [
        ([], le(real, make("add", real, ONE))),
        ([valued], make("eq", make("least", e), e)),
        ([small], make("every", small)),
        ([small], make("every_neuron", small)),
    ]
    if variable == W:
        facts = draw.pick([facts, TIED_TO_THE_RUN])
    else:
        facts += [
            ([valued], make("eq", make("total", e), times(T, e))),
            ([small], make("always", small)),
            ([make("reached", small)], small),
            ([valued, make("reached", when)], make("eq", make("first", when, e), e)),
        ]
    if variable.head == "constant":
        facts = draw.pick([facts, ABOUT_CONSTANTS.get(variable.label, [([], le(ZERO, variable))])])
    conditions, conclusion = draw.pick(facts)
    return Sequent.of(conditions, [conclusion])


SIZE, START_SIZE = Tree("norm", W), Tree("norm", Tree("start"))
TIED_TO_THE_RUN = [
    ([le(T, ZERO)], le(SIZE, START_SIZE)),
    ([le(SIZE, ONE)], make("reached", le(SIZE, ONE))),
    ([make("always", make("or"))], le(SIZE, START_SIZE)),
    ([assumed("2A"), assumed("3")], le(*(make("inner", Tree("comparator"), at) for at in (Tree("start"), W)))),
]
ABOUT_CONSTANTS = {
    "n": [([], le(ONE, constant("n")))],
    "eta": [([], make("eq", constant("stepsize"), times(constant("m"), constant("eta"))))],
    "gamma_two": [([assumed("two-point")], le(constant("gamma_two"), number("1/10")))],
    "alpha": [([], make("lt", ZERO, constant("alpha"))), ([assumed("2A")], le(constant("alpha"), make("d_phi", Z)))],
    "rho": [([], le(ZERO, constant("rho"))), ([assumed("1A")], *rules.holds("1A").then)],
}


def for_instance(draw):
    variable = draw.pick([X, X, X, U, P, W, W, INDEX, INDEX, *map(constant, [*ABOUT_CONSTANTS, "kappa", "alpha"])])
    fact = general_fact(draw, variable)
    variables = (variable, *draw.some([Z], 0.3))
    return fact, variables, tuple(draw.term(each.sort, draw.pick([0, 1, 1])) for each in variables)


def relation_fact(draw, index):
    relation = draw.likely(draw.pick([1, 2]), having=draw.some([index], 0.8))
    return draw.fact([relation if draw.chance(0.9) else draw.condition()], [draw.condition(lacking={index})])


def for_term(draw):
    e = draw.term(depth=1, having={"i"})
    large = draw.pick([e, e, power(e, 2), call("abs", e), make("add", e, number(3))])
    small = draw.pick([ZERO, ZERO, ZERO, number(-5)])
    return (draw.fact([make(draw.pick(["le", "lt"]), small, large)], [draw.condition(lacking={"i"})]),)


def falling_quantity(draw, low, high):
    """A quantity in x, and conditions under which its derivative is at most 0 by their form."""
    a, b, c = (draw.term(depth=draw.pick([0, 0, 1]), lacking={X.name}) for _ in range(3))
    line, vector = make("add", times(a, X), b), draw.term("W", 1, lacking={X.name})
    parabola, pole = make("add", times(line, X), c), make("add", power(X, -1), c)
    along = make("output", INDEX, make("add", W, times(X, vector)))
    between, falling = [le(low, X), le(X, high)], le(derivative(parabola, X), ZERO)
    if X.name in low.depends:
        return parabola, between  # The lower end is x + 1, so these never hold.
    at_both_ends = [substitute(falling, {X: end}) for end in (low, high)]
    return draw.pick(
        [
            (parabola, [*between, *at_both_ends]),
            (parabola, [*between, *at_both_ends]),
            (parabola, [falling]),
            (minus(c, X), []),
            (minus(make("phi", line), times(constant("slope"), call("abs", a), X)), [assumed("slope"), *needs(line)]),
            (minus(along, times(constant("rho"), make("norm", vector), X)), [assumed("1A"), *needs(vector)]),
            (pole, [*between, make("lt", ZERO, low)]),
            (pole, needs(power(X, -1))),
        ]
    )


def for_falls(draw):
    """Finitely many points cannot show a slope on a whole segment, so these facts are not found by trying them."""
    low, high = (draw.term(depth=draw.pick([0, 0, 1]), lacking={X.name}) for _ in range(2))
    if draw.chance(0.1):
        quantity = times(number(-1), power(constant("kappa"), 2))
        return (
            quantity,
            constant("kappa"),
            low,
            high,
            Sequent.of([], [le(derivative(quantity, constant("kappa")), ZERO)]),
        )
    low, high = draw.pick(
        [*[(low, high)] * 6, (ZERO, call("abs", high)), (make("add", X, ONE), make("add", X, number(2)))]
    )
    quantity, conditions = falling_quantity(draw, low, high)
    falling, valued = le(derivative(quantity, X), ZERO), needs(quantity)
    whole = Sequent.of([*conditions, *(each for each in valued if X.name not in each.depends)], [falling, *valued])
    slope = draw.pick(
        [
            *[whole] * 6,
            Sequent.of([*conditions, *needs(falling) - needs(power(X, -1))], [falling]),
            Sequent.of(valued, valued),
        ]
    )
    return quantity, X, *((low, high) if draw.chance(0.9) else (high, low)), slope


def invariant(draw, *shapes):
    e = draw.term(depth=1, having=draw.pick([["t"], ["w"]]))
    bound = draw.pick([draw.term(depth=0), number(draw.pick([1, 2]))])
    small, large = draw.pick(
        [(T, bound), (e, bound), (make("total", e), times(T, bound)), *(shape(e) for shape in shapes)]
    )
    return le(small, large) if draw.chance(0.7) else le(large, small)


def for_induct(draw):
    then = invariant(draw, lambda e: (e, at_start(e)))
    during = tuple(draw.some([draw.pick([later(then), draw.likely(having={"t"}, lacking=INDICES)])], 0.6))
    scope = [*during, *(make("always", each) for each in during)]
    base = draw.fact([at_start(then) if draw.chance(0.85) else le(T, T)], draw.some([then, *scope], 0.3))
    step = draw.fact([later(then) if draw.chance(0.9) else then], [then, *scope])
    return (then,), base, step, during


def for_induct_since(draw):
    of_time = make(draw.pick(["le", "eq"]), number(draw.pick([0, 1, 2])), T)
    since = draw.pick([of_time, draw.likely(2, having=[draw.pick(["t", "w"])], lacking=INDICES)])
    when = since if draw.chance(0.7) else le(ONE, T)
    then = invariant(draw, *[lambda e: (e, make("first", when, e))] * 3)
    reached, not_before = make("reached", since), make("always", negation(since))
    then = draw.pick([then, then, then, then, since, not_before])
    base = draw.fact([at_first(then, since) if draw.chance(0.9) else le(T, T)], [reached, since, not_before])
    offered = [then, reached, *draw.some([since, not_before], 0.3)]
    step = draw.fact([later(then, since) if draw.chance(0.9) else then], offered)
    return (then,), base, step, since


OF_THE_ACTIVATION = ("slope", "2A", "2B", "2C", "sigmoid")


def for_establish(draw):
    """What an assumption says with a looser constant, or a part of that, or what is shown only at some points."""
    is_network = draw.run.problem.gain == 1
    name = draw.pick(list(KNOWN_ASSUMPTIONS) if is_network else ["network", "1A", *OF_THE_ACTIVATION])
    known = [constant(CONSTANT_OF[name])] if CONSTANT_OF[name] else []
    new = [draw.term(depth=1, lacking={*INDICES, *MOVING, "start", X.name, Z.name, U.name, P.name}) for _ in known]
    body = [substitute(each, dict(zip(known, new, strict=True))) for each in rules.holds(name).then]
    said = [each for each in body if each.head != "holds"]
    looser = [le(b, a) if name in ("2A", "3") else le(a, b) for a, b in zip(known, new, strict=True)]
    facts = [Sequent.of([assumed(name), *looser], said)] * 3 + [Sequent.of(said, said), Sequent.of([], [le(T, T)])]
    # What is said of the activation is true whether or not the predictor is a two-layer network.
    network = Values(Run(replace(draw.run.problem, gain=1)))
    if name in OF_THE_ACTIVATION and network.of(make("holds", *new, label=name), Point()):
        facts += [Sequent.of([], said)] * 5
    return name, tuple(new), draw.pick(facts)


def vectors(draw):
    sort = draw.pick("WD")
    return draw.term(sort), draw.term(sort)


def for_blocks(draw):
    return tuple(times(draw.pick([ONE, ONE, ONE, Tree("a")]), draw.term("W")) for _ in range(2))


def of_the_run(draw):
    return (draw.condition(2, lacking=INDICES if draw.chance(0.85) else ()),)


ARGUMENTS = {
    "assume": lambda draw: ((draw.condition(), draw.condition()),),
    "gather": for_gather,
    "cut": for_cut,
    "arithmetic": for_arithmetic,
    "cases": for_cases,
    "instance": for_instance,
    "mean": lambda draw: (relation_fact(draw, "i"),),
    "neuron_mean": lambda draw: (relation_fact(draw, "j"),),
    "term": for_term,
    "every": lambda draw: (relation_fact(draw, "i"),),
    "each": lambda draw: (draw.condition(having={"i"}),),
    "least": lambda draw: (draw.term(having={"i"}),),
    "attained": lambda draw: (draw.term(having={"i"}),),
    "two_samples": lambda draw: (draw.term(having={"i"}),),
    "square": lambda draw: vectors(draw)[:1],
    "cauchy": vectors,
    "at_origin": lambda draw: (draw.term(having=[draw.pick(["w", "w", "past"])]),),
    "falls": for_falls,
    "induct": for_induct,
    "induct_since": for_induct_since,
    "later": lambda draw: (any_fact(draw),),
    "reaches": of_the_run,
    "unreached": of_the_run,
    "holds": lambda draw: (draw.pick(list(KNOWN_ASSUMPTIONS)),),
    "establish": for_establish,
    "definition": lambda draw: (draw.pick([*definitions.EQUATIONS, *definitions.NETWORK_EQUATIONS]),),
    "blocks": for_blocks,
}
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
