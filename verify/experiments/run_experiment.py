"""The experiments by id, and the two ways of running them.

The command line imports this module for `IDS`, so whatever trains is imported only when an experiment is run.
"""

from importlib import import_module
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bounds.errors import InputError, did_you_mean
from verify.results.experiment import ExperimentResult
from verify.results.report import Progress

if TYPE_CHECKING:
    from verify.experiments.bench import Bench


LEAST_STEPS, MOST_STEPS = 4, 500_000
# Each is the function of its name in the module given, which loads only when it is run.
_MODULES = {
    "fig-1": "on_images",
    "fig-2-xor": "on_points",
    "fig-2-cifar": "on_images",
    "fig-3": "on_images",
    "fig-4": "on_points",
    "acceleration": "acceleration",
    "rescaling": "acceleration",
}
IDS = tuple(_MODULES)
ON_IMAGES = tuple(name for name in IDS if _MODULES[name] == "on_images")


def run_experiment(
    id: str,
    *,
    data: str | PathLike[str] | None = None,
    full: bool = False,
    steps: int | None = None,
    checkpoints: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> ExperimentResult:
    """Run one of the paper's experiments over several seeds from `seed` on, and check the claims on its runs.

    For those that train on images, `data` is a local copy of CIFAR-10, `full` takes the paper's 6,000 images in
    place of 500, and `checkpoints` is a folder to save the runs in and resume them from. `steps` replaces the
    length of the runs. Without it, the full fig-2-cifar and fig-3 run on a GPU until they have settled, up to a cap.
    `progress` is called with a label, the work done and the work in all.
    """
    if id not in IDS:
        raise InputError(f"Unknown experiment {id!r}.{did_you_mean(str(id), IDS)} Choose from {', '.join(IDS)}.")
    if id not in ON_IMAGES and (data is not None or checkpoints is not None):
        raise InputError(f"{id} has its own points and is quick. Only {', '.join(ON_IMAGES)} take data or checkpoints.")
    from bounds.formula.parser import whole

    steps = None if steps is None else whole(steps, "The steps", LEAST_STEPS, MOST_STEPS)
    bench = _bench(id, seed, device, progress)
    bench.steps, bench.full = steps, full
    bench.data, bench.checkpoints = (None if path is None else Path(path).expanduser() for path in (data, checkpoints))
    return _run(bench)


def small(seed: int = 0, device: str = "cpu", progress: Progress | None = None) -> tuple[ExperimentResult, ...]:
    """Run the experiments that need no images, without checking any claim on them."""
    return tuple(_run(_bench(name, seed, device, progress, checks=False)) for name in IDS if name not in ON_IMAGES)


def _bench(name: str, seed: int, device: str, progress: Progress | None, checks: bool = True) -> "Bench":
    from simulations.engines import check_device
    from verify.experiments.bench import Bench

    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    check_device(device)
    return Bench(name, int(seed), device, checks=checks, progress=progress)


def _run(bench: "Bench") -> ExperimentResult:
    module = import_module(f"verify.experiments.{_MODULES[bench.id]}")
    result: ExperimentResult = getattr(module, bench.id.replace("-", "_"))(bench)
    return result
