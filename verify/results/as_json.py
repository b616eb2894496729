"""Results and run summaries as JSON and back, so that a task can return them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from bounds.claim import Claim
from verify.results.argument import Argument, ArgumentLine, Formula, ProvedLemma, Reference
from verify.results.paths import shareable
from verify.results.result import Judgement, Verdict, Violation
from verify.results.run_summary import Curve, Fit, RunSummary, Trace

_KINDS = (Argument, Curve, Fit, Formula, Judgement, ArgumentLine, ProvedLemma, Reference, RunSummary, Trace, Violation)
_STORED_AS = {kind: kind.__name__ for kind in _KINDS} | {ArgumentLine: "Line"}
_RECORDS = {name: kind for kind, name in _STORED_AS.items()}


def to_json(value: Any) -> Any:
    """A value in JSON's own types.

    Whatever is not plain becomes {kind: content}. A claim is written as its id.
    """
    match value:
        case Claim():
            return {"claim": value.id}
        case Verdict():
            return {"verdict": str(value)}
        case np.ndarray():
            return {"floats": value.tolist()}
        case np.generic():
            return value.item()
        case list():
            return [to_json(item) for item in value]
        case Formula() | Reference():
            return {type(value).__name__: value._asdict()}
        case tuple():
            return {"tuple": to_json(list(value))}
        case Mapping():
            return {"mapping": {key: to_json(item) for key, item in value.items()}}
        case _ if type(value) in _KINDS:
            value = shareable(value)  # A campaign stores it beside its report.
            return {_STORED_AS[type(value)]: {each.name: to_json(getattr(value, each.name)) for each in fields(value)}}
    return value


def from_json(value: Any, claims: Mapping[str, Claim]) -> Any:
    """The value that `to_json` wrote, with each claim looked up in `claims`."""
    if isinstance(value, list):
        return [from_json(item, claims) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    match kind:
        case "claim":
            return claims[content]
        case "verdict":
            return Verdict(content)
        case "floats":
            return np.array(content, dtype=np.float64)
        case "tuple":
            return tuple(from_json(content, claims))
    items = {key: from_json(item, claims) for key, item in content.items()}
    return items if kind == "mapping" else _RECORDS[kind](**items)
