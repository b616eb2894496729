"""`gdverify constants`: an activation's constants, certified over all real z."""

import json

import click

from verify.cli.prove import UNSETTLED, FormulaCommand, timeout


@click.command(cls=FormulaCommand)
@click.argument("activation")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@timeout
def command(activation: str, as_json: bool, timeout: float) -> int:
    """Certify alpha, slope, beta and kappa of an activation: a name, or a formula in z.

    \b
      gdverify constants "z*tanh(softplus(z))"

    The exit status is 3 if a constant could be neither certified nor ruled out.
    """
    from verify.constants import certify
    from verify.report.tables import constants_record

    found = certify(activation, timeout)
    click.echo(json.dumps(constants_record(found), indent=1) if as_json else str(found))
    return UNSETTLED if any(enclosure.exists is None for enclosure in found.enclosures.values()) else 0
