"""`gdverify show`: a claim or a quantity, written out and evaluated."""

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from bounds.errors import InputError
from verify.cli import options
from verify.cli.claim_options import chosen, claims_file, named

if TYPE_CHECKING:
    from sympy import Basic

    from bounds.claim import Claim


@click.command("show")
@click.argument("name", metavar="ID")
@click.option("--at", "assignments", metavar="NAME=VALUE", multiple=True, help="Evaluate at this value. Repeatable.")
@click.option("--activation", metavar="NAME", help="Take alpha, slope, beta_tilde and kappa from this activation.")
@options.constants
@click.option("--digits", type=int, default=12, help="The precision of the values.")
@click.option("--latex", is_flag=True, help="Print a LaTeX theorem environment, or a quantity's formula.")
@claims_file
def command(
    name: str,
    assignments: tuple[str, ...],
    activation: str | None,
    constants: str,
    digits: int,
    latex: bool,
    claims_file: Path | None,
) -> None:
    """Show a claim, or a quantity such as tau, threshold_S5 or least_T, and evaluate it.

    A claim goes by its id, or by its place in the paper, such as "Theorem 4.1".
    """
    from bounds.symbols.quantity import Quantity
    from bounds.values import NAMED, stated_constants
    from verify.report import tex
    from verify.report.listing import describe_claim, describe_quantity

    if unnamed := [text for text in assignments if "=" not in text]:
        raise InputError(f"--at takes NAME=VALUE, such as eta=100, not {unnamed[0]!r}.")
    values: dict[str, Any] = {text.split("=")[0].strip(): text.split("=", 1)[1] for text in assignments}
    if activation:
        values["constants"] = stated_constants(activation, constants)
    own = chosen((), claims_file)
    quantities = {**NAMED, **{part.name: part for claim in own for part in claim.parts if isinstance(part, Quantity)}}
    if name in quantities and not any(claim.statement == name for claim in own):
        blocks, wanted = [(tex.definition if latex else describe_quantity)(quantities[name])], [quantities[name]]
    else:
        claims = named((name,), own)
        blocks, wanted = list(map(tex.theorem if latex else describe_claim, claims)), _sides(claims)
    if values:
        blocks.append(indent(_values(wanted, values | {"digits": digits}), "% " if latex else ""))
    click.echo("\n\n".join(blocks))


def _sides(claims: list["Claim"]) -> list["Basic"]:
    sides = (side for claim in claims for conclusion in claim.conclusions for side in conclusion.args)
    return [side for side in dict.fromkeys(sides) if not side.is_Rational]


def _values(expressions: list["Basic"], values: dict[str, Any]) -> str:
    """A line with the value of each expression, then the reason for each that has none.

    A bound can be asked for without the measurement that it bounds, so a side that only a run measures is passed over.
    """
    from bounds.formula import unparse
    from bounds.symbols.quantity import parts
    from bounds.values import NAMED, evaluate, lacking

    lines, problems = [], []
    for expr in expressions:
        only_elsewhere = {str(part) for part in {*parts(*expressions)} - {*parts(expr)} if part.is_Symbol} - {*NAMED}
        given = {name: value for name, value in values.items() if name not in only_elsewhere}
        try:
            lines.append(f"{unparse(expr)} = {str(evaluate(expr, **given)).removesuffix('.0')}")
        except InputError as error:
            if str(expr) in values or lacking(expr, {}) != [str(expr)] or len(expressions) == 1:
                problems.append(str(error))
    if not lines:
        raise InputError(" ".join(dict.fromkeys(problems)) or "Only a run gives the sides of this claim a value.")
    return "\n".join([*lines, *problems])
