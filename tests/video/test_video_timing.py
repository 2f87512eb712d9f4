"""`popout video` keeps every frame and its timestamp, and keeps the audio synchronized."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from support.clips import (
    AUDIO_RATE,
    concatenate_files,
    convert_video,
    decode_video,
    encode_video,
    make_moving_disk_frames,
    make_texture,
    make_tone,
    parametrize_modes,
    read_audio_packets,
    read_audio_samples,
    remux_video,
)

# A square video is only transcoded.
TRANSCODE_FLAGS = ("--aspect", "1:1")

pytestmark = pytest.mark.usefixtures("in_temporary_directory")


@parametrize_modes
@pytest.mark.parametrize("target", ["out.mp4", "out.MOV", "out.mkv", "out.webm"])
def test_video_preserves_variable_frame_rate_timestamps(mode, target):
    times = [0, 33, 50, 120, 121, 400, 433, 900, 940]
    encode_video("in.mkv", make_moving_disk_frames(9), times=times)
    actual = convert_video("in.mkv", *mode, target=target)
    assert_allclose(actual.times, np.divide(times, 1000), atol=1e-6)
    assert actual.seconds == pytest.approx(decode_video("in.mkv").seconds, abs=0.002)


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
def test_video_preserves_nonzero_start_time(target):
    encode_video("in.mkv", make_moving_disk_frames(3), times=[500, 540, 580])
    assert_allclose(convert_video("in.mkv", target=target).times, [0.5, 0.54, 0.58])


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("in.avi", "libx264", "yuv420p"),
        ("in.avi", "mpeg4", "yuv420p"),
        ("in.avi", "mjpeg", "yuvj422p"),
        ("in.h264", "libx264", "yuv420p"),
        ("in.ts", "libx264", "yuv420p"),
        ("in.flv", "libx264", "yuv420p"),
        ("in.mpg", "mpeg2video", "yuv420p"),
        ("in.webm", "libvpx", "yuv420p"),
        ("in.gif", "gif", "rgb8"),
        ("in.mov", "png", "rgb24"),
        ("in.mkv", "ffv1", "gray"),
    ],
)
def test_video_preserves_frames_and_rate_of_each_input_format(name, codec, pix_fmt):
    source = decode_video(encode_video(name, make_moving_disk_frames(), codec, pix_fmt=pix_fmt))
    actual = convert_video(name, "--aspect", "16:9")
    start = source.times[0] if name == "in.flv" else 0
    assert_allclose(actual.times, start + np.arange(12) / 25, atol=1e-3)
    assert np.abs(actual.pixels.astype(int) - source.pixels).mean() < (20 if codec == "gif" else 4)


def make_static_frames(count):
    return [make_texture(32, 32)] * count


def make_beep(seconds, start_seconds, rate=AUDIO_RATE):
    """`seconds` of silence, with a 0.1 s tone that starts at `start_seconds`."""
    samples = np.zeros(round(seconds * rate), np.float32)
    samples[round(start_seconds * rate) :][: rate // 10] = make_tone(0.1, rate)
    return samples


def find_beep_times(path):
    """The start time of each beep, for a player that ignores all timestamps but the first."""
    _, start, samples = read_audio_samples(path)
    loud = np.flatnonzero(np.abs(samples) > 0.6 * np.abs(samples).max())
    return start + loud[np.diff(loud, prepend=-AUDIO_RATE) > AUDIO_RATE / 5] / AUDIO_RATE


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
@pytest.mark.parametrize(
    "starts", [(0, 0, 0), (70, 0, 30), (0, 500, 100)], ids=["restarted", "back", "onward"]
)
@pytest.mark.parametrize(
    ("suffix", "codec", "audio"),
    [
        (".mpg", "mpeg2video", []),
        (".mpg", "mpeg2video", ["mp2"]),
        (".ts", "libx264", []),
        (".ts", "libx264", ["aac"]),
    ],
)
def test_concatenated_recordings_are_contiguous_and_synchronized(
    suffix, codec, audio, starts, target
):
    parts = [
        encode_video(
            f"{i}{suffix}",
            make_static_frames(15),
            codec,
            audio=audio,
            samples=make_beep(0.6, 0.2),
            muxer={"output_ts_offset": str(start)},
        )
        for i, start in enumerate(starts)
    ]
    times = convert_video(
        concatenate_files(f"in{suffix}", *parts), *TRANSCODE_FLAGS, target=target
    ).times
    assert times[0] < 0.03
    assert_allclose(np.subtract(times, times[0]), np.arange(45) / 25, atol=0.002)
    if audio:
        assert_allclose(find_beep_times(target), times[5::15], atol=0.012)


def test_concatenated_recordings_stay_synchronized_across_sample_rates():
    parts = [
        encode_video(
            f"{rate}.ts",
            make_static_frames(15),
            audio=["aac"],
            samples=make_beep(0.6, 0.2, rate),
            audio_rate=rate,
        )
        for rate in (48_000, 32_000)
    ]
    times = convert_video(concatenate_files("in.ts", *parts), *TRANSCODE_FLAGS).times
    assert_allclose(find_beep_times("out.mp4"), times[5::15], atol=0.012)


def test_concatenated_recording_starts_after_longer_audio():
    part = encode_video("a.ts", make_static_frames(10), audio=["aac"], samples=make_beep(1, 0.7))
    times = convert_video(concatenate_files("in.ts", part, part), *TRANSCODE_FLAGS).times
    assert_allclose(find_beep_times("out.mp4"), np.add(times[::10], 0.7), atol=0.012)


def test_concatenated_recordings_keep_short_pause():
    parts = [
        encode_video(
            f"{at}.ts", make_static_frames(5), audio=["aac"], muxer={"output_ts_offset": at}
        )
        for at in "13"
    ]
    times = convert_video(concatenate_files("in.ts", *parts), *TRANSCODE_FLAGS).times
    assert (len(times), times[5] - times[0]) == (10, pytest.approx(2))


def test_concatenated_recording_reports_frames_before_first_keyframe(capfd):
    complete = encode_video("a.ts", make_moving_disk_frames(20), gop_size=5, max_b_frames=0)
    indexes = iter(range(20))
    partial = remux_video(complete, "b.ts", lambda packet: next(indexes) >= 2)
    times = convert_video(concatenate_files("in.ts", complete, partial), "--aspect", "16:9").times
    assert_allclose(times, np.arange(35) / 25)
    assert "3 frames are omitted" in capfd.readouterr().err


def make_numbered_frames(start, count):
    """Gray frames whose level encodes their index, from `start`."""
    return [np.full((32, 32, 3), 8 + 6 * index, np.uint8) for index in range(start, start + count)]


FRAME_INTERVALS = st.one_of(
    st.just(40), st.integers(10, 200), st.sampled_from([900, 9_900, 12_000, 15_000, 300_000])
)


@pytest.mark.parametrize("target", ["out.mp4", "out.mov", "out.mkv", "out.webm"])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    recordings=st.lists(st.lists(FRAME_INTERVALS, min_size=5, max_size=11), min_size=1, max_size=3),
    suffix=st.sampled_from([".ts", ".mkv"]),
    gop_size=st.sampled_from([1, 4, 250]),
    max_b_frames=st.sampled_from([0, 2]),
)
def test_video_keeps_every_frame_and_interval_across_pauses_and_joins(
    target, recordings, suffix, gop_size, max_b_frames
):
    """`recordings` are concatenated. Each lists the milliseconds between its frames."""
    paths, frame_count = [], 0
    for index, intervals in enumerate(recordings):
        times = np.cumsum([0, *intervals]).tolist()
        frames = make_numbered_frames(frame_count, len(times))
        options = {"times": times, "gop_size": gop_size, "max_b_frames": max_b_frames}
        muxer = {"live": "1"} if suffix == ".mkv" else {}
        paths.append(encode_video(f"{index}{suffix}", frames, muxer=muxer, **options))
        frame_count += len(times)
    source = concatenate_files(f"in{suffix}", *paths)
    actual = convert_video(source, *TRANSCODE_FLAGS, "--overwrite", "--crf", 1, target=target)
    assert_allclose(actual.pixels, make_numbered_frames(0, frame_count), atol=2.5)
    assert actual.times[0] == 0
    actual_intervals = iter(1000 * np.diff([*actual.times, actual.times[-1] + 0.04]))
    for intervals in recordings:
        assert_allclose([next(actual_intervals) for _ in intervals], intervals, atol=1.1)
        assert 5 < next(actual_intervals) < max(map(max, recordings)) + 2


@pytest.mark.parametrize("target", ["out.mp4", "out.webm"])
@pytest.mark.parametrize("pauses_audio", [False, True])
@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_long_pause_keeps_frames_and_audio_synchronized(codec, pauses_audio, target):
    def insert_pause(packet):
        if packet.stream_index == 0 or pauses_audio:
            ticks = round(11 / packet.time_base)
            packet.pts += ticks * (packet.pts * packet.time_base > 0.5)
            packet.dts += ticks * (packet.dts * packet.time_base > 0.5)
        return True

    rate, beep_seconds = 8000, 0.8 if pauses_audio else 11.8
    samples = make_beep(beep_seconds + 0.2, beep_seconds, rate)
    options = {"audio": ["aac"], "samples": samples, "audio_rate": rate}
    complete = encode_video("a.mp4", make_static_frames(25), codec, **options)
    source = remux_video(remux_video(complete, "b.mp4", insert_pause), "in.ts")
    times = convert_video(source, *TRANSCODE_FLAGS, target=target).times
    expected = np.arange(25) / 25
    assert_allclose(np.subtract(times, times[0]), expected + 11 * (expected > 0.5), atol=0.002)
    with av.open(target) as container:
        beep = next(f for f in container.decode(audio=0) if f.to_ndarray().max() > 0.3)
        assert beep.time == pytest.approx(times[20], abs=beep.samples / beep.rate + 0.005)


@pytest.mark.parametrize("pause_index", [11, 12, 13])
def test_mpeg_ps_pause_near_open_gop_keyframe_keeps_every_frame(pause_index):
    # Noise makes each frame larger than a pack, so that each has a stored timestamp.
    frames = list(np.random.default_rng(0).integers(0, 256, (20, 64, 64, 3), np.uint8))
    times = [40 * index + 12_000 * (index >= pause_index) for index in range(20)]
    options = {"time_base": Fraction(1, 25), "max_b_frames": 2, "bit_rate": 5_000_000}
    encode_video("in.mpg", frames, "mpeg2video", times=times, **options)
    assert_allclose(convert_video("in.mpg", *TRANSCODE_FLAGS).times, np.divide(times, 1000))


def test_clock_reset_between_keyframes_keeps_every_frame():
    complete = encode_video("a.ts", make_numbered_frames(0, 20), max_b_frames=0)
    data = bytearray(Path(complete).read_bytes())
    with av.open(complete) as container:
        positions = [packet.pos for packet in container.demux() if packet.size]
    # Give frames 10 to 19 the PES timestamps of frames 0 to 9.
    starts = [data.index(b"\0\0\1\xe0", position) + 9 for position in positions]
    for source, target in zip(starts[:10], starts[10:], strict=True):
        data[target : target + 5] = data[source : source + 5]
    Path("in.ts").write_bytes(data)
    actual = convert_video("in.ts", *TRANSCODE_FLAGS)
    assert_allclose(actual.times, np.arange(20) / 25)
    assert_allclose(actual.pixels, make_numbered_frames(0, 20), atol=2.5)


def test_open_gop_at_start_omits_only_leading_frames(capfd):
    complete = encode_video("a.ts", make_moving_disk_frames(24), "mpeg2video", max_b_frames=2)
    indexes = iter(range(24))
    source = remux_video(complete, "in.ts", lambda packet: next(indexes) >= 10)
    assert len(convert_video(source, "--aspect", "16:9").frames) == 12
    assert "2 frames are omitted" in capfd.readouterr().err


def test_concatenated_live_matroska_files_are_contiguous():
    part = encode_video("a.webm", make_static_frames(10), "libvpx", muxer={"live": "1"})
    assert_allclose(
        convert_video(concatenate_files("in.webm", part, part), *TRANSCODE_FLAGS).times,
        np.arange(20) / 25,
    )


@pytest.mark.parametrize("rate", [15, 28])
def test_frame_rate_is_measured_when_undeclared(rate):
    """Browsers record live WebM with jittered timestamps in milliseconds."""
    times = np.arange(30) * 1000 // rate + np.random.default_rng(0).integers(0, 5, 30)
    encode_video(
        "in.webm",
        make_static_frames(30),
        "libvpx",
        times=times.tolist(),
        framerate=1000,
        muxer={"live": "1"},
    )
    convert_video("in.webm", *TRANSCODE_FLAGS, target="out.mkv")
    with av.open("in.webm") as source, av.open("out.mkv") as actual:
        assert source.streams.video[0].average_rate != rate
        assert float(actual.streams.video[0].average_rate) == pytest.approx(rate, rel=0.02)


@parametrize_modes
@pytest.mark.parametrize("target", ["out.mp4", "out.mov", "out.mkv"])
def test_audio_tracks_are_copied_and_synchronized(mode, target):
    encode_video("in.mp4", make_moving_disk_frames(), audio=["aac", "ac3"])
    actual = convert_video("in.mp4", *mode, target=target)
    for track in (0, 1):
        assert read_audio_packets(target, track) == read_audio_packets("in.mp4", track)
    assert actual.times[0] == 0
    onsets = [
        start + np.argmax(samples > 0.3) / 48_000
        for _, start, samples in map(read_audio_samples, ["in.mp4", target])
    ]
    assert onsets[1] == pytest.approx(onsets[0], abs=0.002)


@pytest.mark.parametrize(
    ("source", "codec", "target", "expected"),
    [
        ("in.mov", "pcm_s16le", "out.mp4", "aac"),
        ("in.mp4", "aac", "out.webm", "opus"),
        ("in.ts", "mp2", "out.mp4", "aac"),
    ],
)
def test_audio_is_transcoded_when_codec_is_unsupported(source, codec, target, expected):
    encode_video(source, make_moving_disk_frames(25), audio=[codec])
    convert_video(source, target=target)
    name, start, samples = read_audio_samples(target)
    assert name == expected
    assert start == pytest.approx(0, abs=0.03)
    assert len(samples) == pytest.approx(48_000, abs=2500)
    assert np.abs(np.fft.rfft(samples, 48_000)).argmax() == 440


@pytest.mark.parametrize("rate", [8000, 11_025])
def test_audio_is_transcoded_when_sample_rate_is_unsupported(rate):
    convert_video(
        encode_video("in.avi", make_static_frames(25), "mpeg4", audio=["mp3"], audio_rate=rate),
        *TRANSCODE_FLAGS,
    )
    name, _, samples = read_audio_samples("out.mp4")
    assert name == "aac"
    assert np.abs(np.fft.rfft(samples, rate)).argmax() == 440


@pytest.mark.parametrize("target", ["out.mp4", "out.mov", "out.mkv", "out.webm"])
def test_video_applies_edit_list(target):
    def trim(packet):
        ticks = round(0.6 / packet.time_base)
        packet.pts, packet.dts = packet.pts - ticks, packet.dts - ticks
        return True

    samples = make_beep(1.2, 0.2) + make_beep(1.2, 0.8)
    remux_video(
        encode_video("whole.mp4", make_static_frames(30), audio=["aac"], samples=samples),
        "in.mp4",
        trim,
    )
    actual = convert_video("in.mp4", *TRANSCODE_FLAGS, target=target)
    assert_allclose(actual.times, np.arange(15) / 25)
    assert actual.seconds == pytest.approx(0.6, abs=0.05)
    assert_allclose(find_beep_times(target), [0.2], atol=0.005)
    assert len(read_audio_packets(target)) < 0.7 * AUDIO_RATE / 960


@pytest.mark.parametrize("target", ["out.mp4", "out.mov"])
@pytest.mark.parametrize("codec", ["pcm_s16le", "aac"])
def test_audio_gap_is_filled_with_silence(codec, target):
    def is_outside_gap(packet):
        return packet.stream_index == 0 or not 200 < packet.pts < 600

    encode_video("whole.mkv", make_static_frames(25), audio=[codec], samples=make_beep(1, 0.8))
    times = convert_video(
        remux_video("whole.mkv", "in.mkv", is_outside_gap), *TRANSCODE_FLAGS, target=target
    ).times
    assert_allclose(find_beep_times(target), [times[20]], atol=0.005)
