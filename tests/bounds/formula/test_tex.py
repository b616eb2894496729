import random
import time

import pytest
import sympy

import verify
from bounds.claim import flatten
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.printer import latex
from bounds.formula.reading import read
from bounds.symbols.functions import is_whole


def conditions(formulas):
    return set(flatten(list(formulas)))


def term(text, *premises):
    return read(f"{text} <= 0", premises, latex=True).then[0].lhs


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (r"\frac{a+b}{2c} + \dfrac1x + \tfrac12 y", "(a+b)/(2*c) + 1/x + y/2"),
        (r"\frac{x}{x}", "x/x"),
        (r"0 \cdot \log x", "0*log(x)"),
        (r"x / \frac{a}{b}", "x/(a/b)"),
        (r"2\frac{x}{3}", "2*x/3"),
        (r"\sqrt{1+x} + \sqrt2 y + \sqrt[4]{x} + \sqrt[3]{2}", "sqrt(1+x) + sqrt(2)*y + x^(1/4) + 2^(1/3)"),
        (r"\sqrt[3]{x}", "x^(1/3) if x >= 0 else -(-x)^(1/3)"),
        (r"e^{-x^2/2} + \mathrm{e}^y + {\rm e} z + \exp\{-z\}", "exp(-x^2/2) + exp(y) + e*z + exp(-z)"),
        (r"e^xy + x^2y + x^{23} + e^\frac{x}{2}", "exp(x)*y + x^2*y + x^23 + exp(x/2)"),
        (r"2\pi ab \times c \cdot 10^{-3} + n2^n", "2*pi*a*b*c/1000 + n*2^n"),
        (r"a/b \cdot c - a/b/c + ab/c", "a*c/b - a/(b*c) + a*b/c"),
        (r"x_1 + 2x_{1} + x_{12} + x^2_3", "x_1 + 2*x_1 + x_12 + x_3^2"),
        (r"x_{t+1} x_{t-1} x_{i,j} x_{ij}", "x_t_plus_1*x_t_minus_1*x_i_j*x_ij"),
        (r"\eta_{\max} L_{\text{s}} L_{\rm q} x_\alpha", "eta_max*L_s*L_q*x_alpha"),
        (r"\tilde\eta + \widetilde{\eta}_1 + \bar{x_1} + \hat y", "etatilde + etatilde_1 + xbar_1 + yhat"),
        (r"x' + x'' + y^\prime + w^* + \mathcal{L}", "xprime + xprimeprime + yprime + wstar + Lcal"),
        (r"\varepsilon + \lambda + η + \Delta_t + \mathrm{gap}^2", "epsilon + lambda + eta + Delta_t + gap^2"),
        (r"\left(1+x\right)\bigl[1-(1-x)^2\bigr]\Big\{2+\ln(y)\Big\}^2", "(1+x)*(1-(1-x)^2)*(2+log(y))^2"),
        (r"[\ln(1+x)]^2 + 1/[x(1+x)] - [1-(1-x)^2]", "log(1+x)^2 + 1/(x*(1+x)) - (1-(1-x)^2)"),
        (r"\log[1+x] + \exp[x] + \exp(1-x)y", "log(1+x) + exp(x) + exp(1-x)*y"),
        (r"\cos(2n+1) \cdot x + \cos((2n+1)x) + \cos(2x) y", "cos(2*n+1)*x + cos((2*n+1)*x) + cos(2*x)*y"),
        (r"\cos(x+y)\cos(x-y) + \sin(x+h)/h", "cos(x+y)*cos(x-y) + sin(x+h)/h"),
        (r"\log(1/\delta)\sqrt{T} + \log(1+x)\exp(-x)", "log(1/delta)*sqrt(T) + log(1+x)*exp(-x)"),
        (r"\sin x \ln x + \ln 2/\ln 3 + \log\log n \log n", "sin(x)*log(x) + log(2)/log(3) + log(log(n))*log(n)"),
        (r"\lambda_+ - \lambda_- + |i - j|", "lambda_plus - lambda_minus + abs(i - j)"),
        (r"a e^x + b + c + d + \mathrm{e}", "a*exp(x) + b + c + d + e"),
        (r"x(1-x) + {(a+b)}^2 + \frac{{a+b}}{2}", "x*(1-x) + (a+b)^2 + (a+b)/2"),
        (r"||x| - |y|| + 2|x||y|", "abs(abs(x) - abs(y)) + 2*abs(x)*abs(y)"),
        (r"\left|2|x| - 1\right| + \big|a|y|\big| + \lvert z\rvert b", "abs(2*abs(x)-1) + abs(a*abs(y)) + abs(z)*b"),
        (r"|x|(1 + 2|y|)", "abs(x)*(1 + 2*abs(y))"),
        (r"\max\{a, b\} - \min\left(a, b, 1\right)^2", "max(a, b) - min(a, b, 1)^2"),
        (r"\log x + \ln^2(1+x) + \log\log y + \log z^2", "log(x) + log(1+x)^2 + log(log(y)) + log(z^2)"),
        (r"\log_2 x + \log_{10}(x) + \log_b y", "log2(x) + log10(x) + log(y)/log(b)"),
        (r"\log(x)^2 + \log(1+x)/x + \log\frac1y", "log(x)^2 + log(1+x)/x + log(1/y)"),
        (r"\log n / \log\log n + \log x \cdot y", "log(n)/log(log(n)) + log(x)*y"),
        (r"\sin x \cos x + \sin 2x + \tanh^2 y", "sin(x)*cos(x) + sin(2*x) + tanh(y)^2"),
        (r"\operatorname{erf}(x) + \arctan x + \arcsin y + \sinh z", "erf(x) + atan(x) + asin(y) + sinh(z)"),
        (r"\ell(x) - \ell'(x)^2", "loss(x) - d_loss(x)^2"),
        (r"\lfloor x \rfloor + \left\lceil \frac{x}{2} \right\rceil", "floor(x) + ceil(x/2)"),
        (r"\displaystyle a\,b\;c\!d~x + .5", "a*b*c*d*x + 1/2"),
    ],
)
def test_a_term_is_its_plain_formula(text, plain):
    assert term(text) == parse(plain)


@pytest.mark.parametrize(
    ("text", "then", "given"),
    [
        (r"$a \leq b$.", "a <= b", ""),
        (r"$$a \geqslant b,$$", "a >= b", ""),
        (r"\[ 0 < a \le b = c \]", "0 < a <= b == c", ""),
        (r"\(a < b\) and \(b < c\)", "a < b < c", ""),
        (
            "\\begin{align*} a &\\le b \\label{eq:a_1} \\\\[2pt] &\\overset{(i)}{\\le} c \\nonumber % + z\n"
            r"\\ &\quad - d \tag{3} \\ &= y. \end{align*}",
            "a <= b <= c - d == y",
            "",
        ),
        (r"\begin{gather} a \le b, \\ c \le d. \end{gather}", "a <= b and c <= d", ""),
        (r"\ln x \le x \quad \forall x > 0", "log(x) <= x", "x > 0"),
        (r"\ln x \le x, \qquad \text{for all $x \ge 1$.}", "log(x) <= x", "x >= 1"),
        (r"\ln x \le x \quad (x > 0).", "log(x) <= x", "x > 0"),
        (r"a \le b \text{ if } a < 0 \text{ and } b > 0", "a <= b", "a < 0 and b > 0"),
        (r"Z \ge 1 \text{ where } Z := t^2", "Z >= 1", "Z == t^2"),
        (r"a \le b \quad \forall a, b \text{ with } a < b", "a <= b", "a < b"),
        (r"For all $x > 0$, $\ln x \le x$.", "log(x) <= x", "x > 0"),
        (r"Let $a, b > 0$. Then $ab > 0$.", "a*b > 0", "a > 0 and b > 0"),
        (r"\forall x \in \mathbb{R},\ e^x > x", "exp(x) > x", ""),
        (r"\forall a > 0, b > 0: a < b \implies a^2 < b^2", "a^2 < b^2", "a > 0 and b > 0 and a < b"),
        (r"\forall a, b, c: a < b, b < c \implies a < c", "a < c", "a < b < c"),
        (r"$x^2 \le x$ for $x \le 1$ and $x \ge 0$", "x^2 <= x", "x <= 1 and x >= 0"),
        (r"$x^2 \ge 1$ for $x \le -1$ or $x \ge 1$", "x^2 >= 1", "x <= -1 or x >= 1"),
        (r"$xy > 0$ for all $x > 0$ and for all $y > x$", "x*y > 0", "x > 0 and y > x"),
        (r"$n^2 \ge 4$ for $n \in \mathbb{Z}$ and $n \ge 2$", "n^2 >= 4", "floor(n) == n and n >= 2"),
        (r"For all $x > 0$, if $x < 1$ then $x^2 < x$", "x^2 < x", "x > 0 and x < 1"),
        (r"Let $x > 0$ and let $y > 0$. Then $xy > 0$", "x*y > 0", "x > 0 and y > 0"),
        (r"$\sin x > 0$ for $\pi > x > 0$", "sin(x) > 0", "pi > x > 0"),
        (r"$Z \ge 0$ for all $t > 0$ where $Z := t^2$", "Z >= 0", "t > 0 and Z == t^2"),
    ],
)
def test_a_statement_is_told_from_its_premises(text, then, given):
    reading = read(text, [])
    assert conditions(reading.then) == conditions([parse(then)])
    assert conditions(reading.given) == conditions([parse(given)] if given else [])


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (r"\min\{\eta_1,2, y\} \le 2", "min(eta_1, 2, y) <= 2"),
        (r"x \in (0,1]", "x > 0 and x <= 1"),
        (r"\mu, \epsilon \in \left(0, \tfrac1L\right)", "mu > 0 and mu < 1/L and epsilon > 0 and epsilon < 1/L"),
        (r"x \in [0,\infty), y \in (-\infty, 2)", "x >= 0 and y < 2"),
        (r"$a, b > 0$, $c \ne 1$", "a > 0 and b > 0 and c != 1"),
        (r"x < 0 \text{ or } x > 1", "x < 0 or x > 1"),
        (r"y \in \{-1, 1\}", "y == -1 or y == 1"),
        (r"x \in \mathbb{R}\setminus\{0\}; y \in \mathbb{R}_{>0}", "x != 0 and y > 0"),
        (r"t \in \mathbb{Z}", "floor(t) == t"),
        (r"t \in \mathbb{N}", "floor(t) == t and t >= 0"),
        (r"t \in \mathbb N_+", "floor(t) == t and t >= 1"),
        (r"t \in \mathbb{Z}_{\ge 2}", "floor(t) == t and t >= 2"),
        ("eta*t > 1", "eta*t > 1"),
        ("η t > 1", "eta*t > 1"),
        ("log(x) < 1e-3", "log(x) < 1/1000"),
        ("xtilde >= 0", "xtilde >= 0"),
        ("2x = t", "2*x == t"),
        ("xt != 1", "x*t != 1"),
    ],
)
def test_a_premise_beside_latex(text, plain):
    assert conditions(read(r"\eta t x \le \tilde{x}", [text]).given) == conditions([parse(plain)])


def assert_points(error, place):
    *_, line, caret = str(error.value).splitlines()
    assert line[len(caret) - 1 :].startswith(place)


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        (r"x^23 \le 1", r"x\^\{23\}", "23"),
        (r"x_12 \le 1", r"x_\{12\}", "_12"),
        (r"x^-1 \le 1", "in braces", "-1"),
        (r"x^2^3 \le 1", "two readings", "^3"),
        (r"x^{(t)} \le 1", "iterate", "^"),
        (r"x^{\text{old}} \le 1", "label", "old"),
        (r"x2 \le 1", "x_2", "2"),
        (r"x \le 1e-3", r"10\^", "1e"),
        (r"x \le 0,5", "0.5", ",5"),
        (r"x \le 1,500", "without separators", ",500"),
        (r"x \le1,500", "without separators", ",500"),
        (r"x \le 1{,}500", "without separators", "{,}"),
        (r"\max(x,1,500) \ge 1", "without separators", ",500"),
        (r"x \le 9 \text{ for } x \in \{1,500, 2\}", "without separators", ",500"),
        (r"x \le 1\,000", "separators", "000"),
        (r"1/2x \le 1", "a/bc", "/2x"),
        (r"a/bc \le 1", "a/bc", "/bc"),
        (r"2\frac12 \le x", r"2 \+", r"\frac"),
        (r"\frac{a}{b}^2 \le 1", "brackets", "^2"),
        (r"{a+b}^2 \le 1", "Braces", "{a"),
        (r"{\log x}^2 \le 1", "Braces", "{"),
        (r"\log{x+1} \le 1", "Braces", "{x"),
        (r"\log 2x \le 1", r"log\(x y\)", "x"),
        (r"\log x y \le 1", r"log\(x\) y", "y"),
        (r"\log x / y \le 1", r"log\(x\) / y", "/"),
        (r"\log 2 \cdot 10^3 \le x", "two readings", r"\cdot"),
        (r"\log(1+x)^2 \le 1", "two readings", "^2"),
        (r"\log(1+x)(1+y) \le 1", "two readings", "(1+y)"),
        (r"\sin^{-1} x \le 1", "arcsin", "^"),
        (r"\lg x \le 1", "log_2", r"\lg"),
        (r"\frac12 log(x) \le 1", r"Write \\log", "log"),
        (r"err \ge 0", r"mathrm\{err\}", "rr"),
        (r"|2|x| - 1| \le 1", "lvert", "| - 1"),
        (r"\lfloor x \rceil \le 1", "not closed", r"\lfloor"),
        (r"c(1+x) \le 1", "--variable c", "c("),
        (r"L(w) \le L", "function", "L(w)"),
        (r"f(1+x) \le f", "function", "f(1"),
        (r"\sigma(x) \le 1", "sigmoid", r"\sigma"),
        (r"\ell(x) \le \ell", "also a variable", r"\ell(x)"),
        (r"\Delta x \le 1", "one quantity", r"\Delta"),
        (r"x \le \eps", r"\\eps is not known", r"\eps"),
        (r"\operatorname{sgn} x \le 1", "not known", "sgn"),
        (r"\epsilon \le \varepsilon", "both be named epsilon", r"\varepsilon"),
        (r"x_{t,0} \le x_{t_0}", "both be named", "x_{t_0}"),
        (r"x \le a \wedge b", "min", r"\wedge"),
        (r"a \le b > c", "chain", ">"),
        (r"\ln x \le x, \quad x > 0", "before a premise", ","),
        (r"x \ge y \; x > 0", "space", "x > 0"),
        (r"a &\le b \\ -c &\le d", "space", "-c"),
        (r"a &\le b \\ & (c+d) \\ &\le y", "product", "(c"),
        (r"x \le y \tag{$y>0$}", "may be a premise", ">0"),
        (r"Z := t \ge 1", "definition", ":="),
        (r"x \le 1 \text{ always}", "word", "always"),
        (r"$x \le C$ for some $C > 0$", "word", "some"),
        (r"\forall x > 0, y > 0, xy > 0", "where the premises end", ", xy"),
        (r"a < b \text{ for } b > 0 \text{ and } b < a \text{ for } b < 0", "not clear", "for } b < 0"),
        (r"a < b \quad \forall b > 0, \qquad a < 1", "not clear", ","),
        (r"If $x \le y$ for all $y > 0$, then $x \le 0$", "not clear", "for all"),
        (r"x \le 1 \quad \forall 0 < x, y < 1", "both bounds", ", y"),
        (r"\exists C: x \le C", "--best", r"\exists"),
        (r"$x \le 1", "never closed", "$"),
        ("\\eta \\le \tau", "control character", " au"),
        (r"\sum_{k=1}^n k \le n^2", "induction step", r"\sum"),
        (r"1 + \dots + n \le n^2", "induction step", r"\dots"),
        (r"\int_0^1 x \le 1", "integral", r"\int"),
        (r"\frac{dy}{dx} \le 1", "derivative", r"\frac"),
        (r"1 \le \|x\|", "Name each norm", r"\|x"),
        (r"1 \le ||x - y||", "Name each norm", "||x"),
        (r"\langle a, b \rangle \le 1", "inner product", r"\langle"),
        (r"w^T x \le 1", "inner product", "T"),
        (r"\mathbb{E}[X] \le 1", "expectation", r"\mathbb"),
        (r"x \le \tilde{\mathcal{O}}(1/t)", "--best C", r"\tilde"),
        (r"x \lesssim 1", "--best C", r"\lesssim"),
        (r"a[t+1] \le a", "recurrence", "a[t"),
        (r"E[X^2] \ge 0", "expectation", "E["),
        (r"|\cos(2n+1)x| \le |x|", r"cos\(\(u\) v\) or \\cos\(u\) \\cdot v", "x|"),
        (r"\sin\left(n+\frac12\right)\theta \le 1", "two readings", r"\theta"),
        (r"\cos(n+1)\arccos x \le 1", "two readings", r"\arccos"),
        (r"\cos n\arccos x \le 1", "two readings", r"\arccos"),
        (r"\sin(x+y)/2 \le 1", r"frac\{u\}\{2\}", "/2"),
        (r"\log(n+1)x \le x", "two readings", r"x \le"),
        (r"\ln 2\cosh x \ge x", "two readings", r"\cosh"),
        (r"\ln\sin x\cos x \le 0", "two readings", r"\cos"),
        (r"\log 1/\cos x \ge 0", "two readings", "/"),
        (r"\sin\pi \cdot x \le 0", "two readings", r"\cdot"),
        (r"\log{\frac12 + x} \le x", "Braces", r"{\frac"),
        (r"[x]+[y] \ge [x+y]", r"\(x\) to group, or \\lfloor x", "[x]"),
        (r"\{x\} \ge x", "fractional part", r"\{"),
        (r"x - [x+1/2] \le 1/2", "floor", "["),
        (r"2\left[x+\frac12\right] \ge 2x+1", "floor", r"\left["),
        (r"[\sqrt{n(n+1)}]^2 \ge n^2", "floor", "["),
        (r"2[(n+1)/2 + 1] \ge n+3", "floor", "["),
        (r"[(x+1)^2 + 1] \ge x^2", "floor", "["),
        (r"\log[x] \ge \log x", "floor", "["),
        (r"x_+ \ge x", "positive part", "x_+"),
        (r"x^1/2 \le x", r"x\^\{1/2\}", "1/2"),
        (r"x \le \frac{y}{2} \ (3)", "label", "(3)"),
        (r"\pi \le 4 \quad \forall \pi", "--variable pi", r"\pi"),
        (r"(a+b+c+d+e)^2 \le 5(a^2+b^2+c^2+d^2+e^2)", "--variable e", "e)"),
        (r"$e^x \le 1+x+x^2$ for $x \le 1$ and for $x \ge 0$", "each condition is enough", "and for"),
        (r"$e^x \le 1+x+x^2$ when $x \le 1$, when $x \ge 0$", "each condition is enough", ", when"),
        (r"$e^x \le 1+x+x^2$ for $x \le 1$ and if $x \ge 0$", "each condition is enough", "and if"),
        (r"For $x \le 1$ and for $x \ge 0$, $e^x \le 1+x+x^2$", "each condition is enough", "and for"),
        (r"x^2 \le x \quad \forall x \le 1 \quad \forall x \ge 0", "each condition is enough", r"\forall x \ge"),
        (r"$xy > 0$ for $x > 0$ and for $y > 0$", "each condition is enough", "and for"),
        (r"$x^2 \le x$ for $x \in [0,1]$ and $x \in [1,2]$", "each condition is enough", "and"),
        (r"$x \le a$ for $0 \le x \le a$ and $a \le x \le b$", "each condition is enough", "and"),
        (r"$x^2 \le 0$ for $x \le 0$ and $x \ge 0$", "each condition is enough", "and"),
        (r"$x^2 \le x$ for $x = 1$ and $x \ge 0$", "each condition is enough", "and"),
        (r"$x \le y$ if $x \le y + \epsilon$ for all $\epsilon > 0$", "for all values", "for all"),
        (r"\forall \epsilon > 0: x \le y + \epsilon \implies x \le y", "for all values", r"\forall"),
    ],
)
def test_a_doubtful_statement_is_refused_at_its_place(text, words, place):
    with pytest.raises(InputError, match=words) as error:
        read(text, [])
    assert_points(error, place)


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        (r"x \le y \quad \forall y > 1", "one point", r"\forall"),
        (r"\forall y > 1, x \le y", "one point", ","),
        (r"x > 0 \Rightarrow t > 0", "one point", r"\Rightarrow"),
        (r"x > 0 \land t > 0 \lor t < -1", "two readings", "t > 0"),
        (r"x \in \mathbb{R}^d", "vector", r"\mathbb"),
        (r"t \in [n]", "two ends", "[n]"),
        (r"e \in (0, 1)", "Euler", "e"),
        ("rate*t > 1", r"mathrm\{rate\}", "rate"),
        ("eps > 0", "epsilon", "eps"),
        ("x^23 > 1", "one digit", "23"),
        ("0 = t % 2", "comment", "%"),
    ],
)
def test_a_doubtful_premise_is_refused_at_its_place(text, words, place):
    with pytest.raises(InputError, match=words) as error:
        read(r"\eta t \le x", [text])
    assert_points(error, place)


def test_a_name_before_a_bracket_is_a_factor_if_it_is_a_variable_elsewhere():
    product = parse("c*(1 + x) <= 0")
    assert term("c(1+x)", "c > 0") == term("c(1+x)", r"c \in \mathbb{R}") == product.lhs
    assert read(r"c(1+x) \le 0", [], variables="c").then == read(r"c(1+x) \le 0", [], constant="c").then == [product]
    assert read(r"lr(x) \le 0", [], variables="lr").then == [parse("lr*x <= 0")]


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        (r"\tilde\eta_{t+1}", r"\tilde{\eta}_{t+1}"),
        (r"\bar w^*_{t-1}", r"{\bar{w}_{t-1}}^{*}"),
        (r"\mathcal L'", r"{\mathcal{L}}'"),
        (r"\psi", "ψ"),
    ],
)
def test_a_name_is_plain_text_and_is_typeset_as_it_came(text, typeset):
    symbol = term(text)
    assert (parse(unparse(symbol)), latex(symbol)) == (symbol, typeset)


def test_a_whole_number_is_typeset():
    assert latex(is_whole(parse("t"))) == r"t \in \mathbb{Z}"


@pytest.mark.sampled(every=6)
@pytest.mark.parametrize(
    "text",
    [
        "x" * 60_000,
        "x " * 20_000,
        "x," * 20_000,
        "x<1," * 10_000,
        "x<" + "y\\;" * 15_000,
        "x\\in\\{" + "1," * 20_000 + "1\\}",
        "(" * 20_000,
        "|" * 20_000,
        "{" * 20_000,
        r"\frac1" * 5_000 + "x",
        r"\log" * 5_000 + " x",
        r"\tilde" * 5_000 + " x",
        r"\sqrt[3]{" * 40 + "x" + "}" * 40,
        "x^{" * 45 + r"\sqrt{" * 45 + "x" + "}" * 90,
        "9^{9^{9}}",
        "9" * 5_000,
    ],
    ids=lambda text: text[:12],
)
def test_oversized_input_is_refused_quickly(text):
    start = time.process_time()
    with pytest.raises(InputError, match=r"limit (is|of) \S*\d"):
        term(text)
    assert time.process_time() - start < 3


SYMBOLS = [parse(name) for name in ("x", "y", "eta", "x_1", "Lbar")]
FUNCTIONS = [sympy.log, sympy.exp, sympy.sqrt, sympy.sin, sympy.Abs, sympy.tanh, sympy.atan, sympy.erf, sympy.floor]


def drawn(rng, depth):
    if depth == 0:
        return rng.choice([*SYMBOLS, *SYMBOLS, *map(sympy.Rational, ("2", "-3", "23", "1/2", "5/3"))])
    a, b = drawn(rng, depth - 1), drawn(rng, rng.randrange(depth))
    return rng.choice([a + b, a - b, a * b, a * b, a / b, a ** drawn(rng, 0), rng.choice(FUNCTIONS)(a)])


TYPESETTERS = [
    latex,
    lambda e: sympy.latex(e, fold_short_frac=True, fold_func_brackets=True, ln_notation=True),
    lambda e: sympy.latex(e, mul_symbol="dot", fold_frac_powers=True, inv_trig_style="full"),
]


@pytest.mark.slow
def test_a_typeset_formula_is_read_back_or_refused():
    rng, count = random.Random(0), 0
    point = dict(zip(SYMBOLS, (0.71, 1.37, 0.23, 2.19, 3.07), strict=True))
    formulas = [e for e in (drawn(rng, 3) for _ in range(150)) if not e.has(sympy.zoo, sympy.nan, sympy.I)]
    for formula in formulas:
        if not (value := formula.xreplace(point).evalf()).is_real:
            continue
        for typeset in TYPESETTERS:
            try:
                back = term(typeset(formula), r"x, y, \eta, x_1, \bar L > 0")
            except InputError:
                continue
            assert abs(back.xreplace(point).evalf() - value) <= 1e-9 * (1 + abs(value)), typeset(formula)
            count += 1
    assert count > 300


def test_any_tokens_are_read_or_refused():
    rng = random.Random(0)
    vocabulary = (
        r"x y e 1 2 . , ; : + - * / ^ _ ' { } { } ( ) [ ] | $ & \\ \; \quad \le < = \in \frac \sqrt \log \max \ell "
        r"\left \right \tilde \text{ \text{and} \text{or} \forall \implies \mathbb{N} \{ \} \infty \rm \tag \overset"
    )
    for _ in range(3_000):
        text = " ".join(rng.choices(vocabulary.split(), k=rng.randint(1, 5)))
        try:
            reading = read(rng.choice(["{}", r"x \le {}", r"x {} \le y"]).format(text), [], latex=True)
        except InputError:
            continue
        assert all(isinstance(formula, sympy.logic.boolalg.Boolean) for formula in reading.then)


@pytest.mark.parametrize(
    "text",
    [
        r"|\sin\left(\frac{n+1}{2}\right)x| \le |x|",
        r"|\cos(2n)x| \le |x|",
        r"$2[\log_2(n)+1] \ge 2\log_2(n)+2$ for $n\ge1$",
        r"$[\log_2(n)]^2 \ge (\log_2(n))^2$ for $n\ge1$",
    ],
)
def test_a_bracket_that_may_be_a_factor_or_a_floor_is_not_proved_away(text):
    with pytest.raises(InputError, match=r"two readings|floor"):
        verify.prove(text)
