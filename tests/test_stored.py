"""What users stored with a release opens in this one. The files under stored/ are never written again."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import verify
from bounds.catalog import statements_of
from bounds.claim import Kind
from simulations.training.train import Checkpoint
from verify.campaign import store
from verify.campaign.fingerprint import fingerprint
from verify.certificates import FORMAT, read_claim
from verify.derivations import real
from verify.derivations.derive import Deriver
from verify.derivations.kernel.rules import RULES
from verify.falsifier.first_pass import scans
from verify.jobs.replay import migrated
from verify.jobs.sweep import Grid
from verify.vocabulary import L, margin_a, r

STORED = Path(__file__).parent / "stored"
CERTIFICATES = sorted(STORED.glob("certificates-*/*.json"))
TODAYS = [json.loads(path.read_bytes()) for path in sorted(STORED.glob(f"certificates-{FORMAT}/*.json"))]
# The first line of each replay, from the last version that read formats 1 to 5 without a migration.
OUTCOMES = json.loads((STORED / "outcomes-5.json").read_bytes())


def named(path):
    return path.relative_to(STORED).as_posix()


def kind_of(stored):
    """A certificate's kind. A derivation in real variables has a point too, and counts as a kind of its own."""
    is_real = stored["kind"] == "derivation" and read_claim(stored["claim"], verify.CLAIMS).kind is Kind.REAL
    return "real derivation" if is_real else stored["kind"]


@pytest.mark.parametrize("path", CERTIFICATES, ids=named)
def test_a_certificate_replays_as_it_did_and_so_does_its_migrated_form(path):
    stored, replayed = json.loads(path.read_bytes()), verify.replay(path)
    assert replayed.confirmed
    assert stored["format"] > 5 or str(replayed).splitlines()[0] == OUTCOMES[named(path)]
    current = json.loads(json.dumps(migrated(stored, read_claim(stored["claim"], verify.CLAIMS))))
    assert current["format"] == FORMAT
    assert {frozenset(current)} == {frozenset(each) for each in TODAYS if kind_of(each) == kind_of(stored)}
    if stored["kind"] == "run":
        assert verify.replay(current) == replayed
    else:
        assert current == stored | {"format": FORMAT}


def test_each_kind_of_certificate_is_stored():
    assert set(map(kind_of, TODAYS)) == {"proof", "derivation", "real derivation", "point", "run"}


def test_each_kind_is_written_as_it_is_stored():
    run = verify.check(verify.problem("two-point", width=2, eta=1), 1, verify.Claim("false", then=L <= 0))["false"]
    proofs = verify.prove("x < x + 1").proof, Deriver([]).judge(verify.CLAIMS["lem-A.6"]).proof
    proofs += (real.judge(verify.CLAIMS["lem-A.4/growth"]).proof,)
    written = *proofs, *(result.violations[0].certificate for result in (verify.prove("x < 1"), run))
    assert {(each["format"], *sorted(each)) for each in written} == {(FORMAT, *sorted(each)) for each in TODAYS}


def test_an_entry_that_its_format_did_not_have_is_still_ignored():
    stored = json.loads((STORED / "certificates-1/mine.json").read_bytes())
    later = {"loss": "exp(-z)", "weight_decay": "1", "right_slope_at": ["0"]}
    assert verify.replay(stored | later) == verify.replay(stored)


def test_each_rule_of_derivations_is_stored():
    """Certificates name rules and their arguments, so none of them may be renamed."""
    derivations = [stored for path in CERTIFICATES if "lemmas" in (stored := json.loads(path.read_bytes()))]
    parts = [part for stored in derivations for part in (*stored["lemmas"], stored)]
    assert {step["rule"] for part in parts for step in part["steps"]} == {*RULES, "cite"}


def rows(folder):
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {(table, *row) for table in tables for row in database.execute(f"SELECT * FROM {table}")}


def restore(name, folder):
    """Put a stored campaign into a folder, and return its rows."""
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
        database.executescript((STORED / f"{name}.sql").read_text(encoding="utf-8"))
    return rows(folder)


def swept(eta, steps, claims=()):
    return partial(verify.sweep, "two-point", eta=eta, width=2, steps=steps, claims=claims, workers=1)


def searched(claims=(), **options):
    return partial(verify.falsify, claims, **options, workers=1)


DRAFT = verify.Paper(
    "A draft", "", claims=[verify.Claim("thm-1", then=0 < L)], curves=[verify.Curves("Margin", {"smoothed": margin_a})]
)
# Each stored campaign, with the call that made it. Two searched every claim, which one claim stands for here.
CAMPAIGNS = {
    "campaign-1": swept([1, 30], 3, "lem-A.3/upper"),
    "campaign-2": swept([1, 30], 3, "lem-A.3/upper"),
    "campaign-1-sweep-all": swept(1, 2),
    "campaign-1-margin_a-sweep": swept(100, 30, "lem-A.9"),
    "campaign-1-margin_a-curve": swept(1, 3, DRAFT),
    "campaign-1-falsify": searched("lem-A.7", tighten="0.9", trials=6),
    "campaign-1-falsify-all": searched("sec-2/two-layer", trials=1),
    "campaign-1-falsify-all-dropped": searched("sec-2/two-layer", drop="2B", trials=1),
    "campaign-1-dropped-2B": searched(["sec-2/two-layer", "lem-C.4"], drop="2B", trials=1),
    "campaign-1-margin_a-tightened": searched("lem-A.9/upper", tighten="0.9", trials=6),
    "campaign-1-two-layer-tightened": searched("sec-2/two-layer", tighten="0.9", trials=6),
    "campaign-1-two-layer-dropped": searched("sec-2/two-layer", drop="two-layer", trials=6),
}


def test_each_stored_campaign_is_tried():
    assert {path.stem for path in STORED.glob("*.sql")} == set(CAMPAIGNS)


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("name", CAMPAIGNS)
def test_a_campaign_of_a_release_is_computed_again_and_keeps_its_rows(name, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("verify.falsifier.search.scans", lambda *arguments: scans(*arguments)[:1])
    monkeypatch.setattr("verify.falsifier.search.longer", lambda *_: [])
    before = restore(name, tmp_path)
    report = CAMPAIGNS[name](out=tmp_path)
    after = rows(tmp_path)
    assert {row for row in before if row[0] != "campaign"} <= after
    (_, _, identity, program), (_, version, migrated_identity, first_program) = (
        next(row for row in each if row[0] == "campaign") for each in (before, after)
    )
    assert (version, first_program) == (store.FORMAT, program)
    assert json.loads(identity).items() <= json.loads(migrated_identity).items()
    assert ("the old rows stay in the file" in caplog.text) == any(table == "tasks" for table, *_ in before)
    assert report.to_frame().equals(CAMPAIGNS[name]().to_frame())
    assert not any(result.claim.is_earlier for result in report)


def test_a_wrong_verdict_of_a_release_is_not_repeated(tmp_path, monkeypatch):
    restore("campaign-1", tmp_path)
    with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database, database:
        database.execute("UPDATE tasks SET result = replace(result, '\"held\"', '\"refuted\"')")
        assert database.execute("SELECT 1 FROM tasks WHERE result LIKE '%\"refuted\"%'").fetchone()
    assert CAMPAIGNS["campaign-1"](out=tmp_path)["lem-A.3/upper"].verdict == "held"
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a fresh run was made again"))
    assert CAMPAIGNS["campaign-1"](out=tmp_path)["lem-A.3/upper"].verdict == "held"


def test_a_campaign_of_a_release_still_refuses_other_options(tmp_path):
    before = restore("campaign-1", tmp_path)
    with pytest.raises(verify.InputError, match="differs in its steps"):
        CAMPAIGNS["campaign-1"](out=tmp_path, steps=4)
    assert rows(tmp_path) == before


def test_a_campaign_that_lists_no_claims_takes_those_that_open_it(tmp_path):
    restore("campaign-1", tmp_path)
    CAMPAIGNS["campaign-1"](out=tmp_path, claims="lem-A.6")
    with pytest.raises(verify.InputError, match="differs in its claim ids"):
        CAMPAIGNS["campaign-1"](out=tmp_path)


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


def test_each_claim_that_was_released_is_still_known_as_it_was_stated():
    """A claim that is restated without an edition would orphan its certificates."""
    released = json.loads((STORED / "fingerprints-2.json").read_bytes())
    changed = {name for name in released if released[name] not in map(fingerprint, statements_of(verify.CLAIMS[name]))}
    assert changed <= {"sec-2/two-layer"}  # That release hashed it with the assumptions of the one before.


def test_a_certificate_of_a_restated_claim_is_replayed_with_the_assumptions_that_it_lists():
    certificate = json.loads((STORED / "certificates-1/sec-2_two-layer@0.9.json").read_bytes())
    assert "given: two-layer; 1A; 1B; 1C" in verify.replay(certificate).lines
    certificate["claim"]["assumptions"] = ["two-layer", "1A", "2B", "2C"]
    assert str(verify.replay(certificate)) == "rejected: its statement is not that of sec-2/two-layer@0.9"


def test_each_public_name_of_the_first_release_is_there():
    for name in json.loads((STORED / "fingerprints-1.json").read_bytes()):
        assert attrgetter(name.removeprefix("verify."))(verify) is not None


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
