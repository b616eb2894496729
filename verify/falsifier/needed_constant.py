"""What counterexamples demand of the unknown constant of a claim about descent, which is taken to be positive.

Each scan, trial and scenario is a test of the claim with a number in the constant's place. A counterexample moves the
bound as far as it stays one, and the prover shows that it refutes all the values up to there. That gives one end
alone: no value is ever shown to work.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import count, islice, pairwise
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
from bounds.formula.parser import whole
from bounds.source import Scenario
from bounds.symbols.operators import FOLDS, Operator
from bounds.symbols.quantity import Defined, Free, parts
from bounds.symbols.unevaluated import node, with_args
from bounds.text import about, counted, in_full
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin
from verify.checker.exact.certificate import read_setting, run_violation
from verify.checker.exact.decision import CEILING_BITS, ExactPath, cost, decide_at
from verify.checker.loop import EngineChecker
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.first_pass import Scan, longer, run_scan, scans
from verify.falsifier.search import MOST_TRIALS, verdict
from verify.falsifier.space import SearchSpace, Unsearchable, families
from verify.falsifier.trial import Finding, Trial, attempt, trials
from verify.prover.clock import Clock
from verify.prover.kernel.terms import Declined
from verify.prover.prove import judge
from verify.prover.tactics.moves import as_fraction, rounded
from verify.results.constants import NeededConstant
from verify.results.merge import merge
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict, Violation

_Test = Callable[[Claim], Judgement]
"""One trial, scan or run, which judges the claim with some value of its constant."""

_TRIALS = 40
_ONE, _LEAST, _GREATEST = Fraction(1), Fraction(1, 10**12), Fraction(10**12)  # No value is tried beyond the last two.
_DIGITS, _ENCLOSURE_DIGITS = 6, 40
_FINEST, _COARSEST = 1e-3, 8.0  # How far beyond the bound a test is tried, in the logarithm of the constant.
_COSTLY = 6.0  # A counterexample that costs this many seconds of the cost model is not improved on by its own test.
_INEQUALITIES = (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)
_NEGATIONS = {sympy.Le: sympy.Gt, sympy.Lt: sympy.Ge}

# For the stretching of a counterexample's problem.
_FACTORS = (8, 64, 512)
_FEW = 16  # With more samples times neurons, so many copies would be too costly, and 2, 4 and 8 are taken.
_LATE = 64  # Before this step, growth with t is a run's start and not its trend.
_BUDGET = 15.0  # For one run, in the seconds of the exact checker's cost model.
_LEAST_GAIN, _LEAST_SHARE = 0.02, 0.9


def needed_constant(
    claim: Claim,
    name: str,
    space: SearchSpace,
    scenarios: Sequence[Scenario],
    prepare: Callable[[Scenario, int], tuple[ProblemSetting, int]],
    asked_trials: int | None,
    seed: int,
    timeout: float,
    progress: Progress | None,
) -> NeededConstant:
    """What the search and the scenarios need of the constant of that name.

    The search comes first, since small problems are cheap and demand the most. `prepare` gives the setting and the
    steps of a scenario, for a seed.
    """
    n_trials = _TRIALS if asked_trials is None else whole(asked_trials, "The number of trials", 1, MOST_TRIALS)
    seed, show = whole(seed, "The seed", 0, 2**128), progress or (lambda *_: None)
    search = _BoundSearch(_UnknownConstant.of(claim, name), space, Clock(timeout).seconds)
    runs = 0
    show(f"searching {claim.id}", 0, 1 + len(scenarios))
    for test in search.tests(seed, n_trials):
        search.move_bound(test)
        if search.is_settled:
            return _answer(search, "the search")
    for index, scenario in enumerate(scenarios):
        show(scenario.name, 1 + index, 1 + len(scenarios))
        setting, steps = prepare(scenario, seed)
        if space.admits(setting.problem) and not setting.obstacle(claim) and not search.is_settled:
            search.move_bound(partial(_run, setting, scenario.name, steps))
            runs += 1
    return _answer(search, f"a search of {counted(n_trials, 'trial')} and {counted(runs, 'scenario')}")


@dataclass(frozen=True)
class _UnknownConstant:
    """The constant `symbol` of a `claim`, in which it stands in inequalities alone and outside every operator."""

    claim: Claim
    symbol: sympy.Symbol

    @staticmethod
    def of(claim: Claim, name: str) -> "_UnknownConstant":
        """The constant of that name, or an InputError that says how to restate the claim."""
        if (symbol := claim.unknown) is None or symbol.name != name:
            has = f"Its unknown is {symbol}" if symbol else f"Write one as sympy.Symbol({name!r}), named like C or c_1"
            raise InputError(f"Claim {claim.id} has no unknown constant {name}. {has}.")
        positive = (sympy.Gt(symbol, 0), sympy.Ge(symbol, 0))
        signs = [premise for premise in claim.premises if getattr(premise.condition, "canonical", None) in positive]
        unknown = _UnknownConstant(
            replace(claim, given=[p for p in claim.given if p not in signs], derivation=None), symbol
        )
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
            if self.is_in(condition) and not isinstance(condition, _INEQUALITIES):
                yield f"it stands in {unparse(condition)}, which is not an inequality"
        for premise in self.claim.premises:
            if premise.condition.free_symbols == {self.symbol}:
                yield f"every positive value is tried, so leave out the premise {unparse(premise.condition)}"
        if not any(map(self.is_in, formulas(self.claim))):
            yield "the claim says nothing of it but its sign"


@dataclass(frozen=True, eq=False)
class _Counterexample:
    """A step of a run, in balls of so many `bits`, at which the claim fails for some values of its constant.

    A `sign` of 1 means that greater values are the harder to refute, and −1 that smaller ones are.
    """

    unknown: _UnknownConstant
    setting: ProblemSetting
    step: int
    bits: int
    timeout: float

    def refutes(self, value: Fraction) -> bool:
        """Whether Arb shows that the claim fails here with this value."""
        claim = self.unknown.claim
        is_met = all(self._truth(premise.condition, value).yes.all() for premise in claim.premises)
        return is_met and any(self._truth(conclusion, value).no.any() for conclusion in claim.conclusions)

    def threshold(self, value: Fraction, sign: int) -> Fraction:
        """From a value that it refutes, the last short decimal that it refutes in the direction of `sign`."""
        while (beyond := _in_range(value * Fraction(4) ** sign, sign)) != value and self.refutes(beyond):
            value = beyond
        while (middle := rounded((value + beyond) / 2, _DIGITS, -sign)) != value:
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
        return ExactPath(self.unknown.at(_GREATEST), self.setting, self.bits).advance(self.step)

    def _truth(self, condition: Basic, value: Fraction) -> Truth:
        return self._at.truth(self.unknown.written(condition, value))

    def _enclosure(self, expr: Basic, sample: int) -> tuple[sympy.Rational, sympy.Rational]:
        ball = _of_sample(self._at.value(expr), sample)
        if not ball.is_finite():
            raise Declined("a part of the claim has no value")
        middle, radius = as_fraction(ball), as_fraction(ball.rad())
        low, high = (sympy.Rational(rounded(middle + side * radius, _ENCLOSURE_DIGITS, side)) for side in (-1, 1))
        return low, high


def _in_range(value: Fraction, sign: int) -> Fraction:
    """A short decimal at the value or just beyond it, among those that are tried."""
    return min(max(rounded(value, _DIGITS, sign), _LEAST), _GREATEST)


def _decided(truth: Truth, sample: int) -> Basic:
    if _of_sample(truth.unknown, sample):
        raise Declined("a case of the claim is undecided")
    return sympy.true if _of_sample(truth.yes, sample) else sympy.false


def _of_sample(values: Any, sample: int) -> Any:
    """The entry of one sample, or of one sample and neuron. A value that lacks an index has one entry for all."""
    return np.ravel(values)[sample % np.size(values)]


class _BoundSearch:
    """Moves a bound on the constant with each test that it is given, for as long as that test refutes the claim.

    The claim fails for the `bound` and for every positive value below it, or above it if `sign` is −1.
    """

    def __init__(self, unknown: _UnknownConstant, space: SearchSpace, timeout: float) -> None:
        self.unknown, self.space, self.timeout = unknown, space, timeout
        self.sign, self.bound = 0, _ONE
        self.best: tuple[_Counterexample, Violation] | None = None
        self.not_monotone: tuple[Fraction, Violation] | None = None
        """A value and its counterexample, which shows that the claim is not monotone in the constant."""
        self.unproved: tuple[Fraction, Violation] | None = None
        """A value and its counterexample, of which the prover could not say what other values it refutes."""
        self.none_works = False
        self.unrefuted: list[Judgement] = []
        """What the tests gave while there was no bound."""
        self.doubted: dict[str, Fraction] = {}
        """By scenario: a value that it may refute, but which moved no bound."""

    @property
    def is_settled(self) -> bool:
        """Whether no further test could change the answer."""
        is_spent = self.bound == (_GREATEST if self.sign > 0 else _LEAST)
        return self.none_works or self.not_monotone is not None or is_spent

    def tests(self, seed: int, n_trials: int) -> Iterator[_Test]:
        """The tests that `falsify` makes: its first pass, and so many trials."""
        claim = self.unknown.at(_ONE)
        try:
            allowed = families(claim, self.space)
        except Unsearchable as reason:
            self.unrefuted.append(Judgement(claim, Verdict.UNTESTED, str(reason)))
            return
        planned = [scan._replace(worst=True) for scan in scans(claim, allowed, seed)]
        yield from (partial(_scanned, scan) for scan in planned)
        for trial in islice(trials(claim, allowed, seed), n_trials):
            yield partial(_attempted, trial)
        if any(scan.structure.steps for scan in planned):
            findings = [run_scan(self.unknown.at(self._beyond(_FINEST)), scan) for scan in planned]
            yield from (partial(_scanned, scan) for scan in longer(planned, findings))

    def move_bound(self, test: _Test) -> None:
        """Move the bound as far as this test can, in strides that lengthen while it refutes and shorten when not."""
        if not (self.sign or self._found_first(test)):
            return
        stride = _FINEST
        while stride >= _FINEST and not self.is_settled:
            value = self._beyond(stride)
            if not (example := self._take(test(self.unknown.at(value)), value)):
                stride /= 4
            elif cost(example.setting, example.step, 0) > _COSTLY and self.best:
                self.doubted[self.best[1].scenario] = self._beyond(_FINEST)
                return
            else:
                stride = min(4 * stride, _COARSEST)

    def _found_first(self, test: _Test) -> bool:
        """Look for a first counterexample, which tells in which direction the constant is to move."""
        is_in_a_premise = any(self.unknown.is_in(premise.condition) for premise in self.unknown.claim.premises)
        for value in (_ONE, _LEAST, _GREATEST):
            result = test(self.unknown.at(value))
            if self._take(result, value):
                return True
            self.unrefuted.append(result)
            if result.topic == "nearest miss" and not is_in_a_premise:
                break
        return False

    def _beyond(self, stride: float) -> Fraction:
        return _in_range(self.bound * Fraction(math.exp(self.sign * stride)), self.sign or 1)

    def _take(self, result: Judgement, value: Fraction) -> _Counterexample | None:
        """Take what a test found with one value. Its counterexample is returned if that moves or ends the search."""
        if (violation := next(iter(result.violations), None)) is None:
            return None
        if stored := violation.certificate:
            bits = min(2 * stored["bits"], CEILING_BITS)
            setting = read_setting(result.claim, stored)
            example = _Counterexample(self.unknown, setting, stored["step"], bits, self.timeout)
            if self._moves(example, violation, value):
                return example
            self.unproved = value, violation
        self.doubted[violation.scenario] = value
        return None

    def _moves(self, example: _Counterexample, violation: Violation, value: Fraction) -> bool:
        proofs = {side: example.refutes_up_to(value, side) for side in ((self.sign,) if self.sign else (1, -1))}
        if sign := next((side for side in proofs if proofs[side]), 0):
            end, threshold = _GREATEST if sign > 0 else _LEAST, example.threshold(value, sign)
            self.none_works = threshold == end and bool(example.refutes_up_to(value, -sign))
            if threshold != end and example.refutes(end):
                self.not_monotone = value, violation
            else:
                reaches = not self.none_works and example.refutes_up_to(threshold, sign)
                self.sign, self.bound, self.best = sign, threshold if reaches else value, (example, violation)
        elif all(proof is False for proof in proofs.values()):
            self.not_monotone = value, violation
        return bool(sign or self.not_monotone)


def _scanned(scan: Scan, claim: Claim) -> Judgement:
    finding = run_scan(claim, scan)
    return _judged(claim, finding) if "outcome" in finding else Judgement(claim, Verdict.UNTESTED, "")


def _attempted(trial: Trial, claim: Claim) -> Judgement:
    return _judged(claim, attempt(claim, trial))


def _judged(claim: Claim, finding: Finding) -> Judgement:
    violations = (Violation(**finding["violation"]),) if "violation" in finding else ()
    return replace(verdict(claim, [finding], None), violations=violations, remarks=())


def _run(setting: ProblemSetting, name: str, steps: int, claim: Claim) -> Judgement:
    (result,), _ = EngineChecker([claim], setting, name, steps).run()
    return result


def _answer(search: _BoundSearch, effort: str) -> NeededConstant:
    """The answer, once the tests that `effort` names have been made."""
    name = search.unknown.symbol.name
    if search.not_monotone:
        reason = f"The claim does not seem to be monotone in {name}, so no bound is given."
        return _without_a_bound(search, reason, *search.not_monotone)
    if search.best:
        return _bounded(search, effort, *search.best)
    if search.unproved:
        return _without_a_bound(search, f"No whole range of {name} was shown to fail.", *search.unproved)
    results = merge([[result for result in reversed(search.unrefuted) if result.detail]])
    result = max(results, key=lambda result: result.points)
    values = f"{name} = {in_full(_LEAST)}, 1 or {in_full(_GREATEST)}"
    opening = f"No bound on {name} was found: {effort} did not refute the claim for {values}."
    if result.verdict is Verdict.UNTESTED:
        opening = f"Nothing was tested, so nothing is known of {name}."
    return _stated(search, result, [opening, f"For {result.claim.id}: {result.detail}", *_doubts(search)])


def _without_a_bound(search: _BoundSearch, reason: str, value: Fraction, violation: Violation) -> NeededConstant:
    fails = f"It fails for {search.unknown.symbol} = {in_full(value)} {_place(violation)}."
    return _stated(search, _refutation(search, value, violation), [reason, fails])


def _bounded(search: _BoundSearch, effort: str, example: _Counterexample, seen: Violation) -> NeededConstant:
    name, bound, problem = search.unknown.symbol.name, in_full(search.bound), example.setting.problem
    result = _refutation(search, search.bound, violation := _at_the_bound(search, example, seen))
    if search.none_works:
        sentences = [
            f"No positive {name} makes the claim true. Zero and negative values were not tried.",
            f"It fails for every positive {name} {_place(violation)}.",
        ]
        return _stated(search, result, sentences, problem=problem, none_works=True)
    needs, fails, kind, end = (">", "≤", "a lower", "low") if search.sign > 0 else ("<", "≥", "an upper", "high")
    grows = list(_growth(search, example))
    sentences = [
        f"The claim needs {name} {needs} {bound}.",
        f"This is only {kind} bound, from {effort}: no {name} was shown to work.",
        *grows,
        f"It fails for every positive {name} {fails} {bound} {_place(violation)}.",
        *_doubts(search),
    ]
    return _stated(search, result, sentences, **{end: search.bound}, problem=problem, seems_unbounded=bool(grows))


def _stated(search: _BoundSearch, result: Judgement, sentences: list[str], **known: Any) -> NeededConstant:
    notes = [violation.note for violation in result.violations if violation.note]
    result = search.space.noted(replace(result, detail=" ".join([*sentences, *notes])))
    no_bound = NeededConstant(search.unknown.symbol.name, search.sign >= 0, None, None, result.detail, result)
    return replace(no_bound, **known)


def _refutation(search: _BoundSearch, value: Fraction, violation: Violation) -> Judgement:
    return Judgement(search.unknown.at(value), Verdict.REFUTED, "", points=1, violations=(violation,))


def _at_the_bound(search: _BoundSearch, example: _Counterexample, seen: Violation) -> Violation:
    """A counterexample, with the sides and the certificate that it has at the bound itself."""
    claim = search.unknown.at(search.bound)
    decision = decide_at(claim, example.setting, example.step, example.bits)
    skipped = (seen.step or 0) - example.step
    source = f"{seen.scenario}, started again from its step {skipped:,}" if skipped else seen.scenario
    violation = run_violation(claim, example.setting, example.step, decision, source)
    return replace(violation, where=seen.where, inputs=seen.inputs)


def _growth(search: _BoundSearch, example: _Counterexample) -> Iterator[str]:
    opening = f"It seems that no {search.unknown.symbol} will do"
    if search.is_settled:
        yield f"{opening}, since it fails for the last value that is tried."
    elif stretch := _growing_stretch(example, search.bound, search.sign, search.space):
        yield f"{opening}: the bound moves on to {in_full(stretch[1])} when {stretch[0]}, and does not slow down."


def _doubts(search: _BoundSearch) -> Iterator[str]:
    for scenario, value in search.doubted.items():
        if not search.sign or value**search.sign > search.bound**search.sign:
            yield f"It may also fail for {search.unknown.symbol} = {in_full(value)} ({scenario}), which was left open."


def _place(violation: Violation) -> str:
    small, large = map(about, (violation.lhs, violation.rhs), violation.exact)
    place = f"at step {violation.step:,} with {violation.where} ({violation.scenario})"
    return f"{place}, where {small} stands against {large}"


def _growing_stretch(
    example: _Counterexample, value: Fraction, sign: int, space: SearchSpace
) -> tuple[str, Fraction] | None:
    """A stretch, in words, under which the demand goes on rising as fast as before, and the value that it reaches.

    The demand is taken at points a constant factor apart, so that growth as slow as a logarithm shows. This is
    evidence, and no proof.
    """
    for words, line in _stretches(example, space):
        if cost(line[-1].setting, line[-1].step, example.bits) <= _BUDGET and _refutes(line[-1], value):
            thresholds = [value if each is example else _threshold(each, sign) for each in line]
            gains = [later**sign - earlier**sign for earlier, later in pairwise(thresholds)]
            keeps_on = thresholds[-1] in (_LEAST, _GREATEST) or all(b >= _LEAST_SHARE * a for a, b in pairwise(gains))
            if gains[0] >= _LEAST_GAIN * value**sign and keeps_on:
                return words, thresholds[-1]
    return None


def _refutes(example: _Counterexample, value: Fraction) -> bool:
    return not example.setting.obstacle(example.unknown.claim) and example.refutes(value)


def _threshold(example: _Counterexample, sign: int) -> Fraction:
    easiest = _LEAST if sign > 0 else _GREATEST
    return example.threshold(easiest, sign) if _refutes(example, easiest) else easiest


def _stretches(example: _Counterexample, space: SearchSpace) -> Iterator[tuple[str, list[_Counterexample]]]:
    """Lines of problems through the counterexample's, each with words for its last."""
    if (step := example.step) >= _LATE:
        yield "the run is twice as long", [replace(example, step=step // 2), example, replace(example, step=2 * step)]
    stretched = [_stretched(example, factor, space) for factor in _FACTORS]
    for words, *line in zip(stretched[-1], *(changes.values() for changes in stretched), strict=True):
        yield words, [example, *(_changed(example, space, **changes) for changes in line)]


def _stretched(example: _Counterexample, k: int, space: SearchSpace) -> dict[str, dict[str, Any]]:
    """The changes to the problem that stretch it by a factor, by their words. Powers of 2 keep every float exact."""
    problem, margin = example.setting.problem, example.setting.margin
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
    if space.stepsize is None and problem.dynamics.rate is None:
        changes[f"each neuron has {c} copies"]["stepsize"] = problem.stepsize * c
        changes[f"the stepsize is {k} times as large"] = {"stepsize": problem.stepsize * k}
        changes[f"the stepsize is {k} times as small"] = {"stepsize": problem.stepsize / k}
    return changes


def _changed(example: _Counterexample, space: SearchSpace, **changes: Any) -> _Counterexample:
    setting = example.setting
    margin = changes.pop("margin", setting.margin)
    free = {quantity: value for quantity, value in setting.values.items() if isinstance(quantity, Free)}
    problem = replace(setting.problem, **changes)
    if space.stepsize is not None:  # Its formula has the old problem's constants written in.
        problem = space.posed(problem.data, problem.network, problem.start, problem.stepsize)
    changed = ProblemSetting.of(problem, setting.constants, margin=margin, free=free, uses=[example.unknown.claim])
    return replace(example, setting=changed)
