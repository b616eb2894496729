"""The paper's own proofs, line by line. A language model read them from the copy that `bounds.paper.contents` names.

Each module has one part of the appendices in `PROOFS`. Lines are entered as printed, and the referee finds the faults.
"""

import pkgutil
from importlib import import_module

from bounds.proof import Proof


def proofs() -> list[Proof]:
    """All of them. They are read only when they are judged, so that no other command waits for them."""
    modules = (import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return [proof for module in modules for proof in module.PROOFS]
