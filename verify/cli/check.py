"""`gdverify check`: the claims, judged on one problem of the user's."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import options
from verify.cli.claim_options import claim_options
from verify.cli.data_options import DataChoice, data_options
from verify.cli.output import finish, reserve

if TYPE_CHECKING:
    from bounds.claim import Claim


@click.command("check")
@data_options
@options.activation
@click.option("--width", type=int, default=20, help="The number of neurons, m.")
@click.option("--eta", metavar="X", help="η, or accelerated_eta for that of Corollary 4.2. The stepsize is mη.")
@click.option("--stepsize", metavar="X", help="The stepsize η̃ itself, instead of --eta. Either may be a formula: 10/L.")
@options.loss
@options.weight_decay
@options.steps
@options.start
@options.scale
@options.constants
@claim_options
@click.option(
    "--record", metavar="X,...", multiple=True, help="Formulas for trajectory.csv and its figure: L,r,margin."
)
@click.option("--every", metavar="K|P%", default="1", help="Record each Kth step, or one as t grows by P%.")
@options.spot_check
@options.engine
@options.seed
@options.device
@options.out("check")
def command(
    data: DataChoice,
    claims: list["Claim"],
    steps: int,
    constants: Any,
    record: tuple[str, ...],
    every: str,
    spot_check: bool,
    engine: str,
    seed: int,
    device: str,
    out: Path,
    **network: Any,
) -> int:
    """Judge the claims on one problem of your own."""
    from simulations.problem import problem
    from verify.jobs.check import check
    from verify.report.terminal import progress

    out = reserve(out)
    posed = problem(data.load(seed), seed=seed, **network)
    with progress() as show:
        report = check(
            posed,
            steps,
            claims,
            constants=constants,
            engine=engine,
            device=device,
            record=options.listed(record),
            every=every,
            spot_check=spot_check,
            progress=show,
        )
    status = finish(report, out)
    if report.trajectory is not None:
        click.echo(f"{len(report.trajectory):,} steps are in trajectory.csv and trajectory.png beside it.")
    return status
