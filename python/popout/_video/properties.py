"""The properties that all frames of a video have in common."""

from dataclasses import dataclass, field
from fractions import Fraction

from .orientation import Orientation
from .tone_mapping import DEFAULT_HDR_PEAK


@dataclass(frozen=True)
class VideoProperties:
    size: tuple[int, int]
    """The stored (width, height)."""
    frame_rate: Fraction
    pixel_aspect: Fraction = Fraction(1)
    """The width / height of a stored pixel."""
    orientation: Orientation = field(default_factory=Orientation)
    hdr_peak: float = DEFAULT_HDR_PEAK
    """The light that tone mapping maps to white, as a multiple of diffuse white."""

    @property
    def display_size(self) -> tuple[int, int]:
        return self.orientation.transpose_pair(self.size)

    @property
    def square_pixel_size(self) -> tuple[int, int]:
        """The stored size, with the width scaled so that the pixels are square."""
        width, height = self.size
        return max(1, round(width * self.pixel_aspect)), height
