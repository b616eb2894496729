"""Which formulas speak of one sample, and the quantifier with which a reader is shown them."""

from functools import lru_cache

from sympy import Basic

from bounds.symbols.operators import Operator, OverSamples, always, first, reached
from bounds.symbols.quantity import Defined, Observable
from bounds.symbols.unevaluated import bottom_up, node


class every_sample(Operator):
    """A condition with its quantifier. It is only for display."""

    nargs = 1


@lru_cache(maxsize=8192)
def by_sample(expr: Basic) -> bool:
    """Whether an expression's value may differ between samples."""
    if isinstance(expr, Observable):
        return expr.is_by_sample
    if isinstance(expr, Defined):
        return by_sample(expr.definition)
    inner = expr.args[1:] if isinstance(expr, first) else expr.args
    return not isinstance(expr, OverSamples | reached | always | every_sample) and any(map(by_sample, inner))


def quantified(condition: Basic) -> Basic:
    """A premise or a conclusion as it is judged: one that speaks of a sample must hold at every sample."""
    return node(every_sample, [condition]) if by_sample(condition) else condition


def with_folds_quantified(expr: Basic) -> Basic:
    """The expression with the condition of each `first`, `reached` and `always` in it `quantified`."""

    def shown(part: Basic) -> Basic:
        if isinstance(part, first | reached | always) and by_sample(part.args[0]):
            return node(type(part), [quantified(part.args[0]), *part.args[1:]])
        return part

    return bottom_up(expr, shown)
