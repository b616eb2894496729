from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

from bounds.catalog import CLAIMS
from bounds.claim import Kind, Provenance
from verify.report.listing import reference


def test_every_row_is_declared():
    assert Counter(claim.kind for claim in CLAIMS.values()) == {Kind.REAL: 55, Kind.POINTWISE: 23, Kind.TRAJECTORY: 22}


def test_proofs_use_known_claims_and_never_themselves():
    order = TopologicalSorter({claim.id: claim.uses for claim in CLAIMS.values()}).static_order()
    assert set(order) == set(CLAIMS)


def test_the_errata_are_printed_claims_with_repairs():
    errata = [claim for claim in CLAIMS.values() if claim.is_erratum]
    assert [claim.id for claim in errata] == ["ex-2.1/gelu-kappa", "ex-3.1/leaky-sigmoid-slope", "lem-G.7/printed"]
    assert {claim.provenance for claim in errata} == {Provenance.PRINTED}
    assert {CLAIMS[claim.repair].provenance for claim in errata} == {Provenance.EXPLICIT}


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "claims.md"
    assert page.read_text(encoding="utf-8") == reference(), "Run `make docs`."
