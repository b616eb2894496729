"""`gdverify sweep`: `check`, on a grid."""

from pathlib import Path
from typing import Any

import click

from verify.cli import campaign_options, options
from verify.cli.claim_options import claim_options
from verify.cli.data_options import DataChoice, data_options
from verify.cli.options import whole_numbers
from verify.cli.output import finish, reserve


@click.command("sweep", epilog="Example: gdverify sweep --data xor --eta 0.1,1,10 --width 4,16 --seed 0-4")
@data_options
@options.activation
@click.option("--width", metavar="M,...", multiple=True, default=["20"], help="The widths. A-B is a range.")
@click.option("--eta", metavar="X,...", multiple=True, help="The values of η. The stepsize is mη.")
@click.option("--stepsize", metavar="X,...", multiple=True, help="The stepsizes η̃ themselves, instead of --eta.")
@options.loss
@options.weight_decay
@click.option("--seed", "seeds", metavar="S,...", multiple=True, default=["0"], help="The starts. A-B is a range.")
@options.steps
@options.start
@options.scale
@options.constants
@claim_options
@options.spot_check
@options.engine
@options.device
@campaign_options.workers
@campaign_options.scheduler
@campaign_options.out
def command(
    data: DataChoice,
    width: tuple[str, ...],
    eta: tuple[str, ...],
    stepsize: tuple[str, ...],
    seeds: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    **shared: Any,
) -> int:
    """Judge the claims on a grid of stepsizes, widths and seeds, with a row for each run."""
    from verify.campaign.fingerprint import default_folder
    from verify.jobs.sweep import Grid, run_grid
    from verify.report.terminal import progress

    grid = Grid.of(
        data.load(),
        eta=options.listed(eta) or None,
        stepsize=options.listed(stepsize) or None,
        width=whole_numbers(options.listed(width), "--width"),
        seed=whole_numbers(options.listed(seeds), "--seed"),
        **shared,
    )
    out = reserve(out or default_folder(grid.identity), resumes=True)
    with progress() as show:
        report = run_grid(grid, out, workers, scheduler, show)
    status = finish(report, out)
    click.echo(f"{len(report.rows):,} of {len(grid):,} runs, each with a row in sweep.csv beside it.")
    if report.partial:
        click.echo("Run the same command again to resume.")
    return status
