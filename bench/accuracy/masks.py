"""Compare `mask` with the thresholded map and cv2.grabCut: python bench/accuracy/masks.py DATA

Each starts from the same map, by default the fast model's, on one thread. cv2.grabCut is slow, so
it runs on a sample, where the others are scored again. popout's time includes making the map, and
OpenCV's does not.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from labeled import compress_as_jpeg, convert_to_gray, list_images, read_ground_truth, read_rgb

import popout
from popout.metrics import iou


def time_call(function, *arguments):
    """Return the result, and the CPU time in milliseconds."""
    start = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - start)


def run_opencv_grabcut(image, saliency, threshold):
    labels = np.where(saliency > threshold, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[saliency < threshold / 10] = cv2.GC_BGD
    if min((saliency > threshold).sum(), (saliency <= threshold).sum()) >= 5:
        cv2.setRNGSeed(0)
        cv2.grabCut(image, labels, None, None, None, 4, cv2.GC_INIT_WITH_MASK)
    return labels == cv2.GC_PR_FGD


def run_popout_mask(image, method):
    saliency = None if method == "subject" else popout.saliency(image, method, threads=1)
    return popout.mask(image, model="fast", saliency=saliency, threads=1)


def compute_threshold(saliency, method):
    """0.5 is the contour of `subject`. The other maps have none, so they get Otsu's threshold."""
    if method == "subject":
        return 0.5
    return cv2.threshold((saliency * 255).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)[0] / 255


def score_image(path, method, with_peer):
    """IoU of the map, of popout and of OpenCV, then the milliseconds of the last two."""
    image, expected = read_rgb(path), read_ground_truth(path)
    saliency = popout.saliency(image, method, threads=1)
    threshold = compute_threshold(saliency, method)
    actual, popout_time = time_call(run_popout_mask, image, method)
    peer_iou = peer_time = np.nan
    if with_peer:
        peer_result, peer_time = time_call(run_opencv_grabcut, image, saliency, threshold)
        peer_iou = iou(peer_result, expected)
    return (
        iou(saliency > threshold, expected),
        iou(actual, expected),
        peer_iou,
        popout_time,
        peer_time,
    )


def score_altered_copies(path):
    """IoU on a gray copy, and whether a JPEG re-save takes the mask under IoU 0.8 with itself."""
    image = read_rgb(path)
    self_iou = iou(
        popout.mask(compress_as_jpeg(image, 80), model="fast"), popout.mask(image, model="fast")
    )
    return iou(
        popout.mask(convert_to_gray(image), model="fast"), read_ground_truth(path)
    ), self_iou < 0.8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that contains the data sets")
    parser.add_argument("--sets", nargs="+", default=["ECSSD", "ASD"])
    parser.add_argument("--method", default="subject", help="the map to start from")
    parser.add_argument("--sample", type=int, default=12, help="cv2.grabCut gets every Nth image")
    arguments = parser.parse_args()
    print("| set | images | thresholded map | popout.mask | cv2.grabCut | ms | OpenCV ms | ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.sets:
        paths = enumerate(list_images(arguments.data / name))
        rows = np.array(
            [score_image(p, arguments.method, i % arguments.sample == 0) for i, p in paths]
        )
        map_iou, actual, _, popout_time, _ = rows.mean(0)
        print(f"| {name} | {len(rows)} | {map_iou:.4f} | {actual:.4f} | | {popout_time:.1f} | | |")
        sample = rows[:: arguments.sample]
        map_iou, actual, peer_result, popout_time, peer_time = sample.mean(0)
        print(
            f"| {name} | {len(sample)} | {map_iou:.4f} | {actual:.4f} | {peer_result:.4f} "
            f"| {popout_time:.1f} | {peer_time:.0f} | {peer_time / popout_time:.0f}× |"
        )
    for name in arguments.sets if arguments.method == "subject" else ():
        gray_iou, changed_fraction = np.mean(
            [score_altered_copies(path) for path in list_images(arguments.data / name)], 0
        )
        print(f"{name}: IoU {gray_iou:.4f} on gray copies; JPEG changes {changed_fraction:.1%}")


if __name__ == "__main__":
    main()
