"""Full-batch gradient descent in float64, streamed in chunks by the engine that suits the problem.

- `stream`: `descend`, the way in. It chooses the engine, and the Gram form where that shrinks the problem.
- `chunk`: what it yields.
- `batch`: the runs as an engine is given them, and the model of time behind the choice.
- `program`: the activation, the loss and the stepsize as float operations.
- `arrays`, `tensors`, `compiled/`: the numpy, torch and numba engines. The first two share their step.
"""

from simulations.engines.stream import ENGINES, check_device, choose, descend, plan

__all__ = ["ENGINES", "check_device", "choose", "descend", "plan"]
