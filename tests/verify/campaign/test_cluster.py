"""A real Dask cluster on loopback."""

import os
import signal
import socket
import sys
import time

import pytest

from bounds.errors import InputError
from verify.campaign.campaign import Campaign
from verify.campaign.store import Store
from verify.cli import execute

distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=scheduler
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.mark.slow
def test_both_workers_work_at_once(cluster, tmp_path):
    def meet(name):
        (tmp_path / name).touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.getpid()

    with Campaign({}, scheduler=cluster.scheduler_address) as work:
        assert len({finished.value for finished in work.map(meet, [("a", "a"), ("b", "b")])}) == 2


def test_errors_on_a_worker_are_explained(cluster):
    with Campaign({}, scheduler=cluster.scheduler_address) as work, pytest.raises(InputError, match="no_such_module"):
        list(work.map(__import__, [("a", "no_such_module")]))


@pytest.mark.slow
def test_a_search_gives_the_files_of_one_process(cluster, commands, undisturbed, files, tmp_path):
    assert execute([*commands["falsify"], "--scheduler", cluster.scheduler_address, "--out", str(tmp_path)]) == 1
    assert files(tmp_path) == undisturbed("falsify")


def test_a_workers_address_is_no_schedulers(cluster):
    with pytest.raises(InputError, match="a Dask Worker does"):
        Campaign({}, scheduler=next(iter(cluster.scheduler.workers)))


def test_a_sweep_survives_the_death_of_a_worker(cluster, commands, undisturbed, files, saved, tmp_path, monkeypatch):
    swept, killed, save = undisturbed("sweep"), [], Store.save

    def save_and_kill(*arguments):
        save(*arguments)
        busy = {address for address, worker in cluster.scheduler.workers.items() if worker.processing}
        for nanny in cluster.workers.values():
            if nanny.worker_address in busy and not killed:
                killed.append(nanny.pid)
                os.kill(nanny.pid, signal.SIGKILL)

    monkeypatch.setattr(Store, "save", save_and_kill)
    assert execute([*commands["sweep"], "--scheduler", cluster.scheduler_address, "--out", str(tmp_path)]) == 1
    assert killed and len(saved(tmp_path)) == 8 and files(tmp_path) == swept


def test_a_scheduler_without_workers_is_waited_for_and_its_loss_is_explained(caplog):
    with local_cluster(0) as empty, Campaign({}, scheduler=empty.scheduler_address) as work:
        assert "no workers yet" in caplog.text
        empty.scheduler_comm.timeout = 0.1  # Or the cluster spends 30 s looking for its scheduler, to close it.
        empty.loop.add_callback(empty.loop.call_later, 0.5, empty.scheduler.close)
        with pytest.raises(InputError, match="stopped answering"):
            list(work.map(abs, [("a", 1)]))


def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("verify.campaign.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        silent.listen()
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://", "tcp://127.0.0.1:port"):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                Campaign({}, tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()


def test_without_dask_its_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"dask\[distributed\]"):
        Campaign({}, scheduler="tcp://127.0.0.1:0")
