"""The evidence on one claim in one run, and the rules that make a verdict of it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bounds.arithmetic import Mask, Missing
from bounds.claim import Claim, Kind, Provenance
from bounds.vocabulary import L
from simulations.dataset import Floats
from verify.certificates.runs import run_violation
from verify.checker.assessment import Assessment
from verify.checker.closeness import NearestMiss, Tightness, decimal, ratios, sides
from verify.checker.escalation import SUSPECT_BUDGET, UNDECIDED_BUDGET, Escalation, Point
from verify.checker.exact import Outcome
from verify.results import Result, Verdict, Violation
from verify.setting import Setting

_SUSPECTS_KEPT = 8
_UNDEFINED = "a side is undefined"
_TIED = "the sides of a strict inequality cannot be told apart. If they may be equal, state it with ≤"


class Tally:
    def __init__(self, claim: Claim, setting: Setting, scenario: str) -> None:
        self.claim, self.setting, self.scenario = claim, setting, scenario
        self.obstacle = setting.obstacle(claim)
        """Why the claim cannot be tested here at all."""
        self.is_own = claim.provenance is Provenance.USER
        """Nobody has searched such a claim for counterexamples, so it is worth a closer look than the paper's."""
        self.points = self.borderline = self.suspected = 0
        self.decided = np.zeros(len(claim.conclusions), dtype=bool)
        """For each conclusion, whether it was seen to hold at some step and sample that met the premises."""
        self.tightness, self.miss = Tightness(claim), NearestMiss(claim)
        self.suspects: dict[int, Point] = {}
        self.samples: dict[tuple[str, int], Point] = {}
        """Some of the points that were too close to call: the first of each kind, or of each in each octave of t."""
        self.flaw: tuple[Point, str] | None = None
        """A point that refutes nothing and yet forbids a pass, and why."""
        self.remarks: tuple[str, ...] = ()

    def measure(self, assessment: Assessment, among: Mask | bool = True) -> None:
        if (met := assessment.met.yes & among).any():
            self.tightness.add(assessment, met)
        elif not self.points:
            self.miss.add(assessment)

    def count_clear(self, steps: int) -> None:
        """Steps at which the premises and every conclusion surely held."""
        self.points += steps
        self.decided |= steps > 0

    def count(self, assessment: Assessment, weights: Callable[[int], Floats | None], among: Mask | bool = True) -> None:
        """Count single steps, keeping some of the doubtful ones. `weights` gives the iterate at a row."""
        possible, met = ~assessment.met.no & among, assessment.met.yes & among
        if not possible.any():
            return
        holds = assessment.holds
        self.points += int(met.sum())
        self.borderline += int((met & holds.unknown).sum())
        self.decided |= [(met[:, None] & link.yes).any() for link in assessment.links]
        # Without a problem to replay, a premise that is in doubt can never be settled.
        suspects = np.flatnonzero((possible if self.setting.problem else met) & holds.no)
        self.suspected += len(suspects)
        for row in suspects[: _SUSPECTS_KEPT - len(self.suspects)]:
            self.suspects[int(assessment.steps[row])] = self._point(assessment, row, weights)
        finite, close = assessment.finite, met & holds.unknown
        if not self.flaw and (close & ~finite).any() and (undefined := close & assessment.undefined).any():
            self.flaw = self._point(assessment, int(undefined.argmax()), weights), _UNDEFINED
        kinds = {
            "tied": close & finite & assessment.tied,
            "close": close & finite & ~assessment.tied,
            "not finite": close & ~finite,
            "edge": possible & ~met & ~holds.no,
        }
        for kind, mask in kinds.items():
            rows = np.flatnonzero(mask)
            octaves, firsts = np.unique(np.frexp(assessment.steps[rows])[1] * self.is_own, return_index=True)
            for octave, row in zip(octaves.tolist(), rows[firsts].tolist(), strict=True):
                if (kind, octave) not in self.samples:
                    self.samples[kind, octave] = self._point(assessment, row, weights)

    def _point(self, assessment: Assessment, row: int, weights: Callable[[int], Floats | None]) -> Point:
        count, log_risk = len(assessment.steps), 0.0
        worst = max(range(len(assessment.links)), key=lambda i: assessment.links[i].at_each(count).no[row].item())
        small, large = sides(assessment.scope, self.claim.conclusions[worst], count)
        fails = np.broadcast_to(assessment.links[worst].no, small.shape)[row]
        sample = np.lexsort((ratios(small[row], large[row]), fails))[-1]
        with suppress(Missing):
            log_risk = float(assessment.scope.value(L).k[row, 0]) * np.log(2)
        lhs, rhs = decimal(small[row, sample], 12), decimal(large[row, sample], 12)
        return Point(int(assessment.steps[row]), weights(row), log_risk, lhs, rhs, bool(assessment.met.yes[row]))

    def settle_samples(self, escalation: Escalation, budget: float) -> float:
        """Escalate the sample of borderline points, and return what that cost."""
        spent = 0.0
        for (kind, _), point in self.samples.items():
            if point.w is None:
                continue
            allowed = UNDECIDED_BUDGET if kind == "tied" and not self.flaw else budget
            decision, _, _ = escalation.decide(self.claim, point, allowed - spent)
            spent += decision.cost
            if decision.outcome is Outcome.UNDEFINED:
                self.flaw = self.flaw or (point, _UNDEFINED)
            elif decision.outcome is Outcome.REFUTED:
                self.suspected += 1
                self.suspects[point.step] = point
            elif decision.outcome in (Outcome.HOLDS, Outcome.UNMET):
                self.borderline -= point.counted
                self._cleared(point, decision.outcome)
            elif kind == "tied":
                self.flaw = self.flaw or (point, _TIED)
        return spent

    def _cleared(self, point: Point, outcome: Outcome) -> None:
        self.points += (outcome is Outcome.HOLDS) - point.counted
        self.decided |= outcome is Outcome.HOLDS

    def result(self, escalation: Escalation, not_descent: str) -> Result:
        """`not_descent` says how the run failed its audit, if it did."""
        verdict, detail, violations, remarks = self._verdict(escalation, not_descent)
        assumed = () if self.obstacle else self.setting.assumed_by(self.claim)
        if verdict is Verdict.HELD and assumed:
            remarks = (*remarks, f"It rests on constants that are assumed, not proved: {', '.join(assumed)}.")
        tested = verdict is not Verdict.UNTESTED and self.tightness.ratio is not None
        return Result(
            self.claim,
            verdict,
            " ".join((detail, *remarks)),
            points=self.points,
            borderline=self.borderline,
            tightness=self.tightness.ratio if tested else None,
            witness=f"{self.scenario}, step {self.tightness.step:,}" if tested else "",
            assumed=assumed,
            violations=violations,
            trace=self.tightness.trace(self.scenario) if tested else None,
            remarks=remarks,
        )

    def _verdict(
        self, escalation: Escalation, not_descent: str
    ) -> tuple[Verdict, str, tuple[Violation, ...], tuple[str, ...]]:
        if self.obstacle:
            self.points = self.borderline = 0
            return Verdict.UNTESTED, self.obstacle, (), ()
        violation, why = self._pursue(escalation)
        if violation and violation.certificate:
            return Verdict.REFUTED, why, (violation,), ()
        if not_descent and self.claim.kind is Kind.TRAJECTORY:
            self.points = self.borderline = 0
            return Verdict.UNRESOLVED, f"{not_descent} So this run says nothing about the claim.", (), ()
        if violation:
            return Verdict.UNRESOLVED, why, (violation,), ()
        if self.flaw:
            point, flaw = self.flaw
            where = Violation(self.scenario, point.step, point.lhs, point.rhs)
            return Verdict.UNRESOLVED, f"At step {point.step:,} the premises hold, but {flaw}.", (where,), ()
        if not self.points:
            return Verdict.UNTESTED, str(self.miss), (), ()
        if not self.decided.all():
            self.borderline = self.points
            return Verdict.UNRESOLVED, self._too_close(), (), ()
        return Verdict.HELD, _held(self.points, self.borderline), (), (*self.remarks, why) if why else self.remarks

    def _too_close(self) -> str:
        detail = f"The two sides were too close to tell apart at all {self.points:,} points that met the premises."
        depth = max((point.log_risk for point in self.samples.values()), default=0) / np.log(10)
        advice = f" The risk there is below 1e{int(depth)}, past the precision ceiling. A smaller stepsize avoids that."
        return detail + advice * bool(depth < -300)

    def _pursue(self, escalation: Escalation) -> tuple[Violation | None, str]:
        """Escalate the suspects: a violation, certified or not, or else a remark on how they were cleared."""
        doubt, budget = None, SUSPECT_BUDGET
        for _, point in sorted(self.suspects.items()):
            suspicion = Violation(self.scenario, point.step, point.lhs, point.rhs)
            seen = (
                f"Floats show a violation at step {point.step:,} of {self.scenario} ({point.lhs} against {point.rhs})"
            )
            if assumed := self.setting.assumed_by(self.claim):
                return (
                    suspicion,
                    f"{seen}, but it rests on constants that are assumed, not proved: {', '.join(assumed)}.",
                )
            if point.w is None:
                return suspicion, f"{seen}, but without a two-layer network's weights it cannot be certified."
            decision, restart, steps = escalation.decide(self.claim, point, budget)
            budget -= decision.cost
            if decision.outcome is Outcome.REFUTED:
                certified = run_violation(self.claim, restart, steps, decision, self.scenario)
                detail = f"At step {point.step:,} of {self.scenario}, {decision.lhs} stands against {decision.rhs}."
                return replace(certified, step=point.step), detail
            if decision.outcome in (Outcome.HOLDS, Outcome.UNMET):
                self._cleared(point, decision.outcome)
            else:
                doubt = doubt or (suspicion, f"{seen}. It is neither certified nor cleared: {decision.outcome.value}.")
        if doubt or not self.suspects:
            return doubt or (None, "")
        cleared = (
            f"Floats suspected {self.suspected:,} of the steps of {self.scenario}, but the exact trajectory parts from "
            f"the float one and meets the claim at the {len(self.suspects)} that were replayed."
        )
        return (suspicion if self.suspected > len(self.suspects) else None), cleared


def _held(points: int, borderline: int, runs: int = 1) -> str:
    where = f"{points:,} point{'s' * (points != 1)}" + (f" in {runs} runs" if runs > 1 else "")
    return f"No violation at {where}" + (f", of which {borderline:,} too close to call." if borderline else ".")


def merely_close(result: Result) -> bool:
    """Whether it is unresolved only because its points were too close to call."""
    return result.verdict is Verdict.UNRESOLVED and result.points > 0 and not result.violations


def merge(groups: Iterable[Iterable[Result]]) -> list[Result]:
    """One result for each claim, from its results in several runs."""
    by_claim: dict[str, list[Result]] = {}
    for group in groups:
        for result in group:
            by_claim.setdefault(result.claim.id, []).append(result)
    return [_merged(results) for results in by_claim.values()]


def _merged(results: list[Result]) -> Result:
    def weight(result: Result) -> tuple[int, bool]:
        # A run that was merely too close to call everywhere does not outweigh one that decided.
        order = (Verdict.UNTESTED, None, Verdict.HELD, Verdict.PROVED, Verdict.UNRESOLVED, Verdict.REFUTED)
        return order.index(None if merely_close(result) else result.verdict), "came nearest" in result.detail

    lead = max(results, key=weight)
    if len(results) == 1:
        return lead
    tested = [result for result in results if result.points]
    points, borderline = sum(r.points for r in tested), sum(r.borderline for r in tested)
    measured = [result for result in results if result.tightness is not None] or [lead]
    tightest = max(measured, key=lambda result: result.tightness or 0)
    traced = max(measured, key=lambda result: (result.trace is not None, result.tightness or 0))
    remarks = tuple(dict.fromkeys(remark for result in results for remark in result.remarks))
    return replace(
        lead,
        detail=" ".join((_held(points, borderline, len(tested)), *remarks))
        if lead.verdict is Verdict.HELD
        else lead.detail,
        points=points,
        borderline=borderline,
        tightness=tightest.tightness,
        witness=tightest.witness,
        assumed=tuple(sorted({name for result in results for name in result.assumed})),
        violations=tuple(violation for result in results for violation in result.violations),
        trace=traced.trace,
        remarks=remarks,
    )
