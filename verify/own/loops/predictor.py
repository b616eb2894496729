"""A float64 copy of a user's torch module, as a predictor f(w; x) with flat weights."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.engines.tensors import plain_modes

_BATCH_ENTRIES = 4_000_000
_NOT_FLOATS = " They are whole numbers: if it does not take indices, make them floats."


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The predictor at the weights `w`. −∇L is G times `descent`, which is kept apart because G may underflow."""

    w: Floats
    outputs: Floats
    log_potential: float
    descent: Floats


class Predictor:
    """A copy of a module, with the data on which it is evaluated.

    The weights are the parameters that require a gradient. The copy is in evaluation mode, on the CPU, whatever
    modes torch is in where it is used.
    """

    @plain_modes()
    def __init__(self, module: Any, x: Any, y: Any) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"The model must be a torch.nn.Module, not a {type(module).__name__}.")
        self.name, self.x, self.y = type(module).__name__, _tensor(x, "points"), _signs(_tensor(y, "labels"))
        if self.x.ndim == 0 or len(self.x) != len(self.y):
            raise InputError(f"There are {len(self.y):,} labels for points of shape {tuple(self.x.shape)}.")
        self._module = _in_float64(module)
        self._parameters = [parameter for parameter in self._module.parameters() if parameter.requires_grad]
        if not self._parameters:
            raise InputError("The model has no parameter that requires a gradient, so there is nothing to train.")
        self._flat = _flat(self._parameters)
        nn.utils.vector_to_parameters(self._flat, self._parameters)  # They become views of the flat weights.
        self.start: Floats = self._flat.numpy().copy()
        self._check()
        self._vectorise(module)
        self.notes = tuple(_what_the_copy_changes(module))

    def _vectorise(self, module: nn.Module) -> None:
        # functional_call does not put back the weights of a layer that is used twice, so it gets a copy.
        self._spare: nn.Module | None = _in_float64(module)
        self._shapes = {name: p.shape for name, p in self._module.named_parameters() if p.requires_grad}
        # Nor does it reach a parameter that the module also keeps in a list of its own.
        w, x = self.start + np.cos(np.arange(len(self.start))) / 64, self.x[:2]
        if not np.allclose(self.sample_gradients(w, x), self._one_by_one(w, x), rtol=1e-9, atol=1e-12):
            self._spare = None

    @plain_modes()
    def at(self, w: Floats) -> Evaluation:
        outputs = self._outputs(w, self.x)
        shares = nn.functional.logsigmoid(-self.y * outputs.detach())
        descent = self._gradient(outputs, self.y * shares.softmax(0))
        return Evaluation(w, outputs.detach().numpy().copy(), float(shares.logsumexp(0)) - np.log(len(self.y)), descent)

    @plain_modes()
    def batches(self) -> tuple[Tensor, ...]:
        """The points, in groups whose gradients fit in memory together."""
        return torch.split(self.x, max(1, _BATCH_ENTRIES // len(self.start)))

    @plain_modes()
    def sample_gradients(self, w: Floats, x: Tensor) -> Floats:
        """∇f(w; x_i), a row for each of these points."""
        if self._spare is not None:
            try:
                return self._all_at_once(self._spare, w, x)
            except (RuntimeError, Warning):  # vmap lacks some operations, and any branch on a value.
                self._spare = None
        return self._one_by_one(w, x)

    def _one_by_one(self, w: Floats, x: Tensor) -> Floats:
        one = torch.ones(1, dtype=torch.float64)
        return np.stack([self._gradient(self._outputs(w, point[None]), one) for point in x])

    def _all_at_once(self, module: nn.Module, w: Floats, x: Tensor) -> Floats:
        """The samples' gradients from one backward pass. Each point gets weights of its own, to keep them apart."""
        copies = torch.tensor(w).expand(len(x), -1).requires_grad_()
        parts = torch.split(copies, [shape.numel() for shape in self._shapes.values()], dim=1)
        named = {
            name: part.reshape(len(x), *self._shapes[name]) for name, part in zip(self._shapes, parts, strict=True)
        }
        with warnings.catch_warnings(action="error"):
            outputs = torch.vmap(lambda own, point: functional_call(module, own, point[None]))(named, x)
        return torch.autograd.grad(outputs.sum(), copies)[0].numpy()

    def _outputs(self, w: Floats, x: Tensor) -> Tensor:
        self._flat.copy_(torch.from_numpy(w))
        outputs = self._module(x)
        if not isinstance(outputs, Tensor) or outputs.numel() != len(x):
            given = f"the shape {tuple(outputs.shape)}" if isinstance(outputs, Tensor) else type(outputs).__name__
            raise InputError(
                f"The model must give one output for each of {len(x):,} points, but gives {given}. "
                "For two logits, wrap it in a module that returns their difference."
            )
        return outputs.reshape(-1)

    def _gradient(self, outputs: Tensor, weights: Tensor) -> Floats:
        return _flat(torch.autograd.grad(outputs, self._parameters, weights, materialize_grads=True)).numpy()

    def _check(self) -> None:
        together = self._tried(self.x, "these points")
        if together.dtype != torch.float64 or not together.requires_grad:
            raise InputError(
                "The model's output must keep its parameters' dtype and gradient. Remove casts and detach."
            )
        if not together.isfinite().all():
            raise InputError("The model's outputs are not all finite at the start.")
        alone = [
            self._tried(self.x[[i]], "a single point, as batch norm without running statistics does") for i in (0, -1)
        ]
        if not torch.allclose(together[[0, -1]], torch.cat(alone), rtol=1e-9, atol=1e-9):
            raise InputError("The model's output at a point is random, or depends on the other points of the batch.")

    def _tried(self, x: Tensor, points: str) -> Tensor:
        try:
            return self._outputs(self.start, x)
        except InputError:
            raise
        except (RuntimeError, ValueError, TypeError, IndexError) as error:
            whole = "" if x.is_floating_point() else _NOT_FLOATS
            raise InputError(
                f"A float64 copy of the model fails on {points}: {str(error).rstrip('.')}.{whole}"
            ) from error


def _in_float64(module: nn.Module) -> nn.Module:
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise InputError("The model has lazy layers with no weights yet. Call it once on the points first.")
    try:
        copy = deepcopy(module).cpu().double().eval()
    except (RuntimeError, TypeError) as error:
        raise InputError(f"The model cannot be copied: {error}") from error
    for layer in copy.modules():  # torch converts only what is registered, and fixed signs often are not.
        plain = {name: value for name, value in vars(layer).items() if isinstance(value, Tensor)}
        vars(layer).update({name: t.cpu().double() if t.is_floating_point() else t.cpu() for name, t in plain.items()})
    return copy


def _what_the_copy_changes(module: nn.Module) -> Iterator[str]:
    kinds = (nn.modules.dropout._DropoutNd, nn.modules.batchnorm._NormBase, nn.RReLU)
    if modal := sorted({type(layer).__name__ for layer in module.modules() if isinstance(layer, kinds)}):
        yield f"The model is judged in evaluation mode, with {' and '.join(modal)} as at test time."
    if frozen := sum(parameter.numel() for parameter in module.parameters() if not parameter.requires_grad):
        yield f"The {frozen:,} frozen parameters are constants, and no part of w."


def _flat(tensors: Any) -> Tensor:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def _tensor(values: Any, name: str) -> Tensor:
    try:
        tensor = values.detach().cpu().clone() if isinstance(values, Tensor) else torch.tensor(np.asarray(values))
    except (TypeError, ValueError, NotImplementedError):  # A tensor on the device "meta" has no numbers.
        raise InputError(f"The {name} must be a tensor or an array of numbers.") from None
    if not (tensor.numel() and tensor.isfinite().all()):
        raise InputError(f"The {name} must be finite numbers, and there must be some.")
    return tensor.double() if tensor.is_floating_point() else tensor


def _signs(labels: Tensor) -> Tensor:
    labels = labels.reshape(-1).double()
    values = set(labels.tolist())
    if not (values <= {-1, 1} or values <= {0, 1}):
        raise InputError("The labels must be −1 and +1, or 0 and 1.")
    return 2 * (labels == 1).double() - 1
