import hashlib
import io
import os
import socket
import sys
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from bounds.errors import InputError
from simulations.training import cifar
from verify.cli import execute
from verify.experiments import on_images

RNG = np.random.default_rng(0)
ARRAYS = {
    "x_train": RNG.integers(0, 256, (20, 32, 32, 3), dtype=np.uint8),
    "y_train": np.arange(20) % 5,
    "x_test": RNG.integers(0, 256, (10, 32, 32, 3), dtype=np.uint8),
    "y_test": np.arange(10) % 5,
}


def records(images, labels):
    """The official layout: a label, then the red, green and blue planes, each row by row."""
    return b"".join(
        bytes([label]) + b"".join(image[:, :, colour].tobytes() for colour in range(3))
        for image, label in zip(images, labels, strict=True)
    )


BATCHES = {
    "data_batch_1.bin": records(ARRAYS["x_train"][:12], ARRAYS["y_train"][:12]),
    "data_batch_2.bin": records(ARRAYS["x_train"][12:], ARRAYS["y_train"][12:]),
    "test_batch.bin": records(ARRAYS["x_test"], ARRAYS["y_test"]),
    "readme.html": b"<p>",
}


def archive(folder, batches=BATCHES):
    folder.mkdir(exist_ok=True)
    with tarfile.open(folder / cifar.ARCHIVE, "w:gz") as tar:
        for name, content in batches.items():
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return folder / cifar.ARCHIVE


def npz(folder, **changes):
    np.savez(folder / "images.npz", **{name: value for name, value in (ARRAYS | changes).items() if value is not None})
    return folder / "images.npz"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GDVERIFY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def served(tmp_path, monkeypatch, cache):
    """Our own archive on a loopback server, standing in for the official one."""
    path = archive(tmp_path / "site")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(cifar, "URL", f"http://127.0.0.1:{server.server_port}/{cifar.ARCHIVE}")
    monkeypatch.setattr(cifar, "MD5", hashlib.md5(path.read_bytes()).hexdigest())
    yield path
    server.shutdown()
    server.server_close()


def test_an_archive_gives_classes_0_and_1_pixel_for_pixel(tmp_path):
    train = cifar.load(archive(tmp_path)).train
    expected = {x.tobytes(): 2 * y - 1 for x, y in zip(ARRAYS["x_train"], ARRAYS["y_train"], strict=True) if y < 2}
    assert {x.tobytes(): y for x, y in zip(train.pixels, train.labels, strict=True)} == expected


def test_the_format_and_the_order_of_the_images_do_not_matter(tmp_path):
    with tarfile.open(archive(tmp_path)) as tar:
        (tmp_path / "cifar-10-batches-bin").mkdir()
        for member in tar:
            (tmp_path / member.name).write_bytes(tar.extractfile(member).read())
    reversed_rows = npz(tmp_path, x_train=ARRAYS["x_train"][::-1], y_train=ARRAYS["y_train"][::-1, None])
    paths = (tmp_path / cifar.ARCHIVE, tmp_path, tmp_path / "cifar-10-batches-bin", reversed_rows)
    first, *others = map(cifar.load, paths)
    for other in others:
        assert other.fingerprint == first.fingerprint
        assert np.array_equal(other.train.pixels, first.train.pixels)


def test_other_images_are_not_called_cifar_whatever_their_file_is_called(tmp_path):
    images = cifar.load(archive(tmp_path))
    assert not images.is_cifar
    assert "not CIFAR-10" in images.name


def test_the_fingerprint_recognises_the_images_and_notices_one_changed_pixel_or_label(tmp_path, monkeypatch):
    monkeypatch.setattr(cifar, "FINGERPRINT", cifar.load(archive(tmp_path)).fingerprint)
    assert cifar.load(npz(tmp_path)).is_cifar
    for name in ("x_test", "y_train"):
        changed = ARRAYS[name].copy()
        changed.flat[0] ^= 1
        assert not cifar.load(npz(tmp_path, **{name: changed})).is_cifar


def test_the_archive_is_downloaded_once(served):
    assert cifar.load().is_cifar
    served.unlink()
    assert len(cifar.load().train.classes) == 8


def test_a_download_reports_its_bytes_as_they_arrive(served):
    calls, size = [], served.stat().st_size
    cifar.load(progress=lambda *call: calls.append(call))
    done = [done for _, done, _ in calls]
    assert {(label, total) for label, _, total in calls} == {("Downloading CIFAR-10", size)}
    assert done == sorted(done) and 0 < done[0] < size / 2 and done[-1] == size
    cifar.load(progress=lambda *_: pytest.fail("The archive is in the cache."))


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_download_has_a_bar_on_a_terminal_only(served, tmp_path, monkeypatch, capsys, is_terminal):
    def stop(*_):
        raise InputError("The images are read.")

    monkeypatch.setattr(on_images, "_checkpoint", stop)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(os, "environ", {name: os.environ[name] for name in ("GDVERIFY_CACHE", "no_proxy")})
    execute(["experiment", "fig-1", "--out", str(tmp_path / "out"), "--checkpoints", str(tmp_path / "saved")])
    out, err = capsys.readouterr()
    assert not out and "Downloading CIFAR-10" in err and "The images are read." in err
    assert ("━" in err, "\x1b" in err) == (is_terminal, is_terminal)


def test_a_download_with_the_wrong_checksum_is_not_kept(served, cache):
    served.write_bytes(served.read_bytes() + b"\0")
    with pytest.raises(InputError, match="wrong checksum"):
        cifar.load()
    assert not list(cache.iterdir())


def test_a_cache_folder_that_cannot_be_made_is_not_called_a_failed_download(served, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GDVERIFY_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match=r"cache folder .* cannot be written \(Not a directory\).* GDVERIFY_CACHE"):
        cifar.load()


def test_offline_the_message_says_what_to_fetch_and_where_to_put_it(cache, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(cifar, "URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/{cifar.ARCHIVE}")
        with pytest.raises(InputError) as error:
            cifar.load()
    for needed in (cifar.URL, cifar.MD5, str(cache / cifar.ARCHIVE), "--data"):
        assert needed in str(error.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_test": None}, "lacks y_test"),
        ({"x_train": ARRAYS["x_train"] / 255}, "must be uint8"),
        ({"x_train": ARRAYS["x_train"].transpose(0, 3, 1, 2)}, r"shape \(n, 32, 32, 3\)"),
        ({"y_train": np.arange(19)}, "each of the 20 images"),
        ({"y_test": np.zeros(10, int)}, "class 0 .* and class 1"),
        ({"y_train": np.array([None] * 20)}, "Cannot read"),
    ],
)
def test_a_bad_npz_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        cifar.load(npz(tmp_path, **changes))


@pytest.mark.parametrize(
    ("batches", "message"),
    [({"data_batch_1": b"pickled"}, "binary version"), (BATCHES | {"test_batch.bin": b"\0" * 3072}, "3073-byte")],
)
def test_a_bad_archive_is_refused(tmp_path, batches, message):
    with pytest.raises(InputError, match=message):
        cifar.load(archive(tmp_path, batches))


@pytest.mark.parametrize("write", [archive, npz])
def test_a_missing_cut_or_huge_file_is_refused(tmp_path, monkeypatch, write):
    path = write(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="unpacks to more than"):
        patch.setattr(cifar, "MOST_BYTES", 10_000)
        cifar.load(path)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match="Cannot read"):
        cifar.load(path)
    path.unlink()
    with pytest.raises(InputError, match="There is no file"):
        cifar.load(path)
