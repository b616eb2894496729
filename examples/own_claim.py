"""A lemma of your own, with an observable of your own: check it on a run, then hunt for a counterexample."""

import verify
from verify.vocabulary import LEAKY, SEPARABLE, G, alpha, gamma, m, stepsize

length = verify.Observable("length", lambda at: at.norm(at.step), r"\|\Delta w\|", "the length of the step")
lemma = verify.Claim("long-steps", given=[LEAKY, SEPARABLE], then=alpha * gamma * stepsize * G <= m**0.5 * length)

if __name__ == "__main__":  # `gdverify check --claims` runs this file too, for its claims alone.
    report = verify.check(verify.problem("separable", width=4, eta=100), 300, lemma)
    print(report["long-steps"])
    print(verify.falsify(lemma.tightened(0.5), trials=2, workers=1))
    report.save("reports/own-claim")
