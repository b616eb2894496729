"""`gdverify list`: a line for each claim."""

from pathlib import Path

import click

from verify.cli.claim_options import chosen, claims_file


@click.command("list")
@claims_file
def command(claims_file: Path | None) -> None:
    """List the claims: id, provenance and title."""
    from bounds.catalog import select

    claims = select(chosen((), claims_file))
    width = max(len(claim.id) for claim in claims)
    for claim in claims:
        title = f"{claim.title} (erratum)" if claim.is_erratum else claim.title
        click.echo(f"{claim.id:<{width}}  {claim.provenance:<8}  {title}")
