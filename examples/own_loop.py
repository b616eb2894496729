"""A training loop of your own, in float32. Give the optimiser a momentum, and the report names it."""

import torch
from torch.nn.functional import softplus

import verify

problem = verify.problem("separable", "leaky-softplus", width=4, stepsize=400)
x, y, a = (torch.tensor(array).float() for array in (problem.data.x, problem.data.y, problem.network.signs))
w = torch.tensor(problem.start).float().requires_grad_()
optimiser, recorder = torch.optim.SGD([w], lr=400), verify.Recorder(problem)
for _ in range(400):
    recorder.record(w)
    optimiser.zero_grad()
    softplus(-y * ((x @ w.T / 2 + softplus(x @ w.T) / 8) @ a / 4)).mean().backward()
    optimiser.step()
print(report := recorder.report())
report.save("reports/own-loop")
