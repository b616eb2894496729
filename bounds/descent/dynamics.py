"""How a run moves: its loss, its stepsize and its weight decay."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from bounds.activations import Activation, z
from bounds.arithmetic.scope import surely
from bounds.arithmetic.stable import stable
from bounds.descent.definitions import loss_i, sigma_i
from bounds.descent.vocabulary import TIME, F, G, L, align, eta, f_radial, grad_norm, pull, q, q_i, r, stepsize, v, y
from bounds.errors import InputError, did_you_mean
from bounds.formula import parse, unparse
from bounds.formula.parser import Number, exact
from bounds.symbols import functions
from bounds.symbols.operators import Operator, always, reached, sample_mean
from bounds.symbols.quantity import Constant, Defined, Quantity, parts
from bounds.symbols.unevaluated import bottom_up, node, replaced, with_args, without_floats
from bounds.text import require_line

LOGISTIC = Activation("logistic", functions.loss(z))
"""A loss is held as an activation is: a formula in z, with its slope."""

_LOSSES = {"logistic": LOGISTIC, "exponential": Activation("exp(-z)", sympy.exp(-z))}

MEASURED = (L, G, F, q, r, v, grad_norm, align, pull)
"""What every engine measures at every step, and so what a stepsize may depend on, besides t and constants."""

BUDGET = Constant("T", "T", "the number of steps of the run")
"""A constant that only a stepsize may use."""


@dataclass(frozen=True)
class Dynamics:
    """The update w ← w − η̃(∇L + λw), where L is the mean of `loss` over the margins and λ is `decay`.

    `rate` is the formula for η̃, or None where η̃ is a number. `rule` names an update of another form, such as Adam,
    whose steps are known only as they were recorded.
    """

    loss: Activation = LOGISTIC
    rate: Expr | None = None
    decay: Expr = S.Zero
    rule: str = ""

    @staticmethod
    def of(loss: str | Expr = "logistic", weight_decay: Number = 0) -> "Dynamics":
        """The dynamics with a constant stepsize that a user describes."""
        decay = exact(weight_decay, "The weight decay")
        if not decay.is_nonnegative:
            raise InputError(f"The weight decay must be 0 or more, not {weight_decay}.")
        return Dynamics(_loss(loss), None, decay)

    def declared(self, rule: str | None) -> "Dynamics":
        """These dynamics under the update that a user names, if one is named."""
        if rule is None:
            return self
        require_line(rule, "The rule, which is the name of your update, such as 'Adam',")
        return replace(self, rule=rule.strip())

    def __post_init__(self) -> None:
        if self.rate is not None and (unknown := _unmeasured(self.rate)) is not None:
            if isinstance(unknown, sympy.Symbol) and not isinstance(unknown, Quantity):
                raise InputError(f"The symbol {unknown} in the stepsize is unknown. Take it from verify.vocabulary.")
            raise InputError(
                f"A stepsize cannot depend on {unparse(unknown)}. It may use t, T, constants such as n and beta, the "
                f"quantities {', '.join(map(str, MEASURED))}, and what is defined from those."
            )

    @property
    def other_loss(self) -> str:
        """The loss in words, or "" if it is the logistic one."""
        return "" if self.loss == LOGISTIC else f"the loss is {unparse(self.loss.expr)}"

    @property
    def other_update(self) -> str:
        """How the update differs from gradient descent with a constant stepsize, in words, or "" if it does not."""
        differences = {
            f"the update rule is {self.rule}": self.rule,
            f"the stepsize is {unparse(self.rate or S.One)}": self.rate is not None,
            f"the weight decay is {unparse(self.decay)}": self.decay != 0,
        }
        return " and ".join(words for words, applies in differences.items() if applies)

    @property
    def is_scheduled(self) -> bool:
        """Whether the update depends on t, so that a run cannot be started again from one of its iterates."""
        return self.rate is not None and TIME in parts(self.rate)

    @property
    def facts(self) -> dict[str, str]:
        """What differs from the plain dynamics, as text that reads back exactly."""
        rate = "" if self.rate is None else unparse(self.rate)
        decay = "" if self.decay == 0 else unparse(self.decay)
        stated = {"loss": self.other_loss and self.loss.name, "rate": rate, "weight_decay": decay, "rule": self.rule}
        return {name: text for name, text in stated.items() if text}

    @property
    def stable_rate(self) -> Expr | None:
        """The `rate` in the form in which it is evaluated, which does not cancel as the risk goes to 0."""
        return None if self.rate is None else stable(self.rate, q)

    @property
    def residual(self) -> Expr:
        """−ℓ′(q_i), the weight of a sample in the gradient."""
        if self.loss == LOGISTIC:
            return functions.sigmoid(-q_i)
        return replaced(stable(-self.loss.derivative_by_rules, z), {z: q_i})

    @property
    def meanings(self) -> Mapping[Quantity, Expr]:
        """The definitions that take the place of the vocabulary's, which are written for the logistic loss."""
        if self.loss == LOGISTIC:
            return {}
        each = replaced(stable(self.loss.phi, z), {z: q_i})
        return {
            loss_i: each,
            sigma_i: self.residual,
            L: sample_mean(each),
            G: sample_mean(self.residual),
            v: sample_mean(sympy.Mul(self.residual, y, f_radial, evaluate=False)),
        }


PLAIN = Dynamics()
"""Gradient descent on the logistic loss with a constant stepsize."""


def settled(rate: Expr, values: Mapping[Quantity, Expr]) -> Expr:
    """A stepsize's formula with a number for each constant. It is a number if nothing else is left."""

    def written(expr: Basic) -> Basic:
        if expr == TIME or expr in MEASURED:
            return expr
        if isinstance(expr, Constant) and expr not in values:
            raise InputError(f"The stepsize needs {expr}, {expr.meaning}, which has no value here.")
        if isinstance(expr, Constant | Defined):
            return values[expr] if expr in values else written(expr.definition)
        return with_args(expr, written)

    formula = written(rate)
    if formula.free_symbols:
        return with_exact_switches(formula)
    if not surely(formula, ">", 0):
        raise InputError(f"The stepsize must be positive, and {unparse(rate)} is not known to be so here.")
    return formula.doit()


def with_exact_switches(formula: Basic) -> Basic:
    """The formula with each condition on t, such as t/10 ≤ 0.3, in whole numbers. Only those decide a tie exactly."""

    def in_whole_numbers(part: Basic) -> Basic:
        if not (isinstance(part, Relational) and part.free_symbols == {TIME} and not part.has(Operator)):
            return part
        if not all(side.is_polynomial(TIME) for side in part.args):
            return part
        gap = (part.lhs - part.rhs).doit().as_poly(TIME)
        if gap is None or not (gap.domain.is_ZZ or gap.domain.is_QQ) or gap.degree() < 1:
            return part
        constant, rest = gap.clear_denoms(convert=True)[1].primitive()[1].as_expr().as_coeff_Add()
        return node(type(part), (rest, -constant))

    return bottom_up(formula, in_whole_numbers)


def _loss(given: str | Expr) -> Activation:
    if isinstance(given, str):
        name = given.strip().lower()
        if name in _LOSSES:
            return _LOSSES[name]
        if name.isalpha() and name != "z":
            raise InputError(
                f"Unknown loss {given!r}.{did_you_mean(name, _LOSSES)} Choose {' or '.join(_LOSSES)}, or give a "
                "formula in the margin z such as 'max(1 - z, 0)**2'."
            )
    expr = parse(given, names={"z": z}) if isinstance(given, str) else given
    if not isinstance(expr, Expr) or {symbol.name for symbol in expr.free_symbols} != {"z"}:
        raise InputError(f"A loss is a formula in the margin z alone, such as 'exp(-z)', not {given!r}.")
    expr = replaced(without_floats(expr), dict.fromkeys(expr.free_symbols, z))
    loss = Activation(unparse(expr), expr)
    return LOGISTIC if loss.phi == LOGISTIC.phi else loss


def _unmeasured(expr: Basic) -> Basic | None:
    """A part of a stepsize's formula that no engine knows when it takes the step."""
    if expr in MEASURED or (isinstance(expr, Constant) and expr not in (stepsize, eta)):
        return None
    if isinstance(expr, Defined):
        return None if _unmeasured(expr.definition) is None else expr
    if isinstance(expr, sympy.Symbol | Operator | reached | always):
        return expr
    return next((part for arg in expr.args if (part := _unmeasured(arg)) is not None), None)
