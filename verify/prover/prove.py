"""The verdict on a claim about real variables, and on a user's inequality, which must first be read as one.

A refutation of a text does not count if it may be due to the reading alone.
"""

import re
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import sympy
from sympy import Basic

from bounds.claim import Claim, Kind, Range, flatten
from bounds.descent.definitions import ranges_of
from bounds.descent.vocabulary import QUANTITIES
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.formula.parser import letter_name
from bounds.formula.printer import worded
from bounds.formula.reading import Formula, Names, Reading, read
from bounds.symbols.functions import is_whole
from bounds.symbols.unevaluated import replaced
from bounds.text import listed
from verify.certificates import Rejected, envelope
from verify.prover import exposition
from verify.prover.certificate import statement_of, write_point, write_step
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import Fact, Goal, settle
from verify.prover.kernel.intervals import Interval, precision
from verify.prover.kernel.rules import check, is_excluded, whole_range
from verify.prover.kernel.statement import ExactPoint, Facts, FailureCase, Gap, Statement
from verify.prover.kernel.terms import Declined
from verify.prover.replay import replay, replay_proof
from verify.prover.tactics.moves import without_equations
from verify.prover.tactics.points import margin
from verify.prover.tactics.rewriting import check_hints
from verify.prover.tactics.sampling import Point, samples
from verify.prover.tactics.search import Found, Resisted, prove_or_find
from verify.results.result import Judgement, Verdict, Violation, conclusion_in_words

EVERYWHERE = "True on the whole domain."

GRACE = 1.0
"""Seconds past the limit, to check a point or to describe what resisted."""


# A user's inequality


def prove(
    statement: Formula,
    where: Formula | Sequence[Formula] = (),
    timeout: float = 30.0,
    *,
    variables: Names = (),
    integers: Names = (),
    latex: bool = False,
) -> Judgement:
    """Prove or refute an inequality in real variables, wherever the conditions hold.

    `timeout` is in seconds of processor time. A name such as xy beside x and y is refused as a product that lacks
    its `*`, unless it is among the `variables`. A text is refuted only if it also fails with the premises that may go
    without saying, such as eta > 0. The `integers` take whole values only. Text with a backslash or a `$` is
    LaTeX, as any is with `latex`, and the result's `reading` then says how it was read.

    >>> print(prove("log(1 + x) <= x", where="x > -1").verdict)
    proved
    >>> prove("exp(x) <= 1 + 2*x", where="x >= 0").violations[0].where
    'x = 2'
    """
    question = Question.of(statement, where, variables, integers, latex)
    clock = Clock(timeout)
    result = question.answered(judge(question.claim, timeout))
    return _on_either_reading(result, question.unsaid, clock) if result.verdict is Verdict.REFUTED else result


@dataclass(frozen=True)
class Question:
    """The claim that a statement holds under conditions, with the reading that gave it."""

    claim: Claim
    reading: Reading
    typed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        statement: Formula,
        where: Formula | Sequence[Formula],
        variables: Names = (),
        integers: Names = (),
        latex: bool = False,
        constant: str = "",
    ) -> Self:
        premises = list(where) if isinstance(where, list | tuple) else [where]
        reading = read(statement, premises, variables, integers, latex, constant)
        try:
            claim = Claim("inequality", then=reading.then, given=reading.given)
        except InputError as error:
            raise InputError(str(error).replace("Claim inequality: ", "This cannot be judged: ")) from None
        return cls(claim, reading, tuple(str(each).strip() for each in (statement, *premises)))

    def answered(self, result: Judgement) -> Judgement:
        """The result with the reading, and without a refutation that may be due to the reading alone."""
        result = replace(result, typed=self.typed)
        if not self.reading.is_verbatim or any(isinstance(premise, Range) for premise in self.claim.given):
            result = replace(result, reading=self._lines(), detail=self.remarked(result.detail))
        doubt = self.reading.doubt if result.verdict is Verdict.REFUTED else ""
        return _doubted(result, doubt) if doubt else result

    @property
    def unsaid(self) -> list[sympy.Basic]:
        """The premises that the writer of a text may have taken for granted, such as η > 0 or that n is whole."""
        symbols = {part.name: part for part in self.claim.parts if isinstance(part, sympy.Symbol)}
        symbols = {name: symbol for name, symbol in symbols.items() if name in self.reading.undeclared}
        said = flatten([premise.condition for premise in self.claim.premises])
        # Whoever bounds a variable from below has given it a range of their own.
        ranged = {side for link in said if link.is_Relational for side in _bounded_below(link)}
        spelled = {"".join(map(letter_name, name)): symbol for name, symbol in symbols.items() if symbol not in ranged}
        known = {QUANTITIES[name]: symbol for name, symbol in spelled.items() if name in QUANTITIES}
        ranges = ranges_of(known)
        # A letter such as b is the vocabulary's only beside a name such as eta.
        is_vocabulary = any(len(quantity.name) > 1 for each in ranges for quantity in each.free_symbols)
        found = [replaced(each, known) for each in ranges if is_vocabulary and each.free_symbols <= known.keys()]
        # And whoever rounds one in a premise has said when it is whole.
        rounded = {symbol for link in said for part in link.atoms(sympy.floor) for symbol in part.free_symbols}
        found += [is_whole(symbols[name]) for name in ("n", "N") if name in symbols and symbols[name] not in rounded]
        found += [symbols[name] > 0 for name in self.reading.from_zero if name in symbols]
        bases = {part.base for part in self.claim.parts if part.is_Pow and part.exp.free_symbols}
        found += [sympy.Eq(symbols["E"], sympy.E)] if spelled.get("E") in bases else []
        return [condition for condition in dict.fromkeys(found) if condition not in said]

    def remarked(self, detail: str) -> str:
        """A detail that says so, if it speaks of a point that only a convention on 0 allows."""
        at_zero = (
            remark
            for name, remark in self.reading.from_zero.items()
            if re.search(rf"(?<!\w){name} = 0(?![./]?\d)", detail) and remark not in detail
        )
        return " ".join([detail, *at_zero])

    def _lines(self) -> tuple[str, ...]:
        then = " and ".join(map(worded, flatten(self.reading.then)))
        given = "; ".join(worded(premise.condition) for premise in self.claim.premises)
        lines = [f"Read as: {then}", *([f"Given: {given}"] if given else [])]
        return (*(line.replace("**", "^") for line in lines), *self.reading.notes)


def _on_either_reading(refuted: Judgement, unsaid: Sequence[Basic], clock: Clock) -> Judgement:
    """The refutation, if the statement also fails with the premises that may have been taken for granted."""
    narrower = replace(refuted.claim, given=[*refuted.claim.given, *unsaid])
    with suppress(Rejected):
        if not unsaid or replay(narrower, refuted.violations[0].certificate or {}):
            return refuted
    other, premises = judge(narrower, clock.share(1).seconds), listed(map(worded, unsaid))
    if other.verdict is Verdict.UNTESTED:
        return refuted
    if other.verdict is Verdict.REFUTED:
        return replace(refuted, detail=f"{refuted.detail} It also fails if {premises}: at {other.witness}.")
    names = sorted({str(symbol) for premise in unsaid for symbol in premise.free_symbols})
    return _doubted(
        refuted,
        f"But {'it holds' if other.verdict is Verdict.PROVED else 'no counterexample was found'} if {premises}. "
        f"If you mean that, say so in a premise. If you do not, give --variable {','.join(names)}.",
    )


def _doubted(refuted: Judgement, reason: str) -> Judgement:
    """A refutation that does not count, with the reason."""
    return replace(refuted, verdict=Verdict.UNRESOLVED, detail=f"{refuted.detail} {reason}", violations=())


def _bounded_below(link: sympy.Rel) -> Sequence[sympy.Basic]:
    return link.args if link.rel_op == "==" else () if link.rel_op == "!=" else (link.gts,)


# A claim


def judge(claim: Claim, timeout: float = 30.0) -> Judgement:
    """The verdict on a claim in real variables.

    A proved or refuted result has a certificate, which has been replayed.
    """
    clock = Clock(timeout)
    claim.require_known()
    if claim.kind is not Kind.REAL:
        raise InputError(f"{claim.id} is about gradient descent, and the prover takes only claims in real variables.")
    check_hints(claim.hints)
    try:
        with precision(), clock.enforced(GRACE):
            result = _judge(claim, statement_of(claim), clock)
        if result.proof is None:
            return result
        argument = replay_proof(claim, result.proof)  # The search has taken these steps, and its time may be up.
        return replace(result, proof_steps=argument.as_text(), argument=argument)
    except (Declined, Rejected) as reason:
        return Judgement(claim, Verdict.UNRESOLVED, f"The prover gave up: {reason}.")
    except OutOfTime:
        return Judgement(claim, Verdict.UNRESOLVED, f"The prover gave up: its cases took more than {timeout:g} s.")


def point_inside(claim: Claim, timeout: float = 10.0) -> ExactPoint | None:
    """An exact point that meets the premises of a claim in real variables, if one is found."""
    clock = Clock(timeout)
    with suppress(Declined, OutOfTime), precision(), clock.enforced(GRACE):
        statement = statement_of(claim)
        found = prove_or_find(statement.domain(), statement.variables, clock, eager=True, whole=statement.whole)
        return found.point if isinstance(found, Found) else None
    return None


def _judge(claim: Claim, statement: Statement, clock: Clock) -> Judgement:
    """The outcome of the search. A proof has yet to be replayed."""
    domain, failures = statement.domain(), statement.failures()
    variables, whole = statement.variables, statement.whole
    inside = prove_or_find(domain, variables, clock.share(0.3), eager=True, whole=whole)
    if not isinstance(inside, Found | Resisted):
        check(domain, inside, whole.names)
        return Judgement(claim, Verdict.UNTESTED, "No point meets all the premises, so the statement says nothing.")
    outcome = prove_or_find([failure.facts for failure in failures], variables, clock, claim.hints, whole=whole)
    if isinstance(outcome, Found):
        return _failed(claim, statement, failures, outcome, clock)
    if isinstance(outcome, Resisted):
        return _unresolved(claim, statement, failures[outcome.case], outcome, clock)
    if isinstance(inside, Resisted):
        check((failure.facts for failure in failures), outcome, whole.names)
        detail = "It holds wherever the premises do, but no such point was found, so the domain may be empty."
        return Judgement(claim, Verdict.UNRESOLVED, detail)
    proof = envelope("proof", claim, inside=write_point(inside.point), steps=[write_step(step) for step in outcome])
    return Judgement(claim, Verdict.PROVED, EVERYWHERE, proof=proof)


def _failed(claim: Claim, statement: Statement, failures: list[FailureCase], found: Found, clock: Clock) -> Judgement:
    """The result once a point is found at which the conclusion is false or undefined.

    Either way, it looks briefly for a point of the other kind.
    """
    is_gap = isinstance(failures[found.case].outcome, Gap)
    others = [failure for failure in failures if isinstance(failure.outcome, Gap) != is_gap]
    brief = Clock(min(2.0, clock.share(1).seconds))
    cases = [failure.facts for failure in others]
    other = prove_or_find(cases, statement.variables, brief, eager=True, whole=statement.whole)
    points = [
        (failures[found.case], found.point),
        *([(others[other.case], other.point)] if isinstance(other, Found) else []),
    ]
    gaps = [_undefined(failure.outcome, point) for failure, point in points if isinstance(failure.outcome, Gap)]
    for failure, point in points:
        if not isinstance(failure.outcome, Gap):
            certificate = envelope("point", claim, point=write_point(point))
            terms = failure.sides_at(point, statement.whole)
            sides, exact = exposition.sides(point, terms), tuple(map(bool, exposition.exact_sides(point, terms)))
            index = statement.conclusions.index(failure.conclusion)
            violation = Violation(
                "real variables", None, *sides, exposition.point(point), certificate, index, exact=exact
            )
            which = [f"{conclusion_in_words(claim, violation)} fails."] if len(claim.conclusions) > 1 else []
            detail = " ".join([*which, *replay(claim, certificate), *gaps])
            return Judgement(claim, Verdict.REFUTED, detail, witness=violation.where, violations=(violation,))
    return Judgement(claim, Verdict.UNRESOLVED, gaps[0], witness=exposition.point(found.point))


def _undefined(gap: Gap, point: ExactPoint) -> str:
    where = f" at {exposition.point(point)}, which the premises allow. Add one that rules it out" if point else ""
    return f"{unparse(gap.expr)} is undefined{where}."


def _unresolved(
    claim: Claim, statement: Statement, failure: FailureCase, resisted: Resisted, clock: Clock
) -> Judgement:
    why = f"within {clock.seconds:.3g} s" if resisted.is_out_of_time else "by any tactic"
    if isinstance(failure.outcome, Gap):
        detail = f"{unparse(failure.outcome.expr)} may be undefined: this was settled neither way {why}."
    else:
        detail = f"Neither a proof nor a counterexample was found {why}."
    if not (resisted.goal.facts and (own := set(resisted.goal.variables) & set(statement.variables))):
        return Judgement(claim, Verdict.UNRESOLVED, detail)
    region = exposition.region({x: values for x, values in _region(resisted.goal).items() if x in own})
    detail += f" The region that resisted lies within {region}"
    # Samples are real, so none meets a premise that a variable is whole.
    if not statement.whole.names and (closest := _closest_sample(failure.facts, statement.domain())):
        near = ", ".join(f"{x} = {exposition.decimal(value, 4)}" for x, value in sorted(closest.coordinates.items()))
        detail += f"; the closest sample is {near}"
    return Judgement(claim, Verdict.UNRESOLVED, f"{detail}.", witness=region)


def _closest_sample(case: Facts, domain: list[Facts]) -> Point | None:
    """Of the samples that meet the premises, the one that comes nearest to falling into the case."""
    premises = max((part for part in domain if case[: len(part)] == part), key=len)
    with suppress(Declined):
        free, solved = next(without_equations(premises), (premises, {}))
        rest = tuple(Fact(substitute(term, solved), strict) for term, strict in case[len(premises) :])
        if (goal := settle((*free, *rest))) is None:
            return None
        names = {x for term, _ in case for x in term.variables} - solved.keys()
        inside = [point for point in samples(goal) if names <= point.coordinates.keys() and point.meets(free)]
        if inside and rest:
            closest = max(inside, key=margin(rest))
            return Point({**closest.coordinates, **{x: closest.value(term) for x, term in solved.items()}})
    return None


def _region(goal: Goal) -> dict[str, Interval]:
    """The hull of the cells that a brief cover leaves."""
    cells, clock = deque([(whole_range(goal), Counter[str]())]), Clock(0.4)
    with suppress(Declined, OutOfTime), clock.enforced():
        for _ in range(100):
            clock.check()
            ranges, counts = cells[0]
            x = min(ranges, key=counts.__getitem__)
            halves = [cell for half in ranges[x].halves() if not is_excluded(goal, cell := {**ranges, x: half})]
            if halves or len(cells) > 1:
                cells += [(cell, counts + Counter([x])) for cell in halves]
                cells.popleft()
    return {x: reduce(Interval.hull, (ranges[x] for ranges, _ in cells)) for x in goal.variables}
