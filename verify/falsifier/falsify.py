"""`falsify` and `search_briefly`: each claim's trials, run as a campaign and turned into a result."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from numbers import Real
from os import PathLike
from time import monotonic
from typing import Any

from bounds.catalog import Selection, about_descent
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from bounds.formula.numbers import Number, whole
from bounds.paper.revised import lacks_a_new_assumption
from verify.campaign.campaign import Campaign
from verify.campaign.fingerprint import fingerprint
from verify.derivations.opinions import cross_checked
from verify.falsifier.alterations import altered
from verify.falsifier.families import Unsearchable, families
from verify.falsifier.findings import refutes, verdict
from verify.falsifier.shrinking import shrink
from verify.falsifier.trial import Finding, attempt, trials
from verify.prover.prove import judge
from verify.report.folder import prepare
from verify.results.progress import Progress
from verify.results.report import Report
from verify.results.result import Result, Verdict

BUDGET = 5.0
MOST_TRIALS = 10**9

_LEAST_TRIALS = 6  # However short the time: the first cases are so simple that a sharp claim is an equality on them.
_AFTER_A_FIND = 3  # Further trials, in which to find a worse one.
_BRIEF_TRIALS = {Kind.POINTWISE: 10, Kind.TRAJECTORY: 6}
_THOROUGH = 10


def falsify(
    claims: Selection = (),
    *,
    budget: float | None = None,
    trials: int | None = None,
    tighten: Number | None = None,
    drop: str | Iterable[str] = (),
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Search for counterexamples to the claims: by default, all of the paper's that are about descent.

    `budget` is the seconds for each claim, 5 unless given. `trials` replaces it, for a result that depends on the
    seed alone. `drop` removes premises by name, and then `tighten` lowers each larger side to that share of its size.
    With `out`, work is saved there as it arrives and resumed, and so is the report. Ctrl-C gives a partial report.
    """
    search = Search(claims, budget, trials, tighten, drop, seed)
    report = search.run(workers, scheduler, out, progress)
    if out is not None and not report.partial:
        report.save(out)
    return report


def search_briefly(
    claims: Sequence[Claim], *, thorough: bool = False, seed: int = 0, progress: Progress | None = None
) -> list[Result]:
    """A short, repeatable search of claims about descent, whose results are to be merged with those of runs."""
    with Campaign({}) as campaign:
        results = []
        for index, claim in enumerate(claims):
            count = _BRIEF_TRIALS[claim.kind] * (_THOROUGH if thorough else 1)
            show = _share(progress, claim, index, len(claims))
            results.append(_search(campaign, claim, seed, count, math.inf, show))
        return results


class Search:
    """The checked arguments of `falsify`. `identity` is all that its results depend on."""

    def __init__(
        self,
        claims: Selection,
        budget: float | None,
        trials: int | None,
        tighten: Number | None,
        drop: str | Iterable[str],
        seed: int,
    ) -> None:
        if budget is not None and trials is not None:
            raise InputError("Give a budget or a number of trials, not both.")
        if budget is not None and (isinstance(budget, bool) or not (isinstance(budget, Real) and 0 < budget < 1e9)):
            raise InputError(f"The budget must be a positive number of seconds, below 1e9, not {budget!r}.")
        self.trials = None if trials is None else whole(trials, "The number of trials", 1, MOST_TRIALS)
        self.budget = None if self.trials else float(budget or BUDGET)
        self.seed = whole(seed, "The seed", 0, 2**128)
        self.claims = altered(about_descent(claims), tighten, drop)
        self.options = {"budget": self.budget, "trials": self.trials}

    @property
    def identity(self) -> dict[str, Any]:
        # `drop` may reach a claim that it did not in the release. Trials are saved by claim, so that one can join in.
        claims = [claim for claim in self.claims if not lacks_a_new_assumption(claim)] or self.claims
        return {"command": "falsify", "claims": fingerprint(claims), "seed": self.seed, **self.options}

    def run(
        self, workers: int | None, scheduler: str | None, out: str | PathLike[str] | None, progress: Progress | None
    ) -> Report:
        """Search each claim in turn. After Ctrl-C the report is partial, with the remaining claims untested."""
        if out is not None:
            prepare(out)
        results: list[Result] = []
        with (
            Campaign(self.identity, out, workers=workers, scheduler=scheduler) as campaign,
            suppress(KeyboardInterrupt),
        ):
            for index, claim in enumerate(self.claims):
                show = _share(progress, claim, index, len(self.claims))
                results.append(_search(campaign, claim, self.seed, self.trials, self.budget or math.inf, show))
        rest = [Result(c, Verdict.UNTESTED, "The search was interrupted.") for c in self.claims[len(results) :]]
        return Report(
            (*cross_checked(results), *rest),
            command="falsify",
            options=self.options,
            seed=self.seed,
            partial=bool(rest),
            reproduce="",
        )


def _search(
    campaign: Campaign, claim: Claim, seed: int, count: int | None, seconds: float, show: Callable[[float], None]
) -> Result:
    """Search one claim for `count` trials or for `seconds`, and shrink the first counterexample.

    A claim in real variables goes to the prover instead.
    """
    show(0)
    if claim.kind is Kind.REAL:
        return judge(claim)
    try:
        kinds = families(claim)
    except Unsearchable as reason:
        return Result(claim, Verdict.UNTESTED, str(reason))
    findings: list[Finding] = []
    planned, started, last = islice(trials(claim, kinds, seed), count), monotonic(), math.inf
    tasks = ((str(index), trial) for index, trial in enumerate(planned))
    finished = campaign.map(
        partial(attempt, claim),
        tasks,
        stage=claim.id,
        seconds=seconds,
        at_least=_LEAST_TRIALS,
        check=lambda saved: verdict(claim, [saved], None),
    )
    with closing(finished):
        for index, (_, finding, _) in enumerate(finished):
            findings.append(finding)
            show(len(findings) / count if count else min(1.0, (monotonic() - started) / seconds))
            last = min(last, index + _AFTER_A_FIND) if refutes(finding) else last
            if index == last:
                break
    if last == math.inf:
        return verdict(claim, findings, None)
    # The first find has the simplest structure, as a rule.
    first = next(index for index, finding in enumerate(findings) if refutes(finding))
    found = next(islice(trials(claim, kinds, seed), first, None)), findings[first]
    (smallest,) = campaign.map(
        partial(shrink, claim, kinds),
        [("smallest", found)],
        stage=f"{claim.id} shrinking",
        check=lambda saved: verdict(claim, findings, saved),
    )
    return verdict(claim, findings, smallest.value)


def _share(progress: Progress | None, claim: Claim, index: int, total: int) -> Callable[[float], None]:
    """A function that shows how far the search of one claim is, as a part of the whole."""
    return lambda done: progress(f"searching {claim.id}", index + done, total) if progress else None
