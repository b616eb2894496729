"""The paper's experiments, with each of its observations judged by a rule fixed beforehand."""

from verify.experiments.catalog import run_experiment, small
from verify.experiments.result import ExperimentResult, Observation, Outcome

__all__ = ["ExperimentResult", "Observation", "Outcome", "run_experiment", "small"]
