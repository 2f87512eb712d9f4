"""Gao, Zhou, Zhang, Zhou and Xue's method. Equation numbers are the paper's."""

from collections.abc import Callable, Sequence

import numpy as np

from .._files import ImageLike, as_array
from .clustering import Labels, normalized_cut
from .color import principal_colours, to_lab
from .patches import leading_components
from .pipeline import postprocess_scores, working_image
from .resampling import Floats, Size, resize


def contrast(
    image: ImageLike,
    *,
    patch_sizes: Sequence[int] = (10, 20, 30),
    variance: float = 0.9,
    clusters: int = 8,
    sigma: float = 1.0,
    center_sigma: float | None = None,
    normalize: bool = True,
    work_pixels: int | None = 360_000,
    shape: Size | None = None,
    threads: int | None = None,
) -> Floats:
    """`popout.contrast` in plain NumPy: an H×W float32 map. `threads` is ignored.

    >>> import numpy as np
    >>> contrast(np.eye(40)).shape
    (40, 40)
    """
    working = working_image(as_array(image), work_pixels)
    height, width = working.size
    valid_sizes = [n for n in patch_sizes if (height // n) * (width // n) >= 2]
    scores = None
    if valid_sizes and not working.is_blank:
        colors, _ = principal_colours(to_lab(working.rgb))
        maps = [contrast_at_size(colors, n, variance, clusters, sigma) for n in valid_sizes]
        scores = np.mean(maps, axis=0)  # eq. 10
    return postprocess_scores(scores, working, center_sigma, normalize, shape)


def contrast_at_size(
    colors: Floats,
    patch_size: int,
    variance: float,
    clusters: int,
    sigma: float,
    cut: Callable[[Floats, int], Labels] = normalized_cut,
) -> Floats:
    """Return the H×W scores of H×W×3 `colors` for one `patch_size` (eq. 1–9)."""
    height, width = colors.shape[:2]
    row_count, column_count = height // patch_size, width // patch_size
    features = [project_2dpca(colors[..., c], patch_size, variance) for c in range(3)]
    rarity = bin_contrast(cut(np.hstack(features), clusters))
    weights = spatial_weights((row_count, column_count), sigma)
    fused = [absolute_contrast(z) * rarity * local_contrast(z, weights) for z in features]  # eq. 8
    grid = -np.expm1(-np.mean(fused, axis=0)).reshape(row_count, column_count)  # eq. 9
    upsampled = resize(grid, (row_count * patch_size, column_count * patch_size))
    return np.pad(upsampled, ((0, height % patch_size), (0, width % patch_size)), mode="edge")


def extract_blocks(plane: Floats, patch_size: int) -> Floats:
    """Return the N×n×n non-overlapping patches of `plane` in row-major order; n = `patch_size`."""
    n = patch_size
    row_count, column_count = plane.shape[0] // n, plane.shape[1] // n
    blocks = plane[: row_count * n, : column_count * n].reshape(row_count, n, column_count, n)
    return blocks.swapaxes(1, 2).reshape(-1, n, n)


def project_2dpca(plane: Floats, patch_size: int, variance: float) -> Floats:
    """Return N×(q·d) features of the patches of `plane`, with a mean ‖Z‖² near 1 (eq. 1–4)."""
    patches = extract_blocks(plane, patch_size)
    patches = patches - patches.mean(0)  # eq. 1
    count = len(patches)
    row_scatter = np.tensordot(patches, patches, ((0, 1), (0, 1))) / count  # eq. 2
    column_scatter = np.tensordot(patches, patches, ((0, 2), (0, 2))) / count  # eq. 3
    _, x = leading_components(row_scatter.astype(np.float64), variance)
    _, y = leading_components(column_scatter.astype(np.float64), variance)
    z = (y.T.astype(np.float32) @ patches @ x.astype(np.float32)).reshape(count, -1)  # eq. 4
    # Unscaled features saturate eq. 9; the n²/4 term limits a constant channel's noise.
    scaled: Floats = z / np.float32(np.sqrt((z**2).sum(1).mean() + patch_size**2 / 4))
    return scaled


def absolute_contrast(features: Floats) -> Floats:
    """Return the distance of each row of the centered `features` from the mean (eq. 5)."""
    norms: Floats = np.linalg.norm(features, axis=1)
    return norms


def bin_contrast(labels: Labels) -> Floats:
    """Return exp(−cluster size / N) for N `labels` (eq. 6, with the sign that its text implies)."""
    rarity: Floats = np.exp(-np.bincount(labels)[labels] / len(labels)).astype(np.float32)
    return rarity


def spatial_weights(grid: Size, sigma: float) -> Floats:
    """Return the N×N weights exp(−d² / `sigma`²) of a `grid` of patches; each row sums to 1."""
    y, x = np.indices(grid, np.float32).reshape(2, -1)
    weights: Floats = np.exp(((y[:, None] - y) ** 2 + (x[:, None] - x) ** 2) / -(sigma**2))
    weights /= weights.sum(1, keepdims=True)
    return weights


def local_contrast(features: Floats, weights: Floats) -> Floats:
    """Return the `weights`-weighted sum of squared distances from each row to all N (eq. 7)."""
    energy = (features**2).sum(1)
    distances = (-2 * features) @ features.T
    distances += energy[:, None]
    distances += energy
    sums: Floats = np.einsum("ij,ij->i", weights, distances)
    return sums.clip(0)
