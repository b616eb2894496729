"""The referee of a paper's own proofs: is each line true, and does it follow from what it cites?

A line is judged as a claim is, but the cheapest way comes first. Short runs refute many false lines, the deduction from
its citations proves most true ones, and only the rest are searched and held against every scenario.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bounds.catalog import known_with, paper_of, papers_of, select
from bounds.claim import Assumption, Claim, Kind, Premise
from bounds.errors import InputError
from bounds.proof import NumberedLine, NumberedProof, asserted
from bounds.source import Scenario
from bounds.text import listed
from verify.campaign.campaign import Campaign
from verify.checker.loop import EngineChecker
from verify.derivations.derive import Deriver
from verify.derivations.entailment import Entailment, entailment, inherited_from, is_an_end_left_out
from verify.derivations.opinions import joined
from verify.falsifier.search import search
from verify.falsifier.space import FREE
from verify.jobs.falsify import on_its_witnesses, on_witness, witnesses_of
from verify.jobs.premises import point_meeting
from verify.jobs.problem import prepare, scenarios_of
from verify.prover import prove
from verify.results.merge import merge
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.result import Judgement, Verdict

_SHORT_RUN, _TRIALS = 300, 16

_prepared = lru_cache(maxsize=64)(prepare)


def proofs_of(claims: Sequence[Claim]) -> list[NumberedProof]:
    """The proofs of the statements that are among the claims in full. An unknown or circular citation is refused."""
    chosen = []
    for paper in papers_of(claims):
        whole = [proof for proof in paper.numbered_proofs if all(claim in claims for claim in _required(proof))]
        if whole and not paper.address:  # The tests see to the built-in paper.
            _check_citations(paper.numbered_proofs, known_with(paper))
        chosen += whole
    return chosen


def _required(proof: NumberedProof) -> list[Claim]:
    return [claim for claim in proof.claims if not claim.is_set_aside] or list(proof.claims)


def _check_citations(proofs: Sequence[NumberedProof], known: dict[str, Claim]) -> None:
    order = TopologicalSorter[str]()
    for proof in proofs:
        for line in (form for each in proof.lines for form in each.with_repairs()):
            try:
                if not isinstance(line.written.witness, Scenario | None):
                    raise InputError("its witness must be a verify.Scenario.")
                _named(line.uses, known)
                order.add(proof.statement, *(claim.statement for claim in _named(line.cites, known)))
            except InputError as error:
                raise InputError(f"In the proof of {proof.statement}, line {line.number}: {error}") from None
    entered = {proof.statement for proof in proofs}
    for claim in (claim for claim in known.values() if claim.is_entered and claim.statement not in entered):
        cited = {name.split("/")[0] for name in (*claim.cites, *claim.uses)}
        order.add(claim.statement, *cited - {claim.statement})
    try:
        order.prepare()
    except CycleError as error:
        raise InputError(f"These proofs cite each other in a circle: {', '.join(error.args[1][1:])}.") from None


def _named(references: Iterable[NumberedLine | str], known: dict[str, Claim]) -> list[Claim]:
    """The claims that are named by their ids. A whole statement stands for what its source asserts."""
    return [claim for name in references if isinstance(name, str) for claim in asserted(select(name, known))]


class _Cited(NamedTuple):
    """Something that a line cites. It is `mended` by itself, by its repair if it is false, or by nothing."""

    name: str
    claim: Claim
    mended: Claim | None
    number: int | None = None

    @classmethod
    def line_of(cls, checked: CheckedLine) -> "_Cited":
        line, mended = checked.line, checked.mended
        return cls(f"line {line.number}", line.claim, mended.line.claim if mended else None, line.number)


class _Citations(list[_Cited]):
    """What a line cites. It prints as a list of names."""

    @property
    def false(self) -> "_Citations":
        return _Citations(each for each in self if each.mended is not each.claim)

    @property
    def lost(self) -> "_Citations":
        return _Citations(each for each in self if each.mended is None)

    @property
    def mended(self) -> tuple[Claim, ...]:
        return tuple(each.mended for each in self if each.mended)

    def among(self, used: Sequence[Claim]) -> "_Citations":
        return _Citations(each for each in self if each.mended in used)

    def of(self, line: NumberedLine) -> str:
        return "the lines above" if line.is_implied else str(self) or "its premises alone"

    def __str__(self) -> str:
        return listed(each.name for each in self)


def _it_follows(line: NumberedLine, cited: _Citations, used: _Citations) -> str:
    said = [f"It follows from {used or 'its premises alone'}"]
    said += [f"with the repair of {used.false}"] if used.false else []
    said += [f"if {listed(getattr(p, 'label', p.name) for p in line.understood)} is understood"] * bool(line.understood)
    said += ["and needs nothing that it cites"] if cited and not used else []
    said += [f"and does without the false {cited.lost}"] if cited.lost and not line.is_implied else []
    stands_for = f" It is taken for {line.written.shows}, which has other constants." * bool(line.written.shows)
    return f"{', '.join(said)}.{stands_for}"


def _narrows(line: NumberedLine) -> bool:
    """Whether a line concludes its claim in some cases only. Leaving out an end of a range, as ρ > 0 does, is fair."""
    mended = (claim for claim in line.claim.paper or () if claim.repair == line.claim.id)
    printed = {premise for claim in mended for premise in claim.given}
    return not all(premise in printed or is_an_end_left_out(premise) for premise in line.understood)


def _given(claim: Claim, premises: Sequence[Assumption | Premise]) -> Claim:
    return replace(claim, given=[claim.given, premises], derivation=None) if premises else claim


def _as_written(claim: Claim, cited: Sequence[Claim], known: dict[str, Claim]) -> Entailment:
    """A proved line's written derivation, if that is from what the line cites, and from no other claim."""

    siblings, used = [claim] if claim.derivation else [], set[Claim]()
    for each in (each for sibling in siblings for each in _named(sibling.uses, known) if each not in siblings):
        if each.statement == claim.statement and each not in cited:
            siblings.append(each)
        else:
            used.add(each)
    return Entailment(used=tuple(used), is_shown=bool(siblings) and used <= set(cited) and bool(used) == bool(cited))


class Referee:
    """What judges proofs, and keeps each verdict for the next. `results` are the verdicts that claims have already."""

    def __init__(self, deriver: Deriver, seed: int = 0, results: Iterable[Judgement] = ()) -> None:
        self._deriver, self._seed = deriver, seed
        self._given = {result.claim: result for result in results}
        self._results: dict[Claim, Judgement] = {}
        self._ran: dict[Claim, Judgement] = {}
        self._underived: dict[Claim, tuple[Judgement, Judgement]] = {}
        """The results of the search and of the derivation, for a claim that has yet to meet every scenario."""
        self._checked: dict[NumberedProof, CheckedProof] = {}
        # This is asked before a deduction that was found can take the place of the written one.
        self._is_derived = lru_cache(maxsize=None)(lambda claim: deriver.judge(claim).proof is not None)
        self._entailment = lru_cache(maxsize=None)(lambda *asked: entailment(deriver, *asked))

    def check(self, proof: NumberedProof) -> CheckedProof:
        if proof not in self._checked:
            self._checked[proof] = self._check_anew(proof)
        return self._checked[proof]

    def _check_anew(self, proof: NumberedProof) -> CheckedProof:
        for line in (form for each in proof.lines for form in each.with_repairs() if form.written.witness):
            self._ran[line.claim] = seen = on_witness(line.claim, line.written.witness, self._seed)
            if (given := self._given.get(line.claim)) and seen.verdict is Verdict.REFUTED:
                self._results[line.claim] = joined(seen, given)
        self._screen([line.claim for line in proof.lines])
        checked = self._lines(proof)
        # The scenarios may be long, so all the lines that nothing has settled share one pass over them.
        results = (form.result for line in checked for form in line.with_repairs())
        unsettled = [r.claim for r in results if _is_unsettled(r) and r.claim in self._underived]
        longest = _SHORT_RUN if proof.claims[0].is_built_in else math.inf
        for result in self._runs(list(dict.fromkeys(unsettled)), longest, is_enough=lambda _: False):
            searched, derived = self._underived.pop(result.claim)
            self._results[result.claim] = joined(merge([[result, searched]])[0], derived)
        return CheckedProof(proof, self._lines(proof) if unsettled else checked)

    def _lines(self, proof: NumberedProof) -> tuple[CheckedLine, ...]:
        done, known = dict[NumberedLine, CheckedLine](), known_with(proof.claims)
        for line in proof.lines:
            done[line] = self._check(line, done, known)
        return tuple(done.values())

    # Whether a line follows

    def _check(self, line: NumberedLine, done: dict[NumberedLine, CheckedLine], known: dict[str, Claim]) -> CheckedLine:
        cited = _Citations(_Cited.line_of(done[each]) for each in line.cites if isinstance(each, NumberedLine))
        cited += (_Cited(claim.id, claim, self._mended(claim, known)) for claim in _named(line.cites, known))
        posed = _given(line.claim, line.understood)
        # A cited assumption speaks of all weights and samples, so that step is more than arithmetic.
        may_deny = not (cited.lost or line.is_implied or any(isinstance(each, Assumption) for each in line.premises))
        written = _as_written(line.claim, cited.mended, known)
        if line.written.derivation and written and self._is_derived(line.claim):
            step = written
        elif not (step := self._step(line.claim, posed, cited.mended, may_deny)) and written:
            step = written if self._is_derived(line.claim) else step
        helps = [*(each.claim for each in line.uses if isinstance(each, NumberedLine)), *_named(line.uses, known)]
        result = self._truth(line.claim, Entailment() if line.understood else step, helps)
        if result.verdict is Verdict.REFUTED:
            follows, status, reason = self._of_a_false_line(line, posed, cited)
        elif step and (step.used or not cited.lost):
            is_sound = result.verdict in (Verdict.PROVED, Verdict.HELD) and not _narrows(line)
            follows, status = Follows.YES, Status.SOUND if is_sound else Status.OPEN
            reason, cited = _it_follows(line, cited, used := cited.among(step.used)), used
        elif reason := self._objection(line, posed, cited, step):
            follows, status = Follows.NO, Status.UNSUPPORTED
        else:
            follows, status, reason = Follows.UNKNOWN, Status.OPEN, f"It was not found to follow from {cited.of(line)}."
        checked = CheckedLine(line, result, follows, status, reason, tuple(e.number for e in cited if e.number))
        if line.repair and checked.is_faulty:
            return replace(checked, repair=self._check(line.repair, done, known))
        return checked

    def _objection(self, line: NumberedLine, posed: Claim, cited: "_Citations", step: Entailment) -> str:
        """Why a line that was not found false is not given by its stated reason, if that is certain."""
        if cited.lost and not line.is_implied:
            return f"It rests on what is false and has no repair: {cited.lost}."
        if step.values:
            mends = f", even with the repair of {cited.false}" if cited.false else ""
            return f"It does not follow from {cited}{mends}. All that it cites holds, and it fails, if {step.values}."
        for each in cited.false:
            # The variables of a line in real variables are not those of a line about descent.
            is_alike = (each.claim.kind is Kind.REAL) == (posed.kind is Kind.REAL)
            needed = each.mended.premises if each.number and each.mended and is_alike else ()
            added = [premise for premise in needed if premise not in posed.given]
            if added and self._entailment(_given(posed, added), cited.mended, False) and self._may_fail(posed, added):
                needs = listed(premise.label for premise in added)
                return f"It follows only where {needs} holds, which the repair of {each.name} needs."
        return ""

    def _may_fail(self, claim: Claim, premises: Sequence[Premise]) -> bool:
        """Whether a counterexample shows that these premises do not follow from the claim's."""
        with suppress(InputError):
            implied = replace(claim, id=f"{claim.id}-premise", then=[p.condition for p in premises], derivation=None)
            return self._truth(implied, Entailment()).verdict is Verdict.REFUTED
        return False

    def _of_a_false_line(self, line: NumberedLine, posed: Claim, cited: "_Citations") -> tuple[Follows, Status, str]:
        printed = tuple(each.claim for each in cited)
        if all(map(self._is_proved, printed)):
            return Follows.NO, Status.FALSE, "What it cites is true, so the fault is its own." * bool(cited)
        used = inherited_from(self._deriver, posed, printed)
        if doubted := _Citations(each for each in cited if each.claim in used and not self._is_proved(each.claim)):
            return Follows.YES, Status.INHERITED, f"It inherits the fault of {doubted.false or doubted}."
        return Follows.UNKNOWN, Status.FALSE, f"It was not found to follow from {cited.of(line)}."

    def _step(self, claim: Claim, posed: Claim, cited: tuple[Claim, ...], may_deny: bool) -> Entailment:
        """Whether a line follows. That is not asked of one that is known to be false."""
        self._screen([claim])
        known = self._truth(claim) if claim.kind is Kind.REAL else self._results.get(claim) or self._ran.get(claim)
        if known and known.verdict is Verdict.REFUTED:
            return Entailment()
        if claim.kind is Kind.REAL and not cited:
            return Entailment(is_shown=self._is_proved(claim))
        return self._entailment(posed, cited, may_deny)

    def _mended(self, claim: Claim, known: dict[str, Claim]) -> Claim | None:
        """A cited claim or, if it is false, its repair."""
        for proof in paper_of([claim]).numbered_proofs if claim.is_entered else ():
            if claim in proof.claims:  # Its lines may be all that proves it.
                self.check(proof)
        if self._truth(claim).verdict is not Verdict.REFUTED:
            return claim
        repair = known.get(claim.repair or "")
        return repair if repair and self._truth(repair).verdict is not Verdict.REFUTED else None

    # Whether a line is true

    def _is_proved(self, claim: Claim) -> bool:
        return self._truth(claim).verdict is Verdict.PROVED

    def _truth(self, claim: Claim, step: Entailment | None = None, helps: Sequence[Claim] = ()) -> Judgement:
        """The verdict on a line or a cited claim. One that is not settled is asked again if there is a new `step`."""
        known = self._results.get(claim) or self._given.get(claim)
        if known is None and claim.kind is Kind.REAL:
            known = prove.judge(claim)
        elif known is None or (_is_unsettled(known) and step is not None):
            known = self._about_descent(claim, known, step, helps)
        self._results[claim] = known
        return known

    def _about_descent(
        self, claim: Claim, known: Judgement | None, step: Entailment | None, helps: Sequence[Claim]
    ) -> Judgement:
        if claim.is_proved:  # Its runs are those of the built-in paper's own report.
            return self._deriver.judge(claim)
        self._screen([claim])
        if (ran := known or self._ran[claim]).verdict is Verdict.REFUTED:
            return ran
        derived = self._derived(claim, step, helps)
        if derived.proof is None and known:
            return known
        if derived.proof is None:
            self._underived[claim] = self._searched(claim), derived
            return joined(*self._underived[claim])
        if not ran.points and (point := point_meeting(claim)):
            ran = Judgement(claim, Verdict.HELD, f"Its premises are met at {point}.", points=1)
        return joined(ran, derived)

    def _derived(self, claim: Claim, step: Entailment | None, helps: Sequence[Claim]) -> Judgement:
        """The first derivation there is: that from its citations, one from what it uses, or the one that is written."""

        def deduction(found: Entailment) -> object:
            return found.stands_alone or (all(map(self._is_proved, found.used)) and found.deduction)

        if step is None:
            return self._deriver.judge(claim)
        if helps and not deduction(step):
            step = self._entailment(claim, tuple(helps), False)
        if deduction(step):
            return self._deriver.judge(claim, step.stands_alone or step.deduction)
        if claim.derivation:
            return self._deriver.judge(claim)
        return Judgement(claim, Verdict.UNRESOLVED, "No derivation of it was found.")

    def _searched(self, claim: Claim) -> Judgement:
        """Some trials and, if they find nothing, the first pass, which costs more."""
        with Campaign({}, workers=1) as campaign:
            found = search(campaign, claim, FREE, self._seed, _TRIALS, math.inf, lambda _: None, with_first_pass=False)
            if found.verdict is not Verdict.REFUTED:
                found = search(campaign, claim, FREE, self._seed, _TRIALS, math.inf, lambda _: None)
        return found

    def _screen(self, claims: Sequence[Claim]) -> None:
        """Hold claims lightly against short runs, until one refutes each or meets its premises."""
        new = [c for c in dict.fromkeys(claims) if not (c.kind is Kind.REAL or c.is_proved or c in self._ran)]
        self._ran |= {claim: self._given[claim] for claim in new if claim in self._given}
        for claim in (claim for claim in new if claim not in self._ran and witnesses_of(claim)):
            self._ran[claim] = merge([on_its_witnesses(claim, self._seed)])[0]
        due = [claim for claim in new if claim not in self._ran]
        light = [replace(claim, is_screened=True) for claim in due]
        results = self._runs(light, _SHORT_RUN, is_enough=lambda result: result.points > 0)
        self._ran |= {claim: replace(result, claim=claim) for claim, result in zip(due, results, strict=True)}

    def _runs(self, claims: Sequence[Claim], longest: float, is_enough: Callable[[Judgement], bool]) -> list[Judgement]:
        """Each claim's result on the first steps of its statement's witnesses, and of its paper's scenarios."""
        results = {claim.id: [Judgement(claim, Verdict.UNTESTED, "No run reached it.")] for claim in claims}
        statements = {claim.statement for claim in claims}
        witnesses = [run for c in paper_of(claims) if c.statement in statements for run in witnesses_of(c)]
        for scenario in [*witnesses, *reversed(scenarios_of(claims))]:
            standing = (result for result in merge(results.values()) if result.verdict is not Verdict.REFUTED)
            if not (due := [result.claim for result in standing if scenario in witnesses or not is_enough(result)]):
                break
            setting, steps = _prepared(scenario, self._seed)
            if due := [claim for claim in due if not setting.for_claim(claim).obstacle(claim)]:
                for result in EngineChecker(due, setting, scenario.name, int(min(steps, longest))).run()[0]:
                    results[result.claim.id].append(result)
        return merge(results.values())


def _is_unsettled(result: Judgement) -> bool:
    """Whether more runs could tell more: it is about descent, and has neither a derivation nor a counterexample."""
    return result.claim.kind is not Kind.REAL and result.proof is None and result.verdict is not Verdict.REFUTED
