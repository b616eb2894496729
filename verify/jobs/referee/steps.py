"""Whether each line of a proof follows from what it cites. With its verdict, that gives its status."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from bounds.catalog import known_with, lemma_named, paper_of
from bounds.claim import Assumption, Claim, Kind, Premise
from bounds.credit import credited
from bounds.errors import InputError
from bounds.proof import NumberedLine, NumberedProof
from bounds.text import listed
from verify.derivations.derive import Deriver
from verify.derivations.entailment import Entailment, entailment, inherited_from, is_an_end_left_out
from verify.jobs.referee.citations import Citations, Cited, named
from verify.jobs.referee.truth import Verdicts
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.result import Judgement, Verdict


class Referee:
    """What judges proofs, and keeps each for the next. `results` are the verdicts that claims have already."""

    def __init__(self, deriver: Deriver, seed: int = 0, results: Iterable[Judgement] = ()) -> None:
        self._deriver, self._verdicts = deriver, Verdicts(deriver, seed, results)
        self._checked: dict[NumberedProof, CheckedProof] = {}
        # This is asked before a deduction that was found can take the place of the written one.
        self._is_derived = cache(lambda claim: deriver.judge(claim).proof is not None)
        self._entailment = cache(partial(entailment, deriver))

    def check(self, proof: NumberedProof) -> CheckedProof:
        if proof not in self._checked:
            forms = [form for line in proof.lines for form in line.with_repairs()]
            cited = [
                claim for line in forms for claim in named(line.cites, known_with(proof.claims)) if claim.is_entered
            ]
            for other in paper_of(cited).numbered_proofs if cited else ():
                if any(claim in cited for claim in other.claims):  # Its lines may be all that proves such a claim.
                    self.check(other)
            for line in (form for form in forms if form.written.witness):
                self._verdicts.witness(line.claim, line.written.witness)
            self._verdicts.screen([line.claim for line in proof.lines])
            lines = self._lines(proof)
            self._checked[proof] = CheckedProof(proof, self._lines(proof) if self._verdicts.run_the_rest() else lines)
        return self._checked[proof]

    def _lines(self, proof: NumberedProof) -> tuple[CheckedLine, ...]:
        done, known = dict[NumberedLine, CheckedLine](), known_with(proof.claims)
        for line in proof.lines:
            done[line] = self._check(line, done, known)
        return tuple(done.values())

    def _check(self, line: NumberedLine, done: dict[NumberedLine, CheckedLine], known: dict[str, Claim]) -> CheckedLine:
        cited = Citations(Cited.line_of(done[each]) for each in line.cites if isinstance(each, NumberedLine))
        cited += (Cited(credited(c, [line.claim]), c, self._mended(c, known)) for c in named(line.cites, known))
        posed = _given(line.claim, line.understood)
        # A cited assumption speaks of all weights and samples, so that step is more than arithmetic.
        may_deny = not (cited.lost or line.is_implied or any(isinstance(each, Assumption) for each in line.premises))
        written = _as_written(line.claim, cited.mended, known)
        if line.written.derivation and written and self._is_derived(line.claim):
            step = written
        elif not (step := self._step(line.claim, posed, cited.mended, may_deny)) and written:
            step = written if self._is_derived(line.claim) else step
        helps = [*(each.claim for each in line.uses if isinstance(each, NumberedLine)), *named(line.uses, known)]
        result = self._verdicts.of(line.claim, Entailment() if line.understood else step, helps)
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

    def _objection(self, line: NumberedLine, posed: Claim, cited: Citations, step: Entailment) -> str:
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
            if added and self._follows_only_if(posed, added, cited.mended):
                needs = listed(premise.label for premise in added)
                return f"It follows only where {needs} holds, which the repair of {each.name} needs."
        return ""

    def _follows_only_if(self, claim: Claim, premises: Sequence[Premise], cited: tuple[Claim, ...]) -> bool:
        """Whether a line follows under further premises, which a counterexample shows not to follow from its own."""
        with suppress(InputError):  # Their symbols may clash with the line's.
            if not self._entailment(_given(claim, premises), cited, False):
                return False
            implied = replace(claim, id=f"{claim.id}-premise", then=[p.condition for p in premises], derivation=None)
            return self._verdicts.of(implied, Entailment()).verdict is Verdict.REFUTED
        return False

    def _of_a_false_line(self, line: NumberedLine, posed: Claim, cited: Citations) -> tuple[Follows, Status, str]:
        printed = tuple(each.claim for each in cited)
        if all(map(self._verdicts.is_proved, printed)):
            return Follows.NO, Status.FALSE, "What it cites is true, so the fault is its own." * bool(cited)
        used = inherited_from(self._deriver, posed, printed)
        if doubted := Citations(
            each for each in cited if each.claim in used and not self._verdicts.is_proved(each.claim)
        ):
            return Follows.YES, Status.INHERITED, f"It inherits the fault of {doubted.false or doubted}."
        return Follows.UNKNOWN, Status.FALSE, f"It was not found to follow from {cited.of(line)}."

    def _step(self, claim: Claim, posed: Claim, cited: tuple[Claim, ...], may_deny: bool) -> Entailment:
        """Whether a line follows. That is not asked of one that is known to be false."""
        if self._verdicts.is_known_false(claim):
            return Entailment()
        if claim.kind is Kind.REAL and not cited:
            return Entailment(is_shown=self._verdicts.is_proved(claim))
        return self._entailment(posed, cited, may_deny)

    def _mended(self, claim: Claim, known: dict[str, Claim]) -> Claim | None:
        """A cited claim or, if it is false, its repair."""
        if self._verdicts.of(claim).verdict is not Verdict.REFUTED:
            return claim
        repair = known.get(claim.repair or "")
        return repair if repair and self._verdicts.of(repair).verdict is not Verdict.REFUTED else None


def _it_follows(line: NumberedLine, cited: Citations, used: Citations) -> str:
    sources = (each.name if each.mended is each.claim else f"the repair of {each.name}" for each in used)
    said = [f"It follows from {listed(sources) if used else 'its premises alone'}"]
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
    for sibling in siblings:
        if any(lemma_named(name, known) for name in sibling.uses):  # No line can cite an auxiliary lemma.
            return Entailment()
        for each in (each for each in named(sibling.uses, known) if each not in siblings):
            if each.statement == claim.statement and each not in cited:
                siblings.append(each)
            else:
                used.add(each)
    return Entailment(used=tuple(used), is_shown=bool(siblings) and used <= set(cited) and bool(used) == bool(cited))
