import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import cache

import psutil
import pytest

# A false claim that holds a lambda, as a user's file may.
CLAIMS_FILE = """
import verify
from verify.vocabulary import L

doubled = verify.Observable("doubled", lambda at: at.value(2 * L))
with_a_lambda = verify.Claim("mine/lambda", then=L <= doubled)
false = verify.Claim("mine/false", then=L <= L / 2)
"""


@pytest.fixture(scope="session")
def claims_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("claims") / "mine.py"
    path.write_text(CLAIMS_FILE)
    return path


@pytest.fixture(scope="session")
def commands(claims_file):
    """Each refutes mine/false, and so ends with status 1."""
    claims = ["--claims", str(claims_file), "--only", "mine/lambda", "mine/false"]
    grid = ["--data", "two-point", "--eta", "1,30", "--width", "2,4", "--seed", "0-1", "--steps", "20"]
    return {
        "sweep": ["sweep", *grid, *claims],
        "sweep of eight groups": ["sweep", *grid[:4], "--width", "2-9", "--steps", "20", *claims],
        "falsify": ["falsify", "--trials", "5", "--seed", "7", *claims],
    }


@pytest.fixture(scope="session")
def files():
    """What a folder holds, less what says when and where it was made."""

    def read(folder):
        record = json.loads((folder / "run.json").read_text())
        del record["created"], record["options"]
        others = set(record["files"]) - {"run.json", "index.html"}
        return {"run.json": record, **{name: (folder / name).read_bytes() for name in others}}

    return read


@pytest.fixture(scope="session")
def undisturbed(commands, files, tmp_path_factory):
    """The files that a command writes in one process, when nothing happens to it."""
    from verify.cli import execute

    @cache
    def run(name):
        folder = tmp_path_factory.mktemp(name)
        assert execute([*commands[name], "--workers", "1", "--out", str(folder)]) == 1
        return files(folder)

    return run


@pytest.fixture
def saved():
    def read(folder):
        with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
            return database.execute("SELECT * FROM tasks").fetchall()

    return read


@pytest.fixture(scope="session")
def until():
    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def start(tmp_path):
    """Starts Python as a terminal would, in a folder whose files have the names of our packages."""
    started = []
    for name in ("bounds", "simulations"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user’s own module was imported')")

    def popen(*arguments):
        # A shell may have started pytest with SIGINT ignored, which a child would inherit.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(psutil.Popen([sys.executable, *arguments], cwd=tmp_path, start_new_session=True, **pipes))
        signal.signal(signal.SIGINT, previous)
        return started[-1]

    yield popen
    for process in started:
        if not process.stdout.closed:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
