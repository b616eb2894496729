"""`gdverify replay`: a certificate, derived again."""

from pathlib import Path

import click

from verify.cli.claim_options import chosen, claims_file


@click.command("replay")
@click.argument("certificate", type=click.Path(path_type=Path))
@claims_file
def command(certificate: Path, claims_file: Path | None) -> int:
    """Derive a certificate again from its own contents."""
    from verify.jobs.replay import replay

    outcome = replay(certificate, chosen((), claims_file))
    click.echo(str(outcome))
    return 0 if outcome.confirmed else 1
