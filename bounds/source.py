"""A paper as a value: its claims, and all that is needed to judge them and to report on them.

`bounds.paper` is one such value, and a user's file may hold another. Besides its claims, a paper has standing
assumptions, the scenarios on which it is tested, and what it adds to the picture of a run: marks, curves and the bounds
that its claims put on the risk.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple, SupportsIndex

import sympy
from sympy import Basic, Expr, Mul

from bounds.activations import Activation, Constants
from bounds.claim import Assumption, Claim, Kind, Premise, Provenance, by_id, flatten, is_condition, is_fixed
from bounds.derivation import Derivation
from bounds.descent.dynamics import Dynamics
from bounds.descent.vocabulary import L, grad_norm, margin, mean_L, r, stepsize, t
from bounds.errors import InputError, did_you_mean
from bounds.formula.parser import Number
from bounds.proof import NumberedProof, Proof, numbered
from bounds.symbols.operators import FOLDS
from bounds.symbols.quantity import Defined, Quantity, parts
from bounds.symbols.unevaluated import without_floats
from bounds.text import require_line
from bounds.threads import cached_property

LAST_RISE = "last rise"
"""The mark that any run may have."""
GAIN = "gain of 1/L"
"""The curve of what a small step adds to 1/L."""

LOGISTIC_LOSS = Assumption("logistic-loss", "the loss is logistic")
PLAIN_DESCENT = Assumption("plain-descent", "the update is gradient descent with a constant stepsize")
STANDING = (LOGISTIC_LOSS, PLAIN_DESCENT)
"""The assumptions on the dynamics that every derivation makes, and a paper too unless it says otherwise."""


@dataclass(frozen=True, eq=False)
class Scenario:
    """One of the runs of `gdverify run`. It is inert data: its fields are the arguments of `problem` and `check`.

    `data` may also be a function of the seed, ("separable", n, d, margin), ("two-point", margin) or ("points", x, y).
    With eta="accelerated_eta" and no `steps`, the run has the fewest that this stepsize is meant for. A `thorough`
    scenario is run only on request.
    """

    name: str
    purpose: str
    data: Any
    activation: Activation | Expr | str
    width: int | None = None
    eta: Number | None = None
    steps: int | None = None
    constants: Literal["sharp", "paper"] | Constants = "sharp"
    _: KW_ONLY
    stepsize: Number | None = None
    start: Any = "random"
    signs: Sequence[int] | None = None
    scale: Number = 1
    loss: str | Expr = "logistic"
    weight_decay: Number = 0
    thorough: bool = False

    def __post_init__(self) -> None:
        require_line(self.name, "A scenario's name")


def _formula(given: Any, what: str) -> Basic:
    """A formula or a condition in the vocabulary."""
    expr = given.condition if isinstance(given, Premise) else given
    if not isinstance(expr, Basic):
        raise InputError(f"{what} must be written in the symbols of verify.vocabulary, not as {given!r:.60}.")
    if unknown := [part for part in parts(expr) if isinstance(part, sympy.Symbol) and not isinstance(part, Quantity)]:
        raise InputError(f"{what} has the unknown symbol {unknown[0]}. Take symbols from verify.vocabulary.")
    return without_floats(expr)


@dataclass(frozen=True)
class Mark:
    """A step of a run: the first that meets the condition `at`, or the one that the formula `at` gives.

    It is shown on the runs that meet the assumptions in `given`. The rates of the risk and of the norm are fitted from
    the mark that is `stable`. `meaning` tells the reader of a plot what the step is.
    """

    name: str
    at: Any
    _: KW_ONLY
    label: str = ""
    given: Sequence[Assumption] = ()
    stable: bool = False
    meaning: str = ""

    def __post_init__(self) -> None:
        require_line(self.name, "A mark's name")
        object.__setattr__(self, "at", _formula(self.at, f"The mark {self.name}"))
        object.__setattr__(self, "given", tuple(flatten(self.given)))
        if not all(isinstance(assumption, Assumption) for assumption in self.given):
            raise InputError(f"The mark {self.name} can be given assumptions only. A condition belongs in `at`.")

    @property
    def is_condition(self) -> bool:
        return is_condition(self.at)

    @property
    def level(self) -> Expr | None:
        """The threshold, if the condition is that the risk lies below one that does not move."""
        is_bound = isinstance(self.at, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt)
        return self.at.gts if is_bound and self.at.lts == L and is_fixed(self.at.gts) else None


@dataclass(frozen=True, eq=False)
class Curves:
    """One plot: some formulas along a run, by name. `labels` are what its legend shows in place of the names.

    It starts at the mark `since` on a run that has that mark. `y_label` says what the formulas measure.
    """

    title: str
    formulas: Mapping[str, Expr]
    _: KW_ONLY
    labels: Mapping[str, str] = field(default_factory=dict)
    caption: str = ""
    since: str = ""
    logarithmic: bool = False
    y_label: str = ""

    def __post_init__(self) -> None:
        require_line(self.title, "The title of a plot")
        if not (isinstance(self.formulas, Mapping) and self.formulas):
            raise InputError(f"The plot {self.title!r} needs its formulas by name, as in {{'potential': G}}.")
        formulas = {name: _formula(expr, f"The curve {name}") for name, expr in self.formulas.items()}
        for name, expr in formulas.items():
            require_line(name, "A curve's name")
            if is_condition(expr):
                raise InputError(f"The curve {name} is a condition. Make a Mark of it.")
        object.__setattr__(self, "formulas", formulas)


MARGIN = Curves("The normalized margin", {"margin": margin}, labels={"margin": "γ̄"}, y_label="γ̄ = q/r")
OF_ANY_RUN = (
    Curves("The risk", {"risk": L, "scaled risk": stepsize * t * L, "mean risk": mean_L}, logarithmic=True),
    Curves("The gain", {GAIN: stepsize * (grad_norm / L) ** 2}, logarithmic=True),
    Curves("The norm", {"norm": r}),
    MARGIN,
)
"""The curves that every run has, whatever its paper."""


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
    is cited, and `copy` says once from what text the claims were read. `proofs` has the paper's own proofs, or is a
    function that gives them once they are needed.
    """

    title: str
    citation: str
    _: KW_ONLY
    claims: Sequence[Claim]
    scenarios: Sequence[Scenario] = ()
    assumptions: Sequence[Assumption] = ()
    standing: Sequence[Assumption] = STANDING
    proofs: Sequence[Proof] | Callable[[], Sequence[Proof]] = ()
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
        if not callable(self.proofs):
            self.numbered_proofs  # noqa: B018  # A fault in them is reported where they are written.

    @cached_property
    def numbered_proofs(self) -> tuple[NumberedProof, ...]:
        """Its proofs with their lines numbered, in the order of their statements."""
        try:
            proofs = _all_of(Proof, self.proofs() if callable(self.proofs) else self.proofs, "proofs")
            _require_distinct("proofs", [proof.statement for proof in proofs])
            found = [numbered(proof, self.claims, self._adopted) for proof in proofs]
        except InputError as error:
            raise InputError(f"The paper {self.title!r}: {error}") from None
        order = [claim.statement for claim in self]
        return tuple(sorted(found, key=lambda proof: order.index(proof.statement)))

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


def obstacles_in(dynamics: Dynamics) -> dict[Assumption, str]:
    """Why some dynamics do not meet each of `STANDING`, or "". The dynamics are known of every run, even of a log."""
    return {LOGISTIC_LOSS: dynamics.other_loss, PLAIN_DESCENT: dynamics.other_update}


def standing_in(*assumptions: Assumption) -> set[Assumption]:
    """Those of `STANDING` that are among these assumptions, or that these require."""
    required = (each for assumption in assumptions for each in assumption.requires if isinstance(each, Assumption))
    return {*STANDING}.intersection(assumptions).union(*map(standing_in, required))


def is_derivable(claim: Claim, has_own_assumptions: bool) -> bool:
    """Whether a derivation would cover the claim, as it is not also about other dynamics.

    A claim outside any paper is taken to be about plain descent, unless an assumption of its own may say otherwise.
    """
    if any(each.name in claim.dropped for each in STANDING):
        return False
    if claim.paper is None and not has_own_assumptions:
        return True
    return standing_in(*claim.assumptions, *claim.standing) == {*STANDING}


class RiskBound(NamedTuple):
    """A conclusion that sets `factor` times the `risk`, which is L or its mean, against the side `other`.

    `name` is the claim's id, followed by the conclusion's number if it has several.
    """

    name: str
    claim_id: str
    risk: Expr
    is_upper: bool
    factor: Expr
    other: Expr

    @property
    def formula(self) -> Expr:
        """The bound itself, wherever the factor is positive."""
        return self.other / self.factor


def risk_bounds(claim: Claim) -> list[RiskBound]:
    """The bounds among the conclusions of a claim along a trajectory: L ≤ C/t gives one, and so does t·L ≤ C."""
    found = []
    for number, relation in enumerate(claim.conclusions if claim.kind is Kind.TRAJECTORY else (), 1):
        name = f"{claim.id} ({number})" if claim.conclusions[1:] else claim.id
        for side, other, is_upper in ((relation.lhs, relation.rhs, True), (relation.rhs, relation.lhs, False)):
            factors = Mul.make_args(side)
            risks = [factor for factor in factors if _moves_with(factor, L) or _moves_with(factor, mean_L)]
            if risks in ([L], [mean_L]) and relation.rel_op != "==" and not _moves_with(other, risks[0]):
                factor = Mul(*(factor for factor in factors if factor not in risks))
                found.append(RiskBound(name, claim.id, risks[0], is_upper, factor, other))
                break
    return found


@lru_cache(maxsize=4096)
def _moves_with(expr: Basic, risk: Expr) -> bool:
    """Whether a formula has the present risk in it, perhaps inside a definition. The risk at an earlier step is not."""
    inner = () if isinstance(expr, FOLDS) else [expr.definition] if isinstance(expr, Defined) else expr.args
    return bool(expr == risk) or any(_moves_with(each, risk) for each in inner)
