"""An experiment's own files, saved together with its report."""

import io
import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from verify.report.files import contents, request
from verify.report.folder import free_name, publish
from verify.report.tables import csv_text
from verify.results.experiment import ExperimentResult
from verify.results.report import Report

if TYPE_CHECKING:
    import pandas

_CURVES = ("panel", "line", "seed", "x", "low", "high")
_OBSERVATIONS = (
    *("experiment", "observation", "outcome", "statement", "quantity", "median", "least", "greatest"),
    *("seeds", "values", "for", "against", "undecided", "rule"),
)
_DOTS_PER_INCH = 110


def report_of(result: ExperimentResult) -> Report:
    """The report of one experiment."""
    return Report(result.results, result.runs, "experiment", {"id": result.id}, experiments=(result,), reproduce="")


def save(report: Report, folder: str | PathLike[str]) -> Path:
    """Save the report of one experiment. run.json lists the experiment's files too, so a later one replaces them."""
    (result,) = report.experiments
    own, path = _files(result), Path(folder).expanduser()
    publish(path, lambda taken: contents(report, taken, {free_name(n, taken): own[n] for n in own}), request(report))
    return path


def to_frame(result: ExperimentResult) -> "pandas.DataFrame":
    """The rows of observations.csv as a data frame."""
    import pandas

    return pandas.DataFrame(_observation_rows(result), columns=_OBSERVATIONS)


def _files(result: ExperimentResult) -> dict[str, bytes]:
    files = {
        "curves.csv": csv_text(_CURVES, _curve_rows(result)).encode(),
        "observations.csv": csv_text(_OBSERVATIONS, _observation_rows(result)).encode(),
    }
    figure = result.figure()
    for kind in ("png", "pdf"):
        figure.savefig(image := io.BytesIO(), format=kind, dpi=_DOTS_PER_INCH)
        files[f"figure.{kind}"] = image.getvalue()
    return files


def _curve_rows(result: ExperimentResult) -> Iterator[tuple[object, ...]]:
    for panel in result.panels:
        for line in panel.lines:
            for row in np.column_stack([line.x, line.low, line.high]):
                yield panel.title, line.label, line.seed, *(float(cell) if np.isfinite(cell) else None for cell in row)


def _observation_rows(result: ExperimentResult) -> Iterator[tuple[object, ...]]:
    for o in result.observations:
        yield (
            *(result.id, o.id, o.outcome, o.statement, o.quantity),
            *(summary(o.values) if o.values else None for summary in (median, min, max)),
            json.dumps([measurement.seed for measurement in o.measurements]),
            json.dumps([measurement.value for measurement in o.measurements]),
            *(o.count(True), o.count(False), o.count(None), o.rule),
        )
