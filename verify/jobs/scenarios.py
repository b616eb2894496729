"""The runs of `gdverify run`. Between them they meet the premises of every claim about descent."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sympy import Integer, S

from bounds.descent.vocabulary import b, m, r_0, t
from bounds.paper.claims.acceleration import accelerated_eta, least_T
from bounds.symbols.quantity import unfold
from simulations.data.built_in import builtin, separable, two_point
from simulations.data.dataset import Dataset
from simulations.problem import problem
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting


@dataclass(frozen=True)
class Scenario:
    """One built-in run.

    `data` is a built-in name, or makes the data from a seed.

    Without `eta`, the stepsize is Corollary 4.2's for the number of steps, and without `steps` too, they are its least
    budget. Such a run starts from 0.
    """

    name: str
    purpose: str
    data: str | Callable[[int], Dataset]
    activation: str
    width: int
    eta: str | None = None
    steps: int | None = None
    constants: ConstantsChoice = "sharp"
    start: Any = "random"
    scale: str = "1"

    def prepare(self, seed: int) -> tuple[ProblemSetting, int]:
        """The setting of the run, and its number of steps."""
        data = builtin(self.data, seed) if isinstance(self.data, str) else self.data(seed)
        start = self.start if self.eta else "zero"
        made = problem(
            data, self.activation, width=self.width, eta=self.eta or 1, start=start, scale=self.scale, seed=seed
        )
        setting = ProblemSetting.of(made, self.constants)
        if self.eta and self.steps:
            return setting, self.steps
        steps = self.steps or int(unfold(least_T, {**setting.values, r_0: S.Zero}))
        stepsize = unfold(m * accelerated_eta / b**2, {**setting.values, t: Integer(steps)})
        return ProblemSetting.of(replace(made, stepsize=stepsize), self.constants), steps


def _two_points(gamma: str) -> Callable[[int], Dataset]:
    return lambda seed: two_point(gamma)


def _separable(n: int, d: int, margin: float) -> Callable[[int], Dataset]:
    return partial(separable, n, d, margin)


_LEAKY = "leaky-softplus"

# fmt: off
SCENARIOS = (
    Scenario("digits-oscillating", "Both phases on real data", "digits-3v8", _LEAKY, 20, "1e4", 5_000),
    Scenario("digits-monotone", "Real data, the paper's constants", "digits-0v1", _LEAKY, 8, "1000", 3_000, "paper"),
    Scenario("two-point-monotone", "Theorem 4.3's regime", "two-point", _LEAKY, 2, "30", 2_000_000, start="zero"),
    Scenario("two-point-oscillating", "Both phases", "two-point", _LEAKY, 2, "1000", 2_000_000, start="zero"),
    Scenario("xor", "Data that no plane separates", "xor", _LEAKY, 20, "60", 1_000_000),
    Scenario("xor-gelu", "An activation that is not monotone", "xor", "gelu", 12, "30", 4_000, "paper"),
    Scenario("xor-silu", "An activation that is not monotone", "xor", "silu", 8, "30", 4_000),
    Scenario("xor-huber", "An activation with joins", "xor", "huber", 16, "20", 4_000, "paper"),
    Scenario("fig-4-softplus", "A slope that is not bounded below", "fig-4", "softplus", 4, "300", 4_000, "paper"),
    Scenario("sigmoid", "A bounded network, which never meets S5", "separable", "sigmoid", 4, "10", 1_000),
    Scenario("leaky-gelu", "Separable data", _separable(16, 4, 0.3), "leaky-gelu", 4, "100", 4_000),
    Scenario("leaky-silu", "Separable data", _separable(16, 4, 0.3), "leaky-silu", 3, "30", 4_000, "paper"),
    Scenario("leaky-huber", "Separable data", _separable(8, 3, 0.1), "leaky-huber", 4, "300", 4_000),
    Scenario("leaky-tanh", "Separable data", _separable(8, 3, 0.5), "leaky-tanh", 5, "3", 4_000),
    Scenario("leaky-sigmoid", "Separable data", _separable(8, 3, 0.5), "leaky-sigmoid", 2, "30", 4_000, "paper"),
    Scenario("one-sample", "The linear predictor", _separable(1, 2, 0.9), "linear", 1, "1", 4_000),
    Scenario("underflow", "A risk far below the range of a float", "two-point", _LEAKY, 2, "1e7", 1_000),
    Scenario("acceleration", "Corollary 4.2", _two_points("0.9"), _LEAKY, 2, constants="paper"),
    Scenario("rescaled-down", "Appendix D with b < 1", _two_points("0.9"), _LEAKY, 2, scale="1/4"),
    Scenario("rescaled-up", "Appendix D with b > 1", _two_points("0.9"), _LEAKY, 2, scale="4"),
)
THOROUGH = (
    Scenario("acceleration-oscillating", "Corollary 4.2", _two_points("0.09"), _LEAKY, 2, steps=134_856_852),
)
# fmt: on
