"""Random formulas, and an oracle for their values that shares no arithmetic with the kernel."""

import random
import re
from fractions import Fraction
from functools import lru_cache

import mpmath

from bounds.formula import parse
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined

mp = mpmath.mp.clone()
mp.prec = 640

NICE = [Fraction(k, 2) for k in (-6, -4, -2, -1, 0, 0, 0, 1, 2, 2, 3, 4, 6)]
SMOOTH = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})") * 3,
    *("exp({})", "exp(-{})", "log({})", "log(1 + {})", "log(1 + exp({}))", "sqrt({})", "sqrt(1 + {}**2)"),
    *("sin({})", "cos({})", "atan({})", "asin({})", "erf({})"),
    *("({}**2)", "({}**3)", "({}**-1)", "({}**-2)", "({}**(1/3))", "({}**(3/2))", "({}**(-1/2))", "sqrt({}**2)"),
]
WITH_CASES = [
    *("abs({})", "min({}, {})", "max({}, {})", "({} if {} < {} else {})", "({} if {} == 0 or {} > 1 else {})"),
    *("({}**{})", "tanh({})", "softplus({})", "sigmoid({})"),
    *("sinh({})", "cosh({})", "tan({})", "acos({})", "log2({})", "log10({})"),
]


class Unsure(Exception):
    """Rounding could decide the matter, or the numbers are too large."""


def _real(value):
    if isinstance(value, mp.mpc) or not mp.isfinite(value):
        raise ZeroDivisionError
    return value


def _tame(function, largest):
    def call(u):
        if abs(u) > largest:
            raise Unsure
        return _real(function(u))

    return call


class _Number:
    """Sums that cancel to rounding noise are refused, so that every sign and every zero can be believed."""

    def __init__(self, value, is_exact=False):
        self.value, self.is_exact = _real(value), is_exact or value == 0

    def __add__(self, other):
        a, b = self.value, other.value
        value = a + b
        is_exact = self.is_exact and other.is_exact and value - a == b and value - b == a
        if not is_exact and abs(value) < abs(a) * mp.ldexp(1, -250):
            raise Unsure
        return _Number(value, is_exact)

    def __mul__(self, other):
        return self._short(self.value * other.value, other)

    def __truediv__(self, other):
        return self._short(self.value / other.value, other)

    def __pow__(self, other):
        if abs(other.value) > 1000 or (self.value < 0 and not other.is_exact and other.is_nearly_whole()):
            raise Unsure
        return self._short(_real(self.value**other.value), other)

    def _short(self, value, other):
        return _Number(value, self.is_exact and other.is_exact and value.bc < 200 and other.value.bc < 200)

    def is_nearly_whole(self):
        return abs(self.value - mp.nint(self.value)) < 1e-60

    def __neg__(self):
        return _Number(-self.value, self.is_exact)

    def __abs__(self):
        return -self if self.value < 0 else self

    def __sub__(self, other):
        return self + -other

    def __lt__(self, other):
        return (self - other).value < 0

    def __eq__(self, other):
        return (self - other).value == 0


def _lifted(function, largest=mp.inf, is_ill=lambda u, value: False):
    def call(u):
        value = _tame(function, largest)(u.value)
        if not u.is_exact and is_ill(u.value, value):
            raise Unsure
        return _Number(value, u.value == 0 and value == 1)

    return call


def _near_root(u, value):
    return abs(value) < 1e-60 < abs(u)


def _arc(function):
    def call(u):
        if not u.is_exact and abs(abs(u.value) - 1) < 1e-60:
            raise Unsure
        return _Number(function(u.value))

    return call


def _floor(u):
    if not u.is_exact and u.is_nearly_whole():
        raise Unsure
    return _Number(mp.floor(u.value), True)


_NAMES = {
    "asin": _arc(mp.asin),
    "acos": _arc(mp.acos),
    "sinh": _lifted(mp.sinh, 1e70),
    "cosh": _lifted(mp.cosh, 1e70),
    "tan": lambda u: _NAMES["sin"](u) / _NAMES["cos"](u),
    "log2": _lifted(lambda u: mp.log(u, 2), is_ill=_near_root),
    "log10": _lifted(mp.log10, is_ill=_near_root),
    "floor": _floor,
    "ceil": lambda u: -_floor(-u),
    "exp": _lifted(mp.exp, 1e70),
    "log": _lifted(mp.log, is_ill=_near_root),
    "sin": _lifted(mp.sin, 1e70, _near_root),
    "cos": _lifted(mp.cos, 1e70, _near_root),
    "atan": _lifted(mp.atan),
    "erf": _lifted(lambda u: mp.erf(u) if abs(u) < 40 else mp.sign(u)),
    "tanh": _lifted(mp.tanh, 1e70),
    "softplus": _lifted(lambda u: mp.log1p(mp.exp(u)), 1e70),
    "sigmoid": _lifted(lambda u: 1 / (1 + mp.exp(-u)), 1e70),
    "sqrt": lambda u: u ** _Number(mp.mpf(0.5), True),
    "pi": _Number(+mp.pi),
    "N": lambda n: _Number(mp.mpf(n), n < 2**600),
}


@lru_cache(maxsize=4096)
def _compiled(text):
    return compile(re.sub(r"(?<!\w)(\d+)", r"N(\1)", text), "formula", "eval")


class Oracle:
    mp, Unsure = mp, Unsure

    @staticmethod
    def number(x):
        if isinstance(x, Fraction | int):
            return mp.mpf(x.numerator) / x.denominator
        if isinstance(x, mp.mpf):
            return x
        if not x.is_finite():
            return mp.inf if x > 0 else -mp.inf
        mantissa, exponent = x.man_exp()
        return mp.ldexp(int(mantissa), int(exponent))

    def value(self, formula, point):
        """The value of a term or a text, read as Python. None where it has none."""
        values = {x: _Number(v := self.number(q), v.bc < 400) for x, q in point.items()}
        try:
            return eval(_compiled(str(formula)), _NAMES | values).value
        except ZeroDivisionError:
            return None

    def holds(self, facts, point):
        values = ((self.value(term, point), strict) for term, strict in facts)
        return all(value is not None and (value > 0 if strict else value >= 0) for value, strict in values)

    @staticmethod
    def agree(a, b):
        return abs(a - b) <= 1e-30 * abs(a)

    def contains(self, interval, value):
        low, high = self.number(interval.low), self.number(interval.high)
        if value == 0:
            return 0 in interval.signs
        slack = abs(value) * mp.ldexp(1, -300)
        return low <= value + slack and value - slack <= high


class Draw(random.Random):
    @staticmethod
    def rounds(count):
        return range(count)

    def formula(self, depth, variables="x", forms=SMOOTH):
        if depth == 0 or self.random() < 0.15:
            return self.choice([*variables * 8, "1", "2", "(1/2)", "(-1)", "3", "pi"])
        form = self.choice(forms)
        return form.format(*(self.formula(depth - 1, variables, forms) for _ in range(form.count("{}"))))

    def formula_with_cases(self, depth, variables):
        return self.formula(depth, variables, SMOOTH + 2 * WITH_CASES)

    def term(self, depth, variables="x"):
        while True:
            try:
                return term_of(parse(self.formula(depth, variables)))
            except (Declined, ValueError):
                continue

    def coordinate(self, far=0.2):
        """Often a point where terms vanish or meet, and sometimes one far out or next to zero."""
        if self.random() < far:
            return self.choice((1, -1)) * Fraction(2) ** self.choice((-170, -40, -9, 5, 9, 40, 170))
        return self.choice(NICE) if self.random() < 0.6 else Fraction(self.randint(-5000, 5000), 1024)

    def point(self, variables, far=0.2):
        return {x: self.coordinate(far) for x in variables}
