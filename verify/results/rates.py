"""A fitted rate in words, for the terminal and the page alike."""

from verify.results.run_summary import Fit

_FITTED = {"risk": "exponent of L", "norm": "slope of r against log t"}
_GAIN = "η̃‖∇L‖²/L²"
_NEAR = 0.02


def fitted(fit: Fit, run: str = "") -> str:
    """A sentence with the fit's value and its window. It has no ±, since a curve's bend is no sampling error."""
    if fit.value is None:
        return f"The fitted {_FITTED[fit.quantity]}: too short to tell."
    window = f"steps {fit.window[0]:,} to {fit.window[1]:,}{f' of {run}' if run else ''}"
    return f"The fitted {_FITTED[fit.quantity]} is {_figure(fit.value)} over {window}."


def why_not_minus_one(fit: Fit) -> str:
    """What the run shows of why the risk's exponent is not −1. Empty if it is near, or the gradient is unknown."""
    if fit.value is None or fit.predicted is None or abs(fit.value + 1) <= _NEAR:
        return ""
    first, last = fit.gains
    went, predicted = f"went from {_figure(first)} to {_figure(last)}", _figure(fit.predicted)
    if abs(fit.predicted - fit.value) > abs(fit.value + 1) / 4:
        return f"{_GAIN} {went}. Adding it to 1/L at each step would give {predicted}, so it does not explain the fit."
    return (
        f"It is not −1 because {_GAIN}, which a step adds to 1/L, was not constant: it {went}. "
        f"Its measured values give {predicted}, and any constant would give −1."
    )


def _figure(value: float) -> str:
    return f"{value:#.3g}".rstrip(".").replace("-", "−") if abs(value) < 999 else f"{value:,.0f}".replace("-", "−")
