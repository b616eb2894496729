"""Arguments for each rule of derivations, drawn by a `Sampler` so that they often break a side condition."""

from contextlib import suppress
from dataclasses import replace

from drawn_terms import CONSTANT_OF, P, U, X, Z
from term_runs import Run
from term_values import Point, Values

from bounds.descent import definitions
from verify.derivations.kernel import rules
from verify.derivations.kernel.arithmetic import ARITHMETIC, failures, unknown
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make, minus, substitute
from verify.derivations.kernel.rules import KNOWN_ASSUMPTIONS, Sequent
from verify.derivations.kernel.terms import (
    INDEX,
    MOVING,
    ONE,
    ZERO,
    T,
    Tree,
    W,
    conjuncts,
    constant,
    needs,
    negation,
    number,
    subterms,
)
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.terms import Declined
from verify.prover.tactics.search import Found, Resisted, prove_or_find

INDICES = {"i", "j"}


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
