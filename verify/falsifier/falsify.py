"""`falsify` and `search_briefly`: each claim's trials, run as a campaign and turned into a result."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from numbers import Real
from operator import itemgetter
from os import PathLike
from time import monotonic
from typing import Any

from sympy import Expr

from bounds.activations import Activation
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
from verify.falsifier.findings import verdict
from verify.falsifier.regime import FREE, Regime
from verify.falsifier.shrinking import shrink
from verify.falsifier.survey import Glance, as_trial, glances, longer, look
from verify.falsifier.trial import Finding, attempt, refutes, trials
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
    activation: str | Expr | Activation | None = None,
    loss: str | Expr = "logistic",
    stepsize: Number | None = None,
    weight_decay: Number = 0,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Search for counterexamples to the claims: by default, all of the paper's that are about descent.

    `budget` is the seconds for each claim, 5 unless given. `trials` replaces it, for a result that depends on the
    seed alone. `drop` removes premises by name, and then `tighten` lowers each larger side to that share of its size.
    `activation` holds the search to that one, a name or a formula in z, and `stepsize` to that number or formula.
    `loss` and `weight_decay` are as for `problem`.

    With `out`, work is saved there as it arrives and resumed, and so is the report. Ctrl-C gives a partial report.
    """
    search = Search(claims, budget, trials, tighten, drop, seed, Regime.of(activation, loss, stepsize, weight_decay))
    report = search.run(workers, scheduler, out, progress)
    if out is not None and not report.partial:
        report.save(out)
    return report


def search_briefly(
    claims: Sequence[Claim], *, thorough: bool = False, seed: int = 0, progress: Progress | None = None
) -> list[Result]:
    """A short, repeatable search of claims about descent, whose results are to be merged with those of runs.

    Unless it is `thorough`, it spares the first pass for a paper's claim that has a derivation.
    """
    with Campaign({}) as campaign:
        results = []
        for index, claim in enumerate(claims):
            count = _BRIEF_TRIALS[claim.kind] * (_THOROUGH if thorough else 1)
            show = _share(progress, claim, index, len(claims))
            surveys = thorough or not claim.is_built_in or claim.derivation is None
            results.append(_search(campaign, claim, FREE, seed, count, math.inf, show, surveys))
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
        regime: Regime = FREE,
    ) -> None:
        if budget is not None and trials is not None:
            raise InputError("Give a budget or a number of trials, not both.")
        if budget is not None and (isinstance(budget, bool) or not (isinstance(budget, Real) and 0 < budget < 1e9)):
            raise InputError(f"The budget must be a positive number of seconds, below 1e9, not {budget!r}.")
        self.trials = None if trials is None else whole(trials, "The number of trials", 1, MOST_TRIALS)
        self.budget = None if self.trials else float(budget or BUDGET)
        self.seed = whole(seed, "The seed", 0, 2**128)
        self.claims = altered(about_descent(claims), tighten, drop)
        self.regime = regime
        self.options = {"budget": self.budget, "trials": self.trials, **regime.facts}

    @property
    def identity(self) -> dict[str, Any]:
        # `drop` may reach a claim that it did not in the release. Trials are saved by claim, so that one can join in.
        claims = [claim for claim in self.claims if not lacks_a_new_assumption(claim)] or self.claims
        held = {"formula": fingerprint(phi)} if (phi := self.regime.activation) else {}  # Its name may be another's.
        return {"command": "falsify", "claims": fingerprint(claims), "seed": self.seed, **self.options, **held}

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
                seconds = self.budget or math.inf
                results.append(_search(campaign, claim, self.regime, self.seed, self.trials, seconds, show))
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
    campaign: Campaign,
    claim: Claim,
    regime: Regime,
    seed: int,
    count: int | None,
    seconds: float,
    show: Callable[[float], None],
    surveys: bool = True,
) -> Result:
    """Make the first pass over one claim, search it for `count` trials or for `seconds`, and shrink a counterexample.

    A claim in real variables goes to the prover instead.
    """
    show(0)
    if claim.kind is Kind.REAL:
        return judge(claim)
    try:
        kinds = families(claim, regime)
    except Unsearchable as reason:
        return regime.noted(Result(claim, Verdict.UNTESTED, str(reason)))
    looks = _first_pass(campaign, claim, glances(claim, kinds, seed)) if surveys else []
    climbs: list[Finding] = []
    planned, started = islice(trials(claim, kinds, seed), count), monotonic()
    last = _AFTER_A_FIND if any(map(refutes, looks)) else math.inf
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
            climbs.append(finding)
            show(len(climbs) / count if count else min(1.0, (monotonic() - started) / seconds))
            last = min(last, index + _AFTER_A_FIND) if refutes(finding) else last
            if index == last:
                break
    findings = [*climbs, *looks]
    if last == math.inf:
        return regime.noted(verdict(claim, findings, None))
    # The first find has the simplest structure, as a rule.
    first = next(index for index, finding in enumerate(findings) if refutes(finding))
    trial = next(islice(trials(claim, kinds, seed), first, None)) if first < len(climbs) else None
    (smallest,) = campaign.map(
        partial(shrink, claim, kinds),
        [("smallest", (trial or as_trial(findings[first], regime, seed), findings[first]))],
        stage=f"{claim.id} shrinking",
        check=lambda saved: verdict(claim, findings, saved),
    )
    return regime.noted(verdict(claim, findings, smallest.value))


def _first_pass(campaign: Campaign, claim: Claim, planned: Sequence[Glance]) -> list[Finding]:
    """The findings of the glances and then of the long ones, up to the first that refutes the claim."""

    def made(batch: Sequence[Glance], stage: str) -> Iterator[Finding]:
        tasks = ((str(index), glance) for index, glance in enumerate(batch))
        finished = campaign.map(partial(look, claim), tasks, stage=f"{claim.id} {stage}", check=itemgetter("promise"))
        with closing(finished):
            for _, finding, _ in finished:
                yield finding
                if refutes(finding):
                    return

    looks = list(made(planned, "first pass"))
    return looks if any(map(refutes, looks)) else [*looks, *made(longer(planned, looks), "long runs")]


def _share(progress: Progress | None, claim: Claim, index: int, total: int) -> Callable[[float], None]:
    """A function that shows how far the search of one claim is, as a part of the whole."""
    return lambda done: progress(f"searching {claim.id}", index + done, total) if progress else None
