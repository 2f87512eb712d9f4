"""Visual saliency: given an image, find what stands out.

>>> import numpy as np, popout
>>> image = np.zeros((120, 160, 3), np.uint8)
>>> image[40:80, 60:100] = (220, 30, 30)
>>> bool(popout.subject(image)[60, 80] > 0.5)
True
"""

from ._loading import __version__

# Lazy, so that `popout --help` does not import NumPy.
lazy from . import metrics, opencv, reference, stages
lazy from ._crops import Box, Region, crop_box, crop_map, detect_heads, focal_point, regions
lazy from ._drawing import overlay
lazy from ._files import read_image
lazy from ._maps import attention, contrast, density, saliency, subject
lazy from ._masks import compute_matte, cutout, mask
lazy from ._reframing import plan_reframing
lazy from ._stream import Stream
lazy from ._thumbnail import thumbnail

__all__ = [
    "Box",
    "Region",
    "Stream",
    "__version__",
    "attention",
    "compute_matte",
    "contrast",
    "crop_box",
    "crop_map",
    "cutout",
    "density",
    "detect_heads",
    "focal_point",
    "mask",
    "metrics",
    "opencv",
    "overlay",
    "plan_reframing",
    "read_image",
    "reference",
    "regions",
    "saliency",
    "stages",
    "subject",
    "thumbnail",
]
