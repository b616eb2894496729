"""The numbers that a report gives of a run, from the plain descent and the formulas of the paper."""

from dataclasses import dataclass
from itertools import accumulate

import mpmath
import numpy as np
from plain_descent import LOGISTIC, Run

from bounds.threads import cached_property


@dataclass(frozen=True)
class Figures:
    """Those of so many `steps` of a run on points with ‖x‖ ≤ 1, whose data have the margin `gamma`.

    `constants` are α, the greatest slope, β̃ and κ of the activation, each None if it has none.
    """

    run: Run
    steps: int
    constants: tuple
    gamma: float | None

    @cached_property
    def path(self):
        return self.run.path(self.steps, 200)

    @cached_property
    def norms(self):
        return [at.norm(at.w) for at in self.path]

    @cached_property
    def risks(self):
        return [at.risk for at in self.path]

    @property
    def is_plain(self):
        return self.run.loss is LOGISTIC and not self.run.rate and not self.run.decay

    @cached_property
    def network(self):
        """n, m, η̃, ρ, β and κ of the network as it was given."""
        run, (_, slope, curvature, kappa) = self.run, self.constants
        m, b = len(run.signs), float(run.scale)
        return len(run.points), m, float(run.stepsize), b * slope / m**0.5, b * curvature / m, b * kappa

    @cached_property
    def levels(self):
        """The thresholds on the risk."""
        if not self.is_plain:
            return {}
        n, m, stepsize, rho, beta, kappa = self.network
        second = min(1 / (2 * n * np.exp(kappa + 2)), 1 / (stepsize * (4 * rho**2 + 2 * beta)))
        levels = {"S4": 1 / (stepsize * (2 * rho**2 + beta)), "S5": second}
        if self.gamma and self.constants[0]:  # Theorem 4.1 bounds the slope of φ by 1.
            steepest = float(self.run.scale) / m**0.5
            levels["S5_two_layer"] = min(1 / (2 * n * np.exp(kappa + 2)), 1 / (stepsize * (4 * steepest**2 + 2 * beta)))
        return levels

    @cached_property
    def marks(self):
        rises = [t for t in range(1, len(self.risks)) if self.risks[t] > self.risks[t - 1]]
        met = {name: [t for t, risk in enumerate(self.risks) if risk <= level] for name, level in self.levels.items()}
        marks = {name: steps[0] for name, steps in (met | {"last rise": rises[::-1]}).items() if steps}
        return marks | ({"tau": self._tau()} if self.is_plain and self.gamma and self.constants[0] else {})

    def _tau(self):
        """Theorem 4.1's bound, with the changes that Appendix D makes for a scale b."""
        (n, m, stepsize, *_, kappa), (alpha, _, curvature, _), b = self.network, self.constants, float(self.run.scale)
        eta, c1, c2 = b**2 * stepsize / m, 4 * np.exp(kappa + 2), 8 + 4 * curvature / b
        ratio, start = (c2 * eta + c1 * n) / eta, b * float(self.norms[0])
        longest = max(c2 * eta, c1 * n, np.e, ratio * np.log(ratio), ratio * start / m**0.5)
        return 128 / (alpha * self.gamma) ** 2 * (1 + 4 * kappa) * longest

    @cached_property
    def curves(self):
        """Each curve at every step, with NaN where it has no value. The first four are in log10."""
        steps, totals = list(enumerate(self.path)), list(accumulate(self.risks, initial=0))
        logarithmic = {
            "risk": self.risks,
            "mean risk": [totals[t] / t if t else 0 for t, _ in steps],
            "scaled risk": [at.stepsize * t * at.risk for t, at in steps],
            "gain of 1/L": [at.stepsize * (at.norm(at.gradient) / at.risk) ** 2 for _, at in steps],
        }
        numerators = {"margin": [min(at.margins) for at in self.path]}
        if self.is_plain:
            n, _, stepsize, rho, beta, kappa = self.network
            depths, k = (
                [-mpmath.log(2 * n * risk) - kappa for risk in self.risks],
                1 + (4 * rho**2 + 2 * beta) * stepsize,
            )
            numerators["smoothed"] = [-mpmath.log(risk) for risk in self.risks]
            numerators["margin b"] = depths
            numerators["margin c"] = [d * mpmath.exp(-k / d) if d > 0 else np.nan for d in depths]
        curves = {name: [mpmath.log10(x) if x > 0 else np.nan for x in xs] for name, xs in logarithmic.items()}
        curves |= {name: [x / r for x, r in zip(xs, self.norms, strict=True)] for name, xs in numerators.items()}
        return {name: np.array(values, dtype=float) for name, values in (curves | {"norm": self.norms}).items()}
