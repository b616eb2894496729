"""Building terms in normal form: from their parts, with values put in, at another step, or as a derivative.

The normal form lets equal inner products and equal means be seen to be equal. Vectors are linear combinations, and
inner products and blocks are multiplied out. A mean is split over sums, and the factors that lack its index leave it.
The square of a label or of a neuron's sign is 1, and + 0 and × 1 are left out. Nothing else is simplified.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from verify.derivations.kernel.terms import (
    BOUND,
    HISTORY,
    MOVING,
    NEURON,
    NONNEGATIVE,
    ONE,
    SAMPLE,
    TRUE,
    VARIABLES,
    ZERO,
    Refused,
    Sort,
    T,
    Tree,
    W,
    constant,
    gathered,
    needs,
    negation,
    number,
    require,
    signs,
)

MAX_MONOMIALS = 1_000
MAX_DEGREE = 64
MAX_DIGITS = 1_000
MAX_POWER = 8
"""A higher power is one factor, and is not multiplied out."""

_Polynomial = dict[tuple[Tree, ...], Fraction]
"""The coefficient of each product of factors. The factors are sorted, and repeated for a power."""

_ORIGINS = {Sort.WEIGHTS: Tree("origin"), Sort.DATA: Tree("data_origin")}

_CAPTURES = {
    SAMPLE: "a value that depends on the sample cannot enter a mean or minimum over the samples",
    NEURON: "a value that depends on the neuron cannot enter a mean over the neurons",
    **dict.fromkeys(MOVING, "a value that changes along the run cannot enter total, first, reached or always"),
}


@lru_cache(maxsize=1 << 16)
def make(head: str, *args: Tree, label: str = "") -> Tree:
    """The term with this head in normal form, given arguments that are. It has a value just where that term has."""
    if head in ("add", "mul") and len(args) < 2:
        return gathered(head, *args)
    if head == "not" and len(args) == 1 and args[0].sort is Sort.TRUTH:
        return negation(args[0])
    written = Tree(head, *args, label=label)
    normal = _normal(written)
    require(needs(normal) == needs(written), "a part that may lack a value cancels out")
    return normal


def minus(left: Tree, right: Tree) -> Tree:
    return make("add", left, make("mul", number(-1), right))


def combination(vector: Tree) -> list[tuple[Tree, Tree]]:
    """The coefficients and the plain vectors of which a vector in normal form is the sum."""
    coefficients: dict[Tree, _Polynomial] = defaultdict(dict)
    for factors, coefficient in _linear(vector).items():
        (plain,) = (factor for factor in factors if factor.sort is not Sort.REAL)
        coefficients[plain][tuple(factor for factor in factors if factor != plain)] = coefficient
    return [(_written(coefficient), plain) for plain, coefficient in sorted(coefficients.items())]


def _normal(term: Tree) -> Tree:
    match term.head:
        case "add" | "mul" if term.sort is Sort.REAL:
            return gathered(term.head, *(arg for arg in term.args if arg != gathered(term.head)))
        case "add" | "mul":
            return _written(_linear(term), term.sort)
        case "block":
            return _written(_sum(_each(_linear(term.args[0]), _block)), Sort.DATA)
        case "inner":
            return _written(_sum(_each(_product(*map(_linear, term.args)), _inner)))
        case "norm":
            return _norm(term)
        case "mean" | "neuron_mean":
            return _mean(term)
        case "phi" | "d_phi" | "call" if term.label in ("", "loss", "sigmoid"):
            return Tree(term.head, _written(_expanded(term.args[0], lambda _: False)), label=term.label)
    return term


def _block(factors: tuple[Tree, ...]) -> Iterable[Tree]:
    return (factor if factor.sort is Sort.REAL else Tree("block", factor) for factor in factors)


def _inner(factors: tuple[Tree, ...]) -> Iterable[Tree]:
    left, right = (factor for factor in factors if factor.sort is not Sort.REAL)
    pair = [Tree("norm", left)] * 2 if left == right else [Tree("inner", left, right)]
    return [*(factor for factor in factors if factor.sort is Sort.REAL), *pair]


def _norm(norm: Tree) -> Tree:
    parts = combination(norm.args[0])
    if len(parts) != 1:
        return norm if parts else number(0)
    ((coefficient, plain),) = parts
    negated = _sum(({factors: -c} for factors, c in _linear(coefficient).items()))
    evident = (size for size in (coefficient, _written(negated)) if signs(size) <= NONNEGATIVE)
    size = next(evident, Tree("call", coefficient, label="abs"))
    return _written(_product(_linear(size), {(Tree("norm", plain),): Fraction(1)}))


def _mean(mean: Tree) -> Tree:
    def is_fixed(term: Tree) -> bool:
        return not term.depends & BOUND[mean.head]

    def averaged(factors: tuple[Tree, ...]) -> Iterable[Tree]:
        varying = tuple(factor for factor in factors if not is_fixed(factor))
        inside = [Tree(mean.head, _written({varying: Fraction(1)}))] if varying else []
        return [*filter(is_fixed, factors), *inside]

    return _written(_sum(_each(_expanded(mean.args[0], is_fixed), averaged)))


def _linear(term: Tree) -> _Polynomial:
    """A term multiplied out, but for its sums of numbers, which a derivation may want to keep whole."""
    return _expanded(term, lambda part: part.head == "add" and part.sort is Sort.REAL)


def _expanded(term: Tree, is_kept: Callable[[Tree], bool]) -> _Polynomial:
    """A term multiplied out. A quotient is a factor like any other, so that x/x does not cancel."""
    if term.head == "number":
        return _sum([{(): term.rational}])
    if term in _ORIGINS.values():
        return {}
    is_whole_power = term.head == "power" and term.rational in range(1, MAX_POWER + 1)
    if is_kept(term) or not (term.head in ("add", "mul") or is_whole_power):
        return {(term,): Fraction(1)}
    parts = [_expanded(arg, is_kept) for arg in term.args]
    repeats = int(term.rational) if is_whole_power else 1
    return _sum(parts) if term.head == "add" else reduce(_product, parts * repeats)


def _each(polynomial: _Polynomial, image: Callable[[tuple[Tree, ...]], Iterable[Tree]]) -> Iterable[_Polynomial]:
    return ({_monomial(image(factors)): coefficient} for factors, coefficient in polynomial.items())


def _sum(polynomials: Iterable[_Polynomial]) -> _Polynomial:
    total: _Polynomial = defaultdict(Fraction)
    for polynomial in polynomials:
        for factors, coefficient in polynomial.items():
            total[factors] += coefficient
    return {factors: coefficient for factors, coefficient in total.items() if coefficient}


def _product(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    require(len(left) * len(right) <= MAX_MONOMIALS, f"a product has more than the limit of {MAX_MONOMIALS:,} terms")
    degree = sum(max(map(len, side), default=0) for side in (left, right))
    require(degree <= MAX_DEGREE, f"a product has more than the limit of {MAX_DEGREE} factors")
    require(all(len(str(c)) <= MAX_DIGITS for c in (*left.values(), *right.values())), "a number is beyond the limit")
    return _sum({_monomial(a + b): c * d} for a, c in left.items() for b, d in right.items())


def _monomial(factors: Iterable[Tree]) -> tuple[Tree, ...]:
    powers = {factor: k % 2 if factor.head in ("y", "a") else k for factor, k in Counter(factors).items()}
    return tuple(sorted(Counter(powers).elements()))


def _written(polynomial: _Polynomial, sort: Sort = Sort.REAL) -> Tree:
    def product(factors: tuple[Tree, ...], coefficient: Fraction) -> Tree:
        powers = (factor if k == 1 else Tree("power", factor, label=str(k)) for factor, k in Counter(factors).items())
        return gathered("mul", *([] if coefficient == 1 else [number(coefficient)]), *powers)

    if not polynomial and sort in _ORIGINS:
        return _ORIGINS[sort]
    return gathered("add", *(product(*item) for item in polynomial.items()))


# Substitution, other steps, and derivatives


NEXT_WEIGHTS = make("add", W, make("mul", number(-1), constant("stepsize"), make("gradient", W)))
"""The definition of gradient descent: the next weights are w − η̃∇L(w)."""


def substitute(term: Tree, values: Mapping[Tree, Tree]) -> Tree:
    """The term with values for some of its variables, its constants, the sample i or the weights w, all at once.

    This is the one place where a term enters a binder, so it is where a capture is refused.
    """
    for key, value in values.items():
        require(key.head in (*VARIABLES, "constant", "i", "w"), f"{key.head} is no variable")
        require(key.sort is value.sort, f"the value for {key.label or key.head} is of another sort")
    return _substitute(term, values)


def _substitute(term: Tree, values: Mapping[Tree, Tree]) -> Tree:
    free = {key: value for key, value in values.items() if key.name in term.depends}
    if not free or term in free:
        return free.get(term, term)
    for varied in sorted(BOUND.get(term.head, ())):
        require(all(varied not in value.depends for value in free.values()), _CAPTURES[varied])
    return make(term.head, *(_substitute(arg, free) for arg in term.args), label=term.label)


def later(term: Tree, since: Tree | None = None) -> Tree:
    """The term whose value is this one's at the next step. If `since` is given, it must have been reached."""

    def of_history(fold: Tree) -> Tree:
        if fold.head == "total":
            return make("add", fold, *fold.args)
        if fold.head == "always" and not needs(fold.args[0]):
            return make("and", fold, *fold.args)
        require(fold.head == "first" and fold.args[0] == since, f"this {fold.head}(…) has no known next value")
        return fold

    return _moved(term, NEXT_WEIGHTS, make("add", T, ONE), of_history)


def at_start(term: Tree) -> Tree:
    """The term whose value is this one's at step 0."""

    def of_history(fold: Tree) -> Tree:
        require(fold.head in ("total", "always"), f"this {fold.head}(…) has no known value at the start")
        return ZERO if fold.head == "total" else TRUE

    return _moved(term, Tree("start"), ZERO, of_history)


def at_first(term: Tree, condition: Tree) -> Tree:
    """A term whose value is this one's at the first step that meets the condition."""

    def of_history(fold: Tree) -> Tree:
        # `first` of a condition is false where the condition itself has no value, so only a number is taken out.
        is_now = fold.head == "first" and fold.sort is Sort.REAL and fold.args[0] == condition
        return fold.args[1] if is_now else fold

    return _moved(term, W, T, of_history)


def _moved(term: Tree, weights: Tree, step: Tree, of_history: Callable[[Tree], Tree]) -> Tree:
    if not term.depends & MOVING:
        return term
    if term.head in HISTORY:
        return of_history(term)
    if term in (W, T):
        return weights if term == W else step
    return make(term.head, *(_moved(arg, weights, step, of_history) for arg in term.args), label=term.label)


def derivative(term: Tree, variable: Tree) -> Tree:
    """The derivative of a number or a vector in a variable that it depends on.

    φ is continuous and piecewise C¹, so through φ this is right almost everywhere, which is enough to integrate.
    """
    if term == variable:
        return ONE
    args = term.args
    slopes = {k: derivative(arg, variable) for k, arg in enumerate(args) if variable.name in arg.depends}
    match term.head:
        case "add":
            return make("add", *slopes.values())
        case "mul":
            return make("add", *(make("mul", *args[:k], slope, *args[k + 1 :]) for k, slope in slopes.items()))
        case "power" if term.rational.denominator == 1 and term.rational:
            return make("mul", number(term.rational), make("power", *args, label=str(term.rational - 1)), slopes[0])
        case "output":
            return make("inner", make("output_gradient", *args), slopes[1])
        case "phi":
            return make("mul", make("d_phi", *args), slopes[0])
    raise Refused(f"{variable.label} may occur only in sums, products, whole powers, f and φ")
