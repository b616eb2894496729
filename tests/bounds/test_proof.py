import pickle

import pytest
from sympy import symbols

from verify import Claim, InputError, Line, Omission, Paper, Premise, Proof
from verify.vocabulary import LIPSCHITZ, SMOOTH, F, G, L, grad_norm, rho

x = symbols("x", real=True)
SMALL = Premise("small", L <= 1)
CLAIMS = [
    Claim("lem-1/a", given=[LIPSCHITZ, SMALL], then=grad_norm <= rho, provenance="printed"),
    Claim("lem-1/b", given=[LIPSCHITZ, SMOOTH], then=G <= F, provenance="printed"),
    Claim("lem-1/ours", then=G <= L, provenance="explicit"),
]


def numbered(*lines, **options):
    (proof,) = Paper("P", "A draft", claims=CLAIMS, proofs=[Proof("lem-1", lines, **options)]).numbered_proofs
    return proof


def test_lines_are_numbered_and_stay_on_their_page():
    first = Line(G <= L, 4)
    proof = numbered(first, Omission("A limit", 4, "No line can state it."), Line(L <= F, by=first), Line(L >= 0, 5))
    assert [(line.number, line.page) for line in proof.lines[:3]] == [(1, 4), (2, 4), (3, 5)]
    assert proof.lines[1].cites == (proof.lines[0],) and proof.place == "Lemma 1"
    assert [omission.what for omission in proof.omissions] == ["A limit"]


def test_a_claim_that_no_line_concludes_ends_the_proof():
    lines = numbered(Line(G <= L), Line("lem-1/b")).lines
    assert [(line.claim.id, line.concludes, line.is_implied) for line in lines] == [
        ("lem-1/line-1", False, False),
        ("lem-1/b", True, False),
        ("lem-1/a", True, True),
    ]
    assert lines[2].cites == lines[:2]


def test_a_line_that_says_just_what_a_claim_does_is_that_claim():
    same, weaker = Line(grad_norm <= rho, given=SMALL), Line(G <= F, given=[SMOOTH, SMALL])
    assert [line.claim.id for line in numbered(same, weaker).lines] == ["lem-1/a", "lem-1/line-2", "lem-1/b"]


def test_the_premises_in_force():
    def given(proof):
        return [[premise.name for premise in line.claim.given] for line in proof.lines[:2]]

    assert given(numbered(Line(L <= F), Line(L <= 2, given=SMALL))) == [["1A"], ["1A", "small"]]
    assert given(numbered(Line(L <= F), Line(x <= x**2), given=[SMOOTH, x >= 1])) == [["1B"], ["x>=1"]]


def test_two_premises_of_one_name_are_both_in_force():
    given = [Premise("range", L <= 1), Premise("range", G <= 1)]
    assert numbered(Line(L + G <= 2, given=given)).lines[0].claim.premises == tuple(given)


def test_a_repair_has_its_lines_premises_and_citations_unless_it_restates_them():
    first, smaller = Line(G <= L), Premise("small", 2 * L <= 1)
    again = Line(2 * G <= 1, given=smaller, by=[])
    line = numbered(first, Line(3 * G <= 1, given=SMALL, by=first, repair=Line(2 * G <= 1, repair=again))).lines[1]
    _, kept, restated = line.with_repairs()
    assert (kept.claim.premises, kept.cites) == ((SMALL,), line.cites)
    assert (restated.claim.premises, restated.cites) == ((smaller,), ())
    assert kept.claim.provenance == "explicit" and line.claim.provenance == "printed"


LATER = Line(L <= F)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([Line(G <= L, by=LATER), LATER], "line 1: it cites a line that does not come before it"),
        ([LATER, LATER], "line 2: it is line 1 again"),
        ([Line(G <= L, by="lem-1/a")], "it cites lem-1/a, which this proof has yet to show"),
        ([Line(G <= L, by="lem-1")], "it cites lem-1, which this proof has yet to show"),
        ([Line(G <= L, by=SMOOTH)], "the premise 1B, which is not in force"),
        ([Line(G <= L, by=1)], "it can cite a line, the id of a claim or a named premise, not 1"),
        ([Line(G <= L, by=L <= F)], "it can cite a line, the id of a claim or a named premise"),
        ([Line("G <= L")], "neither a relation in sympy nor a claim of this statement"),
        ([Line(G <= L, L <= F)], "Put several relations in a list"),
        ([Line(G + L)], "must be an inequality"),
        ([Line(G <= x * L)], "leaves the constant x open"),
        ([Line(G <= L, slip=1)], "must be text"),
        ([Line(x * rho <= x**2 + rho**2)], "tied by rho both to real variables and to a run"),
        ([Line(x <= x**2 + 1, witness="xor")], "no run can be its witness"),
        ([Line(G <= L, by=Claim("lem-1/ours", then=L <= F))], "this paper has another of that id"),
        ([Omission("All of it", 1, "It is long.")], "there is no line"),
        ([G <= L], "must be a verify.Line or a verify.Omission"),
    ],
)
def test_a_mistake_is_reported_where_the_paper_is_declared(lines, message):
    with pytest.raises(InputError, match=f"in the proof of lem-1, .*{message}"):
        numbered(*lines)


@pytest.mark.parametrize(
    ("proofs", "message"),
    [
        ([Proof("lem-2", [])], "no such statement"),
        ([Proof("lem-1", []), Proof("lem-1", [])], "two different proofs"),
        ({"lem-1": [LATER]}, "must be a verify.Proof"),
    ],
)
def test_a_proof_belongs_to_one_statement(proofs, message):
    with pytest.raises(InputError, match=message):
        Paper("P", "A draft", claims=CLAIMS, proofs=proofs)


def test_a_paper_with_proofs_can_be_sent_to_a_worker():
    line = numbered(Line(G <= L)).lines[0]
    assert pickle.loads(pickle.dumps(line.claim)).lines == line.claim.lines
