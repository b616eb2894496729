"""The claims that a report names: which one a name means, whose it is, and which have no section to state them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

from bounds.catalog import CLAIMS, known_with, select
from bounds.claim import Assumption, Claim, Provenance
from bounds.credit import AUTHORS, credit
from bounds.errors import InputError
from bounds.threads import cached_property
from verify.certificates import Rejected, read_claim
from verify.report.proofs import forms
from verify.results.argument import ArgumentLine, ProvedLemma, Reference
from verify.results.proofs import CheckedProof
from verify.results.result import Judgement


class Cited:
    """What the names in some results and proofs stand for."""

    def __init__(self, results: Sequence[Judgement] = (), proofs: Sequence[CheckedProof] = ()) -> None:
        self._results, self._proofs = results, proofs
        self.claims = [result.claim for result in results] or [c for proof in proofs for c in proof.proof.claims]
        self._known = known_with(self.claims)
        # A user's claim that is cited and not judged is known only from the certificates.
        for stored in (each.get("claim") for r in results if r.proof for each in r.proof.get("lemmas", ())):
            if stored and stored["provenance"] == Provenance.USER and stored["id"] not in (c.id for c in self.claims):
                with suppress(Rejected, InputError, LookupError):  # Part of it may be written in Python.
                    self._known.pop(stored["id"], None)
                    self._known[stored["id"]] = read_claim(stored, {})

    def credit(self, cited: Claim | Assumption) -> str:
        return credit(cited, self.claims)

    def named(self, names: Iterable[str], by: Claim | None = None) -> list[Claim | str]:
        """The claims that a claim means by these ids and statements. A name that means none stays as it is."""
        among, found = CLAIMS if by and by.is_built_in else self._known, list[Claim | str]()
        for name in names:
            try:
                found += [among[name]] if name in among else select(name, among, errata=False) or [name]
            except InputError:
                found.append(name)
        return found

    def anchor(self, claim: Claim) -> str:
        """Where a claim is stated, if it is one of the `absent`."""
        name = quote(claim.id, safe="/@~", errors="backslashreplace")
        return f":cited:{'own:' * (not claim.is_built_in)}{name}" if _key(claim) in self._absent else ""

    @property
    def absent(self) -> list[Claim]:
        """The claims that are named and not judged."""
        return list(self._absent.values())

    def source_of(self, lemma: ProvedLemma) -> str:
        """Whose an auxiliary lemma is. A built-in claim stands as one if another paper has taken its id."""
        hidden = CLAIMS.get(lemma.name.rstrip("′"))
        if hidden and hidden.title == lemma.title:
            return f"This is {hidden.id} ({AUTHORS}). The prime tells it from another claim with that id."
        return "An auxiliary lemma of our derivations, and no statement of a paper."

    @cached_property
    def _absent(self) -> dict[tuple[bool, str], Claim]:
        named: list[Claim | str] = []
        for result in self._results:
            claim, argument = result.claim, result.argument
            named += self.named([*claim.uses, *claim.cites, *filter(None, [claim.repair])], claim)
            for each in (argument, *(lemma.argument for lemma in argument.lemmas)) if argument else ():
                named += self.named(_claims_in(each.lines))
        for proof in self._proofs:
            cites = (each for form in forms(proof) for each in form.line.cites if isinstance(each, str))
            named += [*proof.proof.claims, *self.named(cites, proof.proof.claims[0])]
        named += [each for c in named if isinstance(c, Claim) and c.repair for each in self.named([c.repair], c)]
        judged = set(map(_key, self.claims))
        return {_key(claim): claim for claim in named if isinstance(claim, Claim) and _key(claim) not in judged}


def _key(claim: Claim) -> tuple[bool, str]:
    return claim.is_built_in, claim.id


def _claims_in(lines: Iterable[ArgumentLine]) -> Iterator[str]:
    for line in lines:
        yield from (p.name for p in (*line.says, *line.reason) if isinstance(p, Reference) and p.kind == "claim")
        yield from _claims_in(line.inner)
