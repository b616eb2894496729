"""The maps of a report: which claims our derivation of each uses, and which the paper's own proof cites.

A map is laid out in columns, with every edge running left to right: Sugiyama's method, in its plainest form.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from bounds.catalog import papers_of, select
from bounds.claim import Claim, Provenance
from bounds.credit import credit
from bounds.errors import InputError
from bounds.text import elided

NODE_HEIGHT = 32
_LEAST_WIDTH, _GAP, _ROW = 92, 42, 39
_LETTER, _MARGINS = 7.2, 26
_LONGEST_ROW, _LONGEST_LABEL = 14, 48
_LANE = 0.22
"""The height that an edge takes in a column that it crosses. A node takes 1."""
_SWEEPS = 12

Edge = tuple[str, str]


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
        self._ids = {claim.id for paper in papers_of(claims) for claim in paper}
        self._unaltered = {claim.id: claim for claim in claims if not claim.is_altered}
        named = ((name, c.id) for c in claims if not c.is_altered for name in self.expand(getattr(c, relation)))
        pairs = [(name, user) for name, user in dict.fromkeys(named) if name in self.claims and name != user]
        # The built-in paper names only its own claims, though another may have taken an id of theirs.
        self.named = [(a, b) for a, b in pairs if self.claims[a].is_built_in or not self.claims[b].is_built_in]
        # The paper's errata belong with what the paper cites, unless a derivation names one.
        own = (c for c in claims if (c.provenance is Provenance.USER) == (relation == "uses") or self.named_by(c.id))
        self.repairs = {c.id: c.repair for c in own if c.repair and c.repair in self.claims}
        self.edges = [*self.named, *((self.repairs[name], user) for name, user in self.named if name in self.repairs)]

    def expand(self, names: Sequence[str]) -> list[str]:
        """The ids that these names select among the claims. A name that selects none of them stays as it is."""
        return [row for name in names for row in self._selected(name) or [name]]

    def _selected(self, name: str) -> list[str]:
        if name in self._ids:  # An id does not stand for the rows under it, even if its own claim is not here.
            return []
        try:
            return [claim.id for claim in select(name, self._unaltered, errata=False)]
        except InputError:
            return []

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
        places, routes = _lay_out(edges)
        labels = _labels([name for name in self.claims if name in places])
        labels = {name: (a + credit(self.claims[name], self.claims.values()), b) for name, (a, b) in labels.items()}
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


def _lay_out(edges: Sequence[Edge]) -> tuple[dict[str, tuple[int, float]], dict[Edge, list[float]]]:
    """Each node's column and height, and each edge's height in every column from its start to its end.

    The graph must have no cycle. Its connected parts are stacked, the largest first.
    """
    places, routes, top = {}, {}, 0.0
    for part in sorted(_connected_parts(edges), key=len, reverse=True):
        columns = _columns(part)
        # Edges from one node share a lane through the columns that they cross.
        chains: dict[Edge, list[Hashable]] = {
            (a, b): [a, *((a, c) for c in range(columns[a] + 1, columns[b])), b] for a, b in part
        }
        slots = {slot: columns[edge[0]] + i for edge, chain in chains.items() for i, slot in enumerate(chain)}
        heights = _heights(slots, list(dict.fromkeys(link for chain in chains.values() for link in pairwise(chain))))
        shift = top - min(heights.values())
        places.update({node: (column, heights[node] + shift) for node, column in columns.items()})
        routes.update({edge: [heights[slot] + shift for slot in chain] for edge, chain in chains.items()})
        top = max(heights.values()) + shift + 1.3
    return places, routes


def reachable(start: str, edges: Iterable[Edge]) -> set[str]:
    """The nodes that a path of at least one edge leads to."""
    onward = defaultdict(list)
    for a, b in edges:
        onward[a].append(b)
    found, waiting = set(), [start]
    while waiting:
        new = [node for node in onward[waiting.pop()] if node not in found]
        found.update(new)
        waiting += new
    return found


def _connected_parts(edges: Sequence[Edge]) -> list[list[Edge]]:
    both_ways = [*edges, *((b, a) for a, b in edges)]
    parts, left = [], list(edges)
    while left:
        nodes = reachable(left[0][0], both_ways)
        parts.append([edge for edge in left if edge[0] in nodes])
        left = [edge for edge in left if edge[0] not in nodes]
    return parts


def _columns(edges: Sequence[Edge]) -> dict[str, int]:
    """The column of each node.

    A node follows all that it uses, and then moves right wherever that shortens its edges.
    """
    columns = {node: 0 for edge in edges for node in edge}
    while late := [(a, b) for a, b in edges if columns[b] <= columns[a]]:
        for a, b in late:
            columns[b] = max(columns[b], columns[a] + 1)
    for node in sorted(columns, key=columns.__getitem__, reverse=True):
        users = [columns[b] for a, b in edges if a == node]
        if users and len(users) >= sum(b == node for _, b in edges):
            columns[node] = min(users) - 1
    least = min(columns.values())
    return {node: column - least for node, column in columns.items()}


def _heights(slots: dict[Hashable, int], links: list[tuple[Hashable, Hashable]]) -> dict[Hashable, float]:
    """Order each column by its neighbours' mean height, sweeping both ways, and keep the order that crosses least."""
    columns = [[slot for slot in slots if slots[slot] == c] for c in range(max(slots.values()) + 1)]
    before, after = defaultdict(list), defaultdict(list)
    for a, b in links:
        before[b].append(a)
        after[a].append(b)
    heights = {slot: float(row) for column in columns for row, slot in enumerate(column)}

    def settle(column: list[Hashable], *sides: dict[Hashable, list[Hashable]], reorder: bool) -> None:
        wanted = {s: fmean([heights[n] for side in sides for n in side[s]] or [heights[s]]) for s in column}
        order = sorted(column, key=(wanted if reorder else heights).__getitem__)
        sizes = [1 if isinstance(slot, str) else _LANE for slot in order]
        heights.update(zip(order, _spread([wanted[slot] for slot in order], sizes), strict=True))

    def crossings(trial: dict[Hashable, float]) -> int:
        return sum(
            (trial[a] - trial[c]) * (trial[b] - trial[d]) < 0
            for column in columns
            for (a, b), (c, d) in combinations([(a, b) for a in column for b in after[a]], 2)
        )

    trials = []
    for sweep in range(_SWEEPS):
        for column in columns[:: -1 if sweep % 2 else 1]:
            settle(column, after if sweep % 2 else before, reorder=True)
        trials.append(dict(heights))
    heights.update(min(trials, key=crossings))
    for column in columns * _SWEEPS:
        settle(column, before, after, reorder=False)
    return heights


def _spread(wanted: list[float], sizes: list[float]) -> list[float]:
    """Heights near those wanted, in the same order, at which nothing overlaps."""
    packed = np.cumsum(sizes) - np.divide(sizes, 2)
    slack = np.subtract(wanted, packed)
    pushed_down, pushed_up = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return list(packed + (pushed_down + pushed_up) / 2)
