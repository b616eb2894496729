"""The built-in paper's own proofs, as the referee finds them."""

from collections import Counter
from contextlib import suppress
from graphlib import TopologicalSorter
from random import Random

import pytest
from plain_descent import OutOfReach
from term_runs import Run, drawn_problem
from term_values import Point, Values, drawn_choice

import verify
from bounds.catalog import CLAIMS, PAPER
from bounds.claim import Kind
from verify.derivations.kernel.reading import read_claim
from verify.derivations.kernel.rules import Sequent
from verify.jobs.referee.citations import named
from verify.jobs.searches import refereed
from verify.prover.memo import Memo

pytestmark = pytest.mark.slow

STANDINGS = {
    "gap": "thm-4.1 thm-B.3 lem-C.4",
    "slips": "ex-2.1 ex-3.1 cor-4.2 thm-4.3 lem-A.10 lem-A.11 lem-B.1 lem-C.2 lem-C.3 lem-G.5 lem-G.7",
    "doubtful": "lem-A.14 lem-B.2 lem-C.1",
    "open": "lem-A.15 app-D",
}


def test_every_statement_of_the_appendices_has_its_proof_with_pages_and_in_no_circle():
    proofs = PAPER.numbered_proofs
    assert {claim.statement for claim in PAPER} - {proof.statement for proof in proofs} == {"sec-2"}
    assert all(14 <= line.page <= 39 and not line.is_implied for proof in proofs for line in proof.lines)
    cited = {
        proof.statement: {claim.statement for line in proof.lines for claim in named(line.cites, CLAIMS)}
        for proof in proofs
    }
    assert set(TopologicalSorter(cited).static_order()) >= cited.keys()


def test_what_the_referee_finds():
    proofs = refereed(memo := Memo())
    assert memo.searched <= len(memo.asked) / 100, "Run `make searches`."
    found = {kind: " ".join(p.statement for p in proofs if p.standing == kind) for kind in STANDINGS}
    assert found == STANDINGS and len(proofs) == 37
    assert Counter(line.verdict for proof in proofs for line in proof) == {"proved": 436, "refuted": 62}
    forms = [form for proof in proofs for line in proof for form in line.with_repairs()]
    assert {form.verdict for form in forms} == {"proved", "refuted"}

    # What was entered of a fault is borne out, and each fault that arises in a line is explained.
    written = [form for proof in PAPER.numbered_proofs for line in proof.lines for form in line.with_repairs()]
    faulty = {form.line for form in forms if form.is_faulty}
    assert [line.claim.id for line in written if (line.written.slip or line.written.doubt) and line not in faulty] == []
    arising = [form.line for form in forms if form.status in ("false", "unsupported")]
    assert [e.claim.id for e in arising if not (e.written.slip or e.written.doubt or e.claim.slip)] == []

    for form in (form for form in forms if form.verdict == "refuted"):
        assert verify.replay(form.result.violations[-1].certificate).confirmed, form.line.claim.id
    _hold_against_plain_descent([f.line.claim for f in forms if f.verdict == "proved" and not f.line.concludes])


def _hold_against_plain_descent(claims):
    """The proved lines about descent are true on drawn problems, by an evaluator of their own."""
    facts = {claim.id: Sequent.of(*read_claim(claim)) for claim in claims if claim.kind is not Kind.REAL}
    random, met = Random(0), set()
    for run in (Run(drawn_problem(Random(seed))) for seed in range(40)):
        values = Values(run)
        for step in (0, 1, 6):
            at = Point(step, random.randrange(run.n), random.randrange(run.m), drawn_choice(random))
            for name, fact in facts.items():
                with suppress(OutOfReach):
                    if values.hold(sorted(fact.given), at):
                        met.add(name)
                        assert values.hold(fact.then, at) or not values.finer().breaks(fact, at), name
    assert len(met) >= 0.8 * len(facts)


def test_lemma_c4_gives_8_where_it_says_2_without_the_kept_searches(monkeypatch):
    monkeypatch.setattr("verify.prover.memo._read", lambda _: {})
    report = verify.run("Lemma C.4")
    (gap,) = report.proofs["lem-C.4"].gaps
    marks = [(form.verdict, form.follows) for form in gap.with_repairs()]
    assert marks == [("refuted", "no"), ("proved", "no"), ("proved", "yes")]
    assert report.exit_status == 0 and {result.claim.id for result in report} == {"lem-C.4", "lem-C.4/printed"}
