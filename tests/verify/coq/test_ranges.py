"""Coq's enclosures find the signs that the prover's do, and no others."""

import math
import random
import re
from fractions import Fraction

import pytest

from bounds.formula import parse
from verify.coq import cover, terms
from verify.coq.refutation import Refutation
from verify.coq.syntax import Source, Unexportable, applied, boolean, code, listed
from verify.prover.kernel.calculus import ANY_SIGN, FUNCTIONS, NONPOSITIVE, POSITIVE, conditions, substitute
from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal
from verify.prover.kernel.intervals import Cell, constant_signs, precision
from verify.prover.kernel.rules import Cover, is_excluded, whole_range
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import PI, Declined, number, total, variable

ENDS = [Fraction(q) for q in ["-20", "-3", "-1", "-1/3", "0", "0", "0", "1/1000", "1/2", "1", "1", "2", "7"]]
EXPONENTS = [Fraction(q) for q in ["2", "3", "-1", "-2", "1/2", "-1/2", "1/3", "3/2"]]


@pytest.fixture(autouse=True)
def _kernel_precision():
    with precision():
        yield


def read(text):
    return term_of(parse(text))


def drawn_term(rng, names, depth):
    def factor():
        u = drawn_term(rng, names, depth - 1) if depth and rng.random() < 0.4 else variable(rng.choice(names))
        kind = rng.choice([*FUNCTIONS, "exp", "exp", "power", "power", "power", "same", "same", "pi"])
        if kind in FUNCTIONS:
            return FUNCTIONS[kind](u)
        return u ** rng.choice(EXPONENTS) if kind == "power" else PI if kind == "pi" else u

    parts = [factor() * (factor() if rng.random() < 0.4 else 1) for _ in range(rng.randint(1, 2 + depth))]
    return total(part * rng.choice([1, 1, -1, -2, Fraction(1, 3)]) for part in parts) + rng.choice([0, 0, 1, -1])


def drawn_cases(seed, depth):
    """Terms, each with bounds and with its value at a point within them."""
    rng = random.Random(seed)
    while True:
        names, bounds, point = rng.choice(["x", "x", "xy"]), [], {}
        for x in names:
            low, high = sorted(rng.sample(sorted(set(ENDS)), 2))
            low = rng.choice([low, *(end for end in ENDS if end < high)])
            sides = [(side, end) for side, end in ((LOWER, low), (UPPER, high)) if rng.random() < 0.75]
            bounds += [Bound(x, side, number(end), rng.random() < 0.5) for side, end in sides]
            point[x] = number((2 * low + high) / 3)
        try:
            u = drawn_term(rng, names, depth)
            if u.variables and all(constant_signs(substitute(v, point)) <= signs for v, signs in conditions(u)):
                value = Cell({}).plain(substitute(u, point))
                if value.is_bounded and abs(value.low) < 1000:
                    yield u, tuple(bound for bound in bounds if bound.variable in u.variables), value
        except Declined:
            continue


def near(end, side):
    """A short rational just beyond the end, on that side."""
    return Fraction(float(end)).limit_denominator(10**6) + Fraction(side, 10**4)


def enclosing(source, bounds, u, signs, bits=None):
    source.require("Ranges")
    written = (
        applied("Bound", code(x), boolean(side == UPPER), terms.term(source, value), boolean(strict))
        for x, side, value, strict in bounds
    )
    if bits:
        found = applied("enclosed_signs", bits, listed(written), terms.term(source, u))
        return applied("within", found, terms.signs(signs))
    return applied("encloses", listed(written), terms.term(source, u), terms.signs(signs))


def covering(source, goal, cuts):
    rule = cover.WRITERS[Cover](Refutation(source, [], {}), goal, Cover(cuts))
    return f"if subgoals {rule} {terms.goal(source, goal.everything)} then true else false"


def cuts_of(goal, budget=12):
    """A cover that the kernel accepts, if there is a short one."""
    cells, cuts = [(whole_range(goal), 0)], ""
    while cells and len(cuts) < budget:
        ranges, depth = cells.pop()
        if is_excluded(goal, ranges):
            cuts += "."
        else:
            place = depth % len(goal.variables)
            x, cuts = goal.variables[place], cuts + str(place)
            cells += [({**ranges, x: half}, depth + 1) for half in reversed(ranges[x].halves())]
    return None if cells else cuts


def disagreements(coq, source, cases):
    """The cases, each a description, a test in Coq and its due result, in which Coq has the other result."""
    source.sentences += [f"Eval vm_compute in {test}." for _, test, _ in cases]
    done = coq(source)
    assert done.returncode == 0, done.stderr
    results = re.findall(r"= (true|false)", done.stdout)
    return [(case, due) for (case, _, due), result in zip(cases, results, strict=True) if result != boolean(due)]


@pytest.mark.slow
def test_drawn_terms_have_the_kernels_signs_and_not_fewer(coq):
    source, cases = Source(), []
    for _, (u, bounds, value) in zip(range(80), drawn_cases(1, depth=1), strict=False):
        cell = Goal(bounds, ()).cell
        values = cell.plain(u)
        ends = [(end, side) for end, side in ((values.low, LOWER), (values.high, UPPER)) if abs(end) < 1000]
        for v in (u, u - 1, *(u - near(end, side) for end, side in ends)):
            if (signs := cell.plain(v).signs) != ANY_SIGN:
                cases.append(((v, bounds), enclosing(source, bounds, v, signs), True))
        v = u - near(value.low, LOWER)
        cases.append(((v, bounds), enclosing(source, bounds, v, NONPOSITIVE, bits=24), False))
    assert sum(due for *_, due in cases) > 80
    assert disagreements(coq, source, cases) == []


@pytest.mark.slow
def test_constants_get_the_precision_that_they_need(coq):
    source, cases = Source(), []
    for text in (
        "exp(pi*sqrt(163)) - 262537412640768744",
        "erf(1) - 842700792949714869341220635/10**27",
        "erf(4) - 1 + 154172579/10**16",
        "erf(-30) + 1",
        "erf(1/10**30) - 1128379/10**36",
        "log(1 + exp(-1000))*exp(1000) - 999999/10**6",
        "sin(355) + 30144353359/10**15",
        "cos(10**6) - 93675212753/10**11",
        "asin(99/100) + atan(1000) - 2999053/10**6",
        "2**(1/3) - 1259921049894873164767/10**21",
        "exp(exp(11)) - 10**100",
    ):
        u = read(text)
        signs = constant_signs(u)
        assert len(signs) == 1
        cases += [(u, enclosing(source, (), u, signs), True), (u, enclosing(source, (), u, ANY_SIGN - signs), False)]
    assert disagreements(coq, source, cases) == []


@pytest.mark.slow
def test_open_ends_are_told_from_closed_ones(coq):
    source, cases = Source(), []
    for text in (
        "x",
        "1 - exp(-x)",
        "log(1 + x)",
        "sin(x)",
        "1 - cos(x)",
        "atan(x)",
        "erf(x)",
        "x**(1/3)",
        "asin(x/2)",
    ):
        for strict in (True, False):
            bounds = (Bound("x", LOWER, number(0), strict), Bound("x", UPPER, number(2), False))
            cases.append((text, enclosing(source, bounds, read(text), POSITIVE, bits=24), strict))
    assert disagreements(coq, source, cases) == []


def drawn_covers(seed):
    """Goals that need a cut or a careful cell, each with its cover and with a changed constant that makes it false."""
    for u, bounds, value in drawn_cases(seed, depth=seed % 2):
        for gap in (Fraction(1, 10), 1, 10):
            goal = Goal(bounds, (Fact(u - math.ceil(float(value.high)) - gap, True),))
            if 1 in goal.cell.plain(goal.target.term).signs and (cuts := cuts_of(goal)):
                yield goal, cuts, Goal(bounds, (Fact(u - near(value.low, LOWER), True),))
                break


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_drawn_covers_are_accepted_and_wrong_ones_refused(coq, seed):
    source, cases = Source(), []
    for _, (goal, cuts, wrong) in zip(range(8), drawn_covers(seed), strict=False):
        cases += [((goal, cuts), covering(source, goal, cuts), True), (wrong, covering(source, wrong, cuts), False)]
    assert disagreements(coq, source, cases) == []


@pytest.mark.slow
def test_covers_reach_tails_and_open_ends(coq):
    source, cases = Source(), []
    for text, low in (
        ("x**2*exp(x) - (1 + exp(x))**2", None),
        ("x*exp(-x**2/2) + erf(x) - 2", None),
        ("x/(1 + x**2) - 3/5", None),
        ("-x*log(x) - 1", 0),
        ("exp(x - x**2) - 2", 0),
        ("1/(x**2 - x + 1) - 2", 0),
    ):
        goal = Goal(() if low is None else (Bound("x", LOWER, number(low), True),), (Fact(read(text), False),))
        cuts = cuts_of(goal, budget=60)
        cases.append((text, covering(source, goal, cuts), True))
    # The term rises wherever it has a value, and is negative at 3, but it is large to the left of its pole.
    pole = Goal(
        (Bound("x", LOWER, number(-1), False), Bound("x", UPPER, number(3), False)), (Fact(read("x - 1/x - 9"), True),)
    )
    assert disagreements(coq, source, [*cases, (pole, covering(source, pole, "."), False)]) == []


def test_a_cut_that_is_too_long_to_write_is_named():
    goal = Goal((Bound("x", LOWER, number(0), True),), (Fact(-variable("x"), False),))
    with pytest.raises(Unexportable, match="too long to write"):
        covering(Source(), goal, "0." * 16 + ".")
