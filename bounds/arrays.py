"""Names for the kinds of numpy array that pass between the layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Steps = NDArray[np.int64]
"""Steps of a run, or the rows that hold them."""
