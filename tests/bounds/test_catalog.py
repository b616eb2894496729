from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from bounds.catalog import CLAIMS
from bounds.claim import Kind, Provenance
from bounds.source import risk_bounds
from verify.report.listing import reference


def test_every_row_is_declared():
    assert Counter(claim.kind for claim in CLAIMS.values()) == {Kind.REAL: 57, Kind.POINTWISE: 31, Kind.TRAJECTORY: 39}


def test_proofs_use_known_claims_and_never_themselves():
    order = TopologicalSorter({claim.id: claim.uses for claim in CLAIMS.values()}).static_order()
    assert set(order) == set(CLAIMS)


def test_the_errata_are_printed_claims_with_repairs():
    errata = [claim for claim in CLAIMS.values() if claim.is_erratum]
    places = "ex-2.1 ex-3.1 thm-4.1 cor-4.2 lem-B.1 lem-C.2 lem-C.3 lem-C.4 app-D lem-G.7"
    assert [claim.statement for claim in errata if claim.slip] == places.split() and len(errata) == 10
    assert {claim.provenance for claim in errata} == {Provenance.PRINTED}
    assert {CLAIMS[claim.repair].provenance for claim in errata} == {Provenance.EXPLICIT}


def test_a_claim_is_printed_with_its_page_or_else_explicit():
    assert {(claim.provenance, bool(claim.page)) for claim in CLAIMS.values()} == {
        ("printed", True),
        ("explicit", False),
    }


def test_the_papers_proofs_cite_known_claims():
    assert {name for claim in CLAIMS.values() for name in claim.cites} <= set(CLAIMS)


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "claims.md"
    assert page.read_text(encoding="utf-8") == reference(), "Run `make docs`."


def test_a_side_with_the_risk_in_a_definition_is_no_bound_on_it():
    """L·D ≤ v has L in D too, whereas L_s is the risk at one step."""
    assert risk_bounds(CLAIMS["lem-A.13/printed"]) == []
    assert [bound.is_upper for bound in risk_bounds(CLAIMS["thm-2.2/risk-rate"])] == [False, True]
