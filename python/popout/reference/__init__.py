"""The methods in plain NumPy, equation by equation: the test oracle and the speed baseline.

It shares no code with the core, and is never used as a fallback. Each method takes the options of
the native function of the same name, but does not validate them. Each stage is its own function.

>>> import numpy as np
>>> from popout import reference
>>> reference.patch_matrix(np.zeros((30, 40, 3), np.float32), 9).shape
(1200, 243)
"""

from .accurate_model import run_accurate_network
from .attention import attention
from .clustering import full_normalized_cut, landmarks, normalized_cut
from .color import principal_colours, to_lab
from .contrast import (
    absolute_contrast,
    bin_contrast,
    contrast,
    contrast_at_size,
    local_contrast,
    project_2dpca,
    spatial_weights,
)
from .density import density
from .fast_model import run_network
from .patches import (
    centred,
    covariance,
    leading_components,
    mahalanobis,
    patch_distances,
    patch_matrix,
)
from .pipeline import centre_prior, working_image
from .resampling import gaussian_blur, resize
from .subject import subject

__all__ = [
    "absolute_contrast",
    "attention",
    "bin_contrast",
    "centre_prior",
    "centred",
    "contrast",
    "contrast_at_size",
    "covariance",
    "density",
    "full_normalized_cut",
    "gaussian_blur",
    "landmarks",
    "leading_components",
    "local_contrast",
    "mahalanobis",
    "normalized_cut",
    "patch_distances",
    "patch_matrix",
    "principal_colours",
    "project_2dpca",
    "resize",
    "run_accurate_network",
    "run_network",
    "spatial_weights",
    "subject",
    "to_lab",
    "working_image",
]
