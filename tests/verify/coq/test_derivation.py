"""Coq accepts what each rule of derivations gives, and refuses what a rule would give without its side conditions."""

import re
from contextlib import suppress
from itertools import count, islice
from random import Random

import pytest
from drawn_arguments import ARGUMENTS, assumed, call, le, power, proof_of, times
from drawn_terms import Sampler, X, Z
from plain_descent import OutOfReach

from verify.coq import trees
from verify.coq.derivation import part_lemma
from verify.coq.syntax import Source, Unexportable, listed
from verify.derivations.kernel import normal, rules
from verify.derivations.kernel.normal import at_first, at_start, derivative, later, make
from verify.derivations.kernel.rules import KNOWN_ASSUMPTIONS, RULES, Inference, Part, Sequent
from verify.derivations.kernel.terms import INDEX, ONE, ZERO, Refused, T, Tree, W, constant, needs, number
from verify.prover.certificate import write_step

pytestmark = pytest.mark.slow

_ASSERTED = re.compile(r"(Lemma derived : .*\nProof\. )(apply .*)\. vm_cast_no_check \(eq_refl true\)\. Qed\.")
_TRIED = r'\1tryif (\2; vm_compute; reflexivity) then idtac "accepted" else idtac "refused". Abort.'


def part_of(name, arguments, fact=None):
    """One use of a rule, after a step that cites each fact that it takes."""
    steps = []

    def stored(value):
        if isinstance(value, Sequent):
            steps.append(Inference("cite", {"lemma": f"Cited{len(steps)}"}, value))
            return len(steps) - 1
        return tuple(map(stored, value)) if isinstance(value, tuple) else value

    named = dict(zip(RULES[name].__annotations__, map(stored, arguments), strict=False))
    if "proof" in named:
        named["proof"] = [write_step(step) for step in arguments[-1]]
    return Part((), (*steps, Inference(name, named, fact or RULES[name](*arguments))))


def source_of(part):
    """The part in Coq, with what it cites taken for granted."""
    source, names = Source(), [step.arguments["lemma"] for step in part.steps[:-1]]
    for name, step in zip(names, part.steps, strict=False):
        given, shown = (
            listed(trees.tree(source, c) for c in each) for each in (sorted(step.fact.given), step.fact.then)
        )
        source.sentences.append(
            f"Module {name}. Axiom derived : valid (map explicit {given}) (map explicit {shown}). End {name}."
        )
    part_lemma(source, part, {name: name for name in names})
    return source


def verdicts(coq, parts):
    whole = Source()
    for k, source in enumerate(map(source_of, parts)):
        whole.require(*source.modules)
        whole.sentences += [f"Module Case{k}.", _ASSERTED.sub(_TRIED, "\n".join(source.sentences)), f"End Case{k}."]
    done = coq(whole)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def drawn(name):
    for seed in count():
        with suppress(Refused, OutOfReach):
            yield part_of(name, ARGUMENTS[name](Sampler(Random(seed))))


def test_each_rule_is_accepted_on_drawn_terms(coq):
    parts = [part for name in RULES for part in islice(drawn(name), 10)]
    assert [
        part.steps for part, verdict in zip(parts, verdicts(coq, parts), strict=True) if verdict != "accepted"
    ] == []


def test_every_assumption_is_unfolded_and_established(coq):
    parts = [part_of("holds", (name,)) for name in KNOWN_ASSUMPTIONS]
    for name in KNOWN_ASSUMPTIONS.keys() - {"network"}:
        said = rules.holds(name)
        parts.append(part_of("establish", (name, next(iter(said.given)).args, said)))
    assert set(verdicts(coq, parts)) == {"accepted"}


F, SIZE, RHO = make("output", INDEX, W), make("norm", W), constant("rho")
NEURAL, SHRUNK = make("norm", make("block", W)), le(SIZE, make("norm", Tree("start")))


def fact(given, *then):
    return Sequent.of(given, then)


def itself(condition):
    return fact([condition], condition)


BROKEN = [
    ("gather", (le(T, ONE),), (itself(le(ONE, T)),)),
    ("cases", le(T, ONE), itself(le(T, ONE)), itself(make("lt", ONE, T))),
    ("instance", fact([], le(ONE, constant("n"))), (constant("n"),), (ZERO,)),
    ("instance", fact([le(T, ZERO)], SHRUNK), (W,), (Tree("comparator"),)),
    ("instance", fact([le(X, ONE)], make("every", le(make("add", X, Tree("y", INDEX)), number(2)))), (X,), (F,)),
    ("mean", itself(le(F, ONE))),
    ("neuron_mean", itself(le(NEURAL, ONE))),
    ("term", fact([], le(number(-1), Tree("y", INDEX)))),
    ("every", itself(le(F, ONE))),
    ("falls", X, X, ZERO, ONE, fact([], le(ZERO, ONE))),
    ("falls", power(X, 2), X, number(-1), number(2), itself(le(derivative(power(X, 2), X), ZERO))),
    ("induct", (le(ONE, T),), fact([], le(ZERO, ONE)), fact([], le(ONE, make("add", T, ONE))), ()),
    ("induct", (SHRUNK,), fact([], at_start(SHRUNK)), itself(later(SHRUNK)), ()),
    ("induct_since", (le(T, ONE),), fact([make("eq", T, ONE)], le(T, ONE)), fact([], le(T, T)), make("eq", T, ONE)),
    ("unreached", le(call("log", SIZE), ZERO)),
    ("establish", "1A", (RHO,), itself(*rules.holds("1A").then)),
    ("establish", "1A", (ONE,), rules.holds("1A")),
    ("blocks", times(Tree("a"), W), W),
]
"""Uses of rules that each break one side condition, and would give a false fact."""

UNCONDITIONAL = [
    ("assume", (le(T, ONE),)),
    ("instance", fact([], le(ZERO, RHO)), (RHO,), (X,)),
    ("instance", rules.least(F), (INDEX,), (Tree("sample", label="3"),)),
    (
        "cases",
        le(call("log", X), ZERO),
        *(fact([c], make("lt", ZERO, X)) for c in (le(call("log", X), ZERO), make("lt", ZERO, call("log", X)))),
    ),
    ("cut", itself(le(T, ONE)), (fact([le(T, ZERO)], le(T, ONE)),)),
    ("falls", times(number(-1), X), X, T, ONE, fact([], le(number(-1), ZERO))),
    ("later", itself(le(T, ONE))),
    ("establish", "slope", (ONE,), fact([], le(call("abs", make("d_phi", Z)), ONE))),
    *((name, le(T, ONE)) for name in ("reaches", "unreached")),
    *((name, F) for name in ("two_samples", "at_origin")),
    *((name, call("log", F)) for name in ("least", "attained")),
    ("each", le(F, ONE)),
    ("holds", "2A"),
    ("definition", "network"),
    ("blocks", Tree("comparator"), make("output_gradient", INDEX, W)),
    ("cauchy", times(call("log", X), W), W),
    ("square", times(call("log", X), W)),
]
"""Uses of rules whose facts are false without their conditions."""


def arithmetic(given, goal, *atoms):
    return "arithmetic", (goal,), tuple(map(itself, given)), atoms, proof_of(given, goal, atoms)


def since(condition, then):
    reached = make("reached", condition)
    base, step = fact([condition, reached], at_first(then, condition)), fact([then, reached], later(then, condition))
    return "induct_since", (then,), base, step, condition


def falls(quantity):
    high = call("log", Z)
    slope = fact([le(ONE, X), le(X, high)], le(derivative(quantity, X), ZERO), *needs(quantity))
    return "falls", quantity, X, ONE, high, slope


def test_shapes_that_are_seldom_drawn_are_accepted(coq):
    small, early, inverse = le(SIZE, X), le(T, SIZE), power(SIZE, -1)
    onset, valued = make("first", small, T), le(call("log", SIZE), ONE)
    uses = [
        # A value with needs enters a condition under a binder.
        ("instance", fact([make("reached", small)], le(onset, T)), (X,), (power(Z, -1),)),
        ("instance", fact([], le(make("if", make("every", le(F, X)), ONE, ZERO), T)), (X,), (call("log", Z),)),
        ("two_samples", make("if", make("every_neuron", le(F, NEURAL)), F, ONE)),
        # An atom's value is shown by the very step, or never.
        arithmetic([le(ONE, SIZE)], make("lt", ZERO, inverse), SIZE, inverse),
        arithmetic([le(ONE, T)], make("lt", ZERO, T), T, inverse),
        # The prover's formulas have these powers in other forms.
        arithmetic([], le(ONE, power(call("exp", ONE), "1/2"))),
        arithmetic([le(power(times(X, Z), -1), T)], le(power(times(X, Z), -1), make("add", T, ONE)), T, X, Z),
        since(early, make("or", make("first", early, valued), le(make("first", early, make("first", early, T)), T))),
        since(valued, le(make("first", valued, call("log", T)), make("total", call("log", SIZE)))),
        *(falls(power(make("add", X, Z), k)) for k in (1, 9, 12, -10)),
        falls(times(make("phi", times(X, F)), make("output", INDEX, make("add", W, times(X, Z, W))), X)),
        ("at_origin", make("least", make("add", F, make("neuron_mean", NEURAL), T))),
        ("blocks", make("output_gradient", Tree("sample", label="2"), Tree("comparator")), make("gradient", W)),
    ]
    assert verdicts(coq, [part_of(name, arguments) for name, *arguments in uses]) == ["accepted"] * len(uses)


def test_a_broken_side_condition_is_refused(coq, monkeypatch):
    for name, *arguments in BROKEN:
        with pytest.raises(Refused):
            RULES[name](*arguments)
    for module in (rules, normal):
        monkeypatch.setattr(module, "require", lambda *_: None)
    try:
        parts = [part_of(name, arguments) for name, *arguments in BROKEN]
    finally:
        make.cache_clear()
    assert verdicts(coq, parts) == ["refused"] * len(BROKEN)


def test_a_fact_is_refused_without_its_conditions(coq):
    uses = [*UNCONDITIONAL, arithmetic([le(ONE, T)], make("lt", ZERO, T), T)]
    whole = [part_of(name, arguments) for name, *arguments in uses]
    bare = [part_of(name, rest, fact([], *RULES[name](*rest).then)) for name, *rest in uses]
    assert verdicts(coq, whole + bare) == ["accepted"] * len(whole) + ["refused"] * len(bare)


def test_a_slope_along_a_curve_is_named_as_unexportable():
    quantity = make("phi", power(X, 2))
    slope = fact([assumed("2A"), le(X, ZERO)], le(derivative(quantity, X), ZERO))
    with pytest.raises(Unexportable, match="not linear in x"):
        source_of(part_of("falls", (quantity, X, number(-1), ZERO, slope)))
