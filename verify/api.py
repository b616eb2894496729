"""Judging claims on one problem of the user's."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sympy import Expr

from bounds.activations import Activation
from bounds.activations import activation as find_activation
from bounds.catalog import Selection, about_descent
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from bounds.formula.numbers import Number, positive, whole
from simulations.data.dataset import Dataset
from simulations.data.load import load
from simulations.engines import choose
from simulations.problem import Network, Problem, balanced
from verify.checker.rates import with_rate
from verify.report import Progress, Report
from verify.results import Result
from verify.runner import deferred_interrupt, judge_run
from verify.setting import ConstantsChoice, Setting

MOST_STEPS = 10**12
MOST_ENTRIES = 2 * 10**7  # Of the weights (m by d), and of the preactivations (n by m).
LEAST_FACTOR, GREATEST_FACTOR = 1e-100, 1e100  # Of the stepsize and the scale.


def problem(
    data: Dataset | Any,
    activation: Activation | Expr | str = "leaky-softplus",
    *,
    width: int | None = None,
    eta: Number | None = None,
    stepsize: Number | None = None,
    start: Literal["random", "zero"] | ArrayLike = "random",
    signs: Sequence[int] | None = None,
    scale: Number = 1,
    seed: int = 0,
) -> Problem:
    """A two-layer network on some data, ready for descent. The linear predictor is "linear" with width 1.

    `data` is a Dataset, or anything that `load` reads unaided. Give `eta` (η) or `stepsize` (η̃ = mη). A random
    start is standard normal. The signs alternate unless they are given.
    """
    if (eta is None) == (stepsize is None):
        raise InputError("Give either eta (η) or stepsize (η̃ = mη), and not both.")
    if width is None and signs is None:
        raise InputError("Give the width of the network, or its signs.")
    m = whole(len(signs) if width is None and signs is not None else width, "The width", 1, MOST_ENTRIES)
    if signs is not None and len(signs) != m:
        raise InputError(f"There are {len(signs)} signs for a width of {m}.")
    step = _factor(stepsize, "The stepsize") if stepsize is not None else m * _factor(eta, "eta")
    phi, b = find_activation(activation), _factor(scale, "The scale")
    data = data if isinstance(data, Dataset) else load(data, seed=seed)
    if m * max(data.n, data.d) > MOST_ENTRIES:
        raise InputError(f"The width times the larger of n and d is above the limit of {MOST_ENTRIES:,}. Lower it.")
    network = Network(phi, balanced(m) if signs is None else tuple(signs), b)
    return Problem(data, network, _start(start, (m, data.d), seed), step)


def check(
    problem: Problem,
    steps: int,
    claims: Selection = (),
    *,
    constants: ConstantsChoice = "sharp",
    engine: str = "auto",
    device: str = "cpu",
    progress: Progress | None = None,
) -> Report:
    """Run gradient descent and judge the claims on it: by default, all of the paper's that are about descent.

    `constants` is "sharp", "paper", or the activation's `Constants` as you declare them; those that cannot be
    proved are marked assumed. Ctrl-C gives a partial report of the steps done.
    """
    if not isinstance(problem, Problem):
        raise InputError("The first argument is a Problem. Make one with verify.problem(data, activation, ...).")
    steps, chosen = whole(steps, "The number of steps", 1, MOST_STEPS), about_descent(claims)
    engine = choose([problem], steps, device, engine)
    setting = Setting.of(problem, constants)
    with deferred_interrupt() as stop:
        name, description = problem.data.name, describe(problem, steps)
        results, summary = judge_run(
            chosen, setting, steps, name, description, engine=engine, device=device, progress=progress, stop=stop
        )
    return Report(
        in_order(chosen, [*(with_rate(result, [summary]) for result in results), *prove_all(chosen, progress)]),
        (summary,),
        command="check",
        options={"steps": steps, "engine": engine, "device": device},
        data={"name": name, "notes": list(problem.data.notes), **{key: setting.facts[key] for key in _DATA_FACTS}},
        partial=summary.partial,
        reproduce="",
    )


_DATA_FACTS = ("n", "d", "scale", "gamma")


def prove_all(claims: Sequence[Claim], progress: Progress | None = None) -> list[Result]:
    """The verdicts on those of the claims that are in real variables."""
    real, results = [claim for claim in claims if claim.kind is Kind.REAL], []
    for done, claim in enumerate(real):
        from verify.prover.judging import judge

        if progress:
            progress(f"proving {claim.id}", done, len(real))
        results.append(judge(claim))
    return results


def in_order(claims: Sequence[Claim], results: Sequence[Result]) -> tuple[Result, ...]:
    by_id = {result.claim.id: result for result in results}
    return tuple(by_id[claim.id] for claim in claims)


def describe(problem: Problem, steps: int) -> str:
    data, network = problem.data, problem.network
    scale = f", b = {float(network.scale):g}" if network.scale != 1 else ""
    return (
        f"{data.name} (n = {data.n:,}, d = {data.d:,}), {network.activation.name}, m = {network.width:,}{scale}, "
        f"η = {float(problem.eta):.6g}, {steps:,} steps"
    )


def _factor(value: Any, name: str) -> Expr:
    number = positive(value, name)
    if not LEAST_FACTOR <= float(number) <= GREATEST_FACTOR:
        raise InputError(f"{name} must lie between {LEAST_FACTOR:g} and {GREATEST_FACTOR:g}, not {value}.")
    return number


def _start(start: Any, shape: tuple[int, int], seed: int) -> Any:
    if not isinstance(start, str):
        return start
    if start not in ("random", "zero"):
        raise InputError(f"The start is 'random', 'zero' or an array, not {start!r}.")
    # The seed also makes the built-in data, so the start takes a stream of its own.
    return np.zeros(shape) if start == "zero" else np.random.default_rng([seed, 1]).standard_normal(shape)
