"""The airplanes and automobiles of CIFAR-10, from the official binary archive or from a local copy.

Each seed draws a `Sample` of them, which the experiments scale in one of two ways.
"""

import errno
import hashlib
import tarfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from zipfile import BadZipFile, ZipFile

import numpy as np
import pooch
from numpy.typing import NDArray

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.cache import cache_folder

ARCHIVE = "cifar-10-binary.tar.gz"
URL = f"https://www.cs.toronto.edu/~kriz/{ARCHIVE}"
MD5 = "c32a1d4ab5d03f1284b67883e8d87530"  # As published beside the archive.
# Of the 12,000 images of classes 0 and 1, in whatever order and format they come.
FINGERPRINT = "cb7bb366a1455f5a1d7c0415d49f793c848a39e9ff65860a545e458f1cfb1860"
ARCHIVE_BYTES = 162 * 2**20  # Roughly, for a server that does not say.
SHAPE = (32, 32, 3)
RECORD_BYTES = 1 + 32 * 32 * 3
MOST_BYTES = 2**29  # Unpacked. All of CIFAR-10 takes a third of this.
_ROOM = 1 + 2.0**-30  # Dividing by the largest norm alone can leave an exact norm just above 1.
_UNREADABLE = (OSError, EOFError, ValueError, MemoryError, RuntimeError, tarfile.TarError, BadZipFile, zlib.error)

Bytes = NDArray[np.uint8]
Progress = Callable[[str, float, float], None]


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Images (n, 32, 32, 3) of classes 0 and 1, in an order that depends on their content alone."""

    pixels: Bytes
    classes: Bytes
    digest: bytes

    @property
    def labels(self) -> NDArray[np.float64]:
        return 2.0 * self.classes - 1


@dataclass(frozen=True, eq=False)
class Images:
    """The training and test images of classes 0 and 1.

    `name` says CIFAR-10 only if the archive's checksum or the images' `fingerprint` shows that they are.
    """

    name: str
    is_cifar: bool
    fingerprint: str
    train: ImageSet
    test: ImageSet


@dataclass(frozen=True, eq=False)
class Sample:
    """Flattened training images and all the test images, with labels ±1. Scalings are fitted on the former."""

    x: Floats
    y: Floats
    test_x: Floats
    test_y: Floats

    @classmethod
    def draw(cls, images: Images, n: int, rng: np.random.Generator) -> "Sample":
        """Up to n training images at random, and all the test images, with pixels in [0, 1]."""
        train, test = images.train, images.test
        chosen = rng.permutation(len(train.classes))[:n]
        x, test_x = (pixels.reshape(len(pixels), -1) / 255 for pixels in (train.pixels[chosen], test.pixels))
        return cls(x, train.labels[chosen], test_x, test.labels)

    def standardised(self) -> "Sample":
        """The sample scaled so that each colour channel has mean 0 and variance 1."""
        colours = self.x.reshape(-1, 3)
        spread = colours.std(axis=0)
        pixels = self.x.shape[1] // 3
        return self._mapped(np.tile(colours.mean(axis=0), pixels), np.tile(np.where(spread > 0, spread, 1), pixels))

    def in_unit_ball(self) -> "Sample":
        """The sample less its mean image, and divided by the largest norm."""
        mean = self.x.mean(axis=0)
        return self._mapped(mean, _ROOM * float(np.linalg.norm(self.x - mean, axis=1).max() or 1))

    def _mapped(self, centre: Floats, unit: Floats | float) -> "Sample":
        return replace(self, x=(self.x - centre) / unit, test_x=(self.test_x - centre) / unit)


def load(path: Path | None = None, progress: Progress | None = None) -> Images:
    """Read an archive, an unpacked archive or an .npz. Without a path, download the archive once.

    During a download, `progress` is called with a label, the bytes received and the bytes in all.
    """
    path = _download(progress) if path is None else path
    if not path.exists():
        raise InputError(f"There is no file {path}. Name {ARCHIVE}, the folder it unpacks to, or an .npz of images.")
    try:
        train, test = _read_npz(path) if path.suffix.lower() == ".npz" else _read_batches(path)
    except InputError:
        raise
    except _UNREADABLE as error:
        cause = str(error).partition("\n")[0].rstrip(":.")
        raise InputError(
            f"Cannot read {path} as images ({cause}). Name {ARCHIVE}, the folder it unpacks to, or an .npz of images."
        ) from error
    fingerprint = hashlib.sha256(train.digest + test.digest).hexdigest()
    is_cifar = fingerprint == FINGERPRINT or (path.is_file() and pooch.file_hash(path, "md5") == MD5)
    name = "CIFAR-10 airplanes and automobiles" if is_cifar else f"classes 0 and 1 of {path.name} (not CIFAR-10)"
    return Images(name, is_cifar, fingerprint, train, test)


@dataclass
class _Meter:
    """A progress bar as pooch drives one, which passes the bytes received on to `show`."""

    show: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        total = self.total or ARCHIVE_BYTES
        self.show("Downloading CIFAR-10", min(self.done, total), total)

    def reset(self) -> None:
        """Nothing: pooch calls this only at the end, before it adds the whole size once more."""

    def close(self) -> None:
        """Nothing: the bar belongs to the caller."""


def _download(progress: Progress | None) -> Path:
    folder = cache_folder()
    try:
        if not (folder / ARCHIVE).is_file():
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"The cache folder {folder} cannot be written ({error.strerror}), so CIFAR-10 was not downloaded. "
            "Set GDVERIFY_CACHE to another folder, or name a copy with --data."
        ) from error
    downloader = pooch.HTTPDownloader(progressbar=progress and _Meter(progress), chunk_size=2**14)
    try:
        return Path(pooch.retrieve(URL, f"md5:{MD5}", ARCHIVE, folder, downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "the download failed" if isinstance(error, OSError) else "what arrived has the wrong checksum"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = f"the cache folder {folder} has no room for one"
        raise InputError(
            f"There is no intact copy of CIFAR-10 here, and {cause}. Fetch {URL} (162 MB, MD5 {MD5}) "
            f"and put it at {folder / ARCHIVE}, or name a copy with --data."
        ) from error


def _read_npz(path: Path) -> tuple[ImageSet, ImageSet]:
    with ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        if missing := sorted({"x_train", "y_train", "x_test", "y_test"} - set(arrays.files)):
            raise InputError(f"{path} lacks {', '.join(missing)}. Save x_train, y_train, x_test and y_test in it.")
        train, test = (
            _split(path, part, np.asarray(arrays[f"x_{part}"]), np.asarray(arrays[f"y_{part}"]))
            for part in ("train", "test")
        )
    return train, test


def _read_batches(path: Path) -> tuple[ImageSet, ImageSet]:
    batches = _batch_files(path)
    splits = []
    for part, prefix in (("train", "data_batch"), ("test", "test_batch")):
        content = [data for name, data in batches.items() if name.startswith(prefix)]
        if not content:
            raise InputError(f"{path} holds no {prefix}*.bin. Use the binary version of CIFAR-10, {URL}.")
        if any(len(data) % RECORD_BYTES for data in content):
            raise InputError(f"A {prefix} file in {path} is not made of {RECORD_BYTES}-byte records. Fetch it again.")
        records = np.frombuffer(b"".join(content), np.uint8).reshape(-1, RECORD_BYTES)
        planes = records[:, 1:].reshape(-1, 3, 32, 32)
        splits.append(_split(path, part, planes.transpose(0, 2, 3, 1), records[:, 0]))
    return splits[0], splits[1]


def _batch_files(path: Path) -> dict[str, bytes]:
    """The .bin files by name. Nothing is unpacked to disk."""
    if path.is_dir():
        files = [*path.glob("*_batch*.bin"), *path.glob("cifar-10-batches-bin/*_batch*.bin")]
        _check_size(path, sum(file.stat().st_size for file in files))
        return {file.name: file.read_bytes() for file in files}
    batches, size = {}, 0
    with tarfile.open(path) as archive:
        for member in archive:
            _check_size(path, size := size + member.size)
            if member.isfile() and member.name.endswith(".bin") and (file := archive.extractfile(member)):
                batches[PurePosixPath(member.name).name] = file.read()
    return batches


def _check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path} unpacks to more than {MOST_BYTES // 2**20} MiB. Keep only classes 0 and 1 in it.")


def _split(path: Path, part: str, pixels: Bytes, classes: Bytes) -> ImageSet:
    if pixels.dtype != np.uint8 or pixels.shape[1:] != SHAPE:
        raise InputError(
            f"x_{part} in {path} must be uint8 with shape (n, 32, 32, 3), not {pixels.dtype} with shape {pixels.shape}."
        )
    if classes.dtype.kind not in "iub" or classes.shape not in ((len(pixels),), (len(pixels), 1)):
        raise InputError(f"y_{part} in {path} must hold one whole number for each of the {len(pixels)} images.")
    classes = classes.ravel()
    if not ((classes == 0).any() and (classes == 1).any()):
        raise InputError(f"The {part} images of {path} must include class 0 (airplane) and class 1 (automobile).")
    kept = np.flatnonzero(np.isin(classes, (0, 1)))
    digests = {i: hashlib.sha256(bytes([int(classes[i])]) + pixels[i].tobytes()).digest() for i in kept}
    order = sorted(kept, key=digests.__getitem__)
    digest = hashlib.sha256(b"".join(digests[i] for i in order)).digest()
    return ImageSet(pixels[order], classes[order].astype(np.uint8), digest)
