import signal
import sys
from contextlib import suppress

import pytest

from verify.prover.clock import Clock, OutOfTime

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="This system has no interval timers.")


def spin():
    for _ in range(10**9):
        pass


def test_work_that_never_looks_at_the_clock_is_interrupted():
    with pytest.raises(OutOfTime), Clock(0.01).enforced():
        spin()


def test_an_interruption_that_is_swallowed_comes_again():
    with pytest.raises(OutOfTime), Clock(0.01).enforced():
        with suppress(OutOfTime):
            spin()
        spin()


def test_an_outer_limit_outlives_an_inner_one():
    with pytest.raises(OutOfTime), Clock(0.3).enforced():
        with pytest.raises(OutOfTime), Clock(0.01).enforced():
            spin()
        spin()


def test_the_signal_is_left_as_it_was_found():
    before = signal.getsignal(signal.SIGVTALRM), signal.getitimer(signal.ITIMER_VIRTUAL)
    with pytest.raises(OutOfTime), Clock(0.01).enforced():
        spin()
    with Clock(10).enforced():
        pass
    assert (signal.getsignal(signal.SIGVTALRM), signal.getitimer(signal.ITIMER_VIRTUAL)) == before


def test_an_import_is_allowed_to_finish(tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text(
        "import time\nend = time.thread_time() + 0.2\nwhile time.thread_time() < end:\n    sum(range(10_000))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    loaded = []
    with pytest.raises(OutOfTime), Clock(0.01).enforced():
        loaded.append(__import__("slow_to_load"))
        spin()
    assert loaded


def test_an_interruption_that_python_discards_is_repeated_and_not_printed(monkeypatch):
    class SlowToDie:
        def __del__(self):
            while True:
                pass

    lost = []
    monkeypatch.setattr(sys, "unraisablehook", lost.append)
    with pytest.raises(OutOfTime), Clock(0.01).enforced():
        SlowToDie()
        while True:
            pass
    assert lost == [] and sys.unraisablehook == lost.append
