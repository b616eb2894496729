"""What users stored with a release opens in this one. The files under stored/ are never written again."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import verify
from bounds.catalog import EDITIONS, editions_of
from bounds.claim import original_id
from simulations.training.checkpoint import Checkpoint
from verify.campaign import worker
from verify.campaign.fingerprint import fingerprint
from verify.derivations.kernel.rules import RULES
from verify.falsifier.survey import Glance, glances
from verify.jobs.grid import Grid
from verify.results.as_json import from_json
from verify.vocabulary import L, margin_a, r

STORED = Path(__file__).parent / "stored"
CERTIFICATES = sorted(STORED.glob("certificates-*/*.json"))


def named(path):
    return path.relative_to(STORED).as_posix()


@pytest.mark.parametrize("path", CERTIFICATES, ids=named)
def test_a_certificate_replays(path):
    assert verify.replay(path).confirmed


def test_each_kind_of_certificate_is_stored():
    assert {json.loads(path.read_bytes())["kind"] for path in CERTIFICATES} == {"proof", "derivation", "point", "run"}


def test_each_rule_of_derivations_is_stored():
    """Certificates name rules and their arguments, so none of them may be renamed."""
    derivations = [stored for path in CERTIFICATES if "lemmas" in (stored := json.loads(path.read_bytes()))]
    parts = [part for stored in derivations for part in (*stored["lemmas"], stored)]
    assert {step["rule"] for part in parts for step in part["steps"]} == {*RULES, "cite"}


def restore(name, folder):
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
        database.executescript((STORED / name).read_text(encoding="utf-8"))


def test_a_sweep_of_format_1_resumes(tmp_path, monkeypatch):
    restore("campaign-1.sql", tmp_path)
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a saved run was made again"))
    verify.sweep("two-point", eta=[1, 30], width=2, steps=3, claims="lem-A.3/upper", workers=1, out=tmp_path)
    with (tmp_path / "sweep.csv").open(encoding="utf-8") as table:
        assert [float(row["eta"]) for row in csv.DictReader(table)] == [1, 30]
    assert "The final risk against η" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_stored_result_without_a_topic_gets_that_of_a_fresh_one(tmp_path):
    restore("campaign-1.sql", tmp_path)
    grid = {"eta": [1, 30], "width": 2, "steps": 3, "claims": "lem-A.3/upper", "workers": 1}
    with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database:
        saved = [json.loads(text)[1][0] for (text,) in database.execute("SELECT result FROM tasks ORDER BY place")]
    fresh = [verify.sweep("two-point", **grid | {"eta": eta}).results[0].topic for eta in grid["eta"]]
    assert [from_json(result, verify.CLAIMS).topic for result in saved] == fresh == ["points", "nearest miss"]


@pytest.fixture
def first_pass_alone(monkeypatch):
    """The stored searches had no first pass, so that and the newer claims are all that is left to do in them."""
    perform = worker.perform

    def unless_saved(function, task):
        is_new = isinstance(task, Glance) or original_id(function.args[0].id) in EDITIONS[0].lacks
        return perform(function, task) if is_new else pytest.fail("a saved trial was made again")

    monkeypatch.setattr(worker, "perform", unless_saved)
    monkeypatch.setattr("verify.falsifier.search.glances", lambda *arguments: glances(*arguments)[:1])
    monkeypatch.setattr("verify.falsifier.search.longer", lambda *_: [])


def test_a_search_of_format_1_resumes(tmp_path, first_pass_alone):
    restore("campaign-1-falsify.sql", tmp_path)
    (result,) = verify.falsify("lem-A.7", tighten="0.9", trials=6, workers=1, out=tmp_path)
    assert result.verdict == "refuted"
    assert verify.replay(result.violations[-1].certificate).confirmed


def test_a_sweep_of_all_the_claims_resumes(tmp_path, monkeypatch):
    restore("campaign-1-sweep-all.sql", tmp_path)
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a saved run was made again"))
    result = verify.sweep("two-point", eta=1, width=2, steps=2, workers=1, out=tmp_path)["sec-2/two-layer"]
    assert (result.claim.origin, result.verdict) == ("earlier", "held")
    assert "given two-layer; 1A; 1B; 1C" in str(result)


def test_a_sweep_about_the_earlier_smoothed_margin_resumes_and_says_so(tmp_path, monkeypatch, caplog):
    restore("campaign-1-margin_a-sweep.sql", tmp_path)
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a saved run was made again"))
    report = verify.sweep("two-point", eta=100, width=2, steps=30, claims="lem-A.9", workers=1, out=tmp_path)
    assert [(r.claim.id, r.claim.origin, r.verdict) for r in report] == [
        ("lem-A.9/lower", "earlier", "held"),
        ("lem-A.9/upper", "earlier", "held"),
        ("lem-A.9/risk", "printed", "untested"),
    ]
    assert "An earlier release began the campaign" in caplog.text
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "about an earlier statement of lem-A.9/upper" in page and "where margin_a = iota(log(1/L))/r" in page


def test_a_sweep_of_a_paper_that_plots_the_earlier_smoothed_margin_resumes(tmp_path, monkeypatch):
    restore("campaign-1-margin_a-curve.sql", tmp_path)
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a saved run was made again"))
    curves = [verify.Curves("Margin", {"smoothed": margin_a})]
    paper = verify.Paper("A draft", "", claims=[verify.Claim("thm-1", then=0 < L)], curves=curves)
    assert (
        verify.sweep("two-point", eta=1, width=2, steps=3, claims=paper, workers=1, out=tmp_path)["thm-1"].verdict
        == "held"
    )


def test_a_search_keeps_a_claim_that_its_identity_left_out(tmp_path, first_pass_alone):
    restore("campaign-1-dropped-2B.sql", tmp_path)
    report = verify.falsify(["sec-2/two-layer", "lem-C.4"], drop="2B", trials=1, workers=1, out=tmp_path)
    assert {result.claim.id for result in report} == {"sec-2/two-layer~2B", "lem-C.4~2B"}


def test_a_search_about_the_earlier_smoothed_margin_resumes(tmp_path, monkeypatch):
    restore("campaign-1-margin_a-tightened.sql", tmp_path)
    monkeypatch.setattr(worker, "perform", lambda *_: pytest.fail("a saved trial was made again"))
    (result,) = verify.falsify("lem-A.9/upper", tighten="0.9", trials=6, workers=1, out=tmp_path)
    assert (result.verdict, result.claim.is_earlier) == ("refuted", True)
    assert all(verify.replay(violation.certificate).confirmed for violation in result.violations)


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("certificates-2/lem-A.9_upper.json", "lem-A.9/upper (an earlier statement) is proved"),
        ("certificates-1/lem-A.9_upper@0.9.json", "lem-A.9/upper@0.9 (an earlier statement) is refuted"),
        ("certificates-1/smoothed.json", "smoothed (not a claim of the paper) is refuted"),
    ],
)
def test_a_certificate_keeps_the_earlier_smoothed_margin(name, heading):
    replayed = verify.replay(STORED / name)
    assert replayed.confirmed and replayed.lines[0] == heading
    assert "where: margin_a = iota(log(1/L))/r" in replayed.lines


def test_a_users_certificate_does_not_refute_what_the_same_words_say_today():
    """−log(L)/r is positive where L < 1, and the earlier function is not."""
    claim = verify.Claim("smoothed", given=[r > 0, L < 1], then=0 <= margin_a)
    replayed = verify.replay(STORED / "certificates-1/smoothed.json", [claim])
    assert replayed.confirmed and replayed.lines[0] == "smoothed (an earlier statement) is refuted"
    problem = verify.problem(verify.Dataset("one", [[1]], [1]), "linear", width=1, eta=1, start=[[-0.25]])
    assert verify.check(problem, 1, claim)["smoothed"].verdict == "held"


def test_the_latest_edition_has_the_claims_as_they_were_released():
    """A claim that is restated without an edition would orphan its certificates and campaigns."""
    _, edition, *_ = editions_of(list(verify.PAPER))
    released = json.loads((STORED / "fingerprints-2.json").read_bytes())
    assert list(released) == [claim.id for claim in edition]
    changed = {claim.id for claim in edition if fingerprint(claim) != released[claim.id]}
    assert changed == {"sec-2/two-layer"}  # That release hashed it with the assumptions of the one before.


@pytest.mark.parametrize(
    ("name", "options", "claim", "verdict"),
    [
        ("falsify-all", {"trials": 1}, "", "held"),
        ("falsify-all-dropped", {"trials": 1, "drop": ["1B", "2B"]}, "~1B", "untested"),
        ("two-layer-tightened", {"claims": "sec-2/two-layer", "trials": 6, "tighten": "0.9"}, "@0.9", "refuted"),
        ("two-layer-dropped", {"claims": "sec-2/two-layer", "trials": 6, "drop": "two-layer"}, "~two-layer", "refuted"),
    ],
)
def test_a_search_with_a_claim_that_was_restated_since_resumes(
    name, options, claim, verdict, tmp_path, first_pass_alone
):
    restore(f"campaign-1-{name}.sql", tmp_path)
    result = verify.falsify(**options, workers=1, out=tmp_path)[f"sec-2/two-layer{claim}"]
    assert result.verdict == verdict
    assert all(verify.replay(violation.certificate).confirmed for violation in result.violations)


def test_a_certificate_of_a_restated_claim_is_replayed_with_the_assumptions_that_it_lists():
    certificate = json.loads((STORED / "certificates-1/sec-2_two-layer@0.9.json").read_bytes())
    assert "given: two-layer; 1A; 1B; 1C" in verify.replay(certificate).lines
    certificate["claim"]["assumptions"] = ["two-layer", "1A", "2B", "2C"]
    assert str(verify.replay(certificate)) == "rejected: its statement is not that of sec-2/two-layer@0.9"


def test_each_public_name_has_the_fingerprint_that_it_was_released_with():
    """A campaign is known by its claims, and a user's observable may mention any of these names."""
    released = json.loads((STORED / "fingerprints-1.json").read_bytes())
    changed = {
        name for name in released if fingerprint(attrgetter(name.removeprefix("verify."))(verify)) != released[name]
    }
    assert changed == {"verify.vocabulary.margin_a", "verify.CLAIMS"}  # These two mean something else now.


def test_a_checkpoint_of_format_1_opens(tmp_path):
    path = Path(shutil.copy(STORED / "checkpoint-1.npz", tmp_path))
    (run,) = Checkpoint(path, {"seed": 0}).load()
    assert (run.next_step, run.weights.shape, list(run.probed["norm"])) == (5, (2, 2), [0, 1, 2, 4])
    assert run.probed["norm"][0] == np.sqrt(2)


def test_claims_that_are_now_shown_in_short_names_keep_their_fingerprints():
    released = {
        "cor-4.2/budget": "4ce95860c6ae0599",
        "lem-A.11": "75d94e3b1637dece",
        "lem-A.13/potential": "37a257dde4510b83",
    }
    assert {name: fingerprint(verify.CLAIMS[name]) for name in released} == released
