"""Images and files for the tests of reading, writing and the command line."""

import multiprocessing
import struct
import sys
import threading
import time
import zlib

import numpy as np
from PIL import Image, ImageCms

from popout.cli import main

POPOUT = [sys.executable, "-m", "popout"]

# For each EXIF orientation, the transform from upright pixels to stored pixels.
ORIENTATION_TRANSFORMS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def make_test_image(height=60, width=90, x=0.68, y=0.45):
    """A red disk, centered at (x, y), on a gently shaded blue background."""
    rows, columns = np.mgrid[:height, :width]
    shade = 20 * rows / height + 10 * columns / width
    pixels = np.dstack([60 + shade, 110 + shade, 170 + shade]).astype(np.uint8)
    radius = 0.2 * min(height, width)
    pixels[np.hypot(rows - y * height, columns - x * width) < radius] = (230, 40, 30)
    return pixels


def save_image(path, pixels=None, *, orientation=None, **settings):
    """Write an image that is `pixels` when upright."""
    pixels = make_test_image() if pixels is None else pixels
    if orientation is not None:
        pixels = ORIENTATION_TRANSFORMS[orientation](pixels)
        settings["exif"] = Image.Exif()
        settings["exif"][274] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **settings)
    return path


def save_heic(path, pixels=None, *, orientation=1, **settings):
    """Write 8-bit pixels, or 16-bit ones at 10 bits."""
    import pillow_heif

    exif = Image.Exif()
    exif[274] = orientation
    stored = ORIENTATION_TRANSFORMS[orientation](
        make_test_image(64, 96) if pixels is None else pixels
    )
    mode = "RGB" if stored.dtype == np.uint8 else "RGB;16"
    heif = pillow_heif.from_bytes(mode, stored.shape[1::-1], stored.tobytes())
    heif.save(path, **{"quality": 90, "exif": exif.tobytes(), **settings})
    return path


def save_png(path, pixels, **chunks):
    """Write 8- or 16-bit pixels with additional `chunks`."""
    color_type = {(): 0, (2,): 4, (3,): 2, (4,): 6}[pixels.shape[2:]]
    rows = [row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels]
    return write_raw_png(path, pixels.shape[1::-1], 8 * pixels.itemsize, color_type, rows, **chunks)


def write_raw_png(path, size, depth, color_type, rows, **chunks):
    """Write a PNG from its scan lines' bytes, in ways that Pillow cannot."""
    parts = {
        "IHDR": struct.pack(">IIBBBBB", *size, depth, color_type, 0, 0, 0),
        **chunks,
        "IDAT": zlib.compress(b"".join(b"\0" + row for row in rows)),
        "IEND": b"",
    }
    data = b"\x89PNG\r\n\x1a\n"
    for name, body in parts.items():
        chunk = name.encode() + body
        data += struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(data)
    return path


def resize_with_pillow(pixels, box, size):
    return np.asarray(Image.fromarray(pixels).crop(box).resize(size, Image.Resampling.LANCZOS))


def compute_mean_error(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    return np.abs(np.asarray(actual, float) - expected).mean()


def make_rgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def make_gray_ink_profile():
    """A CMYK profile for a press whose cyan prints mid-gray, and whose other inks print black."""
    corners = [255 if ink == 0 else 137 if ink == 0b1000 else 0 for ink in range(16)]
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + bytes(range(256)) * 4
    table += b"".join(bytes([lightness, 128, 128]) for lightness in corners)
    table += bytes(range(256)) * 3
    body = struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    header = struct.pack(">I4xI", 128 + len(body), 0x02100000) + b"prtrCMYKLab " + bytes(12)
    return (header + b"acsp").ljust(128, b"\0") + body


def run_cli(*arguments):
    """Run the command line in this process, and return its exit status."""
    return main([str(argument) for argument in arguments])


def read_directory(directory):
    """Every file under a directory, hidden ones too, by relative name."""
    files = sorted(path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def make_linked_copies(source, directory, count):
    directory.mkdir()
    for number in range(count):
        (directory / f"{number:04}{source.suffix}").symlink_to(source)
    return directory


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition is still false after {timeout} s"
        time.sleep(0.005)


def limit_threads(monkeypatch, allowed):
    """Emulate RLIMIT_NPROC, which does not apply to root."""
    start, limit = threading.Thread.start, threading.active_count() + allowed

    def start_under_a_limit(thread):
        if threading.active_count() + len(multiprocessing.active_children()) >= limit:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_under_a_limit)
