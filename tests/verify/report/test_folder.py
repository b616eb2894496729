import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from bounds.errors import InputError
from verify.report import folder
from verify.report.folder import prepare
from verify.report.public import Report


def contents(path):
    return {p.relative_to(path).as_posix(): p.read_bytes() for p in path.rglob("*") if p.is_file()}


def publish(path, *certificates):
    files = {name: f"{name} of {certificates}".encode() for name in ("index.html", "claims.csv")}
    files |= {f"certificates/{name}.json": str(certificates).encode() for name in certificates}
    files["run.json"] = json.dumps({"generator": "gd-verify", "files": [*files, "run.json"]}).encode()
    folder.publish(path, lambda taken: files, request=str(certificates))


def before_each_change(monkeypatch, action):
    def spied(real):
        return lambda *args, **options: (action(), real(*args, **options))[1]

    for name in ("write_bytes", "write_text", "replace", "unlink"):
        monkeypatch.setattr(Path, name, spied(getattr(Path, name)))


def test_saving_again_removes_our_stale_files_and_no_others(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Report((result("old", "proved", proof={"format": 1}),)).save(".")
    theirs = dict.fromkeys(("notes.txt", "state/trial-1.json", "certificates/new-proof.json"), b"mine")
    for name, content in theirs.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    Report((result("new", "proved", proof={"format": 1}),)).save(".")
    assert theirs.items() <= contents(tmp_path).items()
    assert {path.name for path in Path("certificates").iterdir()} == {"new-proof.json", "new-proof-2.json"}


def test_a_listed_path_outside_the_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    (tmp_path / "out").mkdir()
    record = {"generator": "gd-verify", "files": ["run.json", "../thesis.tex", str(tmp_path / "thesis.tex")]}
    (tmp_path / "out" / "run.json").write_text(json.dumps(record))
    publish(tmp_path / "out")
    assert (tmp_path / "thesis.tex").read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "claims.csv", "run.json"])
def test_a_strangers_file_under_one_of_our_names_is_refused(tmp_path, name):
    (tmp_path / name).write_text("[1, 2]")
    for attempt in (prepare, publish):
        with pytest.raises(InputError, match=f"would overwrite {name}"):
            attempt(tmp_path)
    assert contents(tmp_path) == {name: b"[1, 2]"}


@pytest.mark.parametrize("out", ["file", "file/below", "x" * 300, "dangling", "blocked"])
def test_prepare_refuses_what_cannot_be_written(tmp_path, out):
    (tmp_path / "file").touch()
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")
    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked" / "certificates").touch()
    with pytest.raises(InputError, match="--out"):
        prepare(tmp_path / out)


def test_prepare_tries_a_real_write(tmp_path, monkeypatch):
    def denied(dir):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(folder, "TemporaryFile", denied)
    with pytest.raises(InputError, match="Permission denied"):
        prepare(tmp_path / "new")


def test_prepare_creates_nothing(tmp_path):
    prepare(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), InputError)]
)
def test_a_fault_at_any_moment_leaves_the_previous_report(tmp_path, monkeypatch, fault, raised):
    publish(tmp_path, "stale", "kept")
    before = contents(tmp_path)
    for moment in count():
        clock = count()

        def fail(moment=moment, clock=clock):
            if next(clock) == moment:
                raise fault

        with monkeypatch.context() as patch:
            before_each_change(patch, fail)
            try:
                publish(tmp_path, "kept", "new")
                break
            except raised:
                assert contents(tmp_path) == before
    assert moment > 10
    assert "certificates/new.json" in contents(tmp_path)


def test_after_a_kill_at_any_moment_the_next_command_restores_the_previous_report(tmp_path, monkeypatch):
    live, snapshots = tmp_path / "live", []
    publish(live, "stale", "kept")
    before = contents(live)
    with monkeypatch.context() as patch:
        before_each_change(patch, lambda: snapshots.append(shutil.copytree(live, tmp_path / str(len(snapshots)))))
        publish(live, "kept", "new")
    assert len(snapshots) > 10
    for snapshot in snapshots:
        prepare(snapshot)
        assert contents(snapshot) == before


def test_after_a_kill_that_follows_the_swap_the_next_command_moves_the_previous_report_aside(tmp_path, monkeypatch):
    def killed(*paths):
        raise KeyboardInterrupt

    publish(tmp_path, "old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", killed)
        publish(tmp_path, "new")
    prepare(tmp_path)
    assert [path.name for path in tmp_path.glob("earlier-*/certificates/*")] == ["old.json"]
    assert [path.name for path in tmp_path.glob("certificates/*")] == ["new.json"]


def test_simultaneous_saves_do_not_mix(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: publish(tmp_path, f"only-{i}"), range(40)))
    (certificate,) = (tmp_path / "certificates").iterdir()
    assert all(certificate.stem in (tmp_path / name).read_text() for name in ("index.html", "claims.csv", "run.json"))
    assert {path.stem for path in tmp_path.rglob("only-*")} == {f"only-{i}" for i in range(40)}
