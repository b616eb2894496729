"""Times whole commands, from start-up to the written report, and prints the table of docs/performance.md.

python benchmarks/commands.py [WORKLOAD]... [--before CHECKOUT] [--images FILE] [--repeats N] [--fraction F]
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import click
import contenders
import numpy as np
from table import line, verdict

from bounds.catalog import CLAIMS
from bounds.claim import Kind
from bounds.errors import InputError
from simulations.data.load import load
from simulations.problem import problem
from simulations.training import cifar

HERE = Path(__file__).parents[1]
SWEEP = "sweep --data separable --eta 1,10,100,1000 --width 8 --seed 0-15"
CHECK = "check --data digits-3v8 --width 20 --eta 1e4"
MOST_SLOWDOWN = 1.1
IMAGES, FIRST_TARGET, AGAIN_TARGET, IMAGES_MEMORY, LEAST_PROBES = 6000, 1.6, 1.4, 1500, 20
SAMPLES, WIDE_MEMORY = 20_000, 2000
FALSE_CLAIM = "from verify import Claim\nfrom verify.vocabulary import G, L\n\nfalse = Claim('false', then=L <= G)\n"


class Outcome(NamedTuple):
    """What a command took, and the verdict and the points of each claim."""

    seconds: float
    megabytes: float
    claims: dict
    folder: Path


@dataclass(frozen=True)
class Bench:
    """The options of one run of this script, and the `folder` that it works in."""

    folder: Path
    before: Path | None
    images: Path | None
    repeats: int
    fraction: float

    def share(self, count):
        return max(2, round(self.fraction * count))

    def run(self, command, *more, checkout=HERE, cache=None):
        """Run a command with the code of a checkout. Each has a new folder, or a sweep would only resume."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        words = [sys.executable, "-m", "verify", *command.split(), *map(str, more), "--out", out]
        environment = os.environ | ({"GDVERIFY_CACHE": str(cache)} if cache else {})
        meter = subprocess.run(
            [sys.executable, HERE / "benchmarks/meter.py", *words],
            cwd=checkout,
            env=environment,
            capture_output=True,
            text=True,
        )
        if not (out / "claims.csv").exists():
            raise click.ClickException(f"gdverify {command} ended with status {meter.returncode}.\n{meter.stderr}")
        with (out / "claims.csv").open(encoding="utf-8-sig") as table:
            claims = {row["claim"]: (row["verdict"], int(row["points"])) for row in csv.DictReader(table)}
        return Outcome(*map(float, meter.stdout.split()), claims, out)

    def image_file(self):
        """Training images as a file for `check`."""
        train, count = cifar.load(self.images).train, self.share(IMAGES)
        pixels, classes = train.pixels[:count], train.classes[:count]
        np.savez(path := self.folder / "images.npz", x=pixels.reshape(len(pixels), -1), y=classes)
        return path


def against_before(bench, command, steps):
    command = f"{command} --steps {bench.share(steps)}"
    checkouts = [HERE, *filter(None, [bench.before])]
    turns = [[bench.run(command, checkout=checkout) for checkout in checkouts] for _ in range(bench.repeats)]
    now, *earlier = (min(outcomes, key=lambda outcome: outcome.seconds) for outcomes in zip(*turns, strict=True))
    if not earlier:
        return line(f"`{command}`", f"{now.seconds:.1f} s", "give --before")
    (then,) = earlier
    ratio = now.seconds / then.seconds
    measured = f"{now.seconds:.1f} s against {then.seconds:.1f} s, or {ratio:.2f}× as long"
    line(f"`{command}`", measured, verdict(f"{MOST_SLOWDOWN}×", ratio <= MOST_SLOWDOWN))
    worse = [
        claim
        for claim, (said, points) in then.claims.items()
        if now.claims[claim][0] != said or now.claims[claim][1] < points
    ]
    return line(
        "its claims with another verdict or fewer points", ", ".join(worse) or "none", verdict("none", not worse)
    )


def paper_size(bench):
    file, steps = bench.image_file(), bench.share(1000)
    with np.load(file) as images:
        posed = problem(load(images["x"], images["y"]), width=40, eta=1)
    rivals = [contenders.products([posed], None, "cpu", transposed) for transposed in (False, True)]

    def bare():
        return min(_seconds(rival, bench.share(100)) for rival in rivals) * steps / bench.share(100)

    command, cache = f"check --centre --width 40 --eta 1e4 --steps {steps}", bench.folder / "cache"
    # A first use of the product also compiles its engine, which is not what is measured here.
    bench.run("check --data xor --eta 1 --steps 1 --engine numba", cache=cache)
    for title, target in ((f"`{command}` on {posed.data.n:,} images", FIRST_TARGET), ("again", AGAIN_TARGET)):
        earlier, outcome = bare(), bench.run(command, "--data", file, cache=cache)
        ratio = outcome.seconds / (products := (earlier + bare()) / 2)
        measured = f"{outcome.seconds:.1f} s, or {ratio:.2f}× the bare products' {products:.1f} s"
        line(title, measured, verdict(f"{target}×", ratio <= target))
        _report_memory(outcome, IMAGES_MEMORY)
    held = (points for claim, (said, points) in outcome.claims.items() if said == "held" and _is_probed(claim))
    least = min(held, default=0)
    line("the fewest points of a pointwise claim that held", str(least), verdict(LEAST_PROBES, least >= LEAST_PROBES))


def wide(bench):
    random, n = np.random.default_rng(0), bench.share(SAMPLES)
    x, y = random.normal(size=(n, 30)), np.resize([1, -1], n)
    x[:, 0] = y * (0.3 + abs(x[:, 0]))
    np.savez(file := bench.folder / "wide.npz", x=x, y=y)
    command = f"check --width 1000 --eta 10 --steps {bench.share(100)}"
    outcome = bench.run(command, "--data", file)
    line(f"`{command}` with n = {n:,} and d = 30", f"{outcome.seconds:.1f} s", "")
    _report_memory(outcome, WIDE_MEMORY)


def false_claim(bench):
    (claims := bench.folder / "false.py").write_text(FALSE_CLAIM)
    command = f"check --centre --width 40 --eta 1e4 --steps {bench.share(20)}"
    outcome = bench.run(command, "--data", bench.image_file(), "--claims", claims)
    ((said, _),), size = outcome.claims.values(), sum(f.stat().st_size for f in outcome.folder.glob("*/*.json"))
    measured = f"{said} in {outcome.seconds:.1f} s, with a certificate of {size / 1000:.0f} kB"
    line(f"`{command}` of L ≤ G on {bench.share(IMAGES):,} images", measured, verdict("refuted", said == "refuted"))


def _is_probed(claim):
    return CLAIMS[claim].kind is Kind.POINTWISE


def _seconds(run, steps):
    begin = time.perf_counter()
    run(steps)
    return time.perf_counter() - begin


def _report_memory(outcome, target):
    line("its peak memory", f"{outcome.megabytes:,.0f} MB", verdict(f"{target:,} MB", outcome.megabytes <= target))


WORKLOADS = {
    "sweep": lambda bench: against_before(bench, SWEEP, 2000),
    "check": lambda bench: against_before(bench, CHECK, 1000),
    "paper-size": paper_size,
    "wide": wide,
    "false-claim": false_claim,
}
_EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command(help=__doc__.splitlines()[0])
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--before", type=_EXISTING, help="Another checkout, with which to compare `sweep` and `check`.")
@click.option(
    "--images", type=_EXISTING, help="CIFAR-10, in any form that the experiments read. Else it is downloaded."
)
@click.option(
    "--repeats", type=click.IntRange(1), default=3, show_default=True, help="Turns of those two; best counts."
)
@click.option("--fraction", type=click.FloatRange(0.001, 1), default=1.0, help="Shrink steps and data to this share.")
def main(names, **options):
    line("command", "measured", "target")
    line(*["---"] * 3)
    with tempfile.TemporaryDirectory() as folder:
        for name in names or WORKLOADS:
            try:
                WORKLOADS[name](Bench(Path(folder), **options))
            except InputError as error:
                raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
