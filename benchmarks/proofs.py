"""Times the paper's derivations, their replay and the main job, and prints the table of docs/performance.md.

python benchmarks/proofs.py [--only ID]... [--before CHECKOUT]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from table import line, verdict

from bounds.catalog import about_descent
from verify.derivations.derive import Deriver

HERE = Path(__file__).parents[1]
DERIVING, REPLAYING, SLOWDOWN = 60, 20, 1.3


def gdverify(checkout, *arguments):
    """The wall and processor seconds of a command, with the code of that checkout."""
    wall, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "verify", *arguments], cwd=checkout, check=True, capture_output=True)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def report_time(work, seconds, target):
    line(work, f"{seconds:.1f} s of processor time", verdict(f"{target} s", seconds <= target))


@click.command()
@click.option("--only", multiple=True, help="Only these claims.")
@click.option("--before", type=click.Path(exists=True), help="Another checkout, to compare `run` with.")
def main(only, before):
    """Derive and replay with nothing cached. With --before, also time `gdverify run` there and here, by turns."""
    click.echo("| work | measured | target |\n| --- | --- | --- |")
    deriver, begin = Deriver(), time.process_time()
    results = [deriver.judge(claim) for claim in about_descent(only)]
    seconds = time.process_time() - begin
    if failed := [result.claim.id for result in results if result.proof is None]:
        raise click.ClickException(f"Not derived: {', '.join(failed)}")
    report_time(f"deriving and checking {len(results)}", seconds, DERIVING)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(len(results))]
        for file, result in zip(files, results, strict=True):
            file.write_text(json.dumps(result.proof))
        _, seconds = gdverify(HERE, "replay", *files)
        report_time("`gdverify replay` of them all", seconds, REPLAYING)
        if before:
            # The first turn also fills the cache of compiled engines.
            turns = [[gdverify(code, "run", "--out", f"{folder}/run")[0] for code in (before, HERE)] for _ in range(2)]
            then, now = map(min, zip(*turns, strict=True))
            measured = f"{now:.0f} s against {then:.0f} s in the other checkout, or {now / then:.2f}×"
            line("`gdverify run`, wall time", measured, verdict(f"{SLOWDOWN}×", now <= SLOWDOWN * then))


if __name__ == "__main__":
    main()
