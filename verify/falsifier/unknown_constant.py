"""A claim about descent with one unknown constant, which is taken to be positive."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, pairwise
from typing import Any

import numpy as np
import sympy
from sympy import Basic
from sympy.functions.elementary.piecewise import ExprCondPair

from bounds.arithmetic import Truth
from bounds.claim import Claim, Premise, formulas
from bounds.descent.iterate import Iterate
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols.operators import FOLDS, Operator
from bounds.symbols.quantity import Defined, Free, parts
from bounds.symbols.unevaluated import node, with_args
from bounds.text import in_full
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin
from verify.checker.exact.decision import ExactPath, cost
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.regime import Regime
from verify.prover.kernel.terms import Declined
from verify.prover.prove import judge
from verify.prover.tactics.moves import as_fraction, rounded
from verify.results.result import Verdict

INEQUALITIES = (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)


@dataclass(frozen=True)
class Unknown:
    """The constant `symbol` of a `claim`, in which it stands in inequalities alone and outside every operator."""

    claim: Claim
    symbol: sympy.Symbol

    @staticmethod
    def of(claim: Claim, name: str) -> "Unknown":
        """The constant of that name, or an InputError that says how to restate the claim."""
        if (symbol := claim.unknown) is None or symbol.name != name:
            has = f"Its unknown is {symbol}" if symbol else f"Write one as sympy.Symbol({name!r}), named like C or c_1"
            raise InputError(f"Claim {claim.id} has no unknown constant {name}. {has}.")
        positive = (sympy.Gt(symbol, 0), sympy.Ge(symbol, 0))
        signs = [premise for premise in claim.premises if getattr(premise.condition, "canonical", None) in positive]
        unknown = Unknown(replace(claim, given=[p for p in claim.given if p not in signs], derivation=None), symbol)
        if fault := next(unknown._faults(), None):
            raise InputError(f"The best {name} of {claim.id} cannot be sought: {fault}.")
        return unknown

    def at(self, value: Fraction) -> Claim:
        """The claim `ID[C=value]`."""
        given = [
            Premise(p.name, self.written(p.condition, value)) if isinstance(p, Premise) else p for p in self.claim.given
        ]
        then = [self.written(conclusion, value) for conclusion in self.claim.conclusions]
        return replace(self.claim, id=f"{self.claim.id}[{self.symbol}={in_full(value)}]", given=given, then=then)

    def written(self, expr: Basic, value: Fraction) -> Basic:
        """An expression with the constant defined as a number."""
        if expr == self.symbol:
            return Defined(self.symbol.name, sympy.Rational(value), sympy.latex(self.symbol))
        if not self.is_in(expr):
            return expr
        if isinstance(expr, Defined):
            return type(expr)(expr.name, self.written(expr.definition, value), expr.latex, expr.meaning)
        return with_args(expr, lambda part: self.written(part, value))

    def is_in(self, expr: Basic) -> bool:
        return self.symbol in parts(expr)

    def _faults(self) -> Iterator[str]:
        for part in filter(self.is_in, self.claim.parts):
            if isinstance(part, (Operator, *FOLDS)):
                yield f"it stands inside {unparse(part)}. Move it outside"
        for condition in (part for formula in formulas(self.claim) for part in sympy.And.make_args(formula)):
            if self.is_in(condition) and not isinstance(condition, INEQUALITIES):
                yield f"it stands in {unparse(condition)}, which is not an inequality"
        for premise in self.claim.premises:
            if premise.condition.free_symbols == {self.symbol}:
                yield f"every positive value is tried, so leave out the premise {unparse(premise.condition)}"
        if not any(map(self.is_in, formulas(self.claim))):
            yield "the claim says nothing of it but its sign"


# JOINED One counterexample, and the values of the unknown constant for which it stays one.


LEAST, GREATEST = Fraction(1, 10**12), Fraction(10**12)
"""The values of the constant that are tried lie between these."""

DIGITS = 6
_ENCLOSURE_DIGITS = 40
_NEGATIONS = {sympy.Le: sympy.Gt, sympy.Lt: sympy.Ge}


@dataclass(frozen=True, eq=False)
class Failure:
    """A step of a run, in balls of so many `bits`, at which the claim fails for some values of its constant.

    A `sign` of 1 means that greater values are the harder to refute, and −1 that smaller ones are.
    """

    unknown: Unknown
    setting: ProblemSetting
    step: int
    bits: int
    timeout: float

    def refutes(self, value: Fraction) -> bool:
        """Whether Arb shows that the claim fails here with this value."""
        claim = self.unknown.claim
        is_met = all(self._truth(premise.condition, value).yes.all() for premise in claim.premises)
        return is_met and any(self._truth(conclusion, value).no.any() for conclusion in claim.conclusions)

    def edge(self, value: Fraction, sign: int) -> Fraction:
        """From a value that it refutes, the last short decimal that it refutes in the direction of `sign`."""
        while (beyond := within_reach(value * Fraction(4) ** sign, sign)) != value and self.refutes(beyond):
            value = beyond
        while (middle := rounded((value + beyond) / 2, DIGITS, -sign)) != value:
            value, beyond = (middle, beyond) if self.refutes(middle) else (value, middle)
        return value

    def refutes_up_to(self, value: Fraction, sign: int) -> bool | None:
        """Whether it refutes this value and every positive one that is easier to refute, if the prover can tell.

        The claim becomes one in real variables: the constant, and an enclosed variable for all that the run decides.
        """
        constant, claim = sympy.Symbol(self.unknown.symbol.name, real=True), self.unknown.claim
        fails = [(conclusion, self._truth(conclusion, value).no) for conclusion in claim.conclusions]
        conditions = (part for premise in claim.premises for part in sympy.And.make_args(premise.condition))
        met = [(c, i) for c in filter(self.unknown.is_in, conditions) for i in range(self._truth(c, value).yes.size)]
        given = [constant > 0, constant <= value if sign > 0 else constant >= value]
        names = (sympy.Symbol(f"measured_{index}", real=True) for index in count())

        def real(expr: Basic, sample: int) -> Basic:
            if expr == self.unknown.symbol:
                return constant
            if self.unknown.is_in(expr):
                is_defined = isinstance(expr, Defined)
                return real(expr.definition, sample) if is_defined else with_args(expr, lambda e: real(e, sample))
            if expr.is_Rational or isinstance(expr, ExprCondPair):
                return with_args(expr, lambda part: real(part, sample))
            if not isinstance(expr, sympy.Expr):
                return _decided(self._at.truth(expr), sample)
            low, high = self._enclosure(expr, sample)
            if low == high:
                return low
            given.extend([(variable := next(names)) >= low, variable <= high])
            return variable

        def verdict(conclusion: Basic, sample: int) -> Verdict:
            try:
                then = [real(condition, i) for condition, i in met]
                if self.unknown.is_in(conclusion):
                    then.append(node(_NEGATIONS[type(conclusion)], real(conclusion, sample).args))
            except Declined:
                return Verdict.UNRESOLVED
            return judge(Claim("range", given=given, then=then), self.timeout).verdict if then else Verdict.PROVED

        verdicts = {verdict(conclusion, int(no.argmax())) for conclusion, no in fails if no.any()}
        return True if Verdict.PROVED in verdicts else False if verdicts == {Verdict.REFUTED} else None

    @cached_property
    def _at(self) -> Iterate:
        return ExactPath(self.unknown.at(GREATEST), self.setting, self.bits).advance(self.step)

    def _truth(self, condition: Basic, value: Fraction) -> Truth:
        return self._at.truth(self.unknown.written(condition, value))

    def _enclosure(self, expr: Basic, sample: int) -> tuple[sympy.Rational, sympy.Rational]:
        ball = _of_sample(self._at.value(expr), sample)
        if not ball.is_finite():
            raise Declined("a part of the claim has no value")
        middle, radius = as_fraction(ball), as_fraction(ball.rad())
        low, high = (sympy.Rational(rounded(middle + side * radius, _ENCLOSURE_DIGITS, side)) for side in (-1, 1))
        return low, high


def within_reach(value: Fraction, sign: int) -> Fraction:
    """A short decimal at the value or just beyond it, among those that are tried."""
    return min(max(rounded(value, DIGITS, sign), LEAST), GREATEST)


def _decided(truth: Truth, sample: int) -> Basic:
    if _of_sample(truth.unknown, sample):
        raise Declined("a case of the claim is undecided")
    return sympy.true if _of_sample(truth.yes, sample) else sympy.false


def _of_sample(values: Any, sample: int) -> Any:
    """One sample's entry, or the entry that all samples share."""
    return np.ravel(values)[sample if np.size(values) > 1 else 0]


# JOINED Whether a counterexample demands ever more of the constant as its problem is stretched. It is evidence, not proof.


_FACTORS = (8, 64, 512)
_FEW = 16  # With more samples times neurons, so many copies would be too dear, and 2, 4 and 8 are taken.
_LATE = 64  # Before this step, growth with t is a run's start and not its trend.
_BUDGET = 15.0  # For one run, in the seconds of the exact checker's cost model.
_LEAST_GAIN, _LEAST_SHARE = 0.02, 0.9


def growth(failure: Failure, value: Fraction, sign: int, regime: Regime) -> tuple[str, Fraction] | None:
    """A stretch, in words, under which the demand goes on rising as fast as before, and the value that it reaches.

    The demand is taken at points a constant factor apart, so that growth as slow as a logarithm shows.
    """
    for words, line in _stretches(failure, regime):
        if cost(line[-1].setting, line[-1].step, failure.bits) <= _BUDGET and _refutes(line[-1], value):
            edges = [value if each is failure else _edge(each, sign) for each in line]
            gains = [later**sign - earlier**sign for earlier, later in pairwise(edges)]
            keeps_on = edges[-1] in (LEAST, GREATEST) or all(b >= _LEAST_SHARE * a for a, b in pairwise(gains))
            if gains[0] >= _LEAST_GAIN * value**sign and keeps_on:
                return words, edges[-1]
    return None


def _refutes(failure: Failure, value: Fraction) -> bool:
    return not failure.setting.obstacle(failure.unknown.claim) and failure.refutes(value)


def _edge(failure: Failure, sign: int) -> Fraction:
    easiest = LEAST if sign > 0 else GREATEST
    return failure.edge(easiest, sign) if _refutes(failure, easiest) else easiest


def _stretches(failure: Failure, regime: Regime) -> Iterator[tuple[str, list[Failure]]]:
    """Lines of problems through the failure's, each with words for its last."""
    if (step := failure.step) >= _LATE:
        yield "the run is twice as long", [replace(failure, step=step // 2), failure, replace(failure, step=2 * step)]
    stretched = [_stretched(failure, factor, regime) for factor in _FACTORS]
    for words, *line in zip(stretched[-1], *(changes.values() for changes in stretched), strict=True):
        yield words, [failure, *(_changed(failure, regime, **changes) for changes in line)]


def _stretched(failure: Failure, k: int, regime: Regime) -> dict[str, dict[str, Any]]:
    """The changes to the problem that stretch it by a factor, by their words. Powers of 2 keep every float exact."""
    problem, margin = failure.setting.problem, failure.setting.margin
    data, network = problem.data, problem.network
    c = k if data.n * network.width <= _FEW else round(k ** (1 / 3))
    exact = data.exact and tuple(tuple(x / k for x in row) for row in data.exact)
    changes: dict[str, dict[str, Any]] = {
        f"the start is {k} times as large": {"start": problem.start * k},
        f"the start is {k} times as small": {"start": problem.start / k},
        f"the points are {k} times as short": {
            "data": Dataset(data.name, data.x / k, data.y, exact=exact),
            "margin": margin and Margin(margin.direction, margin.gamma / k),
        },
        f"each sample has {c} copies": {
            "data": Dataset(data.name, np.tile(data.x, (c, 1)), np.tile(data.y, c), data.exact and data.exact * c)
        },
        f"each neuron has {c} copies": {
            "network": replace(network, signs=network.signs * c),
            "start": np.tile(problem.start, (c, 1)),
        },
    }
    if regime.stepsize is None and problem.dynamics.rate is None:
        changes[f"each neuron has {c} copies"]["stepsize"] = problem.stepsize * c
        changes[f"the stepsize is {k} times as large"] = {"stepsize": problem.stepsize * k}
        changes[f"the stepsize is {k} times as small"] = {"stepsize": problem.stepsize / k}
    return changes


def _changed(failure: Failure, regime: Regime, **changes: Any) -> Failure:
    setting = failure.setting
    margin = changes.pop("margin", setting.margin)
    free = {quantity: value for quantity, value in setting.values.items() if isinstance(quantity, Free)}
    problem = replace(setting.problem, **changes)
    if regime.stepsize is not None:  # Its formula has the old problem's constants written in.
        problem = regime.posed(problem.data, problem.network, problem.start, problem.stepsize)
    changed = ProblemSetting.of(problem, setting.constants, margin=margin, free=free, uses=[failure.unknown.claim])
    return replace(failure, setting=changed)
