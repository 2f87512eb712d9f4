"""The per-image job of `popout crop`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._files import FileLike
from ..._files.formats import ANIMATED_FORMATS
from ..._thumbnail import CropShape, Focus, ImageCropper
from ..batch.worker import Output


@dataclass(frozen=True)
class CropJob:
    shapes: Mapping[str, CropShape]
    """Keyed by name, such as 300x200 and 16x9."""
    tight: bool
    focus: Focus
    is_round: bool
    keep: Sequence[tuple[int, int, int, int]]
    background: Sequence[int] | None
    quality: int
    keep_metadata: bool
    as_json: bool

    def __call__(
        self, source: FileLike, *outputs: Output | None, thread_count: int
    ) -> Iterator[dict[str, Any]]:
        # Shapes whose outputs exist stay in the list, which determines the decoded size.
        shapes = list(self.shapes.values())
        animated = all(output.format in ANIMATED_FORMATS for output in outputs if output)
        cropper = ImageCropper(
            source, shapes, self.keep, self.tight, thread_count, animated, self.focus
        )
        for index, (name, shape) in enumerate(self.shapes.items()):
            record: dict[str, Any] = {"shape": name} if len(shapes) > 1 else {}
            if outputs:
                if (output := outputs[index]) is None:
                    continue
                frames = cropper.crop_frames(shape, output.format, self.background, self.is_round)
                output.write_image(frames, self.quality, self.keep_metadata)
                record["output"] = output.name
            if self.as_json:
                width, height = cropper.size
                yield record | {
                    "width": width,
                    "height": height,
                    "box": list(cropper.find_box(shape)),
                    "focal_point": list(cropper.find_focal_point()),
                }
