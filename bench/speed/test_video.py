"""`popout video` as a whole process, against one that only decodes and encodes the same clip."""

import av
import numpy as np
import pytest
from PIL import Image
from test_commands import make_popout_command, make_python_command

THREADS = "2"

# The encoder has popout's own settings.
TRANSCODE = """
import sys, av
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w") as target:
    options = {"preset": "veryfast", "crf": "19", "bf": "0"}
    stream = target.add_stream("libx264", 25, options, width=1920, height=1080)
    for codec in (source.streams.video[0].cctx, stream.cctx):
        codec.thread_type, codec.thread_count = "AUTO", int(sys.argv[3])
    for frame in source.decode(video=0):
        frame.pict_type = 0
        target.mux(stream.encode(frame))
    target.mux(stream.encode())
"""


@pytest.fixture(scope="module", params=["panned_photo", "DAVIS"])
def clip(request, tmp_path_factory, photos):
    if "DAVIS" in request.param:
        paths = sorted(request.getfixturevalue("data_directory").glob("DAVIS/*/images/*"))[:100]
        if not paths:
            pytest.skip("requires DAVIS in --data")
        frames = (np.asarray(Image.open(path).resize((1920, 1080))) for path in paths)
    else:
        frames = (np.roll(photos["1080p"], 4 * number, axis=1) for number in range(100))
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, width=1920, height=1080)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    "flags",
    [[], ["--overlay"], ["--aspect", "9:16"], ["--background-blur", "0.01"]],
    ids=["map", "overlay", "reframed", "background_blur"],
)
def test_video_command(compare_speed, tmp_path, clip, flags):
    """popout video on 100 frames of 1080p, on two threads"""
    result = tmp_path / "result.mp4"
    command = "video", clip, "-o", result, "--overwrite", "--threads", THREADS, *flags
    transcode = make_python_command("-c", TRANSCODE, clip, result, THREADS)
    compare_speed(make_popout_command(*command), "only transcoding", transcode)
