"""The commands that a page prints under a claim. Each can be run as it stands, and leaves the report alone."""

import hashlib
import shlex

from bounds.claim import Claim


def judge_again(reproduce: str, claim: Claim) -> str:
    """The command that judges this claim alone, and writes a folder that no other command would choose."""
    line = f"{reproduce} --only {shlex.quote(claim.id)}"
    return f"{line} --out reports/only-{hashlib.sha256(line.encode(errors='replace')).hexdigest()[:8]}"
