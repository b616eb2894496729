"""Times the engines against their rivals, and prints the tables of docs/performance.md.

python benchmarks/speed.py [WORKLOAD]... [--repeats N] [--fraction F] [--device cuda]
"""

import platform
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import click
import contenders
import joblib
import numpy as np
import torch
from table import line, verdict

from bounds.errors import InputError
from bounds.text import counted
from simulations.data.dataset import Dataset
from simulations.engines import check_device
from simulations.problem import problem

ETA = 10
COMPARED_STEPS = 3
GET_JAX = {
    "cpu": "Install it with: pip install -e '.[benchmark]'",
    "cuda": "Install it for torch's version of CUDA, as in: pip install 'jax[cuda13]'",
}
RIVALS = {
    "JAX": contenders.jax_scan,
    "torch.compile": contenders.torch_compile,
    "autograd": contenders.autograd,
    "bare autograd": contenders.bare_autograd,
    "bare products": contenders.products,
    "bare products, transposed": partial(contenders.products, transposed=True),
}


class Workload(NamedTuple):
    """A size of problem, with the contenders that are timed on it and the engine's targets."""

    runs: int
    n: int
    d: int
    m: int
    steps: dict  # for each contender. The slow ones take fewer, as each of their steps costs the same.
    targets: tuple  # (rivals, how many times as fast as the best of them the engine should be)
    is_plain: bool = True

    def __str__(self):
        kind = counted(self.runs, "run") if self.is_plain else "other dynamics"
        return f"{kind}: n = {self.n:,}, d = {self.d:,}, m = {self.m}"

    def problems(self):
        """Points in the unit ball, separable along w* = e₁, and a random start for each run."""
        random = np.random.default_rng(0)
        x, y = random.normal(size=(self.n, self.d)), np.resize([1.0, -1.0], self.n)
        x[:, 0] = y * (1 + abs(x[:, 0]))
        data = Dataset("benchmark", x / (1.001 * np.linalg.norm(x, axis=1).max()), y)
        dynamics = {"eta": ETA} if self.is_plain else contenders.OTHER_DYNAMICS
        starts = random.normal(size=(self.runs, self.m, self.d))
        return [problem(data, width=self.m, start=start, **dynamics) for start in starts], np.eye(1, self.d)[0]


WORKLOADS = {
    "single": Workload(
        *(1, 4, 2, 20),
        {"engine": 10**6, "JAX": 10**6, "autograd": 5000},
        ((("JAX",), 3), (("autograd",), 300)),
    ),
    "sweep": Workload(
        *(1024, 16, 4, 8),
        {"engine": 2000, "JAX": 2000, "torch.compile": 2000},
        ((("JAX", "torch.compile"), 3),),
    ),
    "large": Workload(
        *(1, 6000, 3072, 40),
        {"engine": 40, "bare products": 40, "bare products, transposed": 40},
        ((("bare products", "bare products, transposed"), 1 / 1.25),),
    ),
    "wide": Workload(1, 200, 3072, 40, {"engine": 10**4, "autograd": 400}, ((("autograd",), 8),)),
    **{
        f"other-{size}": Workload(1, *shape, {"engine": T, "bare autograd": T}, ((("bare autograd",), 1),), False)
        for size, shape, T in (
            ("small", (4, 2, 20), 5000),
            ("medium", (357, 64, 20), 2000),
            ("large", (6000, 3072, 40), 20),
        )
    },
}
CHECK_STEPS, CHECK_TARGET, MEMORY_TARGET, GROWTH_TARGET = 10**7, 100, 1000, 1.1


def timed(run, steps):
    begin = time.perf_counter()
    rows = run(steps)
    return time.perf_counter() - begin, rows


def measure(workload, steps, repeats, device="cpu", **ours):
    """Each contender's best seconds a step, and the seconds by which its first run was slower.

    `ours` are further contenders, by name.
    """
    problems, direction = workload.problems()
    makers = {"engine": contenders.engine, **ours, **RIVALS}
    runs = {name: makers[name](problems, direction, device) for name in steps}
    firsts, reference = {}, None
    for name, run in runs.items():
        firsts[name], rows = timed(run, steps[name])
        if rows is not None:
            opening = np.array([each[:, :COMPARED_STEPS] for each in rows])
            reference = opening if reference is None else reference
            np.testing.assert_allclose(opening, reference, rtol=1e-7, atol=1e-10, err_msg=f"{name} computes otherwise")
    # Taking turns spreads any change in the machine's load over all the contenders.
    rounds = [{name: timed(run, steps[name])[0] for name, run in runs.items()} for _ in range(repeats)]
    best = {name: min(seconds[name] for seconds in rounds) for name in runs}
    return {name: best[name] / steps[name] for name in runs}, {name: max(0, firsts[name] - best[name]) for name in runs}


def check(steps):
    """The seconds and the peak megabytes of a whole `gdverify check` on the first workload."""
    workload = WORKLOADS["single"]
    data = workload.problems()[0][0].data
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "data.csv")
        np.savetxt(table, np.column_stack([data.x, data.y]), "%.17g", ",", header="x1,x2,y", comments="")
        options = f"--label y --activation leaky-softplus --width {workload.m} --eta {ETA} --steps {steps}".split()
        command = [sys.executable, "-m", "verify", "check", "--data", table, *options, "--out", Path(folder, "report")]
        # On Linux a child's peak starts at its parent's size, so a small process in between does the measuring.
        meter = subprocess.run(
            [sys.executable, Path(__file__).with_name("meter.py"), *command], capture_output=True, text=True
        )
    if meter.returncode:
        raise click.ClickException(f"gdverify check ended with status {meter.returncode}.\n{meter.stderr}")
    return tuple(map(float, meter.stdout.split()))


def machine(device):
    """The hardware and the versions, to be quoted with the figures."""
    hardware = platform.machine() if device == "cpu" else f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}"
    packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "torch", "jax") if find_spec(name))
    return f"{hardware}, {joblib.cpu_count()} core(s), Python {platform.python_version()}, {packages}"


def duration(seconds):
    unit, size = ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def compare(title, ours, rival, theirs, target):
    figures = (duration(ours), f"{rival}: {duration(theirs)}", f"{float(f'{theirs / ours:.3g}'):,g}×")
    line(title, *figures, verdict(f"{target:g}×", theirs / ours >= target))


def report_check(steps, repeats):
    single = WORKLOADS["single"]
    loop = measure(single, {"autograd": single.steps["autograd"]}, repeats)[0]["autograd"]
    check(steps // 10)  # Fills the caches.
    (_, short_peak), (seconds, peak) = check(steps // 10), check(steps)
    compare(f"`gdverify check`, T = {steps:,}, {seconds:.1f} s in all", seconds / steps, "autograd", loop, CHECK_TARGET)
    met = peak < MEMORY_TARGET and peak <= GROWTH_TARGET * short_peak
    figures = (f"{peak:.0f} MB", f"T = {steps // 10:,}: {short_peak:.0f} MB", f"{peak / short_peak - 1:+.1%}")
    line("its peak memory", *figures, verdict(f"{MEMORY_TARGET:,} MB, {GROWTH_TARGET - 1:+.0%}", met))


@click.command(help=__doc__.splitlines()[0])
@click.argument("names", nargs=-1, type=click.Choice([*WORKLOADS, "check"]))
@click.option("--repeats", type=click.IntRange(1), default=5, show_default=True, help="Timed runs; the best counts.")
@click.option("--fraction", type=click.FloatRange(0.001, 1), default=1.0, help="Shorten every run to this share.")
@click.option("--device", default="cpu", show_default=True, help="Where all the contenders run. check uses the CPU.")
def main(names, repeats, fraction, device):
    names = names or (*WORKLOADS, "check")
    try:
        check_device(device)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    if any("JAX" in WORKLOADS[name].steps for name in WORKLOADS.keys() & names) and not contenders.jax_device(device):
        raise click.UsageError(f"These workloads need JAX. {GET_JAX[device]}")
    click.echo(f"{machine(device)}\n")
    line("workload", "a step", "rival", "speed", "target")
    line(*["---"] * 5)
    startups = []
    for name in names:
        if name == "check":
            report_check(round(fraction * CHECK_STEPS), repeats)
            continue
        workload = WORKLOADS[name]
        steps = {who: max(COMPARED_STEPS, round(fraction * count)) for who, count in workload.steps.items()}
        seconds, startup = measure(workload, steps, repeats, device)
        for rivals, target in workload.targets:
            best = min(rivals, key=seconds.get)
            compare(f"{workload}, T = {steps['engine']:,}", seconds["engine"], best, seconds[best], target)
        startups.append(f"{name}: " + "; ".join(f"{who} {extra:.1f} s" for who, extra in startup.items()))
    if startups:
        click.echo("\nStart-up and compilation, left out above:\n\n" + "\n".join(f"- {each}" for each in startups))


if __name__ == "__main__":
    main()
