"""Fur and plants, whose alpha is fractional and whose silhouettes have many gaps."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from canvas import (
    SCENE_SIZE,
    SUBJECT_LABEL,
    Canvas,
    draw_shadow,
    make_shaded,
    make_value_noise,
    resize_to_scene,
    sample_color,
    sample_log_uniform,
)
from drawings import SUPERSAMPLED_SIZE
from photos import Pixels


def draw_supersampled(rng: Generator, canvas: Canvas, layer: Pixels, has_shadow: bool) -> None:
    """Composites premultiplied RGBA of any size onto `canvas`, as the subject."""
    *colors, alpha = cv2.split(resize_to_scene(layer))
    if has_shadow:
        draw_shadow(rng, canvas, alpha)
    straight = cv2.merge([cv2.divide(color, alpha, scale=255) for color in colors])
    canvas.composite(alpha, straight, SUBJECT_LABEL)


def draw_furry_object(rng: Generator, canvas: Canvas, foreground: Canvas) -> None:
    """Draws the subject of `foreground`, with strands that grow outward in its own colors."""
    interior = cv2.erode(foreground.alpha, np.ones((3, 3)))
    size = (3 * SCENE_SIZE,) * 2
    premultiplied = cv2.multiply(foreground.image, cv2.merge([interior] * 3), scale=1 / 255)
    layer = cv2.resize(np.dstack([premultiplied, interior]), size)
    smooth = cv2.GaussianBlur(np.float32(interior), (0, 0), 5)
    dy, dx = np.gradient(smooth)
    is_root = (interior > 250) & (smooth < 235)
    if rng.random() < 0.5:  # hair, on only a part of the boundary
        is_root &= make_value_noise(rng, 2) > 0
    roots = np.argwhere(is_root)
    mean_length, curl = sample_log_uniform(rng, 6, 45), sample_log_uniform(rng, 0.05, 0.4)
    direction_noise = make_value_noise(rng, rng.uniform(5, 30)) * rng.uniform(0.1, 0.7)
    count = min(len(roots), int(sample_log_uniform(rng, 300, 1800)))
    y, x = rng.permutation(roots)[:count].T
    angles = np.arctan2(-dy[y, x], -dx[y, x]) + direction_noise[y, x]
    angles = angles[:, None] + rng.normal(0, curl, (count, 6)).cumsum(1)
    steps = np.stack([np.cos(angles), np.sin(angles)], 2) * rng.gamma(4, 1 / 24, (count, 1, 1))
    steps[:, 0] = 0
    paths = np.int32(3 * (np.stack([x, y], 1)[:, None] + 0.5 + mean_length * steps.cumsum(1)))
    colors = (foreground.image[y, x] * rng.uniform(0.75, 1.25, (count, 1))).clip(0, 255).tolist()
    for path, color in zip(paths, colors, strict=True):
        cv2.polylines(layer, [path], False, (*color, 255))
    draw_supersampled(rng, canvas, layer, rng.random() < 0.25)


def draw_foliage(rng: Generator, layer: Pixels, root: tuple[float, float], scale: float) -> None:
    """Draws stems or a branching tree, with leaves, upward from `root` (x, y) into RGBA `layer`."""
    leaf_color = rng.normal((70, 115, 55), 22) if rng.random() < 0.8 else sample_color(rng, 0)
    stem_color = 0.7 * leaf_color if rng.random() < 0.5 else rng.normal((80, 60, 45), 12)
    branch_depth = int(rng.choice([0, 0, 1, 2, 2]))
    leaf_length = scale * sample_log_uniform(rng, 14, 90) / (1 + 0.5 * branch_depth)
    leaf_aspect, spread = sample_log_uniform(rng, 0.1, 0.8), rng.uniform(0.15, 0.7)
    leaf_count = min(int(sample_log_uniform(rng, 80, 400) / leaf_length) + 1, 14)

    def draw_stem(start: ArrayLike, angle: float, length: float, depth: int) -> None:
        angles = angle + np.linspace(0, rng.normal(0, spread), 10) + rng.normal(0, 0.15 * depth, 10)
        steps = np.stack([np.cos(angles), np.sin(angles)], 1) * length / 10
        nodes = steps.cumsum(0) - steps[0] + start
        thickness = int(rng.uniform(2, 5) * 1.9**depth)
        cv2.polylines(layer, [np.int32(nodes)], False, (*stem_color.clip(0, 255), 255), thickness)
        for node in rng.integers(2, 10, rng.integers(3, 7) if depth else leaf_count):
            direction = angles[node] + rng.normal(0, 0.9)
            if depth:
                draw_stem(nodes[node], direction, length * rng.uniform(0.35, 0.7), depth - 1)
                continue
            size = leaf_length * rng.uniform(0.6, 1.3)
            center = nodes[node] + 0.45 * size * np.array([np.cos(direction), np.sin(direction)])
            leaf = tuple(center), (size, size * leaf_aspect), np.degrees(direction)
            color = np.clip(leaf_color * rng.uniform(0.5, 1.5), 0, 255)
            cv2.ellipse(layer, leaf, (*color, 255), cv2.FILLED)

    for _ in range(rng.integers(1, 4) if branch_depth else rng.integers(3, 18)):
        length = root[1] * rng.uniform(0.3, 0.9 - 0.1 * branch_depth)
        start = root[0] + rng.normal(0, 12 * scale), root[1]
        draw_stem(start, rng.normal(-np.pi / 2, spread), length, branch_depth)


def draw_potted_plant(rng: Generator, canvas: Canvas) -> None:
    """Draws one to three pots or vases with foliage."""
    size = SUPERSAMPLED_SIZE
    layer = np.zeros((size, size, 4), np.uint8)
    pot_count = int(rng.choice([1, 1, 2, 3]))
    for index in range(pot_count):
        x, base = size * (index + rng.normal(0.5, 0.08)) / pot_count, size * rng.uniform(0.8, 1.1)
        radius = size * rng.uniform(0.08, 0.28) / pot_count**0.6
        rim, taper = base - size * rng.uniform(0.1, 0.4), rng.uniform(0.6, 1.1)
        color, highlight = sample_color(rng), rng.normal(0, 20)
        for u in np.linspace(-1, 1, 40):  # vertical strips, shaded as a cylinder
            sag = 0.2 * radius * np.sqrt(1 - u * u)
            strip = np.int32([(x + u * radius, rim - sag), (x + u * radius * taper, base + sag)])
            shade = np.clip(color + highlight * u - 25 * u * u, 0, 255)
            cv2.line(layer, *strip, (*shade, 255), int(radius / 12) + 2)
        draw_foliage(rng, layer, (x, rim - 8), pot_count**-0.4)
    noise = make_shaded((128,) * 3, make_value_noise(rng, 40) * rng.uniform(2, 14))
    gain = cv2.resize(np.dstack([noise, np.full_like(noise[..., 0], 128)]), (size, size))
    draw_supersampled(rng, canvas, cv2.multiply(layer, gain, scale=1 / 128), rng.random() < 0.6)
