"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def out(name: str) -> Callable[[_Command], _Command]:
    """The `--out` option, whose default is reports/`name`."""
    return click.option(
        "--out", type=click.Path(path_type=Path), default=Path("reports") / name, help="The folder to write."
    )


seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds every random choice.")
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="Where descent runs. A tiny problem stays on the CPU unless an engine is named.",
)
activation = click.option(
    "--activation", metavar="NAME|EXPR", default="leaky-softplus", help="A built-in activation, or a formula in z."
)
start = click.option(
    "--start", type=click.Choice(["random", "zero"]), default="random", help="w₀: standard normal, or 0."
)
scale = click.option("--scale", metavar="B", default="1", help="Train b·f in place of f.")
loss = click.option(
    "--loss", metavar="NAME|EXPR", default="logistic", help="exponential, or a formula in the margin z."
)
weight_decay = click.option("--weight-decay", metavar="X", default="0", help="Adds X·w to the gradient.")
constants = click.option(
    "--constants", type=click.Choice(["sharp", "paper"]), default="sharp", help="Which constants of the activation."
)
engine = click.option("--engine", metavar="NAME", default="auto", help="auto, numpy, numba, gram or torch.")
steps = click.option("--steps", type=int, metavar="T", default=1000, help="The number of steps.")
spot_check = click.option("--spot-check", is_flag=True, help="Let your own claims hold on a sample of the steps.")


def listed(texts: tuple[str, ...]) -> list[str]:
    """The items between commas. A comma within brackets, as in min(1, 1/L), belongs to its formula."""
    items: list[str] = []
    for piece in (piece for text in texts for piece in text.split(",")):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items]
