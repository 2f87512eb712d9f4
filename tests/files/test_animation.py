"""Animations and multi-page files: frames, timing, and notes on what is omitted."""

import io

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

import popout
from popout._files.writing import encode_image
from popout._thumbnail import CropShape, ImageCropper
from support.files import compute_mean_error, make_test_image, resize_with_pillow, run_cli


def make_frames(count):
    return [make_test_image(16, 24, x=x) for x in np.linspace(0.2, 0.8, count)]


def encode_animation(image_format, frames, **settings):
    first, *other_frames = map(Image.fromarray, frames)
    file = io.BytesIO()
    first.save(
        file, image_format, save_all=True, append_images=other_frames, lossless=True, **settings
    )
    return file.getvalue()


def crop_animation(data, image_format, shape):
    """The box, and the written file's frames, durations and loop count."""
    cropper = ImageCropper(data, [shape])
    with Image.open(
        io.BytesIO(encode_image(cropper.crop_frames(shape, image_format), image_format, 95))
    ) as image:
        loop, frames, durations = image.info.get("loop"), [], []
        for frame in ImageSequence.Iterator(image):
            frames.append(np.asarray(frame.convert("RGBA")))
            durations.append(frame.info.get("duration"))
    return cropper.find_box(shape), frames, durations, loop


@pytest.mark.parametrize("source", ["GIF", "WEBP", "PNG"])
@pytest.mark.parametrize("target", ["GIF", "WEBP", "PNG", "AVIF"])
def test_crop_preserves_frames_and_durations(source, target):
    scenes = [make_test_image(x=x) for x in (0.62, 0.7, 0.78)]
    data = encode_animation(source, scenes, duration=[40, 200, 70], loop=0)
    box, frames, durations, _ = crop_animation(data, target, CropShape(1, (30, 30)))
    assert box.left > 20
    assert durations == [40, 200, 70]
    for frame, pixels in zip(frames, scenes, strict=True):
        # The green separates the disk from the background, and lossy formats blur it least.
        assert (
            compute_mean_error(frame[..., 1], resize_with_pillow(pixels, box, (30, 30))[..., 1]) < 4
        )


@pytest.mark.parametrize(
    ("source", "loop", "target", "expected"),
    [
        *(("GIF", loop, "GIF", loop) for loop in (None, 0, 3)),
        ("WEBP", 3, "WEBP", 3),
        ("GIF", None, "WEBP", 1),
        ("WEBP", 1, "GIF", None),
    ],
)
def test_crop_preserves_play_count(source, loop, target, expected):
    data = encode_animation(
        source,
        [make_test_image(), make_test_image(x=0.3)],
        **({} if loop is None else {"loop": loop}),
    )
    assert crop_animation(data, target, CropShape(1))[3] == expected


@pytest.mark.parametrize("image_format", ["GIF", "WEBP", "PNG"])
def test_crop_disposes_transparent_frames(image_format):
    disks = [make_test_image(x=x)[..., 0] > 200 for x in (0.3, 0.5, 0.7)]
    sprites = [disk[..., None] * np.array([230, 40, 30, 255], np.uint8) for disk in disks]
    data = encode_animation(
        image_format, sprites, duration=50, **({"disposal": 2} if image_format == "GIF" else {})
    )
    assert_array_equal(
        [frame[..., 3] > 0 for frame in crop_animation(data, image_format, CropShape(1.5))[1]],
        disks,
    )


def test_gif_supports_transparency_after_opaque_frame():
    frames = [np.full((8, 8, 4), 255, np.uint8) for _ in range(3)]
    frames[1][:4] = frames[2][4:] = 0
    data = encode_image(
        ImageCropper(encode_animation("PNG", frames), [CropShape(1)]).crop_frames(
            CropShape(1), "GIF"
        ),
        "GIF",
        0,
    )
    with av.open(io.BytesIO(data)) as clip:
        decoded = np.array([frame.to_ndarray(format="rgba") for frame in clip.decode(video=0)])
    assert_array_equal(decoded[..., 3] > 0, np.array(frames)[..., 3] > 0)


def test_pixel_limit_counts_all_decoded_frames(monkeypatch):
    data = encode_animation("GIF", [make_test_image(x=x) for x in (0.3, 0.5, 0.7)])
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 6000)
    assert compute_mean_error(popout.thumbnail(data, (90, 60)), make_test_image(x=0.3)) < 1
    with pytest.raises(ValueError, match="of 3 frames, is over the limit"):
        ImageCropper(data, [CropShape(1)])


@pytest.mark.parametrize(
    ("source", "durations", "target", "expected"),
    [
        ("WEBP", [17, 17, 16] * 2, "GIF", [20, 30, 20, 30]),
        ("WEBP", [15, 15, 2000, 12], "GIF", [20, 2020]),
        ("WEBP", [25, 25, 25, 25], "GIF", [20, 30, 30, 20]),
        ("WEBP", [17, 17, 16], "WEBP", [17, 17, 16]),
        ("AVIF", [8, 8, 8, 8], "WEBP", [16, 16]),
        ("AVIF", [40, 200, 70], "GIF", [40, 200, 70]),
        ("AVIF", [1, 1], "GIF", [100, 100]),
        ("GIF", [0, 10, 20], "AVIF", [100, 100, 20]),
        ("PNG", [0, 5, 30], "WEBP", [100, 100, 30]),
    ],
)
def test_crop_preserves_duration_in_browsers(source, durations, target, expected):
    data = encode_animation(source, make_frames(len(durations)), duration=durations)
    assert crop_animation(data, target, CropShape(1.5))[2] == expected


@pytest.mark.parametrize(
    ("source", "line", "expected"),
    [
        ("GIF", "crop --aspect 1 -o out.avif", "the play count of 1 is omitted"),
        ("AVIF", "crop --aspect 1 -o out.gif", "the play count of an AVIF cannot be read"),
        ("WEBP", "crop --aspect 1 -o out.gif", "1 of 3 frames are dropped"),
        ("GIF", "crop --aspect 1 -o out.jpg", "only the first frame"),
        ("WEBP", "cutout -o out.png", "only the first frame"),
        ("PNG", "map -o out.png", "only the first frame"),
        ("TIFF", "crop --aspect 1 --size 9x9 -o out/", "only the first of 3 pages"),
        ("JXL", "crop --aspect 1 -o out.gif", "only the first of 3 frames"),
        ("GIF", "crop --aspect 1 -o out.webp", ""),
        ("pyramid", "crop --aspect 1 -o out.png", ""),
    ],
)
@pytest.mark.usefixtures("in_temporary_directory")
def test_cli_notes_omitted_frames_once(tmp_path, capsys, source, line, expected):
    frames, path = make_frames(3), tmp_path / "input"
    if source == "JXL":
        path.write_bytes(imagecodecs.jpegxl_encode(np.stack(frames), effort=1))
    elif source == "pyramid":
        tifffile.imwrite(path, frames[0])
        tifffile.imwrite(path, frames[0][::2, ::2], subfiletype=1, append="force")
    else:
        path.write_bytes(encode_animation(source, frames, duration=[20, 12, 40]))
    assert run_cli(*line.split(), path) == 0
    stderr = capsys.readouterr().err
    assert stderr.count(f"input: {expected}") == 1 if expected else stderr == ""
