"""Intersects rays with convex solids, optionally hollowed out. The y axis points up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float32]
# The axes along which a unit solid is round. Along the others it is a slab from -1 to 1.
BOX, CYLINDER, SPHERE = [], [0, 2], [0, 1, 2]


@dataclass
class Solid:
    round_axes: list[int]
    center: Array
    axes: Array  # 3×3; each column is a half-axis in world coordinates
    hole_scale: float = 0  # of a hole along the solid's own y axis, with the same cross section

    def compute_half_height(self) -> float:
        extents = np.abs(self.axes[1])
        round_extents = extents[self.round_axes]
        return float(extents.sum() - round_extents.sum() + np.linalg.norm(round_extents))

    def intersect(self, origins: Array, direction: Array) -> tuple[NDArray[np.intp], Array]:
        """For parallel rays from 3×N `origins`: the indices of those that hit, and the distance."""
        inverse = np.linalg.inv(self.axes).astype(np.float32)
        origins, direction = inverse @ (origins - self.center[:, None]), inverse @ direction
        # Only rays that pass through the unit cube's bounding sphere can hit.
        projections = (direction / np.linalg.norm(direction)) @ origins
        indices = np.flatnonzero(np.einsum("ij,ij->j", origins, origins) - projections**2 < 3)
        origins = origins[:, indices]
        near, far = intersect_unit_solid(self.round_axes, origins, direction)
        if self.hole_scale:
            scale = np.float32([1 / self.hole_scale, 0.5, 1 / self.hole_scale])
            hole = intersect_unit_solid(
                self.round_axes, origins * scale[:, None], direction * scale
            )
            near = np.where((hole[0] < near) & (near < hole[1]), hole[1], near)
        is_hit = (near < far) & (far > 0)
        return indices[is_hit], near[is_hit]

    def compute_surface(self, points: Array, sharpness: float) -> tuple[Array, Array]:
        """The unit normals at 3×N `points`, and the points in the solid's own coordinates.

        A lower `sharpness` gives wider bevels.
        """
        inverse = np.linalg.inv(self.axes).astype(np.float32)
        local = inverse @ (points - self.center[:, None])
        extents = np.abs(local)
        extents[self.round_axes] = np.linalg.norm(local[self.round_axes], axis=0)
        normals = local * np.exp(np.float32(sharpness) * (np.minimum(extents, 1) - 1))
        if self.hole_scale:
            is_inner = np.maximum(extents[0], extents[2]) < self.hole_scale + 1e-3
            normals[::2, is_inner] = -local[::2, is_inner]
        normals = (self.axes / np.linalg.norm(self.axes, axis=0)) @ normals
        return normals / (np.linalg.norm(normals, axis=0) + np.float32(1e-20)), local


def intersect_unit_solid(
    round_axes: list[int], origins: Array, direction: Array
) -> tuple[Array, Array]:
    """The distances at which each ray enters and leaves. For a miss, the first is not less."""
    near, far = np.float32(-np.inf), np.float32(np.inf)
    for axes in [round_axes, *([axis] for axis in range(3) if axis not in round_axes)]:
        if axes:
            origin, step = origins[axes], direction[axes] + np.float32(1e-5)
            middle = -(step @ origin) / (step @ step)
            closest = origin + step[:, None] * middle
            margin = np.maximum(1 - np.einsum("ij,ij->j", closest, closest), 0)
            half_length = np.sqrt(margin / (step @ step))
            near, far = (
                np.maximum(near, middle - half_length),
                np.minimum(far, middle + half_length),
            )
    return near, far
