"""Claims and quantities written out for reading: as text for `gdverify show`, and as the Markdown reference.

`python -m verify.report.listing` prints docs/claims.md.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from sympy import Basic

from bounds.catalog import BUILT_IN_ASSUMPTIONS, CLAIMS, LEMMAS, PAPER, known_with
from bounds.claim import Assumption, Claim, Premise
from bounds.credit import credit, credited
from bounds.formula.printer import latex, worded
from bounds.symbols.operators import quantified
from bounds.symbols.quantity import Defined, Quantity, parts
from bounds.text import listed
from bounds.values import NAMED
from verify.report.wording import PROVENANCES, forms, source, where_printed


def describe_claim(claim: Claim) -> str:
    """A claim as `gdverify show` prints it."""

    def stated(assumption: Assumption) -> str:
        return f"{credited(assumption, [claim])}: {assumption.meaning}"

    def ids(names: Iterable[str]) -> str:
        among = CLAIMS if claim.is_built_in else known_with([claim])
        meant = {name: next((c for c in among.values() if name in (c.id, c.statement)), None) for name in names}
        return ", ".join(name + (credit(each, [claim]) if each else "") for name, each in meant.items())

    given = [stated(p) if isinstance(p, Assumption) else _named(p, worded) for p in claim.shown.given]
    required = (each for own in claim.assumptions for each in own.requires if isinstance(each, Assumption))
    sections = {
        "source": [f"{where_printed(claim)}, {source(claim)}".removeprefix(", ")],
        "about": [f"{each} = {worded(each.definition)}" for each in claim.about],
        "given": given or ["nothing"],
        "standing": [stated(each) for each in claim.standing if each not in claim.assumptions],
        "requires": [stated(each) for each in dict.fromkeys(required) if each not in claim.assumptions],
        "then": (worded(quantified(conclusion)) for conclusion in claim.shown.conclusions),
        "where": _glossary(part for part in claim.shown.parts if part not in claim.about),
        "uses": [ids(claim.uses)] if claim.uses else [],
        "cites": [f"{ids(claim.cites)}, in the proof that its source gives"] if claim.cites else [],
        "note": filter(None, (claim.note, claim.doubt)),
        "sharper": [", ".join(claim.stronger)] if claim.stronger else [],
        "erratum": [f"expected to be refuted; {claim.repair} repairs it. {claim.slip}".rstrip(". ")]
        if claim.repair
        else [],
        "repairs": [
            f"{form.id}, which is false as printed" for form in forms(claim) if form.is_erratum and form != claim
        ],
    }
    return "\n".join([f"{claim.id}: {claim.title}", *(line for item in sections.items() for line in _labelled(*item))])


def describe_quantity(quantity: Quantity) -> str:
    """A quantity and those in its definition, as `gdverify show` prints them."""
    first, *rest = _glossary(parts(quantity))
    return "\n".join([first, *_labelled("where", rest)])


def _named(premise: Premise, write: Callable[[Basic], str]) -> str:
    """A premise as "name: formula". One whose name is only its formula again is shown once."""
    said = write(premise.stated) if premise.is_unnamed else f"{premise.label}: {write(premise.stated)}"
    return f"{said} ({premise.remark})" if premise.remark else said


def _labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    return (f"  {label if index == 0 else '':<8} {line}" for index, line in enumerate(lines))


def _glossary(found: Iterable[Basic]) -> Iterator[str]:
    for quantity in (part for part in found if isinstance(part, Quantity)):
        formula = f"{quantity} = {worded(quantity.definition)}" if isinstance(quantity, Defined) else quantity.name
        yield f"{formula}: {quantity.meaning}" if quantity.meaning else formula


def reference() -> str:
    """The Markdown of docs/claims.md."""
    lines = [
        "# Claim reference",
        "",
        "`make docs` generates this page from `bounds/paper/claims/`. `gdverify show ID` prints one claim.",
        "",
        *_table(
            ("provenance", "meaning"), ((f"`{p}`", PROVENANCES[p]) for p in sorted({c.origin for c in PAPER})[::-1])
        ),
        "Only a `printed` claim can be an erratum of the paper.",
        "[Verdicts](verdicts.md#what-as-printed-means) says how a printed statement becomes a claim.",
        "",
        "## The copy of the paper",
        "",
        PAPER.copy,
        "",
        "## Assumptions",
        "",
        *_table(("name", "meaning"), ((name, each.meaning) for name, each in BUILT_IN_ASSUMPTIONS.items())),
        f"Every claim about descent has the standing assumptions {listed(each.name for each in PAPER.standing)}.",
        "",
        "## Claims",
        "",
    ]
    for place, claims in groupby(PAPER, key=lambda claim: claim.place):
        lines += [
            f"### {place}",
            "",
            *_table(("id", "given", "then", "provenance", "remarks"), map(_claim_row, claims)),
        ]
    limits = ((limit.says, limit.place, _ids(limit.bounds), limit.step) for limit in PAPER.limits)
    lines += [
        "## Auxiliary lemmas",
        "",
        "A derivation may `cite` these by name. `gdverify show NAME` states one.",
        "",
        *_table(("name", "title"), ((f"`{name}`", lemma.title) for name, lemma in LEMMAS.items())),
        "## Limits",
        "",
        "A claim is an inequality. Each limit that the paper asserts follows from some claims by one step of analysis.",
        "",
        *_table(("limit", "where", "bounds", "the step that is left to the reader"), limits),
        "## Symbols",
        "",
        "ℓ(x) = log(1 + e⁻ˣ), ψ = −log ℓ, ι is the inverse of ψ, and Δ is the increment over one step.",
        "",
    ]
    return "\n".join([*lines, *_table(("name", "symbol", "meaning"), map(_symbol_row, NAMED.values()))])


def _claim_row(claim: Claim) -> tuple[str, ...]:
    given = [p.name if isinstance(p, Assumption) else _named(p, _math) for p in claim.shown.given]
    given[:0] = [f"{_math(each)} = {_math(each.definition)}" for each in claim.about]
    given += [
        f"{_math(p)} = {_math(p.definition)}" for p in claim.shown.parts if claim.abbreviated and isinstance(p, Defined)
    ]
    erratum = f"**False.** {claim.slip} `{claim.repair}` repairs it." if claim.repair else ""
    sharper = f"A sharper form is {_ids(claim.stronger)}." if claim.stronger else ""
    uses = f"Our derivation uses {_ids(claim.uses)}." if claim.uses else ""
    cites = f"The paper's proof cites {_ids(claim.cites)}." if claim.cites else ""
    remarks = " ".join(filter(None, (f"{claim.title}.", erratum, claim.note, claim.doubt, sharper, uses, cites)))
    return (
        f"`{claim.id}`",
        "; ".join(given),
        "<br>".join(_math(quantified(conclusion)) for conclusion in claim.shown.conclusions),
        f"{claim.provenance}, page {claim.page}" if claim.page else claim.provenance,
        remarks,
    )


def _ids(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _symbol_row(quantity: Quantity) -> tuple[str, ...]:
    definition = f" = {_math(quantity.definition)}" if isinstance(quantity, Defined) else ""
    return f"`{quantity.name}`", _math(quantity) + definition, quantity.meaning


def _math(expr: Basic) -> str:
    # A bar would end a table's cell, even inside a formula.
    return "$`" + latex(expr).replace(r"\|", r"\Vert ").replace("|", r"\vert ") + "`$"


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> list[str]:
    cells = (header, ("---",) * len(header), *rows)
    return [*("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells), ""]


if __name__ == "__main__":
    print(reference(), end="")
