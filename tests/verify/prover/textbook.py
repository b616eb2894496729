"""Textbook inequalities with known answers. Run this file to measure the share that the prover decides."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from verify import prove


class Entry(NamedTuple):
    section: str
    truth: str
    statement: str
    premises: list[str]


def entries():
    section = ""
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            truth, statement, *rest = (cell.strip() for cell in line.split("|"))
            yield Entry(section, truth, statement, [part.strip() for cell in rest for part in cell.split(";")])


def answer(result):
    """In the words of the list, or None if the prover gave up."""
    if "is undefined" in result.detail and result.verdict == "unresolved":
        return "undefined"
    return {"proved": "true", "refuted": "false", "untested": "empty"}.get(result.verdict)


def main(timeout=30, section=None):
    counts = Counter()
    for entry in (entry for entry in entries() if section in (None, entry.section)):
        start = time.process_time()
        found = answer(prove(entry.statement, entry.premises, float(timeout)))
        outcome = "decided" if found == entry.truth else "undecided" if found is None else "WRONG"
        counts[entry.section, outcome] += 1
        print(f"{outcome:<9} {time.process_time() - start:5.1f} s  {entry.statement}  {entry.premises}", flush=True)
    print(*(f"{name}: {count} {outcome}" for (name, outcome), count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
