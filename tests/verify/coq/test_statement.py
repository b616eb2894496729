"""Statements as they are printed. That each means what the checker's tree does is checked by Coq with every proof."""

import operator
import random
from contextlib import suppress

import pytest
import sympy

import verify
from bounds.catalog import CLAIMS
from verify.coq.statement import for_all, for_some
from verify.coq.syntax import Source, Unexportable, listed
from verify.coq.trees import tree
from verify.derivations.kernel.reading import read_claim
from verify.derivations.kernel.terms import Refused
from verify.rules import at_sample, at_weights, block, d_phi, grad_f, inner, neuron_mean, w, x_i
from verify.vocabulary import (
    D,
    L,
    Z,
    always,
    change,
    eta,
    f,
    f_along_step,
    first,
    initial,
    log,
    margin,
    q_i,
    r,
    reached,
    rho,
    sample_max,
    sample_mean,
    t,
    total,
)

x, z = sympy.symbols("x z", real=True)


def printed(then, *given):
    return " ".join(for_all(Source(), verify.Claim("mine", given=given, then=then)).text.split())


@pytest.mark.parametrize(
    ("then", "values"),
    [
        (log(x) / z <= sympy.sqrt(x - z), r"0 < x /\ z <> 0 /\ 0 <= x - z"),
        (sympy.asin(x) <= sympy.tan(z), r"-1 <= x /\ x <= 1 /\ cos z <> 0"),
        (x**z >= 0, r"(0 < x \/ x = 0 /\ 0 <= z \/ x < 0 /\ floor z = z)"),
        (sympy.Piecewise((1 / x, x > 1), (0, True)) <= 1, r"(x <= 1 \/ x <> 0)"),
        (sample_mean(log(q_i)) <= L, "every n (fun i => 0 < q_i i)"),
        (total(1 / r) <= t, "every t (fun s => norm (iterate w0 s) <> 0)"),
        (first(L <= 1, log(r)) <= t, r"reached t event /\ 0 < norm (iterate w0 (first t event))"),
        (at_sample(f, 3) <= sample_max(f), "3 <= INR n"),
    ],
)
def test_a_statement_says_that_its_terms_have_values(then, values):
    assert f"(* Its terms have values, *) {values} /\\ (* and: *)" in printed(then)


def test_a_premise_holds_only_where_it_has_a_value():
    assert printed(x > 0, log(x) > 0) == "forall (x : R), 0 < x -> 0 < ln x -> 0 < x"
    assert r"1 < z \/ 0 < x /\ 0 < ln x ->" in printed(x > 0, (log(x) > 0) | (z > 1))
    assert r"every t (fun s => 0 < norm (iterate w0 s) /\ 0 <= ln (norm (iterate w0 s)))" in printed(
        L <= 1, always(log(r) >= 0)
    )


def test_a_premise_is_about_every_sample_and_a_conclusion_about_any():
    text = printed(d_phi(inner(x_i, block(w))) <= 1, f >= 0, reached(q_i > 0))
    assert "(i < n)%nat -> (j < m)%nat -> every n (fun i => 0 <= f i (iterate w0 t)) ->" in text
    assert "let event s := every n (fun i => 0 < q_i (iterate w0 s) i) in" in text


def test_a_name_cannot_hide_a_definition():
    ln, fun = sympy.symbols("ln fun", real=True)
    assert printed(log(2) * ln <= fun) == "forall (fun' ln' : R), ln' * ln 2 <= fun'"


def test_a_value_is_not_captured_by_an_index():
    with pytest.raises(Unexportable, match="varies with an index"):
        printed(at_weights(sample_mean(f**2), grad_f) >= 0)


def test_a_counterexample_meets_the_premises_and_denies_a_conclusion():
    claim = CLAIMS["lem-G.7/printed"]
    text = " ".join(for_some(Source(), claim, claim.conclusions).text.split())
    assert text == r"exists (c x : R), loss (c + x) <= 2 * loss x /\ Rabs x + ln 3 < c"


@pytest.mark.sampled(every=8)
@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_the_papers_statements_fit_a_page(claim):
    lines = for_all(Source(), claim.shown).text.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 120


QUANTITIES = [L, r, t, q_i, f, Z, D, margin, rho, eta, f_along_step, d_phi(inner(x_i, block(w))), sympy.S(2)]
OPERATORS = [
    *(operator.add, operator.sub, operator.mul, operator.truediv, sympy.Max),
    *(lambda u, v: first(u <= 1, v), lambda u, v: sympy.Piecewise((u, L <= 1), (v, True)), lambda u, v: (1 + L) ** v),
    *(lambda u, _, g=g: g(u) for g in (log, sympy.sqrt, sympy.exp, abs, change, total, initial, neuron_mean)),
    *(lambda u, _, g=g: g(u) for g in (sample_mean, sample_max, lambda u: at_sample(u, 2), lambda u: u**-2)),
]
CONDITIONS = [lambda p, q: p, operator.or_, operator.and_, lambda p, q: reached(p), lambda p, q: always(p & q)]


def drawn_claims(count):
    draw = random.Random(0)

    def number(depth):
        return draw.choice(OPERATORS)(number(depth - 1), number(depth - 1)) if depth else draw.choice(QUANTITIES)

    def relation():
        return draw.choice((sympy.Le, sympy.Lt, sympy.Eq))(number(draw.randint(1, 2)), number(1), evaluate=False)

    while count:
        with suppress(verify.InputError, Refused, TypeError, ValueError):  # Many a draw is no claim of a derivation.
            claim = verify.Claim("mine", given=[draw.choice(CONDITIONS)(relation(), relation())], then=relation())
            yield claim, *read_claim(claim)
            count -= 1


@pytest.mark.slow
def test_a_statement_follows_from_the_kernels_reading_of_a_drawn_claim(coq):
    source = Source()
    source.require("Stating", "Needs")
    for k, (claim, given, then) in enumerate(drawn_claims(150)):
        given, then = (listed(tree(source, each) for each in side) for side in (sorted(given), then))
        statement = for_all(source, claim)
        source.sentences += [
            f"Axiom read{k} : valid (map explicit {given}) (map explicit {then}).",
            statement.lemma(f"stated{k}", f"read{k}"),
            f"Goal {statement.text}. {statement.proof(f'stated{k}')} Qed.",
        ]
    done = coq(source)
    assert done.returncode == 0, done.stderr
