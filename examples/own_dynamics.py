"""A lemma about the exponential loss with the stepsize 10/L, held against a run, and that run as a table."""

import verify
from verify.vocabulary import L, change, log, t

problem = verify.problem("separable", width=4, loss="exp(-z)", stepsize="10/L")

geometric = verify.Claim("geometric", "The risk falls geometrically", given=[t >= 20], then=change(log(L)) <= -0.01)
report = verify.check(problem, 2000, geometric, record=["log(L)", "margin", "stepsize*sharpness"], every="5%")
print(report)
print(report.trajectory.tail())
report.save("reports/own-dynamics")
