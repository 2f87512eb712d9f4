"""Synthetic products: ray-traced assemblies with true floor shadows, and bottles and jars."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from canvas import (
    SCENE_SHAPE,
    SCENE_SIZE,
    SUBJECT_LABEL,
    Canvas,
    Color,
    Plane,
    X,
    Y,
    draw_shadow,
    make_shaded,
    make_uniform,
    make_value_noise,
    sample_color,
    sample_log_uniform,
)
from drawings import make_text_block
from photos import Pixels
from ray_tracing import BOX, CYLINDER, SPHERE, Array, Solid
from thin_structures import draw_supersampled

RENDER_SIZE, SHADOW_SIZE = 384, 96  # rays along each side
SKY_LIGHT_COUNT, KEY_LIGHT_COUNT = 8, 4


def make_assembly(rng: Generator) -> list[Solid]:
    """A body with attached parts, handles and rods, which stands on the floor y = 0."""

    def make_solid(round_axes: list[int], center: Array, radii: Array, hole: float = 0) -> Solid:
        angles = rng.choice([0, 0, 90], 3) + rng.normal(0, 25, 3) * (rng.random() < 0.3)
        axes = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * radii
        return Solid(round_axes, np.float32(center), np.float32(axes), hole)

    def sample_shape() -> list[int]:
        return [BOX, CYLINDER, SPHERE][rng.integers(3)]

    solids = []
    body_count = int(rng.choice([1, 1, 1, 2, 3]))
    for index in range(body_count):
        radii = np.exp(rng.uniform(-1.6, 0, 3))
        radii[2] = radii[0] if rng.random() < 0.5 else radii[2]
        radii /= radii.max()
        hole = rng.uniform(0.6, 0.93) * (rng.random() < 0.2)
        parts = [make_solid(sample_shape(), np.zeros(3), radii, hole)]
        for _ in range(rng.integers(1 + 5 // body_count)):
            parent = parts[rng.integers(len(parts))]
            offset = rng.normal(0, 0.25, 3)
            offset[rng.integers(3)] = rng.choice([-1, 1])
            offset[1] = abs(offset[1]) if rng.random() < 0.8 else offset[1]
            center, size = parent.center + parent.axes @ offset, rng.uniform(0.25, 0.8)
            part_type = rng.choice(["handle", "rod", "block"], p=(0.35, 0.25, 0.4))
            if part_type == "handle":
                radii = size * np.array([1, rng.uniform(0.05, 0.3), rng.uniform(0.6, 1.2)])
                shape = CYLINDER if rng.random() < 0.75 else BOX
                parts.append(make_solid(shape, center, radii, rng.uniform(0.65, 0.94)))
            elif part_type == "rod":
                radius = sample_log_uniform(rng, 0.015, 0.12)
                parts.append(make_solid(CYLINDER, center, np.array([radius, 1.5 * size, radius])))
            else:
                parts.append(make_solid(sample_shape(), center, size * rng.uniform(0.3, 1, 3)))
        rotation = Rotation.from_euler("y", rng.uniform(0, 7)).as_matrix().astype(np.float32)
        bottom = min(part.center[1] - part.compute_half_height() for part in parts)
        position = np.float32([index * rng.uniform(1.3, 2.4), -bottom, rng.normal(0, 0.5)])
        for part in parts:
            part.center, part.axes = rotation @ part.center + position, rotation @ part.axes
        solids += parts
    return solids


def normalize_vector(vector: Array) -> Array:
    return np.float32(vector / np.linalg.norm(vector))


def compute_floor_shadow(
    rng: Generator, solids: list[Solid], floor_points: Array, key_light: Array
) -> Plane:
    """The fraction of light that `solids` block, at SHADOW_SIZE² `floor_points`."""

    def compute_occlusion(directions: Array, sigma: float) -> Plane:
        total = np.zeros(SHADOW_SIZE**2, np.float32)
        for direction in directions:
            is_occluded = np.zeros(SHADOW_SIZE**2, bool)
            for solid in solids:
                is_occluded[solid.intersect(floor_points, direction)[0]] = True
            total += is_occluded
        return cv2.GaussianBlur(total.reshape(SHADOW_SIZE, -1) / len(directions), (0, 0), sigma)

    angles = rng.uniform(0, 7) + np.arange(SKY_LIGHT_COUNT) * 2.4
    elevations = np.linspace(0.3, 2.5, SKY_LIGHT_COUNT)
    sky = compute_occlusion(np.float32([np.cos(angles), elevations, np.sin(angles)]).T, 0.8)
    # The blur hides the edges of single lights, except where all agree: at the contact.
    sky = np.maximum(cv2.GaussianBlur(sky, (0, 0), rng.uniform(1.5, 4)), sky**3)
    spread = sample_log_uniform(rng, 0.01, 0.25)
    directions = np.float32(key_light + rng.normal(0, spread, (KEY_LIGHT_COUNT, 3)))
    key = compute_occlusion(directions, 0.5 + 12 * spread)
    key_weight = rng.uniform(0, 0.7) * (rng.random() < 0.6)
    shadow = key_weight * key + (1 - key_weight) * sky ** rng.uniform(0.6, 1.8)
    return cv2.resize(shadow, SCENE_SHAPE, interpolation=cv2.INTER_CUBIC).clip(0, 1)


def draw_assembly(rng: Generator, canvas: Canvas, background: Color, texture: Pixels) -> None:
    """Ray-traces a random assembly, often in the color `background`, or printed with `texture`."""
    solids, pitch = make_assembly(rng), sample_log_uniform(rng, 0.06, 1.3)
    forward = np.float32([0, -np.sin(pitch), -np.cos(pitch)])
    image_axes = np.float32([[1, 0, 0], [0, -np.cos(pitch), np.sin(pitch)]])
    centers = np.array([image_axes @ solid.center for solid in solids])
    radii = np.array([np.linalg.norm(image_axes @ solid.axes, axis=1) for solid in solids])
    low, high = (centers - radii).min(0), (centers + radii).max(0)
    extent = (high - low).max() * sample_log_uniform(rng, 0.55, 1) * rng.uniform(0.85, 1.15, 2)
    center = (low + high) / 2 + extent * rng.normal(0, 0.08, 2)

    def make_ray_origins(size: int) -> Array:
        steps = (2 * np.arange(size) + 1) / size - 1
        grid = np.float32(np.meshgrid(*(center[:, None] + extent[:, None] * steps)))
        return image_axes.T @ grid.reshape(2, -1) - 20 * forward[:, None]

    light = normalize_vector(rng.normal((0, 1.2, 0.3), (0.9, 0.2, 0.8)))
    if rng.random() < 0.9:
        origins = make_ray_origins(SHADOW_SIZE)
        floor_points = origins - forward[:, None] * origins[1] / forward[1]
        shadow = compute_floor_shadow(rng, solids, floor_points, light) * rng.uniform(130, 255)
        canvas.composite(np.uint8(shadow), make_uniform(rng.uniform(0, 25, 3)))

    origins = make_ray_origins(RENDER_SIZE)
    depths = np.full(RENDER_SIZE**2, np.inf, np.float32)
    layer = np.zeros((RENDER_SIZE**2, 4), np.uint8)
    halfway, contrast = normalize_vector(light - forward), sample_log_uniform(rng, 0.06, 0.7)
    color = (
        np.minimum(background - rng.uniform(-12, 14), 254)
        if rng.random() < 0.45
        else sample_color(rng, 0.05)
    )
    for solid in solids:
        indices, distances = solid.intersect(origins, forward)
        is_nearest = distances < depths[indices]
        indices, distances = indices[is_nearest], distances[is_nearest]
        depths[indices] = distances
        points = origins[:, indices] + forward[:, None] * distances
        normals, local = solid.compute_surface(points, sample_log_uniform(rng, 3, 60))
        albedo = np.float32(color if rng.random() < 0.65 else sample_color(rng))[None]
        if rng.random() < 0.45:
            u, v = np.int32((local[:2] + 0.5 * local[2] + 1.5) / 3 * SCENE_SIZE) % SCENE_SIZE
            is_printed = np.abs(local[1, :, None]) < rng.choice([0.3, 0.6, 2])
            albedo = albedo + is_printed * np.float32(rng.random()) * (texture[v, u] - albedo)
        # The floor occludes the ambient light near the contact.
        shading = 0.6 * (1 - light @ normals) + np.exp(-points[1].clip(0) * rng.uniform(4, 20))
        specular = np.exp((halfway @ normals - 1) * rng.uniform(8, 150)) * rng.uniform(0, 0.7)
        shaded = albedo * (1 - contrast * shading[:, None])
        shaded += specular[:, None] * (255 - shaded)
        layer[indices, :3], layer[indices, 3] = shaded.clip(0, 255), 255
    draw_supersampled(rng, canvas, layer.reshape(RENDER_SIZE, -1, 4), has_shadow=False)


def draw_bottle(
    rng: Generator, canvas: Canvas, background: Color, text_lines: list[Pixels], allow_glass: bool
) -> None:
    """Draws a solid of revolution seen from slightly above, opaque or of glass."""
    radius, height, tilt = rng.uniform(0.15, 0.6), rng.uniform(0.3, 1.4), rng.uniform(0.02, 0.5)
    center_x, top = rng.normal(0, 0.12), -height / 2 + rng.normal(0, 0.08)
    positions, radii = np.linspace(0, 1, 90), np.full(90, radius)
    if rng.random() < 0.6:
        profile = np.interp(positions, np.sort(rng.random(5)), rng.uniform(0.35, 1.1, 5))
        radii *= cv2.GaussianBlur(profile[:, None], (0, 0), rng.uniform(1, 8))[:, 0]
    depth, normal_x = np.full(SCENE_SHAPE, -1, np.float32), np.zeros(SCENE_SHAPE, np.float32)
    for position, disk_radius in zip(positions[::-1], radii[::-1], strict=True):
        center = (center_x + 1) * SCENE_SIZE / 2, (top + position * height + 1) * SCENE_SIZE / 2
        ellipse = center, (disk_radius * SCENE_SIZE, max(disk_radius * tilt * SCENE_SIZE, 4)), 0
        cv2.ellipse(depth, ellipse, float(position), cv2.FILLED)
        cv2.ellipse(normal_x, ellipse, float(1 / disk_radius), cv2.FILLED)
    normal_x = np.clip(normal_x * (X - center_x), -1, 1)
    is_inside = np.float32(depth >= 0)
    alpha = np.uint8(255 * cv2.GaussianBlur(is_inside, (0, 0), 0.6).clip(0, 1))
    if rng.random() < 0.7:
        draw_shadow(rng, canvas, alpha)
    shading = rng.normal(0, 0.5) * normal_x - rng.uniform(0.2, 1) * (1 - np.sqrt(1 - normal_x**2))
    shading *= sample_log_uniform(rng, 5, 60)
    for _ in range(rng.integers(3)):  # highlights
        offset = (normal_x - rng.uniform(-0.9, 0.9)) / rng.uniform(0.03, 0.2)
        shading += rng.normal(4, 10) * np.exp(-(offset**2))
    shading = np.where(depth == 0, rng.normal(0, 8), shading)
    material = rng.random()
    if material < 0.35 and allow_glass:  # glass shows the background, dark edges and its base
        edges = is_inside - cv2.GaussianBlur(is_inside, (0, 0), rng.uniform(0.7, 2.5))
        base_distance = np.hypot(X - center_x, (Y - top - height) / tilt) / radii[-1]
        edges += 0.3 * np.exp(-(((base_distance - 0.93) / 0.06) ** 2))
        shading = 0.4 * shading - sample_log_uniform(rng, 10, 120) * edges
        shading -= rng.uniform(0, 15) * (base_distance < 1)
        body = Canvas(np.uint8(np.clip(canvas.image + shading[..., None], 0, 255)))
    else:
        color = background - rng.uniform(-5, 14) if material < 0.7 else sample_color(rng)
        body = Canvas(make_shaded(color, np.float32(shading)))
    for start, end in (0, rng.uniform(0, 0.25)), np.sort(rng.uniform(0.3, 1.1, 2)):
        if rng.random() < 0.55:  # a lid, and a label or the contents
            noise = make_value_noise(rng, sample_log_uniform(rng, 5, 200))
            band_shading = np.float32(shading + noise * sample_log_uniform(rng, 1, 15))
            band = make_shaded(sample_color(rng, 0.05), band_shading)
            body.composite(np.uint8(255) * ((depth >= start) & (depth <= end)), band)
    x, y, box_width, box_height = cv2.boundingRect(alpha)
    if rng.random() < 0.5 and min(box_width, box_height) > 40:
        rectangle = x + box_width // 5, y + box_height // 2, 3 * box_width // 5, box_height // 3
        text = make_text_block(rng, text_lines, rectangle, rng.uniform(0.06, 0.2) * box_height)[0]
        body.composite(text, make_uniform(sample_color(rng, 0)))
    canvas.composite(alpha, body.image, SUBJECT_LABEL)
