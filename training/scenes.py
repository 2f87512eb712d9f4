"""Labeled training scenes: crops of photos, and composites such as products, posters and pages."""

from collections.abc import Callable, Mapping

import cv2
import numpy as np
from numpy.random import Generator

from augmentation import reduce_detail, stylize_as_drawing
from canvas import (
    SCENE_SIZE,
    SUBJECT_LABEL,
    Canvas,
    X,
    Y,
    draw_shadow,
    make_grid_background,
    make_studio_background,
    make_texture,
    make_uniform,
    make_value_noise,
    sample_color,
    sample_log_uniform,
    sample_studio_color,
)
from drawings import (
    Rectangle,
    draw_lettering,
    draw_logo,
    draw_page_text,
    draw_shapes,
    sample_rectangle,
)
from photos import SUBJECT, Photo, Pixels
from products import draw_assembly, draw_bottle
from thin_structures import draw_furry_object, draw_potted_plant
from windows import (
    clamp_window,
    sample_portrait_window,
    sample_subject_window,
    sample_window,
    warp_window,
)

type SceneFactory = Callable[[Generator], Canvas]


def choose_factory(rng: Generator, weights: Mapping[SceneFactory, float]) -> SceneFactory:
    probabilities = np.array(list(weights.values())) / sum(weights.values())
    return list(weights)[rng.choice(len(weights), p=probabilities)]


def are_faces_in_subject(photo: Photo) -> bool:
    x, y = np.int32((photo.faces[:, :2] + photo.faces[:, 2:]).T / 2)
    return bool(photo.labels[:, :, SUBJECT].take(y * photo.labels.shape[1] + x, mode="clip").all())


class SceneGenerator:
    """Each `make_*` method is a `SceneFactory`, whose result depends only on `rng`."""

    def __init__(self, duts: list[Photo], osie: list[Photo], text_lines: list[Pixels]) -> None:
        with_faces = [photo for photo in duts if len(photo.faces)]
        self.people = [photo for photo in with_faces if are_faces_in_subject(photo)]
        self.duts, self.osie, self.text_lines = duts + with_faces, osie, text_lines

    def choose_photo(self, rng: Generator) -> Photo:
        return self.duts[rng.integers(len(self.duts))]

    def sample_foreground(self, rng: Generator, max_scale: float) -> Canvas:
        """A photo's whole subject, in a window of up to `max_scale` times its size."""
        photo = self.choose_photo(rng)
        window = sample_subject_window(rng, photo, sample_log_uniform(rng, 1, max_scale), 0.5)
        return warp_window(rng, photo, window)

    def make_photo(self, rng: Generator) -> Canvas:
        photo = self.choose_photo(rng)
        if rng.random() < 0.2:  # as in the refinement pass
            window = sample_subject_window(rng, photo, rng.uniform(1.05, 1.6), 0.8)
            window = clamp_window(photo, window)
        else:
            window = sample_window(rng, photo, 0.55, 1.15)
        return warp_window(rng, photo, window, rng.normal(0, 7) * (rng.random() < 0.3))

    def make_gaze_photo(self, rng: Generator) -> Canvas:
        photo = self.osie[rng.integers(len(self.osie))]
        return warp_window(rng, photo, sample_window(rng, photo, 0.6, 1.1))

    def make_portrait(self, rng: Generator) -> Canvas:
        photo = self.people[rng.integers(len(self.people))]
        return warp_window(rng, photo, sample_portrait_window(rng, photo))

    def make_studio_portrait(self, rng: Generator) -> Canvas:
        portrait = self.make_portrait(rng)
        background = make_studio_background(rng, sample_color(rng, 0.3))
        canvas = Canvas(background if rng.random() < 0.5 else portrait.image, portrait.labels)
        canvas.composite(portrait.alpha, portrait.image)
        if rng.random() < 0.35:  # a plain shirt
            shirt = cv2.addWeighted(make_uniform(sample_color(rng)), 0.88, portrait.image, 0.12, 0)
            canvas.composite(portrait.alpha * (rng.uniform(0.2, 0.5) < Y), shirt)
        return canvas

    def make_product(self, rng: Generator) -> Canvas:
        """One or two subjects of photos on a studio background."""
        color = sample_color(rng, 0.35)
        canvas = Canvas(make_studio_background(rng, color))
        count = rng.choice([1, 2], p=(0.87, 0.13))
        for _ in range(count):
            photo, scale = self.choose_photo(rng), count * sample_log_uniform(rng, 1, 2.2)
            window = sample_subject_window(rng, photo, scale, count / 2)
            if rng.random() < 0.2:
                window = sample_window(rng, photo, 0.9, 1.2)
            foreground = warp_window(rng, photo, window)
            alpha, layer = foreground.alpha, foreground.image
            if rng.random() < 0.65:
                draw_shadow(rng, canvas, alpha)
            canvas.composite(
                alpha, reduce_detail(rng, layer, color) if rng.random() < 0.4 else layer
            )
            canvas.labels = cv2.max(canvas.labels, cv2.copyTo(foreground.labels, alpha))
        return canvas

    def make_assembly(self, rng: Generator) -> Canvas:
        color = sample_studio_color(rng)
        is_studio = rng.random() < 0.85
        canvas = (
            Canvas(make_studio_background(rng, color)) if is_studio else self.make_background(rng)
        )
        texture = self.make_page(rng) if rng.random() < 0.3 else self.make_background(rng)
        draw_assembly(rng, canvas, color, texture.image)
        return canvas

    def make_bottle(self, rng: Generator) -> Canvas:
        color, is_studio = sample_studio_color(rng), rng.random() < 0.88
        canvas = (
            Canvas(make_studio_background(rng, color)) if is_studio else self.make_background(rng)
        )
        draw_bottle(rng, canvas, color, self.text_lines, allow_glass=is_studio)
        quarter_turns = rng.choice(4, p=(0.8, 0.08, 0.04, 0.08))
        return Canvas(*(np.rot90(a, quarter_turns).copy() for a in (canvas.image, canvas.labels)))

    def make_background(self, rng: Generator) -> Canvas:
        """A window of a photo that excludes its subject, or a synthetic texture."""
        for _ in range(24 * (rng.random() < 0.75)):
            photo = self.choose_photo(rng)
            left, top, width, height = map(int, sample_window(rng, photo, 0.25, 0.6))
            if not photo.labels[top : top + height : 4, left : left + width : 4].any():
                return warp_window(rng, photo, (left, top, width, height))
        return Canvas(make_texture(rng, sample_color(rng, 0)))

    def make_any_background(self, rng: Generator, studio_probability: float) -> Canvas:
        if rng.random() < studio_probability:
            return Canvas(make_studio_background(rng, sample_color(rng, 0.35)))
        return self.make_background(rng)

    def make_furry_object(self, rng: Generator) -> Canvas:
        canvas = self.make_any_background(rng, 0.3)
        foreground = (
            self.make_portrait(rng) if rng.random() < 0.25 else self.sample_foreground(rng, 1.7)
        )
        draw_furry_object(rng, canvas, foreground)
        return canvas

    def make_potted_plant(self, rng: Generator) -> Canvas:
        canvas = self.make_any_background(rng, 0.5)
        draw_potted_plant(rng, canvas)
        return canvas

    def make_drawn_figure(self, rng: Generator) -> Canvas:
        photo = (
            self.people[rng.integers(len(self.people))]
            if rng.random() < 0.6
            else self.choose_photo(rng)
        )
        window = sample_subject_window(rng, photo, rng.uniform(0.9, 1.6), 0.5)
        figure = warp_window(rng, photo, clamp_window(photo, window))
        figure.image = stylize_as_drawing(rng, figure.image, figure.alpha)
        if rng.random() < 0.5:
            background = make_studio_background(rng, sample_color(rng, 0.5))
            figure.composite(255 - figure.alpha, background)
        return figure

    def make_object_on_grid(self, rng: Generator) -> Canvas:
        canvas, foreground = Canvas(make_grid_background(rng)), self.sample_foreground(rng, 2)
        canvas.composite(foreground.alpha, foreground.image, foreground.labels)
        return canvas

    def make_spanning_object(self, rng: Generator) -> Canvas:
        """A plank, pipe or strap that crosses the whole frame."""
        canvas = Canvas(make_studio_background(rng, sample_color(rng, 0.5)))
        slope = rng.normal(0, 0.1) * (rng.random() < 0.5)
        distance = np.abs((X, Y)[rng.integers(2)] + slope * (X + Y) - rng.normal(0, 0.1))
        alpha = np.uint8(255 * np.clip((rng.uniform(0.06, 0.4) - distance) * SCENE_SIZE / 2, 0, 1))
        if rng.random() < 0.4:
            draw_shadow(rng, canvas, alpha)
        kernel_size = [(1, 1), (41, 1), (1, 41)][rng.integers(3)]
        canvas.composite(
            alpha, cv2.blur(self.make_background(rng).image, kernel_size), SUBJECT_LABEL
        )
        return canvas

    def make_small_objects(self, rng: Generator) -> Canvas:
        canvas, photo = self.make_background(rng), self.choose_photo(rng)
        scale = sample_log_uniform(rng, 2.5, 9)
        for _ in range(rng.choice([1, 1, 2, 3, 4])):
            foreground = warp_window(rng, photo, sample_subject_window(rng, photo, scale, 1))
            canvas.composite(foreground.alpha, foreground.image, foreground.labels)
            photo = self.choose_photo(rng) if rng.random() < 0.5 else photo
        return canvas

    def insert_photo(self, rng: Generator, canvas: Canvas, rectangle: Rectangle) -> None:
        left, top, width, height = rectangle
        photo, region = self.make_photo(rng), np.s_[top : top + height, left : left + width]
        for target, source in (canvas.image, photo.image), (canvas.labels, photo.labels):
            target[region] = cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA)

    def make_framed_photo(self, rng: Generator) -> Canvas:
        """A photo with letterbox bars, a frame or a caption bar."""
        edges = [(1, 0, 1, 0), (0, 1, 0, 1), (1, 1, 1, 1), (0, 0, 0, 1)][rng.integers(4)]
        left, top, right, bottom = (edge * int(sample_log_uniform(rng, 6, 80)) for edge in edges)
        if edges[:2] == edges[2:]:
            right, bottom = left, top
        canvas = Canvas(make_uniform(sample_color(rng, 0.3) * (rng.random() < 0.6)))
        rectangle = left, top, SCENE_SIZE - left - right, SCENE_SIZE - top - bottom
        self.insert_photo(rng, canvas, rectangle)
        return canvas

    def make_poster(self, rng: Generator) -> Canvas:
        weights = {self.make_photo: 2, self.make_product: 1, self.make_small_objects: 1}
        canvas = choose_factory(rng, weights)(rng)
        draw_page_text(rng, canvas, self.text_lines, rng.integers(3))
        return canvas

    def make_page(self, rng: Generator) -> Canvas:
        canvas = Canvas(make_uniform(sample_color(rng, 0.55)))
        for _ in range(rng.integers(3)):  # a menu, a sidebar or a footer
            np.rot90(canvas.image, rng.integers(4))[: rng.integers(8, 51)] = sample_color(rng)
        page_color = canvas.image[SCENE_SIZE // 2, SCENE_SIZE // 2].copy()
        draw_page_text(rng, canvas, self.text_lines, rng.integers(2, 7), page_color)
        if rng.random() < 0.55:
            rectangle = sample_rectangle(rng, rng.uniform(77, 257), rng.uniform(64, 167))
            self.insert_photo(rng, canvas, rectangle)
        elif rng.random() < 0.25:
            draw_shapes(rng, canvas, self.text_lines)
        return canvas

    def make_shapes(self, rng: Generator) -> Canvas:
        """Flat shapes, a wordmark or a signature."""
        is_lettering = rng.random() < 0.25
        canvas = self.make_any_background(rng, 1 if is_lettering else 0.75)
        (draw_lettering if is_lettering else draw_shapes)(rng, canvas, self.text_lines)
        return canvas

    def make_logo(self, rng: Generator) -> Canvas:
        canvas = Canvas(make_uniform(sample_color(rng, 0.6)))
        draw_logo(rng, canvas, self.text_lines)
        return canvas

    def make_empty(self, rng: Generator) -> Canvas:
        """A scene with no subject."""
        if rng.random() < 0.65:
            return self.make_background(rng)
        noise = np.dstack([make_value_noise(rng, sample_log_uniform(rng, 40, 400)) for _ in "rgb"])
        wall = make_studio_background(rng, sample_color(rng))
        return Canvas(np.uint8((wall + noise * sample_log_uniform(rng, 0.5, 35)).clip(0, 255)))
