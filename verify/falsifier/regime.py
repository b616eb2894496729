"""What a user holds fixed in a search: the activation, the loss, the stepsize and the weight decay."""

from dataclasses import dataclass, replace

from sympy import Expr

from bounds.activations import Activation
from bounds.activations import activation as find_activation
from bounds.arrays import Floats
from bounds.claim import Claim, Kind
from bounds.descent.dynamics import BUDGET, PLAIN, Dynamics
from bounds.descent.iterate import is_constant
from bounds.errors import InputError
from bounds.formula import parse, unparse
from bounds.formula.numbers import Number
from bounds.paper.claims.acceleration import accelerated_eta
from bounds.symbols.quantity import parts
from bounds.text import listed
from bounds.values.given import NAMED
from simulations.data.dataset import Dataset
from simulations.problem import Network, Problem, problem
from verify.checker.problem_setting import require_exact
from verify.results.result import Result, Verdict


@dataclass(frozen=True)
class Regime:
    """What every case of a search shares. Without an `activation` or a `stepsize`, the search varies those.

    The `stepsize` is a number or a formula. It is also the `rate` of the dynamics if it changes along a run.
    """

    activation: Activation | None = None
    dynamics: Dynamics = PLAIN
    stepsize: Expr | None = None

    @staticmethod
    def of(
        activation: str | Expr | Activation | None = None,
        loss: str | Expr = "logistic",
        stepsize: Number | None = None,
        weight_decay: Number = 0,
    ) -> "Regime":
        """The regime that the arguments of `falsify` describe."""
        phi, dynamics = None if activation is None else find_activation(activation), Dynamics.of(loss, weight_decay)
        if stepsize is None:
            return Regime(phi, dynamics)
        read = parse(stepsize, {**NAMED, BUDGET.name: BUDGET}) if isinstance(stepsize, str) else stepsize
        step = problem("xor", width=1, stepsize=read).stepsize  # It is checked as any problem's is.
        require_exact(step)
        if {BUDGET, accelerated_eta} & {*parts(step)}:
            raise InputError(f"The stepsize {unparse(step)} needs the length of the run, and a search tries many.")
        return Regime(phi, dynamics if is_constant(step) else replace(dynamics, rate=step), step)

    @property
    def facts(self) -> dict[str, str]:
        """What is held fixed, by the names of `falsify`'s arguments."""
        held = {
            "activation": self.activation.name if self.activation else "",
            **replace(self.dynamics, rate=None).facts,
            "stepsize": "" if self.stepsize is None else unparse(self.stepsize),
        }
        return {name: text for name, text in held.items() if text}

    @property
    def allows_a_scale(self) -> bool:
        """Whether b may vary. Claims see a scaled network as one with another activation, stepsize and decay."""
        return self.activation is None and self.stepsize is None and self.dynamics.decay == 0

    def kind(self, claim: Claim) -> Kind:
        """How a claim is to be searched. Under a schedule, what it says of one step depends on which step that is."""
        return Kind.TRAJECTORY if self.dynamics.is_scheduled else claim.kind

    def posed(self, data: Dataset, network: Network, start: Floats, stepsize: Expr) -> Problem:
        """The problem of a case, whose own `stepsize` gives way to the regime's."""
        return Problem(data, network, start, stepsize if self.stepsize is None else self.stepsize, self.dynamics)

    def admits(self, posed: Problem) -> bool:
        """Whether a problem is one of this regime."""
        network = posed.network
        has_activation = self.activation is None or self.activation.phi == network.activation.phi
        has_dynamics = posed.dynamics == self.dynamics and self.stepsize in (None, posed.stepsize)
        return has_activation and has_dynamics and (self.allows_a_scale or network.scale == 1)

    def noted(self, result: Result) -> Result:
        """The result, with a sentence on what its search was held to, if anything."""
        if result.verdict is not Verdict.UNTESTED:
            result = replace(result, losses=(self.dynamics.loss.name,))
        if not self.facts:
            return result
        held = listed(f"the {name.replace('_', ' ')} {text}" for name, text in self.facts.items())
        remark = f"The search was held to {held}."
        return replace(result, detail=f"{result.detail} {remark}", remarks=(*result.remarks, remark))


FREE = Regime()
