"""From a claim about gradient descent to a replayed certificate, or to the reason why there is none."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy
from sympy.core.relational import Relational

from bounds.catalog import CLAIMS, known_with, select
from bounds.claim import Claim, Kind, chain, formulas
from bounds.derivation import Lemma, Step, cite, conclude, holds, last_step, least
from bounds.descent.vocabulary import b
from bounds.errors import InputError
from bounds.paper.derivations import CONSEQUENCES
from bounds.source import STANDING
from bounds.symbols.operators import sample_mean, sample_min
from bounds.symbols.quantity import Defined, Quantity, parts
from bounds.symbols.unevaluated import with_args
from verify.certificates import Rejected, envelope, write_claim
from verify.derivations.deduction import Deduction, Support, assume, cited, discharged, have, names_in, own_names
from verify.derivations.elaboration import Elaboration, Underived
from verify.derivations.kernel.reading import read_claim, read_premise
from verify.derivations.kernel.terms import Refused, Term, subterms
from verify.derivations.notation import STANDARD
from verify.derivations.replay import replay
from verify.prover import prove
from verify.prover.certificate import write_step
from verify.prover.kernel.rules import Rule
from verify.results.result import Judgement, Verdict

# JOINED The derivations that need not be written: arithmetic from the claims in `uses`, and a mean of each sample's fact.


SECONDS = 3.0
"""The processor time for each attempt."""


def automatic(claim: Claim, uses: Sequence[str]) -> Step:
    """A derivation that tries each conclusion by arithmetic, and then sample by sample."""
    cited = [cite(claim_id) for claim_id in uses]
    premises = [holds(premise) for premise in claim.premises]
    return conclude(*(_attempts(goal, [*cited, *premises], _ways(claim, goal, premises)) for goal in claim.conclusions))


def _attempts(goal: sympy.Basic, by: Sequence[Step], ways: Sequence[Sequence[Step]]) -> Step:
    return Step("attempts", {"then": goal, "by": by, "ways": ways, "seconds": SECONDS})


def _ways(claim: Claim, goal: sympy.Basic, premises: list[Step]) -> list[list[Step]]:
    """The further facts of each attempt: none, then what is known of one sample, then the goal's mean."""
    of_a_sample = [*(holds(each) for each in claim.assumptions if read_premise(each)), *_minima(goal)]
    ways = [[], of_a_sample] if of_a_sample else [[]]
    if (each := _without_means(goal)) != goal:
        return [*ways, [_attempts(each, premises, ways).mean()]]
    return ways


def _minima(goal: sympy.Basic) -> Iterator[Step]:
    return (least(part.args[0]) for part in parts(goal) if isinstance(part, sample_min))


def _without_means(expr: sympy.Basic) -> sympy.Basic:
    """The expression with each mean over the samples replaced by what it averages."""
    if isinstance(expr, sample_mean):
        return expr.args[0]
    if isinstance(expr, Defined):
        return expr.definition.args[0] if isinstance(expr.definition, sample_mean) else expr
    return with_args(expr, _without_means) if isinstance(expr, sympy.Rel | sympy.Add | sympy.Mul) else expr


# JOINED Deductions as a part of a certificate holds them. `kernel.checking` reads that.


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


_DERIVED = "Derived for plain descent on the logistic loss, on every problem that meets its premises."
_SCALE = " That the scale b is a change of activation, start and stepsize is a convention, and is not derived."
_NOT_EVIDENT = "it was not found to hold by arithmetic alone, or sample by sample."

_Claims = Mapping[str, Claim]


class _Waiting(Exception):
    """Raised when a derivation cites a claim that is not proved. It is no `Underived`, which another way could mend."""


@dataclass(frozen=True)
class _Derived:
    """A lemma's or a claim's part of a certificate, the parts that it needs before it, and the way to cite it."""

    part: dict[str, Any]
    lemmas: Mapping[str, dict[str, Any]]
    citation: Deduction


class Deriver:
    """What derives claims, and keeps each lemma for the next. `claims` and their papers' may be cited too."""

    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self._known = known_with(claims)
        self._derived: dict[str, _Derived | Underived | _Waiting] = {}
        self._sources: dict[str, Claim | Lemma] = dict(self._known)

    def judge(self, claim: Claim) -> Judgement:
        """`proved`, with a certificate that has been replayed, or else `unresolved`, with the reason."""
        try:
            derived = self._of(claim, self._known)
            certificate = envelope("derivation", claim, lemmas=list(derived.lemmas.values()), **derived.part)
            argument, unneeded, _ = replay(claim, certificate, self._known)
        except (Underived, _Waiting) as reason:
            return Judgement(claim, Verdict.UNRESOLVED, str(reason))
        except Rejected as reason:
            return Judgement(claim, Verdict.UNRESOLVED, f"The kernel rejects its derivation: {reason}.")
        detail = _DERIVED + (_SCALE if b in claim.parts and claim.is_built_in else "")
        proved = Judgement(claim, Verdict.PROVED, detail, proof=certificate, argument=argument, unneeded=unneeded)
        return replace(proved, proof_steps=argument.as_text())

    def _of(self, source: Claim | Lemma, among: _Claims) -> _Derived:
        """The derivation of a claim or a lemma, in which an id means one `among` these claims."""
        if isinstance(source, Claim):
            among = CLAIMS if source.is_built_in else self._known
        name = self._name(source)
        if name not in self._derived:
            self._derived[name] = _Waiting(f"Its derivation is circular: it comes back to {name}.")
            try:
                self._derived[name] = self._derive(source, among)
            except (Underived, _Waiting) as reason:
                self._derived[name] = reason
        if isinstance(found := self._derived[name], Exception):
            raise found
        return found

    def _name(self, source: Claim | Lemma) -> str:
        """The name by which certificates cite it, with a prime for each other one that had that name first."""
        name = source.id if isinstance(source, Claim) else source.name
        while self._sources.setdefault(name, source) != source:
            name += "′"
        return name

    def _derive(self, source: Claim | Lemma, among: _Claims) -> _Derived:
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
        for lemma in _lemmas_under(last):
            derived = self._of(self._sources[lemma], among)
            lemmas |= {**derived.lemmas, lemma: {"name": lemma, **self._heading(lemma), **derived.part}}
        present = set(subterms(*last.fact.given, *last.fact.then))
        kept = {term: symbol for term, symbol in names.items() if term in present}
        citation = Deduction("cite", {"lemma": self._name(source)}, last.fact, kept)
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
        if claim.kind is Kind.REAL:
            premises = tuple(map(assume, sorted(granted)))
            return have(conclusions, Support(premises, opens_loss=True, opens_names=True, hints=claim.hints))
        used = [each for claim_id in claim.uses for each in _named(claim_id, among)]
        for each in used:
            if each.kind is not Kind.REAL:
                self._cite(among, each.id)
            elif (verdict := prove.judge(each).verdict) is not Verdict.PROVED:
                raise _Waiting(f"It waits for {each.id}, which is {verdict}.")
        last = self._written(claim, elaboration) if claim.derivation else self._found(claim, used, elaboration)
        try:
            return discharged(last.naming(names), granted, self._consequences)
        except Refused as reason:
            raise Underived(f"What it cites or assumes needs {reason}.") from None

    def _written(self, claim: Claim, elaboration: Elaboration) -> Deduction:
        assert claim.derivation
        last = last_step(claim.derivation)
        return elaboration.deduce(replace(conclude(last), place=getattr(last, "place", "its end")))

    def _found(self, claim: Claim, used: list[Claim], elaboration: Elaboration) -> Deduction:
        # A claim in real variables says nothing of a run until a written step gives its variables values.
        usable = [each.id for each in used if each.kind is not Kind.REAL]
        try:
            return elaboration.deduce(automatic(claim, usable))
        except Underived as reason:
            why = f"the claims that it uses do not suffice: {reason}" if used else _NOT_EVIDENT
            raise Underived(f"It has no derivation, and {why}") from None

    def _cite(self, among: _Claims, source: str | Lemma) -> Deduction:
        if isinstance(source, Lemma):
            return self._of(source, among).citation
        claim, *others = _named(source, among)
        if others:
            raise Refused(f"{source} has several parts. Cite one, such as {claim.id}")
        try:
            return self._of(claim, among).citation
        except (Underived, _Waiting) as reason:
            raise _Waiting(f"It waits for {claim.id}, which is not derived. {claim.id}: {reason}") from None

    def _consequences(self) -> Iterator[Deduction]:
        for step in CONSEQUENCES:
            with suppress(Underived, _Waiting):
                yield Elaboration(partial(self._cite, CLAIMS)).deduce(step)


def _named(claim_id: str, among: _Claims) -> list[Claim]:
    try:
        return select(claim_id, among, errata=False)
    except InputError:
        raise _Waiting(f"It waits for {claim_id}, which is no claim of the paper and none of yours.") from None


def _lemmas_under(last: Deduction) -> list[str]:
    """The names of the lemmas and claims that a deduction cites."""
    seen, waiting = {last: None}, [last]
    while waiting:
        new = [each for each in cited(waiting.pop().arguments) if each not in seen]
        seen |= dict.fromkeys(new)
        waiting += new
    return list(dict.fromkeys(each.arguments["lemma"] for each in seen if each.rule == "cite"))


# JOINED Premises that contradict each other, from which anything follows.


def absurdity(claim: Claim, then: Relational | None = None) -> Claim:
    """The claim that 2 ≤ 1, or else `then`, under this one's premises. Any point that meets them refutes it."""
    given = [claim.given, claim.standing, STANDING]
    return Claim("premises", given=given, then=chain(2, 1) if then is None else then)


def is_vacuous(claim: Claim) -> bool:
    """Whether a derivation shows that no point meets the premises: it gives 2 ≤ 1, or the opposite of one of them."""
    conditions = (premise.condition for premise in claim.premises)
    opposites = [each.negated for each in conditions if isinstance(each, Relational) and each.rel_op != "=="]
    return any(Deriver().judge(absurdity(claim, then)).proof for then in (None, *opposites))
