"""The options that say which claims to judge."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bounds.errors import InputError

if TYPE_CHECKING:
    from bounds.claim import Claim

claims_file = click.option(
    "--claims",
    "claims_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A Python file of claims to judge.",
)


def chosen(ids: tuple[str, ...], file: Path | None, errata: bool = True) -> list["Claim"]:
    """The claims named, or else the file's. An empty list stands for the command's default."""
    from verify.own.claims_file import read_claims

    own = read_claims(file.expanduser()) if file else []
    click.get_current_context().meta[__name__] = own
    return named(ids, own, errata) if ids else own


def named(ids: tuple[str, ...], own: list["Claim"], errata: bool = True) -> list["Claim"]:
    """The claims with these ids, among a file's and the built-in ones."""
    from bounds.catalog import known_with, select

    among = known_with(own)

    def split(text: str) -> list[str]:
        try:
            select(text, among)
        except InputError:  # Only then is a comma no part of an id.
            return [name.strip() for name in text.split(",")]
        return [text]

    return select([name for text in ids for name in split(text)], among, errata=errata)


def declared() -> list["Claim"]:
    """All the claims of the file, whichever of them were chosen."""
    own: list[Claim] = click.get_current_context().meta[__name__]
    return own


def claim_options(command: Callable[..., Any], errata: bool = False) -> Callable[..., Any]:
    """Add `--only ID...` and `--claims FILE`. The command receives one argument, `claims: list[Claim]`.

    With `errata`, a statement brings those that are otherwise set aside.
    """

    @wraps(command)
    def gathered(
        *arguments: Any, only: tuple[str, ...], more: tuple[str, ...], claims_file: Path | None, **rest: Any
    ) -> Any:
        if more and not only:
            raise click.UsageError(f"Unexpected argument {more[0]!r}. To choose claims, write --only {more[0]}.")
        return command(*arguments, claims=chosen(only + more, claims_file, errata), **rest)

    # click has no option with a varying number of values, so the ids after the first arrive as arguments.
    click.argument("more", nargs=-1, metavar="")(gathered)
    claims_file(gathered)
    click.option("--only", metavar="ID...", multiple=True, help="Only these claims or statements.")(gathered)
    return gathered
