"""Which run and which inequality a claim's plot shows."""

from dataclasses import replace

import numpy as np
import pytest
import sympy
from bs4 import BeautifulSoup

import verify
from bounds.claim import chain
from verify.report.plots.run import Bounds, claim_plot
from verify.results.merge import merge
from verify.results.result import Violation
from verify.results.run_summary import clarity
from verify.vocabulary import F, G, L, change, eta, q_i, r, t

PAPERS = ["thm-2.2/risk-rate", "thm-4.1/transition", "thm-4.3/stepsize", "lem-A.14/lower"]
OWN = [
    verify.Claim("chain", then=chain(G, L, F, 2 * G)),
    verify.Claim("hidden", then=[L <= 10**6 * G, change(L) <= 0]),
    verify.Claim("samples", then=q_i >= -3),
    verify.Claim("level", then=eta <= 1),
    verify.Claim("long", then=L <= sum(r**k / sympy.Integer(k + 1) for k in range(12)) + 100),
    verify.Claim("late", given=[t >= 5], then=t <= 70),
]


def check(eta, claims, steps=2000, data="two-point", **options):
    return verify.check(verify.problem(data, **{"width": 2, "eta": eta, **options}), steps, claims)


@pytest.fixture(scope="module")
def own():
    return check(1000, OWN, 300)


@pytest.fixture(scope="module")
def runs():
    return {
        "underflow": check(10**7, PAPERS, 100),
        "monotone": check(30, PAPERS, start="zero"),
    }


def drawn(result):
    return claim_plot(result, Bounds([result]))


def legend(figure):
    return [stroke.series.sign + (stroke.series.latex or stroke.series.label) for stroke in figure.strokes]


def test_the_link_of_a_chain_that_failed_is_drawn_named_and_marked(own):
    figure = drawn(own["chain"])
    assert legend(figure) == ["F", "≤2 G"] and figure.title.startswith("Inequality 3 of 3")
    assert [mark.label for mark in figure.marks] == ["violation"] and "at step 1." in figure.caption
    assert 10 ** own["chain"].trace.small.high[1] == pytest.approx(float(own["chain"].violations[0].lhs))


def test_a_failed_inequality_with_a_side_of_0_is_drawn_with_its_signs(own):
    trace = own["hidden"].trace
    assert legend(drawn(own["hidden"])) == [r"\Delta L", "≤0"]
    assert trace.small.high[0] == pytest.approx(float(own["hidden"].violations[0].lhs)) and trace.small.high[-1] < 0


def test_the_sample_that_fails_is_the_one_drawn(own):
    trace, (violation,) = own["samples"].trace, own["samples"].violations
    assert trace.large.low[violation.step] == pytest.approx(float(violation.rhs))


def test_the_mark_stands_at_the_step_of_the_violation(own):
    figure = drawn(own["late"])
    assert own["late"].trace.violation == 71
    assert figure.marks[0].at == pytest.approx(np.log(71 / 5) / np.log(own["late"].trace.small.steps[-1] / 5))


def test_a_side_that_is_too_long_for_a_legend_is_named_in_words(own):
    assert legend(drawn(own["long"])) == ["L", "≤right side"]


def test_the_page_typesets_the_legend(own, tmp_path):
    page = BeautifulSoup((own.save(tmp_path) / "index.html").read_text(encoding="utf-8"), "html.parser")
    assert [math.text for math in page.select("#chain .legend math")] == ["F", "2G"]
    assert all(figure.select_one(".y-label").text for figure in page.select("figure"))


def test_level_lines_and_lone_dots_are_not_drawn(own, runs):
    results = own["level"], *(runs["underflow"][name] for name in PAPERS[:2]), runs["monotone"]["thm-4.3/stepsize"]
    assert [(bool(result.trace), drawn(result)) for result in results] == [(True, None)] * 4


def test_the_clearest_run_is_drawn_though_another_has_the_tightness(runs):
    level, falling = (runs[name]["lem-A.14/lower"] for name in ("underflow", "monotone"))
    for order in ([level], [falling]), ([falling], [level]):
        (merged,) = merge(order)
        assert merged.trace is falling.trace and merged.tightness == level.tightness > falling.tightness


def test_a_theta_is_drawn_between_both_bounds_unless_one_is_vast():
    vast = check(1000, "thm-2.2/risk-rate")["thm-2.2/risk-rate"]
    assert len(legend(drawn(vast))) == 2 and drawn(vast).title.startswith("Inequality 1 of 2")
    near = check(1, "thm-2.2/risk-rate", data=verify.Dataset("one", [[0.9]], [1]), activation="linear", width=1)
    (merged,) = merge([[vast], near])
    assert legend(drawn(merged))[1:2] == ["≤L"] and len(legend(drawn(merged))) == 3


def test_a_run_that_refutes_is_drawn_before_a_clearer_one_that_does_not(own):
    clearer = replace(own["chain"], trace=check(30, "lem-C.1/reverse", 20_000)["lem-C.1/reverse"].trace, violations=())
    assert clarity(clearer.trace) > clarity(own["chain"].trace)
    (merged,) = merge([[clearer], [own["chain"]]])
    assert merged.trace is own["chain"].trace


def test_another_inequality_than_the_one_that_a_search_refuted_is_not_drawn(own):
    elsewhere = replace(own["chain"].trace, violation=None)
    refuted = [Violation("search", 0, "2", "1", conclusion=position) for position in (0, 2)]
    other, same = (drawn(replace(own["chain"], trace=elsewhere, violations=(each,))) for each in refuted)
    assert other is None and "found elsewhere" in same.caption and not same.marks
