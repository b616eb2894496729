"""The commands that a page prints under a claim. Each can be run as it stands, and leaves the report alone.

One that judges is run in the project's folder. One that replays is run in the report's, wherever that has gone.
"""

import hashlib
import shlex

from bounds.catalog import needs_its_file
from bounds.claim import Claim
from verify.certificates import python_in
from verify.results.result import Judgement


def replay_needs_claims(result: Judgement) -> bool:
    """Whether a result's certificates replay only beside the file that declares its claim, or one that it cites."""
    return needs_its_file(result.claim) or bool(result.proof and python_in(result.proof))


def judge_again(reproduce: str, claim: Claim) -> str:
    """The command that judges this claim alone, and writes a folder that no other command would choose."""
    line = f"{reproduce} --only {shlex.quote(claim.id)}"
    return f"{line} --out reports/only-{hashlib.sha256(line.encode(errors='replace')).hexdigest()[:8]}"
