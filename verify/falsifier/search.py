"""The search of a claim, from the first pass through its trials to a verdict, and the claims that it is asked about.

The work is a campaign's, so it can be spread over workers and resumed.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from time import monotonic
from typing import Any

import mpmath
from sympy import Basic

from bounds.claim import Claim, Kind
from bounds.errors import InputError, did_you_mean
from bounds.formula import unparse
from bounds.formula.parser import Number
from bounds.text import counted, listed
from verify.campaign.campaign import Campaign
from verify.checker.exact.decision import Ruling
from verify.derivations.real import judge
from verify.falsifier.first_pass import Scan, longer, run_scan, scans
from verify.falsifier.shrinking import shrink
from verify.falsifier.space import FREE, SearchSpace, Unsearchable, families
from verify.falsifier.trial import MOST_STEPS, Finding, attempt, refutes, trials
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict, Violation, failure

MOST_TRIALS = 10**9

_LEAST_TRIALS = 6  # However short the time: the first cases are so simple that a sharp claim is an equality on them.
_AFTER_A_FIND = 3  # Further trials, in which to find a worse one.
_BRIEF_TRIALS = {Kind.POINTWISE: 10, Kind.TRAJECTORY: 6}
_THOROUGH = 10
_SPELLINGS = {
    "′": "'",
    "≥": ">=",
    "≤": "<=",
    "==": "=",
    "θ": "theta",
    "τ": "tau",
    "κ": "kappa",
    "₀": "0",
    "−": "-",
    "e^(": "exp(",
}


def search(
    campaign: Campaign,
    claim: Claim,
    space: SearchSpace,
    seed: int,
    count: int | None,
    seconds: float,
    show: Callable[[float], None],
    with_first_pass: bool = True,
) -> Judgement:
    """Make the first pass over one claim, search it for `count` trials or for `seconds`, and shrink a counterexample.

    A claim in real variables goes to the prover instead.
    """
    show(0)
    if claim.kind is Kind.REAL:
        return judge(claim)
    try:
        allowed = families(claim, space)
    except Unsearchable as reason:
        return space.noted(Judgement(claim, Verdict.UNTESTED, str(reason)))
    scanned = _first_pass(campaign, claim, scans(claim, allowed, seed)) if with_first_pass else []
    climbs: list[Finding] = []
    planned, started = islice(trials(claim, allowed, seed), count), monotonic()
    last = _AFTER_A_FIND if any(map(refutes, scanned)) else math.inf
    tasks = ((str(index), trial) for index, trial in enumerate(planned))
    finished = campaign.map(partial(attempt, claim), tasks, stage=claim.id, seconds=seconds, at_least=_LEAST_TRIALS)
    with closing(finished):
        for index, (_, finding, _) in enumerate(finished):
            climbs.append(finding)
            show(len(climbs) / count if count else min(1.0, (monotonic() - started) / seconds))
            last = min(last, index + _AFTER_A_FIND) if refutes(finding) else last
            if index == last:
                break
    findings = [*climbs, *scanned]
    if last == math.inf:
        return space.noted(verdict(claim, findings, None))
    # The first find has the simplest structure, as a rule.
    first = next(index for index, finding in enumerate(findings) if refutes(finding))
    shrinking = partial(shrink, claim, allowed, (seed, first if first < len(climbs) else 0))
    (smallest,) = campaign.map(shrinking, [("smallest", findings[first])], stage=f"{claim.id} shrinking")
    return space.noted(verdict(claim, findings, smallest.value))


def _first_pass(campaign: Campaign, claim: Claim, planned: Sequence[Scan]) -> list[Finding]:
    """The findings of the scans and then of the long ones, up to the first that refutes the claim."""

    def made(batch: Sequence[Scan], stage: str) -> Iterator[Finding]:
        tasks = ((str(index), scan) for index, scan in enumerate(batch))
        finished = campaign.map(partial(run_scan, claim), tasks, stage=f"{claim.id} {stage}")
        with closing(finished):
            for _, finding, _ in finished:
                yield finding
                if refutes(finding):
                    return

    scanned = list(made(planned, "scans"))
    return scanned if any(map(refutes, scanned)) else [*scanned, *made(longer(planned, scanned), "long scans")]


def search_briefly(
    claims: Sequence[Claim], *, thorough: bool = False, seed: int = 0, progress: Progress | None = None
) -> list[Judgement]:
    """A short, repeatable search of claims about descent, whose results are to be merged with those of runs.

    Unless it is `thorough`, it spares the first pass for a paper's claim that has a derivation, and leaves such a
    claim out if its stronger form is searched.
    """
    with Campaign({}) as campaign:
        results, ids = [], {claim.id for claim in claims}
        for index, claim in enumerate(claims):
            count = _BRIEF_TRIALS[claim.kind] * (_THOROUGH if thorough else 1)
            show = progress_of(progress, claim, index, len(claims))
            with_first_pass = thorough or not claim.is_built_in or claim.derivation is None
            if with_first_pass or ids.isdisjoint(claim.stronger) or not claim.is_in_its_paper:
                results.append(search(campaign, claim, FREE, seed, count, math.inf, show, with_first_pass))
        return results


def progress_of(progress: Progress | None, claim: Claim, index: int, total: int) -> Callable[[float], None]:
    """A function that shows how far the search of one claim is, as a part of the whole."""
    return lambda done: progress(f"searching {claim.id}", index + done, total) if progress else None


def verdict(claim: Claim, findings: Sequence[Finding], smallest: dict[str, Any] | None) -> Judgement:
    """The result of a search, from its findings and the `smallest` counterexample if there is one.

    Only what was judged in Arb counts as a point: the best case of each climb, and a counterexample of the first pass.
    """
    outcomes = [Ruling[finding["outcome"]] for finding in findings if "outcome" in finding]
    held, close = outcomes.count(Ruling.HOLDS), outcomes.count(Ruling.TOO_CLOSE)
    tried = sum(finding["tried"] for finding in findings)
    climbs = [finding for finding in findings if "forecast" not in finding]
    effort = f"{counted(len(climbs), 'trial')} ({tried:,} cases)"
    counts = Judgement(claim, Verdict.HELD, "", points=held + close + outcomes.count(Ruling.REFUTED), borderline=close)
    if any(map(refutes, findings)):
        return _refuted(counts, max(filter(refutes, findings), key=_score), smallest, effort)
    if measured := [finding for finding in findings if finding.get("tightness") is not None]:
        tightest = max(measured, key=lambda finding: finding["tightness"])
        counts = replace(counts, tightness=tightest["tightness"], witness=f"search: {tightest['where']}")
    if suspects := [finding for finding in findings if "violation" in finding]:
        suspect = max(suspects, key=_score)
        outcome = Ruling[suspect["outcome"]]
        seen = "The premises hold" if outcome is Ruling.UNDEFINED else "Floats show a violation"
        detail = f"{seen} at {suspect['where']}, but {suspect.get('but', outcome.value)}."
        return replace(
            counts, verdict=Verdict.UNRESOLVED, detail=detail, violations=(Violation(**suspect["violation"]),)
        )
    if held:
        remark = f"A search of {effort} found no counterexample.{_extent(findings)}"
        return replace(counts, detail=remark, remarks=(remark,))
    if close:
        detail = f"In each case that {effort} ended on, the two sides were too close to tell apart."
        detail += _extent(findings)
        return replace(counts, verdict=Verdict.UNRESOLVED, detail=detail)
    nearest = max(findings, key=_score)
    miss = nearest.get("miss", "In exact arithmetic its best cases missed the premises.")
    nothing = f"A search of {effort}, whose trials run for up to {MOST_STEPS} steps, tested nothing."
    return Judgement(claim, Verdict.UNTESTED, f"{nothing} {miss}", topic=nearest.get("topic", ""))


def _extent(findings: Sequence[Finding]) -> str:
    """Sentences on what a search tried and on what it could not tell, each after a space."""
    said = []
    if sizes := [finding["size"] for finding in findings if "size" in finding]:
        samples, points, d, width = map(max, zip(*sizes, strict=True))
        different = f" ({counted(points, 'different point')})" if points < samples else ""
        said.append(
            f"Those that met the premises had up to {counted(samples, 'sample')}{different}, "
            f"{counted(d, 'dimension')} and {counted(width, 'neuron')}."
        )
    if scanned := [finding for finding in findings if "forecast" in finding and finding["tried"]]:
        activations, steps = {each["activation"] for each in scanned}, max(each["steps"] for each in scanned)
        runs = f", with runs of up to {steps:,} steps" if steps else ""
        said.append(f"Its first pass tried {counted(len(activations), 'activation')}{runs}.")
    doubtful, asked = (sum(finding.get(name, 0) for finding in findings) for name in ("doubtful", "asked"))
    if doubtful:
        said.append(f"Floats left {counted(doubtful, 'case')} in doubt, and ball arithmetic judged {asked:,} of them.")
    if lacked := sorted({finding["lacks"] for finding in findings if "lacks" in finding}):
        said.append(f"Problems in which {listed(lacked, last='or')} has no value were left out.")
    return "".join(f" {sentence}" for sentence in said)


def _refuted(counts: Judgement, worst: Finding, smallest: dict[str, Any] | None, effort: str) -> Judgement:
    violations = [replace(Violation(**worst["violation"]), scenario="search, worst")]
    if smallest:
        violations.append(Violation(**smallest))
    shown, small, large = violations[-1], mpmath.mpf(violations[0].lhs), mpmath.mpf(violations[0].rhs)
    said = f"A search of {effort} found a counterexample. {failure(counts.claim, shown, 'there')}. {shown.note}"
    ratio = float(small / large) if small > 0 and large > 0 else math.inf
    result = replace(counts, verdict=Verdict.REFUTED, detail=said.strip(), violations=tuple(violations))
    if math.isfinite(ratio):
        result = replace(result, tightness=ratio, witness=f"search: {worst['where']}")
    return result


def _score(finding: Finding) -> float:
    return float(finding.get("score", -math.inf))


def altered(claims: Sequence[Claim], tighten: Number | None, drop: Iterable[str]) -> list[Claim]:
    """The claims without the premises in `drop`, and then tightened.

    If `drop` names any premises, a claim that has none of them is left out.
    """
    wanted = [drop] if isinstance(drop, str) else list(drop)
    for text in wanted:
        if not any(_matches(text, claim) for claim in claims):
            names = list(dict.fromkeys(premise.name for claim in claims for premise in claim.given))
            owner = f"{claims[0].id} has no" if len(claims) == 1 else "None of these claims has a"
            raise InputError(
                f"{owner} premise {text!r}.{did_you_mean(str(text), names)} "
                f"The premises are: {', '.join(names) or 'none'}."
            )
    result = []
    for claim in claims:
        if (lost := _lost(claim, wanted)) or not wanted:
            lesser = reduce(Claim.without, lost, claim)
            result.append(lesser if tighten is None else lesser.tightened(tighten))
    return result


def _lost(claim: Claim, wanted: Sequence[str]) -> tuple[str, ...]:
    """The premises that any of the texts names, in the claim's order."""
    named = {name for text in wanted for name in _matches(text, claim)}
    return tuple(dict.fromkeys(premise.name for premise in claim.given if premise.name in named))


def _matches(text: str, claim: Claim) -> list[str]:
    """The premises that a text names. "1" and "Assumption 1" stand for 1A, 1B and 1C, and "(4)" for S4."""
    if exactly := [premise.name for premise in claim.given if premise.name == text]:
        return exactly
    key = _key(str(text))
    key = {"(4)": "s4", "(5)": "s5"}.get(key, key)
    names = [premise.name for premise in claim.given]
    by_name = [name for name in names if key == _key(name) or re.fullmatch(f"{re.escape(key)}[abc]", _key(name))]
    return by_name or [p.name for p in claim.premises if key in {_key(p.label), *_conditions(p.condition)}]


def _conditions(condition: Basic) -> set[str]:
    """A condition as `gdverify show` prints it, and with each symbol as it is typeset (Z for any_Z)."""
    text = typeset = unparse(condition)
    for symbol in condition.free_symbols:
        typeset = typeset.replace(symbol.name, getattr(symbol, "latex", symbol.name).lstrip("\\"))
    return {_key(text), _key(typeset)}


def _key(text: str) -> str:
    for written, plainly in _SPELLINGS.items():
        text = text.replace(written, plainly)
    return re.sub(r"^(assumption|premise)|[\s_]|(?<=[a-z])-(?=[a-z])", "", text.strip().lower())
