from itertools import combinations

from bounds.catalog import CLAIMS
from verify.report.html.graph import NODE_HEIGHT, Graph
from verify.report.html.layout import reachable


def test_the_papers_map_keeps_every_use_and_overlaps_nothing():
    graph = Graph(list(CLAIMS.values()))
    drawing = graph.draw()
    nodes, edges = {node.id: node for node in drawing.nodes}, [(a.start, a.end) for a in drawing.arrows]
    for claim in CLAIMS.values():
        assert all(claim.id in reachable(used, edges) for used in graph.expand(claim.uses))
    assert all(nodes[start].x < nodes[end].x for start, end in edges)
    assert all(a.x != b.x or abs(a.y - b.y) >= NODE_HEIGHT for a, b in combinations(drawing.nodes, 2))


def test_what_leans_on_a_false_claim_is_joined_to_its_repair(result):
    declared = {
        "false": {"repair": "mended"},
        "mended": {},
        "lemma/a": {"uses": ["false", "absent"]},
        "theorem": {"uses": ["lemma"]},
        "aside": {},
    }
    graph = Graph([result(name, claim=claim).claim for name, claim in declared.items()])
    assert graph.leaning_on("false") == ["lemma/a", "theorem"]
    assert {(a.start, a.kind, a.end) for a in graph.draw().arrows} == {
        ("false", "repair", "mended"),
        ("false", "leans", "lemma/a"),
        ("mended", "uses", "lemma/a"),
        ("lemma/a", "uses", "theorem"),
    }


def test_circular_uses_can_be_drawn(result):
    uses = {"a": ["b", "a"], "b": ["c"], "c": ["a"]}
    graph = Graph([result(name, claim={"uses": used}).claim for name, used in uses.items()])
    assert len(graph.draw().nodes) == 3
