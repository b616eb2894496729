"""`gdverify prove`: an inequality in real variables, proved or refuted."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bounds.errors import InputError

if TYPE_CHECKING:
    from verify.results.result import Judgement

PROVED, REFUTED, UNSETTLED = 0, 1, 3

timeout = click.option("--timeout", type=float, default=30.0, help="The limit, in seconds of processor time.")


class FormulaCommand(click.Command):
    """A command that reads a word with one leading minus sign, other than -h, as a formula and not as an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def is_formula(word: str) -> bool:
            return word.startswith("-") and word != "-h" and not word.startswith("--")

        return super().parse_args(ctx, [f" {word}" if is_formula(word) else word for word in args])


@click.command(cls=FormulaCommand)
@click.argument("inequality")
@click.option("--where", multiple=True, metavar="CONDITION", help="A premise, or several with commas. May be repeated.")
@click.option("--best", metavar="NAME", help="Enclose the best value of this unknown constant.")
@click.option("--variable", multiple=True, metavar="NAME", help="Says that a name such as xy or e is a variable.")
@click.option("--integer", multiple=True, metavar="NAME", help="A variable that is whole, or several: s,t.")
@click.option("--latex", is_flag=True, help="Read LaTeX, even if there is no backslash or $.")
@timeout
@click.option("--out", type=click.Path(path_type=Path), help="A folder to write the certificate under.")
def command(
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
    from verify.jobs.best_constant import best_constant
    from verify.prover.prove import prove

    if out is not None and not next(p for p in (out / "certificates").absolute().parents if p.exists()).is_dir():
        raise InputError(f"Cannot write under {out}, which is a file or lies in one. Give --out a folder.")
    if best is None:
        result = prove(inequality, where, timeout, variables=variable, integers=integer, latex=latex)
        verdict, lines = str(result.verdict), [result.detail]
    else:
        found = best_constant(inequality, best, where, timeout, variables=variable, integers=integer, latex=latex)
        result, verdict, lines = found.result, "unresolved", [found.detail]
        if found.low is not None and found.high is not None:
            verdict = "proved"
            lines.insert(0, str(found))
        elif (
            found.none_works or result.verdict == "untested" or (result.verdict == "proved" and found.low == found.high)
        ):
            verdict = str(result.verdict)
    click.echo(verdict)
    for line in (*result.reading, *lines, *result.proof_steps):
        click.echo(f"  {line}")
    if out is not None:
        _write_certificate(result, out / "certificates")
    return {"proved": PROVED, "refuted": REFUTED}.get(verdict, UNSETTLED)


def _write_certificate(result: "Judgement", folder: Path) -> None:
    certificate = result.proof or next((violation.certificate for violation in result.violations), None)
    if certificate is None:
        click.echo("  There is no certificate to write.")
        return
    text = json.dumps(certificate, indent=1) + "\n"
    # Named by its content, so that one folder can collect many.
    path = folder / f"{certificate['kind']}-{hashlib.sha256(text.encode()).hexdigest()[:10]}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give --out another folder.") from None
    click.echo(f"  The certificate is {path}")
