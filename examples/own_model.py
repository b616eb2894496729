"""Any torch module with one output, with the constants of Assumption 1 as you declare them."""

import torch

import verify

torch.manual_seed(0)
data = verify.load("separable")
model = torch.nn.Sequential(torch.nn.Linear(data.d, 1, bias=False), torch.nn.Tanhshrink())  # z − tanh z

report = verify.check_model(model, data.x, data.y, 1000, stepsize=50, rho=1, beta=0.77, kappa=1)
print(report)
report.save("reports/own-model")
