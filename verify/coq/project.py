"""Certificates as the files of a Coq project: the statements, a file of data for each lemma, and the theorems."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sympy import Not

from bounds.claim import Claim, Kind
from bounds.symbols.unevaluated import node
from bounds.text import printable
from verify.certificates import Rejected, read_claim, whose
from verify.coq.derivation import part_lemma
from verify.coq.reading import point_lemma, real_lemma
from verify.coq.statement import Statement, for_all, for_some, word_for
from verify.coq.syntax import Source, Unexportable
from verify.derivations.kernel.rules import Part, check_claim, check_part
from verify.derivations.real_replay import as_derived
from verify.prover.certificate import failure_at, read_point, read_step, statement_of
from verify.prover.kernel.intervals import precision
from verify.results.result import Certificate

THEORY = Path(__file__).with_name("theory")

_STATEMENTS = """\
(* The statements, as they are declared. Theorems.v proves each, and Definitions.v has the terms that they use.
   `INR k` is the whole number k as a real one, and `iterate w 1` is one step of descent from the weights w. *)
From GdVerify Require Import Definitions.
"""


@dataclass(eq=False)
class Lemma:
    """A file of the project, with those that it cites. If it is about a claim, it has that claim's statements."""

    module: str
    cited: list["Lemma"] = field(default_factory=list)
    source: Source = field(default_factory=Source)
    statements: dict[str, str] = field(default_factory=dict)
    proofs: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"Lemmas/{self.module}.v"

    @property
    def stated(self) -> str:
        return "".join(self.statements.values())

    def state(self, statement: Statement, proved: str, about: str, suffix: str = "") -> None:
        """Add a statement, which follows by its form from the lemma that has been `proved`."""
        name, restated = self.module + suffix, f"stated{len(self.proofs)}"
        self.source.require("Stating")
        self.source.sentences.append(statement.lemma(restated, proved))
        self.statements[name] = f"(* {_inert(about)} *)\nDefinition {name} :=\n{statement.text}.\n"
        self.proofs[name] = statement.proof(f"{self.module}.{restated}")


def with_cited(lemmas: Iterable[Lemma]) -> list[Lemma]:
    """The lemmas, each after all that it rests on."""
    found: dict[Lemma, None] = {}

    def visit(lemma: Lemma) -> None:
        if lemma not in found:
            for cited in lemma.cited:
                visit(cited)
            found[lemma] = None

    for lemma in lemmas:
        visit(lemma)
    return list(found)


class Exporter:
    """Turns certificates into lemmas. One that several certificates hold is written once."""

    def __init__(self, known: Mapping[str, Claim]) -> None:
        self._known = known
        self._lemmas: dict[str, Lemma | Unexportable] = {}
        self._modules: set[str] = set()

    def export(self, certificate: Certificate) -> Lemma:
        """The lemma about a certificate's claim. It raises Unexportable, or what a kernel raises if it rejects it."""
        claim, kind = read_claim(certificate["claim"], self._known), certificate["kind"]
        if kind not in (("proof", "point", "derivation") if claim.kind is Kind.REAL else ("derivation",)):
            raise Rejected(f"a certificate of kind {kind!r:.40} cannot settle it")
        with precision():
            if kind == "derivation":
                lemma = self._derivation(certificate)
                return _with_point(lemma, claim, certificate) if claim.kind is Kind.REAL else lemma
            return (
                _refuted(self._new(claim), claim, certificate) if kind == "point" else self._proved(claim, certificate)
            )

    def _proved(self, claim: Claim, certificate: Certificate) -> Lemma:
        lemma, premises = self._new(claim), [premise.condition for premise in claim.premises]
        proved = real_lemma(lemma.source, premises, claim.conclusions, map(read_step, certificate["steps"]))
        lemma.state(for_all(lemma.source, claim.shown), proved.name, _titled(claim))
        return _with_point(lemma, claim, certificate)

    def _derivation(self, certificate: Certificate) -> Lemma:
        parts: dict[str, Part] = {}
        lemmas: dict[str, Lemma] = {}
        for stored in (*certificate["lemmas"], {**certificate, "name": certificate["claim"]["id"]}):
            name, part = stored["name"], check_part(stored, parts)
            cited = {each: lemmas[each] for step in part.steps if (each := step.arguments.get("lemma")) is not None}
            modules = {each: lemma.module for each, lemma in cited.items()}
            key = json.dumps([stored.get("claim"), stored["terms"], stored["steps"], modules], sort_keys=True)
            if key not in self._lemmas:
                claim = read_claim(stored["claim"], self._known) if "claim" in stored else None
                try:
                    lemma = _derived(self._new(claim or name, *cited.values()), part, modules)
                    self._lemmas[key] = _stated(lemma, claim, part, is_cited="kind" not in stored) if claim else lemma
                except Unexportable as reason:
                    self._lemmas[key] = Unexportable(f"in {name:.60}, {reason}")
            if isinstance(found := self._lemmas[key], Unexportable):
                raise found
            parts[name], lemmas[name] = part, found
        return lemmas[certificate["claim"]["id"]]

    def _new(self, about: Claim | str, *cited: Lemma) -> Lemma:
        # A prefix keeps any other name apart from the paper's, and from Coq's. Some file systems ignore case.
        prefix = "lemma_" if isinstance(about, str) else "claim_" if whose(about) else ""
        word = prefix + word_for(about if isinstance(about, str) else about.id)
        module = next(each for k in count(1) if (each := word + f"__{k}" * (k > 1)).lower() not in self._modules)
        self._modules.add(module.lower())
        return Lemma(module, [*cited])


def _with_point(lemma: Lemma, claim: Claim, certificate: Certificate) -> Lemma:
    if claim.premises and f"{lemma.module}__is_met" not in lemma.proofs:
        point = read_point(certificate["inside"], statement_of(claim).variables)
        met = point_lemma(lemma.source, [premise.condition for premise in claim.premises], point)
        lemma.state(for_some(lemma.source, claim.shown), met.name, "Its premises can be met.", "__is_met")
    return lemma


def _refuted(lemma: Lemma, claim: Claim, certificate: Certificate) -> Lemma:
    statement = statement_of(claim)
    point = read_point(certificate["point"], statement.variables)
    k = statement.conclusions.index(failure_at(statement, point).conclusion)
    conditions = [*(premise.condition for premise in claim.premises), node(Not, [claim.conclusions[k]])]
    met = point_lemma(lemma.source, conditions, point)
    stated = for_some(lemma.source, claim.shown, [claim.shown.conclusions[k]])
    lemma.state(stated, met.name, f"A counterexample to {_titled(claim)}", "__is_false")
    return lemma


def _derived(lemma: Lemma, part: Part, modules: Mapping[str, str]) -> Lemma:
    if modules:
        lemma.source.sentences.append(f"From GdVerify Require {' '.join(modules.values())}.")
    part_lemma(lemma.source, part, modules)
    return lemma


def _stated(lemma: Lemma, claim: Claim, part: Part, is_cited: bool) -> Lemma:
    is_named = claim.kind is Kind.REAL and not is_cited
    check_claim(as_derived(claim) if is_named else claim, part.fact)
    lemma.state(for_all(lemma.source, claim.shown if is_named else claim), "derived", _titled(claim))
    return lemma


def _titled(claim: Claim) -> str:
    return f"{claim.id}{whose(claim)}: {claim.title}".removesuffix(": ")


def _inert(text: str) -> str:
    """The text on one line, without the characters that end a comment or start a string in it."""
    return printable(text).translate(str.maketrans({"*": "∗", '"': "'", "\n": " "}))


def library() -> dict[str, str]:
    """The files that every project has, by their relative paths."""
    paths = [THEORY / "Makefile", *THEORY.rglob("*.v")]
    return {path.relative_to(THEORY).as_posix(): path.read_text("utf-8") for path in sorted(paths)}


def generated(lemmas: list[Lemma]) -> dict[str, str]:
    """The other files of the project that proves these lemmas' statements."""
    return {
        **{lemma.path: lemma.source.text for lemma in with_cited(lemmas)},
        "Statements.v": statements(lemmas),
        "Theorems.v": theorems(lemmas),
    }


def statements(lemmas: list[Lemma]) -> str:
    return "\n".join([_STATEMENTS, *(lemma.stated for lemma in lemmas)])


def theorems(lemmas: list[Lemma]) -> str:
    """The file that proves each statement on a line of its own, and writes to axioms.out what they all rest on."""
    proofs = {name: proof for lemma in lemmas for name, proof in lemma.proofs.items()}
    lines = [
        "(* Each statement is a theorem. Last, Coq lists the axioms on which all of them rest. *)",
        "From GdVerify Require Import Stating.",
        "From GdVerify Require Meaning Statements.",
        *(f"From GdVerify Require {lemma.module}." for lemma in lemmas),
        *(f"Theorem {name} : Statements.{name}. Proof. {proof} Qed." for name, proof in proofs.items()),
        "Definition everything :=",
        *(f"  let _ := {name} in" for name in proofs),
        "  Meaning.everything.",
        'Redirect "axioms" Print Assumptions everything.',
    ]
    return "\n".join([*lines, ""])
