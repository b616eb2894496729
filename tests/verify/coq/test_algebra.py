"""Coq's normal form is the kernel's: each operation gives the very same term."""

import re
from contextlib import suppress
from fractions import Fraction

import pytest
from drawn_formulas import Draw

from bounds.formula import parse
from verify.coq import terms
from verify.coq.syntax import Source, applied, code, listed, rational
from verify.prover.kernel import algebra, calculus
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import PI, Declined, Term, number

pytestmark = pytest.mark.slow

VARIABLES = ["x", "x", "y", "x1", "η"]
EXPONENTS = [Fraction(k) for k in ("0", "1", "2", "3", "7", "-1", "-2", "1/2", "-1/2", "3/2", "-5/3")]


class Comparisons:
    """Pairs of a computation in Coq and the kernel's result."""

    def __init__(self):
        self.source, self.pairs, self.labels = Source(), [], []

    def written(self, data):
        return terms.term(self.source, data) if isinstance(data, Term) else data

    def add(self, expected, head, *arguments):
        self.pairs.append(f"same {applied(head, *map(self.written, arguments))} {self.written(expected)}")
        self.labels.append((head, arguments, expected))

    def mismatches(self, coq):
        self.source.sentences += [f"Compute {pair}." for pair in self.pairs]
        done = coq(self.source)
        answers = re.findall(r"= (true|false)", done.stdout)
        assert len(answers) == len(self.pairs), done.stderr
        return [label for label, answer in zip(self.labels, answers, strict=True) if answer == "false"]


def test_arithmetic_and_substitution(coq):
    draw, compared = Draw(1), Comparisons()
    for _ in range(100):
        u, v, k = draw.term(3, VARIABLES), draw.term(2, VARIABLES), draw.choice(EXPONENTS)
        with suppress(Declined):
            compared.add(u - v, "minus", u, v)
            compared.add(u * v, "times", u, v)
            compared.add(number(u.lead), "(fun u => number (lead u))", u)
            compared.add(calculus.substitute(u, {"x": v}), "substituted", code("x"), v, u)
            compared.add(u**k, "raised", u, rational(k))
    assert len(compared.pairs) > 400
    assert compared.mismatches(coq) == []


def test_elementary_functions(coq):
    draw, compared = Draw(2), Comparisons()
    special = [term_of(parse(text)) for text in ("0", "1", "-1", "-1/2", "sqrt(3)/2", "-asin(x)", "3*log(1 + x)/2")]
    for u in [*special, *(draw.term(2, VARIABLES) for _ in range(40))]:
        for name, function in calculus.FUNCTIONS.items():
            argument = u + PI * Fraction(draw.randint(-12, 12), draw.choice((1, 2, 6))) * (name in ("sin", "cos"))
            with suppress(Declined):
                compared.add(function(argument), "call", name.capitalize(), argument)
    assert len(compared.pairs) > 280
    assert compared.mismatches(coq) == []


def test_large_numbers_and_powers(coq):
    compared = Comparisons()
    for n in (720, 1009**2, 10**12 + 39, 1000003 * 999983, 2**64 - 59, 2**64 + 1, 10**30 * 143**2, 2**70 * 143):
        compared.add(calculus.log(number(Fraction(n, 49))), "call Log", number(Fraction(n, 49)))
    wide, long = term_of(parse("1 + x + y + z")), term_of(parse("10**6*log(1001/1000)"))
    for k in (10, 11, 400):
        compared.add(wide**k, "raised", wide, rational(k))
    compared.add(calculus.exp(long), "call Exp", long)
    assert compared.mismatches(coq) == []


def test_factors_come_in_the_kernels_order_and_scale(coq):
    draw, compared = Draw(3), Comparisons()
    for _ in range(60):
        u, v, w = (draw.term(depth, VARIABLES) for depth in (2, 2, 1))
        with suppress(Declined):
            u = u * v ** draw.choice((1, 2, -1)) * (w + 1) / (v * v - w * w)
            c, powers = algebra.factors(u)
            pairs = listed(f"({compared.written(f)}, {rational(k)})" for f, k in powers)
            hint = terms.factor_hint(compared.source, u)
            compared.add(f"(as_product ({rational(c)}, {pairs}))", "(fun h u => as_product (factors_of h u))", hint, u)
            compared.add(algebra.cancelled(u), "cancelled", terms.cancel_hint(compared.source, u), u)
    assert len(compared.pairs) > 90
    assert compared.mismatches(coq) == []


def test_a_false_factor_or_one_without_a_value_is_ignored(coq):
    compared, u = Comparisons(), term_of(parse("1 - x"))
    compared.source.require("Factors")
    for texts in (("1 - x", "1 + x"), ("1 - sqrt(x)", "1 + sqrt(x)"), ("1/x - 1", "x")):
        hint = listed([listed(compared.written(term_of(parse(text))) for text in texts)])
        whole = f"(as_product (1%Q, [({compared.written(u)}, 1%Q)]))"
        compared.add(whole, "(fun h u => as_product (factors_of h u))", hint, u)
    assert compared.mismatches(coq) == []
