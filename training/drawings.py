"""Flat shapes, logos and text, whose labels are known by construction."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from canvas import (
    HEADLINE_LABEL,
    LOGO_LABEL,
    SCENE_SHAPE,
    SCENE_SIZE,
    SUBJECT_LABEL,
    Canvas,
    draw_shadow,
    make_gradient,
    make_shaded,
    make_uniform,
    resize_to_scene,
    sample_color,
    sample_contrasting_color,
    sample_log_uniform,
)
from photos import Pixels

LETTERS = list("eeeeetttaaaoooiiinnnssshhrrddllcumwfgypbvkjxqz012579")
SUPERSAMPLED_SIZE = 2 * SCENE_SIZE  # shapes are rasterized at this size, for antialiasing
type Rectangle = tuple[int, int, int, int]  # left, top, width and height, in scene pixels


def render_text_lines(font_directory: Path, line_count: int = 1500) -> list[Pixels]:
    """The alpha of lines of random words, in the TrueType fonts under `font_directory`."""
    rng = np.random.default_rng(0)
    fonts = [ImageFont.truetype(path, 48) for path in sorted(font_directory.rglob("*.ttf"))]
    lines = []
    for _ in range(line_count):
        words = " ".join("".join(rng.choice(LETTERS, rng.integers(2, 9))) for _ in range(6))
        words = (str.upper, str.title, str.capitalize)[rng.integers(3)](words)
        line, font = Image.new("L", (1600, 80)), fonts[rng.integers(len(fonts))]
        ImageDraw.Draw(line).text((5, 5), words, 255, font, stroke_width=rng.choice([0, 0, 1, 2]))
        lines.append(np.asarray(line.crop(line.getbbox())))
    return lines


def make_text_block(
    rng: Generator, text_lines: list[Pixels], rectangle: Rectangle, font_size: float
) -> tuple[Pixels, Pixels]:
    """The alpha of lines `font_size` pixels tall that fill `rectangle`, and of their boxes."""
    glyphs, boxes = np.zeros((2, *SCENE_SHAPE), np.uint8)
    left, top, width, height = rectangle
    line_height, line_pitch = round(font_size), round(font_size * rng.uniform(1.2, 1.7))
    aspect, is_centered = sample_log_uniform(rng, 0.55, 1.6), rng.random() < 0.4
    for y in range(top, min(top + height, SCENE_SIZE) - line_height + 1, line_pitch):
        line = text_lines[rng.integers(len(text_lines))]
        scale = aspect * line_height / line.shape[0]
        line = line[:, : 1 + int(min(width, SCENE_SIZE - left) * rng.uniform(0.65, 0.98) / scale)]
        line_width = int(np.clip(line.shape[1] * scale, 1, SCENE_SIZE - left))
        x = min(left + is_centered * max(width - line_width, 0) // 2, SCENE_SIZE - line_width)
        region = np.s_[y : y + line_height, x : x + line_width]
        glyphs[region] = cv2.resize(line, (line_width, line_height), interpolation=cv2.INTER_AREA)
        boxes[region] = 255
    return glyphs, boxes


def sample_rectangle(rng: Generator, width: float, height: float) -> Rectangle:
    width, height = min(round(width), SCENE_SIZE), min(round(height), SCENE_SIZE)
    left, top = rng.integers([SCENE_SIZE - width + 1, SCENE_SIZE - height + 1]).tolist()
    return left, top, width, height


def draw_text(
    rng: Generator,
    canvas: Canvas,
    text_lines: list[Pixels],
    rectangle: Rectangle,
    font_size: float,
    page_color: Pixels | None,
    is_headline: bool,
) -> None:
    """Draws legible text that is not the subject, sometimes on a banner."""
    glyphs, boxes = make_text_block(rng, text_lines, rectangle, font_size)
    if page_color is not None:  # on a page, blocks of text never overlap
        left, top, width, height = rectangle
        canvas.image[top : top + height, left : left + width] = page_color
    if rng.random() < 0.12:
        kernel = np.ones((round(font_size), rng.choice([11, 2 * SCENE_SIZE])), np.uint8)
        canvas.composite(cv2.dilate(boxes, kernel), make_uniform(sample_color(rng)), (0, 0, 0, 0))
    color = sample_contrasting_color(rng, cv2.mean(canvas.image, boxes)[:3], 90)
    canvas.composite(glyphs, make_uniform(color))
    if is_headline:
        canvas.labels = cv2.max(canvas.labels, cv2.copyTo(make_uniform(HEADLINE_LABEL), boxes))


def draw_page_text(
    rng: Generator,
    canvas: Canvas,
    text_lines: list[Pixels],
    paragraph_count: int,
    page_color: Pixels | None = None,
) -> None:
    """Draws paragraphs of small text, and usually a headline of one to three lines."""
    body_size = rng.uniform(2.5, 8.5)
    for _ in range(paragraph_count):
        height = sample_log_uniform(rng, body_size + 1, 39 * paragraph_count)
        rectangle = sample_rectangle(rng, rng.uniform(50, 270), height)
        draw_text(rng, canvas, text_lines, rectangle, body_size, page_color, is_headline=False)
    if rng.random() < 0.8:
        size = sample_log_uniform(rng, max(9, 1.9 * body_size), 54)
        row_count = rng.choice([1, 1, 2, 3]) if size < 36 else 1
        left, top, width, height = sample_rectangle(
            rng, rng.uniform(100, 283), size * (1.5 * row_count - 0.4)
        )
        top = int(rng.choice([top, top // 5, SCENE_SIZE - height - top // 5], p=(0.4, 0.4, 0.2)))
        rectangle = left, top, width, height
        draw_text(rng, canvas, text_lines, rectangle, size, page_color, is_headline=True)


def make_contour(rng: Generator, shape_name: str) -> NDArray[np.float64]:
    """The vertices of a closed curve around the origin, within a radius of about 1."""
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    if shape_name == "ellipse":
        return circle
    if shape_name == "box":  # with sharp or round corners
        return np.sign(circle) * np.abs(circle) ** rng.choice([0.001, 0.001, 0.15, 0.4])
    if shape_name == "polygon":
        return circle[:: rng.choice([32, 24, 16, 12])]
    waves = sum(rng.normal(0, 0.12) * np.cos(n * angles + rng.uniform(0, 7)) for n in range(2, 8))
    return circle * (1 + waves)[:, None]


def make_shapes(rng: Generator) -> tuple[list[Pixels], bool]:
    """The alphas of shapes that are scattered or on a grid, and whether they are filled."""
    grid = [(1, 1), (1, 1), (2, 1), (3, 1), (5, 1), (2, 2), (3, 2)][rng.integers(7)]
    grid = grid[::-1] if rng.random() < 0.25 else grid
    is_aligned, is_filled = rng.random() < 0.5, rng.random() < 0.78
    shape_name = rng.choice(["ellipse", "ellipse", "box", "box", "polygon", "blob"])
    pitch = SUPERSAMPLED_SIZE * rng.uniform(0.7, 1) / np.array(grid)
    radii = pitch / 2 * rng.uniform(0.4, 0.92, 2)
    alphas = []
    for index in np.ndindex(grid):
        if is_aligned:
            center = SUPERSAMPLED_SIZE / 2 + (np.add(index, 0.5) - np.divide(grid, 2)) * pitch
        else:
            radius = sample_log_uniform(rng, 13, 245 / np.prod(grid) ** 0.5)
            radii = radius * rng.uniform(0.7, 1.3, 2)
            center = SUPERSAMPLED_SIZE * rng.uniform(-0.1, 1.1, 2).clip(0, 1)
        angle = rng.uniform(0, 7) * (not is_aligned and rng.random() < 0.4)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        points = [np.int32(16 * ((make_contour(rng, shape_name) * radii) @ rotation + center))]
        alpha = np.zeros((SUPERSAMPLED_SIZE, SUPERSAMPLED_SIZE), np.uint8)
        if is_filled:
            cv2.fillPoly(alpha, points, 255, shift=4)
        else:
            thickness = max(3, int(radii.min() * rng.uniform(0.05, 0.55)))
            cv2.polylines(alpha, points, True, 255, thickness, shift=4)
        alphas.append(resize_to_scene(alpha))
    return alphas, is_filled


def draw_shapes(rng: Generator, canvas: Canvas, text_lines: list[Pixels]) -> None:
    background, deviation = (values[:, 0] for values in cv2.meanStdDev(canvas.image))
    alphas, is_filled = make_shapes(rng)
    if rng.random() < 0.25:
        draw_shadow(rng, canvas, np.max(alphas, 0))
    is_monochrome, color = rng.random() < 0.4, None
    for alpha in alphas:
        if color is None or not is_monochrome:
            color = sample_contrasting_color(rng, background, min(14 + 3 * deviation.max(), 110))
        body = Canvas(make_shaded(color, make_gradient(rng) * float(rng.choice([0, 0, 15, 40]))))
        left, top, width, height = cv2.boundingRect(alpha)
        if is_filled and min(width, height) > 38 and rng.random() < 0.45:
            # A lid and printed text belong to the product, even in the background's color.
            if rng.random() < 0.5:
                body.image[: top + int(height * rng.uniform(0.1, 0.5))] = sample_color(rng)
            rectangle = left + width // 5, top + height // 5, 3 * width // 5, 3 * height // 5
            text = make_text_block(rng, text_lines, rectangle, rng.uniform(0.08, 0.25) * height)
            text_color = background if rng.random() < 0.6 else sample_color(rng)
            body.composite(text[int(rng.random() < 0.2)], make_uniform(text_color))
        canvas.composite(alpha, body.image, SUBJECT_LABEL)


def draw_lettering(rng: Generator, canvas: Canvas, text_lines: list[Pixels]) -> None:
    """Draws a wordmark or a signature."""
    background = cv2.mean(canvas.image)[:3]
    if rng.random() < 0.5:
        size = sample_log_uniform(rng, 26, 190)
        width, height = rng.uniform(170, SCENE_SIZE), size * rng.uniform(1.1, 2.6)
        alpha = make_text_block(rng, text_lines, sample_rectangle(rng, width, height), size)[0]
        label = LOGO_LABEL
    else:
        strokes = np.zeros((SUPERSAMPLED_SIZE, SUPERSAMPLED_SIZE), np.uint8)
        time = np.linspace(-1, 1, 300)[:, None]
        for _ in range(rng.integers(1, 4)):
            path = SUPERSAMPLED_SIZE / 2 + rng.normal(0, 40, 2) + time * rng.normal((180, 0), 50)
            for _ in range(3):
                wave = np.sin(time * rng.uniform(2, 30) + rng.uniform(0, 7, 2))
                path += wave * rng.normal(0, (23, 58))
            thickness = int(sample_log_uniform(rng, 4, 20))
            cv2.polylines(strokes, [np.int32(path)], False, 255, thickness)
        alpha, label = resize_to_scene(strokes), SUBJECT_LABEL
    layer = make_uniform(sample_contrasting_color(rng, background, 45))
    if rng.random() < 0.4:
        layer[:, rng.integers(SCENE_SIZE) :] = sample_contrasting_color(rng, background, 45)
    canvas.composite(alpha, layer, label)


def draw_logo(rng: Generator, canvas: Canvas, text_lines: list[Pixels]) -> None:
    """Draws an icon with a wordmark beside or under it."""
    background = cv2.mean(canvas.image)[:3]
    width, font_size = int(rng.uniform(45, 100)), rng.uniform(16, 54)
    height = int(width * rng.uniform(1, 2))
    if rng.random() < 0.55:
        left, top = 10, (SCENE_SIZE - height) // 2
        text_area = width + 20, int((SCENE_SIZE - font_size) / 2), SCENE_SIZE - width - 30
    else:
        left, top = (SCENE_SIZE - width) // 2, 15
        text_area = 30, top + height + 12, SCENE_SIZE - 60
    icon = np.zeros(SCENE_SHAPE, np.uint8)
    icon[top : top + height, left : left + width] = cv2.resize(
        np.max(make_shapes(rng)[0], 0), (width, height), interpolation=cv2.INTER_AREA
    )
    text = make_text_block(rng, text_lines, (*text_area, int(font_size) + 3), font_size)[0]
    for alpha in icon, text:
        color = sample_contrasting_color(rng, background, 65)
        canvas.composite(alpha, make_uniform(color), SUBJECT_LABEL)
