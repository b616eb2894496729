"""The referee of a paper's own proofs: is each line true, and does it follow from what it cites?

A line is judged as a claim is, but the cheapest way comes first. Short runs refute most false lines, the deduction from
its citations proves most true ones, and only the rest are searched.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter

from bounds.catalog import known_with, papers_of, select
from bounds.claim import Assumption, Claim, Kind
from bounds.errors import InputError
from bounds.proof import NumberedLine, NumberedProof, asserted
from bounds.source import Scenario
from bounds.text import listed
from verify.checker.loop import EngineChecker
from verify.derivations.deduction import Deduction
from verify.derivations.derive import Deriver
from verify.derivations.entailment import Entailment, entailment, is_absurd
from verify.derivations.opinions import joined
from verify.falsifier.search import search_briefly
from verify.jobs.falsify import on_its_witnesses, witnesses_of
from verify.jobs.premises import point_meeting
from verify.jobs.problem import prepare, scenarios_of
from verify.prover import prove
from verify.results.merge import merge
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.result import Judgement, Verdict

_STEPS, _RUNS = 300, 2
"""A line is held against the first so many steps of so many scenarios that meet its premises."""

_prepared = cache(prepare)


def proofs_of(claims: Sequence[Claim]) -> list[NumberedProof]:
    """The proofs of the statements that are among the claims in full. It refuses a citation that is unknown or circular."""
    chosen = []
    for paper in papers_of(claims):
        whole = [proof for proof in paper.numbered_proofs if all(claim in claims for claim in _required(proof))]
        known = known_with(paper)
        cited = {proof.statement: {claim.statement for claim in _claims_cited(proof, known)} for proof in whole}
        try:
            TopologicalSorter(cited).prepare()
        except CycleError as error:
            raise InputError(f"These proofs cite each other in a circle: {' → '.join(error.args[1])}.") from None
        chosen += whole
    return chosen


def _required(proof: NumberedProof) -> list[Claim]:
    return [claim for claim in proof.claims if not claim.is_set_aside] or list(proof.claims)


def _claims_cited(proof: NumberedProof, known: dict[str, Claim]) -> list[Claim]:
    cited = []
    for line in (each for line in proof.lines for each in line.with_repairs()):
        try:
            _named(line.uses, known)
            cited += _named(line.cites, known)
        except InputError as error:
            raise InputError(f"In the proof of {proof.statement}, line {line.number}: {error}") from None
    return cited


def _named(references: Iterable[NumberedLine | str], known: dict[str, Claim]) -> list[Claim]:
    """The claims that are named by their ids. A whole statement stands for what its source asserts."""
    return [claim for name in references if isinstance(name, str) for claim in asserted(select(name, known))]


class Referee:
    """What judges proofs, and keeps each verdict for the next. The `deriver` knows what an id means."""

    def __init__(self, deriver: Deriver, seed: int = 0) -> None:
        self._deriver, self._seed = deriver, seed
        self._ran: dict[Claim, Judgement] = {}
        self._results: dict[Claim, Judgement] = {}

    def check(self, proof: NumberedProof) -> CheckedProof:
        self._screen([each.claim for line in proof.lines for each in line.with_repairs()])
        done: dict[NumberedLine, CheckedLine] = {}
        for line in proof.lines:
            done[line] = self._check(line, done, known_with(proof.claims))
        return CheckedProof(proof, tuple(done.values()))

    # Whether a line follows

    def _check(self, line: NumberedLine, done: dict[NumberedLine, CheckedLine], known: dict[str, Claim]) -> CheckedLine:
        earlier = [done[each] for each in line.cites if isinstance(each, NumberedLine)]
        names = {each.line.claim: f"line {each.line.number}" for each in earlier}
        mended = {each.line.claim: each.mended and each.mended.line.claim for each in earlier}
        for claim in _named(line.cites, known):
            names[claim], mended[claim] = claim.id, self._mended(claim, known)
        false = [claim for claim, form in mended.items() if form is not claim]
        usable = [form for form in mended.values() if form]
        # A cited assumption speaks of all weights and samples, so the step is more than arithmetic.
        may_deny = not line.is_implied and not any(isinstance(premise, Assumption) for premise in line.premises)
        step = self._step(line.claim, usable, may_deny and None not in mended.values())
        helps = [
            *(done[each].line.claim for each in line.uses if isinstance(each, NumberedLine)),
            *_named(line.uses, known),
        ]
        result = self._truth(line.claim, step, helps)

        def said(claims: Iterable[Claim]) -> str:
            return listed(names[claim] for claim in claims)

        needed = list(mended)
        if result.verdict is Verdict.REFUTED:
            follows, status, reason = self._of_a_false_line(line.claim, needed, said(needed), said(false))
        elif step and (step.used or None not in mended.values()):
            needed = [claim for claim, form in mended.items() if form in step.used]
            repaired = [claim for claim in needed if claim in false]
            reason = f"It follows from {said(needed)}" if needed else "It follows from its premises and the definitions"
            reason += f", with the repair of {said(repaired)}." if repaired else "."
            is_true = result.verdict in (Verdict.PROVED, Verdict.HELD)
            follows, status = Follows.YES, Status.SOUND if is_true else Status.OPEN
        elif lost := [claim for claim in false if mended[claim] is None and not line.is_implied]:
            follows, status = Follows.NO, Status.UNSUPPORTED
            reason = f"It rests on what is false and has no repair: {said(lost)}."
        elif step.values:
            follows, status = Follows.NO, Status.UNSUPPORTED
            mends = f", with the repair of {said(false)}," if false else ""
            reason = f"It does not follow from {said(needed)}, which{mends} would allow {step.values}."
        else:
            source = "the lines above" if line.is_implied else said(needed) or "its premises alone"
            follows, status, reason = Follows.UNKNOWN, Status.OPEN, f"It was not found to follow from {source}."
        rests_on = tuple(each.line.number for each in earlier if each.line.claim in needed)
        checked = CheckedLine(line, result, follows, status, reason, rests_on)
        is_sound = status is Status.SOUND
        return (
            replace(checked, repair=self._check(line.repair, done, known)) if line.repair and not is_sound else checked
        )

    def _of_a_false_line(self, claim: Claim, cited: list[Claim], said: str, false: str) -> tuple[Follows, Status, str]:
        if all(map(self._is_proved, cited)):
            return Follows.NO, Status.FALSE, f"What it cites is true: {said}." if cited else ""
        step = entailment(self._deriver, claim, cited, may_deny=False)
        if step and not is_absurd(self._deriver, claim, cited):
            cause = f"It inherits the fault of {false}." if false else f"It follows from {said}, so the fault is there."
            return Follows.YES, Status.INHERITED, cause
        return Follows.UNKNOWN, Status.FALSE, f"It was not found to follow from {said}."

    def _step(self, claim: Claim, cited: list[Claim], may_deny: bool) -> Entailment:
        """Whether a line follows. That is not asked of one that is known to be false."""
        if claim.kind is Kind.REAL and self._truth(claim).verdict is Verdict.PROVED and not cited:
            return Entailment(is_routine=True)
        first = self._truth(claim) if claim.kind is Kind.REAL else self._ran[claim]
        return Entailment() if first.verdict is Verdict.REFUTED else entailment(self._deriver, claim, cited, may_deny)

    def _mended(self, claim: Claim, known: dict[str, Claim]) -> Claim | None:
        """A cited claim or, if it is false, its repair."""
        if self._is_proved(claim) or self._truth(claim).verdict is not Verdict.REFUTED:
            return claim
        return self._mended(known[claim.repair], known) if claim.repair in known else None

    # Whether a line is true

    def _is_proved(self, claim: Claim) -> bool:
        is_known_to_be = claim.is_built_in and claim.is_in_its_paper and not claim.is_erratum
        return is_known_to_be or self._truth(claim).verdict is Verdict.PROVED

    def _truth(self, claim: Claim, step: Entailment | None = None, helps: Sequence[Claim] = ()) -> Judgement:
        if claim not in self._results:
            is_real = claim.kind is Kind.REAL
            self._results[claim] = prove.judge(claim) if is_real else self._about_descent(claim, step, helps)
        return self._results[claim]

    def _about_descent(self, claim: Claim, step: Entailment | None, helps: Sequence[Claim]) -> Judgement:
        self._screen([claim])
        if (ran := self._ran[claim]).verdict is Verdict.REFUTED:
            return ran
        derived = self._derived(claim, step, helps)
        if derived.proof is None:
            ran = merge([self._runs([claim]).values(), search_briefly([claim], seed=self._seed)])[0]
        elif not ran.points and (point := point_meeting(claim)):
            ran = Judgement(claim, Verdict.HELD, f"Its premises are met at {point}.", points=1)
        return joined(ran, derived)

    def _derived(self, claim: Claim, step: Entailment | None, helps: Sequence[Claim]) -> Judgement:
        """The first derivation there is: the one that is written, that from its citations, or one from what it uses."""
        if claim.derivation or step is None:
            return self._deriver.judge(claim)
        found: Deduction | None = step.stands_alone or (
            step.deduction if all(map(self._is_proved, step.used)) else None
        )
        if found is None and helps and all(map(self._is_proved, helps)):
            other = entailment(self._deriver, claim, helps, may_deny=False)
            found = other.deduction or other.stands_alone
        if found is None:
            return Judgement(claim, Verdict.UNRESOLVED, "No derivation of it was found.")
        return self._deriver.judge(claim, found)

    def _screen(self, claims: Sequence[Claim]) -> None:
        """Hold the claims lightly against some short runs, which can refute one, or show that its premises are met."""
        new = [claim for claim in dict.fromkeys(claims) if claim.kind is not Kind.REAL and claim not in self._ran]
        for claim in filter(witnesses_of, new):
            self._ran[claim] = merge([on_its_witnesses(claim, self._seed)])[0]
        new = [claim for claim in new if claim not in self._ran]
        results = self._runs([replace(claim, is_screened=True) for claim in new]) if new else {}
        self._ran |= {claim: replace(results[claim.id], claim=claim) for claim in new}

    def _runs(self, claims: Sequence[Claim]) -> dict[str, Judgement]:
        results = {claim.id: [Judgement(claim, Verdict.UNTESTED, "No run reached it.")] for claim in claims}

        def is_waiting(claim: Claim) -> bool:
            found = results[claim.id]
            return sum(bool(each.points) for each in found) < _RUNS and found[-1].verdict is not Verdict.REFUTED

        for scenario in _short_runs(claims):
            setting, steps = _prepared(scenario, self._seed)
            if due := [c for c in claims if is_waiting(c) and not setting.for_claim(c).obstacle(c)]:
                for result in EngineChecker(due, setting, scenario.name, min(steps, _STEPS)).run()[0]:
                    results[result.claim.id].append(result)
        return {name: merge([found])[0] for name, found in results.items()}


def _short_runs(claims: Sequence[Claim]) -> list[Scenario]:
    return scenarios_of(claims)
