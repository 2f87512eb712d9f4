"""`popout crop` with several shapes."""

import json

import pytest
from PIL import Image

from popout import _core
from support.files import make_test_image, read_directory, run_cli, save_image

SHAPES = {"9x16": ["--aspect", "9:16"], "1.5x1": ["--aspect", 1.5], "20x30": ["--size", "20x30"]}
ALL_SHAPES = [argument for flags in SHAPES.values() for argument in flags]


pytestmark = pytest.mark.usefixtures("in_temporary_directory")


def read_json_records(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_crop_multiple_shapes_match_separate_runs(tmp_path, capsys):
    save_image(tmp_path / "a.png")
    assert run_cli("crop", "a.png", "-o", "all/v1.2.png", *ALL_SHAPES, "--json") == 0
    combined_records = read_json_records(capsys)
    for (name, flags), record in zip(SHAPES.items(), combined_records, strict=True):
        assert run_cli("crop", "a.png", "-o", f"each/v1.2-{name}.png", *flags, "--json") == 0
        (single_record,) = read_json_records(capsys)
        assert record == single_record | {"shape": name, "output": f"all/v1.2-{name}.png"}
    assert read_directory(tmp_path / "all") == read_directory(tmp_path / "each")

    assert run_cli("crop", "a.png", *ALL_SHAPES, "--json") == 0
    assert [record["box"] for record in read_json_records(capsys)] == [
        record["box"] for record in combined_records
    ]


def test_crop_multiple_shapes_analyze_image_once(tmp_path, monkeypatch):
    calls, crop_map = [], _core.crop_map
    monkeypatch.setattr(_core, "crop_map", lambda *args: calls.append(1) or crop_map(*args))
    assert run_cli("crop", save_image(tmp_path / "a.png"), "-o", "out", *ALL_SHAPES, "--json") == 0
    assert len(calls) == 1


def test_crop_multiple_shapes_have_unique_names(tmp_path):
    for name in ("a.jpg", "a.bmp", "a-8x8.png", "b.jpg", "b-8x8.png/c.jpg"):
        save_image(tmp_path / "in" / name)
    sizes = ["--size", "8x8", "--size", "6x4", "--size", "8X8"]
    assert run_cli("crop", "in", "-o", "out", "--format", "png", *sizes) == 0
    stems = ["a.jpg", "a.bmp", "a-8x8", "b.jpg", "b-8x8.png/c"]
    written = read_directory(tmp_path / "out")
    assert written.keys() == {f"{stem}-{size}.png" for stem in stems for size in ("8x8", "6x4")}
    with Image.open("out/b.jpg-6x4.png") as image:
        assert image.size == (6, 4)


def test_crop_resume_writes_only_missing_shapes(tmp_path, capsys):
    for name in ("a.jpg", "b.jpg"):
        save_image(tmp_path / "in" / name, make_test_image(700, 900))
    assert run_cli("crop", "in", "-o", "out", *ALL_SHAPES) == 0
    expected_files = read_directory(tmp_path / "out")
    (tmp_path / "out/b-20x30.jpg").unlink()
    (tmp_path / "out/b-9x16.jpg").write_bytes(b"earlier")

    assert run_cli("crop", "in", "-o", "out", *ALL_SHAPES) == 1
    assert run_cli("crop", "in", "-o", "out", *ALL_SHAPES, "--resume", "--json") == 0
    assert [record["output"] for record in read_json_records(capsys)] == ["out/b-20x30.jpg"]
    assert read_directory(tmp_path / "out") == expected_files | {"b-9x16.jpg": b"earlier"}


def test_crop_failed_shape_preserves_earlier_records(tmp_path, capsys):
    too_wide_for_webp = ["--size", "8x8", "--size", "17000x1"]
    assert (
        run_cli("crop", save_image(tmp_path / "a.webp"), "-o", "out", *too_wide_for_webp, "--json")
        == 1
    )
    assert [record["output"] for record in read_json_records(capsys)] == ["out/a-8x8.webp"]
    assert read_directory(tmp_path / "out").keys() == {"a-8x8.webp"}


def test_crop_tagged_name_never_overwrites_input(tmp_path, capsys):
    inputs = [save_image(tmp_path / name) for name in ("a.png", "a-9x16.png")]
    before = read_directory(tmp_path)
    assert run_cli("crop", *inputs, "-o", ".", *ALL_SHAPES, "--overwrite") == 1
    assert "is an input" in capsys.readouterr().err
    assert read_directory(tmp_path) == before
