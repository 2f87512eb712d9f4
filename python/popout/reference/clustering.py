"""Normalized Cut of feature rows into clusters, without random numbers."""

import numpy as np
from numpy.typing import NDArray

from .resampling import Doubles, Floats

type Labels = NDArray[np.intp]

_GOLDEN_RATIO = 0.6180339887498949
_SPREAD_LANDMARK_COUNT = 40
_FARTHEST_LANDMARK_COUNT = 8


def compute_squared_distances(rows: Doubles, others: Doubles) -> Doubles:
    """Return the squared distance between each of `rows` and each of `others`."""
    energies = (rows**2).sum(1)[:, None] + (others**2).sum(1)
    distances: Doubles = energies - 2 * rows @ others.T
    # Once every row is a landmark, rounding error would select the farthest row.
    distances[distances < 1e-5 * energies] = 0
    return distances


def landmarks(features: Floats) -> Labels:
    """Return the indices of 40 evenly spread rows, then of 8 from farthest-point sampling."""
    rows = features.astype(np.float64)
    spread = (np.arange(_SPREAD_LANDMARK_COUNT) + 0.5) * _GOLDEN_RATIO % 1
    indices: Labels = (len(rows) * spread).astype(np.intp)
    min_distances = compute_squared_distances(rows, rows[indices]).min(1)
    for _ in range(_FARTHEST_LANDMARK_COUNT):
        indices = np.append(indices, min_distances.argmax())
        min_distances = np.minimum(
            min_distances, compute_squared_distances(rows, rows[indices[-1:]])[:, 0]
        )
    return indices


def normalized_cut(features: Floats, clusters: int) -> Labels:
    """Return a label below `clusters` for each centered row, from the graph through landmarks."""
    rows = features.astype(np.float64)
    energy = (rows**2).sum(1).mean()
    if energy < 1e-6:
        return np.zeros(len(rows), np.intp)
    distances = compute_squared_distances(rows, rows[landmarks(features)])
    affinity = np.exp(-(distances - distances.min(1, keepdims=True)) / energy)
    affinity /= affinity.sum(1, keepdims=True)
    affinity /= np.sqrt(affinity.sum(0))
    values, vectors = _compute_leading_eigenpairs(affinity.T @ affinity, clusters)
    return discretize_embedding(affinity @ vectors / np.sqrt(values))


def full_normalized_cut(features: Floats, clusters: int) -> Labels:
    """Return the labels from the full N×N graph, which `normalized_cut` approximates, in O(N³)."""
    rows = features.astype(np.float64)
    energy = (rows**2).sum(1).mean()
    if energy < 1e-6:
        return np.zeros(len(rows), np.intp)
    affinity = np.exp(-compute_squared_distances(rows, rows) / energy)
    root_degrees = np.sqrt(affinity.sum(1))
    _, vectors = _compute_leading_eigenpairs(
        affinity / np.outer(root_degrees, root_degrees), clusters
    )
    return discretize_embedding(vectors)


def _compute_leading_eigenpairs(matrix: Doubles, max_count: int) -> tuple[Doubles, Doubles]:
    values, vectors = np.linalg.eigh(matrix)
    count = min(max_count, int((values > 1e-4).sum()))
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def discretize_embedding(embedding: Doubles) -> Labels:
    """Label each row of an N×B `embedding`: rotate the B pivoted-QR rows onto the axes."""
    residual = embedding.copy()
    pivots = []
    for _ in range(embedding.shape[1]):
        pivots.append((residual**2).sum(1).argmax())
        direction = residual[pivots[-1]] / np.linalg.norm(residual[pivots[-1]])
        residual -= np.outer(residual @ direction, direction)
    u, _, vt = np.linalg.svd(embedding[pivots].T)
    labels: Labels = np.abs(embedding @ u @ vt).argmax(1)
    return labels
