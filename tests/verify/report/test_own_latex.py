"""A symbol's LaTeX is the user's, and may be anything."""

import pytest

import verify
from verify.vocabulary import L


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("latex", [r"\href{https://example.org}{K}", r"\frac{", r"\sqrt", "%", r"\foo", "", "x^"])
def test_a_failing_claim_is_reported_whatever_its_latex(latex, tmp_path, caplog):
    claim = verify.Claim("halved", then=verify.Defined("double", 2 * L, latex) <= L)
    report = verify.check(verify.problem("xor", width=2, stepsize=1), 5, [claim])
    page = (report.save(tmp_path) / "index.html").read_text()
    assert report["halved"].verdict == "refuted" and " ≤ L fails" in str(report)
    assert not report["halved"].detail.startswith(" ") and not caplog.records
    assert 'href="https://example.org' not in page + report._repr_html_() + report["halved"]._repr_html_()
