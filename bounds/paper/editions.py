"""The claims as earlier releases stated them, which stored certificates are about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Basic, log

from bounds.claim import Claim, Premise, Range, original_id
from bounds.descent.vocabulary import L, r
from bounds.paper.contents import PAPER
from bounds.paper.premises import ASSUMPTION_1, TWO_LAYER
from bounds.paper.vocabulary import margin_a
from bounds.symbols.functions import iota
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import replaced


@dataclass(frozen=True, eq=False)
class Edition:
    """How a release differs from the one after it.

    It `lacks` some of the paper's claims, and `states` some with other fields. It `defines` some quantities otherwise,
    in anybody's claims. In none did the names of the vocabulary bring their ranges.
    """

    lacks: Sequence[str] = ()
    states: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    defines: Mapping[Defined, Defined] = field(default_factory=dict)

    def of(self, claim: Claim, is_the_papers: bool) -> Claim | None:
        """A claim of the next release as this one had it, or None if it had none."""
        if is_the_papers and claim.id in self.lacks:
            return None
        if is_the_papers and claim.id in self.states:
            claim = _earlier(claim, **self.states[claim.id])
        if any(isinstance(premise, Range) for premise in claim.given):
            claim = _earlier(claim, given=[premise for premise in claim.given if not isinstance(premise, Range)])
        if self.defines.keys().isdisjoint(claim.parts):
            return claim
        premises = [Premise(premise.name, self._redefined(premise.condition)) for premise in claim.premises]
        return _earlier(claim, given=[*claim.assumptions, *premises], then=[*map(self._redefined, claim.conclusions)])

    def _redefined(self, expr: Basic) -> Any:
        affected = (each for each in expr.atoms(Defined) if not self.defines.keys().isdisjoint(parts(each)))
        return replaced(expr, {each: self.defines.get(each) or self._rebuilt(each) for each in affected})

    def _rebuilt(self, name: Defined) -> Defined:
        return type(name)(name.name, self._redefined(name.definition), name.latex, name.meaning)


# fmt: off
EDITIONS = (
    Edition(
        lacks=(
            "thm-2.2/bounded", "thm-2.2/approximation-printed", "thm-4.1/transition-printed", "cor-4.2/risk-printed",
            "cor-4.2/budget-printed", "thm-4.3/printed", "fact-A.1/printed", "lem-A.2/lower-printed", "lem-A.7/sign",
            "lem-A.8/printed", "lem-A.9/risk", "lem-A.10/ratio-printed", "lem-A.12/printed", "lem-A.13/printed",
            "lem-B.1/printed", "thm-B.3/printed", "lem-C.2/printed", "lem-C.2/repaired", "lem-C.3/norm",
            "lem-C.3/bound-printed", "lem-C.3/bound-repaired", "lem-C.4/printed", "app-D/mean-risk",
            "app-D/potential-printed", "app-D/potential-repaired", "lem-G.2/outside", "lem-G.2/everywhere",
        ),
        defines={margin_a: Defined("margin_a", iota(log(1 / L)) / r, r"\gamma^a", "as an earlier release defined it")},
    ),
    Edition(states={"sec-2/two-layer": {"given": [TWO_LAYER, ASSUMPTION_1]}}),
)
"""The latest comes first."""
# fmt: on


def statements_of(claim: Claim) -> list[Claim]:
    """The claim, and then each earlier statement of it."""
    return list(dict.fromkeys([claim, *filter(None, _history(claim))]))


def _history(claim: Claim) -> Iterator[Claim | None]:
    """The claim in each edition. One that was altered from the paper's is altered alike there."""
    name = original_id(claim.id)
    is_the_papers = claim.is_built_in and name in PAPER and PAPER[name].altered_to(claim.id) == claim
    form: Claim | None = PAPER[name] if is_the_papers else claim
    for edition in EDITIONS:
        form = form and edition.of(form, is_the_papers)
        yield form and form.altered_to(claim.id)


def _earlier(claim: Claim, **fields: Any) -> Claim:
    """What is said of a claim today, and its derivation, are not about its earlier statement."""
    return replace(claim, **fields, is_earlier=True, page=None, note="", stronger=(), derivation=None, uses=())
