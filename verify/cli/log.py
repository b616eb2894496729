"""`gdverify log`: the claims, judged on a training log."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from verify.cli import options
from verify.cli.claim_options import claim_options
from verify.cli.output import finish, reserve

if TYPE_CHECKING:
    from bounds.claim import Claim


@click.command("log")
@click.option(
    "--file",
    type=click.Path(path_type=Path),
    required=True,
    help="A table of step, loss and more: CSV or JSON, gzipped or not, trainer_state.json, .npy, .parquet or .xlsx.",
)
@click.option("--stepsize", metavar="X", help="The stepsize η̃, unless the log has a column of it.")
@click.option("--eta", metavar="X", help="η, instead of --stepsize. The stepsize is mη.")
@click.option("--n", type=int, help="The number of samples.")
@click.option("--activation", metavar="NAME|EXPR", help="The activation of a two-layer network.")
@click.option("--width", type=int, help="Its number of neurons, m.")
@click.option("--gamma", metavar="X", help="The margin of its data, or less.")
@click.option("--rho", metavar="X", help="For any other predictor: a bound on ‖∇f‖.")
@click.option("--beta", metavar="X", help="A Lipschitz constant of ∇f.")
@click.option("--kappa", metavar="X", help="A bound on |f − ⟨∇f, w⟩|.")
@click.option("--column", metavar="NAME=COL", multiple=True, help="Where a quantity is, as in L=objective. Repeatable.")
@click.option("--first-step", type=int, default=0, help="The log's number for the start.")
@click.option("--precision", type=click.Choice(["float32", "float64"]), help="The arithmetic of the run.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or position from 1.")
@claim_options
@options.spot_check
@options.out("log")
def command(file: Path, claims: list["Claim"], column: tuple[str, ...], out: Path, **described: Any) -> int:
    """Judge the claims on a training log of your own."""
    from verify.own.logs.check_log import check_log

    if malformed := [pair for pair in column if "=" not in pair]:
        raise click.UsageError(f"--column takes NAME=COL, as in L=objective, not {malformed[0]!r}.")
    out = reserve(out)
    columns = {name.strip(): header.strip() for name, _, header in (pair.partition("=") for pair in column)}
    return finish(check_log(file, claims, columns=columns, **described), out)
