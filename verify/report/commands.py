"""The commands that a page prints under a claim. Each can be run as it stands, and leaves the report alone."""

import hashlib
import shlex

from bounds.claim import Claim
from bounds.descent.vocabulary import QUANTITIES
from bounds.symbols.quantity import Observable


def judge_again(reproduce: str, claim: Claim) -> str:
    """The command that judges this claim alone, and writes a folder that no other command would choose."""
    line = f"{reproduce} --only {shlex.quote(claim.id)}"
    return f"{line} --out reports/only-{hashlib.sha256(line.encode(errors='replace')).hexdigest()[:8]}"


def is_in_python(claim: Claim) -> bool:
    """Whether it has an observable of a user's, which a certificate cannot hold."""
    return any(isinstance(part, Observable) and part not in QUANTITIES.values() for part in claim.parts)
