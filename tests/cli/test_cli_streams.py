"""Stdin, stdout and stderr: `-`, and streams that are closed or full."""

import io
import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support.files import POPOUT, make_test_image, read_directory, run_cli, save_image


@pytest.fixture
def set_stdin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def run_shell(command_line, **run_options):
    command_line = command_line.replace("popout", shlex.join(POPOUT))
    return subprocess.run(
        command_line, shell=True, text=True, **{"capture_output": True} | run_options
    )


@pytest.mark.parametrize(
    ("command_line", "suffix"),
    [
        ("map", "png"),
        ("map --format npy", "npy"),
        ("mask", "png"),
        ("cutout --format webp", "webp"),
        ("crop --size 30x20", "jpg"),
        ("crop --aspect 1 --format png", "png"),
    ],
)
def test_stdio_output_matches_file_output(tmp_path, set_stdin, capsysbinary, command_line, suffix):
    photo = save_image(tmp_path / "a.jpg", orientation=6)
    assert run_cli(*command_line.split(), photo, "-o", f"file.{suffix}") == 0
    expected = (tmp_path / f"file.{suffix}").read_bytes()
    for source, output in [("-", "-"), (photo, "-"), ("-", f"piped.{suffix}")]:
        set_stdin(photo.read_bytes())
        assert run_cli(*command_line.split(), source, "-o", output) == 0
    assert capsysbinary.readouterr() == (2 * expected, b"")
    assert (tmp_path / f"piped.{suffix}").read_bytes() == expected


@pytest.mark.parametrize(
    ("input_format", "written"), [("WEBP", "WEBP"), ("GIF", "GIF"), ("PPM", "PNG")]
)
def test_crop_from_stdin_keeps_format(tmp_path, set_stdin, capsysbinary, input_format, written):
    set_stdin(save_image(tmp_path / "upload", format=input_format).read_bytes())
    assert run_cli("crop", "-", "-o", "-", "--aspect", 1) == 0
    assert Image.open(io.BytesIO(capsysbinary.readouterr().out)).format == written


def test_input_file_named_dash_is_read(tmp_path, set_stdin, capsys):
    save_image(tmp_path / "-", format="PNG")
    set_stdin(b"not this")
    assert run_cli("regions", "./-") == run_cli("regions", ".") == 0
    assert [json.loads(line)["width"] for line in capsys.readouterr().out.splitlines()] == [90, 90]


@pytest.mark.parametrize(
    ("command_line", "data", "expected_message"),
    [
        ("map - -o out.png", b"", "stdin is empty"),
        ("crop - -o - --aspect 1", b"<html>", "popout: stdin: not an image"),
        ("map - a.png -o out", None, "one image"),
        ("map - -o out", None, "no name"),
        ("map . -o -", None, "must be a directory"),
        ("map a.png -o - --scheduler unused", None, "pass file paths"),
        ("regions /dev/fd/9 --scheduler unused", None, "pass file paths"),
        ("crop a.png -o - --aspect 1 --aspect 2", None, "one shape"),
        ("crop a.png -o - --aspect 1 --json", None, "--json"),
    ],
)
def test_stdio_usage_error_prints_one_line(
    tmp_path, set_stdin, capsys, command_line, data, expected_message
):
    photo = save_image(tmp_path / "a.png")
    set_stdin(photo.read_bytes() if data is None else data)
    assert run_cli(*command_line.split()) != 0
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert expected_message in err
    assert read_directory(tmp_path).keys() == {"a.png"}


def test_redirected_stdin_file_is_never_overwritten(tmp_path):
    before = save_image(tmp_path / "a.png").read_bytes()
    assert (
        "is an input" in run_shell("popout map - -o a.png --overwrite < a.png", cwd=tmp_path).stderr
    )
    assert read_directory(tmp_path) == {"a.png": before}


def test_batch_runs_with_stderr_closed_or_full(tmp_path):
    for name in ("a.png", "c.png"):
        save_image(tmp_path / "in" / name)
    (tmp_path / "in/b.png").write_bytes(b"corrupt")
    for redirection in ("2>&- <&-", "2>/dev/full"):
        result = run_shell(
            f"popout crop in -o out --aspect 1 --json --overwrite {redirection}", cwd=tmp_path
        )
        assert result.returncode == 1
        written = [json.loads(line)["output"] for line in result.stdout.splitlines()]
        assert written == ["out/a.png", "out/c.png"]


@pytest.mark.parametrize("command", ["regions images", "evaluate . --csv -", "info"])
def test_closed_stdout_fails(tmp_path, command):
    save_image(tmp_path / "images/a.png")
    save_image(tmp_path / "masks/a.png", np.eye(*make_test_image().shape[:2], dtype=bool))
    result = run_shell(f"popout {command} >&-", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "popout: stdout: Bad file descriptor\n")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_partial_write_to_stdout_fails(tmp_path, unbuffered):
    save_image(tmp_path / "a.png")
    command_line = (
        f"ulimit -f 1; PYTHONUNBUFFERED={unbuffered} popout map a.png -o - --format npy > map.npy"
    )
    result = run_shell(command_line, cwd=tmp_path)
    (message,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "too large" in message
