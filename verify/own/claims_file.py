"""A user's Python file of claims."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bounds.catalog import CLAIMS, PAPER
from bounds.claim import Claim, by_id, formulas
from bounds.errors import InputError
from bounds.source import Paper

_CHAINED = "Python's `and`, `or` and a <= b <= c cannot join formulas. Write a list, &, | or chain(a, b, c)."


def read_claims(path: Path) -> list[Claim]:
    """Run the file, and return the claims that it binds to a name: in a paper, alone, or in a list or tuple."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. --claims names a Python file that declares claims.")
    try:
        with _neighbours_importable(path.resolve().parent):
            namespace = runpy.run_path(str(path), run_name="__claims__")
    except (Exception, SystemExit) as error:  # The file's own exit status would read as a verdict.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        raise InputError(f"{path}{f', line {lines[-1]}' if lines else ''}: {_cause(error)}") from None
    values = [item for value in namespace.values() for item in (value if isinstance(value, list | tuple) else [value])]
    papers = list(dict.fromkeys(value for value in values if isinstance(value, Paper) and value is not PAPER))
    if papers[1:]:
        raise InputError(f"{path} binds two papers, {papers[0].title!r} and {papers[1].title!r}. Give each a file.")
    entered = [claim for paper in papers for claim in paper]
    # A paper holds copies, so the claims that it was made of need not be judged again.
    statements = {(claim.id, formulas(claim)) for claim in entered}
    bound = (value for value in values if isinstance(value, Claim) and value is not CLAIMS.get(value.id))
    loose = [claim for claim in bound if (claim.id, formulas(claim)) not in statements]
    if not (own := by_id([*entered, *loose])):
        raise InputError(f"{path} declares no claim. Give each a name, as in my_lemma = verify.Claim(...).")
    if taken := [claim.id for claim in loose if CLAIMS.get(claim.id, claim) != claim]:
        raise InputError(f"{path} declares {taken[0]}, which is the id of one of the paper's claims. Rename it.")
    return list(own.values())


def _cause(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return 'it exits. Put what it does besides declaring claims under if __name__ == "__main__":'
    if isinstance(error, TypeError) and "truth value of Relational" in str(error):
        return _CHAINED
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


@contextmanager
def _neighbours_importable(folder: Path) -> Iterator[None]:
    """Let the file import its neighbours, as a script can.

    None of them can take the place of one of our packages, here or in a worker.
    """
    import simulations  # noqa: F401  # Loaded first, so that a neighbour of that name cannot stand in for it.

    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
