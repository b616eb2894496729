"""Counts the paper's claims about descent that need no written derivation, for docs/derivations.md.

python benchmarks/automatic.py [--only ID]...
"""

import statistics
import time

import click
from table import line, verdict

from bounds.catalog import about_descent
from bounds.claim import Claim
from verify.derivations.derive import Deriver


def unwritten(claim):
    """The claim without its derivation, but with the claims that this cites in `uses`."""
    return Claim(f"unwritten-{claim.id}", given=claim.given, then=claim.conclusions, uses=claim.uses)


@click.command()
@click.option("--only", multiple=True, help="Only these claims.")
def main(only):
    """Give each claim only its `uses`. The time to derive those, as they are written, is not counted."""
    claims, deriver = about_descent(only), Deriver()
    for claim in claims:
        deriver.judge(claim)
    click.echo("| claim | outcome | processor time |\n| --- | --- | --- |")
    seconds = {True: [], False: []}
    for claim in claims:
        begin = time.process_time()
        is_proved = deriver.judge(unwritten(claim)).proof is not None
        seconds[is_proved].append(time.process_time() - begin)
        line(claim.id, "proved" if is_proved else "not found", f"{seconds[is_proved][-1]:.2f} s")
    count = len(seconds[True])
    line("all", f"{count} of {len(claims)} proved", verdict("half", 2 * count >= len(claims)))
    for is_proved, times in seconds.items():
        if times:
            spent = f"{sum(times):.1f} s in all, median {statistics.median(times):.2f} s"
            line("proved" if is_proved else "not found", str(len(times)), spent)


if __name__ == "__main__":
    main()
