"""Where each claim and each auxiliary lemma is on the page."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from bounds.source import Paper
from verify.report.html.graph import Graph
from verify.report.plots.figures import Bounds
from verify.results.result import Judgement, Lemma, Words


class Shown(NamedTuple):
    """An auxiliary lemma as the page shows it, once. `lemmas` has the anchor of each lemma that it may name."""

    lemma: Lemma
    anchor: str
    lemmas: dict[str, str]
    users: list[str]


class Index:
    """The anchors of a page, the two graphs of its claims, and their bounds. A fragment has an empty index."""

    def __init__(self, results: Sequence[Judgement] = ()) -> None:
        self.results: dict[str, Judgement] = {}
        self._anchors: dict[int, str] = {}
        self._seen: Counter[str] = Counter()
        # Two authors may give one name to different lemmas, so a lemma is known by its statement too.
        self._lemmas: dict[tuple[str, Words], Shown] = {}
        self._named: dict[int, dict[str, str]] = {}
        for result in results:
            self.results.setdefault(result.claim.id, result)
            self._anchors[id(result)] = self._new_anchor("", result.claim.id)
            self._add_lemmas(result)
        claims = [result.claim for result in self.results.values()]
        self.uses, self.cites = Graph(claims, "uses"), Graph(claims, "cites")
        self.bounds = Bounds(results)

    def anchor(self, result: Judgement) -> str:
        """The anchor of a result's section, or nothing in a fragment."""
        return self._anchors.get(id(result), "")

    def select(self, ids: Sequence[str]) -> list[Judgement]:
        """The results of the claims with these ids."""
        return [self.results[name] for name in ids]

    def has(self, paper: Paper, ids: Sequence[str]) -> bool:
        """Whether the page has a result for each of these claims of a paper."""
        return all(
            found and found.claim.paper is paper and found.claim.is_in_its_paper for found in map(self.results.get, ids)
        )

    @property
    def lemmas(self) -> list[Shown]:
        """Every auxiliary lemma, each after those that it cites."""
        return list(self._lemmas.values())

    def lemmas_of(self, result: Judgement) -> dict[str, str]:
        """The anchor of each lemma on which a result's proof rests, by its name."""
        return self._named.get(id(result), {})

    def _add_lemmas(self, result: Judgement) -> None:
        named = self._named[id(result)] = {}
        for lemma in result.argument.lemmas if result.argument else ():
            if (key := (lemma.name, lemma.says)) not in self._lemmas:
                self._lemmas[key] = Shown(lemma, self._new_anchor(":lemma:", lemma.name), named, [])
            self._lemmas[key].users.append(result.claim.id)
            named[lemma.name] = self._lemmas[key].anchor

    def _new_anchor(self, prefix: str, name: str) -> str:
        # The page's other anchors have a colon, which `quote` never leaves in place.
        anchor = prefix + quote(name, safe="/@~", errors="backslashreplace")
        self._seen[anchor] += 1
        return anchor if self._seen[anchor] == 1 else f"{anchor}:{self._seen[anchor]}"
