from dataclasses import replace
from itertools import combinations

from bounds.catalog import CLAIMS
from verify.report.html.graph import NODE_HEIGHT, Graph, reachable


def test_the_papers_map_keeps_every_citation_and_overlaps_nothing():
    graph = Graph(list(CLAIMS.values()), "cites")
    drawing = graph.draw()
    nodes, edges = {node.id: node for node in drawing.nodes}, [(a.start, a.end) for a in drawing.arrows]
    for claim in CLAIMS.values():
        assert all(claim.id in reachable(used, edges) for used in graph.expand(claim.cites))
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
    graph = Graph([result(name, claim=claim).claim for name, claim in declared.items()], "uses")
    assert graph.leaning_on("false") == ["lemma/a", "theorem"]
    assert {(a.start, a.kind, a.end) for a in graph.draw().arrows} == {
        ("false", "repair", "mended"),
        ("false", "leans", "lemma/a"),
        ("mended", "instead", "lemma/a"),
        ("lemma/a", "uses", "theorem"),
    }


def test_what_is_used_and_what_is_cited_are_on_different_maps():
    stepsize = replace(CLAIMS["thm-4.3/stepsize"], uses=["lem-G.7/repaired"], cites=["lem-G.7/printed"])
    claims = [CLAIMS["lem-G.7/printed"], CLAIMS["lem-G.7/repaired"], stepsize]
    used, cited = Graph(claims, "uses"), Graph(claims, "cites")
    assert [arrow[:3] for arrow in used.draw().arrows] == [("lem-G.7/repaired", stepsize.id, "uses")]
    assert (used.leaning_on("lem-G.7/printed"), cited.leaning_on("lem-G.7/printed")) == ([], [stepsize.id])
    assert cited.named_by("lem-G.7/repaired") == []


def test_circular_uses_can_be_drawn(result):
    uses = {"a": ["b", "a"], "b": ["c"], "c": ["a"]}
    graph = Graph([result(name, claim={"uses": used}).claim for name, used in uses.items()], "uses")
    assert len(graph.draw().nodes) == 3


def test_a_name_selects_rows_as_it_does_anywhere_but_an_id_stands_only_for_itself():
    rows = ["lem-C.2/printed", "lem-C.2/repaired", "lem-A.3/gradient"]
    graph = Graph([*map(CLAIMS.get, rows), CLAIMS["lem-A.3/upper"].tightened("0.9")], "cites")
    assert graph.expand(["lem-A.3", "lem-C.2", "absent"]) == ["lem-A.3/gradient", "lem-C.2", "absent"]
