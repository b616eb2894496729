"""A paper: its claims, and all that is needed to judge them and to report on them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, Literal, SupportsIndex

from bounds.claim import Assumption, Claim, Kind, Provenance, by_id, flatten
from bounds.derivation import Derivation
from bounds.errors import InputError, did_you_mean
from bounds.source.picture import LAST_RISE, OF_ANY_RUN, Curves, Mark
from bounds.source.scenario import Scenario
from bounds.source.standing import STANDING
from bounds.text import require_line


@dataclass(frozen=True)
class Limit:
    """A limit that a paper asserts at some `place`. No claim can state one, so it has the `bounds` that give it, by
    their ids, and the one `step` of analysis that is left to the reader."""

    place: str
    says: str
    bounds: Sequence[str]
    step: str


_KINDS = {
    "claims": Claim,
    "scenarios": Scenario,
    "assumptions": Assumption,
    "standing": Assumption,
    "marks": Mark,
    "curves": Curves,
    "limits": Limit,
}


@dataclass(frozen=True, eq=False, repr=False)
class Paper:
    """A paper, as it is judged. Iterate over it for its claims, or index it by a claim's id.

    It holds copies of the `claims`, in their order, and those know their paper. One with no provenance is `restated`.
    Each claim about descent has the `standing` assumptions. `assumptions` are those whose failure a run's notes
    mention, by default all. `derivations`, `rates` and `witnesses`, the runs that refute an erratum, go by a claim's
    id, and `places` and `main_results` by the part of an id before its slash. The `note` is shown wherever the paper
    is cited, and `copy` says once from what text the claims were read.
    """

    title: str
    citation: str
    _: KW_ONLY
    claims: Sequence[Claim]
    scenarios: Sequence[Scenario] = ()
    assumptions: Sequence[Assumption] = ()
    standing: Sequence[Assumption] = STANDING
    derivations: Mapping[str, Derivation] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    main_results: Mapping[str, str] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    curves: Sequence[Curves] = ()
    rates: Mapping[str, Literal["risk", "norm"]] = field(default_factory=dict)
    witnesses: Mapping[str, Sequence[Scenario]] = field(default_factory=dict)
    limits: Sequence[Limit] = ()
    note: str = ""
    copy: str = ""
    address: str = field(default="", init=False)
    """Where the built-in paper is declared, as "module:name". Empty for any other."""

    def __post_init__(self) -> None:
        require_line(self.title, "A paper's title")
        try:
            if not all(isinstance(words, str) for words in (self.citation, self.note, self.copy)):
                raise InputError("its citation, its note and its copy must be text.")
            for name, kind in _KINDS.items():
                object.__setattr__(self, name, _all_of(kind, getattr(self, name), name))
            self._check_ids()
            witnesses = {name: _all_of(Scenario, runs, "witnesses") for name, runs in self.witnesses.items()}
            object.__setattr__(self, "witnesses", witnesses)
            self._check_picture()
            object.__setattr__(self, "claims", tuple(map(self._adopted, by_id(self.claims).values())))
            used = (assumption for claim in self.claims for assumption in claim.assumptions)
            object.__setattr__(self, "assumptions", self.assumptions or tuple(dict.fromkeys(used)))
            _require_distinct("assumptions", [a.name for a in {*self.assumptions, *self.standing, *used}])
            _require_distinct("scenarios", [scenario.name for scenario in self.scenarios])
        except InputError as error:
            raise InputError(f"The paper {self.title!r}: {error}") from None

    def __iter__(self) -> Iterator[Claim]:
        return iter(self.claims)

    def __contains__(self, item: object) -> bool:
        return any(item in (claim, claim.id) for claim in self)

    def __getitem__(self, claim_id: str) -> Claim:
        for claim in self:
            if claim.id == claim_id:
                return claim
        raise KeyError(f"This paper has no claim {claim_id}.{did_you_mean(str(claim_id), (c.id for c in self))}")

    def __repr__(self) -> str:
        return f"<Paper {self.title!r}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # Another process has the built-in paper already, so a claim that is sent there need not bring it along.
        return (resolve_name, (self.address,)) if self.address else super().__reduce_ex__(protocol)

    def _adopted(self, claim: Claim) -> Claim:
        """A copy of the claim that belongs here. `replace` would write out its derivation, which is slow."""
        adopted = replace(claim, derivation=self.derivations[claim.id]) if claim.id in self.derivations else copy(claim)
        # What stands beside the dynamics is a premise like any other: derivations use it, and certificates list it.
        further = [] if claim.kind is Kind.REAL else [each for each in self.standing if each not in STANDING]
        provenance = Provenance.RESTATED if claim.provenance is Provenance.USER else claim.provenance
        vars(adopted).update(paper=self, provenance=provenance, given=tuple(dict.fromkeys([*further, *claim.given])))
        vars(adopted).pop("is_proved", None)  # That was found for the paper from which it came.
        return adopted

    def _check_ids(self) -> None:
        if not self.claims:
            raise InputError("it has no claim.")
        ids, statements = [claim.id for claim in self], [claim.statement for claim in self]
        tables = {"derivations": ids, "rates": ids, "witnesses": ids, "places": statements, "main_results": statements}
        for name, known in tables.items():
            if not isinstance(table := getattr(self, name), Mapping):
                raise InputError(f"`{name}` must be a dict, whose keys are ids.")
            if strays := [key for key in table if key not in known]:
                raise InputError(f"`{name}` names {strays[0]!r}, which it lacks.{did_you_mean(str(strays[0]), known)}")
        named = {
            "a claim is repaired by": [claim.repair for claim in self if claim.repair is not None],
            "a claim has the stronger form": [name for claim in self for name in claim.stronger],
            "a limit rests on": [name for limit in self.limits for name in flatten(limit.bounds)],
        }
        for how, names in named.items():
            if strays := [name for name in names if name not in ids]:
                raise InputError(f"{how} {strays[0]!r}, which it lacks.{did_you_mean(str(strays[0]), ids)}")
        if strays := [c.id for c in self if c.id in self.witnesses and (c.kind is Kind.REAL or not c.is_erratum)]:
            raise InputError(f"{strays[0]} has witnesses, but only an erratum about descent can.")
        for words in (*self.places.values(), *self.main_results.values()):
            require_line(words, "each place and main result")
        if not set(self.rates.values()) <= {"risk", "norm"}:
            raise InputError("a rate is that of the 'risk' or of the 'norm'.")

    def _check_picture(self) -> None:
        names = [mark.name for mark in self.marks]
        _require_distinct("marks", [LAST_RISE, *names])
        _require_distinct("marks", [LAST_RISE, *(mark.label or mark.name for mark in self.marks)])
        drawn = {(*item, plot.logarithmic) for plot in (*OF_ANY_RUN, *self.curves) for item in plot.formulas.items()}
        _require_distinct("curves", [name for name, *_ in drawn])
        if strays := [plot.since for plot in self.curves if plot.since not in ("", *names)]:
            raise InputError(f"a plot starts at {strays[0]!r}, which is none of its marks.")
        if sum(mark.stable for mark in self.marks) > 1:
            raise InputError("only one mark can be the start of the stable phase.")


def _all_of(kind: type, given: Any, name: str) -> tuple[Any, ...]:
    items = flatten(list(given) if isinstance(given, Iterable) and not isinstance(given, str) else given)
    if strays := [item for item in items if not isinstance(item, kind)]:
        raise InputError(f"each of its {name} must be a verify.{kind.__name__}, not {strays[0]!r:.60}.")
    return tuple(items)


def _require_distinct(what: str, names: list[str]) -> None:
    if repeated := sorted(name for name in names if names.count(name) > 1):
        raise InputError(f"two different {what} are named {repeated[0]!r}. Rename one.")
