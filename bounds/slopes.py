"""The slope of a formula that has cases: at each z, the limit of its derivative from the left.

That is the derivative wherever it is continuous, however the formula is spelled. At a kink it is what torch takes for
ReLU. sympy is shown only the smooth parts, since it differentiates case by case and decides conditions in floats.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count

import sympy
from sympy import Abs, Basic, Expr, Max, Min, Piecewise, S
from sympy.core.relational import Relational

from bounds.arithmetic import Balls, Scope
from bounds.symbols.functions import in_exp_and_log, in_primitives, stabilised
from bounds.symbols.unevaluated import bottom_up, node, piecewise, replaced, with_args

z = sympy.Symbol("z", real=True)

_CASES = (Abs, Max, Min, Piecewise)
_BITS = 256
_NEARBY = sympy.Rational(1, 2**64)


def tidied(expr: Basic) -> Basic:
    """The formula with its smooth parts evaluated and in stable primitives. Its cases and conditions stay."""
    if not isinstance(expr, Expr) or isinstance(expr, _CASES):
        return with_args(expr, tidied)
    smooth, cases = _smooth(expr)
    return replaced(stabilised(in_primitives(smooth.doit())), {name: tidied(case) for name, case in cases.items()})


def in_cases(expr: Basic) -> Basic:
    """The formula with each abs, min and max as a Piecewise."""
    return bottom_up(expr, partial(_as_piecewise, at_least=partial(sympy.Ge, evaluate=False)))


def left_slope(expr: Expr) -> Expr:
    """The derivative by the rules of differentiation, in the case that applies just left of z.

    See `limits` for what the rules miss.
    """

    def leftward(part: Basic) -> Basic:
        if isinstance(part, Relational):
            return _just_left(type(part), part.lhs - part.rhs)
        return _as_piecewise(part, lambda a, b: _just_left(sympy.Ge, a - b))

    return _by_case(bottom_up(expr, leftward))


def limits(phi: Expr, slope: Expr) -> dict[Expr, Expr]:
    """The slope at those joins of φ where its `left_slope` has no sharp value, as that of z/(1 − e^(−z)) at 0.

    These are sympy's suggestions, to be proved before a verdict rests on them.
    """
    found = {}
    for join in dict.fromkeys(_joins(phi)):
        ball = Scope(Balls(_BITS), {z: join}).value(slope)[0]
        if not (ball.is_finite() and ball.rad() < 2.0**-128):
            branch = in_exp_and_log(_branch(phi, join - _NEARBY))
            with suppress(NotImplementedError, ValueError, sympy.PoleError):
                limit = sympy.limit(branch.diff(z), z, join, "-")
                if limit.is_number and limit.is_real and not limit.has(sympy.AccumBounds, sympy.Limit, *_CASES):
                    found[join] = limit
    return found


def value_at(expr: Expr, point: Expr) -> Expr:
    """The value of a formula whose cases are all Piecewise. Arb chooses the case, or leaves several."""
    return tidied(replaced(_branch(expr, point), {z: point}))


def _smooth(expr: Expr) -> tuple[Expr, dict[Basic, Basic]]:
    """The formula with a real symbol for each outermost case, and what the symbols stand for."""
    names: dict[Basic, Basic] = {}
    walk, fresh = sympy.preorder_traversal(expr), (sympy.Symbol(f"case_{i}", real=True) for i in count())
    for part in walk:
        if isinstance(part, _CASES):
            names.setdefault(part, next(fresh))
            walk.skip()
    return replaced(expr, names), {name: case for case, name in names.items()}


def _as_piecewise(expr: Basic, at_least: Callable[[Expr, Expr], Basic]) -> Basic:
    if not isinstance(expr, Abs | Max | Min):
        return expr
    *others, last = (expr.args[0], -expr.args[0]) if isinstance(expr, Abs) else expr.args
    side = -1 if isinstance(expr, Min) else 1
    wins = [
        node(sympy.And, (at_least(*(a, b)[::side]) for b in (*others[i + 1 :], last))) for i, a in enumerate(others)
    ]
    return piecewise([*zip(others, wins, strict=True), (last, S.true)])


def _just_left(relation: type[Relational], gap: Expr) -> Basic:
    """Whether `gap` stands in this relation to 0 just left of z. Where it is 0, its slope tells.

    If that is 0 too and the gap is curved, the answer is undefined, so that Arb encloses both cases.
    """
    slope = _by_case(gap)
    if (root := _root(gap, slope)) is not None:
        if relation in (sympy.Eq, sympy.Ne):
            return sympy.true if relation is sympy.Ne else sympy.false
        is_above = (relation in (sympy.Gt, sympy.Ge)) == (slope > 0)
        return node(sympy.Gt if is_above else sympy.Le, (z, root))
    signs = [(gap, node(sympy.Ne, (gap, S.Zero))), (-slope, node(sympy.Ne, (slope, S.Zero)))]
    return node(relation, (piecewise([*signs, (S.Zero if _by_case(slope) == 0 else S.NaN, S.true)]), S.Zero))


def _root(gap: Expr, slope: Expr) -> Expr | None:
    """Where the gap is 0, if it is linear with a rational slope."""
    return z - gap / slope if slope.is_Rational and slope != 0 and not (z - gap / slope).has(z) else None


def _by_case(expr: Expr) -> Expr:
    """The derivative within each case. By the chain rule, so that a sum of k hinges has k terms and not 2ᵏ cases."""
    smooth, cases = _smooth(expr)
    terms = [replaced(smooth.diff(z), cases)]
    for name, case in cases.items():
        slopes = [
            (_times(replaced(smooth.diff(name), {**cases, name: piece}), _by_case(piece)), condition)
            for piece, condition in case.args
        ]
        if any(slope != 0 for slope, _ in slopes):
            terms.append(piecewise(slopes))
    return sympy.Add(*terms)


def _times(outer: Expr, inner: Expr) -> Expr:
    # A constant piece adds nothing, even where the function around it has no finite slope.
    return inner if inner == 0 else sympy.Mul(outer, inner, evaluate=not outer.has(Piecewise))


def _joins(phi: Expr) -> Iterator[Expr]:
    """0, and the floats at which a linear condition changes or a root's base vanishes. Runs can hit those exactly."""
    parts = list(sympy.preorder_traversal(phi))
    gaps = [part.lhs - part.rhs for part in parts if isinstance(part, Relational)]
    gaps += [part.base for part in parts if part.is_Pow and not part.exp.is_Integer and part.has(z)]
    roots = (_root(gap, _by_case(gap)) for gap in gaps)
    for root in (S.Zero, *roots) if gaps else ():
        if root is not None and root.is_Rational and root.q.bit_count() == 1:
            yield root


def _branch(expr: Expr, point: Expr) -> Expr:
    """The formula in the cases that apply at a point, as far as Arb can tell."""
    scope = Scope(Balls(_BITS), {z: point})

    def chosen(part: Basic) -> Basic:
        for piece, condition in part.args if isinstance(part, Piecewise) else ():
            if not (truth := scope.truth(condition)).no.all():
                return piece if truth.yes.all() else part
        return part

    return bottom_up(expr, chosen)
