"""Which engine runs a problem."""

from collections.abc import Sequence
from numbers import Integral

from bounds.descent.dynamics import PLAIN
from bounds.errors import InputError, did_you_mean
from simulations.engines.batch import check_shared
from simulations.engines.costs import Shape, gram_pays, quickest
from simulations.problem import Problem

ENGINES = ("numpy", "numba", "gram", "torch")
DEVICES = ("cpu", "cuda")


def choose(problems: Sequence[Problem], steps: int, device: str = "cpu", engine: str = "auto") -> str:
    """The engine that `descend` will use: the one named, or the one expected to finish first, start-up included."""
    check_shared(problems)
    if not isinstance(steps, Integral) or steps < 0:
        raise InputError(f"The number of steps must be a whole number, 0 or more, not {steps!r}.")
    if engine not in ("auto", *ENGINES):
        raise InputError(
            f"Unknown engine {engine!r}.{did_you_mean(str(engine), ENGINES)} Choose from auto, {', '.join(ENGINES)}."
        )
    check_device(device, engine)
    is_plain = problems[0].dynamics == PLAIN
    if engine in ("numba", "gram") and not is_plain:
        raise InputError(
            f"The {engine} engine takes only the logistic loss, with a constant stepsize and no weight decay. "
            "Use auto, numpy or torch."
        )
    if engine != "auto":
        return engine
    if not is_plain:
        return "torch" if device == "cuda" else "numpy"
    shape = Shape(len(problems), problems[0].network.width, *problems[0].data.x.shape)
    return "gram" if gram_pays(shape, steps) else for_steps(shape, steps, device)


def for_steps(shape: Shape, steps: int, device: str) -> str:
    """The engine that takes the steps, on the data or on their Gram form."""
    return "torch" if device == "cuda" else quickest(shape, steps)


def check_device(device: str, engine: str = "auto") -> None:
    """Refuse a device that descent cannot use."""
    if device not in DEVICES:
        raise InputError(f"Unknown device {device!r}. Choose {' or '.join(DEVICES)}.")
    if device == "cpu":
        return
    if engine not in ("auto", "gram", "torch"):
        raise InputError(f"The {engine} engine runs on the CPU only. Use the torch engine, or the device cpu.")
    import torch

    if not torch.cuda.is_available():
        raise InputError("The device cuda needs a GPU and a CUDA build of torch, and torch finds none. Use cpu.")
