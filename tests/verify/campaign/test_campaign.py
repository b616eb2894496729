import itertools
import math
import resource
import sqlite3
import sys
from contextlib import closing

import pytest

from bounds.errors import InputError
from verify.campaign import campaign, fingerprint, store
from verify.campaign.campaign import Campaign
from verify.campaign.worker import Reply

IDENTITY = {"command": "test", "seed": 0}


def numbered(numbers):
    return ((str(number), number) for number in numbers)


def values(folder, function, numbers, **options):
    with Campaign(IDENTITY, folder, workers=1) as work:
        return [finished.value for finished in work.map(function, numbered(numbers), **options)]


class Calls(list):
    """Squares a number, in one second of its own clock."""

    def __call__(self, number):
        self.append(number)
        return number**2


@pytest.fixture
def calls(monkeypatch):
    calls = Calls()
    monkeypatch.setattr(campaign, "monotonic", lambda: float(len(calls)))
    return calls


def test_a_fresh_result_looks_like_a_saved_one(tmp_path):
    def awkward(_):
        return {1: (0.1 + 0.2, math.inf, 10**30, "η\udcff")}

    expected = [{"1": [0.1 + 0.2, math.inf, 10**30, "η\udcff"]}]
    assert [values(folder, awkward, [0]) for folder in (None, tmp_path, tmp_path)] == [expected] * 3


def test_without_a_folder_nothing_is_saved(tmp_path, monkeypatch, calls):
    monkeypatch.chdir(tmp_path)
    assert values(None, calls, range(2)) == values(None, calls, range(2)) == [0, 1]
    assert calls == [0, 1, 0, 1] and not list(tmp_path.iterdir())


def test_endless_tasks_resume_where_the_reader_stopped(tmp_path, calls):
    for count in (3, 5):
        with Campaign(IDENTITY, tmp_path, workers=1) as work:
            read = list(itertools.islice(work.map(calls, numbered(itertools.count())), count))
    assert [(finished.key, finished.value) for finished in read] == [(str(n), n**2) for n in range(5)]
    assert calls == [0, 1, 2, 3, 4]


def test_stages_have_their_own_keys_and_clocks(tmp_path, calls):
    assert values(tmp_path, calls, itertools.count(), stage="a", seconds=3) == [0, 1, 4]
    assert values(tmp_path, calls, itertools.count(), stage="b", seconds=2) == [0, 1]
    assert calls == [0, 1, 2, 0, 1]


def test_time_already_spent_counts_after_a_resume(tmp_path, calls):
    def interrupted(number):
        if number == 4:
            raise KeyboardInterrupt
        return calls(number)

    with pytest.raises(KeyboardInterrupt):
        values(tmp_path, interrupted, itertools.count(), seconds=6)
    for _ in range(2):
        assert values(tmp_path, calls, itertools.count(), seconds=6) == [n**2 for n in range(6)]
    assert calls == list(range(6))


def test_gaps_below_saved_work_are_filled_though_no_time_is_left(tmp_path, calls):
    with Campaign(IDENTITY, tmp_path, workers=1) as work:
        work._store.save("", {"2": Reply('"saved"', 1.0)}, 2, clock=100)
    assert values(tmp_path, calls, itertools.count(), seconds=5) == [0, 1, "saved"]


def test_the_smallest_budget_still_runs_a_task(calls):
    assert values(None, calls, itertools.count(), seconds=0) == [0]


def test_a_full_disk_loses_nothing_that_was_saved(tmp_path, saved):
    calls, limits = Calls(), resource.getrlimit(resource.RLIMIT_FSIZE)

    def large(number):
        return str(calls(number)) + " " * 10**6

    resource.setrlimit(resource.RLIMIT_FSIZE, (3_500_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot save to .* run the same command"):
            values(tmp_path, large, range(6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(saved(tmp_path)) == 3
    assert list(map(int, values(tmp_path, large, range(6)))) == [n**2 for n in range(6)]
    assert calls == [0, 1, 2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    ("other", "words"),
    [({"command": "test", "seed": 1}, r"seed \(0 there, 1 here\)"), ({"command": "test"}, r"seed \(0 there, null")],
)
def test_the_folder_of_another_campaign_is_refused_and_left_alone(tmp_path, calls, other, words):
    values(tmp_path, calls, range(2))
    before = (tmp_path / store.FILE).read_bytes()
    with pytest.raises(InputError, match=f"belongs to another campaign, which differs in its {words}.*--out"):
        Campaign(other, tmp_path, workers=1)
    assert (tmp_path / store.FILE).read_bytes() == before
    assert values(tmp_path, calls, range(2)) == calls == [0, 1]


@pytest.mark.parametrize("changed", ["program", "_versions"])
def test_other_code_computes_again_and_keeps_the_old_rows(changed, tmp_path, monkeypatch, calls, caplog, saved):
    assert values(tmp_path, calls, itertools.count(), seconds=2) == [0, 1]
    old = saved(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(fingerprint, changed, lambda: "9.9")
        assert values(tmp_path, lambda n: -calls(n), itertools.count(), seconds=3) == [0, -1, -4]
    assert "has 2 results that may not come out the same now" in caplog.text and set(old) < set(saved(tmp_path))
    assert values(tmp_path, calls, range(2)) == [0, 1] and calls == [0, 1, 0, 1, 2]


def test_a_folder_in_use_is_refused_until_it_is_free(tmp_path):
    for _ in ("new", "resumed"):
        with Campaign(IDENTITY, tmp_path, workers=1), pytest.raises(InputError, match="still running"):
            Campaign(IDENTITY, tmp_path, workers=1)
    assert values(tmp_path, abs, [-1]) == [1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE campaign SET format = 3", "in format 3"),
        ("DROP TABLE campaign", "not gdverify's"),
        ("DELETE FROM campaign", "not gdverify's"),
        ("UPDATE campaign SET identity = 'x'", "not gdverify's"),
        ("UPDATE campaign SET identity = '[]'", "not gdverify's"),
    ],
)
def test_a_database_that_is_not_ours_is_refused(tmp_path, change, words):
    values(tmp_path, abs, [1])
    with closing(sqlite3.connect(tmp_path / store.FILE)) as database, database:
        database.execute(change)
    with pytest.raises(InputError, match=words):
        values(tmp_path, abs, [1])


def test_a_file_in_the_way_is_refused_and_kept(tmp_path):
    (tmp_path / store.FILE).write_text("my notes " * 100)
    with pytest.raises(InputError, match="damaged"):
        values(tmp_path, abs, [1])
    with pytest.raises(InputError, match="Cannot save to"):
        values(tmp_path / store.FILE, abs, [1])
    assert (tmp_path / store.FILE).read_text() == "my notes " * 100


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"workers": count}, "whole number from 1") for count in (0, -1, 1.5, True, 10**6)),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:0"}, "not both"),
        ({"scheduler": " "}, "an address such as"),
    ],
)
def test_bad_options_are_refused_before_a_folder_is_made(tmp_path, monkeypatch, options, words):
    monkeypatch.setitem(sys.modules, "distributed", None)  # None of these needs Dask.
    with pytest.raises(InputError, match=words):
        Campaign(IDENTITY, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
