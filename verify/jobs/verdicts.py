"""From the results of runs to a verdict on every claim that was asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bounds.catalog import paper_of
from bounds.claim import Claim, Kind
from verify.derivations.opinions import cross_checked
from verify.results.progress import Progress
from verify.results.rates import fitted, why_not_minus_one
from verify.results.result import Result, Verdict
from verify.results.run_summary import Fit, RunSummary


def in_order(claims: Sequence[Claim], results: Iterable[Result], runs: Sequence[RunSummary]) -> tuple[Result, ...]:
    """The results in the order of the claims, with a fitted rate beside each verdict on a rate.

    A refutation of a claim that is derived does not pass as one.
    """
    by_id = {result.claim.id: result for result in cross_checked(list(results))}
    return tuple(_with_rate(by_id[claim.id], runs) for claim in claims)


def prove_all(claims: Sequence[Claim], progress: Progress | None = None) -> list[Result]:
    """The verdicts on those of the claims that are in real variables."""
    real, results = [claim for claim in claims if claim.kind is Kind.REAL], []
    for done, claim in enumerate(real):
        from verify.prover.prove import judge  # Most checks have no such claim, and need not load the prover.

        if progress:
            progress(f"proving {claim.id}", done, len(real))
        results.append(judge(claim))
    return results


def _with_rate(result: Result, runs: Sequence[RunSummary]) -> Result:
    """Put the fit with the longest window beside the verdict on a rate."""
    quantity = paper_of([result.claim]).rates.get(result.claim.id) if result.claim.paper else None
    if quantity is None or result.verdict not in (Verdict.HELD, Verdict.PROVED):
        return result
    fits = [(fit, run) for run in runs for fit in run.fits if fit.quantity == quantity and fit.value is not None]
    if not fits:
        return replace(result, detail=f"{result.detail} {fitted(Fit(quantity))}")
    fit, run = max(fits, key=lambda found: found[0].window[1] / max(found[0].window[0], abs(found[0].offset)))
    return replace(result, detail=f"{result.detail} {fitted(fit, run.name)} {why_not_minus_one(fit)}".rstrip())
