"""Rewriting may widen a term's domain, but must keep each value that it had."""

import re
from contextlib import suppress
from fractions import Fraction

import pytest

from bounds.errors import InputError
from bounds.formula import parse
from verify.prover.kernel.algebra import cancelled, factors, is_zero, recombined, simplified
from verify.prover.kernel.calculus import ANY_SIGN, conditions, derivative, substitute
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined, variable


def keeps(oracle, value, term, point):
    new = oracle.value(term, point)
    return new is not None and oracle.agree(value, new)


def test_a_term_has_the_value_of_its_formula(draw, oracle):
    compared = 0
    for _ in draw.rounds(600):
        text, point = draw.formula(4, "xy"), draw.point("xy", far=0)
        with suppress(InputError, oracle.Unsure):
            if (value := oracle.value(text, point)) is not None:
                assert keeps(oracle, value, term_of(parse(text)), point), (text, point)
                compared += 1
    assert compared > 200


def test_factors_and_simplifications_keep_the_value(draw, oracle):
    changed = 0
    for _ in draw.rounds(600):
        (a, b, c), point = (f"({draw.formula(2, 'xy')})" for _ in range(3)), draw.point("xy", far=0)
        inner = draw.choice([f"{a}*{b}", f"{a}**2*{b}/{c}", f"{a}**2/{b}**2", f"1/{a} + {b}/{c}", f"-{a}**3*{b}"])
        text = draw.choice(["log({})", "sqrt({})", "({})**(-3/2)", "1/({})"]).format(inner)

        def signs(term, point=point):
            true = int(oracle.mp.sign(oracle.value(term, point)))
            return frozenset({true, *draw.choice([(), (), (0,), ANY_SIGN])})

        with suppress(InputError, oracle.Unsure):
            if (value := oracle.value(text, point)) is not None:
                term = term_of(parse(text))
                for new in (recombined(*factors(term)), cancelled(term), simplified(term, signs)):
                    assert keeps(oracle, value, new, point), (text, new, point)
                    changed += new != term
                assert value == 0 or not is_zero(term)
    assert changed > 100


def test_substitution_is_composition(draw, oracle):
    compared = 0
    for _ in draw.rounds(500):
        outer, inner, point = draw.term(3, "xy"), draw.term(2, "xy"), draw.point("xy", far=0)
        composed = re.sub(r"\bx\b", f"({inner})", str(outer))
        with suppress(oracle.Unsure):
            if (value := oracle.value(composed, point)) is not None:
                assert keeps(oracle, value, substitute(outer, {"x": inner}), point), (outer, inner, point)
                compared += 1
    assert compared > 150


def test_the_conditions_of_a_term_are_its_domain(draw, oracle):
    seen = {True: 0, False: 0}
    for _ in draw.rounds(600):
        term, point = draw.term(3, "xy"), draw.point("xy", far=0)
        with suppress(oracle.Unsure):
            is_met = all(oracle.mp.sign(oracle.value(u, point)) in signs for u, signs in conditions(term))
            assert is_met == (oracle.value(term, point) is not None), (term, point)
            seen[is_met] += 1
    assert min(seen.values()) > 50


def test_the_derivative_is_the_slope_where_the_conditions_hold_strictly(draw, oracle):
    compared, h = 0, Fraction(1, 2**100)
    for _ in draw.rounds(400):
        term, point = draw.term(3, "xy"), draw.point("xy", far=0)
        with suppress(oracle.Unsure):
            if all(oracle.mp.sign(oracle.value(u, point)) in signs - {0} for u, signs in conditions(term)):
                left, right = (oracle.value(term, point | {"x": point["x"] + step}) for step in (-h, h))
                slope = oracle.value(derivative(term, "x"), point)
                assert abs((right - left) * 2**99 - slope) <= 1e-20 * (1 + abs(slope) + abs(left)), (term, point)
                compared += slope != 0
    assert compared > 100


@pytest.mark.parametrize("function", ["sin", "cos"])
def test_every_twelfth_of_a_turn_is_taken_out_rightly(oracle, function):
    for k in range(-26, 27):
        for rest in ("0", "x", "-x"):
            text, mp = f"{function}({rest} + ({k})*pi/12)", oracle.mp
            expected = getattr(mp, function)({"0": 0, "x": 1, "-x": -1}[rest] + k * mp.pi / 12)
            assert abs(oracle.value(term_of(parse(text)), {"x": 1}) - expected) < 1e-100, text


@pytest.mark.parametrize("name", ["pi", "sin(x)", "(2)", "x + 1", ""])
def test_no_variable_can_pass_for_another_atom(name):
    with pytest.raises(Declined, match="not the name of a variable"):
        variable(name)
