"""Functions that take encoded images."""

import io
from functools import partial

import pytest
from PIL import Image

import popout


@pytest.fixture(scope="module")
def jpeg(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "photo.jpg"
    Image.fromarray(photos["12MP"]).save(path, quality=90)
    return path


@pytest.mark.parametrize("size", ["150x150", "300x200", "400x400", "500x375", "640x360", "800x600"])
@pytest.mark.parametrize("input_type", ["path", "bytes"])
@pytest.mark.parametrize("threads", [1], ids=["one_thread"], indirect=True)
def test_thumbnail(compare_speed, pyvips, jpeg, size, input_type, threads):
    """A thumbnail of a 12-megapixel JPEG"""
    width, height = map(int, size.split("x"))
    file = str(jpeg) if input_type == "path" else jpeg.read_bytes()
    peer = pyvips.Image.thumbnail if input_type == "path" else pyvips.Image.thumbnail_buffer
    compare_speed(
        partial(popout.thumbnail, file, (width, height), threads=threads),
        "libvips thumbnail, by attention",
        lambda: peer(file, width, height=height, crop="attention").write_to_memory(),
    )


@pytest.mark.parametrize("input_type", [bytes, io.BytesIO])
def test_read_image_from_memory(compare_speed, jpeg, input_type):
    """Reading a 12-megapixel JPEG from memory"""
    upload = input_type(jpeg.read_bytes())
    compare_speed(
        partial(popout.read_image, upload), "from its path", partial(popout.read_image, jpeg)
    )
