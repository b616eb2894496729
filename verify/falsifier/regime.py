"""What a user holds fixed in a search."""

from dataclasses import dataclass, replace

from sympy import Expr

from bounds.activations import Activation
from bounds.activations import activation as find_activation
from verify.results.result import Result


@dataclass(frozen=True)
class Regime:
    """What every case of a search shares. Without an `activation`, the search tries those of its pool."""

    activation: Activation | None = None

    @staticmethod
    def of(activation: str | Expr | Activation | None = None) -> "Regime":
        """The regime that the arguments of `falsify` describe."""
        return Regime(None if activation is None else find_activation(activation))

    @property
    def facts(self) -> dict[str, str]:
        """What is held fixed, by the names of `falsify`'s arguments."""
        return {"activation": self.activation.name} if self.activation else {}

    def noted(self, result: Result) -> Result:
        """The result, with a sentence on what its search was held to, if anything."""
        if not self.facts:
            return result
        held = " and ".join(f"the {name.replace('_', ' ')} {text}" for name, text in self.facts.items())
        remark = f"The search was held to {held}."
        return replace(result, detail=f"{result.detail} {remark}", remarks=(*result.remarks, remark))


FREE = Regime()
