"""The command line as whole processes, against processes that only read and write the files."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

COMMANDS = {
    "map": "map",
    "mask_fast": "mask --model fast",
    "mask_boxes": "mask --model fast --keep 20,20,30,30 --remove 0,0,10,10",
    "cutout_fast": "cutout --model fast",
    "cutout_accurate": "cutout",
    "cutout_canvas": "cutout --model fast --size 1000x1000 --margin 0.05 --background white",
    "background_blur": "cutout --model fast --background-blur 0.01",
    "crop": "crop --aspect 1:1",
    "avatar": "crop --size 256x256 --focus head",
    "regions": "regions",
    "defects": "regions --method density --patch-size 3 --no-normalize --threshold 2.5",
}

# Pillow decodes the photo, and writes the pixels of popout's result, if there is one.
READ_AND_WRITE = """
import sys, numpy as np
from PIL import Image
np.asarray(Image.open(sys.argv[1]))
if sys.argv[2:]:
    Image.fromarray(np.load(sys.argv[2])).save(sys.argv[3], compress_level=1, quality=90)
"""

READ_DATASET = """
import sys, pathlib, numpy as np
from PIL import Image
for path in pathlib.Path(sys.argv[1]).glob("*/*"):
    np.asarray(Image.open(path))
"""

VIPS_THUMBNAILS = """
import sys, pyvips
pyvips.concurrency_set(int(sys.argv[1]))
data = sys.stdin.buffer.read()
for size in sys.argv[2:]:
    width, height = map(int, size.split("x"))
    small = pyvips.Image.thumbnail_buffer(data, width, height=height, crop="attention")
    sys.stdout.buffer.write(small.jpegsave_buffer(Q=90, subsample_mode="on"))
"""

CENTER_CROP_FRAMES = """
import sys
from PIL import Image, ImageOps, ImageSequence
with Image.open(sys.argv[1]) as image:
    frames = [ImageOps.fit(one.convert("RGB"), (200, 200)) for one in ImageSequence.Iterator(image)]
frames[0].save(sys.argv[2], save_all=True, append_images=frames[1:], duration=40, quality=90)
"""


def make_python_command(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


make_popout_command = partial(make_python_command, "-m", "popout")


def test_help_startup(compare_speed):
    """popout --help"""
    compare_speed(
        make_popout_command("--help"), "importing NumPy", make_python_command("-c", "import numpy")
    )


@pytest.mark.parametrize("line", COMMANDS.values(), ids=COMMANDS)
def test_command_single_file(compare_speed, tmp_path, image, line, threads):
    """Commands on one JPEG, start-up included"""
    subcommand, *flags = line.split()
    photo, pixels = tmp_path / "photo.jpg", tmp_path / "result.npy"
    result = tmp_path / ("result.jpg" if subcommand == "crop" else "result.png")
    Image.fromarray(image).save(photo, quality=90)
    output = [] if subcommand == "regions" else ["-o", result, "--overwrite"]
    command = make_popout_command(subcommand, photo, *output, *flags, "--threads", threads)
    if output:
        command()
        np.save(pixels, Image.open(result))
    peer = make_python_command("-c", READ_AND_WRITE, photo, *([pixels, result] if output else []))
    compare_speed(command, "only reading and writing", peer)


@pytest.mark.parametrize("sizes", ["300x200", "300x200 150x150 640x360"])
@pytest.mark.usefixtures("pyvips")
def test_crop_sizes_from_stdin(compare_speed, tmp_path, image, sizes, threads):
    """popout crop --size on one JPEG from stdin, start-up included"""
    Image.fromarray(image).save(tmp_path / "photo.jpg", quality=90)
    data, sizes = (tmp_path / "photo.jpg").read_bytes(), sizes.split()
    output = "-" if len(sizes) == 1 else tmp_path / "result.jpg"
    flags = [f"--size={size}" for size in sizes]
    command = make_popout_command(
        "crop", "-", "-o", output, "--overwrite", *flags, "--threads", threads
    )
    peer = make_python_command("-c", VIPS_THUMBNAILS, threads, *sizes)
    compare_speed(partial(command, input=data), "a pyvips script", partial(peer, input=data))


@pytest.mark.parametrize("image_format", ["gif", "webp"])
def test_crop_animation(compare_speed, tmp_path, photos, image_format):
    """popout crop --size 200x200 on 12 frames of 400×300"""
    clip, result = tmp_path / f"clip.{image_format}", tmp_path / f"result.{image_format}"
    first, *others = (Image.fromarray(np.roll(photos["400x300"], n, axis=1)) for n in range(12))
    first.save(clip, save_all=True, append_images=others, duration=40)
    command = make_popout_command("crop", clip, "-o", result, "--overwrite", "--size", "200x200")
    compare_speed(
        command, "Pillow's center crop", make_python_command("-c", CENTER_CROP_FRAMES, clip, result)
    )


@pytest.mark.parametrize("file_count", [4, 1000], ids="{}_files".format)
def test_crop_directory(compare_speed, tmp_path, photos, file_count):
    """popout crop --size 200x200 on a directory of 400×300 JPEGs, start-up included"""
    (tmp_path / "photos").mkdir()
    for i in range(file_count):
        photo = Image.fromarray(np.roll(photos["400x300"], i, axis=1))
        photo.save(tmp_path / f"photos/{i}.jpg", quality=90)
    args = "crop", tmp_path / "photos", "-o", tmp_path / "crops", "--overwrite", "--size", "200x200"
    baseline = make_popout_command(*args, "--threads", 1)
    compare_speed(make_popout_command(*args), "--threads 1", baseline)


def test_evaluate_dataset(compare_speed, data_directory, threads):
    """popout evaluate on ECSSD"""
    command = make_popout_command("evaluate", data_directory / "ECSSD", "--threads", threads)
    compare_speed(
        command,
        "only decoding, on 1 thread",
        make_python_command("-c", READ_DATASET, data_directory / "ECSSD"),
    )
