"""One verdict on a claim, from its results in several runs."""

from collections.abc import Iterable
from dataclasses import replace

from bounds.text import counted, listed
from verify.results.result import Judgement, Topic, Verdict
from verify.results.run_summary import best_trace

OVERFLOWED = "A run overflowed."


def merely_close(result: Judgement) -> bool:
    """Whether a result is unresolved only because its points were too close to call."""
    return (
        result.verdict is Verdict.UNRESOLVED
        and result.points > 0
        and not (result.violations or result.topic == "unjudged")
    )


def merge(groups: Iterable[Iterable[Judgement]]) -> list[Judgement]:
    """One result for each claim, from its results in several runs."""
    by_claim: dict[str, list[Judgement]] = {}
    for group in groups:
        for result in group:
            by_claim.setdefault(result.claim.id, []).append(result)
    return [_merged(results) for results in by_claim.values()]


def _merged(results: list[Judgement]) -> Judgement:
    def weight(result: Judgement) -> tuple[int, bool]:
        # A run that was merely too close to call everywhere does not outweigh one that decided.
        # Of two runs that tested nothing, the one that says how near it came is the more telling.
        order = (Verdict.UNTESTED, None, Verdict.HELD, Verdict.PROVED, Verdict.UNRESOLVED, Verdict.REFUTED)
        return order.index(None if merely_close(result) else result.verdict), result.topic == "nearest miss"

    lead = max(results, key=weight)
    if lead.verdict is Verdict.REFUTED:  # The detail must be that of the counterexample that is quoted: the last.
        lead = max(reversed(results), key=weight)
    if len(results) == 1:
        return lead
    tested = [result for result in results if result.points]
    points, borderline = sum(r.points for r in tested), sum(r.borderline for r in tested)
    judged, steps = sum(r.judged for r in tested), sum(r.steps for r in tested)
    measured = [result for result in results if result.tightness is not None] or [lead]
    tightest = max(measured, key=lambda result: result.tightness or 0)
    remarks = tuple(dict.fromkeys(remark for result in results for remark in result.remarks))
    if lead.verdict is Verdict.HELD:
        runs = sum(result.topic == "points" for result in tested)  # The detail of a search is about its effort.
        sentences = [held_at(points, borderline, judged, steps, runs, searches=len(tested) - runs), *remarks]
        topic: Topic = "points"
    else:
        sentences = [lead.detail, *({OVERFLOWED} & set(remarks) - set(lead.remarks))]
        topic = lead.topic if points == lead.points or lead.topic == "unjudged" else ""
    return replace(
        lead,
        detail=" ".join(sentences),
        points=points,
        borderline=borderline,
        tightness=tightest.tightness,
        witness=tightest.witness,
        signed_tightness=max((r.signed_tightness for r in results if r.signed_tightness is not None), default=None),
        assumed=tuple(sorted({name for result in results for name in result.assumed})),
        violations=tuple(violation for result in results for violation in result.violations),
        trace=best_trace(result.trace for result in results),
        remarks=remarks,
        losses=tuple(dict.fromkeys(name for result in results for name in result.losses)),
        topic=topic,
        judged=judged,
        steps=steps,
    )


def cut_short(result: Judgement, missing: str) -> Judgement:
    """The result of work that was not finished. What is `missing` might have refuted a claim, so none is held."""
    if result.verdict is not Verdict.HELD:
        return result
    detail = f"{result.detail} But no result came from {missing}, which may refute it."
    return replace(result, verdict=Verdict.UNRESOLVED, detail=detail, topic="unjudged")


def held_at(points: int, borderline: int, judged: int, steps: int, runs: int = 1, searches: int = 0) -> str:
    """The detail of a claim that held."""
    sources = [counted(runs, "run")] * bool(runs) + [counted(searches, "search", "searches")] * bool(searches)
    where = counted(points, "point") + (f" in {listed(sources)}" if runs > 1 or searches else "")
    close = f", of which {borderline:,} too close to call" if borderline else ""
    spots = f" Spot-checked at {judged:,} of {steps:,} steps." if judged < steps else ""
    return f"No violation at {where}{close}.{spots}"
