"""The panels of an experiment, as plots of the page."""

from verify.report.plots.plot import Plot, Series, plot
from verify.results.experiment import ExperimentResult, Panel
from verify.results.run_summary import Curve

_FEW_POINTS = 12


def experiment_plots(experiment: ExperimentResult) -> list[Plot]:
    return [figure for figure in map(_panel_plot, experiment.panels) if figure]


def _panel_plot(panel: Panel) -> Plot | None:
    """The plot of the first seed's lines in an experiment's panel.

    A guide takes the pen of the measured line in the same position.
    """
    series = [
        Series(
            line.label, Curve(line.x, line.low, line.high, False), i, guide, not guide and len(line.x) <= _FEW_POINTS
        )
        for guide in (False, True)
        for i, line in enumerate(
            line for line in panel.lines if (line.seed, line.guide) == (panel.lines[0].seed, guide)
        )
    ]
    return plot(
        panel.title, series, x_label=panel.x_label, y_label=panel.y_label, x_scale=panel.x_scale, y_scale=panel.y_scale
    )
