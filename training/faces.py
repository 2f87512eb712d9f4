"""Model-labeled faces, from YuNet."""

import json
from pathlib import Path

import cv2

from photos import MIN_FACE_SCORE

INPUT_SIZE = 640  # the size that YuNet was trained at


def label_faces(image_directory: Path, yunet_path: Path, output_path: Path) -> None:
    """Writes `output_path`, unless it exists.

    It is JSON: for each image's stem, a list of [left, top, right, bottom, score], with the
    coordinates as fractions of the image's size.
    """
    if output_path.exists():
        return
    detector = cv2.FaceDetectorYN.create(str(yunet_path), "", (INPUT_SIZE,) * 2, MIN_FACE_SCORE)
    labels = {}
    for path in sorted(image_directory.glob("*.jpg")):
        image = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        scale = INPUT_SIZE / max(image.shape)
        image = cv2.resize(image, None, fx=scale, fy=scale)
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(
            image, 0, INPUT_SIZE - height, 0, INPUT_SIZE - width, cv2.BORDER_CONSTANT
        )
        detections = detector.detect(padded)[1]
        if detections is not None:
            labels[path.stem] = [
                [x / width, y / height, (x + w) / width, (y + h) / height, score]
                for x, y, w, h, *_, score in detections.tolist()
            ]
    output_path.parent.mkdir(parents=True, exist_ok=True)
    output_path.write_text(json.dumps(labels))
