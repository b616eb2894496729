"""A directed graph in columns, with every edge running left to right: Sugiyama's method, in its plainest form."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

Edge = tuple[str, str]

_LANE = 0.22
"""The height that an edge takes in a column that it crosses. A node takes 1."""
_SWEEPS = 12


class Layout(NamedTuple):
    """Each node's column and height, and each edge's height in every column from its start to its end."""

    places: dict[str, tuple[int, float]]
    routes: dict[Edge, list[float]]


def lay_out(edges: Sequence[Edge]) -> Layout:
    """Place the nodes and route the edges of a graph.

    The graph must have no cycle. Its connected parts are stacked, the largest first.
    """
    whole, top = Layout({}, {}), 0.0
    for part in sorted(_connected_parts(edges), key=len, reverse=True):
        columns = _columns(part)
        # Edges from one node share a lane through the columns that they cross.
        chains: dict[Edge, list[Hashable]] = {
            (a, b): [a, *((a, c) for c in range(columns[a] + 1, columns[b])), b] for a, b in part
        }
        slots = {slot: columns[edge[0]] + i for edge, chain in chains.items() for i, slot in enumerate(chain)}
        heights = _heights(slots, list(dict.fromkeys(link for chain in chains.values() for link in pairwise(chain))))
        shift = top - min(heights.values())
        whole.places.update({node: (column, heights[node] + shift) for node, column in columns.items()})
        whole.routes.update({edge: [heights[slot] + shift for slot in chain] for edge, chain in chains.items()})
        top = max(heights.values()) + shift + 1.3
    return whole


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
