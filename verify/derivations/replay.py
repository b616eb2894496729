"""Checking a derivation from its certificate, with every lemma that it cites. Nothing here searches."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from bounds.claim import Claim, Kind, original_id
from bounds.credit import credit, credited
from bounds.errors import InputError
from bounds.source import standing_in
from bounds.symbols.quantity import Defined, Quantity
from verify.certificates import Rejected, read_claim, whose
from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS, read, read_premise
from verify.derivations.kernel.rules import Part, check_claim, check_part
from verify.derivations.kernel.terms import Refused, Tree
from verify.derivations.narration import Narration, stated
from verify.derivations.notation import STANDARD, Notation
from verify.prover.exposition import UNWRITTEN
from verify.results.argument import Argument, ProvedLemma, Words, plain
from verify.results.result import Certificate

_Name = tuple[str, Tree]


class Replayed(NamedTuple):
    """A confirmed derivation as it is read, the premises that it does without, and the claims checked with it."""

    argument: Argument
    unneeded: tuple[str, ...]
    cited: tuple[Claim, ...]
    claim: Claim

    def as_text(self) -> list[str]:
        lines = list(self.argument.as_text())
        for lemma in self.argument.lemmas:
            lines += [f"{lemma.name} ({lemma.title}): {plain(lemma.says)}"]
            lines += [f"  {line}" for line in lemma.argument.as_text()]
        names = [credited(each, [self.claim]) + whose(each) for each in self.cited]
        named = sorted({each.name for each in self.argument.references() if each.kind == "assumption"})
        assumptions = (KNOWN_ASSUMPTIONS[name] for name in named)
        if borrowed := [credited(each, [self.claim]) for each in assumptions if credit(each, [self.claim])]:
            lines.append(f"Its steps name the assumptions: {', '.join(borrowed)}.")
        if self.claim.kind is not Kind.REAL:
            lines.append("It is derived for plain descent on the logistic loss.")
        if names:
            lines.append(f"Checked with it: {', '.join(names)}.")
        if self.unneeded:
            lines.append(f"It does not need: {', '.join(self.unneeded)}.")
        return lines


def replay(claim: Claim, certificate: Certificate, known: Mapping[str, Claim], unfolds: bool = False) -> Replayed:
    """Check a certificate against the claim. It raises Rejected unless the certificate derives it.

    A cited claim that bears the id of a `known` one must make that one's statement. If the argument
    `unfolds`, its steps of arithmetic come with the prover's own.
    """
    parts: dict[str, Part] = {}
    claims: list[Claim] = []
    for lemma in certificate["lemmas"]:
        cited = read_claim(lemma["claim"], known) if "claim" in lemma else None
        is_own_name = lemma["name"] == cited.id if cited else original_id(lemma["name"]) not in known
        if lemma["name"] in parts or not is_own_name:
            raise Rejected(f"a lemma bears the name {lemma['name']:.60}, which is another's")
        parts[lemma["name"]] = _checked(lemma, parts, cited, f"in {lemma['name']:.60}, ")
        claims += [cited] if cited else []
    part = _checked(certificate, parts, claim)
    # Every rule rests on the standing assumptions, though none cites them.
    standing = {premise.name for premise in claim.assumptions if standing_in(premise)}
    # A name stands for all the premises that bear it.
    needed = standing | {premise.name for premise in claim.given if part.fact.given.intersection(read_premise(premise))}
    unneeded = tuple(dict.fromkeys(premise.name for premise in claim.hypotheses if premise.name not in needed))
    argument = _argument(claim, certificate, part, parts, unfolds)
    return Replayed(argument, unneeded, tuple(claims), claim)


def _checked(stored: Mapping[str, Any], lemmas: Mapping[str, Part], claim: Claim | None, where: str = "") -> Part:
    try:
        part = check_part(stored, lemmas)
        if claim:
            check_claim(claim, part.fact)
    except (Refused, InputError) as reason:
        raise Rejected(f"{where}{reason}") from None
    return part


def _argument(claim: Claim, certificate: Certificate, part: Part, parts: Mapping[str, Part], unfolds: bool) -> Argument:
    """The claim's own steps, with those of the auxiliary lemmas under them. A cited claim has its own argument."""
    auxiliary = {lemma["name"]: lemma for lemma in certificate["lemmas"] if "claim" not in lemma}
    used = set(_cited_by(part))
    for name in reversed(auxiliary):
        used.update(_cited_by(parts[name]) if name in used else ())

    def told(stored: Mapping[str, Any], part: Part, familiar: frozenset[_Name]) -> tuple[Words, Argument]:
        titles = tuple((name, str(auxiliary[name]["title"])) for name in _cited_by(part) if name in auxiliary)
        # A claim in real variables may give a name of the vocabulary a meaning of its own.
        own = frozenset(name for name, _ in familiar if claim.kind is Kind.REAL)
        names = tuple(tuple(each) for each in stored["names"] if each[0] not in STANDARD or each[0] in own)
        return _told(part, names, titles, familiar, unfolds)

    try:
        lemmas = tuple(
            ProvedLemma(name, str(stored["title"]), *told(stored, parts[name], frozenset()))
            for name, stored in auxiliary.items()
            if name in used
        )
        _, own = told(
            certificate, part, frozenset((each.name, read(each)) for each in claim.parts if isinstance(each, Defined))
        )
    except (Refused, InputError) as reason:
        raise Rejected(f"it cannot be written out: {reason}") from None
    return replace(own, lemmas=lemmas)


@lru_cache(maxsize=512)
def _told(
    part: Part,
    names: tuple[tuple[str, str, int], ...],
    titles: tuple[tuple[str, str], ...],
    familiar: frozenset[_Name],
    unfolds: bool,
) -> tuple[Words, Argument]:
    """What a part shows, and its argument. The `familiar` names are the claim's, which need no introduction."""
    # Names are only for show, and nothing vouches for them. So one that is taken is not used.
    meanings, named = dict(familiar), []
    taken = {latex: part.terms[position] for name, latex, position in names if (name, part.terms[position]) in familiar}
    for name, latex, position in names:
        if meanings.setdefault(name, part.terms[position]) == part.terms[position]:
            is_taken = taken.get(latex, part.terms[position]) != part.terms[position]  # Else c ≤ c could mean two.
            named.append((part.terms[position], Quantity(name, f"{{{latex}}}'" if is_taken else str(latex))))
    notation = Notation(named)
    with suppress(Exception):  # The kernel has accepted the part, and no verdict may depend on how it is shown.
        says, lines = stated(part.fact, notation), Narration(part, notation, dict(titles), unfolds).lines()
        return says, Argument(lines, notation.introductions(familiar), variables=notation.variables())
    return ("Its statement is in the certificate.",), UNWRITTEN


def _cited_by(part: Part) -> list[str]:
    return [step.arguments["lemma"] for step in part.steps if step.rule == "cite"]
