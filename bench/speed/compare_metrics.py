"""Compare popout.metrics with PySODMetrics and pysaliency, in values and in speed.

They bring another OpenCV, so they need an environment of their own:

    make build/metrics-peers
    python bench/speed/compare_metrics.py build/metrics-peers/bin/python DATA/ECSSD DATA/Toronto
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import popout
from popout import metrics
from popout.metrics.dataset import find_dataset
from popout.metrics.fixation_metrics import make_center_prior
from popout.metrics.ground_truth import read_fixations, read_mask


def make_mask_case(sample):
    """Return the arrays for the peer, and popout's call on them for each score name."""
    saliency = np.round(popout.subject(sample.image, threads=1) * 255).astype(np.uint8)
    mask = read_mask(sample.truth["masks"]).foreground * np.uint8(255)
    names = "s_measure", "max_f", "mae", "iou", "e_measure", "weighted_f"
    calls = {name: partial(getattr(metrics, name), saliency, mask) for name in names}
    return {"saliency": saliency, "mask": mask}, calls


def make_gaze_case(sample):
    # With no zeros, at which pysaliency's information gain is infinite.
    saliency = popout.attention(sample.image, normalize=False, threads=1) + np.float32(0.001)
    fixations = read_fixations(sample.truth["fixations"])
    density, baseline = metrics.fixation_density(fixations), make_center_prior(fixations.shape)
    truths = {"auc": [fixations], "nss": [fixations], "information_gain": [fixations, baseline]}
    truths |= {name: [density] for name in ("cc", "sim", "kl")}
    calls = {name: partial(getattr(metrics, name), saliency, *truths[name]) for name in truths}
    arrays = {"saliency": saliency, "fixations": fixations, "density": density}
    return arrays | {"baseline": baseline}, calls


CASES = {"masks": ("PySODMetrics", make_mask_case), "fixations": ("pysaliency", make_gaze_case)}


def compare_scores(arrays, calls, peer):
    """Return (absolute difference, popout's seconds, the peer's seconds) for each score name."""
    with tempfile.TemporaryDirectory() as directory:
        np.savez(Path(directory, "case.npz"), **arrays)
        print(Path(directory, "case.npz"), file=peer.stdin, flush=True)
        peer_result = json.loads(peer.stdout.readline())
    row = {}
    for name, (value, seconds) in peer_result.items():
        own_seconds = min(timeit.repeat(calls[name], timer=time.thread_time, repeat=3, number=1))
        row[name] = abs(calls[name]() - value), own_seconds, seconds
    return row


def print_table(dataset, peer_name, rows):
    print(f"\n| {dataset.name} | largest difference | popout, ms | {peer_name}, ms | ratio |")
    print("|---|---|---|---|---|")
    for name in rows[0]:
        values = np.array([row[name] for row in rows])
        own_seconds, peer_result = np.median(values[:, 1:], axis=0) * 1000
        print(
            f"| {name} | {values[:, 0].max():.0e} | {own_seconds:.2f} | {peer_result:.2f} "
            f"| {peer_result / own_seconds:.1f}× |"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python", help="the Python that has the peers")
    parser.add_argument("datasets", type=Path, nargs="+", help="each with masks/ or fixations/")
    parser.add_argument("--count", type=int, default=100, help="how many images of each")
    arguments = parser.parse_args()
    with subprocess.Popen(
        [arguments.python, Path(__file__).with_name("metrics_worker.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    ) as peer:
        for dataset in arguments.datasets:
            index = find_dataset(dataset, None, [])
            peer_name, make_case = CASES[index.truth]
            rows = [
                compare_scores(*make_case(sample), peer)
                for sample in index.samples[: arguments.count]
            ]
            print_table(dataset, peer_name, rows)


if __name__ == "__main__":
    main()
