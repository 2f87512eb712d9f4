"""The flags of `popout mask` and `popout cutout`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import popout
from support.files import run_cli
from support.scenes import make_disk_mask, render_mask

IMAGE = render_mask(make_disk_mask((90, 120), (45, 60), 25))
BACKGROUND = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)


@pytest.fixture(autouse=True)
def input_files(in_temporary_directory):
    Image.fromarray(IMAGE).save("in.png")
    Image.fromarray(BACKGROUND).save("background.png")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--background-image background.png", {"background_image": BACKGROUND}),
        ("--background-blur 0.02 --invert", {"background_blur": 0.02, "invert": True}),
        (
            "--trim --margin 0.1 --feather 2 --shadow 3 --outline 4 --outline-color blue",
            {
                "trim": True,
                "margin": 0.1,
                "feather": 2,
                "shadow": 3,
                "outline": 4,
                "outline_color": "blue",
            },
        ),
    ],
)
def test_cutout_passes_composite_flags(flags, options):
    assert run_cli("cutout", "in.png", "-o", "out.png", *flags.split()) == 0
    assert_array_equal(popout.read_image("out.png"), popout.cutout(IMAGE, **options))


def test_mask_soft_writes_matte_and_json_prints_confidence(capsys):
    assert run_cli("mask", "in.png", "-o", "out.png", "--soft", "--json") == 0
    alpha, confidence = popout.compute_matte(IMAGE, return_confidence=True)
    assert_array_equal(popout.read_image("out.png"), alpha)
    expected = {"file": "in.png", "output": "out.png", "confidence": round(confidence, 4)}
    assert json.loads(capsys.readouterr().out) == expected


def test_mask_ignores_work_pixels_of_subject_method(cat):
    Image.fromarray(cat).save("cat.png")
    assert run_cli("mask", "cat.png", "-o", "out.npy", "--work-pixels", 12288) == 0
    assert_array_equal(np.load("out.npy"), popout.mask(cat))


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("-o out.png --background red --background-blur 0.1", "mutually exclusive"),
        ("-o out.png --background-image text.png", "text.png"),
        ("-o out.png --feather -1", "[0, 1000]"),
        ("-o out.png --outline-color red", "needs --outline"),
        ("-o out.png --trim --margin 0.49 --max-megapixels 1", "margin must keep"),
        ("-o - --json", "stdout"),
    ],
)
def test_cutout_rejects_invalid_flags_before_writing(capsys, flags, expected_message):
    Path("text.png").write_text("not an image")
    assert run_cli("cutout", "in.png", *flags.split()) != 0
    assert expected_message in capsys.readouterr().err
    assert not Path("out.png").exists()
