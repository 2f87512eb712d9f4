"""Loading of the labeled images behind the mask and crop benchmarks."""

import io

import cv2
import numpy as np
from PIL import Image

import popout

cv2.setNumThreads(1)


def list_images(dataset_directory):
    return sorted((dataset_directory / "images").iterdir())


def read_ground_truth_levels(image_path):
    """Return an image's mask or alpha, or else its fixation map, as uint8."""
    directory = image_path.parent.parent
    annotation = "masks" if (directory / "masks").is_dir() else "fixations"
    return cv2.imread(str(directory / annotation / f"{image_path.stem}.png"), cv2.IMREAD_GRAYSCALE)


def read_ground_truth(image_path):
    return read_ground_truth_levels(image_path) > 127


def read_rgb(path):
    pixels = np.atleast_3d(popout.read_image(path))
    return np.ascontiguousarray(np.broadcast_to(pixels[..., :3], (*pixels.shape[:2], 3)))


def convert_to_gray(image):
    return np.dstack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] * 3)


def compress_as_jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(np.asarray(image)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))
