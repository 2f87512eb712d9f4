"""Detects letterbox bars and uniform frames, which would waste much of a network's input."""

import numpy as np

from .resampling import Floats, Size

type Box = tuple[slice, slice]

COLOR_TOLERANCE = 6 / 255
MAX_BAR_FRACTION = 0.45
MIN_EDGE_FRACTION = 0.6
MIN_LINE_COUNT = 24
MAX_FRAME_THICKNESS_RATIO, MIN_FRAMED_AREA_FRACTION = 1.5, 0.42


def find_content_box(rgb: Floats, image_size: Size) -> Box:
    """Return the box inside any bars or frame of `rgb`, a resized copy of an `image_size` image."""
    height, width = rgb.shape[:2]
    full_box = slice(0, height), slice(0, width)
    # The top, bottom, left and right edges, each as lines from that edge inwards.
    views = rgb, rgb[::-1], rgb.swapaxes(0, 1), rgb.swapaxes(0, 1)[::-1]
    differing = [(compute_color_distance(v - v[0, 0]) > COLOR_TOLERANCE).mean(1) for v in views]
    margins = [int(np.append(fractions == 0, False).argmin()) for fractions in differing]

    def has_gutter(edge: int) -> bool:
        """Whether a line between the margins has only the corner's color, as between objects."""
        return not differing[edge][margins[edge] :][: -margins[edge + 1] or None].all()

    if any(margins[:2]) and any(margins[2:]):
        if min(height, width) < MIN_LINE_COUNT:
            return full_box
        top, bottom, left, right = (margin + 1 for margin in margins)
        inner = np.repeat([1 - (left + right) / width, 1 - (top + bottom) / height], 2).clip(0)
        thicknesses = np.add(margins, 1) * np.repeat(np.divide(image_size, (height, width)), 2)
        is_uneven = thicknesses.max() > MAX_FRAME_THICKNESS_RATIO * thicknesses.min()
        if is_uneven or inner[0] * inner[2] < MIN_FRAMED_AREA_FRACTION:
            return full_box
        edge_fractions = [differing[edge][margins[edge] + 1] for edge in range(4)]
        is_thin = np.divide(margins, np.repeat((height, width), 2)) <= MAX_BAR_FRACTION
        edge_count = (is_thin & (edge_fractions > MIN_EDGE_FRACTION * inner)).sum()
        if edge_count < 3 or has_gutter(0) or has_gutter(2):
            return full_box
        return slice(top, height - bottom), slice(left, width - right)
    if has_gutter(2 if any(margins[:2]) else 0):
        return full_box

    def has_bar_edge_at(edge: int, line: int) -> bool:
        fractions = differing[edge]
        if len(fractions) < MIN_LINE_COUNT or not 0 < line <= MAX_BAR_FRACTION * len(fractions):
            return False
        return bool(fractions[line - 1] == 0 and fractions[line + 1] > MIN_EDGE_FRACTION)

    def measure_bar(edge: int) -> int:
        margin, opposite = margins[edge], margins[edge ^ 1]
        if has_bar_edge_at(edge, margin):
            return margin + 1
        # Subtitles may interrupt a bar, which is then as thick as the opposite one.
        is_symmetric = has_bar_edge_at(edge, opposite) or has_bar_edge_at(edge, opposite - 1)
        return (
            opposite + 1 if margin and has_bar_edge_at(edge ^ 1, opposite) and is_symmetric else 0
        )

    top, bottom, left, right = map(measure_bar, range(4))
    return slice(top, height - bottom), slice(left, width - right)


def compute_color_distance(difference: Floats) -> Floats:
    """Chroma has less weight than luma, since JPEG bleeds it several pixels into a bar."""
    luma = abs(difference @ [0.3, 0.59, 0.11])
    distance: Floats = np.maximum(luma, 0.3 * abs(difference).max(-1))
    return distance
