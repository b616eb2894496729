"""The array libraries in which measurements are taken: numpy on the CPU, and torch on any device."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from scipy import special

from bounds.arrays import Array, Floats


@dataclass(frozen=True)
class Library:
    """An array library `xp` and its `special` functions. `put` takes floats to its device, and `get` fetches them."""

    xp: ModuleType
    special: ModuleType
    put: Callable[[Any], Array]
    get: Callable[[Array], Floats]


NUMPY = Library(np, special, np.asarray, np.asarray)


def tensors(device: str) -> Library:
    """torch in float64, on any of its devices."""
    import torch

    put = partial(torch.asarray, dtype=torch.float64, device=device, copy=True)
    return Library(torch, torch.special, put, lambda tensor: tensor.cpu().numpy())


def on(device: str) -> Library:
    """The library for a device. The CPU's is numpy, since torch takes seconds to load."""
    return NUMPY if device == "cpu" else tensors(device)
