"""`popout video` rejects invalid input with a one-line error, and changes no file."""

import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from popout._video.maps import MapRenderer
from popout._video.reading import VideoReader
from support.clips import (
    concatenate_files,
    decode_video,
    encode_video,
    make_moving_disk_frames,
    make_texture,
)
from support.files import limit_threads, read_directory, run_cli


@pytest.fixture(autouse=True)
def _create_input_video(in_temporary_directory):
    encode_video("in.mp4", make_moving_disk_frames(4))


@pytest.fixture
def assert_command_fails(capfd, tmp_path):
    def check(expected_message, *arguments):
        before = read_directory(tmp_path)
        capfd.readouterr()
        assert run_cli("video", *arguments) != 0
        (line,) = capfd.readouterr().err.splitlines()
        assert expected_message in line
        assert read_directory(tmp_path) == before

    return check


@pytest.mark.parametrize(
    ("expected_message", "flags"),
    [
        ("--overlay cannot be combined", ["--aspect", "1:1", "--overlay"]),
        ("--overlay cannot be combined", ["--size", "40x40", "--overlay"]),
        ("one --aspect or one --size", ["--aspect", "1:1", "--size", "40x40"]),
        ("one --aspect or one --size", ["--aspect", "1:1", "--aspect", "9:16"]),
        ("limit of 8192 pixels", ["--size", "9000x10"]),
        ("requires --aspect or --size", ["--json"]),
        ("requires a .npy output", ["--shape", "9,9"]),
        ("contains only maps", ["-o", "out.npy", "--overlay"]),
        ("contains only maps", ["-o", "out.npy", "--aspect", "1:1"]),
        ("shape", ["-o", "out.npy", "--shape", "0,9"]),
        ("--aspect", ["--aspect", "9:0"]),
        ("--opacity requires --overlay", ["--opacity", 0.5]),
        ("--opacity", ["--overlay", "--opacity", 2]),
        ("--crf", ["--crf", 99]),
        ("does not support transparency", ["--cutout"]),
        ("does not apply to ProRes", ["--cutout", "-o", "out.mov", "--crf", 9]),
        ("--overlay cannot be combined", ["--background", "red", "--overlay"]),
        ("mutually exclusive", ["--background", "red", "--background-blur", 0.01]),
        ("--feather requires --cutout", ["--feather", 2]),
        ("contains only maps", ["-o", "out.npy", "--cutout"]),
        ("requires --cutout or a background", ["-o", "frames/"]),
        ("got a directory", ["-o", "frames/", "--cutout", "--crf", 9]),
        ("is not a directory", ["-o", "in.mp4/", "--cutout"]),
        ("--model requires --method subject", ["--model", "fast", "--method", "density"]),
        ("always uses the fast model", ["--model", "accurate", "--aspect", "1:1"]),
        ("applies only to --aspect", ["--background", "red", "--method", "density"]),
        ("--background-image", ["--background-image", "missing.png"]),
        ("in.mp4", ["--background-image", "in.mp4"]),
    ],
)
def test_video_rejects_invalid_flags(assert_command_fails, expected_message, flags):
    assert_command_fails(expected_message, "in.mp4", "-o", "out.mp4", *flags)


def test_video_rejects_invalid_paths(assert_command_fails):
    assert_command_fails("pass -o", "in.mp4", "--aspect", "1:1")
    assert_command_fails("gone.mp4: No such file", "gone.mp4", "-o", "out.mp4")
    assert_command_fails("not a regular file", ".", "-o", "out.mp4")
    assert_command_fails("must end in one of .mp4", "in.mp4", "-o", "out.avi")
    assert_command_fails("in.mp4", "in.mp4", "-o", "in.mp4/out.mp4")


def test_video_replaces_existing_output_only_with_overwrite(assert_command_fails):
    Path("out.mp4").write_text("mine")
    assert_command_fails("--overwrite", "in.mp4", "-o", "out.mp4")
    assert run_cli("video", "in.mp4", "-o", "out.mp4", "--overwrite") == 0
    assert len(decode_video("out.mp4").frames) == 4


@pytest.mark.parametrize("target", ["in.mp4", "link.mp4", "new/../in.mp4"])
def test_video_never_overwrites_input(assert_command_fails, target):
    Path("link.mp4").symlink_to("in.mp4")
    assert_command_fails("is an input", "in.mp4", "-o", target, "--overwrite")


@pytest.mark.parametrize("name", ["concat:in.mp4", "pipe:0.mp4", "100%d [a]?.mp4", "é\udcff.mp4"])
def test_video_treats_url_like_names_as_local_paths(name):
    Path(name).write_bytes(Path(encode_video("other.mp4", make_moving_disk_frames(2))).read_bytes())
    assert run_cli("video", name, "-o", f"file:{name}") == 0
    assert len(decode_video(f"file:{name}").frames) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile in.mp4\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nin.mp4\n#EXT-X-ENDLIST\n"),
        ("notes.mp4", "not a video"),
        ("empty.mp4", ""),
    ],
)
def test_video_rejects_playlists_and_text_files(assert_command_fails, name, text):
    Path(name).write_text(text)
    assert_command_fails("is not a video file", name, "-o", "out.mp4")


def test_video_rejects_unsupported_color_matrix(assert_command_fails):
    with av.open("ycgco.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=32, height=32)
        stream.cctx.colorspace = 8
        frame = av.VideoFrame.from_ndarray(np.zeros((48, 32), np.uint8), "yuv420p")
        container.mux(stream.encode(frame) + stream.encode(None))
    assert_command_fails("ycgco.mp4 has a color format", "ycgco.mp4", "-o", "out.mp4")


def test_video_rejects_audio_only_file(assert_command_fails):
    with av.open("song.mp4", "w") as container:
        track = container.add_stream("aac", 48_000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.float32), "fltp", "mono")
        samples.sample_rate = 48_000
        container.mux(track.encode(samples) + track.encode(None))
    assert_command_fails("has no video track", "song.mp4", "-o", "out.mp4")


@pytest.mark.parametrize("mode", [[], ["--aspect", "1:1"]], ids=str)
@pytest.mark.parametrize("kept_fraction", [0.05, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "muxer"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.flv", {}),
        ("a.ts", {}),
    ],
)
def test_video_rejects_truncated_file_and_keeps_existing_output(
    assert_command_fails, name, muxer, kept_fraction, mode
):
    complete = Path(
        encode_video(name, make_moving_disk_frames(30), muxer=muxer, gop_size=3)
    ).read_bytes()
    Path(name).write_bytes(complete[: int(kept_fraction * len(complete))])
    Path("out.mp4").write_text("mine")
    assert_command_fails("corrupt", name, "-o", "out.mp4", "--overwrite", *mode)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_video_rejects_corrupt_packets(assert_command_fails, name, threads):
    data = bytearray(Path(encode_video(name, make_moving_disk_frames(30), gop_size=3)).read_bytes())
    middle = len(data) // 2
    data[middle : middle + 3000] = np.random.default_rng(0).bytes(3000)
    Path(name).write_bytes(data)
    assert_command_fails("corrupt", name, "-o", "out.mp4", "--threads", threads)


def test_video_rejects_mpegts_with_missing_frame(assert_command_fails):
    data = Path(encode_video("a.ts", make_moving_disk_frames(30), max_b_frames=0)).read_bytes()
    with av.open("a.ts") as container:
        starts = [packet.pos for packet in container.demux()]
    Path("a.ts").write_bytes(data[: starts[10]] + data[starts[11] :])
    assert_command_fails("data is missing", "a.ts", "-o", "out.mp4")


@pytest.mark.parametrize(
    ("first_name", "second_name", "codec", "muxer"),
    [
        ("a.mp4", "b.mp4", "libx264", {}),
        ("a.mp4", "b.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mp4", "b.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mp4", "b.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov+default_base_moof"}),
        ("a.flv", "b.flv", "libx264", {}),
        ("a.wmv", "b.wmv", "wmv2", {}),
        ("a.nut", "b.nut", "mpeg4", {}),
        ("a.ivf", "b.ivf", "libvpx", {}),
        ("a.mov", "b.mkv", "libx264", {}),
        ("a.ts", "b.mp4", "libx264", {}),
    ],
)
def test_video_rejects_appended_file_with_unread_byte_count(
    assert_command_fails, first_name, second_name, codec, muxer
):
    first = encode_video(first_name, make_moving_disk_frames(6), codec, muxer=muxer)
    second = encode_video(second_name, make_moving_disk_frames(5), codec, muxer=muxer)
    path = concatenate_files(f"joined{Path(first).suffix}", first, second)
    assert_command_fails(f" {Path(second).stat().st_size} unread bytes", path, "-o", "out.mp4")


@pytest.mark.parametrize(
    ("codec", "muxer"),
    [
        ("mpeg2video", {}),
        ("libx264", {"mpegts_start_pid": "600"}),
        ("libx264", {"mpegts_start_pid": "600", "mpegts_pmt_start_pid": "4200"}),
    ],
)
@pytest.mark.parametrize("frame_count", [10, 300])
def test_video_rejects_appended_mpegts_with_other_stream(
    assert_command_fails, frame_count, codec, muxer
):
    frames = [make_texture(16, 16)] * frame_count
    parts = encode_video("a.ts", frames), encode_video("b.ts", frames, codec, muxer=muxer)
    expected_message = "is corrupt" if codec == "mpeg2video" else "unread bytes"
    path = concatenate_files("joined.ts", *parts)
    assert_command_fails(expected_message, path, "-o", "out.mp4", "--aspect", "1:1")


def test_video_rejects_large_unread_trailer_but_accepts_padding(assert_command_fails):
    data = Path("in.mp4").read_bytes()
    Path("in.mp4").write_bytes(data + np.random.default_rng(0).bytes(400_000))
    assert_command_fails("unread bytes after its last packet", "in.mp4", "-o", "out.mp4")
    Path("in.mp4").write_bytes(data + bytes(400_000))
    assert run_cli("video", "in.mp4", "-o", "out.mp4") == 0


@pytest.mark.parametrize("target", ["out.mp4", "out.npy"])
def test_video_fails_when_decoder_silently_drops_frames(assert_command_fails, monkeypatch, target):
    def open_keyframe_decoder(self, stream):
        stream.cctx.skip_frame = "NONKEY"
        return stream.cctx

    monkeypatch.setattr(VideoReader, "_open_decoder", open_keyframe_decoder)
    assert_command_fails("only 1 of its 4 frames", "in.mp4", "-o", target)


def test_video_leaves_no_file_after_keyboard_interrupt(monkeypatch, capfd):
    original_call = MapRenderer.__call__

    def raise_interrupt(self, frame):
        if frame.time > 0.1:
            raise KeyboardInterrupt
        return original_call(self, frame)

    monkeypatch.setattr(MapRenderer, "__call__", raise_interrupt)
    assert run_cli("video", "in.mp4", "-o", "out.mp4") == 130
    assert list(read_directory(Path())) == ["in.mp4"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("target", ["out.mp4", "out.npy"])
def test_video_write_error_names_output_path(target):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    script = f"import resource, sys, popout.cli; {limit}; sys.exit(popout.cli.main())"
    command = [sys.executable, "-B", "-c", script, "video", "in.mp4", "-o", target]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert list(read_directory(Path())) == ["in.mp4"]
    (line,) = result.stderr.splitlines()
    assert f"{target}: " in line
    assert "too large" in line


@pytest.mark.parametrize(("startable_count", "expected_count"), [(0, 1), (11, 2), (100, 4)])
def test_reader_limits_thread_count_to_startable_threads(
    monkeypatch, startable_count, expected_count
):
    limit_threads(monkeypatch, startable_count)
    assert VideoReader(Path("in.mp4"), 4).thread_count == expected_count
    assert run_cli("video", "in.mp4", "-o", "out.mp4", "--threads", "4") == 0
