"""The search of a claim: its trials, run as a campaign and turned into a result."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial, reduce
from itertools import islice
from time import monotonic

from sympy import Basic

from bounds.claim import Claim, Kind
from bounds.errors import InputError, did_you_mean
from bounds.formula import unparse
from bounds.formula.parser import Number
from verify.campaign.campaign import Campaign
from verify.falsifier.regime import FREE, Regime, Unsearchable, families
from verify.falsifier.shrinking import shrink
from verify.falsifier.survey import Glance, as_trial, glances, longer, look
from verify.falsifier.trial import Finding, attempt, refutes, trials, verdict
from verify.prover.prove import judge
from verify.results.report import Progress
from verify.results.result import Judgement, Verdict

MOST_TRIALS = 10**9

_LEAST_TRIALS = 6  # However short the time: the first cases are so simple that a sharp claim is an equality on them.
_AFTER_A_FIND = 3  # Further trials, in which to find a worse one.
_BRIEF_TRIALS = {Kind.POINTWISE: 10, Kind.TRAJECTORY: 6}
_THOROUGH = 10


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
            show = share(progress, claim, index, len(claims))
            surveys = thorough or not claim.is_built_in or claim.derivation is None
            if surveys or ids.isdisjoint(claim.stronger) or not claim.is_in_its_paper:
                results.append(search(campaign, claim, FREE, seed, count, math.inf, show, surveys))
        return results


def search(
    campaign: Campaign,
    claim: Claim,
    regime: Regime,
    seed: int,
    count: int | None,
    seconds: float,
    show: Callable[[float], None],
    surveys: bool = True,
) -> Judgement:
    """Make the first pass over one claim, search it for `count` trials or for `seconds`, and shrink a counterexample.

    A claim in real variables goes to the prover instead.
    """
    show(0)
    if claim.kind is Kind.REAL:
        return judge(claim)
    try:
        kinds = families(claim, regime)
    except Unsearchable as reason:
        return regime.noted(Judgement(claim, Verdict.UNTESTED, str(reason)))
    looks = _first_pass(campaign, claim, glances(claim, kinds, seed)) if surveys else []
    climbs: list[Finding] = []
    planned, started = islice(trials(claim, kinds, seed), count), monotonic()
    last = _AFTER_A_FIND if any(map(refutes, looks)) else math.inf
    tasks = ((str(index), trial) for index, trial in enumerate(planned))
    finished = campaign.map(
        partial(attempt, claim),
        tasks,
        stage=claim.id,
        seconds=seconds,
        at_least=_LEAST_TRIALS,
    )
    with closing(finished):
        for index, (_, finding, _) in enumerate(finished):
            climbs.append(finding)
            show(len(climbs) / count if count else min(1.0, (monotonic() - started) / seconds))
            last = min(last, index + _AFTER_A_FIND) if refutes(finding) else last
            if index == last:
                break
    findings = [*climbs, *looks]
    if last == math.inf:
        return regime.noted(verdict(claim, findings, None))
    # The first find has the simplest structure, as a rule.
    first = next(index for index, finding in enumerate(findings) if refutes(finding))
    trial = next(islice(trials(claim, kinds, seed), first, None)) if first < len(climbs) else None
    (smallest,) = campaign.map(
        partial(shrink, claim, kinds),
        [("smallest", (trial or as_trial(findings[first], regime, seed), findings[first]))],
        stage=f"{claim.id} shrinking",
    )
    return regime.noted(verdict(claim, findings, smallest.value))


def _first_pass(campaign: Campaign, claim: Claim, planned: Sequence[Glance]) -> list[Finding]:
    """The findings of the glances and then of the long ones, up to the first that refutes the claim."""

    def made(batch: Sequence[Glance], stage: str) -> Iterator[Finding]:
        tasks = ((str(index), glance) for index, glance in enumerate(batch))
        finished = campaign.map(partial(look, claim), tasks, stage=f"{claim.id} {stage}")
        with closing(finished):
            for _, finding, _ in finished:
                yield finding
                if refutes(finding):
                    return

    looks = list(made(planned, "glances"))
    return looks if any(map(refutes, looks)) else [*looks, *made(longer(planned, looks), "long glances")]


def share(progress: Progress | None, claim: Claim, index: int, total: int) -> Callable[[float], None]:
    """A function that shows how far the search of one claim is, as a part of the whole."""
    return lambda done: progress(f"searching {claim.id}", index + done, total) if progress else None


# JOINED The claims that `tighten` and `drop` ask for.


_SPELLINGS = {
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
    return by_name or [premise.name for premise in claim.premises if key in _conditions(premise.condition)]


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
