"""Measure what steering x264 by `Stream` measure_psnr_gains on the object, at equal bitrate.

    python bench/accuracy/encoder.py DAVIS PATH/TO/x264_offsets

The program is cpp/examples/x264_offsets.cpp.
"""

import io
import subprocess
import sys

import av
import numpy as np

from video import list_clips, print_table, read_frames, read_masks

CRF, STRENGTH = 27, 10
# Plain x264's PSNR at the steered file's size is interpolated between these.
PLAIN_CRFS = (31, 27, 23, 19)


def encode_frames(program, frames, crf, strength):
    """Return the encode_frames size in bytes, and each frame's squared errors in luma."""
    height, width = len(frames[0]) * 2 // 3, frames.shape[2]
    command = [program, *map(str, (width, height, 24, crf, strength))]
    data = subprocess.run(
        command, input=frames.tobytes(), stdout=subprocess.PIPE, check=True
    ).stdout
    with av.open(io.BytesIO(data), format="h264") as container:
        decoded = np.array([frame.to_ndarray() for frame in container.decode(video=0)])
    return len(data), np.subtract(decoded, frames, dtype=np.float32)[:, :height] ** 2


def compute_psnr(errors, masks):
    """Return the PSNR of the object and of the background."""
    return np.array([10 * np.log10(255**2 / errors[part].mean()) for part in (masks, ~masks)])


def measure_psnr_gains(program, clip):
    to_yuv = {"format": "yuv420p", "dst_colorspace": "itu709", "dst_color_range": "MPEG"}
    frames = np.array(
        [av.VideoFrame.from_ndarray(f).to_ndarray(**to_yuv) for f in read_frames(clip)]
    )
    masks = np.array(read_masks(clip))
    sizes, plain = [], []
    for crf in PLAIN_CRFS:
        size, errors = encode_frames(program, frames, crf, 0)
        sizes.append(np.log(size))
        plain.append(compute_psnr(errors, masks))
    size, errors = encode_frames(program, frames, CRF, STRENGTH)
    assert sizes[0] <= np.log(size) <= sizes[-1], "widen PLAIN_CRFS"
    return compute_psnr(errors, masks) - [
        np.interp(np.log(size), sizes, c) for c in np.transpose(plain)
    ]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rows = {clip.name: measure_psnr_gains(sys.argv[2], clip) for clip in list_clips(sys.argv[1])}
    print_table("Luma PSNR over plain x264's at the same size, in dB: object, background", rows)
