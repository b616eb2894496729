"""Full-batch gradient descent in float64, streamed in chunks by the engine that suits the problem.

- `stream`: `descend`, the way in.
- `chunk`: what it yields.
- `choice`, `costs`: which engine runs and where, and the model of time behind that.
- `batch`, `program`: the runs and the activation, as an engine is given them.
- `steps`: a step in whole-array operations, for plain descent and for any dynamics.
- `scaled`: the programs for a loss and a stepsize, which do not underflow with the risk.
- `arrays`, `tensors`, `compiled/`: the numpy, torch and numba engines.
- `graphs`: all that only a GPU runs, which is the torch engine's stream and its CUDA graphs.
- `modes`: shields work in torch from the modes that its caller has set.
- `gram`: the Gram form, which shrinks a batch for any of those.
"""

from simulations.engines.stream import ENGINES, check_device, choose, descend, plan

__all__ = ["ENGINES", "check_device", "choose", "descend", "plan"]
