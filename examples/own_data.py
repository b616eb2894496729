"""Data of your own: a data frame here, but a CSV, .npz or LIBSVM file, or two arrays, load in the same way."""

from sklearn.datasets import load_iris

import verify

data = verify.load(load_iris(as_frame=True).frame, label="target", positive=0, centre=True, bias=True)
report = verify.check(verify.problem(data, "leaky-softplus", width=4, eta=100), 500, ["thm-2.2", "thm-3.2"])
print(report)
report.save("reports/own-data")
