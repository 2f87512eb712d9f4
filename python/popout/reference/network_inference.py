"""Runs a model on an image of any size and aspect ratio. docs/network.md describes the steps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .accurate_model import run_accurate_network
from .fast_model import run_network
from .letterbox import Box, find_content_box
from .pipeline import compute_tonal_range, is_blank
from .resampling import Floats, Size, resize, round_half_up

ROI_MARGIN, REFINEMENT_WEIGHT = 0.12, 0.65
MAX_ELONGATION = 2.5
MAX_TILE_ELONGATION, MAX_TILE_COUNT = 1.6, 39
MAX_GAIN = 8
BACKGROUND_LOGIT = -10
COARSE_SIDE_LENGTH, BORDER_TOLERANCE = 112, 5


def compute_gaze_log_density(rgb: Floats) -> Floats:
    """Return the logarithm of a density whose mean is 1."""
    gaze = run_network(rgb).gaze
    log_density: Floats = gaze - np.log(np.exp(gaze).mean())
    return log_density


@dataclass(frozen=True)
class Predictor:
    """One output of a model, and the side lengths of the squares that it works on."""

    compute_logits: Callable[[Floats], Floats]
    input_side_length: int
    roi_side_length: int
    grid_side_length: int
    max_roi_fraction: float = 1

    def run_pass(self, rgb: Floats, side_length: int, output_size: Size) -> Floats:
        """Resize `rgb` to a square, normalize its contrast, and return logits at `output_size`."""
        square = resize(rgb, (side_length, side_length))
        if is_blank(square):
            return np.full(output_size, BACKGROUND_LOGIT, np.float32)
        low, high = compute_tonal_range(square)
        normalized = 0.5 + (square - (low + high) / 2) / max(high - low, 1 / MAX_GAIN)
        return resize(self.compute_logits(normalized.clip(0, 1)), output_size)


GAZE_PREDICTOR = Predictor(compute_gaze_log_density, 224, 224, COARSE_SIDE_LENGTH)
SUBJECT_PREDICTORS = {
    "fast": Predictor(lambda rgb: run_network(rgb).subject, 192, 224, COARSE_SIDE_LENGTH),
    "accurate": Predictor(run_accurate_network, 288, 288, 288, max_roi_fraction=0.3),
}


class NetworkInference:
    """The global pass's `logits` of an H×W×3 image in [0, 1], on a grid of `grid_size`."""

    def __init__(self, rgb: Floats, predictor: Predictor, *, is_tile: bool = False) -> None:
        self.rgb, self.predictor = rgb, predictor
        side_length = predictor.input_side_length
        self.input_image = resize(rgb, (side_length, side_length))
        image_size = rgb.shape[0], rgb.shape[1]
        tile_count = 0 if is_tile else choose_tile_count(image_size)
        self.grid_size = compute_grid_size(image_size, tile_count, predictor.grid_side_length)
        self.grid_image = self.make_image(self.grid_size)

        self.content_box = find_grid_content_box(self.grid_image, image_size, tile_count)
        content = self.crop_source(self.content_box)
        is_content_uniform = is_blank(resize(content, (side_length, side_length)))
        if tile_count:
            self.logits = self.run_tiles(tile_count, axis=int(image_size[1] > image_size[0]))
        elif is_content_uniform:
            self.logits = predictor.run_pass(rgb, side_length, self.grid_size)
        else:
            self.logits = np.full(self.grid_size, BACKGROUND_LOGIT, np.float32)
            content_size = get_size(self.content_box)
            self.logits[self.content_box] = predictor.run_pass(content, side_length, content_size)
        if is_content_uniform and predictor is not GAZE_PREDICTOR:
            label_box_if_enclosed(self.content_box, self.logits)
            self.content_box = slice(0, 0), slice(0, 0)

    def make_image(self, size: Size) -> Floats:
        """Return the image at `size`, from the network's input if that is large enough."""
        is_input_sufficient = min(self.rgb.shape[:2]) >= len(self.input_image) >= max(size)
        return resize(self.input_image if is_input_sufficient else self.rgb, size)

    def crop_source(self, grid_box: Box) -> Floats:
        return self.rgb[rescale_box(grid_box, self.grid_size, self.rgb.shape[:2])]

    def refine_subject_roi(self) -> Floats:
        """Return `logits`, blended with a second pass on the subject's mirrored bounding box."""
        logits = self.logits.copy()
        positions = np.argwhere(logits > 0)
        if not len(positions):
            return logits
        low, high = positions.min(0), positions.max(0) + 1
        padding = 1 + int(np.float32(ROI_MARGIN) * np.sqrt(np.float32((high - low).prod())))
        rows, columns = (
            slice(max(begin - padding, bound.start), min(end + padding, bound.stop))
            for begin, end, bound in zip(low, high, self.content_box, strict=True)
        )
        roi = rows, columns
        max_roi_area = self.predictor.max_roi_fraction * math.prod(get_size(self.content_box))
        if math.prod(get_size(roi)) > max_roi_area:
            return logits
        region = self.crop_source(roi)
        if 0 < max(region.shape[:2]) <= 2 * MAX_ELONGATION * min(region.shape[:2]):
            side_length = self.predictor.roi_side_length
            mirrored = self.predictor.run_pass(region[:, ::-1], side_length, get_size(roi))
            logits[roi] += REFINEMENT_WEIGHT * (mirrored[:, ::-1] - logits[roi])
        return logits

    def run_tiles(self, tile_count: int, axis: int) -> Floats:
        """Return the cross-faded logits of tiles that overlap by half along `axis`."""
        starts = [i * self.grid_size[axis] // (tile_count + 1) for i in range(tile_count + 2)]
        blended = np.zeros(self.grid_size, np.float32)
        for tile in range(tile_count):
            begin, middle, end = starts[tile : tile + 3]
            slices = [slice(0, length) for length in self.grid_size]
            slices[axis] = slice(begin, end)
            box = slices[0], slices[1]
            knot_weights = tile == 0, 1, tile == tile_count - 1
            weights = np.interp(np.arange(begin, end) + 0.5, (begin, middle, end), knot_weights)
            logits = NetworkInference(self.crop_source(box), self.predictor, is_tile=True).logits
            blended[box] += resize(logits, get_size(box)) * np.expand_dims(weights, 1 - axis)
        return blended


def choose_tile_count(image_size: Size) -> int:
    """Return 0 for an image that needs no tiles."""
    elongation = max(image_size) / min(image_size)
    if elongation <= MAX_ELONGATION:
        return 0
    return min(math.ceil(2 * elongation / MAX_TILE_ELONGATION) - 1, MAX_TILE_COUNT)


def compute_grid_size(image_size: Size, tile_count: int, side_length: int) -> Size:
    height, width = image_size
    lengths = side_length, side_length // 2 * max(tile_count + 1, 2)
    return min(lengths[height > width], height), min(lengths[height <= width], width)


def find_grid_content_box(grid: Floats, image_size: Size, tile_count: int) -> Box:
    """Detect borders on a coarse grid, and locate them on `grid` if it has the same ones."""
    coarse_size = compute_grid_size(image_size, tile_count, COARSE_SIDE_LENGTH)
    coarse = find_content_box(resize(grid, coarse_size), image_size)
    boxes = find_content_box(grid, image_size), rescale_box(coarse, coarse_size, grid.shape[:2])
    edges = [[(axis.start, axis.stop) for axis in box] for box in boxes]
    return boxes[0] if np.ptp(edges, axis=0).max() <= BORDER_TOLERANCE else boxes[1]


def get_size(box: Box) -> Size:
    return box[0].stop - box[0].start, box[1].stop - box[1].start


def rescale_box(box: Box, source_size: Sequence[int], target_size: Sequence[int]) -> Box:
    rows, columns = (
        slice(
            round_half_up(axis.start * target / source), round_half_up(axis.stop * target / source)
        )
        for axis, source, target in zip(box, source_size, target_size, strict=True)
    )
    return rows, columns


def label_box_if_enclosed(box: Box, logits: Floats) -> None:
    """A uniform stripe or rectangle is a subject. The pixels adjacent to `box` get a logit of 0."""
    if any(axis.start > 0 and axis.stop < n for axis, n in zip(box, logits.shape, strict=True)):
        logits[:] = BACKGROUND_LOGIT
        logits[tuple(slice(max(axis.start - 1, 0), axis.stop + 1) for axis in box)] = 0
        logits[box] = -BACKGROUND_LOGIT
