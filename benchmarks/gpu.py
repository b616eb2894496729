"""Tests and times descent on a GPU, and prints the table of docs/performance.md.

python benchmarks/gpu.py [PART]... [--device cpu]

The exit status is 1 if a test fails or a verdict differs from the CPU's. A missed target is only printed.
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import contenders
import numpy as np
from speed import GET_JAX, Workload, machine, measure
from table import line, verdict

from bounds.errors import InputError
from simulations.engines import check_device
from simulations.engines.batch import Shape, Stepper, quickest
from simulations.engines.stream import STAYED_ON_THE_CPU, chunk_length
from verify.cli import execute

ROOT = Path(__file__).parents[1]
PRODUCTS, PRODUCTS_TARGET = ("bare products", "bare products, transposed"), 1.3
REPEATS = 3
IMAGES = 500  # Enough that the experiment, whose engine cannot be named, does not stay on the CPU.


class Size(NamedTuple):
    """How much is done on a device."""

    tests: tuple  # pytest's arguments
    commands: tuple  # Their runs are not chaotic, so that rounding does not decide which premises they meet.
    shapes: dict  # (runs, n, d, m): whether the bare products set a target
    longest: int  # The most steps that are timed at once.


FULL = Size(
    ("tests", "-m", "gpu"),
    (
        "check --data digits-3v8 --width 20 --eta 10 --steps 1000",
        "check --data two-point --width 2 --eta 30 --start zero --steps 200000",  # It is long enough to be compiled.
        "check --data digits-3v8 --width 8 --loss exponential --stepsize 1/sqrt(t+1) --steps 50 --claims {claims}",
        "sweep --data digits-0v1 --width 8 --eta 1,10 --seed 0,1 --steps 300 --workers 1",
        "experiment fig-2-cifar --data {images} --steps 20",
    ),
    shapes={
        (1, 4, 2, 20): False,
        (1024, 16, 4, 8): False,
        (64, 357, 64, 20): False,
        (1, 6000, 3072, 40): True,
        (9, 6000, 3072, 40): True,
    },
    longest=2000,
)
SMALL = Size(
    ("tests", "-k", "plain-cpu"),  # Every file is collected, as on a GPU.
    (
        "check --data two-point --width 2 --eta 30 --start zero --steps 50",
        "check --data xor --width 2 --loss exponential --stepsize 1/sqrt(t+1) --steps 20 --claims {claims}",
        "sweep --data xor --width 2 --eta 1,10 --steps 20 --workers 1 --only sec-2/two-layer",
        "experiment fig-4 --steps 20",
    ),
    shapes={(2, 19, 3, 3): True},
    longest=20,
)
# The paper's claims are about plain descent, so other dynamics get one that is true and one that is false.
CLAIMS = """
import verify
from verify.vocabulary import L, change

falls = verify.Claim("falls", then=change(L) <= 0)
halves = verify.Claim("halves", then=change(L) <= -L / 2)
"""


def tests(size, device):
    """Whether the tests pass. pytest counts it as a failure if none is selected."""
    return subprocess.run([sys.executable, "-m", "pytest", "-q", *size.tests], cwd=ROOT).returncode == 0


def verdicts(size, device):
    """Whether each command, with the torch engine on the device, finds what it finds by default on the CPU."""
    line("command", "verdicts and outcomes", "seconds", "on the CPU", "comparison")
    line(*["---"] * 5)
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        files = {"images": Path(folder, "images.npz"), "claims": Path(folder, "claims.py")}
        files["claims"].write_text(CLAIMS, encoding="utf-8")
        save_images(files["images"])
        for index, command in enumerate(size.commands):
            words = [word.format(**files) for word in command.split()]
            there = ["--device", device, *([] if words[0] == "experiment" else ["--engine", "torch"])]
            reference = Outcome.of(words, Path(folder, f"{index}-reference"))
            ours = Outcome.of([*words, *there], Path(folder, f"{index}-device"))
            faults.append(fault := ours.fault(reference))
            counts = ", ".join(f"{count} {name}" for name, count in Counter(ours.found.values()).most_common())
            shown = command.format(**{name: path.name for name, path in files.items()})
            line(f"`{shown}`", counts, f"{ours.seconds:.1f}", f"{reference.seconds:.1f}", fault or "the same")
    return not any(faults)


def save_images(path):
    """Noise in place of CIFAR-10, which would have to be downloaded."""
    pixels, labels = np.random.default_rng(0).integers(0, 256, (IMAGES, 32, 32, 3), np.uint8), np.arange(IMAGES) % 2
    np.savez(path, x_train=pixels, y_train=labels, x_test=pixels[:100], y_test=labels[:100])


class Outcome(NamedTuple):
    """What a command found: each claim's verdict, each observation's outcome, and the notes on its runs."""

    status: int
    found: dict
    notes: set
    seconds: float

    @classmethod
    def of(cls, words, out):
        begin = time.perf_counter()
        with redirect_stdout(io.StringIO()):
            status = execute([*words, "--out", str(out)])
        seconds = time.perf_counter() - begin
        if not (out / "run.json").exists():
            return cls(status, {}, set(), seconds)
        found = _column(out / "claims.csv", "claim", "verdict")
        if words[0] == "experiment":
            found |= _column(out / "observations.csv", "observation", "outcome")
        runs = json.loads((out / "run.json").read_text(encoding="utf-8"))["runs"]
        return cls(status, found, {note for run in runs for note in run["notes"]}, seconds)

    def fault(self, reference):
        """Why this does not confirm the reference, if it does not."""
        if self.status != reference.status:
            return f"**status {self.status}, not {reference.status}**"
        if changed := sorted({name for name, _ in self.found.items() ^ reference.found.items()}):
            return f"**other findings** on {', '.join(changed)}"
        if STAYED_ON_THE_CPU in self.notes:
            return "**nothing compared**: descent stayed on the CPU"
        # A run that fails its audit has a note, though a claim about any weights at all still holds on it.
        if notes := self.notes ^ reference.notes:
            return f"**other notes**: {min(notes)}"
        return "" if "held" in self.found.values() else "**nothing compared**: no claim held"


def _column(path, key, value):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row[value] for row in csv.DictReader(file)}


def speed(size, device):
    """Print the microseconds of a step. Ours are those of a chunk, recorded and with its iterates kept."""
    has_jax = contenders.jax_device(device) is not None
    line("runs", "n, d, m", "plain step", "compiled step", "JAX", "bare products", "targets of the compiled step")
    line(*["---"] * 7)
    startups = []
    for (runs, n, d, m), is_large in size.shapes.items():
        shape = Shape(runs, m, n, d)
        count = min(size.longest, chunk_length(shape, Stepper("torch", device, is_compiled=True), weights=True))
        short = (REPEATS + 1) * count
        assert not quickest(["torch"], device, shape, short).is_compiled
        ours = {"plain": partial(contenders.under_way, total=short), "compiled": contenders.under_way}
        steps = dict.fromkeys([*ours, *PRODUCTS, *(["JAX"] if has_jax else [])], count)
        seconds, startup = measure(Workload(runs, n, d, m, steps, ()), steps, REPEATS, device, **ours)
        line(f"{runs:,}", f"{n:,}, {d:,}, {m}", *cells(seconds, is_large))
        startups.append(f"{startup['compiled']:.0f} s")
    click.echo(f"\nMicroseconds a step, the best of {REPEATS}. Left out is compilation: {', '.join(startups)}.")
    if not has_jax:
        click.echo(f"JAX was not measured. {GET_JAX[device]}")
    return True


def cells(seconds, is_large):
    """The times of one shape, and its targets."""
    ours, jax, bare = seconds["compiled"], seconds.get("JAX"), min(seconds[name] for name in PRODUCTS)
    targets = [verdict("ahead of JAX", ours < jax) if jax else "ahead of JAX: not measured"]
    if is_large:
        targets.append(verdict(f"{PRODUCTS_TARGET}× the products ({ours / bare:.2f}×)", ours <= PRODUCTS_TARGET * bare))
    times = (f"{each * 1e6:,.0f}" if each else "not measured" for each in (seconds["plain"], ours, jax, bare))
    return *times, "; ".join(targets)


PARTS = {part.__name__: part for part in (tests, verdicts, speed)}


@click.command(help=__doc__.splitlines()[0])
@click.argument("names", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--device", default="cuda", show_default=True, help="With cpu, the same is done on a small scale.")
def main(names, device):
    try:
        check_device(device)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    click.echo(machine(device))
    failed = []
    for name in names or PARTS:
        click.echo(f"\n## {name.capitalize()}\n")
        begin = time.perf_counter()
        with warnings.catch_warnings():
            # The plain step must not pass for the compiled one.
            warnings.filterwarnings("error", "torch.compile failed")
            if not PARTS[name](SMALL if device == "cpu" else FULL, device):
                failed.append(name)
        click.echo(f"\nThis part took {time.perf_counter() - begin:.0f} s.")
    if failed:
        raise click.ClickException(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
