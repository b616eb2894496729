"""Proofs and counterexamples as JSON.

What is read from a certificate is only a proposal, which the kernel checks.
"""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args, get_origin

import sympy

from bounds.claim import Claim
from bounds.formula import parse
from verify.prover.kernel.rules import RULES, Rule
from verify.prover.kernel.statement import ExactPoint, FailureCase, Gap, Statement, satisfies, term_of
from verify.prover.kernel.terms import Declined, Term


def failure_at(statement: Statement, point: ExactPoint) -> FailureCase:
    """The way in which a conclusion has a value at the point and is false. Raises Declined if there is none."""
    for failure in statement.failures():
        if not isinstance(failure.outcome, Gap) and satisfies(point, failure.facts, statement.whole):
            return failure
    raise Declined("at its point, a premise or the failure of the conclusion could not be shown")


def statement_of(claim: Claim) -> Statement:
    return Statement([premise.condition for premise in claim.premises], claim.conclusions)


# Steps and points as JSON


def write_step(rule: Rule) -> dict[str, Any]:
    """A step as JSON: the name of its rule in lower case, and each of its fields."""
    return {"rule": type(rule).__name__.lower(), **{name: _written(value) for name, value in vars(rule).items()}}


def read_step(stored: Any) -> Rule:
    """The step that `write_step` stored. Raises Declined unless it has just its rule's fields, of the right types."""
    if not (isinstance(stored, Mapping) and isinstance(stored.get("rule"), str) and stored["rule"] in RULES):
        raise Declined("a step names no known rule")
    rule: Any = RULES[stored["rule"]]
    kinds = {field.name: field.type for field in fields(rule)}
    if stored.keys() != {"rule", *kinds}:
        raise Declined(f"a {stored['rule']} step has the fields: {', '.join(['rule', *kinds])}")
    step: Rule = rule(**{name: _read(stored[name], kind) for name, kind in kinds.items()})
    return step


def write_point(point: ExactPoint) -> dict[str, str]:
    return {x: str(point[x]) for x in sorted(point)}


def read_point(stored: Any, variables: list[str]) -> ExactPoint:
    if not (isinstance(stored, Mapping) and stored.keys() == set(variables)):
        raise Declined(f"a point must give exactly these variables: {', '.join(variables) or 'none'}")
    return {x: _read(stored[x], Term) for x in variables}


def _written(value: Any) -> Any:
    return str(value) if isinstance(value, Term) else list(map(_written, value)) if isinstance(value, tuple) else value


def _read(value: Any, kind: Any) -> Any:
    if kind is Term and isinstance(value, str):
        return term_of(term_formula(value))
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_read(item, get_args(kind)[0]) for item in value)
    if type(value) is not kind:
        raise Declined(f"{str(value)[:40]!r} is of the wrong type")
    return value


def term_formula(text: str) -> sympy.Basic:
    """Parse the text of a term, in which e is a variable like any other.

    A term writes Euler's number as exp(1).
    """
    names = {word: sympy.Symbol(word, real=True) for word in re.findall(r"[^\W\d][^-+*/() ]*", text) if word != "pi"}
    return parse(text, names)
