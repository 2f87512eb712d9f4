"""Every form of `image` gives the same pixels: bytes, uploads, tensors and masked arrays."""

import io
import os
import subprocess
import sys
from tempfile import SpooledTemporaryFile
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import popout
from popout._files import as_array
from support.files import make_test_image, save_image


@pytest.fixture
def data(tmp_path):
    return save_image(tmp_path / "a.png", orientation=6).read_bytes()


def open_pipe(data):
    reader, writer = os.pipe()
    os.write(writer, data)
    os.close(writer)
    return os.fdopen(reader, "rb")


@pytest.mark.parametrize("form", [bytes, bytearray, memoryview, io.BytesIO])
def test_read_image_accepts_bytes_and_file_objects(data, form):
    assert_array_equal(popout.read_image(form(data)), make_test_image())
    assert_array_equal(popout.subject(form(data)), popout.subject(make_test_image()))


def test_read_image_accepts_unseekable_streams(data):
    with open_pipe(data) as pipe:
        assert_array_equal(popout.read_image(pipe), make_test_image())
    with open_pipe(data) as pipe:
        assert_array_equal(popout.read_image(f"/dev/fd/{pipe.fileno()}"), make_test_image())
    assert_array_equal(popout.read_image(SimpleNamespace(read=lambda: data)), make_test_image())


@pytest.mark.parametrize("position", [0, 10])
def test_read_image_restores_upload_position(data, position):
    async def read():
        return data

    with SpooledTemporaryFile() as file:
        file.write(data)
        file.seek(position)
        for upload in (file, SimpleNamespace(file=file, read=read)):
            assert_array_equal(popout.read_image(upload), make_test_image())
            assert file.tell() == position


def test_error_names_corrupt_upload(data):
    upload = io.BytesIO(data[:100])
    upload.filename = "holiday.png"
    with pytest.raises(ValueError, match=r"^holiday\.png: .*truncated"):
        popout.subject(upload)
    with pytest.raises(ValueError, match=r"^image: .*it is empty"):
        popout.subject(b"")


@pytest.mark.parametrize("value", [None, {}, io.StringIO("text")])
def test_as_array_rejects_other_types(value):
    with pytest.raises(TypeError, match=r"^image must be .*, got "):
        as_array(value)


def test_as_array_does_not_copy_array():
    view = make_test_image()[::-1, :, ::-1]
    assert as_array(view) is view


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_as_array_accepts_channels_first(channels):
    pixels = np.dstack([make_test_image(), make_test_image()[..., 0]])[..., :channels]
    planes = pixels.transpose(2, 0, 1).copy()
    assert_array_equal(as_array(planes), pixels)
    assert np.shares_memory(as_array(planes), planes)
    assert popout.subject(planes).shape == (60, 90)


def test_ambiguous_shape_is_channels_last():
    assert popout.subject(np.zeros((3, 50, 4))).shape == (3, 50)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_as_array_accepts_device_and_bfloat16_tensors(monkeypatch, dtype):
    planes = make_test_image().transpose(2, 0, 1) / np.float32(255)

    class Tensor(SimpleNamespace):
        """Mimics torch's, on another device or with a gradient. The tests do not install torch."""

        def float(self):
            return Tensor(dtype="float32")

        def numpy(self, force=False):
            assert force
            assert self.dtype == "float32"
            return planes

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor, bfloat16="bfloat16"))
    assert_array_equal(as_array(Tensor(dtype=dtype)), make_test_image() / np.float32(255))


@pytest.mark.parametrize(("dtype", "fill"), [("i2", -9999), ("u2", 65535), ("f4", np.nan)])
@pytest.mark.parametrize("channels", [0, slice(3)], ids=["gray", "RGB"])
def test_masked_pixels_are_transparent(dtype, fill, channels):
    pixels = make_test_image()[..., channels].astype(dtype)
    hole = np.zeros(pixels.shape, bool)
    hole[15:45, 5:30] = True
    masked = np.ma.array(np.where(hole, np.array(fill, dtype), pixels), mask=hole)
    actual = popout.subject(masked)
    assert actual[30, 15] == 0
    assert actual[27, 61] > 0.5
    assert popout.cutout(masked)[27, 61, 3] == 255
    assert_array_equal(masked.data[hole], fill)
    assert_array_equal(as_array(np.ma.array(pixels, mask=False)), pixels)


def test_array_and_jpeg_inputs_import_no_unused_library(tmp_path):
    program = f"""
import sys, pathlib, numpy, popout
popout.subject(numpy.zeros((9, 9)))
assert "PIL.Image" not in sys.modules
from popout._files.reading import decode_image
from popout._files.writing import write_image
path = pathlib.Path({str(save_image(tmp_path / "a.jpg"))!r})
write_image(path.with_suffix(".png"), decode_image(path), 90)
unused = {{"av", "imagecodecs", "PIL.ImageCms", "PIL.TiffImagePlugin", "tifffile"}}
assert not unused & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
