"""The steps of a proof. Each turns a goal into lists of facts, all of which must be contradicted in turn."""

from verify.prover.kernel.rules.base import Rule
from verify.prover.kernel.rules.cover import Cover, is_excluded, whole_range
from verify.prover.kernel.rules.deductions import Apply, Cases, Combine, Divide, Focus, Linear, Reduce
from verify.prover.kernel.rules.equations import Solve
from verify.prover.kernel.rules.monotone import Monotone
from verify.prover.kernel.rules.remainders import Tail, Taylor
from verify.prover.kernel.rules.squares import Square
from verify.prover.kernel.rules.substitutions import Affine, Between, Circle, Warp
from verify.prover.kernel.rules.whole import Whole

__all__ = [
    "RULES",
    "Affine",
    "Apply",
    "Between",
    "Cases",
    "Circle",
    "Combine",
    "Cover",
    "Divide",
    "Focus",
    "Linear",
    "Monotone",
    "Reduce",
    "Rule",
    "Solve",
    "Square",
    "Tail",
    "Taylor",
    "Warp",
    "Whole",
    "is_excluded",
    "whole_range",
]

RULES: dict[str, type[Rule]] = {rule.__name__.lower(): rule for rule in Rule.__subclasses__()}
"""Each rule imported above, by the name that a certificate gives it."""
