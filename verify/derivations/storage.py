"""Deductions as a part of a certificate holds them. `kernel.checking` reads that."""

import json
from collections.abc import Iterable
from typing import Any

from bounds.symbols.quantity import Quantity
from verify.derivations.deduction import Deduction
from verify.derivations.kernel.terms import Term, subterms
from verify.prover.kernel.rules import Rule
from verify.prover.storage import write_step


def write_part(last: Deduction, names: Iterable[tuple[Term, Quantity]]) -> dict[str, Any]:
    """The terms and steps that lead to a deduction, each once, and the names by which they are shown."""
    terms: dict[Term, int] = {}
    steps: dict[str, int] = {}
    positions: dict[Deduction, int] = {}
    shown: set[Term] = set()

    def written(value: Any) -> Any:
        match value:
            case Deduction() if value not in positions:
                step = {"rule": value.rule, **{name: written(item) for name, item in value.arguments.items()}}
                positions[value] = steps.setdefault(json.dumps(step), len(steps))
                shown.update(subterms(*value.fact.given, *value.fact.then))
                return positions[value]
            case Deduction():
                return positions[value]
            case Term():
                for part in subterms(value):
                    terms.setdefault(part, len(terms))
                return terms[value]
            case tuple():
                return [written(item) for item in value]
            case Rule():
                return write_step(value)
        return value

    written(last)
    named = sorted([name.name, name.latex, term] for term, name in dict(names).items() if term in shown)
    return {
        "names": [[name, latex, written(term)] for name, latex, term in named],
        "terms": [[term.head, term.label, *(terms[arg] for arg in term.args)] for term in terms],
        "steps": [json.loads(step) for step in steps],
    }
