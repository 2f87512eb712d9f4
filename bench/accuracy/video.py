"""Measure `Stream` and reframing on clips with ground truth masks.

    python bench/accuracy/video.py DATA/DAVIS [MEASUREMENT...]

DAVIS has a directory for each clip, with images/ and masks/ matched by name. The measurements are
maps, cutouts, accurate_cutouts, flicker, scene_cuts, speakers, cutout_time and reframing; the
default is all of them. `speakers` also reads DATA/portraits and DATA/OSIE.
"""

import sys
import time
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
from PIL import Image

import popout
from popout.metrics import iou

METHODS = ("subject", "attention", "density", "contrast")


def list_clips(directory):
    return sorted(path.parent for path in Path(directory).glob("*/images"))


def list_files(directory):
    return sorted(directory.iterdir())


def read_resized(path, mode, size=None):
    image = Image.open(path).convert(mode)
    return np.asarray(image.resize(size) if size else image)


def read_frames(clip, count=None, size=None):
    return [read_resized(path, "RGB", size) for path in list_files(clip / "images")[:count]]


def read_masks(clip):
    return [read_resized(path, "L") > 127 for path in list_files(clip / "masks")]


def make_map_functions(method="subject"):
    """Return the per-frame function and a new stream's, each from a frame to a map."""
    return partial(popout.saliency, method=method), popout.Stream(method).update


def make_alpha_functions(model="fast"):
    """Return the per-frame function and a new stream's, each from a frame to alpha in [0, 1]."""
    functions = partial(popout.cutout, model=model), popout.Stream(model=model).cutout
    return [lambda frame, f=f: f(frame)[..., 3] / np.float32(255) for f in functions]


def print_table(heading, rows, *, has_mean=True):
    print(f"\n{heading}")
    mean = {"mean": np.mean(list(rows.values()), axis=0)} if has_mean else {}
    for name, row in (rows | mean).items():
        print(f"  {name:20}", *(f"{value:7.3f}" for value in row))


def measure_iou(clips, name, make_functions):
    rows = {}
    for clip in clips:
        pairs = list(zip(read_frames(clip), read_masks(clip), strict=True))
        rows[clip.name] = [
            np.mean([iou(function(frame) > 0.5, mask) for frame, mask in pairs])
            for function in make_functions()
        ]
    print_table(f"IoU of {name} at 0.5: per frame, Stream", rows)
    print(
        f"  Smallest gain of a clip: {min(after - before for before, after in rows.values()):.3f}"
    )


def compute_mean_change(maps):
    return np.mean([np.abs(after - before).mean() for before, after in pairwise(maps)])


def measure_flicker(clips):
    outputs = {method: partial(make_map_functions, method) for method in METHODS}
    outputs["alpha"] = make_alpha_functions
    random, ratios = np.random.default_rng(0), {name: [] for name in outputs}
    for clip in clips:
        (first,) = read_frames(clip, 1)
        frames = (first + random.normal(0, 5, (12, *first.shape))).clip(0, 255).astype(np.uint8)
        for name, make_functions in outputs.items():
            per_frame, filtered = (compute_mean_change(map(f, frames)) for f in make_functions())
            ratios[name].append(filtered / per_frame)
    print_table(
        "Change between noisy copies of a frame, Stream / per frame: mean, worst clip",
        {name: [np.mean(values), np.max(values)] for name, values in ratios.items()},
        has_mean=False,
    )


def measure_scene_cuts(clips):
    errors = []
    for before, after in permutations([read_frames(clip, 1)[0] for clip in clips], 2):
        compute_still_map, update = make_map_functions()
        update(before)
        errors.append(np.abs(update(after) - compute_still_map(after)).max())
    print(f"\nLargest difference from the still map after {len(errors)} cuts: {max(errors)}")
    false_cut_count = 0
    for clip in clips:
        stream = popout.Stream(shape=(1, 1))
        for index, frame in enumerate(read_frames(clip)):
            stream.update(frame)
            false_cut_count += index > 0 and stream.new_scene
    print(f"Cuts detected within clips: {false_cut_count}")


def make_speaker_clips(data_directory, index):
    """Return a static speaker's mask, and clips of them with a moving hand and with a passer-by."""
    images, masks = (
        list_files(data_directory / "portraits" / name) for name in ("images", "masks")
    )

    def paste_portrait(portrait_index, size, left):
        padding = (440 - size[1], 0), (left, 760 - size[0] - left)
        mask = np.pad(read_resized(masks[portrait_index], "L", size) > 127, padding)
        return np.pad(read_resized(images[portrait_index], "RGB", size), (*padding, (0, 0))), mask

    room = read_resized(list_files(data_directory / "OSIE/images")[7 * index], "RGB", (760, 440))
    speaker, speaker_mask = paste_portrait(6 * index, (240, 320), 260)
    scene = np.where(speaker_mask[..., None], speaker, room)
    y, x = np.ogrid[:440, :760]
    hand_frames, passerby_frames = [], []
    for t in range(12):
        # The hand is an ellipse with the texture of the face.
        hand_x, hand_y = 290 + int(40 * np.sin(t / 2)), 350 - 4 * t
        hand_mask = np.hypot((x - hand_x) / 30, (y - hand_y) / 42) < 1
        hand = np.roll(speaker, (hand_y - 290, hand_x - 380), (0, 1))
        hand_frames.append(np.where(hand_mask[..., None], hand, scene))
        passerby, passerby_mask = paste_portrait(6 * index + 3, (150, 200), 600 - 14 * t)
        passerby_frames.append(
            np.where((passerby_mask & ~speaker_mask)[..., None], passerby, scene)
        )
    return speaker_mask, (hand_frames, passerby_frames)


def measure_speakers(clips):
    rows = {}
    for index in range(10):
        mask, speaker_clips = make_speaker_clips(clips[0].parents[1], index)
        rows[f"speaker {index}"] = [
            np.mean([function(frame)[mask].mean() for frame in frames])
            for frames in speaker_clips
            for function in make_alpha_functions()
        ]
    columns = "with a moving hand (per frame, Stream), with a passer-by (per frame, Stream)"
    print_table(f"Mean alpha on a static speaker: {columns}", rows)


def measure_cutout_time(clips):
    rows = {}
    for size in (1280, 720), (1920, 1080):
        milliseconds = []
        for clip in clips:
            still = partial(popout.cutout, model="fast", threads=1)
            streamed = popout.Stream(threads=1).cutout
            for index, frame in enumerate(read_frames(clip, 8, size)):
                durations = {}
                # The order alternates, because the second call finds the frame in the cache.
                for function in (still, streamed)[:: 1 if index % 2 else -1]:
                    start = time.process_time()
                    function(frame)
                    durations[function] = 1000 * (time.process_time() - start)
                if index >= 2:
                    milliseconds.append([durations[still], durations[streamed]])
        per_frame, filtered = np.mean(milliseconds, axis=0)
        rows[f"{size[1]}p"] = [per_frame, filtered, filtered / per_frame]
    print_table("Milliseconds on one thread: cutout, Stream.cutout, ratio", rows, has_mean=False)


def measure_reframing(clips):
    coverage, acceleration = {}, {}
    for clip in clips:
        frames, masks = read_frames(clip), read_masks(clip)
        boxes = popout.plan_reframing(frames, 9 / 16, frame_rate=24)
        width = boxes[0].right - boxes[0].left
        paths = (
            [(frames[0].shape[1] - width) // 2] * len(frames),
            [popout.crop_box(frame, 9 / 16).left for frame in frames],
            [box.left for box in boxes],
        )
        coverage[clip.name] = [
            np.mean(
                [
                    mask[:, left : left + width].sum() / mask.sum()
                    for left, mask in zip(path, masks, strict=True)
                    if mask.any()
                ]
            )
            for path in paths
        ]
        acceleration[clip.name] = [np.abs(np.diff(path, 2)).mean() for path in paths]
    columns = "center, crop_box on each frame, plan_reframing"
    print_table(f"Fraction of the object in a 9:16 window: {columns}", coverage)
    print_table(f"Mean acceleration of the window, in pixels per frame²: {columns}", acceleration)


MEASUREMENTS = {
    "maps": partial(measure_iou, name="the subject map", make_functions=make_map_functions),
    "cutouts": partial(measure_iou, name="the alpha", make_functions=make_alpha_functions),
    "accurate_cutouts": partial(
        measure_iou,
        name="the accurate model's alpha",
        make_functions=partial(make_alpha_functions, "accurate"),
    ),
    "flicker": measure_flicker,
    "scene_cuts": measure_scene_cuts,
    "speakers": measure_speakers,
    "cutout_time": measure_cutout_time,
    "reframing": measure_reframing,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not MEASUREMENTS.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    for measurement in sys.argv[2:] or MEASUREMENTS:
        MEASUREMENTS[measurement](list_clips(sys.argv[1]))
