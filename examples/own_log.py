"""A log of your own: here six digits of every 100th step of a float32 run."""

from pathlib import Path

import verify

log = Path(__file__).with_name("own_log.csv")
report = verify.check_log(log, stepsize=400, n=32, activation="leaky-softplus", width=4, gamma=0.199)
print(report)
print(report.to_frame()[["claim", "verdict", "points"]])
report.save("reports/own-log")
