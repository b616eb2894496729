"""What the engines are measured against: float64, leaky softplus, and the same nine quantities at every step.

A contender takes the problems, w* and the device, and returns a function from a number of steps to rows (runs, columns,
steps). That function waits for the device.
"""

import math
import os
from contextlib import nullcontext
from functools import cache, partial

import numpy as np
import torch

from simulations.engines import choose, descend
from simulations.engines.stream import BLOCK
from simulations.engines.tensors import Graphs

LONG_RUN, ENDLESS = 10**6, 10**12


def engine(problems, direction, device):
    """Our own descent, on the engine that a long run gets, since compilation is reported apart."""
    name = choose(problems, LONG_RUN)
    if device != "cpu":
        return under_way(problems, direction, device, engine="gram" if name == "gram" else "torch", weights=False)

    def run(steps):
        chunks = descend(problems, steps - 1, direction=direction, engine=name, weights=False)
        opening = next(chunks)
        for _ in chunks:
            pass
        return [chunk.rows for chunk in opening]

    return run


def under_way(problems, direction, device, total=ENDLESS, engine="torch", weights=True):
    """The next chunk of one run of `total` steps, so that only the first call starts the engine and compiles."""

    @cache
    def stream(steps):
        how = {"engine": engine, "device": device, "weights": weights, "chunk_steps": steps}
        return descend(problems, total, direction=direction, **how)

    return lambda steps: [chunk.rows for chunk in next(stream(steps))]


def jax_device(device):
    """JAX's handle on the device, or None if JAX is not installed with support for it."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or it takes most of the GPU's memory from torch.
    try:
        import jax

        return jax.devices(device)[0]
    except (ImportError, RuntimeError):
        return None


def _arrays(problems, direction):
    """The problems as arrays: x, y and w*, then each run's start, signs and stepsize."""
    data = problems[0].data
    return (
        *(data.x, data.y, direction),
        np.stack([problem.start for problem in problems]),
        np.array([problem.network.signs for problem in problems], dtype=float),
        np.array([float(problem.stepsize) for problem in problems]),
    )


def _tensors(arrays, device):
    return [torch.tensor(array, device=device) for array in arrays]


def _closed_form_step(xp, x, y, direction, w, signs, stepsize):
    """One run's step, written to be quick: no automatic differentiation, and one exponential for φ and φ′."""
    n, m = len(y), len(signs)
    z = x @ w.T
    small = xp.exp(-abs(z))
    values = z / 2 + (xp.where(z > 0, z, 0) + xp.log1p(small)) / 8
    slopes = 1 / 2 + xp.where(z > 0, 1, small) / (1 + small) / 8
    margins = y * (values * signs).sum(1) / m
    least = margins.min()
    shift = xp.where(least > 0, least, 0)
    small, relative = xp.exp(-abs(margins)), xp.exp(least - margins)
    scaled = xp.where(least > 0, relative, small)
    tail = xp.log1p(small)
    total = xp.where(margins < 0, tail - margins, scaled * xp.where(small > 1e-18, tail / small, 1)).sum()
    shares = xp.where(margins < 0, 1, scaled) / (1 + small) / total
    descent = (slopes * (shares * y / m)[:, None] * signs).T @ x
    log_risk = xp.log(total / n) - shift
    row = _row(xp, log_risk, shares.sum(), xp.log(relative.mean()) - least, least, w, descent, signs, direction)
    return w + stepsize * xp.exp(log_risk) * descent, row


def _row(xp, log_risk, potential, exp_risk, least, w, descent, signs, direction):
    comparator = signs[:, None] * direction
    pairs = ((w, w), (descent, w), (descent, descent), (w, comparator), (descent, comparator))
    return xp.stack([log_risk, potential, exp_risk, least, *((a * b).sum() for a, b in pairs)])


def jax_scan(problems, direction, device):
    """The step through JAX's jit and scan, and vmap over several runs. It compiles again for each number of steps."""
    import jax

    jax.config.update("jax_enable_x64", True)
    x, y, direction, *each_run = jax.device_put(_arrays(problems, direction), jax_device(device))

    def one_run(steps, start, signs, stepsize):
        def step(w, _):
            return _closed_form_step(jax.numpy, x, y, direction, w, signs, stepsize)

        return jax.lax.scan(step, start, length=steps)[1]

    @jax.jit(static_argnums=0)
    def all_runs(steps, *each_run):
        if len(problems) == 1:
            return one_run(steps, *(array[0] for array in each_run))[None]
        return jax.vmap(lambda *arrays: one_run(steps, *arrays), out_axes=1)(*each_run).swapaxes(0, 1)

    return lambda steps: np.asarray(all_runs(steps, *each_run)).swapaxes(1, 2)


def torch_compile(problems, direction, device):
    """The batched step through torch.compile, in a Python loop."""
    x, y, direction, start, signs, stepsizes = _tensors(_arrays(problems, direction), device)
    step = torch.compile(torch.vmap(lambda *each_run: _closed_form_step(torch, x, y, direction, *each_run)))

    def run(steps):
        w, rows = start, start.new_empty((steps, len(start), 9))
        for t in range(steps):
            w, rows[t] = step(w, signs, stepsizes)
        return rows.permute(1, 2, 0).cpu().numpy()

    return run


def autograd(problems, direction, device):
    """The usual torch loop with autograd, for one run. It takes no care over underflow, which spares it work."""
    x, y, direction, (start,), (signs,), (stepsize,) = _tensors(_arrays(problems, direction), device)
    softplus = torch.nn.functional.softplus

    def run(steps):
        w, rows = start.clone().requires_grad_(), start.new_empty((steps, 9))
        for t in range(steps):
            z = x @ w.T
            margins = y * ((z / 2 + softplus(z) / 8) @ signs) / len(signs)
            risk = softplus(-margins).mean()
            (gradient,) = torch.autograd.grad(risk, w)
            with torch.no_grad():
                potential = torch.sigmoid(-margins).mean() / risk
                exp_risk = torch.logsumexp(-margins, 0) - math.log(len(y))
                rows[t] = _row(
                    torch, risk.log(), potential, exp_risk, margins.min(), w, gradient / -risk, signs, direction
                )
                w -= stepsize * gradient
        return rows.T[None].cpu().numpy()

    return run


OTHER_DYNAMICS = {"loss": "exp(-z)", "stepsize": "1/(L*sqrt(t+1))", "weight_decay": 0.01}


def bare_autograd(problems, direction, device):
    """The usual torch loop under `OTHER_DYNAMICS`, for one run. It records nothing, which spares it work."""
    (problem,) = problems
    arrays = (problem.data.x, problem.data.y, problem.start, np.array(problem.network.signs, dtype=float))
    x, y, start, signs = _tensors(arrays, device)

    def weights_after(steps):
        w = start.clone().requires_grad_()
        for t in range(steps):
            z = x @ w.T
            risk = torch.exp(-y * ((z / 2 + torch.nn.functional.softplus(z) / 8) @ signs) / len(signs)).mean()
            (gradient,) = torch.autograd.grad(risk, w)
            with torch.no_grad():
                w -= (gradient + 0.01 * w) / (risk * math.sqrt(t + 1))
        return w.detach().cpu().numpy()

    (chunk,) = next(descend(problems, 3, chunk_steps=4))
    np.testing.assert_allclose(weights_after(3), chunk.weights(np.array([3]))[0], rtol=1e-7, atol=1e-10)

    def run(steps):
        weights_after(steps)

    return run


def products(problems, direction, device, transposed=False):
    """Nothing but the two matrix products of each step, into arrays that already exist: ten to a graph on a GPU.

    `transposed` has a column for each neuron. Which way round is quicker depends on the BLAS.
    """
    xp, convert = (np, np.asarray) if device == "cpu" else (torch, partial(torch.tensor, device=device))
    w = np.concatenate([problem.start for problem in problems])
    x, w = convert(problems[0].data.x), convert(w.T.copy() if transposed else w)
    inputs, gradient = x @ w if transposed else w @ x.T, xp.empty_like(w)
    forward, backward = ((x, w), (x.T, inputs)) if transposed else ((w, x.T), (inputs, x))

    def take(count):
        for _ in range(count):
            xp.matmul(*forward, out=inputs)
            xp.matmul(*backward, out=gradient)

    graphs = None if device == "cpu" else Graphs(take, {BLOCK, 1}, ())

    def run(steps):
        with graphs.aside() if graphs else nullcontext():
            for count in [BLOCK] * (steps // BLOCK) + [1] * (steps % BLOCK):
                (graphs.replay if graphs else take)(count)

    return run
