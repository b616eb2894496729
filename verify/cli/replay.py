"""`gdverify replay`: a certificate, derived again."""

from pathlib import Path

import click

from bounds.text import printable
from verify.cli.claim_options import chosen, claims_file


@click.command("replay")
@click.argument("certificates", metavar="CERTIFICATE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@claims_file
def command(certificates: tuple[Path, ...], claims_file: Path | None) -> int:
    """Derive certificates again from their own contents."""
    from verify.jobs.replay import replay

    claims, status = chosen((), claims_file), 0
    for certificate in certificates:
        outcome = replay(certificate, claims)
        click.echo(f"{printable(str(certificate))}: {outcome}" if len(certificates) > 1 else str(outcome))
        status = status if outcome.confirmed else 1
    return status
