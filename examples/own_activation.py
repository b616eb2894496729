"""An activation of your own, as a formula in z. Its constants are certified, not trusted."""

import verify

leaky_mish = "z/2 + z*tanh(softplus(z))/8"
print(verify.certify(leaky_mish))

report = verify.check(verify.problem("separable", leaky_mish, width=4, eta=100), 500)
print(report)
report.save("reports/own-activation")
