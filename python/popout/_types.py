"""Type names that the package shares."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

type Map = NDArray[np.float32]
type Model = Literal["fast", "accurate"]
