import pytest
import sympy
from sympy import Add, Mul, Piecewise, Pow, Rational, exp, log, pi, sqrt

from bounds.errors import InputError
from bounds.formula import parse
from bounds.formula.parser import FUNCTION_NAMES
from bounds.formula.reading import read
from bounds.symbols.functions import d_loss, d_psi, loss, sigmoid, softplus
from bounds.symbols.operators import change, first, reached

x, y, z = sympy.symbols("x y z", real=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1", Rational(1, 10)),
        ("1e-30", Rational(1, 10**30)),
        ("1_000.5", Rational(2001, 2)),
        ("1/2 - 3*2^-2", Rational(-1, 4)),
        ("2^3^2", 512),
        ("-x^2*3", -3 * x**2),
        ("x/y/z", x / (y * z)),
        ("x - (y - z)*x", x - x * (y - z)),
        ("e**x + pi", exp(x) + pi),
        ("\n  x +\n y ", x + y),
        ("0 < x <= 1", sympy.And(sympy.Lt(0, x), x <= 1)),
        ("x == y or x != z and True", sympy.Or(sympy.Eq(x, y), sympy.Ne(x, z))),
        ("not x > 0", x <= 0),
        ("max(x, y, z) - min(x, abs(y))", sympy.Max(x, y, z) - sympy.Min(x, abs(y))),
        ("z*tanh(softplus(z))", z * sympy.tanh(softplus(z))),
        ("0 if z < 0 else z**2/2 if z < 1 else z", Piecewise((0, z < 0), (z**2 / 2, z < 1), (z, True))),
        ("Piecewise((0, z < 0), (z, True))", Piecewise((0, z < 0), (z, True))),
        ("lambda*2", 2 * sympy.Symbol("lambda", real=True)),
        ("ln(x) − 2×x² ≤ √(2·π)", log(x) - 2 * x**2 <= sqrt(2 * pi)),
        ("ℓ′(𝑥) ≥ ℓ(x)⁻¹ + ψ'(x) + σ(x)", d_loss(x) >= 1 / loss(x) + d_psi(x) + sigmoid(x)),
        ("1e−3", Rational(1, 1000)),
        ("⌊x/2⌋ + ⌈y⌉² + ceiling(z)", sympy.floor(x / 2) + sympy.ceiling(y) ** 2 + sympy.ceiling(z)),
        ("arcsin(x) - arccos(y)", sympy.asin(x) - sympy.acos(y)),
    ],
)
def test_meaning(text, expected):
    assert parse(text).doit() == expected


@pytest.mark.parametrize("name", sorted(FUNCTION_NAMES))
def test_the_name_of_a_function_is_a_variable_only_if_it_is_declared(name):
    symbol = sympy.Symbol(name, real=True)
    with pytest.raises(InputError, match=f"{name} is a function.* give --variable {name}"):
        read(f"{name}^x >= 1", [])
    reading = read(f"{name}^x >= 1", [f"x, {name} >= 1"], variables=name)
    assert (reading.then, reading.given) == ([symbol**x >= 1], [x >= 1, symbol >= 1])
    assert parse(f"{name}*x", {name: symbol, "x": x}).doit() == symbol * x


def test_a_declared_name_is_still_the_function_where_it_is_called():
    tan = sympy.Symbol("tan", real=True)
    assert read("tan(x) <= tan", [], variables="tan").then == [sympy.tan(x) <= tan]
    assert read(r"\tan(x) \le tan", [], variables="tan").then == [sympy.tan(x) <= tan]


def test_rational_arithmetic_folds():
    assert parse("-(1/2 + 1)^2") == Rational(-9, 4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x/x", Mul(x, 1 / x, evaluate=False)),
        ("exp(log(x))", exp(log(x), evaluate=False)),
        ("sqrt(x)**2", Pow(sqrt(x), 2, evaluate=False)),
        ("0*log(x)", Mul(0, log(x), evaluate=False)),
        ("log(x) - log(x)", Add(-log(x), log(x), evaluate=False)),
        ("1/(1/x)", Pow(1 / x, -1, evaluate=False)),
        ("log(x)**0", Pow(log(x), 0, evaluate=False)),
        ("x**2 >= 0", sympy.Ge(x**2, 0, evaluate=False)),
    ],
)
def test_nothing_cancels(text, expected):
    assert parse(text) == expected != expected.doit()


@pytest.mark.parametrize(
    "text",
    ["log(x) > 0 or log(x) <= 0", "True or log(x) > 0", "1 if (1 if log(x) > 0 else 1) > 0 else 1", "max(0*log(x), 1)"],
)
def test_conditions_and_cases_keep_their_domain(text):
    assert parse(text).has(log(x))


def test_names_add_and_override():
    gamma = sympy.Symbol("gamma")
    names = {"gamma": gamma, "e": y, "small": x < 1, "change": change, "first": first, "reached": reached}
    assert parse("γ*e", names) == gamma * y
    assert parse("reached(small) and first(small, change(e)) > 0", names) == reached(x < 1) & (
        first(x < 1, change(y)) > 0
    )
    with pytest.raises(InputError, match=r"Unknown name 'gama'\. Did you mean gamma\?"):
        parse("gama", names)
    with pytest.raises(InputError, match="condition"):
        parse("first(e, e)", names)


@pytest.mark.parametrize(
    ("text", "words", "column"),
    [
        ("1 + 2x", r"2\*x", 5),
        ("α ≤ * 2", "cannot stand here", 4),
        ("x +", "ends too early", 3),
        ("x²^3", "two readings", 2),
        ("x² ** 3", "two readings", 3),
        ("x² ³", "two readings", 3),
        ("log(1 + x", "never closed", 3),
        ("x)", "never opened", 1),
        ("⌊x⌉", "never opened", 2),
        ("|x|", "abs", 0),
        ("x = 1", "==", 2),
        ("x < inf", "leave the bound out", 4),
        (r"\frac{1}{2}", "LaTeX", 0),
        ("0,5", "decimals", 1),
        ("x <= 1,000", "without separators", 6),
        ("log(1,000)", "without separators", 5),
        ("max(x, 1,000) >= 1000", "two readings", 8),
        ("max(1,000) >= 2", "two readings", 5),
        ("max(x/1,024)", "two readings", 7),
        ("min(1,500,x)", "two readings", 5),
        ("max(x, 0,5)", "two readings", 8),
        ("x > 0, x < 1", "`and`", 7),
        ("1 + sofplus(x)", "Did you mean softplus", 4),
        ("x(1 + x)", r"x\*\(", 0),
        ("1 + log", "is a function", 4),
        ("log(x, 2)", "one argument", 0),
        ("1 + (x < 2)", "number is needed", 5),
        ("x > 0 and y", "condition", 10),
        ("x if x > 0", "both branches", 10),
        ("Piecewise(x)", "pairs", 10),
        ("x/(1 - 1)", "divides by zero", 0),
    ],
)
def test_a_mistake_is_named_and_pointed_at(text, words, column):
    with pytest.raises(InputError, match=words) as error:
        parse(text)
    *_, line, caret = str(error.value).splitlines()
    assert (line, caret) == (f"  {text}", "  " + " " * column + "^")


@pytest.mark.parametrize(
    "text", ["", "x.real", "[x]", "lambda: 1", "'x'", "exp(*x)", "exp(**x)", "(x := 1)", "1j", "x\0"]
)
def test_other_python_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


def test_text_is_never_run(tmp_path):
    with pytest.raises(InputError):
        parse(f"open({str(tmp_path / 'written')!r}, 'w')")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "9**abs(9**9)",
        "1e999999999",
        "9" * 5000,
        "exp(exp(exp(99)))",
        "iota(iota(-20))",
        "pi**pi**pi**pi",
        "x**1e9",
        "2**(x + 1e9)",
        "((2*x)**999)**999",
        "exp(1e9*log(1 + 1e-9))",
        "*".join(["1e3999"] * 500),
        "x+" * 500_000 + "x",
        "x+" * 5000 + "x",
        "(" * 10_000 + "x" + ")" * 10_000,
        "-" * 3000 + "x",
        "x^" * 1000 + "x",
    ],
    ids=lambda text: text[:24],
)
def test_oversized_input_is_refused_with_its_limit(text):
    with pytest.raises(InputError, match=r"limit (is|of) \S*\d") as error:
        parse(text)
    assert len(str(error.value)) < 300


@pytest.mark.parametrize(
    "text", ["1e-3000", "x**1000", "exp(-1e4)", "exp(-1e9*x)", "exp(exp(exp(exp(x))))", "psi(" * 40 + "1" + ")" * 40]
)
def test_large_but_workable_input_is_read(text):
    assert isinstance(parse(text), sympy.Expr)


def test_a_long_sum_is_not_a_deep_one():
    assert parse(" + ".join(["x"] * 500)).doit() == 500 * x


@pytest.mark.parametrize(
    "text",
    ["min(x/2,100)", "max(x,0,1)", "max(x, 1, 100)", "max(x,0,1) + min(x, 2)", "max(x1,100,y)", "max(x_1,1, y)"],
)
def test_a_comma_with_one_reading_separates_arguments(text):
    assert parse(text) == parse(text.replace(",", " , "))
