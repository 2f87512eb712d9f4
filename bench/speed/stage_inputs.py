"""The input of each stage, at the image sizes of the papers' test sets."""

from functools import cached_property

import numpy as np
from PIL import ImageOps

from popout import reference, stages

PATCH_SIZE, BLOCK_SIZE = 9, 10


class StageInputs:
    """With `is_tiny`, both images are 64×48, which only checks that a benchmark runs."""

    def __init__(self, photo, is_tiny):
        sizes = [(64, 48)] * 2 if is_tiny else [(400, 300), (681, 511)]
        self.density_image, self.contrast_image = (
            np.asarray(ImageOps.fit(photo, s)) for s in sizes
        )
        self.rgb = np.float32(self.density_image) / 255
        lab = reference.to_lab(np.float32(self.contrast_image) / 255)
        self.colors, _ = reference.principal_colours(lab)
        self.plane = np.ascontiguousarray(self.colors[..., 0])
        self.grid = self.plane.shape[0] // BLOCK_SIZE, self.plane.shape[1] // BLOCK_SIZE
        self.positions = np.float32(np.argwhere(np.ones(self.grid)))

    @cached_property
    def patches(self):
        return stages.unfold_patches(self.rgb, PATCH_SIZE)

    @cached_property
    def blocks(self):
        blocks = stages.unfold_patches(self.plane, BLOCK_SIZE, BLOCK_SIZE, pad=False)
        return blocks.reshape(-1, BLOCK_SIZE, BLOCK_SIZE)

    def compute_features(self, block_size=BLOCK_SIZE):
        """Return the 2DPCA features of all three channels, with one row per block."""
        planes = np.moveaxis(self.colors, 2, 0)
        return np.hstack([reference.project_2dpca(plane, block_size, 0.9) for plane in planes])
