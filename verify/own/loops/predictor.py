"""A float64 copy of a user's torch module, as a predictor f(w; x) with flat weights."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sympy import Basic
from torch import Tensor, nn
from torch.func import functional_call

from bounds.arithmetic import Intervals, Scope, Truth, Value, Wide
from bounds.arrays import Floats
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import over_samples
from bounds.descent.vocabulary import f, grad_norm, r, v
from bounds.errors import InputError
from bounds.symbols.operators import OverSamples
from bounds.symbols.quantity import Defined
from simulations.engines.tensors import plain_modes
from verify.checker.record import Record, Recorded, Rows
from verify.checker.setting import Setting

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
        """The samples' gradients from one backward pass.

        Each point gets weights of its own, so one backward pass keeps their gradients apart.
        """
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


# JOINED The numbers measured on a torch module along a run, with their allowance for rounding.


PER_SAMPLE = (symbols.f_gradient, symbols.f_gradient_shift, symbols.f_radial, symbols.f_along_step, symbols.f_shrunk)

# Nothing bounds the rounding inside an arbitrary module, so these are generous, not rigorous.
_ROUNDING = 1e-12
_JUMP = 5e-8  # torch's softplus and its slope jump by 2e-9 at an input of 20.

_INTERVALS = Intervals()


@dataclass(frozen=True, eq=False)
class Measured:
    """The quantities of one iterate.

    Values, each with its error. Those of `v` and `grad_norm` are divided by G.
    """

    values: Mapping[Basic, tuple[Floats | float, float]]
    log_potential: float

    def least(self, quantity: Basic) -> float:
        """What the largest size of a quantity surely reaches."""
        value, error = self.values[quantity]
        return float(np.max(np.abs(value))) - error


def measure(point: Evaluation, steepness: float) -> Measured:
    """The quantities that one backward pass gives.

    `steepness` is about the largest ‖∇f‖.
    """
    norm = float(np.linalg.norm(point.w))
    output_error = _JUMP + _ROUNDING * (float(np.abs(point.outputs).max()) + steepness * norm)
    gradient_error = 4 * steepness * output_error
    values: dict[Basic, tuple[Floats | float, float]] = {
        f: (point.outputs, output_error),
        r: (norm, _ROUNDING * norm),
        grad_norm: (float(np.linalg.norm(point.descent)), gradient_error),
        v: (point.descent @ point.w, gradient_error * norm),
    }
    return Measured(values, point.log_potential)


def probe(predictor: Predictor, point: Evaluation, after: Evaluation) -> Measured:
    """The quantities of `measure`, and those that need the gradient of each sample."""
    move, rows = after.w - point.w, []
    for x in predictor.batches():
        now, later = (predictor.sample_gradients(w, x) for w in (point.w, after.w))
        rows.append((np.linalg.norm(now, axis=1), np.linalg.norm(later - now, axis=1), now @ point.w, now @ move))
    columns = (*np.hstack(rows), predictor.at(float(symbols.theta.definition) * point.w).outputs)
    steepness = float(columns[0].max())
    plain = measure(point, steepness)
    output_error, gradient_error = plain.values[f][1], _JUMP * steepness
    errors = (gradient_error, gradient_error, output_error, output_error + gradient_error * np.linalg.norm(move))
    dear = dict(zip(PER_SAMPLE, zip(columns, (*errors, output_error), strict=True), strict=True))
    return Measured({**plain.values, **dear}, point.log_potential)


class ModuleRecord(Record):
    """The record of some steps, each as measured there and one step later."""

    def __init__(
        self, steps: Sequence[tuple[int, Measured, Measured]], labels: Floats, setting: Setting, has_steps: bool = True
    ) -> None:
        numbers, here, after = zip(*steps, strict=True)
        self.steps, self.has_steps, self._is_descent = np.array(numbers), has_steps, not setting.dynamics.other_update
        self._scopes = {False: _Samples(here, labels, setting), True: _Samples(after, labels, setting)}

    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        scope = self._scopes[ahead]
        meaning = quantity.definition if isinstance(quantity, Defined) else quantity
        if quantity not in scope.measured and not isinstance(meaning, OverSamples):
            return None
        value = rows.of(scope.value(quantity))
        assert isinstance(value, Wide)
        return value

    def increment(self, quantity: Basic, at: Recorded) -> Wide | None:
        increment: Wide | None = None
        if quantity == v:  # Its definition would ask for the gradient of each sample.
            increment = self.enclose(v, at.rows, ahead=True) - at.value(v)
        elif quantity in (r, r**2) and self._is_descent:
            increment = at.norm_increment(squared=quantity != r)
        return increment


class _Samples(Scope):
    """A scope over measured steps, which can take means and extremes over the samples."""

    def __init__(self, steps: Sequence[Measured], labels: Floats, setting: Setting) -> None:
        self.measured: dict[Basic, Wide] = {symbols.y: _INTERVALS.array(labels[None])}
        with _INTERVALS.active():
            for quantity in set.intersection(*(set(step.values) for step in steps)):
                values, errors = (np.vstack(part) for part in zip(*(s.values[quantity] for s in steps), strict=True))
                floor = 0 if quantity in (r, grad_norm, symbols.f_gradient, symbols.f_gradient_shift) else -np.inf
                self.measured[quantity] = Wide.around(np.maximum(values - errors, floor), values + errors)
            logs, errors = np.vstack([s.log_potential for s in steps]), np.vstack([s.values[f][1] for s in steps])
            potential = _INTERVALS.apply("exp", Wide.around(logs - errors, logs + errors))
            self.measured |= {quantity: potential * self.measured[quantity] for quantity in (v, grad_norm)}
        super().__init__(_INTERVALS, {**setting.values, **self.measured})

    def leaf(self, expr: Basic) -> Value | Truth:
        return over_samples(self, expr) if isinstance(expr, OverSamples) else super().leaf(expr)
