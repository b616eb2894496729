"""The options of the commands that run a campaign."""

from pathlib import Path

import click

workers = click.option("--workers", type=int, help="The number of processes on this machine.  [default: one a core]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler instead.")
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The folder to write, and to resume from.  [default: one of this campaign's own, under reports/]",
)
