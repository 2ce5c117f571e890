"""A run's numbers without its texts: small enough to hold for 500,000 cases."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


@dataclass
class Table:
    ids: list[str]
    """The cases, in dataset order."""
    scores: dict[str, Values]
    """Each of shape (cases, repeats), with NaN where nothing was measured."""
    descriptors: dict[str, Values]
    errors: NDArray[np.bool_]
    """Of shape (cases, repeats)."""
