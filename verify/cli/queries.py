"""The commands that print their answer: `list`, `show`, `prove`, `constants` and `replay`."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from bounds.errors import InputError
from bounds.text import printable
from verify.cli import options

if TYPE_CHECKING:
    from sympy import Basic

    from bounds.claim import Claim
    from verify.results.report import ReportData

_UNSETTLED = 3

_timeout = click.option("--timeout", type=float, default=30.0, help="The limit, in seconds of processor time.")


@click.command("list")
@options.claims_file
def list_claims(claims_file: Path | None) -> None:
    """List the claims: id, provenance and title."""
    from bounds.catalog import select

    claims = select(options.claims_in(claims_file))
    width = max(len(claim.id) for claim in claims)
    for claim in claims:
        title = f"{claim.title} (erratum)" if claim.is_erratum else claim.title
        click.echo(f"{claim.id:<{width}}  {claim.provenance:<8}  {title}")


@click.command()
@click.argument("name", metavar="ID")
@click.option("--at", "assignments", metavar="NAME=VALUE", multiple=True, help="Evaluate at this value. Repeatable.")
@click.option("--activation", metavar="NAME", help="Take alpha, slope, beta_tilde and kappa from this activation.")
@options.constants
@click.option("--digits", type=options.integer, default=12, help="The precision of the values.")
@click.option("--latex", is_flag=True, help="Print a LaTeX theorem environment, or a quantity's formula.")
@options.claims_file
def show(
    name: str,
    assignments: tuple[str, ...],
    activation: str | None,
    constants: str,
    digits: int,
    latex: bool,
    claims_file: Path | None,
) -> None:
    """Show a claim, or a quantity such as tau, threshold_S5 or least_T, and evaluate it.

    A claim goes by its id, or by its place in the paper, such as "Theorem 4.1". An auxiliary lemma goes by its name,
    such as descent/drop.
    """
    from bounds.catalog import known_with, lemma_named
    from bounds.symbols.quantity import Quantity
    from bounds.values import NAMED, stated_constants
    from verify.report import tex
    from verify.report.listing import describe_claim, describe_quantity

    if unnamed := [text for text in assignments if "=" not in text]:
        raise InputError(f"--at takes NAME=VALUE, such as eta=100, not {unnamed[0]!r}.")
    values: dict[str, Any] = {text.split("=")[0].strip(): text.split("=", 1)[1] for text in assignments}
    if activation:
        values["constants"] = stated_constants(activation, constants)
    own = options.claims_in(claims_file)
    quantities = {**NAMED, **{part.name: part for claim in own for part in claim.parts if isinstance(part, Quantity)}}
    if name in quantities and not any(claim.statement == name for claim in own):
        blocks, wanted = [(tex.definition if latex else describe_quantity)(quantities[name])], [quantities[name]]
    elif lemma_named(name, known_with(own)):
        from verify.derivations.preview import describe_lemma

        if latex or values:
            raise InputError(f"{name} is an auxiliary lemma, which is shown only as text, and without values.")
        blocks, wanted = [describe_lemma(name)], []
    else:
        claims = options.named((name,), own)
        blocks, wanted = [tex.theorems(claims)] if latex else list(map(describe_claim, claims)), _sides(claims)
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


class _FormulaCommand(click.Command):
    """A command that reads a word with one leading minus sign, other than -h, as a formula and not as an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def is_formula(word: str) -> bool:
            return word.startswith("-") and word != "-h" and not word.startswith("--")

        return super().parse_args(ctx, [f" {word}" if is_formula(word) else word for word in args])


@click.command(cls=_FormulaCommand)
@click.argument("inequality")
@click.option("--where", multiple=True, metavar="CONDITION", help="A premise, or several with commas. May be repeated.")
@click.option("--best", metavar="NAME", help="Enclose the best value of this unknown constant.")
@click.option("--variable", multiple=True, metavar="NAME", help="Says that a name such as xy or e is a variable.")
@click.option("--integer", multiple=True, metavar="NAME", help="A variable that is whole, or several: s,t.")
@click.option("--latex", is_flag=True, help="Read LaTeX, even if there is no backslash or $.")
@_timeout
@click.option("--out", type=options.PATH, help="A folder to write the page and the certificate in.")
def prove(
    inequality: str,
    where: tuple[str, ...],
    best: str | None,
    variable: tuple[str, ...],
    integer: tuple[str, ...],
    latex: bool,
    timeout: float,
    out: Path | None,
) -> int:
    """Prove or refute an inequality in real variables.

    \b
      gdverify prove "log(1+x) <= x" --where "x > -1"
      gdverify prove "exp(x) <= 1 + x + C*x^2" --where "x <= 1" --best C
      gdverify prove "2^t >= t + 1" --where "t >= 0" --integer t
      gdverify prove '\\ln x \\le 2\\sqrt{x} \\quad \\forall x > 0'

    The first word printed is the verdict. The exit status is 0 if proved, 1 if refuted, and otherwise 3.
    """
    from verify.results.report import ReportData

    if re.fullmatch(r"[a-z]+-[A-Z\d][\w./-]*", inequality):
        raise InputError(f"`prove` takes an inequality. To judge a claim by its id: gdverify run --only {inequality}")
    if out is not None:
        from verify.report import folder

        folder.prepare(folder.beside_others(out := out.expanduser(), "prove"))
    if best is None:
        from verify.prover.prove import prove

        found, result = None, prove(inequality, where, timeout, variables=variable, integers=integer, latex=latex)
        lines = [result.detail]
    else:
        from verify.jobs.best_constant import best_constant

        found = best_constant(inequality, best, where, timeout, variables=variable, integers=integer, latex=latex)
        lines = [found.detail] if None in (found.low, found.high) else [str(found), found.detail]
        result = replace(found.result, detail=found.answer)
    click.echo((found or result).verdict)
    for line in (*result.reading, *lines, *result.proof_steps):
        click.echo(f"  {line}")
    asked = {name: value for name, value in click.get_current_context().params.items() if value}
    report = ReportData((result,), command="prove", options=asked, reproduce="", best=found)
    if out is not None:
        _save(report, out)
    return report.exit_status


def _save(report: "ReportData", out: Path) -> None:
    """Save the report of `prove`, and say where. The certificate goes under `out`, even if the page cannot."""
    from verify.report import files, folder

    place = files.save(report, folder.beside_others(out, report.command))
    if (certificate := report.results[0].certificate) is None:
        click.echo("  There is no certificate to write.")
    else:
        name = folder.named_by_content(certificate)
        if place != out:
            with folder.explained(out):
                (out / name).parent.mkdir(exist_ok=True)
                shutil.copy(place / name, out / name)
        click.echo(printable(f"  The certificate is {out / name}"))
    click.echo(printable(f"  The page is {place / folder.PAGE}"))


@click.command(cls=_FormulaCommand)
@click.argument("activation")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@_timeout
def constants(activation: str, as_json: bool, timeout: float) -> int:
    """Certify alpha, slope, beta and kappa of an activation: a name, or a formula in z.

    \b
      gdverify constants "z*tanh(softplus(z))"

    The exit status is 3 if a constant could be neither certified nor ruled out.
    """
    from verify.constants import certify
    from verify.report.tables import constants_record

    found = certify(activation, timeout)
    click.echo(json.dumps(constants_record(found), indent=1) if as_json else str(found))
    return _UNSETTLED if any(enclosure.exists is None for enclosure in found.enclosures.values()) else 0


@click.command()
@click.argument("certificates", metavar="CERTIFICATE...", nargs=-1, required=True, type=options.PATH)
@options.claims_file
def replay(certificates: tuple[Path, ...], claims_file: Path | None) -> int:
    """Derive certificates again from their own contents."""
    from verify.jobs.replay import replay

    claims, status = options.claims_in(claims_file), 0
    for certificate in certificates:
        outcome = replay(certificate, claims)
        click.echo(f"{printable(str(certificate))}: {outcome}" if len(certificates) > 1 else str(outcome))
        status = status if outcome.confirmed else 1
    return status
