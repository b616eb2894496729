import json
import subprocess
import sys
from copy import deepcopy
from functools import cache

import pytest

from bounds.catalog import CLAIMS
from verify.certificates import envelope
from verify.jobs.replay import replay
from verify.prover.prove import Question, judge, prove

# A true claim, and false ones so near to it that its steps nearly fit.
NEIGHBOURS = {
    ("log(1 + x) <= x", "x > -1"): [
        ("log(1 + x) < x", "x > -1"),
        ("log(1 + x) <= x - 1e-30", "x > -1"),
        ("log(1 + x) <= x*(1 + 1e-30)", "x > -1"),
        ("log(1 + x) <= x", "x >= -1"),
    ],
    ("x - x**3/6 < sin(x)", "x > 0"): [
        ("x - x**3/6 < sin(x)", "x >= 0"),
        ("x - x**3/6 < sin(x)", "x > -1e-30"),
        ("x - x**3/(6 + 1e-30) < sin(x)", "x > 0"),
    ],
    ("exp(x) <= 1 + x + x**2", "x <= 1.79"): [("exp(x) <= 1 + x + x**2", "x <= 1.7933")],
    ("x*atan(x) > pi*x/2 - 1", "x > 0"): [
        ("x*atan(x) > pi*x/2 - 1 + 1e-101", "x > 0"),
        ("x*atan(x) > (pi/2 + 1e-160)*x - 1", "x > 0"),
    ],
    ("x*y <= exp(x) + y*log(y) - y", "y > 0"): [
        ("x*y < exp(x) + y*log(y) - y", "y > 0"),
        ("x*y <= exp(x) + y*log(y) - y", "y >= 0"),
        ("x*y <= exp(x) + y*log(y) - y*(1 + 1e-30)", "y > 0"),
    ],
    ("x*exp(-x) + sin(x) <= 1.35", "0 <= x <= 6"): [
        ("x*exp(-x) + sin(x) <= 1.33", "0 <= x <= 6"),
    ],
    ("2**t >= t + 1", "t >= 0 and floor(t) == t"): [
        ("2**t >= t + 1", "t >= 0"),
        ("2**t >= t + 1", "t >= 0 and floor(2*t) == 2*t"),
        ("2**t > t + 1", "t >= 0 and floor(t) == t"),
    ],
    ("floor(x) <= floor(y)", "x <= y"): [("floor(x) <= floor(y)", "x <= y + 1e-30"), ("ceil(x) <= floor(y)", "x <= y")],
    ("s > x", "s**2 == x**2 + 1 and s >= 0"): [
        ("s > x", "s**2 == x**2 + 1"),
        ("s > x", "s**2 <= x**2 + 1 and s >= 0"),
        ("s > x", "s**2 == x**2 + 1 - x**3 and s >= 0"),
    ],
    ("asin(x) <= pi*x/2", "0 <= x <= 1"): [("asin(x) <= (pi/2 - 1e-30)*x", "0 <= x <= 1")],
}


WITHOUT_SEARCH = """
import json, sys
sys.modules["verify.prover.tactics"] = None
from verify import replay
print(*(replay(certificate).confirmed for certificate in json.load(open("all.json"))))
"""


@cache
def _proof(claim):
    return json.dumps(prove(*claim).proof)


def proof_of(claim):
    return json.loads(_proof(claim))


def point_certificate(statement, where, **point):
    return envelope("point", Question.of(statement, where).claim, point=point)


@pytest.mark.parametrize("claim", NEIGHBOURS)
def test_a_proof_is_confirmed(claim):
    assert proof_of(claim)["steps"]
    assert replay(proof_of(claim))


@pytest.mark.slow
def test_replay_needs_nothing_of_the_search(tmp_path):
    certificates = [*map(proof_of, NEIGHBOURS), point_certificate("x < 1", "x > 0", x="1")]
    (tmp_path / "all.json").write_text(json.dumps(certificates))
    done = subprocess.run([sys.executable, "-c", WITHOUT_SEARCH], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * len(certificates), done.stderr


@pytest.mark.parametrize(("true", "false"), [(true, false) for true, near in NEIGHBOURS.items() for false in near])
def test_a_proof_does_not_carry_over_to_a_false_claim(true, false):
    outcome = replay(proof_of(true) | {"claim": envelope("proof", Question.of(*false).claim)["claim"]})
    assert not outcome
    assert "step" in str(outcome)


@pytest.mark.parametrize("claim", NEIGHBOURS)
def test_a_proof_needs_its_last_step_and_takes_no_more(claim):
    proof = proof_of(claim)
    for steps in (proof["steps"][:-1], [], [*proof["steps"], {"rule": "reduce"}]):
        assert not replay(proof | {"steps": steps})


@pytest.fixture
def by_hand():
    """x + 1 ≤ exp(x), from the slope on each side of 0."""
    steps = [
        {"rule": "cases", "term": "x"},
        {"rule": "monotone", "variable": "x", "side": -1, "strictly": False},
        {"rule": "monotone", "variable": "x", "side": 1, "strictly": False},
    ]
    proof = envelope("proof", Question.of("x + 1 <= exp(x)", []).claim, inside={"x": "0"}, steps=steps)
    assert replay(proof)
    return proof


@pytest.mark.parametrize("order", [(1, 2), (0, 1), (0, 2), (0, 2, 1), (1, 0, 2), (0, 1, 1)])
def test_steps_dropped_or_swapped_are_rejected(by_hand, order):
    assert not replay(by_hand | {"steps": [by_hand["steps"][i] for i in order]})


@pytest.mark.parametrize(
    "step",
    [
        {"rule": "cases", "term": "x - 1e-30"},
        {"rule": "cases", "term": "log(x)"},
        {"rule": "cases", "term": "x > 0"},
        {"rule": "cases", "term": "abs(x)"},
        {"rule": "cases", "term": "9**9**9"},
        {"rule": "cases", "term": "__import__('os')"},
        {"rule": "cases", "term": 0},
        {"rule": "cases"},
        {"rule": "cases", "term": "x", "trusted": True},
        {"rule": "monotone", "variable": "x", "side": True, "strictly": False},
        {"rule": "obvious"},
        {"rule": ["cases"]},
        None,
    ],
    ids=str,
)
def test_an_altered_step_is_rejected(by_hand, step):
    assert not replay(by_hand | {"steps": [step, *by_hand["steps"][1:]]})


@pytest.mark.parametrize("cuts", ["", ".", "0.", "0..", "0...", "1..", "0" * 40])
def test_a_cover_that_is_coarse_or_leaves_cells_out_is_rejected(cuts):
    claim = Question.of("x*exp(-x) + sin(x) <= 1.35", "0 <= x <= 6").claim
    assert not replay(envelope("proof", claim, inside={"x": "0"}, steps=[{"rule": "cover", "cuts": cuts}]))


@pytest.mark.parametrize("inside", [{"x": "-1"}, {}, None])
def test_a_proof_must_show_that_its_domain_has_a_point(inside):
    assert not replay(proof_of(("log(1 + x) <= x", "x > -1")) | {"inside": inside})


def test_an_empty_domain_proves_nothing():
    assert not replay(envelope("proof", Question.of("x < x", ["x > 1", "x < 0"]).claim, inside={"x": "1/2"}, steps=[]))


@pytest.mark.parametrize(
    ("x", "is_counterexample"),
    [
        ("1/2", True),
        ("1 - 1e-300", True),
        ("exp(-800)", True),
        ("1", False),
        ("1 + exp(-800)", False),
        ("0", False),
        ("-1", False),
        ("log(-2)", False),
        ("exp(log(3 - pi)/2)", False),
        ("1/(4*atan(1/5) - atan(1/239) - pi/4)", False),
        ("1/(2 + y**2)", False),
        (0.5, False),
    ],
)
def test_a_point_is_confirmed_only_if_it_breaks_the_claim(x, is_counterexample):
    assert bool(replay(point_certificate("0 <= log(x)", "x >= 0", x=x))) == is_counterexample


def test_a_point_must_meet_the_premises():
    assert replay(point_certificate("x < 1", "x >= 1", x="1"))
    assert not replay(point_certificate("x < 1", "x > 1", x="1"))
    assert not replay(point_certificate("x < 1", "1/(x - 1) > 0", x="1"))


@pytest.mark.parametrize(("n", "is_counterexample"), [("3", True), ("5/2", False), ("sqrt(9)", True), ("pi", False)])
def test_a_point_must_be_whole_where_that_is_a_premise(n, is_counterexample):
    assert bool(replay(point_certificate("n**2 <= 2**n", "floor(n) == n", n=n))) == is_counterexample


def test_a_point_cannot_choose_the_value_of_a_floor():
    assert replay(point_certificate("floor(x) >= x", [], x="1/2"))
    assert not replay(point_certificate("floor(x) >= x", [], x="1"))
    assert not replay(point_certificate("floor(x) >= x", [], x="1", k="0"))


def test_a_certificate_cannot_change_its_kind(by_hand):
    assert not replay(by_hand | {"kind": "point", "point": by_hand["inside"]})
    assert not replay(point_certificate("x < 1", "x > 0", x="2") | {"kind": "proof", "inside": {"x": "2"}, "steps": []})


@pytest.mark.slow
def test_a_claim_of_the_paper_cannot_be_restated():
    proof = judge(CLAIMS["lem-A.2/upper"]).proof
    assert replay(proof)
    altered = deepcopy(proof)
    altered["claim"]["premises"].append(["narrower", "x == 0"])
    assert "its statement is not that of lem-A.2/upper" in str(replay(altered))
