"""Whether the check of a problem fits in memory, so that one which does not is refused before the work."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from bounds.claim import Claim
from bounds.errors import InputError
from bounds.symbols.quantity import is_own_observable, parts
from simulations.problem import Problem
from verify.checker.needs import Use

# Bytes at the peak, measured and rounded up. Samples are taken in blocks, so a `_PAIR` is the engine's alone.
_PROGRAM, _DATUM, _WEIGHT, _SAMPLE, _PAIR, _PAIR_IN_FULL = 400e6, 24, 200, 500, 32, 250
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def needed_bytes(problem: Problem, uses: Iterable[Use]) -> dict[str, float]:
    """About how much memory a process takes to check a problem, by what would have to shrink to save it."""
    (n, d), m = problem.data.x.shape, problem.network.width
    mentioned = (part for use in uses for part in (use.parts if isinstance(use, Claim) else parts(use)))
    in_full = [part.name for part in mentioned if is_own_observable(part)]
    pairs = f"samples or neurons, since {in_full[0]} is given them all at once" if in_full else "samples or neurons"
    return {
        "samples or features": _PROGRAM + _DATUM * n * d + _SAMPLE * n,
        "neurons or features": _WEIGHT * m * d,
        pairs: (_PAIR_IN_FULL if in_full else _PAIR) * n * m,
    }


def usable_bytes() -> float:
    """The machine's memory, or the limit on this container or process if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    with suppress(AttributeError):  # Only some systems tell.
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return float(min(limit for limit in limits if limit > 0))


def require_room(problem: Problem, uses: Iterable[Use]) -> None:
    """Raise InputError if the problem cannot be checked in the memory that there is."""
    needed, usable = needed_bytes(problem, uses), usable_bytes()
    if (total := sum(needed.values())) > usable:
        raise InputError(
            f"This problem needs about {total / 1e9:.1f} GB of memory, and there is {usable / 1e9:.1f} GB. "
            f"Use fewer {max(needed, key=needed.__getitem__)}."
        )
