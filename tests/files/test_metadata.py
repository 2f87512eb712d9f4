"""--keep-metadata copies EXIF, XMP and IPTC, without anything that shows the source's pixels."""

import struct
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

import popout
from support.files import make_test_image, run_cli, save_heic, save_image, save_png

pytestmark = pytest.mark.usefixtures("in_temporary_directory")

PREVIEW = b"PREVIEW-PIXELS"
COPYRIGHT = "© Zoë".encode()
XMP = b"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:t="http://ns.adobe.com/tiff/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:g="http://ns.google.com/photos/1.0/depthmap/" xmlns:other="http://example.com/"
 t:Orientation="6" xmp:Label="%b" g:Data="%b"><t:Orientation>6</t:Orientation>
<xmp:Thumbnails><r:Alt><r:li>%b</r:li></r:Alt></xmp:Thumbnails><other:Copy>/9j/%b</other:Copy>
</r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>""" % (COPYRIGHT, *[PREVIEW] * 3)
IPTC = b"".join(
    struct.pack(">3BH", 0x1C, 2, dataset, len(value)) + value
    for dataset, value in [(25, b"cat"), (202, PREVIEW), (25, b"tabby"), (116, COPYRIGHT)]
)


def make_exif():
    """Orientation 6, with a preview in the maker note and in IFD1."""
    exif = Image.Exif()
    exif.update({Tag.Orientation: 6, Tag.Model: "Camera", Tag.Copyright: COPYRIGHT})
    exif[IFD.Exif] = {Tag.ExposureTime: 0.004, Tag.MakerNote: PREVIEW, Tag.ExifImageWidth: 60}
    exif[IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 0.0)}
    block = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", block, 10 + 12 * len(exif), len(block))
    thumbnail_tags = (513, 4, 1, len(block) + 30, 514, 4, 1, len(PREVIEW))
    return b"Exif\0\0" + block + struct.pack(">H HHII HHII 4x", 2, *thumbnail_tags) + PREVIEW


def save_source(path, xmp=XMP):
    """An image that is stored rotated, with each block that its format supports."""
    pixels, exif = np.rot90(make_test_image()), make_exif()
    if path.suffix == ".heic":
        return save_heic(path, orientation=6, exif=exif, xmp=xmp)
    if path.suffix == ".png":
        text = b"XML:com.adobe.xmp" + bytes(5) + xmp
        profile = b"Raw profile type iptc\0\niptc\n%d\n%b" % (len(IPTC), IPTC.hex().encode())
        return save_png(path, pixels * np.uint16(257), eXIf=exif[6:], iTXt=text, tEXt=profile)
    if path.suffix == ".tif":
        tags = Image.Exif()
        tags.load(exif)
        tags.update({Tag.XMLPacket: xmp, Tag.IPTCNAA: IPTC, Tag.Copyright: COPYRIGHT})
        return save_image(path, pixels, exif=tags)
    segment = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(IPTC)) + IPTC
    extra = struct.pack(">HH", 0xFFED, len(segment) + 2) + segment
    return save_image(path, pixels, exif=exif, xmp=xmp, extra=extra)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((source, "jpg") for source in ("jpg", "png", "tif", "webp", "heic")),
        *(("jpg", target) for target in ("png", "tif", "webp", "avif")),
        *(("png", target) for target in ("png", "tif")),  # 16 bits
    ],
)
def test_keep_metadata_copies_blocks_without_previews(tmp_path, capsys, source, target):
    path, output = save_source(tmp_path / f"a.{source}"), tmp_path / f"out.{target}"
    assert run_cli("crop", path, "-o", output, "--aspect", 1.5, "--keep-metadata") == 0
    assert PREVIEW in path.read_bytes()
    assert PREVIEW not in output.read_bytes()
    with Image.open(output) as image:
        exif = image.getexif()
        assert image.width == 1.5 * image.height
        assert (exif[Tag.Model], exif.get(Tag.Orientation, 1)) == ("Camera", 1)
        assert exif[Tag.Copyright].encode("latin-1") == COPYRIGHT
        assert {k: float(v) for k, v in exif.get_ifd(IFD.Exif).items()} == {Tag.ExposureTime: 0.004}
        assert exif.get_ifd(IFD.GPSInfo) == {1: "N", 2: (51, 30, 0)}
        description = ElementTree.fromstring(image.info["xmp"])[0][0]
        assert sorted(description.attrib.values()) == ["1", COPYRIGHT.decode()]
        assert [child.text for child in description] == ["1"]
        iptc = IptcImagePlugin.getiptcinfo(image)
    has_iptc, stores_iptc = source in ("jpg", "png", "tif"), target in ("jpg", "tif")
    expected_iptc = {(2, 25): [b"cat", b"tabby"], (2, 116): COPYRIGHT}
    assert iptc == (expected_iptc if has_iptc and stores_iptc else None)
    assert ("IPTC is omitted" in capsys.readouterr().err) == (has_iptc and not stores_iptc)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_keep_metadata_preserves_pixels_of_multi_strip_tiff(tmp_path, scale):
    pixels = make_test_image(300, 450) * scale
    tifffile.imwrite("a.tif", pixels, software="Editor", resolution=(300, 300))
    assert run_cli("crop", "a.tif", "-o", "out.tif", "--aspect", 1.5, "--keep-metadata") == 0
    with tifffile.TiffFile("out.tif") as tiff:
        page = tiff.pages.first
        assert (page.software, page.resolution) == ("Editor", (300, 300))
        assert len(page.dataoffsets) > 1
        assert_array_equal(page.asarray(), pixels)


@pytest.mark.parametrize("line", ["cutout --background white", "crop --size 30x30"])
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_metadata_is_written_only_with_flag(tmp_path, line, suffix):
    path, output = save_source(tmp_path / "a.jpg"), tmp_path / f"out.{suffix}"
    assert run_cli(*line.split(), path, "-o", output) == 0
    assert COPYRIGHT not in output.read_bytes()
    assert run_cli(*line.split(), path, "-o", output, "--keep-metadata", "--overwrite") == 0
    assert COPYRIGHT in output.read_bytes()


@pytest.mark.parametrize(
    ("xmp", "suffix", "expected"),
    [
        (XMP, "bmp", "XMP is omitted: BMP cannot store it"),
        (XMP.replace(COPYRIGHT, b"x" * 70_000), "jpg", "XMP is omitted: JPEG cannot store more"),
        (XMP[:-40], "jpg", "XMP is omitted: the source's block cannot be parsed"),
    ],
    ids=["unsupported", "too large", "corrupt"],
)
def test_keep_metadata_notes_omitted_block(tmp_path, capsys, xmp, suffix, expected):
    path, output = save_source(tmp_path / "a.webp", xmp), f"out.{suffix}"
    assert run_cli("crop", path, "-o", output, "--size", "9x6", "--keep-metadata") == 0
    assert expected in capsys.readouterr().err
    assert popout.read_image(output).shape == (6, 9, 3)
