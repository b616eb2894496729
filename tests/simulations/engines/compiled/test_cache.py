import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import types

from simulations.engines.compiled import engine


def increment(a):
    a[0] += 1


def hits():
    """Compile `increment` afresh and try it. How many times did the cache serve?"""
    function, a = engine.compiled(increment, (types.float64[::1],)), np.zeros(1)
    function(a)
    assert a[0] == 1
    return function.stats.cache_hits.total()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GDVERIFY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_second_time_is_loaded(home):
    assert [hits(), hits()] == [0, 1]
    assert len(list(home.rglob("*.nbc"))) == 1


def test_an_edit_to_an_imported_file_compiles_again(tmp_path, monkeypatch):
    source = tmp_path / "imported.py"
    monkeypatch.setattr(engine, "SOURCES", (*engine.SOURCES, source))
    for text, expected in (("A = 1", 0), ("A = 1", 1), ("A = 2", 0)):
        source.write_text(text)
        assert hits() == expected


def test_every_file_of_the_time_loop_is_watched():
    assert {"kernel.py", "lanes.py", "elementary.py", "vector.py", "chunk.py"} <= {
        source.name for source in engine.SOURCES
    }


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(home, suffix):
    hits()
    (file,) = home.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert [hits(), hits(), hits()] == [0, 0, 1]


def test_a_folder_that_cannot_be_made_turns_the_cache_off(home):
    home.write_text("a file in the way")
    assert [hits(), hits()] == [0, 0]
    assert home.read_text() == "a file in the way"


@pytest.mark.slow
def test_processes_that_compile_at_once_leave_a_sound_cache():
    script = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import test_cache; print(test_cache.hits())"
    )
    racers = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
