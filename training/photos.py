"""DUTS-TR and OSIE, decoded into memory with their labels, and split for validation."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import scipy.io
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
SUBJECT, HEADS, HEADLINES, GAZE = range(4)  # the channels of an image's labels
OSIE_SIZE = 400, 300  # half of the stimuli's, and near DUTS-TR's
GAZE_SIGMA = 8  # pixels at OSIE_SIZE: about two thirds of a degree
HEAD_TO_FACE_RATIO = 1.3
# Between these detector scores, many faces are animals or false positives.
MIN_FACE_SCORE, CONFIDENT_FACE_SCORE = 0.55, 0.85


@dataclass
class Photo:
    image: Pixels  # H×W×3, RGB
    labels: Pixels  # H×W×4
    faces: NDArray[np.float64]  # the confident ones, as (left, top, right, bottom) in pixels
    has_gaze_labels: bool  # then it has no subject labels


def read_photo(path: Path, faces: list[list[float]], size: tuple[int, int] | None = None) -> Photo:
    """Reads an image, resized to `size` if given, and labels a head for each of `faces`."""
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if size:
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    height, width = image.shape[:2]
    boxes = np.reshape(sorted(faces, key=lambda face: face[4]), (-1, 5))
    boxes = boxes * (width, height, width, height, 1)
    heads = np.zeros((height, width), np.uint8)
    for left, top, right, bottom, score in boxes:
        # A face's box ends at the forehead, so the head's center lies above the box's.
        center = (left + right) / 2, 0.6 * top + 0.4 * bottom
        axes = HEAD_TO_FACE_RATIO * (right - left), HEAD_TO_FACE_RATIO * (bottom - top)
        value = np.interp(score, (MIN_FACE_SCORE, CONFIDENT_FACE_SCORE), (0, 255))
        cv2.ellipse(heads, (center, axes, 0), value, cv2.FILLED)
    labels = np.zeros((height, width, 4), np.uint8)
    labels[..., HEADS] = heads
    return Photo(image, labels, boxes[boxes[:, 4] >= CONFIDENT_FACE_SCORE, :4], False)


def split_photos(photos: list[Photo], period: int) -> tuple[list[Photo], list[Photo]]:
    """The training set, and the validation set of every `period`-th photo."""
    return [photo for index, photo in enumerate(photos) if index % period], photos[::period]


def read_duts(directory: Path, face_file: Path) -> tuple[list[Photo], list[Photo]]:
    faces = json.loads(face_file.read_text())

    def read_with_mask(path: Path) -> Photo:
        photo = read_photo(path, faces.get(path.stem, []))
        mask_path = directory / "DUTS-TR-Mask" / f"{path.stem}.png"
        photo.labels[..., SUBJECT] = cv2.imread(str(mask_path), cv2.IMREAD_GRAYSCALE)
        return photo

    paths = sorted(directory.glob("DUTS-TR-Image/*.jpg"))
    with ThreadPoolExecutor() as pool:
        return split_photos(list(pool.map(read_with_mask, paths)), 15)


def read_osie(directory: Path, face_file: Path) -> tuple[list[Photo], list[Photo]]:
    faces = json.loads(face_file.read_text())
    records = scipy.io.loadmat(directory / "eye/fixations.mat", simplify_cells=True)["fixations"]
    width, height = OSIE_SIZE
    photos = []
    for record in records:
        path = directory / "stimuli" / record["img"]
        photo = read_photo(path, faces.get(path.stem, []), OSIE_SIZE)
        # Each viewer's first fixation is on the cross that preceded the image.
        y, x = (
            np.concatenate([np.atleast_1d(viewer[axis])[1:] for viewer in record["subjects"]]) / 2
            for axis in ("fix_y", "fix_x")
        )
        counts = np.histogram2d(y, x, (height, width), ((0, height), (0, width)))[0]
        density = cv2.GaussianBlur(counts, (0, 0), GAZE_SIGMA)
        photo.labels[..., GAZE] = np.rint(255 * density / density.max())
        photo.has_gaze_labels = True
        photos.append(photo)
    return split_photos(photos, 7)
