"""Full-batch gradient descent in float64, streamed in chunks by the engine that suits the problem."""

from simulations.engines.choice import ENGINES, check_device, choose
from simulations.engines.stream import descend

__all__ = ["ENGINES", "check_device", "choose", "descend"]
