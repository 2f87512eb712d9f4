"""A drop-in replacement for the static detectors of `cv2.saliency`. It does not need OpenCV."""

from operator import index
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._maps import saliency

__all__ = ["StaticSaliency"]

_OPENCV_DEFAULT_SIZE = 64


class StaticSaliency:
    """Implements the methods of `cv2.saliency.StaticSaliencySpectralResidual` and `...FineGrained`.

    Only `read`, `write` and `save` are missing; in those two classes they store nothing.
    `method` and `options` are those of `popout.saliency`. To port a script, change the line
    that creates the detector:

    >>> import numpy as np, popout
    >>> detector = popout.opencv.StaticSaliency()
    >>> bgr = np.zeros((120, 160, 3), np.uint8)
    >>> bgr[50:70, 70:90] = (30, 30, 220)
    >>> ok, saliency = detector.computeSaliency(bgr)
    >>> ok, binary = detector.computeBinaryMap(saliency)
    >>> ok, int(binary[60, 80]), int(binary[0, 0])
    (True, 255, 0)
    """

    def __init__(self, method: str = "attention", **options: Any) -> None:
        self.method = method
        self.options = options
        self._width = self._height = _OPENCV_DEFAULT_SIZE
        # An invalid method or option raises here instead of at the first image.
        self.computeSaliency(np.zeros((1, 1), np.uint8))

    @classmethod
    def create(cls, method: str = "attention", **options: Any) -> Self:
        return cls(method, **options)

    def computeSaliency(
        self, image: NDArray[Any] | None, saliencyMap: NDArray[Any] | None = None
    ) -> tuple[bool, NDArray[np.float32] | None]:
        """Return `(True, map)` for a gray, BGR or BGRA array: float32, H×W, in [0, 1].

        As in OpenCV, the map is `saliencyMap` if that has its shape and type, and an empty array,
        or the None of a failed `cv2.imread`, gives `(False, None)`.
        """
        if image is None or image.size == 0:
            return False, None
        if image.ndim == 3 and image.shape[2] == 3:
            image = image[..., ::-1]
        elif image.ndim == 3 and image.shape[2] == 4:
            image = image[..., [2, 1, 0, 3]]
        return True, _fill_output_argument(
            saliency(image, self.method, **self.options), saliencyMap
        )

    def computeBinaryMap(
        self, _saliencyMap: NDArray[Any], _binaryMap: NDArray[Any] | None = None
    ) -> tuple[bool, NDArray[np.uint8]]:
        """Return `(True, mask)`: uint8, 255 where an H×W map is over Otsu's threshold, else 0."""
        binary = (_saliencyMap > _core.otsu_threshold(_saliencyMap)) * np.uint8(255)
        return True, _fill_output_argument(binary, _binaryMap)

    def setImageWidth(self, val: int) -> None:
        """Set `work_pixels` to `val` × the height. Width and height default to OpenCV's 64."""
        self._set_working_size(val, self._height)

    def setImageHeight(self, val: int) -> None:
        """Set `work_pixels` to `val` × the width."""
        self._set_working_size(self._width, val)

    def getImageWidth(self) -> int:
        return self._width

    def getImageHeight(self) -> int:
        return self._height

    def getDefaultName(self) -> str:
        return f"popout.{self.method}"

    def empty(self) -> bool:
        """Return False: a detector needs no initialization."""
        return False

    def clear(self) -> None:
        """Do nothing: a detector has no state between images."""

    def _set_working_size(self, width: int, height: int) -> None:
        if min(index(width), index(height)) < 1:
            raise ValueError(f"width and height must be at least 1, got {width} and {height}")
        self._width, self._height = index(width), index(height)
        self.options["work_pixels"] = self._width * self._height


def _fill_output_argument(result: NDArray[Any], output: NDArray[Any] | None) -> NDArray[Any]:
    """Copy `result` to `output` if shape and dtype match; otherwise ignore it, as OpenCV does."""
    if output is None or (output.shape, output.dtype) != (result.shape, result.dtype):
        return result
    output[...] = result
    return output
