"""Local workers, and real signals."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing, suppress

import joblib
import psutil
import pytest

from bounds.errors import InputError
from verify.campaign import campaign, worker
from verify.campaign.campaign import Campaign, open_pool
from verify.campaign.pools import WorkerDied
from verify.cli import execute

UNGUARDED_SCRIPT = """
import os, sys
from verify.campaign.campaign import Campaign

sys.path.insert(0, os.getcwd())

def threads(_):
    import numpy, threadpoolctl
    return max(library["num_threads"] for library in threadpoolctl.threadpool_info())

with Campaign({}, workers=2) as work:
    print([finished.value for finished in work.map(threads, [("a", 0)])])
"""


def test_every_core_is_the_default():
    assert open_pool(None, None).size == joblib.cpu_count()


@pytest.mark.slow
def test_a_script_needs_no_guard_and_workers_import_our_packages(start, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/unguarded.py").write_text(UNGUARDED_SCRIPT)
    assert start("scripts/unguarded.py").communicate(timeout=180)[0] == "[1]\n"


@pytest.mark.slow
def test_order_errors_and_deaths_on_two_workers(tmp_path, monkeypatch, saved):
    def task(name):
        mark = tmp_path / name
        if name == "slow":
            while not (tmp_path / "last").exists():
                time.sleep(0.01)
        elif name == "bad":
            raise InputError("Bad input.")
        elif name == "fatal" or (name == "fragile" and not mark.exists()):
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        mark.touch()
        return os.getpid()

    with Campaign({}, tmp_path, workers=2) as work:

        def run(*names):
            return {finished.key: finished.value for finished in work.map(task, zip(names, names, strict=True))}

        pids = run("slow", "quick", "last")
        assert list(pids) == ["slow", "quick", "last"] and len({os.getpid(), *pids.values()}) == 3
        with pytest.raises(InputError, match="Bad input"):
            run("bad")
        pids |= run("fragile")
        monkeypatch.setattr(campaign, "_ATTEMPTS", 1)
        with pytest.raises(WorkerDied, match="task fatal"):
            run("fatal")
    assert not any(map(psutil.pid_exists, pids.values()))
    keys = [key for _, key, *_ in saved(tmp_path)]
    assert keys[0] == "quick" and sorted(keys) == ["fragile", "last", "quick", "slow"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_saved_a_task(folder):
    """A look past the lock may see a commit that is under way, so it takes two."""
    for path in folder.glob("reports/*/campaign.sqlite"):
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            return db.execute("SELECT count(*) FROM tasks").fetchone()[0] >= 2
    return False


@pytest.mark.slow
@pytest.mark.parametrize(("how", "name"), [("Ctrl-C", "sweep of eight groups"), ("kill -9", "falsify")])
def test_a_stopped_command_resumes(
    how, name, commands, undisturbed, start, until, saved, files, tmp_path, monkeypatch, capsys
):
    process, again = start("-m", "verify", *commands[name], "--workers", "2"), [*commands[name], "--workers", "1"]
    until(lambda: process.poll() is not None or has_saved_a_task(tmp_path))
    assert process.poll() is None, process.communicate()[0]
    os.killpg(process.pid, signal.SIGSTOP)
    family = [process, *process.children(recursive=True)]
    monkeypatch.chdir(tmp_path)
    assert execute(again) == 2 and "still running" in capsys.readouterr().err
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    os.killpg(process.pid, signal.SIGCONT)
    assert "Traceback" not in process.communicate(timeout=180)[0]
    until(lambda: not any(map(is_alive, family)), seconds=30)
    assert len(family) >= 3

    (folder,) = tmp_path.glob("reports/*")
    assert how == "kill -9" or json.loads((folder / "run.json").read_text())["partial"]
    expected, before, performed, perform = undisturbed(name), saved(folder), [], worker.perform
    monkeypatch.setattr(worker, "perform", lambda *task: performed.append(task) or perform(*task))
    assert execute(again) == 1
    anew = len(performed) * (1 if name == "falsify" else 2)  # Each group has a run for each of two stepsizes.
    assert before and set(before) < set(saved(folder)) and len(before) + anew == len(saved(folder))
    assert files(folder) == expected
