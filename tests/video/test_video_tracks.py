"""`popout video` copies subtitles, chapters, tags and channel layouts, or reports their loss."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from support.clips import (
    convert_video,
    encode_video,
    make_moving_disk_frames,
    make_tone,
    remux_video,
)

pytestmark = pytest.mark.usefixtures("in_temporary_directory")


def make_subtitled_video(name, codec, text):
    def add(container):
        packet = av.Packet(text)
        packet.stream = container.add_mux_stream(codec)
        packet.stream.metadata["language"] = "fra"
        packet.pts = packet.dts = packet.duration = 80
        packet.time_base = Fraction(1, 1000)
        return [packet]

    return remux_video(encode_video("plain.mp4", make_moving_disk_frames(5)), name, add=add)


@pytest.mark.parametrize(
    ("suffix", "codec", "text"),
    [(".mkv", "subrip", b"Bonjour"), (".mp4", "mov_text", b"\0\7Bonjour")],
)
def test_video_copies_subtitles(capfd, suffix, codec, text):
    convert_video(
        make_subtitled_video(f"in{suffix}", codec, text), "--subtitles", target=f"out{suffix}"
    )
    with av.open(f"out{suffix}") as container:
        assert container.streams.subtitles[0].language == "fra"
        (cue,) = (p for p in container.demux(subtitles=0) if bytes(p) == text)
        assert cue.pts * cue.time_base == cue.duration * cue.time_base == Fraction(80, 1000)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("suffix", "codec", "text"),
    [(".mkv", "subrip", b"GPS 48.85"), (".mp4", "mov_text", b"\0\11GPS 48.85")],
)
def test_video_omits_and_reports_subtitles_by_default(capfd, suffix, codec, text):
    convert_video(make_subtitled_video(f"in{suffix}", codec, text), target=f"out{suffix}")
    assert b"GPS" not in Path(f"out{suffix}").read_bytes()
    assert "subtitle track 1 is omitted: pass --subtitles" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("layout", "target", "expected_layout"),
    [
        *((layout, "out.mp4", layout) for layout in ("2.1", "quad", "5.0", "7.1")),
        ("5.1(side)", "out.webm", "5.1"),
        ("quad", "out.webm", "quad"),
        ("2.1", "out.webm", "5.1"),
    ],
)
def test_transcoded_audio_keeps_layout_or_reports_remix(capfd, layout, target, expected_layout):
    samples = np.zeros((av.AudioLayout(layout).nb_channels, 9600), np.float32)
    samples[1] = make_tone(0.2)
    frames = make_moving_disk_frames(5)
    encode_video("in.mkv", frames, audio=["wavpack"], samples=samples, audio_layout=layout)
    convert_video("in.mkv", "--aspect", "16:9", target=target)
    with av.open(target) as container:
        frame = list(container.decode(audio=0))[3]
    assert frame.layout.name == expected_layout
    assert np.flatnonzero(frame.to_ndarray().std(axis=1) > 0.05).tolist() == [1]
    is_remixed = not layout.startswith(expected_layout)
    assert ("audio track 1 is remixed from 2.1 to 5.1" in capfd.readouterr().err) == is_remixed


@pytest.mark.parametrize("target", ["out.mp4", "out.webm"])
def test_video_reports_subtitles_unsupported_by_container(capfd, target):
    convert_video(make_subtitled_video("in.mkv", "subrip", b"Bonjour"), target=target)
    assert "in.mkv: subtitle track 1 is omitted" in capfd.readouterr().err


@pytest.mark.parametrize("target", ["out.mp4", "out.mov", "out.mkv", "out.webm"])
def test_video_copies_chapters(target):
    def add(container):
        chapter = {"time_base": Fraction(1, 10)}
        container.set_chapters(
            [
                chapter | {"id": 1, "start": 0, "end": 1, "metadata": {"title": "One"}},
                chapter | {"id": 2, "start": 1, "end": 2, "metadata": {"title": "Two"}},
            ]
        )
        return []

    convert_video(
        remux_video(encode_video("plain.mp4", make_moving_disk_frames(5)), "in.mkv", add=add),
        target=target,
    )
    with av.open(target) as container:
        actual = [
            (c["start"] * c["time_base"], c["metadata"]["title"]) for c in container.chapters()
        ]
    assert actual == [(0, "One"), (Fraction(1, 10), "Two")]


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
def test_video_replaces_invalid_utf8_in_tags(target):
    source = Path(encode_video("in.avi", make_moving_disk_frames(3), audio=["mp3"], title="caf?"))
    source.write_bytes(source.read_bytes().replace(b"caf?", "café".encode("latin-1")))
    assert len(convert_video(source, target=target).frames) == 3
    assert "caf\ufffd".encode() in Path(target).read_bytes()
