"""`falsify`: the search for counterexamples, as a campaign."""

import math
from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from os import PathLike
from typing import Any

from sympy import Expr

from bounds.activations import Activation
from bounds.catalog import Selection, about_descent
from bounds.errors import InputError
from bounds.formula.parser import Number, whole
from verify.campaign.campaign import Campaign
from verify.campaign.fingerprint import fingerprint
from verify.derivations.opinions import cross_checked
from verify.falsifier.regime import FREE, Regime
from verify.falsifier.search import MOST_TRIALS, altered, search, share
from verify.jobs.problem import on_its_witnesses
from verify.report.folder import prepare
from verify.report.public import Report
from verify.results.merge import merge
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict

BUDGET = 5.0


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
    regime = Regime.of(activation, loss, stepsize, weight_decay)
    job = Search(claims, budget, trials, tighten, drop, seed, regime)
    report = job.run(workers, scheduler, out, progress)
    if out is not None and not report.partial:
        report.save(out)
    return report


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
        held = {"formula": fingerprint(phi)} if (phi := self.regime.activation) else {}  # Its name may be another's.
        return {"command": "falsify", "claims": fingerprint(self.claims), "seed": self.seed, **self.options, **held}

    def run(
        self, workers: int | None, scheduler: str | None, out: str | PathLike[str] | None, progress: Progress | None
    ) -> Report:
        """Search each claim in turn. After Ctrl-C the report is partial, with the remaining claims untested."""
        if out is not None:
            prepare(out)
        results: list[Judgement] = []
        claims = self.claims
        with (
            Campaign(self.identity, out, claims=claims, workers=workers, scheduler=scheduler) as campaign,
            suppress(KeyboardInterrupt),
        ):
            for index, claim in enumerate(claims):
                show = share(progress, claim, index, len(claims))
                seconds = self.budget or math.inf
                found = search(campaign, claim, self.regime, self.seed, self.trials, seconds, show)
                # An erratum may take a longer run than the search makes.
                is_missed = found.verdict is not Verdict.REFUTED and self.regime == FREE
                results += merge([[found], on_its_witnesses(claim) if is_missed else []])
        rest = [Judgement(c, Verdict.UNTESTED, "The search was interrupted.") for c in claims[len(results) :]]
        return Report(
            (*cross_checked(results), *rest),
            command="falsify",
            options=self.options,
            seed=self.seed,
            partial=bool(rest),
            reproduce="",
        )
