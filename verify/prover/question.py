"""A user's inequality as a claim, and what the answer must say of how it was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from bounds.claim import Claim, flatten
from bounds.errors import InputError
from bounds.formula.printer import worded
from bounds.formula.reading import Formula, Names, Reading, read
from bounds.formula.unstatable import RECURRENCE
from bounds.text import listed
from verify.results.result import Result, Verdict


@dataclass(frozen=True)
class Question:
    """The claim that a statement holds under conditions, with the reading that gave it."""

    claim: Claim
    reading: Reading

    @classmethod
    def of(
        cls,
        statement: Formula,
        where: Formula | Sequence[Formula],
        variables: Names = (),
        integers: Names = (),
        latex: bool = False,
        constant: str = "",
    ) -> Self:
        premises = list(where) if isinstance(where, list | tuple) else [where]
        reading = read(statement, premises, variables, integers, latex, constant)
        try:
            claim = Claim("inequality", then=reading.then, given=reading.given)
        except InputError as error:
            raise InputError(str(error).replace("Claim inequality: ", "This cannot be judged: ")) from None
        return cls(claim, reading)

    def answered(self, result: Result) -> Result:
        """The result with the reading, and without a refutation that may be due to the reading alone."""
        if self.reading.is_verbatim:
            return result
        result = replace(result, reading=self._lines(), detail=self.remarked(result.detail))
        if result.verdict is Verdict.REFUTED and self.reading.recurring:
            detail = f"{result.detail} {self.caveat}"
            return replace(result, verdict=Verdict.UNRESOLVED, detail=detail, violations=())
        return result

    def remarked(self, detail: str) -> str:
        """A detail that says so, if it speaks of a point that only a convention on 0 allows."""
        at_zero = (
            remark
            for name, remark in self.reading.from_zero.items()
            if re.search(rf"(?<!\w){name} = 0(?![./]?\d)", detail) and remark not in detail
        )
        return " ".join([detail, *at_zero])

    @property
    def caveat(self) -> str:
        """Why a counterexample does not count, if some variables look like terms of one sequence."""
        names = self.reading.recurring
        return (
            f"A counterexample takes {listed(names)} as separate numbers, so it says nothing of a sequence. "
            f"{RECURRENCE} If they are separate numbers, say so with --variable {','.join(names)}."
        )

    def _lines(self) -> tuple[str, ...]:
        then = " and ".join(map(worded, flatten(self.reading.then)))
        given = "; ".join(worded(premise.condition) for premise in self.claim.premises)
        lines = [f"Read as: {then}", *([f"Given: {given}"] if given else [])]
        return (*(line.replace("**", "^") for line in lines), *self.reading.notes)
