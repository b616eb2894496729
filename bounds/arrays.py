"""Names for the kinds of array that pass between the layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any  # A numpy array or a torch tensor.
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Steps = NDArray[np.int64]
"""Steps of a run, or the rows that hold them."""
