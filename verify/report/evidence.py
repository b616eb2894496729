"""The files under certificates/: what each result leaves there, and under what name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from bounds.proof import NumberedLine
from verify.report.folder import CERTIFICATES, named_by_content
from verify.report.proofs import forms
from verify.report.wording import example
from verify.results.paths import shareable
from verify.results.proofs import CheckedProof
from verify.results.result import Judgement, Violation

_LONGEST_STEM = 80


class ViolationFiles(NamedTuple):
    """A violation, with the relative paths of its files. A path is empty where there is no such file."""

    violation: Violation
    certificate: str = ""
    script: str = ""
    script_text: str = ""


class ResultFiles(NamedTuple):
    """A result, with the relative paths of its files."""

    result: Judgement
    proof: str
    witnesses: tuple[ViolationFiles, ...]

    @classmethod
    def unsaved(cls, result: Judgement) -> "ResultFiles":
        """The evidence of a result that has no files, as in a notebook."""
        return cls(result, "", tuple(map(ViolationFiles, result.violations)))

    @classmethod
    def collected(cls, result: Judgement) -> "ResultFiles":
        """The evidence of the command `prove`: only its certificate, which is named by its content."""
        witnesses = (ViolationFiles(v, named_by_content(v.certificate)) for v in result.violations if v.certificate)
        return cls(result, named_by_content(result.proof) if result.proof else "", tuple(witnesses))

    @property
    def quoted(self) -> ViolationFiles | None:
        """The violation to quote."""
        return next((each for each in self.witnesses if each.violation is example(self.result)), None)

    @property
    def certificate(self) -> str:
        """The path of the certificate on which the verdict rests, if there is one."""
        return (self.quoted.certificate if self.quoted else "") or self.proof

    def paths(self) -> Iterator[str]:
        yield from filter(None, (self.proof, *(each.certificate for each in self.witnesses)))


LineFiles = Mapping[NumberedLine, ResultFiles]
"""The evidence of each line of some proofs, and of each repair that is shown."""


def unsaved_lines(proofs: Iterable[CheckedProof]) -> LineFiles:
    return {form.line: ResultFiles.unsaved(shareable(form.result)) for proof in proofs for form in forms(proof)}


def locate_lines(proofs: Iterable[CheckedProof], of_claims: Sequence[ResultFiles], taken: Iterable[str]) -> LineFiles:
    """A line shares the files of a claim that has its statement and its verdict. Any other gets no script."""
    lines = unsaved_lines(proofs)
    known = {(each.result.claim, each.result.verdict): each for each in of_claims}
    new = {
        (result.claim, result.verdict): replace(result, violations=(quoted,) if (quoted := example(result)) else ())
        for result in (each.result for each in lines.values())
        if (result.claim, result.verdict) not in known
    }
    paths = [*taken, *(path for each in of_claims for path in each.paths())]
    known |= zip(new, locate(new.values(), paths, with_scripts=False), strict=True)
    return {line: known[each.result.claim, each.result.verdict] for line, each in lines.items()}


def locate(results: Iterable[Judgement], taken: Iterable[str], with_scripts: bool = True) -> list[ResultFiles]:
    """Give each file a name that is safe in a shell and a URL, and unique even where case is ignored."""
    used = {name.rpartition(".")[0].lower() for name in taken}

    def path_for(claim_id: str, suffix: str = "") -> str:
        stem = re.sub(r"[^A-Za-z0-9.@-]+", "_", claim_id)[:_LONGEST_STEM].strip("._@-") or "claim"
        names = (f"{CERTIFICATES}/{stem}{suffix}{f'-{n}' if n > 1 else ''}" for n in count(1))
        name = next(name for name in names if name.lower() not in used)
        used.add(name.lower())
        return name

    def witness(result: Judgement, violation: Violation) -> ViolationFiles:
        if not violation.certificate:
            return ViolationFiles(violation)
        from verify.report.script import script

        # The suffix keeps a script from shadowing a module that it imports, as a claim named "mpmath" would.
        path = path_for(result.claim.id, "-counterexample")
        text = script(result.claim, violation.certificate) if with_scripts else None
        return ViolationFiles(violation, f"{path}.json", f"{path}.py" if text else "", text or "")

    def witnesses(result: Judgement) -> tuple[ViolationFiles, ...]:
        """In the order of the violations. The one that is quoted is named first, and so has no number."""
        quoted, violations = example(result), result.violations
        order = sorted(range(len(violations)), key=lambda index: violations[index] is not quoted)
        named = {index: witness(result, violations[index]) for index in order}
        return tuple(named[index] for index in sorted(named))

    return [
        ResultFiles(result, f"{path_for(result.claim.id, '-proof')}.json" if result.proof else "", witnesses(result))
        for result in results
    ]
