"""One counterexample, and the values of the unknown constant for which it stays one."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import sympy
from sympy import Basic
from sympy.functions.elementary.piecewise import ExprCondPair

from bounds.arithmetic import Truth
from bounds.claim import Claim
from bounds.descent.iterate import Iterate
from bounds.symbols.quantity import Defined
from bounds.symbols.unevaluated import node, with_args
from bounds.threads import cached_property
from verify.checker.exact.path import ExactPath
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.constants.unknown import Unknown
from verify.prover.kernel.terms import Declined
from verify.prover.prove import judge
from verify.prover.tactics.solving import as_fraction, rounded
from verify.results.result import Verdict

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
