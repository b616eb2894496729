"""The numbers of samples and of neurons that a claim's premises allow."""

from functools import lru_cache

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Scope
from bounds.arithmetic.float64 import FLOAT64
from bounds.claim import Claim
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import m, n
from bounds.symbols.quantity import unfold

MOST_ENTRIES = 2**15
"""The greatest product of the two numbers."""

_MOST_OF_EITHER = 4096


def nearest_sizes(claim: Claim, samples: int, width: int) -> tuple[int, int]:
    """The sizes nearest to these that no premise on the sizes alone rules out. Smaller ones are preferred."""
    conditions = (part for premise in claim.premises for part in sympy.And.make_args(premise.condition))
    on_sizes = tuple(c for c in conditions if is_constant(c) and set() < unfold(c).free_symbols <= {n, m})
    return _nearest(on_sizes, samples, width) if on_sizes else (samples, width)


def copies(kinds: int, total: int, evenly: bool) -> tuple[int, ...]:
    """How many of each kind make the total. Unless they share it `evenly`, all but the last kind are single."""
    if kinds == total:
        return ()
    each = total // kinds if evenly else 1
    return (*[each] * (kinds - 1), total - each * (kinds - 1))


@lru_cache(maxsize=256)
@np.errstate(all="ignore")
def _nearest(conditions: tuple[Basic, ...], samples: int, width: int) -> tuple[int, int]:
    counts = np.minimum(MOST_ENTRIES // np.arange(1, _MOST_OF_EITHER + 1), _MOST_OF_EITHER)
    pairs = np.array(
        [np.repeat(np.arange(len(counts)), counts), np.concatenate([np.arange(count) for count in counts])]
    )
    sizes = pairs + 1.0
    scope = Scope(FLOAT64, {n: sizes[0], m: sizes[1]})
    allowed = np.logical_and.reduce([scope.truth(condition).yes for condition in conditions])
    if not allowed.any():
        return samples, width
    excess = np.log(sizes[:, allowed] / [[samples], [width]])
    found = sizes[:, allowed][:, np.where(excess > 0, 1e4 * excess, -excess).sum(axis=0).argmin()]
    return int(found[0]), int(found[1])
