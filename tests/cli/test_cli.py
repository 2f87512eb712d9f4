"""`popout map`, `mask`, `cutout`, `regions` and `info` match the library's functions."""

import inspect
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout._maps import METHODS
from support.files import make_rgb_profile, make_test_image, read_directory, run_cli, save_image


@pytest.fixture(autouse=True)
def _create_photo(tmp_path, monkeypatch):
    save_image(tmp_path / "photo.png", orientation=6, icc_profile=make_rgb_profile())
    monkeypatch.chdir(tmp_path)


def read_profile(path):
    with Image.open(path) as image:
        return image.info.get("icc_profile")


def test_help_lists_commands_without_importing_numpy_or_pillow():
    script = "import sys, popout.cli as cli; cli.main(['--help']); print(*sys.modules)"
    output_words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert output_words >= {"map", "mask", "cutout", "crop", "regions", "info"}
    assert not output_words & {"numpy", "PIL", "rich"}


def test_single_image_imports_no_pool_or_other_command():
    script = "import sys, popout.cli as cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "map", "photo.png", "-o", "map.png"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "popout.cli.jobs.map" in loaded
    assert not loaded & {"multiprocessing", "concurrent.futures", "rich", "popout.cli.jobs.crop"}


def test_info_prints_version_instruction_set_and_threads(capsys):
    assert run_cli("info") == 0
    fields = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert fields["version"] == popout.__version__
    assert fields["instruction set"] in fields["available instruction sets"].split(", ")
    assert int(fields["threads"]) >= 1


def test_map_writes_upright_uint8_without_profile():
    assert run_cli("map", "photo.png", "-o", "new/map.PNG") == 0
    written = popout.read_image("new/map.PNG")
    assert written.dtype == np.uint8
    assert_allclose(written, 255 * popout.subject(make_test_image()), atol=0.501)
    assert read_profile("new/map.PNG") is None


@pytest.mark.parametrize(
    ("method", "flags", "options"),
    [
        *[(method, "", {}) for method in METHODS],
        ("subject", "--shape 4,7 --work-pixels 900", {"shape": (4, 7), "work_pixels": 900}),
        ("attention", "--blur 0 --center-sigma 0.3", {"blur": 0, "center_sigma": 0.3}),
        (
            "density",
            "--patch-size 5 --variance 1 --scales 1,0.5 --color-space lab",
            {"patch_size": 5, "variance": 1, "scales": (1, 0.5), "color_space": "lab"},
        ),
        (
            "density",
            "--center-sigma none --no-normalize --work-pixels None",
            {"center_sigma": None, "normalize": False, "work_pixels": None},
        ),
        (
            "contrast",
            "--patch-sizes 6,12 --clusters 4 --sigma 2",
            {"patch_sizes": (6, 12), "clusters": 4, "sigma": 2},
        ),
    ],
)
def test_map_passes_flags_to_method(method, flags, options):
    assert run_cli("map", "photo.png", "-o", "map.npy", "--method", method, *flags.split()) == 0
    assert_array_equal(
        np.load("map.npy"), popout.saliency(make_test_image(), method, **options), strict=True
    )


@pytest.mark.parametrize("command", ["map", "mask", "cutout", "regions", "evaluate"])
def test_help_documents_every_method_option(capsys, command):
    assert run_cli(command, "--help") == 0
    help_text = capsys.readouterr().out
    for function in METHODS.values():
        for option in inspect.signature(function).parameters.keys() - {"image", "out"}:
            assert re.search(rf"--{option.replace('_', '-')} .*?  +([a-z, ]+: )?[A-Z\"]", help_text)


def test_regions_and_mask_accept_method_options(capsys):
    flags = ["--method", "density", "--variance", 1, "--center-sigma", "none", "--no-normalize"]
    scores = popout.density(make_test_image(), variance=1, center_sigma=None, normalize=False)
    assert run_cli("regions", "photo.png", *flags, "--threshold", 2) == 0
    actual = [region["box"] for region in json.loads(capsys.readouterr().out)["regions"]]
    expected = popout.regions(make_test_image(), saliency=scores, threshold=2)
    assert actual == [list(region.box) for region in expected] != []
    assert run_cli("mask", "photo.png", *flags, "-o", "mask.npy") == 0
    assert_array_equal(np.load("mask.npy"), popout.mask(make_test_image(), saliency=scores))


def test_map_and_mask_write_npy_to_directory():
    assert run_cli("map", ".", "-o", "maps", "--format", "npy") == 0
    assert run_cli("mask", "photo.png", "-o", "masks/", "--format", ".NPY") == 0
    assert_array_equal(np.load("maps/photo.npy"), popout.subject(make_test_image()))
    assert_array_equal(np.load("masks/photo.npy"), popout.mask(make_test_image()), strict=True)


def test_map_overlay_matches_library():
    assert run_cli("map", "photo.png", "-o", "out.png", "--overlay", "--opacity", 0.3) == 0
    expected = popout.overlay(make_test_image(), popout.subject(make_test_image()), 0.3)
    assert_array_equal(popout.read_image("out.png"), expected)


def test_map_reads_dev_stdin(tmp_path):
    command = [sys.executable, "-m", "popout", "map", "/dev/stdin", "-o", "map.npy"]
    subprocess.run(command, input=(tmp_path / "photo.png").read_bytes(), check=True)
    assert_array_equal(np.load("map.npy"), popout.subject(make_test_image()))


@pytest.mark.parametrize("method", ["subject", "density"])
def test_mask_writes_white_on_black(method):
    assert run_cli("mask", "photo.png", "-o", "mask.png", "--method", method) == 0
    expected = popout.mask(
        make_test_image(),
        saliency=None if method == "subject" else popout.density(make_test_image()),
    )
    assert expected.any()
    assert_array_equal(popout.read_image("mask.png"), 255 * expected)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--trim"], {"trim": True}),
        (["--size", "50x40", "--margin", 0.1], {"size": (50, 40), "margin": 0.1}),
        (["--keep", "2,3,9,8", "--keep", "0,50,9,60"], {"keep": [(2, 3, 9, 8), (0, 50, 9, 60)]}),
        (["--remove", "60,0,90,60"], {"remove": [(60, 0, 90, 60)]}),
        (["--background", "white"], {"background": (255, 255, 255)}),
        (["--background", "#102030"], {"background": (16, 32, 48)}),
        (["--background", "1,2,3"], {"background": (1, 2, 3)}),
    ],
)
def test_cutout_is_upright_and_keeps_profile(flags, options):
    assert run_cli("cutout", "photo.png", "-o", "out.png", *flags) == 0
    assert_array_equal(popout.read_image("out.png"), popout.cutout(make_test_image(), **options))
    assert read_profile("out.png") == read_profile("photo.png")


def test_mask_passes_keep_and_remove():
    assert (
        run_cli("mask", "photo.png", "-o", "m.npy", "--keep", "2,3,9,8", "--remove", "60,0,90,60")
        == 0
    )
    expected = popout.mask(make_test_image(), keep=[(2, 3, 9, 8)], remove=[(60, 0, 90, 60)])
    assert_array_equal(np.load("m.npy"), expected)


@pytest.mark.parametrize("line", ["mask", "cutout", "cutout --background white --size 20x20"])
def test_mask_and_cutout_warn_without_subject(tmp_path, capsys, line):
    save_image(tmp_path / "blank.png", np.full((60, 90, 3), 200, np.uint8))
    assert run_cli(*line.split(), ".", "-o", "out") == 0
    assert read_directory(tmp_path / "out").keys() == {"blank.png", "photo.png"}
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("popout: blank.png: no subject")


@pytest.mark.parametrize("line", ["cutout", "crop --aspect 1", "map --overlay"])
def test_outputs_keep_dpi(tmp_path, line):
    assert (
        run_cli(*line.split(), save_image(tmp_path / "print.jpg", dpi=(300, 300)), "-o", "out.png")
        == 0
    )
    with Image.open("out.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_gray_profile_is_kept_only_for_gray_outputs(tmp_path):
    profile = make_rgb_profile().replace(b"RGB ", b"GRAY", 1)
    save_image(tmp_path / "gray.png", make_test_image()[..., 0], icc_profile=profile)
    assert run_cli("crop", "gray.png", "-o", "crop.jpg", "--aspect", 1) == 0
    assert run_cli("crop", "gray.png", "-o", "crop.webp", "--aspect", 1) == 0
    assert run_cli("cutout", "gray.png", "-o", "cut.png") == 0
    assert list(map(read_profile, ["crop.jpg", "crop.webp", "cut.png"])) == [profile, None, None]


def test_regions_prints_json_in_upright_coordinates(tmp_path, capsys):
    save_image(tmp_path / "blank.png", np.zeros((8, 9), np.uint8))
    assert run_cli("regions", ".", "--threshold", 0.4) == 0
    blank, photo = map(json.loads, capsys.readouterr().out.splitlines())
    ((box, score),) = popout.regions(make_test_image(), threshold=0.4)
    assert blank == {"file": "blank.png", "width": 9, "height": 8, "regions": []}
    assert photo["regions"] == [{"box": list(box), "score": pytest.approx(score, abs=1e-6)}]


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("paint", "paint"),
        ("corp photo.png", "'crop'"),
        ("map photo.png", "--output"),
        ("map absent.jpg -o out.png", "absent.jpg: No such file"),
        ("map empty -o out", "no images in empty"),
        ("map . -o out.png", "must be a directory"),
        ("map photo.png -o out.pdf", "cannot write .pdf"),
        ("map photo.png -o out.png --format npy", "contradicts"),
        ("map . -o photo.png/maps", "photo.png exists and is not a directory"),
        ("map . -o photo.png/", "not a directory"),
        ("map . -o out --method best", "density"),
        ("map . -o out --patch-size 5", "--method density"),
        ("map . -o out --method density --clusters 3", "--method contrast"),
        ("map . -o out --method density --variance 2", "variance"),
        ("map . -o out --method density --scales 1;2", "--scales"),
        ("map . -o out --method density --no-normalize", ".npy"),
        ("map . -o out --shape 4", "--shape"),
        ("map . -o out --shape 0,4", "--shape"),
        ("map . -o out --shape 20000,20000", "limit"),
        ("map . -o out --work-pixels 0", "work_pixels"),
        ("crop . -o out --aspect 1 --keep 0.2,0.2,0.6,0.6", "in integer pixels"),
        ("map . -o out --opacity 0.5", "--overlay"),
        ("map . -o out --overlay --opacity 5", "opacity"),
        ("map . -o out --overlay --format npy", "--overlay"),
        ("map . -o out --overwrite --resume", "one of them"),
        ("map . -o out --threads 0", "--threads"),
        ("map . -o out --max-megapixels nan", "--max-megapixels"),
        ("cutout photo.png -o out.JPG", "JPEG does not support a cut-out's transparency"),
        ("cutout . -o out --format jpeg", "--background"),
        ("cutout . -o out --background 300,0,0", "--background"),
        ("cutout . -o out --background nocolour", "--background"),
        ("regions . --min-area -1", "--min-area"),
        ("crop . -o out", "either --aspect"),
        ("crop . -o out --aspect 16:9 --size 16x9", "both be named 16x9"),
        ("cutout . -o out --margin 0.1", "--size"),
        ("cutout . -o out --size 9x9 --margin 0.5", "margin"),
        ("cutout . -o out --size 90000x90000", "limit"),
        ("cutout . -o out --remove 30,30,10,10", "remove"),
        ("mask . -o out --keep 30,30,10,10", "keep"),
        ("crop . --aspect 1", "--json"),
        ("crop . -o out --aspect 16:0", "--aspect"),
        ("crop . -o out --aspect nan", "--aspect"),
        ("crop . -o out --size 300", "--size"),
        ("crop . -o out --size 0x3", "--size"),
        ("crop . -o out --size 90000x90000", "limit"),
        ("crop . -o out --aspect 1 --keep 1,2,3", "--keep"),
        ("crop . -o out --aspect 1 --keep 30,30,10,10", "keep"),
    ],
)
def test_usage_error_prints_one_line_and_writes_nothing(tmp_path, capfd, line, expected_message):
    save_image(tmp_path / "second.png")
    (tmp_path / "empty").mkdir()
    assert run_cli(*line.split()) != 0
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert expected_message in err
    assert read_directory(tmp_path).keys() == {"photo.png", "second.png"}
