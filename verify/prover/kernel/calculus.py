"""The elementary functions on terms, with their domains and derivatives, and substitution."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache

from verify.prover.kernel.terms import (
    MAX_BITS,
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Term,
    Undefined,
    atom,
    multiply,
    number,
    opened,
    product,
    total,
)

Signs = frozenset[int]
POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, ANY_SIGN = (
    frozenset(signs) for signs in ({1}, {-1}, {0, 1}, {-1, 0}, {-1, 1}, {-1, 0, 1})
)

HALF = Fraction(1, 2)

_SINES = {Fraction(twelfths, 12): number(k) ** HALF / 2 for k, twelfths in enumerate((0, 2, 3, 4, 6))}


def exp(u: Term) -> Term:
    """The exponential of a term.

    It has one atom for each monomial of the exponent, so that exp(a + b) and exp(a)·exp(b) are the same term.
    """
    factors = []
    for monomial, c in u.parts.items():
        part, k = product(monomial), Fraction(int(c.p), int(c.q))
        is_log = part.sole and part.sole[0].kind == "log" and part.sole[1] == 1
        is_power = is_log and not _is_too_long(monomial[0][0].argument, k)
        factors.append(monomial[0][0].argument ** k if is_power else product([(atom("exp", part), k)]))
    return multiply(factors)


def _is_too_long(base: Term, k: Fraction) -> bool:
    """Whether the power of a number has too many digits to be written out, as 1.001 to the millionth has."""
    return base.rational is not None and base.lead.height_bits() * abs(int(k)) > MAX_BITS


def log(u: Term) -> Term:
    if u == ZERO:
        raise Undefined("the logarithm of zero")
    positive, rest = u.positive_part()
    return total((a.argument if a.kind == "exp" else _call("log", opened(a))) * e for a, e in positive + rest)


def sin(u: Term) -> Term:
    return _sine(u, 0)


def cos(u: Term) -> Term:
    return _sine(u, HALF)


def atan(u: Term) -> Term:
    return PI * u / 4 if u.rational in (0, 1, -1) else _odd("atan", u)


def asin(u: Term) -> Term:
    known = {sine * side: PI * turns * side for turns, sine in _SINES.items() for side in (1, -1)}
    return known[u] if u in known else _odd("asin", u)


def erf(u: Term) -> Term:
    return ZERO if u == ZERO else _odd("erf", u)


FUNCTIONS: dict[str, Callable[[Term], Term]] = {f.__name__: f for f in (exp, log, sin, cos, atan, asin, erf)}


def _call(kind: str, u: Term) -> Term:
    return opened(atom(kind, u))


def _odd(kind: str, u: Term) -> Term:
    return _call(kind, u) if u.lead > 0 else -_call(kind, -u)


def _sine(u: Term, shift: Exponent) -> Term:
    """sin(u + shift·π), with quarter turns taken out."""
    c = u.parts.get(next(iter(PI.parts)))
    turns = Fraction(int(c.p), int(c.q)) if c else Fraction(0)
    rest, turns = u - PI * turns, turns + shift
    if rest.lead < 0:
        rest, turns = -rest, 1 - turns
    quarters, turns = divmod(turns, HALF)
    if rest == ZERO and turns in _SINES:
        value = _SINES[HALF - turns if quarters % 2 else turns]
    elif not turns and rest.sole and rest.sole[0].kind == "asin" and rest.sole[1] == 1:
        sine = rest.sole[0].argument
        value = (1 - sine * sine) ** HALF if quarters % 2 else sine
    else:
        value = _call("cos" if quarters % 2 else "sin", rest + PI * turns)
    return value if quarters % 4 < 2 else -value


def rebuilt(a: Atom, e: Exponent, argument: Term) -> Term:
    """The power of an atom, on another argument."""
    if a.kind == "exp":
        return exp(argument * e)
    return (argument if a.kind == "base" else FUNCTIONS[a.kind](argument)) ** e


def rewrite(term: Term, image: Callable[[Atom, Exponent], Term | None]) -> Term:
    """Replace powers of atoms at every depth. Where `image` gives None, look inside the atom."""

    def visit(a: Atom, e: Exponent) -> Term:
        if (new := image(a, e)) is not None:
            return new
        argument = rewrite(a.argument, image)
        return product([(a, e)]) if argument is a.argument else rebuilt(a, e, argument)

    return term.map(visit) if term.atoms else term


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    if term.variables.isdisjoint(values):
        return term
    return rewrite(term, lambda a, e: values[a] ** e if a.kind == "variable" and a in values else None)


@lru_cache(maxsize=1 << 12)
def derivative(term: Term, x: str) -> Term:
    """The derivative of a term in x. It is valid wherever the term's conditions hold strictly."""
    return total(
        product((*monomial, (a, -1))) * _atom_derivative(a, x) * (number(c) * e)
        for monomial, c in term.parts.items()
        for a, e in monomial
        if x in a.variables
    )


@lru_cache(maxsize=1 << 12)
def _atom_derivative(a: Atom, x: str) -> Term:
    u = a.argument
    if a.kind == "variable":
        return ONE
    outer: dict[str, Callable[[], Term]] = {
        "base": lambda: ONE,
        "exp": lambda: opened(a),
        "log": lambda: u**-1,
        "sin": lambda: cos(u),
        "cos": lambda: -sin(u),
        "atan": lambda: (1 + u * u) ** -1,
        "asin": lambda: (1 - u * u) ** -HALF,
        "erf": lambda: 2 * exp(-u * u) * PI**-HALF,
    }
    return outer[a.kind]() * derivative(u, x)


def allowed_signs(e: Exponent) -> Signs:
    """The signs of a base for which its power is defined."""
    return (ANY_SIGN if e.denominator == 1 else NONNEGATIVE) & (ANY_SIGN if e >= 0 else NONZERO)


@lru_cache(maxsize=1 << 12)
def conditions(term: Term) -> tuple[tuple[Term, Signs], ...]:
    """The signs that subterms must have for the term to be defined. Each is defined once those before it hold.

    The term is continuous on its domain, and smooth where none of these subterms is zero.
    """
    found = []
    for a, e in term.powers:
        if a.kind == "log":
            found.append((a.argument, POSITIVE))
        if a.kind == "asin":
            found += [(1 + a.argument, NONNEGATIVE), (1 - a.argument, NONNEGATIVE)]
        if a.kind not in ("exp", "pi") and allowed_signs(e) != ANY_SIGN:
            found.append((opened(a), allowed_signs(e)))
    return tuple(dict.fromkeys(found))
