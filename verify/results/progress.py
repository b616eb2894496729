"""How long work tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is in all."""


class Seconds(float):
    """Work in all, where it is counted in the seconds that it is expected to take."""
