"""Which plots the page shows, and what their captions say.

claim        the sides of a claim along one run
risk         a run's risk against its bounds, and the key to its marks
rates        η̃·t·L between its bounds, and the fitted rates
run          all the small plots of a run
sweep        the plots across the runs of a sweep
panels       an experiment's panels
bounds       the bounds on the risk, each with one pen for the whole page
"""

from verify.report.plots.panels import experiment_plots
from verify.report.plots.run import Bounds, claim_plot, definitions, risk_plot, small_plots
from verify.report.plots.sweep import sweep_plots

__all__ = ["Bounds", "claim_plot", "definitions", "experiment_plots", "risk_plot", "small_plots", "sweep_plots"]
