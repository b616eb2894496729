import random
import re
from contextlib import suppress
from fractions import Fraction

import pytest
import sympy

from bounds.errors import InputError
from bounds.formula import parse
from bounds.symbols.unevaluated import node
from verify import prove
from verify.coq.reading import formula, point_lemma, real_lemma
from verify.coq.syntax import Source, listed
from verify.prover.certificate import read_point, read_step
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.rules import open_goals
from verify.prover.kernel.statement import Statement, satisfies
from verify.prover.kernel.terms import Declined, number

pytestmark = pytest.mark.slow

FUNCTIONS = (
    "abs sqrt exp log sin cos tan asin acos atan sinh cosh tanh erf floor ceil "
    "log1p log2 log10 expm1 softplus sigmoid loss psi iota d_loss d_psi d_iota"
)
FORMS = [
    *(f"{name}({{}})" for name in FUNCTIONS.split()),
    *("({} + {})", "({} * {})", "({} / {})", "({}**{})", "({}**3)", "({}**(-1/3))", "min({}, {})", "max({}, {}, {})"),
    *("min({}, min({}, {}), {})", "({} if {} == 0 or {} > 1 else {})", "Piecewise(({}, {} >= {}))"),
]


def drawn(draw, form):
    """A formula of this form, of which one operand has a form too."""
    operands = [draw.choice(["x", "x", "y", "y", "2", "(1/2)", "pi", "(x - y)"]) for _ in range(form.count("{}"))]
    inner = draw.choice(FORMS)
    operands[0] = inner.format(*(draw.choice(["x", "y", "(x + 1)"]) for _ in range(inner.count("{}"))))
    draw.shuffle(operands)
    return form.format(*operands)


def accepts(coq, source):
    finished = coq(source)
    assert finished.returncode == 0, finished.stderr


def refused(source, lemma, trees, conditions):
    """Add the attempt to prove a lemma's text with other conditions for some trees, which must fail."""
    other = listed(formula(source, condition) for condition in conditions)
    changed = re.sub(rf"{re.escape(trees)}(?!\d)", other, lemma)
    source.sentences.append(
        re.sub(
            r"^Lemma \w+ :(.*)vm_cast_no_check.*", r"Goal\1Fail (vm_compute; reflexivity). Abort.", changed, flags=re.S
        )
    )


def test_coq_forks_a_drawn_formula_as_the_prover_does(coq):
    draw, source, read = random.Random(0), Source(), 0
    for k, form in enumerate(FORMS):
        condition = parse(f"{drawn(draw, form)} {draw.choice(['<', '<=', '>', '>='])} z")
        premises = [condition, *([parse("floor(y) == y")] if k % 3 == 0 else [])]
        with precision():
            statement = Statement(premises, [condition])
            if open_goals((failure.facts for failure in statement.failures()), statement.whole.names):
                continue
        real_lemma(source, premises, [condition], [])
        read += 1
    assert read > 0.7 * len(FORMS)
    accepts(coq, source)


def test_a_drawn_point_meets_a_condition_and_not_its_denial(coq):
    draw, source, met = random.Random(1), Source(), 0
    for form in 2 * FORMS:
        point = {x: number(Fraction(draw.randint(-3, 5), 2)) for x in "xy"}
        condition = parse(f"{drawn(draw, form)} {draw.choice(['<', '>=', '!='])} 1/3")
        for true, false in ((condition, denial := node(sympy.Not, [condition])), (denial, condition)):
            with precision(), suppress(Declined, InputError):
                statement = Statement([true], [])
                if not any(satisfies(point, part, statement.whole) for part in statement.domain()):
                    continue
                lemma = point_lemma(source, [true], point)
                refused(source, source.sentences[-1], lemma.conditions, [false])
                met += 1
    assert met > len(FORMS)
    accepts(coq, source)


def test_a_point_may_be_irrational_and_a_power_at_it_too_long_to_write(coq):
    source = Source()
    for condition, values in [
        ("x**2 + y**2 == 1 and x > y", {"x": "sqrt(51)/10", "y": "7/10"}),
        ("sin(x) == 0 and floor(x) == 3 and y > x", {"x": "pi", "y": "exp(1) + log(2)"}),
        ("(1 + 1/x)**(x**2) < exp(x)", {"x": "1000"}),
    ]:
        point_lemma(source, [parse(condition)], read_point(values, sorted(values)))
    accepts(coq, source)


def test_the_steps_of_a_true_statement_prove_no_false_one(coq):
    source = Source()
    for true, premises, false, too_weak in [
        ("x/x <= 1", ["x != 0"], "x/x < 1", "x <= 0 or x > 0"),
        ("0*log(x) <= 1", ["x > 0"], "0*log(x - 1) <= 1", "x >= 0"),
        ("sqrt(x)**2 <= x", ["x >= 0"], "sqrt(x)**2 < x", "x >= -1"),
        ("sin(asin(x)) <= 1", ["abs(x) <= 1"], "sin(asin(2*x)) <= 2", "x <= 1"),
        ("max(x, y, 1) >= y", ["x > 0"], "max(x, y, 1) > y", None),
        ("Piecewise((1, x > 0)) <= 1", ["x > 0"], "Piecewise((1, x > 1)) <= 1", "x >= 0"),
        ("x <= x**2", ["floor(x) == x"], "x < x**2", "floor(x) <= x"),
        ("ceil(x) < x + 1", ["x > 0"], "floor(x) < x", None),
        ("abs((-1)**n) <= 1", ["floor(n) == n"], "(-1)**n >= 0", "n > 0"),
        ("0**x <= 1", ["x >= 0"], "0**x <= 0", "x >= -1"),
    ]:
        steps = map(read_step, prove(true, premises).proof["steps"])
        lemma = real_lemma(source, [*map(parse, premises)], [parse(true)], steps)
        text = source.sentences[-1]
        refused(source, text, lemma.conclusions, [parse(false)])
        if too_weak:
            refused(source, text, lemma.premises, [parse(too_weak)])
    accepts(coq, source)


def test_arithmetic_may_conclude_any_condition(coq):
    source = Source()
    for premise, conclusion, false in [
        ("x > 1", "x > 0 and 1/x != 0", "x > 2 and 1/x != 0"),
        ("x <= -1 or x > 1", "log(x) > 0 or x < 0", "log(x) > 0 and x < 0"),
        ("x == 0", "not (x != 0 and 1/x > 0)", "not (1/x > 0)"),
    ]:
        lemma = real_lemma(source, [parse(premise)], [parse(conclusion)], [], is_arithmetic=True)
        refused(source, source.sentences[-1], lemma.conclusions, [parse(false)])
    accepts(coq, source)


def test_a_changed_constant_fails_to_compile(coq):
    source = Source()
    real_lemma(source, [parse("x > 7")], [parse("x > 5")], [])
    source.sentences = [sentence.replace("(Number (5 # 1))", "(Number (9 # 1))") for sentence in source.sentences]
    assert "true = true" in coq(source).stderr
