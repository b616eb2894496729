"""What a claim is: named premises and a conclusion in sympy, with its place in a paper and its hints for the prover."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import Any, Protocol, cast

import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from bounds.activations import Activation, Constants
from bounds.arithmetic.scope import function_name
from bounds.arrays import Floats
from bounds.derivation import Derivation, Step, cited_claims, quoted
from bounds.descent.definitions import ranges_of, step, w_0
from bounds.descent.dynamics import Dynamics
from bounds.descent.vocabulary import QUANTITIES, TIME
from bounds.errors import InputError, did_you_mean
from bounds.formula.parser import Number, exact
from bounds.formula.printer import readable, worded
from bounds.formula.reading import declared_premises, is_declared, plain
from bounds.symbols.functions import PROVER_ONLY, Named, said_whole
from bounds.symbols.operators import FOLDS, Operator, change, quantified, total
from bounds.symbols.quantity import Constant, Defined, Free, Observable, Quantity, is_own_observable, parts
from bounds.symbols.symbolic import Symbolic, SymbolicOperator, after, sort_of
from bounds.symbols.unevaluated import replaced, without_floats
from bounds.text import listed, require_line
from bounds.threads import cached_property

_OTHER_FUNCTIONS = (Named, Operator, sympy.Piecewise)
_PLACES = {
    "lem": "Lemma",
    "thm": "Theorem",
    "cor": "Corollary",
    "prop": "Proposition",
    "claim": "Claim",
    "conj": "Conjecture",
    "rem": "Remark",
    "eq": "Equation",
    "ex": "Example",
    "fact": "Fact",
    "sec": "Section",
    "app": "Appendix",
}


class Provenance(StrEnum):
    """Whose words a claim is in. Only a printed claim can be an erratum of the paper."""

    PRINTED = "printed"
    RESTATED = "restated"
    EXPLICIT = "explicit"
    USER = "user"


class Kind(StrEnum):
    """What a claim speaks of: free real variables, one iterate, or the run up to an iterate."""

    REAL = "real variables"
    POINTWISE = "at any point"
    TRAJECTORY = "along a trajectory"


@dataclass(frozen=True, eq=False, kw_only=True)
class Facts:
    """The data, the network and the dynamics of a problem, with the constants that are known of them.

    The start and the size of a constant stepsize are not among them. Premises on `r_0` and `eta` speak of those.
    """

    x: Floats
    y: Floats
    exact: tuple[tuple[sympy.Expr, ...], ...] | None
    """The true coordinates, where `x` only rounds them."""
    radius: sympy.Expr
    """1 if every ‖x_i‖ ≤ 1, and otherwise a bound on the norms."""
    gamma: sympy.Expr | None
    """A verified margin of the data, if one is known. It need not be the largest."""
    activation: Activation
    constants: Constants
    """The activation's."""
    signs: tuple[int, ...]
    scale: sympy.Expr
    dynamics: Dynamics

    @property
    def width(self) -> int:
        return len(self.signs)


@dataclass(frozen=True)
class Assumption:
    """A premise on the whole problem, such as smoothness or separability. It is settled before the run.

    `obstacle` is its test: it takes the `Facts` of a problem, and says why they do not meet it, or gives "" if they do.
    `requires` lists other assumptions, and conditions on constants, that must be met as well. They are checked on each
    problem, so a derivation may use them. It can use nothing else of an assumption that is not built in.

    `body` is what derivations take a built-in one to say: other assumptions, and conditions that hold for all weights,
    samples and values of their variables.
    """

    name: str
    meaning: str
    obstacle: Callable[[Facts], str] | None = field(default=None, repr=False)
    _: KW_ONLY
    requires: Sequence[Any] = field(default=(), repr=False)
    constants: tuple[Constant, ...] = ()
    body: tuple["Boolean | Assumption", ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        require_line(self.name, "An assumption's name")
        try:
            require_line(self.meaning, "its meaning")
            if not (self.obstacle is None or callable(self.obstacle)):
                raise InputError(f"its test must be a function of the facts of a problem, not {self.obstacle!r:.60}.")
            required = tuple(map(_premise, flatten(self.requires)))
            conditions = [each.condition for each in required if isinstance(each, Premise)]
            if moving := [condition for condition in conditions if not is_fixed(condition)]:
                raise InputError(f"{moving[0]} is no condition on constants. Give it to the claims as a premise.")
        except InputError as error:
            raise InputError(f"Assumption {self.name}: {error}") from None
        inherited = (constant for each in required if isinstance(each, Assumption) for constant in each.constants)
        mentioned = (part for part in parts(*conditions) if isinstance(part, Constant))
        object.__setattr__(self, "requires", required)
        object.__setattr__(self, "constants", tuple(dict.fromkeys([*self.constants, *inherited, *mentioned])))


@dataclass(frozen=True)
class Premise:
    """A condition that is evaluated wherever the claim is. Ids and certificates know it by its `name`.

    One that is `for_runs` is no hypothesis of the claim's source. It only chooses the steps at which runs test it.
    """

    name: str
    condition: Boolean
    for_runs: bool = field(default=False, kw_only=True, compare=False, repr=False)
    shown_as: str = field(default="", kw_only=True, compare=False, repr=False)
    """What a reader is shown in place of the name, where another premise has that too."""

    @property
    def is_unnamed(self) -> bool:
        """Whether its name only spells out its condition, as t>=1 does."""
        return bool(re.search("[<=>]", self.name)) or self.name == _spelled(self.condition)

    @property
    def label(self) -> str:
        """What a sentence calls it: its name, or its condition if it has no name of its own."""
        return self.shown_as or (readable(self.stated) if self.is_unnamed else self.name)

    @property
    def remark(self) -> str:
        """What a reader must be told beside it, if anything."""
        return "not a hypothesis: it only chooses the steps that runs test" if self.for_runs else ""

    @property
    def stated(self) -> sympy.Basic:
        """Its condition as a reader is shown it, with a quantifier if it speaks of a sample."""
        return quantified(self.condition)

    def _sympy_(self) -> Boolean:
        # Lets a premise stand wherever a condition can, as in `first(S5, t)`.
        return self.condition


class Range(Premise):
    """A premise that nobody gave, since a name of the vocabulary brings it: that η > 0, for instance."""


@dataclass(frozen=True)
class Substitute:
    """A hint to write `variable` as `by`: an expression in the other variables and one new one, which occurs once."""

    variable: sympy.Symbol
    by: sympy.Expr


@dataclass(frozen=True)
class Split:
    """A hint to treat `variable` > `at` and `variable` ≤ `at` apart."""

    variable: sympy.Symbol
    at: sympy.Expr


def chain(*sides: sympy.Expr | int) -> list[Relational]:
    """`chain(a, b, c)` is a ≤ b ≤ c."""
    return [sympy.Le(small, large, evaluate=False) for small, large in pairwise(sides)]


def equal(*sides: sympy.Expr | int) -> list[Relational]:
    """`equal(a, b, c)` is a = b = c."""
    return [sympy.Eq(left, right, evaluate=False) for left, right in pairwise(sides)]


class _PaperView(Protocol):
    """What a claim knows of the `Paper` that holds it."""

    @property
    def title(self) -> str: ...
    @property
    def standing(self) -> Sequence[Assumption]: ...
    @property
    def places(self) -> Mapping[str, str]: ...
    @property
    def address(self) -> str: ...
    def __iter__(self) -> Iterator["Claim"]: ...


class _Uses:
    """A claim's `uses`: the ids that were given, and those that its derivation cites.

    Writing out a derivation is slow. So they are found when they are asked for.
    """

    def __get__(self, claim: "Claim | None", owner: type) -> Sequence[str]:
        if claim is None:
            return ()
        cited = cited_claims(claim.derivation) if claim.derivation else ()
        return tuple(dict.fromkeys([*vars(claim)["uses"], *cited]))

    def __set__(self, claim: "Claim", ids: Any) -> None:
        vars(claim)["uses"] = () if ids is self else (ids,) if isinstance(ids, str) else tuple(ids)


@dataclass(frozen=True)
class Claim:
    """A statement "given these premises, then these inequalities".

    `given` takes assumptions, named premises, bare conditions, and tuples of them. `then` takes one relation or
    several. `hints` are suggestions to the prover, which checks them. `derivation` is the last step of its proof.
    `uses` names the claims and built-in auxiliary lemmas from which it is derived, and `cites` the claims that its
    source's own proof names. `about` has the definitions to show before the statement. A `Paper` sets the `paper` of
    its own copies. In real variables, a symbol that is declared positive, say, or an integer is replaced by a real one
    with that premise. A name of the vocabulary brings its `Range` wherever no problem gives it a value.

    `page` is where its source prints it, and `stronger` names the claims that say more. `repair` is set on an erratum
    alone: it marks the claim as expected to be refuted, and names the claim that mends it. Its `slip` says in a line
    what is wrong, and its `doubt` where the reading of the source is not safe.
    """

    id: str
    title: str = ""
    _: KW_ONLY
    then: Relational | Sequence[Relational]
    given: Sequence[Any] = ()
    provenance: Provenance = Provenance.USER
    uses: Sequence[str] = field(default=cast(Sequence[str], _Uses()), compare=False, repr=False)
    note: str = ""
    page: int | None = None
    stronger: Sequence[str] = ()
    repair: str | None = None
    slip: str = ""
    doubt: str = ""
    hints: Sequence[Any] = ()
    tightened_by: sympy.Rational | None = None
    dropped: tuple[str, ...] = ()
    is_earlier: bool = False
    """Whether it is the statement that its id had in an earlier release."""
    is_screened: bool = field(default=False, compare=False, repr=False)
    """Whether runs only screen it, as lightly as a proved claim, since its verdict will come from elsewhere."""
    cites: Sequence[str] = ()
    about: Sequence[Defined] = field(default=(), compare=False, repr=False)
    abbreviated: "Claim | None" = field(default=None, compare=False, repr=False)
    original: "Claim | None" = field(default=None, compare=False, repr=False)
    """The claim from which an altered one was made, if that is known."""
    derivation: Derivation | None = field(default=None, compare=False, repr=False)
    paper: _PaperView | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        require_line(self.id, "A claim's id")
        try:
            if self.provenance not in list(Provenance):
                raise InputError(f"its provenance is {listed(Provenance, last='or')}, not {self.provenance!r:.40}.")
            provenance = Provenance(self.provenance)
            whose = {"provenance": provenance, "paper": None if provenance is Provenance.USER else self.paper}
            relations = tuple(map(_small_to_large, flatten(self.then)))
            given = flatten(self.given)
            declared = _declared([*relations, *(getattr(item, "condition", item) for item in given)])
            if declared:
                relations, given = _in_plain_symbols(relations, given, declared)
            premises = tuple(dict.fromkeys(map(_premise, given)))
            lists = {name: tuple(flatten(getattr(self, name))) for name in ("cites", "hints", "stronger")}
            for name, value in {"then": relations, "given": premises, **lists, **whose}.items():
                object.__setattr__(self, name, value)
            self._check_vocabulary(declared)
            self._check_derivation()
            self._add_ranges()
        except InputError as error:
            raise InputError(f"Claim {self.id}: {error}") from None

    @property
    def conclusions(self) -> tuple[Relational, ...]:
        """Each is small ≤ large, small < large, or an equation."""
        return tuple(self.then)

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(p for p in self.given if isinstance(p, Assumption))

    @property
    def premises(self) -> tuple[Premise, ...]:
        return tuple(p for p in self.given if isinstance(p, Premise))

    @property
    def hypotheses(self) -> tuple[Assumption | Premise, ...]:
        """What is given, without the premises that are only for runs."""
        return tuple(p for p in self.given if not (isinstance(p, Premise) and p.for_runs))

    @cached_property
    def parts(self) -> list[sympy.Basic]:
        return parts(*formulas(self))

    @cached_property
    def kind(self) -> Kind:
        if any(isinstance(part, FOLDS) or part in (TIME, w_0) for part in self.parts):
            return Kind.TRAJECTORY
        if self.assumptions or any(isinstance(part, Observable | Symbolic | Operator) for part in self.parts):
            return Kind.POINTWISE
        # η ≤ η̃ speaks of a problem. Read in free real variables, it would be refuted by a negative stepsize.
        symbols = [part for part in self.parts if isinstance(part, sympy.Symbol) and not isinstance(part, Defined)]
        return Kind.POINTWISE if symbols and all(isinstance(symbol, Constant) for symbol in symbols) else Kind.REAL

    @cached_property
    def unknown(self) -> sympy.Symbol | None:
        """The constant that a claim about descent leaves open: its one plain symbol, with a name such as C or c_1."""
        symbols = [part for part in self.parts if isinstance(part, sympy.Symbol) and not isinstance(part, Quantity)]
        if self.kind is Kind.REAL or len(symbols) != 1 or symbols[0].name in QUANTITIES:
            return None
        return symbols[0] if re.fullmatch(r"[A-Za-z](_?\d+)?", symbols[0].name) else None

    @property
    def is_about_steps(self) -> bool:
        """Whether it says something of the steps of descent, be it one or many, and not of weights alone."""
        return self.kind is Kind.TRAJECTORY or self.looks_ahead

    @property
    def looks_ahead(self) -> bool:
        """Whether it speaks of the step that is taken from an iterate."""
        measured = (isinstance(part, Observable) and part.uses_step for part in self.parts)
        return any(measured) or any(isinstance(part, change | after) or part == step for part in self.parts)

    @property
    def has_vectors(self) -> bool:
        """Whether it speaks of vectors, neurons or other weights, so that only a two-layer network can measure it."""
        return any(isinstance(part, Symbolic | SymbolicOperator) for part in self.parts)

    @property
    def is_erratum(self) -> bool:
        return self.repair is not None

    @property
    def is_set_aside(self) -> bool:
        """Whether it is an erratum in one of the built-in paper's statements about descent.

        Such a claim fails on many runs, which is no news to their owner. So it must be asked for by its id.
        """
        if not (self.paper and self.is_built_in and self.is_erratum and self.is_in_its_paper):
            return False
        return any(each.statement == self.statement and each.kind is not Kind.REAL for each in self.paper)

    @property
    def is_in_its_paper(self) -> bool:
        """Whether its paper has this very statement today. A changed copy of a claim keeps the `paper`, and is not."""
        # A claim that comes from another process is not equal to its twin.
        namesakes = (each for each in self.paper or () if each.id == self.id)
        return not self.is_earlier and any(each is self or each.lines == self.lines for each in namesakes)

    @property
    def is_altered(self) -> bool:
        """Whether it was tightened or lost a premise, so that a refutation says nothing against the original."""
        return self.tightened_by is not None or bool(self.dropped)

    @cached_property
    def shown(self) -> "Claim":
        """The claim as a reader sees it: with the short names from which it was `written_out`, if it still is that."""
        short = self.abbreviated
        return short if short and formulas(written_out(short)) == formulas(self) else self

    @property
    def origin(self) -> str:
        """Its provenance as a reader is told it. An altered claim, or an earlier statement, is in nobody's words."""
        return "altered" if self.is_altered else "earlier" if self.is_earlier else str(self.provenance)

    @property
    def is_built_in(self) -> bool:
        """Whether it comes from the built-in paper, whose claims have all been searched for counterexamples."""
        return bool(self.paper and self.paper.address)

    @cached_property
    def is_proved(self) -> bool:
        """Whether it is one of the built-in paper's derived claims, unchanged. Those may be spot-checked."""
        return self.is_screened or (self.is_built_in and self.derivation is not None and self.is_in_its_paper)

    @property
    def is_entered(self) -> bool:
        """Whether it belongs to a paper that a user has entered."""
        return self.paper is not None and not self.is_built_in

    @property
    def standing(self) -> Sequence[Assumption]:
        """The standing assumptions of its paper, if it is about descent."""
        return self.paper.standing if self.paper and self.kind is not Kind.REAL else ()

    @property
    def statement(self) -> str:
        """The part of its id before the slash, which the claims of one lemma or theorem share."""
        return original_id(self.id).split("/")[0]

    @property
    def place(self) -> str:
        """Where its paper has it, if that is known: "Lemma A.3" for lem-A.3/upper. Empty for a user's claim."""
        if self.paper and self.statement in self.paper.places:
            return self.paper.places[self.statement]
        prefix, _, number = self.statement.partition("-")
        is_numbered = prefix in _PLACES and re.match(r"[\dA-Z]", number) and self.provenance is not Provenance.USER
        return f"{_PLACES[prefix]} {number}" if is_numbered else ""

    def __str__(self) -> str:
        return "\n  ".join([f"{self.id}: {self.title}".removesuffix(": "), *self.lines])

    @property
    def lines(self) -> list[str]:
        """Its statement as text: a line for what is given, and one for each premise for runs and each conclusion."""
        premises = (worded(each.stated) for each in self.premises if not each.for_runs)
        given = [*(each.name for each in self.assumptions), *premises]
        tested = (f"tested where {worded(each.stated)}" for each in self.premises if each.for_runs)
        then = (f"then {worded(quantified(conclusion))}" for conclusion in self.conclusions)
        return [*([f"given {'; '.join(given)}"] if given else []), *tested, *then]

    def require_known(self) -> None:
        """Refuse to have a verdict sought while a constant is left open."""
        if self.unknown is not None:
            raise InputError(
                f"Claim {self.id} leaves the constant {self.unknown} open, so it is neither true nor false. Give it a "
                f"value with verify.Defined, or ask verify.best_constant(claim, {self.unknown.name!r}) what it needs."
            )

    def tightened(self, factor: Number) -> "Claim":
        """The claim `ID@F`, in which each larger side is lowered by (1 − F) of its size."""
        share = exact(factor, "The tightening factor")
        if not (share.is_Rational and 0 < share <= 1):
            raise InputError(f"The tightening factor must be a decimal in (0, 1], not {factor}.")
        if share == 1:
            return self
        then = [r.func(r.lhs, r.rhs - (1 - share) * _size(r.rhs), evaluate=False) for r in self.conclusions]
        return self._altered(f"@{float(share):.15g}", then=then, tightened_by=share)

    def without(self, name: str) -> "Claim":
        """The claim `ID~NAME`, which lacks the premise of that name."""
        names = [p.name for p in self.given]
        if name not in names:
            raise InputError(f"{self.id} has no premise {name!r}. It has: {', '.join(names) or 'none'}.")
        given = [p for p in self.given if p.name != name]
        return self._altered(f"~{name}", given=given, dropped=(*self.dropped, name))

    def altered_to(self, name: str) -> "Claim | None":
        """The claim with the id `name`, if dropping premises of this one and tightening it can make that."""
        if not name.startswith(self.id):
            return None
        if not (rest := name.removeprefix(self.id)):
            return self
        if factor := re.match(r"@([0-9.e-]+)", rest):
            tightened = self.tightened(factor[1])
            if rest == factor[0]:
                return tightened
            return None if tightened is self else tightened.altered_to(name)
        lesser = (self.without(premise.name) for premise in self.given if rest.startswith(f"~{premise.name}"))
        return next(filter(None, (each.altered_to(name) for each in lesser)), None)

    def _altered(self, suffix: str, **changes: Any) -> "Claim":
        changes["original"] = self.original or self
        return replace(self, id=self.id + suffix, page=None, stronger=(), repair=None, slip="", doubt="", **changes)

    def _add_ranges(self) -> None:
        if self.is_earlier or self.dropped:  # What was left out on purpose must not come back.
            return
        free = [part for part in self.parts if self.kind is Kind.REAL or isinstance(part, Free)]
        said = flatten([premise.condition for premise in self.premises])
        if ranges := [Range(_spelled(each), each) for each in ranges_of(free) if each not in said]:
            object.__setattr__(self, "given", (*self.given, *ranges))
            del vars(self)["parts"]

    def _check_derivation(self) -> None:
        if not (self.derivation is None or isinstance(self.derivation, Step) or callable(self.derivation)):
            raise InputError(f"its derivation must be a step, such as conclude(...), not {quoted(self.derivation)}.")

    def _check_vocabulary(self, declared: Sequence[sympy.Symbol]) -> None:
        if not self.conclusions:
            raise InputError("it concludes nothing. Give `then` an inequality.")
        names = [part.name for part in self.parts if isinstance(part, sympy.Symbol)]
        names += {type(part).__name__ for part in self.parts if isinstance(part, SymbolicOperator)}
        for part in (*(() if self.kind is Kind.REAL else declared), *self.parts):
            if is_declared(part):
                raise InputError(f"declare {part} as real and no more, and put what is known of it in `given`.")
            if not isinstance(part, PROVER_ONLY) or self.kind is not Kind.REAL:
                check_measurable(part)
            is_plain = isinstance(part, sympy.Symbol) and not isinstance(part, Quantity)
            if is_plain and self.kind is not Kind.REAL and part != self.unknown:
                raise InputError(
                    f"the symbol {part} is unknown. Take symbols from verify.vocabulary, or name your own with "
                    "verify.Defined. One constant, named like C or c_1, may be left open for verify.best_constant."
                    f"{did_you_mean(part.name, QUANTITIES)}"
                )
        if self.kind is Kind.REAL and self.hypotheses != self.given:
            raise InputError("it is in real variables, so no run tests it, and no premise can be `for_runs`.")
        if len({assumption.name for assumption in self.assumptions}) < len(self.assumptions):
            raise InputError("two different assumptions have one name. Rename one.")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two different symbols are named {repeated[0]}, perhaps inside a definition. Rename one.")


def written_out(claim: Claim) -> Claim:
    """A claim in real variables with its short names replaced by their definitions, and its quantities by symbols.

    Certificates and campaigns know a claim by these formulas, so the names that a reader sees can change freely.
    """

    @cache
    def spelled(expr: sympy.Basic) -> Any:
        if isinstance(expr, Quantity):
            return spelled(expr.definition) if isinstance(expr, Defined) else plain(expr)
        # sympy would try to decide these, which is slow, and every command would wait for it as it starts.
        options = {"evaluate": False} if isinstance(expr, Relational | sympy.Max | sympy.Min) else {}
        return expr.func(*map(spelled, expr.args), **options) if expr.args else expr

    given = [Premise(premise.name, spelled(premise.condition)) for premise in claim.premises]
    return replace(claim, given=given, then=list(map(spelled, claim.conclusions)), abbreviated=claim)


def check_measurable(part: sympy.Basic) -> None:
    """Refuse a part of a formula to which no run can give a value."""
    sort_of(part)
    if isinstance(part, PROVER_ONLY):
        raise InputError(f"the function {part.func} may stand in a claim in real variables, but no run measures it.")
    if isinstance(part, sympy.Function) and not (function_name(part) or isinstance(part, _OTHER_FUNCTIONS)):
        raise InputError(f"the function {part.func} is unknown. Take functions from verify.vocabulary.")
    if isinstance(part, FOLDS) and not isinstance(part, total) and not is_condition(part.args[0]):
        raise InputError(f"{part.func} takes a condition first, such as L <= 1, not {part.args[0]}.")
    if isinstance(part, change) and any(isinstance(p, (change, *FOLDS)) for p in parts(*part.args)):
        raise InputError(f"{part} must be the increment of a quantity of one iterate.")


def by_id(claims: Iterable[Claim]) -> dict[str, Claim]:
    """The claims by id, each once. Two different claims with one id are refused."""
    found: dict[str, Claim] = {}
    for claim in claims:
        if found.setdefault(claim.id, claim) != claim:
            raise InputError(f"Two different claims have the id {claim.id}. Rename one.")
    return found


def is_fixed(expr: sympy.Basic) -> bool:
    """Whether a formula or a condition is made of the constants of a problem alone."""
    moving = (isinstance(part, (Operator, Free, *FOLDS)) or part == TIME for part in parts(expr))
    symbols = (part for part in parts(expr) if isinstance(part, sympy.Symbol))
    return not any(moving) and all(isinstance(symbol, Constant | Defined) for symbol in symbols)


def formulas(claim: Claim) -> tuple[sympy.Basic, ...]:
    """A claim's conclusions, and then the conditions of its premises."""
    return (*claim.conclusions, *(premise.condition for premise in claim.premises))


def own_observables(claim: Claim) -> list[Observable]:
    """The observables that a user wrote in Python, which no certificate or script can hold."""
    return list(filter(is_own_observable, claim.parts))


def original_id(name: str) -> str:
    """The id of the claim from which a tightened one, or one without a premise, was made."""
    return name.split("@")[0].split("~")[0]


def _size(expr: sympy.Expr) -> sympy.Expr:
    return sympy.Abs(expr, evaluate=expr.is_Rational)


def flatten(items: Any) -> list[Any]:
    """The leaves of nested lists and tuples, and of conjunctions."""
    if isinstance(items, list | tuple):
        return [leaf for item in items for leaf in flatten(item)]
    return list(items.args) if isinstance(items, sympy.And) else [items]


def _declared(items: Iterable[Any]) -> list[sympy.Symbol]:
    """The symbols in these formulas that are declared to be more than real."""
    symbols = {symbol for item in items if isinstance(item, sympy.Basic) for symbol in item.atoms(sympy.Symbol)}
    declared = sorted(filter(is_declared, symbols), key=str)
    names = [symbol.name for symbol in symbols]
    if repeated := [symbol for symbol in declared if names.count(symbol.name) > 1]:
        raise InputError(f"two different symbols are named {repeated[0]}. Declare it once.")
    return declared


def _in_plain_symbols(
    relations: Sequence[Relational], given: Sequence[Any], declared: Sequence[sympy.Symbol]
) -> tuple[tuple[Relational, ...], list[Any]]:
    """The conclusions and the premises in real symbols, with what the declarations say as further premises."""
    real = {symbol: plain(symbol) for symbol in declared}
    # sympy reduces x > 0 to True if x is declared positive.
    kept = [_premise(item) for item in given if getattr(item, "condition", item) is not sympy.true]
    premises = [Premise(p.name, replaced(p.condition, real)) if isinstance(p, Premise) else p for p in kept]
    implied = [condition for symbol in declared for condition in declared_premises(symbol)]
    return tuple(replaced(relation, real) for relation in relations), [*premises, *implied]


def _small_to_large(relation: Any) -> Relational:
    if isinstance(relation, bool | sympy.logic.boolalg.BooleanAtom):
        raise InputError(
            f"its conclusion was reduced to {relation} before it could be checked. "
            "Write chain(small, large) or sympy.Eq(a, b, evaluate=False) to keep it."
        )
    if not isinstance(relation, Relational) or isinstance(relation, sympy.Ne):
        raise InputError(f"its conclusion must be an inequality, such as L <= F, not {quoted(relation)}.")
    if isinstance(relation, sympy.Ge | sympy.Gt):
        relation = relation.reversed
    return relation.func(*map(without_floats, relation.args), evaluate=False)


def is_condition(item: Any) -> bool:
    return isinstance(item, Boolean) and not isinstance(item, sympy.Symbol)


def _premise(item: Any) -> Assumption | Premise:
    if isinstance(item, Assumption | Range):
        return item
    condition = item.condition if isinstance(item, Premise) else item
    if not is_condition(condition) or isinstance(condition, sympy.logic.boolalg.BooleanAtom):
        raise InputError(f"a premise must be an assumption or a condition, such as L <= 1, not {quoted(condition)}.")
    condition = without_floats(condition)
    return replace(item, condition=condition) if isinstance(item, Premise) else Premise(_spelled(condition), condition)


def _spelled(condition: Boolean) -> str:
    """The name of a premise that was given none."""
    return str(condition).replace(" ", "") if said_whole(condition) is None else worded(condition)
