"""`gdverify run`: a paper's claims, judged by proof, on its scenarios and by search."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from verify.cli import options
from verify.cli.claim_options import claim_options, declared
from verify.cli.output import finish, reserve

if TYPE_CHECKING:
    from bounds.claim import Claim


@click.command("run")
@partial(claim_options, errata=True)
@click.option("--thorough", is_flag=True, help="Add the longest runs, and search ten times as long.")
@options.seed
@options.device
@options.out("run")
def command(claims: list["Claim"], thorough: bool, seed: int, device: str, out: Path) -> int:
    """Judge a paper's claims: by proof, on its scenarios, and by search."""
    from verify.jobs.run import run
    from verify.report.terminal import progress

    out = reserve(out)
    with progress() as show:
        report = run(claims, lemmas=declared(), thorough=thorough, seed=seed, device=device, progress=show)
    return finish(report, out)
