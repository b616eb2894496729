"""What a report found about a paper's main results, each of which is one claim or several."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bounds.catalog import papers_of
from bounds.claim import Claim, Provenance
from bounds.text import counted
from verify.report.wording import GRAVEST_FIRST, is_erratum
from verify.results.result import Result, Verdict

AS_PRINTED, REPAIRED = "proved as printed", "false as printed, proved after a repair"


class MainResult(NamedTuple):
    """A main result, with all its claims, and the results of those that were judged."""

    says: str
    claims: tuple[Claim, ...]
    results: tuple[Result, ...]

    @property
    def place(self) -> str:
        return self.results[0].claim.place or self.results[0].claim.statement

    @property
    def errata(self) -> list[Claim]:
        return list(filter(is_erratum, self.claims))

    @property
    def is_ours(self) -> bool:
        """Whether our words stand in for the paper's, in some part of it."""
        kinds = {claim.provenance for claim in self.claims}
        return Provenance.RESTATED in kinds or Provenance.PRINTED not in kinds

    @property
    def standing(self) -> str:
        """What is settled of the result as the paper prints it. Empty unless every one of its claims is settled."""
        found = {result.claim.id: result.verdict for result in self.results if not result.is_contradictory}
        due = {claim.id: Verdict.REFUTED if is_erratum(claim) else Verdict.PROVED for claim in self.claims}
        if self.is_ours or found != due or any(found.get(str(c.repair)) is not Verdict.PROVED for c in self.errata):
            return ""
        return REPAIRED if self.errata else AS_PRINTED

    @property
    def slips(self) -> list[str]:
        """A line for each erratum on what is wrong. It is told even if the erratum was not judged."""
        opening = "" if self.standing else "On record as false as printed. "
        return [f"{opening}{claim.slip or f'See {claim.id}.'}" for claim in self.errata]

    @property
    def verdicts(self) -> dict[Verdict, str]:
        """Each verdict, the gravest first, with how many claims have it. None is counted if it holds for them all."""
        counts, size = Counter(result.verdict for result in self.results), len(self.claims)
        return {v: "" if counts[v] == size else f"{counts[v]} of {size}" for v in GRAVEST_FIRST if counts[v]}

    @property
    def form(self) -> str:
        """How many claims it is, and in whose words: "2 claims, restated; 1 not judged here"."""
        kinds = (kind for kind in Provenance if any(result.claim.provenance is kind for result in self.results))
        size, judged = len(self.claims), len(self.results)
        absent = f"; {size - judged} not judged here" if judged < size else ""
        return f"{counted(size, 'claim')}, {' or '.join(kinds)}{absent}"


def main_results(results: Iterable[Result]) -> list[MainResult]:
    """The main results of which some claim was judged. A claim that only shares an id with the paper's is not one."""
    by_id, found = {(r.claim.paper, r.claim.id): r for r in results if r.claim.is_in_its_paper}, []
    for paper in papers_of(result.claim for result in by_id.values()):
        for name, says in paper.main_results.items():
            claims = tuple(claim for claim in paper if claim.statement == name)
            if judged := tuple(by_id[paper, claim.id] for claim in claims if (paper, claim.id) in by_id):
                found.append(MainResult(says, claims, judged))
    return found


def caveat(mains: Iterable[MainResult]) -> str:
    """What must be said beside main results that are in our words."""
    words = (
        "Each verdict is on our statement of the result, under its premises. Our constants may differ from the paper’s."
    )
    return words if any(main.is_ours for main in mains) else ""
