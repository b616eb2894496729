"""`gdverify falsify`: the search for counterexamples."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import campaign_options, options
from verify.cli.claim_options import claim_options
from verify.cli.output import finish, reserve

if TYPE_CHECKING:
    from bounds.claim import Claim


@click.command("falsify")
@claim_options
@click.option("--budget", type=float, metavar="SECONDS", help="The time for each claim.  [default: 5]")
@click.option(
    "--trials", type=int, metavar="N", help="N trials for each claim in place of a time, for a repeatable run."
)
@click.option("--tighten", metavar="F", help="First lower each larger side by (1 − F) of its size.")
@click.option("--drop", metavar="PREMISE", multiple=True, help="Search without this premise. May be repeated.")
@click.option("--activation", metavar="NAME|EXPR", help="Search with this activation alone.  [default: all that fit]")
@options.loss
@click.option("--stepsize", metavar="X", help="Search with this stepsize alone, a number or a formula such as 10/L.")
@options.weight_decay
@options.seed
@campaign_options.workers
@campaign_options.scheduler
@campaign_options.out
def command(
    claims: list["Claim"],
    budget: float | None,
    trials: int | None,
    tighten: str | None,
    drop: tuple[str, ...],
    seed: int,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    **held: Any,
) -> int:
    """Search for counterexamples, and measure how tight each claim is."""
    from verify.campaign.fingerprint import default_folder
    from verify.falsifier.regime import Regime
    from verify.jobs.falsify import Search
    from verify.report.terminal import progress

    search = Search(claims, budget, trials, tighten, drop, seed, Regime.of(**held))
    out = reserve(out or default_folder(search.identity), resumes=True)
    with progress() as show:
        report = search.run(workers, scheduler, out, show)
    return finish(report, out)
