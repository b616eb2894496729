"""A user's inequality as a claim, and what the answer must say of how it was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import sympy

from bounds.claim import Claim, Range, flatten
from bounds.descent.ranges import ranges_of
from bounds.descent.vocabulary import QUANTITIES
from bounds.errors import InputError
from bounds.formula.parser import letter_name
from bounds.formula.printer import worded
from bounds.formula.reading import Formula, Names, Reading, read
from bounds.symbols.functions import is_whole
from bounds.symbols.unevaluated import replaced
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
        if not self.reading.is_verbatim or any(isinstance(premise, Range) for premise in self.claim.given):
            result = replace(result, reading=self._lines(), detail=self.remarked(result.detail))
        doubt = self.reading.doubt if result.verdict is Verdict.REFUTED else ""
        return doubted(result, doubt) if doubt else result

    @property
    def unsaid(self) -> list[sympy.Basic]:
        """The premises that the writer of a text may have taken for granted, such as η > 0 or that n is whole."""
        symbols = {part.name: part for part in self.claim.parts if isinstance(part, sympy.Symbol)}
        symbols = {name: symbol for name, symbol in symbols.items() if name in self.reading.undeclared}
        said = flatten([premise.condition for premise in self.claim.premises])
        # Whoever bounds a variable from below has given it a range of their own.
        ranged = {side for link in said if link.is_Relational for side in _bounded_below(link)}
        spelled = {"".join(map(letter_name, name)): symbol for name, symbol in symbols.items() if symbol not in ranged}
        known = {QUANTITIES[name]: symbol for name, symbol in spelled.items() if name in QUANTITIES}
        ranges = ranges_of(known)
        # A letter such as b is the vocabulary's only beside a name such as eta.
        is_vocabulary = any(len(quantity.name) > 1 for each in ranges for quantity in each.free_symbols)
        found = [replaced(each, known) for each in ranges if is_vocabulary and each.free_symbols <= known.keys()]
        # And whoever rounds one in a premise has said when it is whole.
        rounded = {symbol for link in said for part in link.atoms(sympy.floor) for symbol in part.free_symbols}
        found += [is_whole(symbols[name]) for name in ("n", "N") if name in symbols and symbols[name] not in rounded]
        found += [symbols[name] > 0 for name in self.reading.from_zero if name in symbols]
        bases = {part.base for part in self.claim.parts if part.is_Pow and part.exp.free_symbols}
        found += [sympy.Eq(symbols["E"], sympy.E)] if spelled.get("E") in bases else []
        return [condition for condition in dict.fromkeys(found) if condition not in said]

    def remarked(self, detail: str) -> str:
        """A detail that says so, if it speaks of a point that only a convention on 0 allows."""
        at_zero = (
            remark
            for name, remark in self.reading.from_zero.items()
            if re.search(rf"(?<!\w){name} = 0(?![./]?\d)", detail) and remark not in detail
        )
        return " ".join([detail, *at_zero])

    def _lines(self) -> tuple[str, ...]:
        then = " and ".join(map(worded, flatten(self.reading.then)))
        given = "; ".join(worded(premise.condition) for premise in self.claim.premises)
        lines = [f"Read as: {then}", *([f"Given: {given}"] if given else [])]
        return (*(line.replace("**", "^") for line in lines), *self.reading.notes)


def doubted(refuted: Result, reason: str) -> Result:
    """A refutation that does not count, with the reason."""
    return replace(refuted, verdict=Verdict.UNRESOLVED, detail=f"{refuted.detail} {reason}", violations=())


def _bounded_below(link: sympy.Rel) -> Sequence[sympy.Basic]:
    return link.args if link.rel_op == "==" else () if link.rel_op == "!=" else (link.gts,)
