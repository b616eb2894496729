"""The verdicts on the lines of proofs, and on the claims that they cite.

A line is judged as a claim is, but the cheapest way comes first. Short runs refute many false lines, the deduction from
its citations proves most true ones, and only the rest are searched and held against every scenario.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from bounds.catalog import paper_of
from bounds.claim import Claim, Kind
from bounds.source import Scenario
from verify.campaign.campaign import Campaign
from verify.checker.loop import EngineChecker
from verify.derivations import real
from verify.derivations.derive import Deriver
from verify.derivations.entailment import Entailment, entailment
from verify.derivations.opinions import joined
from verify.falsifier.search import search
from verify.falsifier.space import FREE
from verify.jobs.falsify import on_its_witnesses, on_witness, witnesses_of
from verify.jobs.premises import point_meeting
from verify.jobs.problem import prepare, scenarios_of
from verify.results.merge import merge
from verify.results.result import Judgement, Verdict

_SHORT_RUN, _TRIALS = 300, 16

_prepared = lru_cache(maxsize=64)(prepare)


class Verdicts:
    """What judges lines and claims, and keeps each verdict. `results` are those that claims have already."""

    def __init__(self, deriver: Deriver, seed: int, results: Iterable[Judgement]) -> None:
        self._deriver, self._seed = deriver, seed
        self._given = {result.claim: result for result in results}
        self._results: dict[Claim, Judgement] = {}
        self._ran: dict[Claim, Judgement] = {}
        self._underived: dict[Claim, tuple[Judgement, Judgement]] = {}
        """The results of the search and of the derivation, for a claim that has yet to meet every scenario."""

    def witness(self, claim: Claim, scenario: Scenario) -> None:
        """Hold a line against the run that is to refute it."""
        self._ran[claim] = seen = on_witness(claim, scenario, self._seed)
        if (given := self._given.get(claim)) and seen.verdict is Verdict.REFUTED:
            self._results[claim] = joined(seen, given)

    def is_known_false(self, claim: Claim) -> bool:
        """Whether it is refuted by what comes before any derivation: the prover, or short runs."""
        self.screen([claim])
        known = self.of(claim) if claim.kind is Kind.REAL else self._results.get(claim) or self._ran.get(claim)
        return known is not None and known.verdict is Verdict.REFUTED

    def run_the_rest(self) -> bool:
        """Hold the lines that nothing has settled against every scenario, all in one pass. Whether there were any."""
        rest = [claim for claim in self._underived if _is_unsettled(self._results[claim])]
        longest = _SHORT_RUN if all(claim.is_built_in for claim in rest) else math.inf
        for result in self._runs(rest, longest, is_enough=lambda _: False):
            searched, derived = self._underived[result.claim]
            self._results[result.claim] = joined(merge([[result, searched]])[0], derived)
        self._underived.clear()
        return bool(rest)

    def is_proved(self, claim: Claim) -> bool:
        return self.of(claim).verdict is Verdict.PROVED

    def of(self, claim: Claim, step: Entailment | None = None, helps: Sequence[Claim] = ()) -> Judgement:
        """The verdict on a line or a cited claim. One that is not settled is asked again if there is a new `step`."""
        known = self._results.get(claim) or self._given.get(claim)
        if known is None and claim.kind is Kind.REAL:
            known = real.judge(claim, self._deriver)
        elif known is None or (_is_unsettled(known) and step is not None):
            known = self._about_descent(claim, known, step, helps)
        self._results[claim] = known
        return known

    def _about_descent(
        self, claim: Claim, known: Judgement | None, step: Entailment | None, helps: Sequence[Claim]
    ) -> Judgement:
        if claim.is_proved:  # Its runs are those of the built-in paper's own report.
            return self._deriver.judge(claim)
        self.screen([claim])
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
            return found.stands_alone or (all(map(self.is_proved, found.used)) and found.deduction)

        if step is None:
            return self._deriver.judge(claim)
        if helps and not deduction(step):
            step = entailment(self._deriver, claim, helps, may_deny=False)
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

    def screen(self, claims: Sequence[Claim]) -> None:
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
