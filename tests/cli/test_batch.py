"""Batches: input discovery, output names, and the protection of existing files."""

import errno
import json
import os
import re
import stat
import sys
import threading

import imagecodecs
import pytest

from popout._files.atomic import atomic_path
from popout.cli.batch.runner import Batch
from support.files import (
    limit_threads,
    make_linked_copies,
    make_test_image,
    read_directory,
    run_cli,
    save_image,
    write_raw_png,
)

pytestmark = pytest.mark.usefixtures("in_temporary_directory")


def save_distinct_images(directory, *names):
    """Save a different image under each of `names`."""
    for number, name in enumerate(names):
        save_image(directory / name, make_test_image(x=0.25 + 0.1 * number))


def compute_map_bytes(source, tmp_path):
    assert run_cli("map", source, "-o", "single.png", "--overwrite") == 0
    return (tmp_path / "single.png").read_bytes()


def test_batch_mirrors_directory_and_skips_non_images(tmp_path, capsys):
    save_distinct_images(
        tmp_path / "in", "a.JPG", "v1.2.png", "sub dir/é 写真.webp", ".cache/thumb.jpg"
    )
    save_image(tmp_path / "in/download.7", format="JPEG")
    for name in ("notes.txt", "._a.JPG", "clip.mpg", "data.h5", "empty"):
        (tmp_path / "in" / name).write_bytes(b"" if name == "empty" else b"not an image")
    os.mkfifo(tmp_path / "in/pipe.jpg")

    assert run_cli("map", "in", "-o", "out") == 0
    written = read_directory(tmp_path / "out")
    assert set(written) == {"a.png", "v1.2.png", "sub dir/é 写真.png", "download.7.png"}
    assert written["a.png"] == compute_map_bytes("in/a.JPG", tmp_path)
    assert capsys.readouterr() == ("", "")


def test_batch_reads_jpeg_xl_and_names_unsupported_images(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jxl").write_bytes(imagecodecs.jpegxl_encode(make_test_image(), lossless=True))
    for name in ("a.CR3", "b.nef", "logo.svg"):
        (tmp_path / "in" / name).write_bytes(b"II*\0")
    for inputs in (["in"], sorted((tmp_path / "in").iterdir())):
        assert run_cli("map", *inputs, "-o", "out", "--overwrite") == 0
        assert read_directory(tmp_path / "out") == {
            "a.png": compute_map_bytes(save_image(tmp_path / "a.png"), tmp_path)
        }
        reported_paths = [line.split(": ")[1] for line in capsys.readouterr().err.splitlines()]
        assert [name.rpartition("/")[2] for name in reported_paths] == [
            "a.CR3",
            "b.nef",
            "logo.svg",
        ]


@pytest.mark.parametrize("thread_limit", [0, 5, 8])
def test_batch_completes_under_thread_limit(tmp_path, monkeypatch, thread_limit):
    monkeypatch.setattr("popout.cli.batch.runner._MIN_PROCESS_POOL_JOBS", 0)
    monkeypatch.setattr("popout.cli.batch.runner._MIN_JOBS_PER_PROCESS", 1)
    limit_threads(monkeypatch, thread_limit)
    directory = make_linked_copies(save_image(tmp_path / "a.png"), tmp_path / "in", 8)
    assert run_cli("map", "in", "-o", "out", "--threads", 8) == 0
    assert read_directory(tmp_path / "out").keys() == read_directory(directory).keys()


@pytest.mark.parametrize(
    "command", [["map"], ["mask"], ["cutout"], ["crop", "--size", "20x20", "--format", "png"]]
)
def test_batch_names_corrupt_files_and_continues(tmp_path, capsys, command):
    save_distinct_images(tmp_path / "in", "a.jpg", "truncated.jpg", "z.png")
    (tmp_path / "in/truncated.jpg").write_bytes((tmp_path / "in/truncated.jpg").read_bytes()[:-300])
    (tmp_path / "in/empty.png").touch()
    (tmp_path / "in/link.jpg").symlink_to("nowhere")

    assert run_cli(*command, "in", "-o", "out") == 1
    assert set(read_directory(tmp_path / "out")) == {"a.png", "z.png"}
    reported_paths = [line.split(": ")[1] for line in capsys.readouterr().err.splitlines()]
    assert reported_paths == ["in/empty.png", "in/link.jpg", "in/truncated.jpg"]


def test_batch_names_unlistable_directory_and_continues(tmp_path, capsys, monkeypatch):
    save_distinct_images(tmp_path / "in", "closed/a.jpg", "z.jpg")
    scandir = os.scandir

    # File modes do not apply to root, so the error is injected.
    def scan_unless_closed(path):
        if str(path) == "in/closed":
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scan_unless_closed)
        assert run_cli("map", "in", "-o", "out") == 1
    assert set(read_directory(tmp_path / "out")) == {"z.png"}
    assert capsys.readouterr().err == "popout: in/closed: Permission denied\n"


def test_batch_rejects_oversized_image_from_header(tmp_path, capsys):
    write_raw_png(tmp_path / "huge.png", (20_000, 15_000), 8, 2, [b"\0"])
    write_raw_png(tmp_path / "phone.png", (16_384, 12_288), 8, 0, [b"\0"])
    assert run_cli("map", "huge.png", "-o", "out.png") == 1
    assert "huge.png: the image is over the limit of 250,000,000" in capsys.readouterr().err
    # The header passes the default limit, so the error is about the missing pixel data.
    assert run_cli("map", "phone.png", "-o", "out.png", "--shape", "2,2") == 1
    message = capsys.readouterr().err
    assert "limit" not in message
    assert re.search("phone.png: .*(corrupt|truncated|damaged)", message)
    assert run_cli("map", "phone.png", "-o", "other.png", "--max-megapixels", "50") == 1
    assert "limit of 50,000,000" in capsys.readouterr().err


@pytest.mark.parametrize(
    "expected",
    [
        {"a.jpg": "a.jpg.png", "a.png": "a.png.png", "b.jpg": "b.png"},
        {"a.jpg": "a.jpg~2.png", "a.png": "a.png.png", "a.jpg.bmp": "a.jpg.png"},
        {"A.jpg": "A.jpg.png", "a.bmp": "a.bmp.png"},
        {"\xe9.jpg": "\xe9.jpg.png", "e\u0301.bmp": "e\u0301.bmp.png"},
        {"a.jpg": "a.jpg.png", "a.png/b.jpg": "a.png/b.png"},
    ],
)
def test_output_names_are_unique(tmp_path, expected):
    save_distinct_images(tmp_path / "in", *expected)
    assert run_cli("map", "in", "-o", "out") == 0
    maps = {
        target: compute_map_bytes(f"in/{source}", tmp_path) for source, target in expected.items()
    }
    assert read_directory(tmp_path / "out") == maps


def test_output_names_are_unique_through_linked_directories(tmp_path):
    save_distinct_images(tmp_path / "in", "x/a.jpg", "y/a.jpg")
    (tmp_path / "out/x").mkdir(parents=True)
    (tmp_path / "out/y").symlink_to("x")
    assert run_cli("map", "in", "-o", "out") == 0
    assert len(set(read_directory(tmp_path / "out/x").values())) == 2


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["x/a.jpg", "y/b.jpg", "x/notes.txt"], {"a.png", "b.png"}),
        (["x/a.jpg", "y/a.jpg"], {"x/a.png", "y/a.png"}),
        (["x", "y"], {"x/a.png", "y/a.png", "y/b.png"}),
        (["x/a.jpg", "./x/../x/a.jpg"], {"a.png"}),
        (["x/a.jpg"], {"a.png"}),
    ],
)
def test_output_names_for_multiple_inputs(tmp_path, inputs, expected):
    save_distinct_images(tmp_path, "x/a.jpg", "y/a.jpg", "y/b.jpg")
    (tmp_path / "x/notes.txt").write_text("notes")
    assert run_cli("map", *inputs, "-o", "out") == 0
    assert set(read_directory(tmp_path / "out")) == expected


def test_batch_follows_directory_links_without_cycles(tmp_path):
    save_distinct_images(tmp_path, "in/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "in/more").symlink_to("../elsewhere")
    (tmp_path / "elsewhere/back").symlink_to("../in")
    assert run_cli("map", "in", "-o", "out") == 0
    assert set(read_directory(tmp_path / "out")) == {"a.png", "more/b.png"}


def test_batch_excludes_output_directory_inside_input(tmp_path):
    save_distinct_images(tmp_path / "in", "a.jpg")
    assert run_cli("map", "in", "-o", "in/maps") == 0
    (tmp_path / "in/latest").symlink_to("maps")
    assert run_cli("map", tmp_path / "in", "-o", "in/maps", "--resume") == 0
    assert set(read_directory(tmp_path / "in/maps")) == {"a.png"}


@pytest.mark.parametrize("flag", [[], ["--overwrite"], ["--resume"]])
@pytest.mark.parametrize(
    "arguments",
    [
        ["in/a.png", "-o", "in/a.png"],
        ["in/a.png", "-o", "in/../in/a.png"],
        ["in/a.png", "-o", "new/../in/a.png"],
        ["in/a.png", "-o", "soft.png"],
        ["soft.png", "-o", "in/a.png"],
        ["in/a.png", "-o", "hard.png"],
        ["in/a.png", "-o", "alias/a.png"],
        ["in/a.png", "in/b.jpg", "-o", "in"],
        ["in/b.jpg", "links/c.png", "-o", "other"],
        ["in", "-o", "in"],
        ["in", "-o", "alias"],
        ["in", "-o", "new/../in"],
        ["in", "-o", "."],
    ],
    ids=" ".join,
)
def test_batch_never_overwrites_input(tmp_path, capsys, arguments, flag):
    save_distinct_images(tmp_path, "in/a.png", "in/b.jpg", "in/in/a.png", "other/b.png")
    (tmp_path / "soft.png").symlink_to("in/a.png")
    (tmp_path / "hard.png").hardlink_to(tmp_path / "in/a.png")
    (tmp_path / "alias").symlink_to("in")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/c.png").symlink_to("../other/b.png")
    before = read_directory(tmp_path)

    assert run_cli("map", *arguments, *flag) == 1
    assert read_directory(tmp_path) == before
    assert "an input" in capsys.readouterr().err


def test_existing_outputs_are_rejected_kept_or_replaced(tmp_path, capsys):
    save_distinct_images(tmp_path / "in", "a.jpg", "b.jpg", "c.jpg")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/b.png").write_bytes(b"earlier")
    (tmp_path / "out/c.png").touch()

    assert run_cli("map", "in", "-o", "out") == 1
    assert "out/b.png exists (and 1 more): pass --overwrite" in capsys.readouterr().err
    assert read_directory(tmp_path / "out") == {"b.png": b"earlier", "c.png": b""}

    maps = {f"{stem}.png": compute_map_bytes(f"in/{stem}.jpg", tmp_path) for stem in "abc"}
    for _ in range(2):
        assert run_cli("map", "in", "-o", "out", "--resume") == 0
        assert read_directory(tmp_path / "out") == maps | {"b.png": b"earlier"}
    assert run_cli("map", "in", "-o", "out", "--overwrite") == 0
    assert read_directory(tmp_path / "out") == maps


def test_overwrite_replaces_link_and_preserves_link_target(tmp_path):
    save_distinct_images(tmp_path, "a.jpg")
    (tmp_path / "link_target").write_bytes(b"kept")
    (tmp_path / "out.png").symlink_to("link_target")
    assert run_cli("map", "a.jpg", "-o", "out.png", "--overwrite") == 0
    assert (tmp_path / "link_target").read_bytes() == b"kept"


def test_overwrite_preserves_old_output_on_write_error(tmp_path, capsys):
    save_image(tmp_path / "wide.png", make_test_image(2, 17_000))
    (tmp_path / "out.webp").write_bytes(b"earlier")
    assert run_cli("map", "wide.png", "-o", "out.webp", "--overwrite") == 1
    assert "wide.png" in capsys.readouterr().err
    assert read_directory(tmp_path).keys() == {"wide.png", "out.webp"}
    assert (tmp_path / "out.webp").read_bytes() == b"earlier"


def test_resume_removes_only_its_own_temporary_files(tmp_path):
    save_distinct_images(tmp_path / "in", "a.jpg")
    with atomic_path(tmp_path / "out/other.png") as other_temporary_path:
        other_temporary_path.write_bytes(b"another run is writing this")
        with atomic_path(tmp_path / "out/a.png") as temporary_path:
            temporary_path.write_bytes(b"half")
        (tmp_path / "out/a.png").rename(temporary_path)
        assert run_cli("map", "in", "-o", "out", "--resume") == 0
        assert set(read_directory(tmp_path / "out")) == {"a.png", other_temporary_path.name}


def test_outputs_have_default_permissions_at_max_name_length(tmp_path):
    save_distinct_images(tmp_path / "in", "n" * 251 + ".jpg")
    assert run_cli("map", "in", "-o", "out") == 0
    (source,), (output,) = (tmp_path / "in").iterdir(), (tmp_path / "out").iterdir()
    assert stat.S_IMODE(output.stat().st_mode) == stat.S_IMODE(source.stat().st_mode)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject some of these names")
def test_batch_escapes_special_file_names(tmp_path, capsys):
    names = ["[bold]x[_].jpg", "two\nlines.jpg", "\x1b[31mred.jpg", '{0} %s "q".jpg', "-o.jpg"]
    names.append(os.fsdecode(b"latin-\xe9.jpg"))
    save_distinct_images(tmp_path / "in", *names)
    assert run_cli("crop", "in", "-o", "out", "--aspect", "1", "--json") == 0
    assert set(read_directory(tmp_path / "out")) == set(names)
    printed = capsys.readouterr().out.splitlines()
    assert {json.loads(line)["file"] for line in printed} == {f"in/{name}" for name in names}

    for name in names:
        (tmp_path / "in" / name).write_bytes(b"damaged")
    assert run_cli("regions", "in") == 1
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == len(names)
    assert all(line.isprintable() for line in lines)
    assert any(r"in/\x1b[31mred.jpg" in line for line in lines)


@pytest.mark.parametrize(("threads", "file_count"), [(1, 5), (3, 20), (2, 80)])
def test_batch_prints_results_in_name_order(tmp_path, capsys, threads, file_count):
    directory = make_linked_copies(
        save_image(tmp_path / "a.png", make_test_image(8, 8)), tmp_path / "in", file_count
    )
    assert run_cli("regions", "in", "--threads", threads) == 0
    printed = [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()]
    assert printed == [f"in/{name}" for name in read_directory(directory)]


@pytest.mark.parametrize(
    ("core_count", "expected"),
    [(2, [1, 1]), (4, [2, 2]), (8, [2, 3, 3]), (2, [1, 1, 2]), (4, [1, 1, 1, 1, 2, 2])],
)
def test_small_batch_uses_every_core(tmp_path, core_count, expected):
    make_linked_copies(save_image(tmp_path / "a.png"), tmp_path / "in", len(expected))
    concurrent_count = min(core_count, len(expected))
    barrier, thread_counts = threading.Barrier(concurrent_count, timeout=30), {}

    def record_thread_count(source, *, thread_count):
        thread_counts[int(source.stem)] = thread_count
        if int(source.stem) < concurrent_count:
            barrier.wait()

    Batch(["in"], core_count, None, 1).run(record_thread_count)
    assert thread_counts == dict(enumerate(expected))


def set_age(path, seconds):
    timestamp = path.stat().st_mtime - seconds
    os.utime(path, (timestamp, timestamp))


def test_resume_replaces_output_older_than_source(tmp_path, capsys):
    save_distinct_images(tmp_path / "in", "a.jpg", "b.jpg", "c.jpg")
    assert run_cli("map", "in", "-o", "out") == 0
    (tmp_path / "out/a.png").write_bytes(b"kept")
    set_age(tmp_path / "out/b.png", 10)
    save_image(tmp_path / "in/b.jpg", make_test_image(x=0.8))

    assert run_cli("map", "in", "-o", "out", "--resume") == 0
    assert "keeps 2 existing outputs, and replaces 1 outdated" in capsys.readouterr().err
    assert (tmp_path / "out/a.png").read_bytes() == b"kept"
    assert (tmp_path / "out/b.png").read_bytes() == compute_map_bytes("in/b.jpg", tmp_path)


@pytest.mark.parametrize(
    ("output_directory", "original"),
    [
        ("photos/2024", "photos/2024/a.jpg"),
        ("photos/2024/trip", "photos/2024/trip/a.jpg"),
        ("photos/.archive/old", "photos/.archive/old/a.jpg"),
        ("alias/2024", "photos/2024/a.jpg"),
        ("photos/linked", "external/a.jpg"),
        ("external", "external/a.jpg"),
        ("external/2023", "external/2023/a.jpg"),
        ("new/../photos/2024/", "photos/2024/a.jpg"),
    ],
)
def test_batch_never_replaces_file_inside_input_directory(
    tmp_path, capsys, output_directory, original
):
    save_distinct_images(tmp_path, "photos/a.jpg", "photos/b.jpg", original)
    (tmp_path / "external").mkdir(exist_ok=True)
    (tmp_path / "photos/linked").symlink_to("../external")
    (tmp_path / "alias").symlink_to("photos")
    set_age(tmp_path / original, 1000)
    before = read_directory(tmp_path)
    command = "crop", "photos", "-o", output_directory, "--size", "8x8"

    for flags in [], ["--overwrite"]:
        assert run_cli(*command, *flags) == 1
        assert "inside an input directory" in capsys.readouterr().err
        assert read_directory(tmp_path) == before
    assert run_cli(*command, "--resume") == 0
    assert "keeps 1 existing output, including 1 outdated" in capsys.readouterr().err
    assert (tmp_path / original).read_bytes() == before[original]
    assert (tmp_path / original).with_name("b.jpg").exists()


def test_overwrite_inside_input_directory_is_allowed_if_nothing_is_replaced(tmp_path):
    save_distinct_images(tmp_path / "in", "a.jpg", "maps/other.jpg")
    assert run_cli("map", "in", "-o", "in/maps", "--overwrite") == 0
    assert read_directory(tmp_path / "in/maps").keys() == {"a.png", "other.jpg"}


def test_background_image_is_treated_as_input(tmp_path, capsys):
    save_distinct_images(tmp_path, "a.png", "background.png")
    command = "cutout", "a.png", "--model", "fast", "--background-image", "background.png", "-o"
    assert run_cli(*command, "background.png", "--overwrite") == 1
    assert "is an input" in capsys.readouterr().err

    (tmp_path / "out.png").write_bytes(b"earlier")
    set_age(tmp_path / "a.png", 20)
    set_age(tmp_path / "out.png", 10)
    assert run_cli(*command, "out.png", "--resume") == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
