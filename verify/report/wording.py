"""What the terminal, the notebook and the page say about results, so that all three say the same."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from numbers import Integral, Real

from bounds.claim import Claim, Kind, Provenance, formulas
from bounds.credit import credited
from bounds.formula import unparse
from bounds.symbols.quantity import Defined
from bounds.text import counted, listed, raised
from verify.report.tables import tightness
from verify.results.experiment import ExperimentResult, Outcome
from verify.results.report import ReportData
from verify.results.result import Judgement, Verdict, Violation, failure, start_in_words
from verify.results.run_summary import RunSummary

WEAK_BELOW = 0.1

MEANINGS = {
    Verdict.PROVED: "True wherever its premises hold, by a proof that anyone can replay.",
    Verdict.HELD: "No violation at any point that met the premises. Evidence, not proof.",
    Verdict.REFUTED: "False at exact inputs, with a certificate that anyone can replay.",
    Verdict.UNRESOLVED: "A step, a suspected violation or a proof could not be settled either way.",
    Verdict.UNTESTED: "The premises were never seen to be met. Not a pass.",
}

LEFT_OUT = (
    "The experiments on CIFAR-10 are not in this report, as they need a download and minutes of training. Do not take "
    "them to be reproduced: docs/experiments.md has their outcomes, and these commands repeat them."
)

SIGNS = {Verdict.PROVED: "✓", Verdict.HELD: "◐", Verdict.REFUTED: "✕", Verdict.UNRESOLVED: "?", Verdict.UNTESTED: "○"}
GRAVEST_FIRST = (Verdict.REFUTED, Verdict.UNRESOLVED, Verdict.UNTESTED, Verdict.HELD, Verdict.PROVED)

PROVENANCES: dict[str, str] = {
    Provenance.PRINTED: "the inequality is as the paper prints it",
    Provenance.RESTATED: "rebuilt and not copied from the paper, so its constants may differ from the paper's",
    Provenance.EXPLICIT: "our own form: a repair, a sharper statement, or constants where the paper has Θ",
    Provenance.USER: "not from the paper",
    "altered": "not the original claim",
    "earlier": "as an earlier release stated it",
}

_SYMBOLS = {
    **{"alpha": "α", "beta": "β", "beta_tilde": "β̃", "gamma": "γ", "kappa": "κ", "rho": "ρ"},
    **{"eta": "η", "stepsize": "η̃", "rate": "η̃"},
}
_MOST_ITEMS = 20
_LEAST_RATIO = 1e-300
_CASES = {
    "search": "a case that the search found",
    "search, worst": "the worst case that the search found",
    "search, smallest": "the smallest case that the search found",
}


def is_erratum(claim: Claim) -> bool:
    """Whether a claim is an erratum of the paper.

    Only what the paper prints can be its error.
    """
    return claim.is_erratum and claim.provenance is Provenance.PRINTED


def source(claim: Claim) -> str:
    """Whose words the claim is in."""
    return f"{claim.origin}: {PROVENANCES[claim.origin]}"


def where_printed(claim: Claim) -> str:
    """A claim's place in its paper, with the page if that is known."""
    return ", ".join(filter(None, (claim.place, f"page {claim.page}" if claim.page else "")))


def forms(claim: Claim) -> list[Claim]:
    """The forms of a claim that belong side by side: the printed one, and then its repair and the stronger ones.

    An altered claim follows its original.
    """
    if claim.is_altered:
        return [claim.original, claim] if claim.original else []
    known = {each.id: each for each in claim.paper or () if each.statement == claim.statement}
    for printed in (each for each in known.values() if each.provenance is Provenance.PRINTED):
        found = [printed]
        for form in found:  # It grows as it is read.
            found += [
                known[name] for name in (form.repair, *form.stronger) if name in known and known[name] not in found
            ]
        if found[1:] and claim in found:
            return found
    return []


def form_name(form: Claim, beside: Sequence[Claim]) -> str:
    """What one of a claim's `forms` is called."""
    if beside[-1].is_altered:
        return f"Altered: {alterations(form)}" if form.is_altered else "The original"
    return "As printed" if form is beside[0] else "Repaired" if form.id == beside[0].repair else "A sharper form"


def stands(result: Judgement) -> bool:
    """Whether a claim was proved or held."""
    return result.verdict in (Verdict.PROVED, Verdict.HELD)


def is_settled(result: Judgement) -> bool:
    """Whether a claim stands or, if it is on record as false, is refuted."""
    is_as_recorded = result.verdict is Verdict.REFUTED if result.claim.is_erratum else stands(result)
    return is_as_recorded and not result.is_contradictory


def findings(results: Iterable[Judgement]) -> list[Judgement]:
    """The results that need a reader's attention.

    They come in this order: faults of our own, the unexpected, the other refutations, and the unresolved. Within each,
    those of a paper's main results come first.
    """
    found = [r for r in results if not r.expected or r.verdict in (Verdict.REFUTED, Verdict.UNRESOLVED)]
    found.sort(key=lambda r: r.claim.statement not in getattr(r.claim.paper, "main_results", ()))
    return sorted(
        found, key=lambda r: (not r.is_contradictory, r.expected, r.claim.is_altered, r.verdict is not Verdict.REFUTED)
    )


def own_fault(report: ReportData) -> str:
    """The admission that some claims or lines were both proved and refuted, or nothing if none was."""
    lines = (each.result for proof in report.proofs for line in proof for each in line.with_repairs())
    faulty = dict.fromkeys(result.claim for result in (*report, *lines) if result.is_contradictory)
    whose = "the claim" if all(claim.provenance is Provenance.USER for claim in faulty) else "the paper"
    ids = listed((claim.id for claim in faulty), most=3)
    return f"gd-verify is wrong here, and not {whose}: it both proved and refuted {ids}." if faulty else ""


def tag(result: Judgement) -> str:
    """A word or two that qualify the verdict, if any are needed."""
    if result.is_contradictory:
        return "fault in gd-verify"
    if not result.expected:
        return "unexpected"
    if result.claim.is_altered:
        return "altered claim"
    if result.claim.is_earlier:
        return "earlier statement"
    if result.claim.is_erratum:
        return "erratum" if is_erratum(result.claim) else "known to be false"
    return "weak check" if is_weak(result) else ""


def cautions(result: Judgement) -> list[str]:
    """What a reader must know before quoting the verdict."""
    claim, said = result.claim, []
    if result.is_contradictory:
        said.append(
            "A proof and a counterexample cannot both be right, so gd-verify has a fault. Quote neither, and report "
            "the fault with both certificates."
        )
    elif claim.is_altered:
        said.append(f"Altered on purpose: {alterations(claim)}. Refuting it says nothing against the original claim.")
    elif claim.is_erratum and not result.expected:
        said.append("This claim is on record as false, but this run did not refute it.")
    elif not result.expected and claim.provenance in (Provenance.RESTATED, Provenance.EXPLICIT):
        said.append("This form of the claim is ours. Its failure is not evidence of an error in the paper.")
    if claim.is_earlier:
        names = sorted({name for expr in formulas(claim) for name in expr.atoms(Defined)}, key=str)
        stated = "; ".join([*claim.lines, *(f"where {name} = {unparse(name.definition)}" for name in names)])
        said.append(f"This is about an earlier statement of {claim.id}, and not about today’s: {stated}.")
    elif claim.is_set_aside and stands(result):
        said.append(f"This claim is on record as false, though not on every run. {claim.slip}")
    elif not claim.is_erratum and (printed := next(filter(is_erratum, forms(claim)), None)):
        said.append(f"This is not the printed form, which is false: see {printed.id}.")
    if claim.doubt:
        said.append(claim.doubt)
    if is_weak(result):
        said.append(f"A weak check: {slack([result])}.")
    elif result.verdict is Verdict.HELD and result.points and _nearness(result) is None and not _is_a_sign(claim):
        said.append("Its tightness could not be measured, so nothing shows how near it came to failing.")
    if result.assumed:
        who = "Assumed by the runs, but not by the proof" if result.verdict is Verdict.PROVED else "Assumed, not proved"
        said.append(f"{who}: {listed(result.assumed)}.")
    return said


def alterations(claim: Claim) -> str:
    """How a claim was changed on purpose."""
    cut = [f"its larger side is cut to {number(claim.tightened_by, 15)} of its size"] if claim.tightened_by else []
    original = claim.original or claim
    shown = {each.name: each.label for each in original.premises if not each.is_unnamed}
    shown |= {each.name: credited(each, [claim]) for each in original.assumptions}
    return listed([*cut, *(f"its premise {shown.get(name, name)} is dropped" for name in claim.dropped)])


def unneeded(result: Judgement) -> tuple[str, ...]:
    """The premises that a result's proof did without. A proof that a counterexample contradicts shows nothing."""
    return () if result.is_contradictory else result.unneeded


def proof_caveat(result: Judgement) -> str:
    """Why a result shows a proof, and yet is not proved."""
    if result.is_contradictory:
        return "A certified counterexample contradicts this proof."
    return "" if result.verdict is Verdict.PROVED else f"This proof was checked, but the verdict is {result.verdict}."


def whether_repair_serves(repair: Judgement | None, leaning: Sequence[Judgement]) -> str:
    """What becomes of the claims that rest on a refuted one."""
    own = listed(sorted({result.verdict for result in leaning}))
    if repair is None:
        return f"This report holds no repair. Their own verdicts: {own}."
    if stands(repair) and all(map(stands, leaning)):
        return f"The repair serves: it is {repair.verdict}, and each of these has the verdict {own}."
    if stands(repair) and all(map(is_settled, leaning)):
        return (
            f"The repair is {repair.verdict}. Those that are refuted are errata themselves, with repairs of their own."
        )
    return f"The repair is {repair.verdict}. Their own verdicts: {own}."


def is_weak(result: Judgement) -> bool:
    """Whether a claim held with its sides so far apart that the check had little power."""
    ratio = _nearness(result)
    return result.verdict is Verdict.HELD and ratio is not None and ratio < WEAK_BELOW


def slack(results: Sequence[Judgement]) -> str:
    """How far some weak checks stayed from their bounds, and what would have passed them all."""
    if (ratio := max(_nearness(result) or 0 for result in results)) > _LEAST_RATIO:
        side = "larger side" if ratio in map(tightness, results) else "larger side in size"
        return (
            f"the {side} was never less than about {number(1 / ratio, 2)} times the smaller, so a constant that is "
            "wrong by less than that would have passed"
        )
    is_signed = all(tightness(result) is None for result in results)
    how = "never had the same sign" if is_signed else f"were more than {number(1 / _LEAST_RATIO)} times apart"
    return f"the sides {how}, so a constant that is wrong by almost any factor would have passed"


def _nearness(result: Judgement) -> float | None:
    """The tightness, also of sides that were not both positive."""
    return max((each for each in (tightness(result), result.signed_tightness) if each is not None), default=None)


def _is_a_sign(claim: Claim) -> bool:
    """Whether a claim only compares with 0, so that it has no ratio to measure."""
    return all(0 in conclusion.args for conclusion in claim.conclusions)


def measures(result: Judgement) -> str:
    """The tightness in a line, with the points unless the detail gives them already."""
    said = []
    if result.points and result.topic != "points":
        close = f", {result.borderline:,} of them too close to call" if result.borderline else ""
        # A proof covers every point, and must not seem to cover only these.
        where = " of the runs" if result.proof is not None else ""
        said.append(f"{counted(result.points, 'point')}{where} met the premises{close}.")
    if tightness(result) is not None:
        said.append(f"Tightness {ratio(result)}{f' ({result.witness})' if result.witness else ''}.")
    return " ".join(said)


def ratio(result: Judgement) -> str:
    """The tightness, written so that a ratio near 1 does not read as 1."""
    value = tightness(result)
    if value is None:
        return ""
    gap = abs(1 - value)
    if 0 < gap < 1e-4:
        return f"1 {'−' if value < 1 else '+'} {number(gap, 1)}"
    return number(value, 5 if gap < 0.01 else 3)


def example(result: Judgement) -> Violation | None:
    """The violation to quote: a certified one if there is any, and of those the last, which a search has shrunk."""
    certified = [violation for violation in result.violations if violation.certificate]
    return certified[-1] if certified else next(iter(result.violations), None)


def violation_words(claim: Claim, violation: Violation) -> str:
    """A sentence on what fails, where, and with which values."""
    return f"{failure(claim, violation, violation_place(violation), violation_verb(violation))}."


def further_detail(result: Judgement) -> str:
    """The detail, less an opening that the words for a violation would say again."""
    return reduce(
        str.removeprefix, (violation_words(result.claim, v) for v in result.violations), result.detail
    ).strip()


def violation_verb(violation: Violation) -> str:
    return "fails" if violation.certificate else "is in doubt"


def violation_place(violation: Violation) -> str:
    """Where a violation is: at a point, or at a step of a run or of a search's case."""
    if violation.scenario == Kind.REAL:
        return f"at {violation.where}" if violation.where else "as it stands"
    run = _CASES.get(violation.scenario, violation.scenario)
    return f"in {run}" if violation.step is None else f"at step {violation.step:,} of {run}"


def violation_inputs(violation: Violation) -> str:
    """A sentence on the problem in which a violation is, unless its place says all."""
    return f"Inputs: {violation.where}." if violation.where and violation.scenario != Kind.REAL else ""


def violation_start(violation: Violation) -> str:
    """Where a violation's certificate starts, unless that is where its run does."""
    steps = (violation.certificate or {}).get("step", violation.step)
    return start_in_words(violation.step - steps, steps) if violation.step and violation.step != steps else ""


def violation_kind(violation: Violation) -> str:
    """The words that open a violation's line, and say whether it is certified."""
    return "Counterexample." if violation.certificate else "Suspected, not certified."


def outcomes(experiments: Iterable[ExperimentResult]) -> str:
    """The observations counted in a line: "5 observations: 4 reproduced, 1 inconclusive"."""
    counts = Counter(observation.outcome for experiment in experiments for observation in experiment.observations)
    parts = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{counted(counts.total(), 'observation')}: {parts}"


def experiments_in_brief(report: ReportData) -> str:
    """What became of the experiments that a report of the whole paper holds, and which it lacks."""
    return (
        f"The experiments {listed(experiment.id for experiment in report.experiments)} were repeated, with "
        f"{outcomes(report.experiments)}. Those on CIFAR-10, {listed(report.left_out)}, were not run."
    )


def facts(run: RunSummary) -> dict[str, str]:
    """A run's steps and facts as text for reading, each under its symbol or its name."""
    # A stepsize that is a formula stands as the `rate`, and "γ none" would deny a margin that was only not sought.
    known = {name: value for name, value in run.facts.items() if value is not None}
    named = {_SYMBOLS.get(name, name.replace("_", " ")): fact(value) for name, value in known.items()}
    return {"steps": number(run.steps), **named}


def fact(value: object, digits: int = 4) -> str:
    """Any JSON value, for reading."""
    if isinstance(value, Mapping):
        return ", ".join(f"{_SYMBOLS.get(name, name)} = {fact(item, digits)}" for name, item in value.items()) or "none"
    if isinstance(value, list | tuple):
        shown = ", ".join(fact(item, digits) for item in value[:_MOST_ITEMS]) or "none"
        return f"{shown} and {len(value) - _MOST_ITEMS:,} more" if len(value) > _MOST_ITEMS else shown
    return number(value, digits)


def tally(results: Sequence[Judgement]) -> str:
    """The verdicts counted in a line: "3 claims: 2 proved, 1 held"."""
    counts = Counter(result.verdict for result in results)
    parts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    return f"{counted(len(results), 'claim')}: {parts}" if results else "no claims"


def number(value: object, digits: int = 4) -> str:
    """A number for reading: 1,250, 0.0451 or 3.2×10⁻⁷."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return "none" if value is None else str(value)
    if isinstance(value, Integral) and abs(int(value)) < 10**12:
        return f"{int(value):,}".replace("-", "−")
    if not math.isfinite(value):
        return "no finite value"
    mantissa, _, exponent = f"{float(value):.{digits - 1}e}".partition("e")
    if -4 < int(exponent) < 6:
        return f"{float(f'{mantissa}e{exponent}'):,.15g}".replace("-", "−")
    power = power_of_ten(int(exponent))
    return power if float(mantissa) == 1 else f"{float(mantissa):.15g}×{power}".replace("-", "−")


def power_of_ten(exponent: int) -> str:
    return f"10{raised(exponent)}"
