import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bounds.descent.vocabulary import slope_at_zero
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.printer import latex, readable
from bounds.symbols.functions import softplus
from bounds.symbols.operators import always, change, initial
from bounds.symbols.quantity import Quantity

x, y = sympy.symbols("x y", real=True)

BINARY = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "({}+{})", "({}*{})", "({}/{})", "({})^({})", "max({}, {})"]
UNARY = ["-{}", "({})^2", "({})^-1", "({})^(-3/2)", "sqrt({})", "exp({})", "log({})", "abs({})", "d_psi({})"]
CONDITIONS = ["{}<{}", "{}>={}", "{}=={}", "not {}!={}", "0<{}<={}", "{}>0 or {}>0 and x<1", "({}>0 or x<1) and {}>0"]


def filled(forms, parts, count=2):
    return st.builds(str.format, st.sampled_from(forms), *[parts] * count)


def compound(parts):
    cases = st.builds("({} if {} else {})".format, parts, filled(CONDITIONS, parts), parts)
    return filled(BINARY, parts) | filled(UNARY, parts, 1) | cases


numbers = st.recursive(st.sampled_from(["x", "y", "0", "1", "2", "0.3", "e", "pi"]), compound, max_leaves=10)


@pytest.mark.slow
@settings(max_examples=400)
@given(numbers | filled(CONDITIONS, numbers))
def test_what_was_parsed_comes_back_unchanged(text):
    try:
        expr = parse(text)
    except InputError as error:
        assume("zero" not in str(error) and "limit" not in str(error))
        raise
    assert parse(unparse(expr)) == expr


def evaluated(parts):
    binary = [sympy.Add, sympy.Mul, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: a ** (b + x)]
    unary = [sympy.exp, sympy.log, sympy.sqrt, sympy.tanh, softplus, lambda a: -a, lambda a: a**-2]
    return st.builds(lambda f, a, b: f(a, b), st.sampled_from(binary), parts, parts) | st.builds(
        lambda f, a: f(a), st.sampled_from(unary), parts
    )


leaves = st.sampled_from([x, y, sympy.E, sympy.pi, sympy.S(2), sympy.S(-3), sympy.Rational(2, 7)])


@settings(max_examples=200)
@given(st.recursive(leaves, evaluated, max_leaves=7))
def test_what_sympy_built_comes_back_unchanged(expr):
    assume(not expr.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.AccumBounds))
    assert parse(unparse(expr)) == expr


@pytest.mark.parametrize(
    "text",
    ["x/x", "0*log(x)", "sqrt(x)**2", "x**2 >= 0", "1 < 2", "x - 1", "-3*x/(2*y)", "(-2)**x", "(x**y)**x", "2**(1/3)"],
)
def test_text_is_written_as_people_write_it(text):
    assert unparse(parse(text)) == text


def test_quantities_and_operators_come_back():
    risk = Quantity("L", latex=r"\mathcal{L}")
    claim = sympy.Implies(always(risk < 1), change(risk) <= initial(risk))
    names = {"L": risk, "always": always, "change": change, "first": initial(risk).func}
    assert parse(unparse(claim), names) == claim


def test_a_variable_called_e_is_not_confused_with_the_constant():
    e = sympy.Symbol("e", real=True)
    assert parse(unparse(e + sympy.E), {"e": e}) == e + sympy.E


def test_a_power_of_cases_is_typeset_in_brackets():
    cases = "(x if x > 0 else 0)"
    assert latex(parse(f"{cases}^2")) == rf"\left({latex(parse(cases))}\right)^{{2}}"


def test_the_slope_at_zero_is_typeset_as_the_absolute_value_that_it_is():
    assert latex(slope_at_zero) == r"\left|\phi'(0)\right|"
    assert readable(slope_at_zero >= 0) == "|φ′(0)| ≥ 0"


def test_a_float_is_written_as_its_decimal():
    assert parse(unparse(0.1 * x - 2.5)) == x / 10 - sympy.Rational(5, 2)


@pytest.mark.parametrize("expr", [sympy.oo, x + sympy.I, sympy.Derivative(x, x)])
def test_what_has_no_formula_is_refused(expr):
    with pytest.raises(InputError, match="cannot be written"):
        unparse(expr)
