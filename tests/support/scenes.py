"""Synthetic images with known masks, and Hypothesis strategies for arrays."""

import numpy as np
from hypothesis import strategies as st

RED, GREEN, YELLOW = (210, 40, 40), (50, 130, 70), (240, 210, 40)


def compute_distances(shape, center):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows + 0.5 - center[0], columns + 0.5 - center[1])


def make_disk_mask(shape, center, radius):
    return compute_distances(shape, center) < radius


def make_gaussian_blob(shape, center, sigma):
    return np.exp(-((compute_distances(shape, center) / sigma) ** 2) / 2)


def make_box_mask(shape, box):
    inside = np.zeros(shape, bool)
    inside[box[1] : box[3], box[0] : box[2]] = True
    return inside


def render_mask(coverage, foreground=RED, background=GREEN, noise=4):
    """Render an image of `foreground` over `background`. `coverage` is a mask or an alpha."""
    alpha = np.asarray(coverage, np.float32)[..., None]
    colors = alpha * np.float32(foreground) + (1 - alpha) * np.float32(background)
    colors += noise * np.random.default_rng(0).standard_normal(colors.shape, np.float32)
    return colors.round().clip(0, 255).astype(np.uint8)


def add_alpha(image, alpha):
    return np.dstack([image, np.broadcast_to(alpha, image.shape[:2]).astype(np.uint8)])


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def contains_box(outer, inner):
    return min(*np.subtract(inner[:2], outer[:2]), *np.subtract(outer[2:], inner[2:])) >= 0


def make_random_array(seed, shape):
    """Values in 0..1, in patches that are 1 to 12 wide."""
    random = np.random.default_rng(seed)
    size = random.integers(1, 13)
    patches = random.random((shape[0] // size + 1, shape[1] // size + 1, *shape[2:]))
    return patches.repeat(size, 0).repeat(size, 1)[: shape[0], : shape[1]]


seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(1, 200), st.integers(1, 200)) | st.sampled_from(
    [(1, 1), (1, 5000), (5000, 1), (2, 20_001), (40, 800)]
)
maps = st.builds(
    lambda seed, shape, scale: make_random_array(seed, shape) ** 3 * scale,
    seeds,
    shapes,
    st.sampled_from([0, 1e-42, 1e-6, 1, 255, 3e38]),
)


@st.composite
def images(draw):
    channels = draw(st.sampled_from([(), (1,), (2,), (3,), (4,)]))
    values = make_random_array(draw(seeds), draw(shapes) + channels)
    dtype, white = draw(st.sampled_from([("u1", 255), (">u2", 4095), ("f2", 1), ("i8", 255)]))
    pixels = (values * white).astype(dtype)
    return draw(st.sampled_from([pixels, pixels[::-1, ::-1], np.asfortranarray(pixels)]))
