"""Which engine runs a problem, and where."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from bounds.descent.dynamics import PLAIN
from bounds.errors import InputError, did_you_mean
from simulations.engines.batch import check_shared
from simulations.engines.costs import Shape, Stepper, gram_pays, is_tiny, quickest
from simulations.problem import Problem

ENGINES = ("numpy", "numba", "gram", "torch")
DEVICES = ("cpu", "cuda")
STAYED_ON_THE_CPU = "Descent stayed on the CPU, which is quicker than a GPU on so small a problem."


class Plan(NamedTuple):
    """What takes a batch's steps, whether it takes them in the Gram form, and what a user should be told of that."""

    stepper: Stepper
    in_span: bool
    notes: tuple[str, ...]

    @property
    def engine(self) -> str:
        return "gram" if self.in_span else self.stepper.engine


def choose(problems: Sequence[Problem], steps: int, device: str = "cpu", engine: str = "auto") -> str:
    """The engine that `descend` will use: the one named, or the one expected to finish first, start-up included."""
    return plan(problems, steps, device, engine).engine


def plan(problems: Sequence[Problem], steps: int, device: str = "cpu", engine: str = "auto") -> Plan:
    """How `descend` will run the problems. Tiny ones stay on the CPU under any device, unless an engine is named."""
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
    shape = Shape(len(problems), problems[0].network.width, *problems[0].data.x.shape)
    in_span = engine == "gram" or (engine == "auto" and is_plain and gram_pays(shape, steps))
    if in_span:
        shape = shape._replace(d=min(shape.n, shape.d))
    stays = device == "cuda" and engine == "auto" and is_tiny(shape, steps)
    if stays:
        device = "cpu"
    if engine not in ("auto", "gram"):
        engines = [engine]
    elif device == "cuda":
        engines = ["torch"]
    else:
        engines = ["numpy", "numba"] if is_plain else ["numpy"]
    return Plan(quickest(engines, device, shape, steps), in_span, (STAYED_ON_THE_CPU,) if stays else ())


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
