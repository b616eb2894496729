"""What a command ran, in a sentence or two for the first screen of its report."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from bounds.text import counted, listed
from verify.report.wording import alterations, number
from verify.results.report import Report

_HELD = ("activation", "loss", "stepsize", "weight_decay")
_DEFAULTS = {"scale": "1", "loss": "logistic", "weight_decay": "0"}
_MOST_NAMED = 3


def subject(report: Report) -> str:
    """Empty if the report's title says it all."""
    sentences = {"falsify": _search, "sweep": _grid, "experiment": _experiments}.get(report.command, _run)
    return " ".join([*sentences(report), *_altered(report)])


def _run(report: Report) -> Iterator[str]:
    if len(report.runs) == 1 and report.command != "run":
        yield f"The run: {report.runs[0].description or report.runs[0].name}."


def _experiments(report: Report) -> Iterator[str]:
    return (f"{each.id}: {each.title}. {each.setup}" for each in report.experiments)


def _search(report: Report) -> Iterator[str]:
    options, ids = report.options, [result.claim.id for result in report]
    effort = counted(options["trials"], "trial") if options.get("trials") else f"{number(options.get('budget'))} s"
    claims = listed(ids) if len(ids) <= _MOST_NAMED else counted(len(ids), "claim")
    held = _chosen(options, _HELD)
    yield f"Searched: {claims}, with {effort}{' each' * (len(ids) > 1)}{f', keeping {listed(held)}' * bool(held)}."


def _grid(report: Report) -> Iterator[str]:
    options, facts = report.options, [run.facts for run in report.runs]
    varies, symbol = ("eta", "η") if options.get("eta") else ("stepsize", "η̃")
    activations = dict.fromkeys(each["activation"] for each in facts if "activation" in each)
    axes = [f"{symbol} = {_values(options[varies])}", f"m = {_values(options['width'])}"]
    axes += [f"seed{'s' * (len(options['seeds']) > 1)} {_values(options['seeds'])}", listed(activations)]
    axes += _chosen(options, ("scale", "loss", "weight_decay"))
    runs = f"{counted(len(facts), 'run')} of {counted(options['steps'], 'step')} on {(report.data or {}).get('name')}"
    yield f"{runs}, over this grid: {'; '.join(filter(None, axes))}."


def _chosen(options: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """Those of the named options that were not left as they are by default, in words."""
    chosen = (name for name in names if options.get(name) not in (None, _DEFAULTS.get(name)))
    return [f"the {name.replace('_', ' ')} {options[name]}" for name in chosen]


def _values(values: Sequence[Any]) -> str:
    """A list, or the ends of a run of whole numbers."""
    if len(values) > _MOST_NAMED and all(isinstance(a, int) and b == a + 1 for a, b in pairwise(values)):
        return f"{values[0]} to {values[-1]}"
    return listed(values)


def _altered(report: Report) -> Iterator[str]:
    ways: dict[str, list[str]] = {}
    for claim in (result.claim for result in report if result.claim.is_altered):
        ways.setdefault(alterations(claim), []).append(claim.id)
    for way, ids in ways.items():
        is_all = len(ids) == len(report)
        who = listed(ids, _MOST_NAMED) if not is_all else "Each claim" if len(ids) > 1 else "The claim"
        yield f"{who} {'was' if is_all or len(ids) == 1 else 'were each'} altered on purpose: {way}."
