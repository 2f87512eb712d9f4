"""Time the command line on directories against its peers, and check that it scales.

    python bench/speed/compare_directories.py DATA

DATA contains ECSSD/images. Needs Linux, pyvips and psutil. popout's times include starting Python;
its peers run in this process, so their times exclude it.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyvips
from PIL import Image

from popout import _core


class Time(NamedTuple):
    wall: float
    cpu: float


def measure_times(action, output_directory):
    """Run `action(output_directory)` on an empty directory."""
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir()
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    action(output_directory)
    return Time(time.perf_counter() - wall, sum(os.times()[:4]) - cpu)


def make_popout_command(*arguments):
    command = [sys.executable, "-m", "popout", *map(str, arguments)]
    return lambda output_directory: subprocess.run([*command, "-o", output_directory], check=True)


def link_photos(photos, directory, copies=1):
    directory.mkdir()
    for copy in range(copies):
        for photo in photos:
            (directory / f"{copy}-{photo.name}").symlink_to(photo.resolve())
    return directory


def write_large_jpegs(photos, directory, count):
    """4000×3000 mosaics of photos at their own scale, so that they are as rich in detail."""
    directory.mkdir()
    tiles = cycle(photos)
    for number in range(count):
        mosaic = Image.new("RGB", (4000, 3000))
        for top in range(0, 3000, 250):
            for left in range(0, 4000, 250):
                with Image.open(next(tiles)) as tile:
                    mosaic.paste(tile, (left, top))
        mosaic.save(directory / f"{number}.jpg", quality=90)
    return directory


def compare_rates(title, file_count, command, peer_command, output_directory, round_count):
    """Print median rates, with the two sides taking turns."""
    pairs = [
        (measure_times(command, output_directory), measure_times(peer_command, output_directory))
        for _ in range(round_count)
    ]
    rates = [file_count / statistics.median(pair[side].wall for pair in pairs) for side in (0, 1)]
    cpu_ratio = statistics.median(peer.cpu / times.cpu for times, peer in pairs)
    print(f"{title:52}{rates[0]:9.1f}{rates[1]:9.1f}{rates[0] / rates[1]:8.2f}×{cpu_ratio:9.2f}×")


def compare_map(directory, output_directory, round_count):
    command = make_popout_command("map", directory, "--threads", 1)
    # The peer writes the very same maps: PNGs of the photos would take it much longer.
    measure_times(command, output_directory)
    maps = {path.stem: Image.open(path).copy() for path in output_directory.iterdir()}

    def decode_and_write(output_directory):
        for path in directory.iterdir():
            with Image.open(path) as image:
                np.asarray(image)
            maps[path.stem].save(output_directory / f"{path.stem}.png", compress_level=1)

    compare_rates(
        "map, against only decoding and writing",
        len(maps),
        command,
        decode_and_write,
        output_directory,
        round_count,
    )


def compare_crop(directory, output_directory, round_count):
    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    paths = list(directory.iterdir())

    def write_thumbnails(output_directory):
        for path in paths:
            thumbnail = pyvips.Image.thumbnail(str(path), 300, height=300, crop="attention")
            thumbnail.jpegsave(str(output_directory / path.name), Q=90, subsample_mode="on")

    command = make_popout_command("crop", directory, "--size", "300x300", "--threads", 1)
    title = "crop --size 300x300, 12 megapixels, against pyvips"
    compare_rates(title, len(paths), command, write_thumbnails, output_directory, round_count)


def report_scaling(directory, output_directory):
    """Print the rate, cores in use and peak memory (shared pages once) of `popout map`."""
    peak_bytes, done = 0, threading.Event()

    def poll_memory():
        nonlocal peak_bytes
        while not done.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                descendants = psutil.Process().children(recursive=True)
                peak_bytes = max(
                    peak_bytes, sum(process.memory_full_info().pss for process in descendants)
                )

    threading.Thread(target=poll_memory, daemon=True).start()
    times = measure_times(make_popout_command("map", directory), output_directory)
    done.set()
    file_count = len(list(output_directory.iterdir()))
    rate, busy_cores = file_count / times.wall, times.cpu / times.wall
    print(f"{file_count:8}{rate:10.1f}{busy_cores:12.2f}{peak_bytes / 1e6:10.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the directory that contains ECSSD/images")
    parser.add_argument("--photos", type=int, default=1000, help="how many of ECSSD's to use")
    parser.add_argument("--large", type=int, default=100, help="how many 12-megapixel files")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    photos = sorted((options.data / "ECSSD/images").glob("*.jpg"))[: options.photos]
    if not photos:
        parser.error(f"no JPEG files in {options.data / 'ECSSD/images'}")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small, output_directory = link_photos(photos, scratch / "small"), scratch / "output"
        print(
            f"{'one thread, files per second':52}{'popout':>9}{'peer':>9}{'ratio':>9}{'by CPU':>10}"
        )
        compare_map(small, output_directory, options.rounds)
        compare_crop(
            write_large_jpegs(photos, scratch / "large", options.large),
            output_directory,
            options.rounds,
        )

        print(f"\nmap on {_core.default_threads()} cores")
        print(f"{'files':>8}{'a second':>10}{'cores busy':>12}{'peak MB':>10}")
        report_scaling(small, output_directory)
        report_scaling(link_photos(photos, scratch / "tenfold", copies=10), output_directory)


if __name__ == "__main__":
    main()
