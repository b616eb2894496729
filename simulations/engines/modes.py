"""Work in torch that the caller's modes must not reach."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch


@contextmanager
def plain_modes() -> Iterator[None]:
    """torch as it starts: with gradients, outside inference mode and autocast, and making its tensors on the CPU."""
    # A device's context slows every operation down.
    on_the_cpu = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False), on_the_cpu:
        yield
