"""Terms: sums of rational multiples of monomials, each a product of rational powers of atoms.

A term is a partial function of its variables. Every operation may widen the domain, as x/x = 1 does, but keeps the
value wherever the operands had one. A fractional power needs a base that is not negative.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from math import comb, floor

from flint import fmpq, fmpz

from bounds.threads import cached_property

MAX_PRODUCT = 20_000
MAX_EXPANSION = 300
MAX_ATOM_LENGTH = 3_000
MAX_BITS = 100_000

LARGE = "∞"  # The variable of a series. No statement or step can name it.

Exponent = int | Fraction


class Declined(Exception):
    """Raised when the kernel cannot take a step. That says nothing about the statement."""


class Undefined(Declined):
    """Raised for a term that has no value anywhere, like 1/0."""


class Atom(str):
    """A variable, π, a function of a term, or a "base": a term kept whole under a power. It is its own formula."""

    kind: str
    argument: "Term"
    variables: frozenset[str]


Monomial = tuple[tuple[Atom, Exponent], ...]


@lru_cache(maxsize=1 << 14)
def atom(kind: str, argument: "Term") -> Atom:
    """The atom that applies the function `kind` to the argument, or keeps it whole if `kind` is "base"."""
    made = Atom(f"({argument})" if kind == "base" else f"{kind}({argument})")
    if len(made) > MAX_ATOM_LENGTH:
        raise Declined(f"a subexpression grew past the limit of {MAX_ATOM_LENGTH:,} characters")
    made.kind, made.argument, made.variables = kind, argument, argument.variables
    return made


class Term:
    """An immutable sum of monomials with rational coefficients.

    Equal terms have equal values; terms that differ may have equal values too.
    """

    def __init__(self, parts: Mapping[Monomial, fmpq]) -> None:
        self.parts = {monomial: parts[monomial] for monomial in sorted(parts) if parts[monomial]}

    def __add__(self, other: "Operand") -> "Term":
        return total((self, _term(other)))

    def __neg__(self) -> "Term":
        return self * -1

    def __sub__(self, other: "Operand") -> "Term":
        return self + -_term(other)

    def __rsub__(self, other: "Operand") -> "Term":
        return -self + other

    def __mul__(self, other: "Operand") -> "Term":
        other = _term(other)
        if len(self.parts) * len(other.parts) > MAX_PRODUCT:
            raise Declined(f"a product grew past the limit of {MAX_PRODUCT:,} terms")
        parts: dict[Monomial, fmpq] = {}
        for left, a in self.parts.items():
            for right, b in other.parts.items():
                for monomial, c in _times(left, right):
                    parts[monomial] = parts.get(monomial, 0) + a * b * c
        return Term(parts)

    def __truediv__(self, other: "Operand") -> "Term":
        return self * _term(other) ** -1

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, k: Exponent) -> "Term":
        k = _whole(k)
        if k in (0, 1):
            return self if k else ONE
        if not self.parts:
            if k < 0:
                raise Undefined("division by zero")
            return self
        if isinstance(k, int) and len(self.parts) == 1:
            ((monomial, c),) = self.parts.items()
            return _rational_power(c, k) * product((a, e * k) for a, e in monomial)
        if isinstance(k, int):
            return _rational_power(self.lead, k) * product([(atom("base", self * (1 / self.lead)), k)])
        positive, rest = self.positive_part()
        return product((a, e * k) for a, e in positive + rest)

    def positive_part(self) -> tuple[Monomial, Monomial]:
        """Split a term that is not negative into its evidently positive factors, and at most one more, not negative."""
        monomial = next(iter(self.parts)) if len(self.parts) == 1 else ()
        positive = tuple((a, e) for a, e in monomial if a.kind in ("exp", "pi") or _is_integer_base(a))
        rest = self * (1 / abs(self.lead)) * product((a, -e) for a, e in positive)
        positive += _primes(abs(self.lead))
        if rest.rational is not None:
            if rest.lead < 0:
                raise Undefined("a negative number has no logarithm or root")
            return positive, ()
        if (sole := rest.sole) and sole[1] % 2:  # An odd or fractional power has the sign of its atom.
            return positive, (sole,)
        return positive, ((atom("base", rest), 1),)

    @property
    def lead(self) -> fmpq:
        """The first coefficient, which is the constant term if there is one."""
        return next(iter(self.parts.values()), fmpq(0))

    @property
    def rational(self) -> Fraction | None:
        """The term's value, if it has no atoms."""
        return None if any(self.parts) else Fraction(int(self.lead.p), int(self.lead.q))

    @property
    def sole(self) -> tuple[Atom, Exponent] | None:
        """The atom and exponent, if the term is a power of one atom."""
        monomial = next(iter(self.parts), ())
        return monomial[0] if len(self.parts) == len(monomial) == 1 and self.lead == 1 else None

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(sorted({a for monomial in self.parts for a, _ in monomial}))

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(a.variables for a in self.atoms))

    @cached_property
    def powers(self) -> tuple[tuple[Atom, Exponent], ...]:
        """Every power of an atom, those inside arguments included, the inner ones first."""
        inner = [power for a in self.atoms for power in a.argument.powers]
        return tuple(dict.fromkeys(inner + [power for monomial in self.parts for power in monomial]))

    def collect(self, wanted: Callable[[Atom], bool]) -> dict[Monomial, "Term"]:
        """The coefficient of each monomial in the wanted atoms."""
        groups: dict[Monomial, dict[Monomial, fmpq]] = {}
        for monomial, c in self.parts.items():
            key, rest = (tuple(p for p in monomial if wanted(p[0]) is side) for side in (True, False))
            groups.setdefault(key, {})[rest] = c
        return {key: Term(parts) for key, parts in groups.items()}

    def map(self, image: Callable[[Atom, Exponent], "Term"]) -> "Term":
        """The term with each power of an atom replaced by its image."""
        images = {power: image(*power) for power in dict.fromkeys(p for monomial in self.parts for p in monomial)}
        if all(new.sole == power for power, new in images.items()):
            return self
        return total(multiply([number(c), *(images[power] for power in m)]) for m, c in self.parts.items())

    @cached_property
    def text(self) -> str:
        """The term as a formula, which is how a certificate stores it."""
        ordered = sorted(self.parts.items(), key=lambda part: (part[1] < 0, not part[0]))
        text = "".join(f" {'-' if c < 0 else '+'} {_spell(monomial, abs(c))}" for monomial, c in ordered)
        return ("-" if text.startswith(" -") else "") + text[3:] or "0"

    def __repr__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Term) and self.parts == other.parts)


Operand = Term | int | Fraction | fmpq


def number(value: int | Fraction | fmpq) -> Term:
    return Term({(): fmpq(value.numerator, value.denominator)})


def variable(name: str) -> Term:
    # Atoms are compared as text, so a variable named sin(x) would pass for that function, in every cache too.
    if name == "pi" or not (name.isidentifier() or name == LARGE):
        raise Declined(f"{name[:40]!r} is not the name of a variable")
    return _leaf(name, "variable", frozenset({name}))


def total(terms: Iterable[Term]) -> Term:
    parts: dict[Monomial, fmpq] = {}
    for term in terms:
        for monomial, c in term.parts.items():
            parts[monomial] = parts.get(monomial, 0) + c
    return Term(parts)


def multiply(terms: Iterable[Term]) -> Term:
    result = ONE
    for term in terms:
        result = term if result is ONE else result * term
    return result


def product(powers: Iterable[tuple[Atom, Exponent]]) -> Term:
    """Multiply powers of atoms. Whole powers of a base are multiplied out, and cos² becomes 1 − sin²."""
    exponents: dict[Atom, Exponent] = {}
    for a, e in powers:
        exponents[a] = exponents.get(a, 0) + e
    expanded: list[Term] = []
    for a, e in exponents.items():
        if a.kind == "base" and (e >= 1 or _is_integer_base(a)):
            expanded += _expansion(a.argument, floor(e))
            exponents[a] = e - floor(e) if _is_small(a.argument, floor(e)) else e
        elif a.kind == "cos" and 2 <= e < MAX_EXPANSION:
            expanded += [1 - product([(atom("sin", a.argument), 2)])] * floor(e / 2)
            exponents[a] = e % 2
    monomial = tuple(sorted((a, _whole(e)) for a, e in exponents.items() if e))
    return multiply([Term({monomial: fmpq(1)}), *expanded])


def opened(a: Atom) -> Term:
    """The atom as a term, a base being its own argument."""
    return a.argument if a.kind == "base" else Term({((a, 1),): fmpq(1)})


def _expansion(base: Term, k: int) -> Iterator[Term]:
    if _is_small(base, k):
        yield from [base**k] if len(base.parts) == 1 else [base] * k


def _is_small(base: Term, k: int) -> bool:
    size = len(base.parts)
    return size == 1 or k == 1 or (k < MAX_EXPANSION and comb(size + k - 1, k) <= MAX_EXPANSION)


@lru_cache(maxsize=1 << 16)
def _times(left: Monomial, right: Monomial) -> tuple[tuple[Monomial, fmpq], ...]:
    return tuple(product(left + right).parts.items()) if left and right else ((left or right, fmpq(1)),)


def _term(value: Operand) -> Term:
    return value if isinstance(value, Term) else number(value)


def _whole(k: Exponent) -> Exponent:
    return k.numerator if k.denominator == 1 else k


def _is_integer_base(a: Atom) -> bool:
    return a.kind == "base" and not a.argument.atoms and a.argument.lead > 0


def _rational_power(c: fmpq, k: int) -> Term:
    if abs(c) == 1:
        return number(c if k % 2 else 1)
    if c.height_bits() * abs(k) > MAX_BITS:
        raise Declined(f"a number grew past the limit of {MAX_BITS:,} bits")
    return number(c**k)


def _primes(c: fmpq) -> Monomial:
    """A positive rational as powers of whole numbers, which are prime unless it is large."""
    sides = ((fmpz(c.p), 1), (fmpz(c.q), -1))
    factors = [(p, k * side) for n, side in sides for p, k in (n.factor() if n < 2**64 else _roughly_factored(n))]
    return tuple((atom("base", number(int(p))), int(k)) for p, k in factors)


def _roughly_factored(n: fmpz) -> list[tuple[fmpz, int]]:
    factors = []
    for p in (2, 3, 5, 7):
        k = 0
        while n % p == 0:
            n, k = n // p, k + 1
        factors.append((fmpz(p), k))
    return [(p, k) for p, k in [*factors, (n.isqrt(), 2) if n.is_square() else (n, 1)] if k and p != 1]


def _leaf(name: str, kind: str, variables: frozenset[str]) -> Term:
    made = Atom(name)
    made.kind, made.argument, made.variables = kind, ZERO, variables
    return Term({((made, 1),): fmpq(1)})


def _spell(monomial: Monomial, size: fmpq) -> str:
    above = [] if size.p == 1 else [str(size.p)]
    above += [_spell_power(a, e) for a, e in monomial if e > 0 or a.kind == "exp"]
    below = [] if size.q == 1 else [str(size.q)]
    below += [_spell_power(a, -e) for a, e in monomial if e < 0 and a.kind != "exp"]
    text = "*".join(above) or "1"
    return f"{text}/({'*'.join(below)})" if len(below) > 1 else "/".join([text, *below])


def _spell_power(a: Atom, e: Exponent) -> str:
    if e == 1:
        return a
    if a.kind == "exp":
        return f"exp({a.argument * e})"
    if e == Fraction(1, 2):
        return f"sqrt{a}" if a.kind == "base" else f"sqrt({a})"
    return f"{a}**{e}" if isinstance(e, int) else f"{a}**({e})"


ZERO, ONE = number(0), number(1)
PI = _leaf("pi", "pi", frozenset())
