"""`follows` sees through the normal form of the kernel of derivations, on drawn terms, and refuses what is not so."""

import re
from contextlib import suppress
from random import Random

import pytest
from drawn_terms import P, Sampler, U, X, Z
from plain_descent import OutOfReach

from verify.coq import trees
from verify.coq.syntax import Source, applied, listed
from verify.derivations.kernel.normal import at_start, later, make, substitute
from verify.derivations.kernel.rules import Sequent
from verify.derivations.kernel.terms import (
    ANY,
    INDEX,
    ONE,
    ZERO,
    Refused,
    Sort,
    T,
    Tree,
    constant,
    needs,
    negation,
    number,
    signs,
)

pytestmark = pytest.mark.slow

DRAWS = 150
BOUND = Tree("variable", label="bound")


class Cases:
    """Questions to `follows`, each with a description, which Coq answers in one run."""

    def __init__(self):
        self.source, self.questions = Source(), []
        self.source.require("Normal")

    def explicit(self, *conditions):
        return [applied("explicit", trees.tree(self.source, each)) for each in conditions]

    def follows(self, given, then, *described):
        self.questions.append((applied("follows", listed(given), listed(then)), described))

    def alike(self, left, right, *described):
        self.follows(left, right, "forwards", *described)
        self.follows(right, left, "backwards", *described)

    def answered(self, coq, answer):
        """The descriptions of the questions that get this answer."""
        self.source.sentences.append(f"Eval vm_compute in {listed(question for question, _ in self.questions)}.")
        run = coq(self.source)
        assert run.returncode == 0, run.stderr
        answers = re.findall("true|false", run.stdout)
        return [described for (_, described), got in zip(self.questions, answers, strict=True) if got == answer]


def samplers():
    return (Sampler(Random(seed)) for seed in range(DRAWS))


def about(term):
    """A condition that shows all of a term's value, whatever its sort."""
    if term.sort is Sort.SAMPLE:
        term = Tree("x", term)
    if term.sort in (Sort.WEIGHTS, Sort.DATA):
        term = Tree("inner", term, U if term.sort is Sort.WEIGHTS else P)
    return term if term.sort is Sort.TRUTH else Tree("le", term, BOUND)


def let(name, value, conditions):
    return [applied("Let", name, value, each) for each in conditions]


def test_a_term_is_what_the_kernel_makes_of_it(coq):
    cases = Cases()
    for draw in samplers():
        for sort in "RRWDT":
            with suppress(Refused):
                head, args, label = draw.parts(sort, 3)
                written, made = Tree(head, *args, label=label), make(head, *args, label=label)
                if written != made:
                    cases.alike(cases.explicit(about(written)), cases.explicit(about(made)), written)
    assert len(cases.questions) > DRAWS
    assert cases.answered(coq, "false") == []


def test_a_value_is_put_in_as_the_kernel_puts_it(coq):
    cases = Cases()
    for draw in samplers():
        with suppress(Refused):
            key = draw.pick([X, X, U, P, INDEX])
            condition, value = about(draw.term(depth=2, having={key.name})), draw.term(key.sort, 2)
            name = "Sample" if key == INDEX else trees.name_of(key.head, key.label)
            valued, put = cases.explicit(*sorted(needs(value))), cases.explicit(substitute(condition, {key: value}))
            raw = let(name, applied("within", trees.tree(cases.source, value)), cases.explicit(condition))
            cases.follows([*valued, *raw], put, "forwards", condition, key, value)
            cases.follows([*valued, *put], raw, "backwards", condition, key, value)
    assert len(cases.questions) > DRAWS
    assert cases.answered(coq, "false") == []


def test_the_next_step_and_the_start_are_the_kernels(coq):
    cases = Cases()
    for draw in samplers():
        condition = about(draw.term(draw.pick("RRT"), 3, having={draw.pick("tw")}))
        for moved, step in ((later, trees.unary("Next", trees.NOW)), (at_start, trees.index(0))):
            with suppress(Refused):
                cases.alike(
                    let("Now", step, cases.explicit(condition)), cases.explicit(moved(condition)), step, condition
                )
    assert len(cases.questions) > DRAWS
    assert cases.answered(coq, "false") == []


def test_needs_and_signs_are_the_kernels(coq):
    cases = Cases()
    for draw in samplers():
        term = draw.term(depth=3)
        valued = cases.explicit(*sorted(needs(term)))
        cases.alike(cases.explicit(Tree("le", term, term)), valued, term)
        excluded = {-1: Tree("le", ZERO, term), 1: Tree("le", term, ZERO), 0: negation(Tree("eq", term, ZERO))}
        for sign in sorted(ANY - signs(term)):
            cases.follows(valued, cases.explicit(excluded[sign]), sign, term)
    assert cases.answered(coq, "false") == []


def test_what_is_false_at_some_point_does_not_follow(coq):
    cases = Cases()
    for draw in samplers():
        with suppress(OutOfReach):
            given, then = draw.condition(), draw.condition()
            if not draw.is_true(Sequent.of([given], [then])):
                cases.follows(cases.explicit(given), cases.explicit(then), given, then)
    x, quotient = trees.tree(cases.source, X), Tree("mul", X, Tree("power", X, label="-1"))
    cases.follows([], [trees.binary("Equal", trees.binary("Over", x, x), trees.number(1))], "x / x")
    cases.follows([], cases.explicit(Tree("le", quotient, quotient)), "the value of x / x")
    assert len(cases.questions) > DRAWS / 10
    assert cases.answered(coq, "true") == []


def test_the_forms_of_statements_and_of_steps_of_arithmetic(coq):
    cases = Cases()
    total, label, test = Tree("add", X, Z), Tree("y", INDEX), Tree("every", Tree("le", Tree("y", INDEX), X))
    x, z, bound, both, one = (trees.tree(cases.source, each) for each in (X, Z, BOUND, total, ONE))

    def power(base, exponent):
        return Tree("power", base, label=exponent)

    for printed, term in {
        trees.binary("Over", z, trees.binary("Times", x, both)): Tree("mul", power(total, "-1"), Z, power(X, "-1")),
        trees.binary("Over", one, trees.unary("(Repeated 2)", both)): power(total, "-2"),
        trees.binary("Over", one, trees.unary("(Of Sqrt)", both)): power(total, "-1/2"),
        trees.unary("(Of Exponential)", trees.number(-2)): power(Tree("call", ONE, label="exp"), "-2"),
        trees.binary("Less", x, trees.unary("Minus", z)): total,
        trees.unary("(Of Log1p)", x): Tree("call", Tree("add", X, ONE), label="log"),
        trees.binary("Min", z, trees.binary("Min", one, x)): Tree("min", X, Z, ONE),
        trees.binary("Raised", trees.number(2), x): Tree(
            "call", Tree("mul", X, Tree("call", number(2), label="log")), label="exp"
        ),
    }.items():
        cases.alike([applied("explicit", trees.binary("AtMost", printed, bound))], cases.explicit(about(term)), term)
    # A statement has its needs beside it, so these are compared by their values alone.
    for printed, term in {
        trees.binary("Raised", x, trees.binary("Over", trees.number(3), trees.number(2))): power(X, "3/2"),
        applied("Bind", "Mean", "Now", trees.NOW, x): Tree("mul", Tree("total", X), power(T, "-1")),
    }.items():
        cases.alike([trees.binary("AtMost", printed, bound)], [trees.tree(cases.source, about(term))], term)
    uncancelled = trees.binary("AtMost", trees.binary("Times", both, trees.binary("Over", z, both)), bound)
    cases.follows(cases.explicit(Tree("lt", ZERO, total), about(Z)), [uncancelled], "cancelling")
    cases.alike(cases.explicit(Tree("lt", ZERO, Tree("if", test, ONE, ZERO))), cases.explicit(test), "a truth atom")
    for evident in (Tree("or", *(Tree("eq", label, number(k)) for k in (1, -1))), Tree("le", ONE, constant("n"))):
        cases.follows([], cases.explicit(evident), evident)
    assert cases.answered(coq, "false") == []
