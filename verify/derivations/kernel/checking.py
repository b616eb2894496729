"""The check of a derivation's certificate. All that it holds is only a proposal, to which the rules are applied anew.

A certificate lists parts: the lemmas, each after those it cites, and last the claim's own. A part has a table of terms
and a list of steps. A term or a step refers to others by their positions, and only to earlier ones.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from bounds.claim import Claim
from verify.derivations.kernel.normal import make
from verify.derivations.kernel.reading import read_claim
from verify.derivations.kernel.rules import RULES, Fact
from verify.derivations.kernel.terms import Refused, Term, require
from verify.prover.kernel.rules import Rule as ProverStep
from verify.prover.kernel.terms import Declined
from verify.prover.storage import read_step

MAX_ENTRIES = 20_000

_Item = TypeVar("_Item")


class Checked(NamedTuple):
    """A step that has been checked. Among its arguments a fact is given by the position of its step."""

    rule: str
    arguments: Mapping[str, Any]
    fact: Fact


@dataclass(frozen=True, eq=False)
class Part:
    """The checked derivation of one lemma or claim."""

    terms: tuple[Term, ...]
    steps: tuple[Checked, ...]

    @property
    def fact(self) -> Fact:
        return self.steps[-1].fact


def check_part(stored: Mapping[str, Any], lemmas: Mapping[str, Part]) -> Part:
    """Apply the steps of a part, which may cite these lemmas. Raises Refused if one does not apply."""
    entries = len(stored["terms"]) + len(stored["steps"])
    require(entries <= MAX_ENTRIES, f"it has more than the limit of {MAX_ENTRIES:,} terms and steps")
    cited = sorted({step["lemma"] for step in stored["steps"] if step["rule"] == "cite"})
    for name in cited:
        require(name in lemmas, f"it cites {name:.60}, which is not derived before it")
    return _checked(json.dumps([stored["terms"], stored["steps"]]), tuple((name, lemmas[name].fact) for name in cited))


def check_claim(claim: Claim, fact: Fact) -> None:
    """Raise Refused unless the fact is the claim as it is declared, or more."""
    granted, conclusions = read_claim(claim)
    require(set(conclusions) <= set(fact.then), f"its last step is not the conclusion of {claim.id}")
    require(fact.given <= granted, f"it assumes more than the premises of {claim.id}")


# Many certificates share a lemma. Its check depends on nothing but its text and on what it cites.
@lru_cache(maxsize=512)
def _checked(text: str, cited: tuple[tuple[str, Fact], ...]) -> Part:
    stored_terms, stored_steps = json.loads(text)
    terms: list[Term] = []
    for head, label, *args in stored_terms:
        terms.append(make(head, *(_earlier(terms, position) for position in args), label=label))
    steps: list[Checked] = []
    facts, lemmas = list[Fact](), dict(cited)
    for number, stored in enumerate(stored_steps):
        try:
            steps.append(_apply(stored, terms, facts, lemmas))
            facts.append(steps[-1].fact)
        except (Refused, Declined) as reason:
            raise Refused(f"step {number} fails: {reason}") from None
    require(steps, "it has no steps")
    return Part(tuple(terms), tuple(steps))


def _apply(stored: dict[str, Any], terms: list[Term], facts: list[Fact], lemmas: Mapping[str, Fact]) -> Checked:
    name = stored.pop("rule")
    if name == "cite":
        return Checked(name, stored, lemmas[stored["lemma"]])
    require(name in RULES, "it names no known rule")
    kinds = {argument: kind for argument, kind in get_type_hints(RULES[name]).items() if argument != "return"}
    require(stored.keys() == kinds.keys(), f"{name} has the arguments: {', '.join(kinds)}")

    def read(value: Any, kind: Any, facts: Sequence[object]) -> Any:
        if get_origin(kind) is tuple:
            require(isinstance(value, list), "a list is needed")
            return tuple(read(item, get_args(kind)[0], facts) for item in value)
        if kind is ProverStep:
            return read_step(value)
        require(kind is not str or isinstance(value, str), "a name is needed")
        return value if kind is str else _earlier(terms if kind is Term else facts, value)

    fact = RULES[name](**{argument: read(stored[argument], kind, facts) for argument, kind in kinds.items()})
    positions = range(len(facts))
    shown = {k: stored[k] if k == "proof" else read(stored[k], kind, positions) for k, kind in kinds.items()}
    return Checked(name, shown, fact)


def _earlier(items: Sequence[_Item], position: int) -> _Item:
    require(type(position) is int and 0 <= position < len(items), "it refers to nothing that comes before it")
    return items[position]
