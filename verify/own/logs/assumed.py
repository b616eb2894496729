"""What reading a log takes on trust: that one column is the risk, and that another counts steps of descent."""

from collections.abc import Container, Iterator, Mapping

import numpy as np
import pandas as pd

from bounds.arrays import Floats
from bounds.text import counted, listed
from simulations.data.names import named
from verify.own.logs.headers import Column, is_from_tensorboard, is_from_trainer, losses, plain, run_of


def assumptions(table: pd.DataFrame, found: Mapping[str, Column], chosen: Container[str], risk: Floats) -> list[str]:
    """A note on the loss and one on the step, each with any reason to doubt it.

    `found` has the header of each quantity, `chosen` the quantities whose header the user gave, and `risk` the losses.
    """
    loss, step = found["L"], found["step"]
    of_the_loss = _of_the_loss(table, loss, "L" in chosen or "loss" in chosen, risk[np.isfinite(risk)])
    return [
        " ".join([f"Assumed that column {named(loss)} is the mean loss on all the training data.", *of_the_loss]),
        " ".join([f"Assumed that column {named(step)} counts steps of descent.", *_of_the_step(table, step)]),
    ]


def _of_the_loss(table: pd.DataFrame, header: Column, is_chosen: bool, risk: Floats) -> Iterator[str]:
    rows = losses(table)
    if not is_chosen and header not in rows and (isinstance(header, int) or is_from_tensorboard(table.columns)):
        yield "The file does not say what it holds."
        if risk[0] < risk[-1] <= 100:
            yield f"It rises from {risk[0]:g} to {risk[-1]:g}, as an accuracy would."
        yield "If it is not that loss, the verdicts mean nothing."
    if not is_chosen and header in rows and len(rows) > 1:
        others = listed(f"{count:,} for {named(other)}" for other, count in rows.items() if other != header)
        yield f"It fills {counted(rows[header], 'row')}, against {others}. To take another, give --column L=COL."
    if plain(header) == "lossepoch":
        yield "A mean over an epoch is that only if the epoch is one step."
    if is_from_trainer(table):
        yield (
            "Trainer logs a mean over the batches since its last row, each from before its step. That is the risk only "
            "with full batches and logging_steps=1, and then with --first-step 1."
        )


def _of_the_step(table: pd.DataFrame, header: Column) -> Iterator[str]:
    if "epoch" in plain(header):
        yield "An epoch is one step only if it takes all the data in one batch."
    elif plain(header) == "_step" or (header == "Step" and any(map(run_of, table.columns))):
        yield "It is W&B's own counter, which counts calls of log() unless they give the step."
    elif is_from_tensorboard(table.columns):
        yield "TensorBoard's step is whatever number the run gave it, which may be an epoch."
    elif isinstance(header, int):
        yield "The file does not say what it counts."
