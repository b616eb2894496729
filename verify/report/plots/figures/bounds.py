"""The bounds that a page's claims put on the risk, each with the pen that it has in every plot."""

from collections.abc import Iterable

import numpy as np

from bounds.descent.vocabulary import L
from bounds.source.risk_bounds import RiskBound, risk_bounds
from verify.report.plots.plot import PENS, Series
from verify.results.result import Result
from verify.results.run_summary import Curve, RunSummary

_FIRST_PEN = 3  # Those before it are for the risk, its mean and a fit.


class Bounds:
    """The bounds of some results' claims. Claims that state the same formula share its pen."""

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self._by_name = {bound.name: bound for result in results for bound in risk_bounds(result.claim)}
        formulas = dict.fromkeys(bound.formula for bound in self._by_name.values())
        self._places = {formula: place for place, formula in enumerate(formulas)}

    def pen(self, bound: RiskBound) -> int:
        return _FIRST_PEN + self._places.get(bound.formula, 0) % (PENS - _FIRST_PEN)

    def on(self, run: RunSummary) -> dict[RiskBound, Series]:
        """The bounds that a run has. Of those that coincide on it, only the first claim's is kept."""
        found: dict[RiskBound, Series] = {}
        for name, bound in self._by_name.items():
            curve = run.bounds.get(name)
            if curve and not any(_coincide(curve, series.curve) for series in found.values()):
                label = f"{'upper' if bound.is_upper else 'lower'} bound{'' if bound.risk == L else ' on the mean'}"
                found[bound] = Series(label, curve, self.pen(bound), claim_id=bound.claim_id)
        return found


def _coincide(one: Curve, other: Curve) -> bool:
    return np.array_equal(one.steps, other.steps) and np.allclose(one.high, other.high, 0, 1e-6, equal_nan=True)
