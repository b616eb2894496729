"""A statement's proof as its paper prints it: a list of lines, each a relation with what it cites."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import sympy

from bounds.claim import Assumption, Claim, Kind, Premise, Provenance, flatten, formulas
from bounds.derivation import Derivation, quoted
from bounds.descent.vocabulary import TIME
from bounds.errors import InputError, did_you_mean
from bounds.symbols.operators import FOLDS, Operator
from bounds.symbols.quantity import Constant, Free, Observable, Quantity, parts
from bounds.symbols.symbolic import Symbolic


@dataclass(frozen=True, eq=False, repr=False)
class Line:
    """A line of a proof: a relation or a chain of them, or the id of the claim that the proof concludes here.

    `by` is what it cites: earlier lines, ids of other statements' claims, and premises. `given` has the premises that
    are in force beside the proof's. Without a `page` it is on that of the line before. `label` is its number or heading
    in the paper, and `note` a reason that the paper gives in words.

    The `repair` is a relation, or a line, that later lines may cite if this one is false. It has this line's premises
    and, unless it has its own, citations. A `slip` says what is wrong, and a `doubt` that the fault may be the copy's.
    They are shown only if a fault is found.

    `uses`, `derivation` and `hints` help to prove it in another way than by what it cites, and a `witness` is a
    scenario that may refute it. A relation `shows` a claim that has the same bound with other constants.
    """

    then: Any
    page: int | None = None
    _: KW_ONLY
    by: Any = None
    given: Any = ()
    label: str = ""
    note: str = ""
    repair: Any = None
    slip: str = ""
    doubt: str = ""
    uses: Any = ()
    derivation: Derivation | None = None
    hints: Sequence[Any] = ()
    witness: Any = None
    shows: str = ""


@dataclass(frozen=True)
class Omission:
    """A step of a proof that is not entered, with the reason."""

    what: str
    page: int | None
    why: str


@dataclass(frozen=True, eq=False)
class Proof:
    """The proof of a `statement`, which is the part of its claims' ids before the slash.

    `given` has the premises that are in force throughout, by default those that the statement's claims share.
    """

    statement: str
    lines: Sequence[Line | Omission]
    _: KW_ONLY
    given: Any = None
    note: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class NumberedLine:
    """A line in its place, with the `claim` as which it is judged. What it cites and uses are lines, or ids."""

    number: int
    claim: Claim
    page: int | None
    written: Line
    cites: tuple["NumberedLine | str", ...]
    premises: tuple[Assumption | Premise, ...]
    """The premises that it names as its reason."""
    uses: tuple["NumberedLine | str", ...]
    repair: "NumberedLine | None"
    concludes: bool
    """Whether it is one of the statement's claims, or stands for one."""
    understood: tuple[Assumption | Premise, ...]
    """The premises that such a line is given beyond its claim's, as the paper takes them for granted."""
    is_implied: bool = False
    """Whether nobody wrote it: a claim that no line concludes ends the proof, and cites every line."""

    def with_repairs(self) -> Iterator["NumberedLine"]:
        yield self
        yield from self.repair.with_repairs() if self.repair else ()


@dataclass(frozen=True, eq=False, repr=False)
class NumberedProof:
    """A proof within its paper. `claims` are those of its statement that it is to show."""

    statement: str
    claims: tuple[Claim, ...]
    lines: tuple[NumberedLine, ...]
    omissions: tuple[Omission, ...]
    note: str = ""

    @property
    def place(self) -> str:
        return self.claims[0].place or self.statement


def numbered(proof: Proof, claims: Sequence[Claim], adopt: Callable[[Claim], Claim]) -> NumberedProof:
    """A proof among the `claims` of its paper. `adopt` makes a claim that paper's."""
    own = [claim for claim in claims if claim.statement == proof.statement]
    if not own:
        near = did_you_mean(str(proof.statement), (claim.statement for claim in claims))
        raise InputError(f"it has a proof of {proof.statement!r}, and no such statement.{near}")
    entries = flatten(proof.lines)
    try:
        if strays := [entry for entry in entries if not isinstance(entry, Line | Omission)]:
            raise InputError(f"each of its lines must be a verify.Line or a verify.Omission, not {quoted(strays[0])}.")
        numbering = _Numbering(proof, claims, own, adopt)
        lines = numbering.of([entry for entry in entries if isinstance(entry, Line)])
    except InputError as error:
        raise InputError(f"in the proof of {proof.statement}, {error}") from None
    omissions = tuple(entry for entry in entries if isinstance(entry, Omission))
    return NumberedProof(proof.statement, numbering.shown, lines, omissions, proof.note)


def asserted(claims: Sequence[Claim]) -> tuple[Claim, ...]:
    """Those of a statement's claims that its source asserts: all but the explicit ones, if there are others."""
    return tuple(claim for claim in claims if claim.provenance is not Provenance.EXPLICIT) or tuple(claims)


@dataclass
class _Numbering:
    proof: Proof
    claims: Sequence[Claim]
    own: Sequence[Claim]
    adopt: Callable[[Claim], Claim]
    done: dict[Line, NumberedLine] = field(default_factory=dict)

    @property
    def shown(self) -> tuple[Claim, ...]:
        return asserted(self.own)

    def of(self, lines: Sequence[Line]) -> tuple[NumberedLine, ...]:
        if not lines:
            raise InputError("there is no line.")
        for line in lines:
            self._add(line)
        concluded = {name for line in self.done.values() for name in (line.claim.id, line.written.shows)}
        for claim in (claim for claim in self.shown if claim.id not in concluded):
            self._add(Line(claim.id, by=lines), is_implied=True)
        return tuple(self.done.values())

    def _add(self, line: Line, is_implied: bool = False) -> None:
        number = len(self.done) + 1
        before = [earlier.page for earlier in self.done.values()]
        try:
            if line in self.done:
                raise InputError(f"it is line {self.done[line].number} again.")
            if not (line.page is None or (type(line.page) is int and line.page > 0)):
                raise InputError(f"its page is a whole number, not {line.page!r:.40}. Put several relations in a list.")
            page = line.page or (before[-1] if before else None)
            found = self._numbered(line, number, page, f"{self.proof.statement}/line-{number}")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        self.done[line] = replace(found, is_implied=is_implied)

    def _numbered(
        self, line: Line, number: int, page: int | None, name: str, mends: Line | None = None
    ) -> NumberedLine:
        """A line, or the repair that `mends` one."""
        if not all(isinstance(words, str) for words in (line.label, line.note, line.slip, line.doubt)):
            raise InputError("its label, its note, its slip and its doubt must be text.")
        own, by = flatten(line.given), flatten(line.by if line.by is not None else mends.by if mends else [])
        # A repair may restate a premise under its name.
        restated = {each.name for each in own if mends and isinstance(each, Premise)}
        given = [*(each for each in flatten(mends.given if mends else []) if _is_kept(each, restated)), *own]
        if isinstance(line.then, str):
            claim = self._named(line.then)
            in_force = replace(claim, given=[claim.given, given], derivation=None).given if given else claim.given
        else:
            claim = self._claim(replace(line, given=given), number, name, restated)
            in_force = claim.given
        if line.witness is not None and claim.kind is Kind.REAL:
            raise InputError("it is in real variables, so no run can be its witness.")
        premises = tuple(item for item in by if isinstance(item, Assumption | Premise))
        if strays := sorted({premise.name for premise in premises} - {premise.name for premise in in_force}):
            raise InputError(f"it cites the premise {strays[0]}, which is not in force. Put it in `given`.")
        cites = self._references([item for item in by if not isinstance(item, Assumption | Premise)])
        if (repair := claim.repair if line.repair is None else line.repair) is not None:
            mended = repair if isinstance(repair, Line) else Line(repair, hints=line.hints)
            repair = self._numbered(mended, number, page, f"{name}-repaired", replace(line, by=by, given=given))
        uses = self._references(flatten(line.uses), may_be_own=True)
        understood = tuple(each for each in in_force if each not in claim.given)
        if line.shows and mends:
            raise InputError("a repair cannot have `shows`. Name the repaired claim, or add a premise to the line.")
        concludes = (self._named(line.shows) if line.shows else claim) in self.own
        return NumberedLine(number, claim, page, line, cites, premises, uses, repair, concludes, understood)

    def _named(self, claim_id: str) -> Claim:
        for claim in self.own:
            if claim.id == claim_id:
                return claim
        ids = ", ".join(claim.id for claim in self.own)
        raise InputError(f"{quoted(claim_id)} is neither a relation in sympy nor a claim of this statement: {ids}.")

    def _claim(self, line: Line, number: int, name: str, restated: set[str]) -> Claim:
        """The line as a claim, which is one of the statement's if it says just what that does."""
        bare = Claim(name, then=line.then, given=line.given)
        shared = [each for each in self.shown[0].given if all(each in claim.given for claim in self.shown)]
        throughout = shared if self.proof.given is None else flatten(self.proof.given)
        claim = Claim(
            name,
            f"Line {number} of the proof of {self.shown[0].place or self.proof.statement}",
            then=bare.conclusions,
            given=[_in_force(bare, [each for each in throughout if _is_kept(each, restated)]), bare.given],
            provenance=Provenance.EXPLICIT if name.endswith("-repaired") else self.shown[0].provenance,
            hints=line.hints,
            derivation=line.derivation,
        )
        claim.require_known()
        claim = self.adopt(claim)
        return next((each for each in self.own if _says(each) == _says(claim)), claim)

    def _references(self, items: Sequence[Any], may_be_own: bool = False) -> tuple[NumberedLine | str, ...]:
        return tuple(dict.fromkeys(self._reference(item, may_be_own) for item in items))

    def _reference(self, item: Any, may_be_own: bool) -> NumberedLine | str:
        if isinstance(item, Line):
            if item not in self.done:
                raise InputError("it cites a line that does not come before it in this proof.")
            return self.done[item]
        name = item.id if isinstance(item, Claim) else item
        namesakes = (each for each in self.claims if each.id == name)
        if isinstance(item, Claim) and any(each.conclusions != item.conclusions for each in namesakes):
            raise InputError(f"it cites a claim {name}, but this paper has another of that id.")
        if not isinstance(name, str):
            raise InputError(f"it can cite a line, the id of a claim or a named premise, not {quoted(item)}.")
        if earlier := [line for line in self.done.values() if line.claim.id == name]:
            return earlier[0]
        if name.split("/")[0] == self.proof.statement and not may_be_own:
            raise InputError(f"it cites {name}, which this proof has yet to show.")
        return name


def _is_kept(premise: Any, restated: set[str]) -> bool:
    return not (isinstance(premise, Premise) and premise.name in restated)


def _says(claim: Claim) -> tuple[object, ...]:
    return claim.conclusions, set(formulas(claim)), set(claim.assumptions)


def _in_force(line: Claim, premises: Sequence[Any]) -> list[Any]:
    """Those of a proof's premises that a line gets. A proof about descent may have lines in real variables too."""
    of_a_run = [each for each in premises if _is_of_a_run(each)]
    real = [each for each in premises if not _is_of_a_run(each) and _variables(each)]
    of_constants = [each for each in premises if each not in of_a_run and each not in real]
    said = [*formulas(line), *line.assumptions]
    has_variables = any(map(_variables, said)) or not any(map(_quantities, said))
    if any(map(_is_of_a_run, said)) or (of_a_run and not has_variables):
        given, withheld = [each for each in premises if each not in real], real
    elif any(map(_quantities, [*said, *real])):
        given, withheld = [*real, *of_constants], of_a_run
    else:
        given, withheld = real, []
    # Without a premise on one of its quantities, a true line might be refuted.
    own = {quantity for each in (*said, *given) for quantity in _quantities(each)}
    if mixed := sorted(str(quantity) for each in withheld for quantity in own & _quantities(each)):
        raise InputError(
            f"it is tied by {mixed[0]} both to real variables and to a run. Write a line in real variables with plain "
            "sympy symbols alone, and give it its premises."
        )
    return given


def _parts(item: Any) -> list[sympy.Basic]:
    condition = getattr(item, "condition", item)
    return parts(condition) if isinstance(condition, sympy.Basic) else list(getattr(item, "constants", ()))


def _is_of_a_run(item: Any) -> bool:
    moving = (isinstance(part, (Observable, Operator, Symbolic, *FOLDS)) or part == TIME for part in _parts(item))
    return isinstance(item, Assumption) or any(moving)


def _variables(item: Any) -> set[sympy.Basic]:
    return {part for part in _parts(item) if type(part) in (sympy.Symbol, Quantity)}


def _quantities(item: Any) -> set[sympy.Basic]:
    """The constants and the "for any" parameters, which mean something both in real variables and on a run."""
    return {part for part in _parts(item) if isinstance(part, Constant | Free)}
