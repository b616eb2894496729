"""The maps of a report: which claims our derivation of each uses, and which the paper's own proof cites."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from bounds.claim import Claim, Provenance
from bounds.text import elided
from verify.report.html.layout import Edge, lay_out, reachable

NODE_HEIGHT = 32
_LEAST_WIDTH, _GAP, _ROW = 92, 42, 39
_LETTER, _MARGINS = 7.2, 26
_LONGEST_ROW, _LONGEST_LABEL = 14, 48


class Node(NamedTuple):
    """A claim's box on the map, placed by its top left corner. It shows the id's parts before and after the slash."""

    id: str
    name: str
    row: str
    x: int
    y: int


class Arrow(NamedTuple):
    """An edge of the map, with its SVG path.

    `kind` is "uses", "repair" from a false claim to its repair, "leans" from a false claim to one that names it, or
    "instead" from the repair to that one.
    """

    start: str
    end: str
    kind: str
    path: str


class Drawing(NamedTuple):
    """The map, laid out in pixels for the template."""

    width: int
    height: int
    node_width: int
    nodes: list[Node]
    arrows: list[Arrow]


class Graph:
    """Which of some claims name which, in `uses` or in `cites`. A false claim's repair is offered in its place."""

    def __init__(self, claims: Sequence[Claim], relation: Literal["uses", "cites"]) -> None:
        self.claims = {claim.id: claim for claim in claims}
        named = ((name, c.id) for c in claims if not c.is_altered for name in self.expand(getattr(c, relation)))
        self.named = [(name, user) for name, user in dict.fromkeys(named) if name in self.claims and name != user]
        # The paper's errata belong with what the paper cites, unless a derivation names one.
        own = (c for c in claims if (c.provenance is Provenance.USER) == (relation == "uses") or self.named_by(c.id))
        self.repairs = {c.id: c.repair for c in own if c.repair and c.repair in self.claims}
        self.edges = [*self.named, *((self.repairs[name], user) for name, user in self.named if name in self.repairs)]

    def expand(self, names: Sequence[str]) -> list[str]:
        """Replace the part of an id before its slash by the rows of that statement, as a selection does."""
        rows = [claim for claim in self.claims.values() if not (claim.is_altered or claim.is_set_aside)]

        def named(name: str) -> list[str]:
            found = (c.id for c in rows if c.id.startswith(f"{name}/") and name not in (c.paper or ()))
            return [name] if name in self.claims else [*found] or [name]

        return [row for name in names for row in named(name)]

    def named_by(self, claim_id: str) -> list[str]:
        """The claims that name this one."""
        return [user for name, user in self.named if name == claim_id]

    def leaning_on(self, claim_id: str) -> list[str]:
        """The claims that rest on this one, directly or not."""
        found = reachable(claim_id, self.named) - {claim_id, self.repairs.get(claim_id)}
        return [name for name in self.claims if name in found]

    def draw(self) -> Drawing | None:
        """The map of the claims that have an edge, or None if none has."""
        edges = self._drawn_edges()
        if not edges:
            return None
        places, routes = lay_out(edges)
        labels = _labels([name for name in self.claims if name in places])
        letters = max(max(len(name), len(row) - 4) for name, row in labels.values())
        width = max(_LEAST_WIDTH, round(_MARGINS + _LETTER * letters))
        nodes = [Node(name, *labels[name], (width + _GAP) * places[name][0], _y(places[name][1])) for name in labels]
        arrows = [Arrow(a, b, self._kind(a, b), _path(places[a][0], route, width)) for (a, b), route in routes.items()]
        bottom = max(_y(height) for route in routes.values() for height in route)
        return Drawing(max(node.x for node in nodes) + width, bottom + NODE_HEIGHT, width, nodes, arrows)

    def _drawn_edges(self) -> list[Edge]:
        """The repairs and the uses, less any edge that would close a cycle and any use that a longer path implies."""
        edges: list[Edge] = []
        for a, b in dict.fromkeys([*self.repairs.items(), *self.edges]):
            if a != b and a not in reachable(b, edges):
                edges.append((a, b))
        return [
            (a, b)
            for a, b in edges
            if self._kind(a, b) != "uses" or b not in reachable(a, (edge for edge in edges if edge != (a, b)))
        ]

    def _kind(self, start: str, end: str) -> str:
        if self.repairs.get(start) == end:
            return "repair"
        if (start, end) not in self.named:
            return "instead"
        return "leans" if self.claims[start].is_erratum else "uses"


def _labels(ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The two lines in each box. A long row keeps its last words, unless two boxes would then read alike."""
    whole = {name: name.partition("/")[::2] for name in ids}
    short = {
        name: (
            elided(head, _LONGEST_LABEL),
            row if len(row) <= _LONGEST_ROW else "…" + row[-_LONGEST_ROW:].split("-", 1)[-1],
        )
        for name, (head, row) in whole.items()
    }
    counts = Counter(short.values())
    return {name: short[name] if counts[short[name]] == 1 else whole[name] for name in ids}


def _y(height: float) -> int:
    return round(_ROW * height)


def _path(column: int, route: list[float], width: int) -> str:
    """An edge's SVG path: curves in the gaps between columns, and straight lines through the columns it crosses."""
    heights = [_y(height) + NODE_HEIGHT // 2 for height in route]
    curves = (f"c{_GAP // 2} 0 {_GAP // 2 - 5} {b - a} {_GAP - 5} {b - a}h5" for a, b in pairwise(heights))
    return f"M{(width + _GAP) * column + width} {heights[0]}" + f"h{width}".join(curves)
