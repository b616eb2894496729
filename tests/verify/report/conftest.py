"""A made-up report that has one of everything. Its verdicts are inputs to the writers, not findings."""

from dataclasses import replace

import numpy as np
import pytest
import sympy

from bounds.catalog import CLAIMS, PAPER
from bounds.claim import Claim, Kind
from bounds.descent.vocabulary import F, G, L, alpha, eta, gamma, grad_norm, m
from bounds.proof import Line, Omission, Proof, numbered
from bounds.symbols.quantity import Defined
from verify.report.public import Report, Result
from verify.results.argument import Argument, ArgumentLine, Formula, ProvedLemma, Reference
from verify.results.experiment import ExperimentResult, Measurement, Observation, Panel, PanelLine
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Status
from verify.results.result import Judgement, Verdict, Violation
from verify.results.run_summary import Curve, Fit, RunSummary, Trace

STEPS = np.r_[0, np.unique(np.geomspace(1, 1e6, 230).round())]


def curve(values, swing=0.0, logarithmic=True):
    return Curve(STEPS, values - swing, values + swing, logarithmic)


def made_up_run(name="xor"):
    t = STEPS + 1
    swing = np.where((t > 20) & (t < 300), 0.6, 0.0)
    risk = np.where(t < 300, 0.3 * np.sin(t * 2.1) * (t <= 20), -np.log10(t) - 1)
    stable = np.where(t > 500, 0, np.nan)
    margins = {key: 0.2 - i / (3 + np.log(t)) for i, key in enumerate(("margin", "smoothed", "margin b", "margin c"))}
    return RunSummary(
        name,
        "Four points, leaky softplus",
        10**6,
        facts={"n": 4, "gamma": 0.0451, "eta": 1e7, "constants": {"alpha": 0.5, "kappa": 0.0866}},
        curves={
            "risk": curve(risk, swing),
            "mean risk": curve(np.log10(300 / (t + 300))),
            "scaled risk": curve(risk + np.log10(t), swing),
            "norm": curve(3 + 2 * np.log(t), swing, logarithmic=False),
            **{key: curve(values, logarithmic=False) for key, values in margins.items()},
        },
        bounds={"thm-3.2": curve(4 - 0.8 * np.log10(t)), "lem-A.14/lower": curve(risk - 1.5 + stable)},
        marks={"last rise": 299, "S4": 340, "S5": 500, "tau": 3e14},
        levels={"S4": -3.5, "S5": -3.7},
        fits=(Fit("risk", -1.0, 0.002, (1000, 10**6), 0.1, 1), Fit("norm", 2.0, 0.01, (1000, 10**6), offset=3)),
        notes=("Read 4 rows and 2 features.", "Assumption 3 fails: the data are not separable."),
    )


def made_up_experiment():
    seeds = tuple(Measurement(seed, 0.1 * seed, seed != 9) for seed in range(5))
    margins = tuple(PanelLine(f"η = {eta}", 0, STEPS, *[0.01 - 30 / (STEPS + eta)] * 2) for eta in (10, 100))
    scales = np.array([0.125, 0.25, 1, 4])
    panels = (
        Panel("Margin", "step t", "q/r", margins, y_scale="symlog"),
        Panel("Final risk", "b", "L", (PanelLine("risk", 0, scales, 1 / scales, 1 / scales),)),
    )
    observation = Observation("rises", "The margin turns positive.", "the last margin", "It is above 0.", seeds)
    return ExperimentResult("fig-4", "Margins of single neurons", "Five points.", (observation,), panels)


def made_up_argument():
    """Twenty-five steps. The second has a short case and a long one, the twelfth unfolds, and the last is long."""

    def step(number, **more):
        reason = ("by ", Reference("step", "1"), ", ", Reference("claim", "lem-A.7"), ", ", Reference("lemma", "mean"))
        return ArgumentLine(number, (Formula(f"L/2 <= {number}", rf"\frac{{L}}{{2}} \le {number}"),), reason, **more)

    first = ProvedLemma("sum", "A sum", (Formula("0 <= L", r"0 \le L"),), Argument((ArgumentLine(1, ("It is so.",)),)))
    proof = Argument((ArgumentLine(1, ("It is so.",), ("by ", Reference("lemma", "sum"))),), lemmas=(first,))
    second = ProvedLemma("mean", "A mean", (Formula("0 <= G", r"0 \le G"),), proof)
    cases = (
        ArgumentLine(None, ("Case A.",), inner=(step(3),)),
        ArgumentLine(None, ("Case B.",), inner=tuple(map(step, range(4, 12)))),
    )
    long, twelfth = " + ".join(["L"] * 600), step(12, unfolded=Argument((step(1),)))
    lines = (
        step(1),
        step(2, inner=cases),
        twelfth,
        *map(step, range(13, 25)),
        ArgumentLine(25, (Formula(long, long),)),
    )
    return Argument(lines, (Formula("u = 2*L", "u = 2 L"),), (first, second))


def made_up_result(claim):
    if claim.is_erratum:
        violation = Violation("real variables", None, "2", "1.0986", "x = 0, c = 2", {"format": 1})
        return Judgement(claim, Verdict.REFUTED, "False at x = 0, c = 2.", violations=(violation,))
    if claim.kind is Kind.REAL:
        return Judgement(
            claim, Verdict.PROVED, "Proved.", proof={"format": 1}, argument=Argument((ArgumentLine(1, ("So.",)),))
        )
    run, tightness = made_up_run(), 0.001 if claim.id == "thm-4.1/transition" else 1 - 0.8 ** len(claim.id)
    trace = Trace("xor", run.curves["risk"], run.bounds["thm-3.2"])
    held = Judgement(
        claim, Verdict.HELD, "No violation.", 1000 * len(claim.id), 2, tightness, "xor, step 7", trace=trace
    )
    if not claim.id.startswith(("thm-2.2/norm", "thm-3.2")):
        return held
    derived = {"proof": {"kind": "derivation"}, "argument": made_up_argument(), "unneeded": (claim.given[0].name,)}
    return replace(held, claim=replace(claim, uses=["lem-A.7"]), verdict=Verdict.PROVED, detail="Derived.", **derived)


@pytest.fixture(scope="session")
def paper():
    runs = tuple(made_up_run(f"run-{i}") for i in range(20))
    return Report(tuple(map(made_up_result, CLAIMS.values())), runs, seed=0, experiments=(made_up_experiment(),))


@pytest.fixture(scope="session")
def settled(paper):
    """The same report, with every claim proved but the errata."""
    proved = (r if r.claim.is_erratum else replace(r, verdict=Verdict.PROVED) for r in paper)
    return replace(paper, results=tuple(proved), left_out=("fig-1", "fig-2-cifar", "fig-3"))


FOUND = {
    "sound": (Verdict.PROVED, Follows.YES, Status.SOUND),
    "unsupported": (Verdict.PROVED, Follows.NO, Status.UNSUPPORTED),
    "unfounded": (Verdict.HELD, Follows.NO, Status.UNSUPPORTED),
    "false": (Verdict.REFUTED, Follows.NO, Status.FALSE),
    "inherited": (Verdict.REFUTED, Follows.YES, Status.INHERITED),
    "true": (Verdict.PROVED, Follows.UNKNOWN, Status.OPEN),
    "follows": (Verdict.UNRESOLVED, Follows.YES, Status.OPEN),
}


def made_up_line(line):
    """A line whose label says what was found, by a key of `FOUND`. It is sound if it has none."""
    verdict, follows, status = FOUND[line.written.label or "sound"]
    inputs = (("data", "two points"), ("stepsize", "η = 1/2"))
    violation = Violation("search", 3, "2", "1.0986", "two points", {"format": 1}, 0, inputs)
    evidence = {Verdict.PROVED: {"proof": {"format": 1}}, Verdict.REFUTED: {"violations": (violation,)}}
    result = Judgement(line.claim, verdict, "Some detail.", **evidence.get(verdict, {}))
    rests_on = tuple(each.number for each in line.cites if not isinstance(each, str))
    repair = line.repair and made_up_line(line.repair)
    return CheckedLine(line, result, follows, status, f"Whether it follows: {follows}.", rests_on, repair)


def made_up_proof(statement, *lines):
    proof = numbered(Proof(statement, lines), PAPER.claims, PAPER._adopted)
    return CheckedProof(proof, tuple(map(made_up_line, proof.lines)))


@pytest.fixture(scope="session")
def refereed(settled):
    """The settled report, with a proof of each standing."""
    long = sum(L**k * grad_norm / (k + eta) for k in range(1, 14)) ** 2
    small, large = (Defined("K", k * m / gamma) for k in (2, 8))
    proofs = (
        made_up_proof("lem-A.7", Line(G <= L, 17, slip="UNSEEN", doubt="UNSEEN", repair=G <= 77 * L)),
        made_up_proof(
            "lem-A.3",
            first := Line(G <= L, 15, by="lem-C.1", given=L <= 1),
            wrong := Line(
                F <= small * G,
                by=first,
                label="false",
                slip="The 2 should be an 8.",
                repair=Line(F <= 4 * G, label="false", repair=F <= large * G),
            ),
            Line(F <= small * L, 16, by=wrong, label="inherited", slip="It carries the 2.", repair=F <= large * L),
            Line(-long <= L, label="false", doubt="A bar may be lost.", repair=-long <= 2 * L),
            Omission("The definition of h", 16, "It asserts nothing."),
        ),
        made_up_proof("lem-C.1", Line(L <= G, 29, label="false", doubt="A tilde may be lost.", repair=L <= F)),
        made_up_proof("lem-C.3", Line(L <= F, 30, label="true"), Line(G <= F, label="follows")),
        made_up_proof("thm-3.2", Line(alpha * G <= L, 28, label="unfounded")),
        made_up_proof(
            "thm-4.1",
            weak := Line(alpha * G <= L, 33, label="unsupported", slip="It needs α ≥ 1/2."),
            Line("thm-4.1/risk", by=weak),
        ),
    )
    return replace(settled, proofs=proofs)


@pytest.fixture
def run():
    return made_up_run()


@pytest.fixture(scope="session")
def result():
    """`result(id, verdict, ...)` is a result on a user's claim; `claim=` passes arguments on to the claim."""

    def make(claim_id="mine", verdict="held", detail="Some detail.", claim=None, **evidence):
        x = sympy.Symbol("x", real=True)
        return Result(Claim(claim_id, **{"then": x <= x**2 + 1, **(claim or {})}), Verdict(verdict), detail, **evidence)

    return make
