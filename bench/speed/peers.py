"""The closest equivalent of each feature in another library."""

import cv2
import numpy as np
lazy import pyvips

import popout

compute_fine_grained = cv2.saliency.StaticSaliencyFineGrained_create().computeSaliency


def compute_spectral_residual(image):
    return cv2.saliency.StaticSaliencySpectralResidual_create().computeSaliency(image)[1]


def compute_grabcut_mask(image):
    """Run 4 GrabCut iterations from popout's map, on at most 400×300 pixels of `image`."""
    size = image.shape[1::-1]
    small = cv2.resize(image, (400, 300), interpolation=cv2.INTER_AREA) if size[0] > 400 else image
    saliency = popout.subject(small, threads=1)
    labels = np.where(saliency > saliency.mean(), cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    cv2.grabCut(small, labels, None, None, None, 4, cv2.GC_INIT_WITH_MASK)
    return cv2.resize((labels & 1) * np.uint8(255), size)


def compute_grabcut_cutout(image):
    return cv2.merge([*cv2.split(image), compute_grabcut_mask(image)])


def find_smartcrop_offset(image):
    height, width, bands = image.shape
    source = pyvips.Image.new_from_memory(image.data, width, height, bands, "uchar")
    return source.smartcrop(height * 9 // 16, height, interesting="attention").xoffset


def find_components(image):
    saliency = compute_spectral_residual(image)
    return cv2.connectedComponentsWithStats((saliency > 0.5).view(np.uint8))


PEERS = [
    ("subject_fast", "FineGrained", compute_fine_grained),
    ("subject_fast", "SpectralResidual", compute_spectral_residual),
    ("attention", "FineGrained", compute_fine_grained),
    ("attention", "SpectralResidual", compute_spectral_residual),
    ("density", "reference", popout.reference.density),
    ("contrast", "reference", popout.reference.contrast),
    ("mask_fast", "cv2.grabCut", compute_grabcut_mask),
    ("mask_accurate", "cv2.grabCut", compute_grabcut_mask),
    ("cutout_fast", "cv2.grabCut", compute_grabcut_cutout),
    ("cutout_accurate", "cv2.grabCut", compute_grabcut_cutout),
    ("crop_box", "pyvips smartcrop", find_smartcrop_offset),
    ("regions", "SpectralResidual + components", find_components),
]
