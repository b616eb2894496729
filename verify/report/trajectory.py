"""The files that a recorded trajectory adds to a report."""

from typing import TYPE_CHECKING

from verify.report.tables import csv_text

if TYPE_CHECKING:
    import pandas as pd


def trajectory_files(frame: "pd.DataFrame", title: str) -> dict[str, bytes]:
    """The table, in which a cell without a value is empty, and its figure."""
    from verify.report.plots.trajectory import trajectory_png

    table = csv_text(["t", *frame.columns], []) + frame.to_csv(header=False, lineterminator="\r\n")
    return {"trajectory.csv": table.encode(), "trajectory.png": trajectory_png(frame, title)}
