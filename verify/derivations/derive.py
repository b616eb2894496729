"""From a claim about gradient descent to a replayed certificate, or to the reason why there is none."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sympy.core.relational import Relational

from bounds.catalog import CLAIMS, LEMMAS, is_built_in, known_with, lemma_named, near_miss, select
from bounds.claim import Claim, Kind, Premise, chain, formulas
from bounds.credit import credited
from bounds.derivation import AuxiliaryLemma, Step, conclude, last_step, quoted
from bounds.descent.vocabulary import b
from bounds.errors import InputError
from bounds.paper.derivations import CONSEQUENCES
from bounds.source import STANDING
from verify.certificates import Rejected, envelope, write_claim
from verify.derivations.automatic.search import NotFound, Task, find
from verify.derivations.deduction import (
    Deduction,
    Support,
    Unmet,
    apply,
    assume,
    discharged,
    have,
    lemmas_under,
    names_in,
    own_names,
    write_part,
)
from verify.derivations.elaboration import Elaboration, Underived
from verify.derivations.kernel.reading import read_claim, read_premise
from verify.derivations.kernel.rules import Inference, Part, Sequent, check_part
from verify.derivations.kernel.terms import Refused, require, subterms
from verify.derivations.notation import STANDARD
from verify.derivations.recall import recalled
from verify.derivations.replay import replay
from verify.prover import prove
from verify.results.result import Judgement, Verdict

_DERIVED = "Derived for plain descent on the logistic loss, on every problem that meets its premises."
_SCALE = " That the scale b is a change of activation, start and stepsize is a convention, and is not derived."
_NOT_EVIDENT = "it was not found to hold by its premises and the definitions alone."
_SECONDS = 12.0
"""The processor time for finding the derivation of a claim."""

_Claims = Mapping[str, Claim]


class Waiting(Exception):
    """Raised when a derivation cites a claim that is not proved. It is no `Underived`, which another way could mend."""


@dataclass(frozen=True)
class _Derived:
    """A lemma's or a claim's part of a certificate, the parts that it needs before it, and the way to cite it."""

    part: dict[str, Any]
    lemmas: Mapping[str, dict[str, Any]]
    citation: Deduction


class Deriver:
    """What derives claims, and keeps each lemma for the next. `claims` and their papers' may be cited too.

    One that `is_brief` tries only arithmetic on a claim without a derivation.
    """

    def __init__(self, claims: Iterable[Claim] = (), is_brief: bool = False) -> None:
        self._is_brief = is_brief
        self._known = known_with(claims)
        self._derived: dict[str, _Derived | Underived | Waiting] = {}
        self._sources: dict[str, Claim | AuxiliaryLemma] = {**LEMMAS, **self._known}
        self._found_before: dict[Claim, Deduction] = {}

    def judge(self, claim: Claim, found: Deduction | None = None, unfolds: bool = False) -> Judgement:
        """`proved`, with a certificate that has been replayed, or else `unresolved`, with the reason.

        A deduction that `search` has `found` takes the place of the claim's derivation. If it `unfolds`, each step
        of arithmetic comes with the prover's argument.
        """
        if found:
            self._found_before[claim] = found
            self._derived.pop(self.name_of(claim), None)
        try:
            derived = self._of(claim, self._known)
            _require_hypotheses_alone(claim, derived.citation.fact)
            certificate = envelope("derivation", claim, lemmas=list(derived.lemmas.values()), **derived.part)
            argument, unneeded, *_ = replay(claim, certificate, self._known, unfolds)
        except (Underived, Waiting) as reason:
            return Judgement(claim, Verdict.UNRESOLVED, str(reason))
        except Rejected as reason:
            return Judgement(claim, Verdict.UNRESOLVED, f"The kernel rejects its derivation: {reason}.")
        detail = _DERIVED + (_SCALE if b in claim.parts and claim.is_built_in else "")
        proved = Judgement(claim, Verdict.PROVED, detail, proof=certificate, argument=argument, unneeded=unneeded)
        return replace(proved, proof_steps=argument.as_text())

    def cite(self, source: str | AuxiliaryLemma) -> Deduction:
        """The fact of a claim or of an auxiliary lemma. Raises Underived or Waiting if it is not derived."""
        return self._cite(self._known, source)

    def as_stated(self, claim: Claim) -> Deduction:
        """The citation of a claim under all its premises. It is not derived here, and may be false."""
        granted, conclusions = read_claim(claim)
        cited = Deduction("cite", {"lemma": self.name_of(claim)}, Sequent.of(granted, conclusions))
        # Its derivation may conclude more, which would change the arithmetic of a step that cites it.
        return apply("gather", then=cited.fact.then, by=(cited,)).naming(names_in(*formulas(claim)))

    def search(self, task: Task) -> Deduction:
        """A deduction that the kernel has checked, if the citations are taken `as_stated`. Raises NotFound."""
        last = recalled(task, self._lemma)
        stated = {name: fact.fact for fact in task.cited for name in lemmas_under(fact)}
        try:
            parts = {
                name: Part((), (Inference("cite", {}, stated[name]),)) if name in stated else self._checked(name)
                for name in lemmas_under(last)
            }
            fact = check_part(write_part(last, ()), parts).fact
            require(set(task.goals) <= set(fact.then) and fact.given <= task.granted, "it shows something else")
        except Refused as reason:
            raise NotFound(f"the kernel rejects what was found: {reason}") from None
        return last

    def _checked(self, name: str) -> Part:
        derived, parts = self._of(self._sources[name], CLAIMS), dict[str, Part]()
        for lemma, part in derived.lemmas.items():
            parts[lemma] = check_part(part, parts)
        return check_part(derived.part, parts)

    def _of(self, source: Claim | AuxiliaryLemma, among: _Claims) -> _Derived:
        """The derivation of a claim or a lemma, in which an id means one `among` these claims."""
        among = CLAIMS if is_built_in(source) else self._known if isinstance(source, Claim) else among
        name = self.name_of(source)
        if name not in self._derived:
            self._derived[name] = Waiting(f"Its derivation is circular: it comes back to {name}.")
            try:
                self._derived[name] = self._derive(source, among)
            except (Underived, Waiting) as reason:
                self._derived[name] = reason
            except BaseException:  # After Ctrl-C, say, it must not seem circular.
                del self._derived[name]
                raise
        if isinstance(found := self._derived[name], Exception):
            raise found
        return found

    def name_of(self, source: Claim | AuxiliaryLemma) -> str:
        """The name by which certificates cite it, with a prime for each other one that had that name first."""
        name = source.id if isinstance(source, Claim) else source.name
        while self._sources.setdefault(name, source) != source:
            name += "′"
        return name

    def _derive(self, source: Claim | AuxiliaryLemma, among: _Claims) -> _Derived:
        elaboration = Elaboration(partial(self._cite, among), source if isinstance(source, Claim) else None)
        try:
            if isinstance(source, Claim):
                last = self._last(source, among, elaboration)
            else:
                last = elaboration.deduce(source.derivation)
        except Refused as reason:
            raise Underived(f"It cannot be derived: {reason}.") from None
        names = {**elaboration.names, **last.names}
        own = [(term, symbol) for term, symbol in own_names(names) if STANDARD.get(symbol.name) != symbol]
        lemmas: dict[str, dict[str, Any]] = {}
        for lemma in lemmas_under(last):
            derived = self._of(self._sources[lemma], among)
            lemmas |= {**derived.lemmas, lemma: {"name": lemma, **self._heading(lemma), **derived.part}}
        present = set(subterms(*last.fact.given, *last.fact.then))
        kept = {term: symbol for term, symbol in names.items() if term in present}
        citation = Deduction("cite", {"lemma": self.name_of(source)}, last.fact, kept)
        return _Derived(write_part(last, own), lemmas, citation)

    def _heading(self, name: str) -> dict[str, Any]:
        """What a certificate says of a cited part. A claim whose id is another's here stands as an auxiliary lemma."""
        source = self._sources[name]
        if isinstance(source, Claim) and source.id == name:
            return {"claim": write_claim(source)}
        return {"title": source.title}

    def _last(self, claim: Claim, among: _Claims, elaboration: Elaboration) -> Deduction:
        """The deduction of a claim's conclusions from its premises."""
        granted, conclusions = read_claim(claim)
        names = names_in(*formulas(claim))
        elaboration.names |= names
        if claim in self._found_before:
            return self._found_before[claim].naming(names)
        # Others cite a claim as it is written out, and its derivation is of the claim in its short names.
        if claim.kind is Kind.REAL and (claim.abbreviated or not claim.derivation):
            premises = tuple(map(assume, sorted(granted)))
            return have(conclusions, Support(premises, opens_loss=True, opens_names=True, hints=claim.hints))
        used = [each for claim_id in claim.uses for each in _named(claim_id, among)]
        for each in used:
            if isinstance(each, AuxiliaryLemma) or each.kind is not Kind.REAL or each.derivation:
                self._cite(among, each)
            elif (verdict := prove.judge(each).verdict) is not Verdict.PROVED:
                raise Waiting(f"It waits for {credited(each, [claim])}, which is {verdict}.")
        if not claim.derivation:
            return self._found(Task(conclusions, granted, tuple(self._usable(used, among)), names, seconds=_SECONDS))
        written = last_step(claim.derivation)
        last = replace(conclude(written), place=getattr(written, "place", "its end"))
        try:
            return discharged(elaboration.concluded(last).naming(names), granted, self._consequences)
        except Unmet as reason:
            origin = elaboration.origin(reason.condition, last)
            raise Underived(f"What it cites or assumes needs {reason}. {origin}") from None

    def _usable(self, used: Iterable[Claim | AuxiliaryLemma], among: _Claims) -> Iterator[Deduction]:
        # A claim in real variables may be proved, and yet speak of what derivations cannot, such as a floor.
        for each in used:
            with suppress(Waiting):
                yield self._cite(among, each)

    def _found(self, task: Task) -> Deduction:
        try:
            return find(replace(task, combines=not self._is_brief), self._lemma)
        except NotFound as reason:
            why = f"the claims that it uses do not suffice: {reason}." if task.cited else _NOT_EVIDENT
            raise Underived(f"It has no derivation, and {why}") from None

    def _lemma(self, step: Step) -> Deduction:
        return Elaboration(partial(self._cite, CLAIMS)).deduce(step)

    def _cite(self, among: _Claims, source: str | Claim | AuxiliaryLemma) -> Deduction:
        cited, *others = [source] if isinstance(source, AuxiliaryLemma) else _named(source, among)
        if isinstance(cited, AuxiliaryLemma):
            return self._of(cited, among).citation
        if others:
            raise Refused(f"{source} has several parts. Cite one, such as {cited.id}")
        name = credited(cited, among.values())
        if cited.is_built_in and cited.is_erratum:
            raise Waiting(f"It waits for {name}, which is false as printed. {cited.repair} repairs it.")
        try:
            return self._of(cited, among).citation
        except (Underived, Waiting) as reason:
            raise Waiting(f"It waits for {name}, which is not derived. {cited.id}: {reason}") from None

    def _consequences(self) -> Iterator[Deduction]:
        for _, _, step in CONSEQUENCES:
            with suppress(Underived, Waiting):
                yield self._lemma(step)


def _require_hypotheses_alone(claim: Claim, fact: Sequent) -> None:
    """Raise Underived if the fact rests on a premise for runs, of which a reader is told that it is no hypothesis."""
    left = fact.given.difference(*map(read_premise, claim.hypotheses))
    for premise in claim.premises:
        if premise.for_runs and left.intersection(read_premise(premise)):
            raise Underived(f"Its derivation needs {premise.label}, so that is a hypothesis. Remove its `for_runs`.")


def _named(name: Any, among: _Claims) -> Sequence[Claim | AuxiliaryLemma]:
    """The claims that a citation names, or the built-in auxiliary lemma."""
    try:
        return [lemma] if (lemma := lemma_named(name, among)) else select(name, among, errata=False)
    except InputError:
        said = name if isinstance(name, str) else quoted(name)
        unknown = f"It waits for {said}, which is no claim or lemma of the paper and no claim of yours."
        raise Waiting(unknown + near_miss(said, among)) from None


# Premises that contradict each other, from which anything follows


def absurdity(claim: Claim, then: Relational | None = None) -> Claim:
    """The claim that 2 ≤ 1, or else `then`, under this one's premises. Any point that meets them refutes it."""
    own = [replace(each, for_runs=False) if isinstance(each, Premise) else each for each in claim.given]
    return Claim("premises", given=[own, claim.standing, STANDING], then=chain(2, 1) if then is None else then)


def is_vacuous(claim: Claim) -> bool:
    """Whether a derivation shows that no point meets the premises: it gives 2 ≤ 1, or the opposite of one of them."""
    conditions = (premise.condition for premise in claim.premises)
    opposites = [each.negated for each in conditions if isinstance(each, Relational) and each.rel_op != "=="]
    return any(Deriver(is_brief=True).judge(absurdity(claim, then)).proof for then in (None, *opposites))
