"""The peers' side of compare_metrics.py, run by the Python of their own environment.

For each line on stdin, the name of an .npz file of arrays, it prints one line of JSON: for each
score that those arrays allow, its value and the seconds of CPU that it took.
"""

import json
import sys
import time
from unittest.mock import Mock

import numpy as np
import py_sod_metrics as sod

# These two need PyTorch and an old setuptools, and the metrics need neither.
sys.modules["pysaliency.external_models"] = sys.modules["pysaliency.external_datasets"] = Mock()
from pysaliency import metrics, roc  # noqa: E402


def measure_function(function, repeats=3):
    """Return the value of `function`, and its minimum CPU time over `repeats` calls."""
    seconds = []
    for _ in range(repeats):
        start = time.thread_time()
        value = function()
        seconds.append(time.thread_time() - start)
    return float(value), min(seconds)


def make_mask_scorers(saliency, mask):
    def run_scorer(scorer):
        scorer.step(saliency, mask)
        return next(iter(scorer.get_results().values()))

    def run_handler(handler, **options):
        return run_scorer(sod.FmeasureV2({"score": handler(with_adaptive=False, **options)}))

    return {
        "s_measure": lambda: run_scorer(sod.Smeasure()),
        "max_f": lambda: run_handler(sod.FmeasureHandler, with_dynamic=True, beta=0.3)[
            "dynamic"
        ].max(),
        "mae": lambda: run_scorer(sod.MAE()),
        "iou": lambda: run_handler(sod.IOUHandler, with_dynamic=False, with_binary=True)["binary"],
        "e_measure": lambda: run_scorer(sod.Emeasure())["curve"].mean(),
        "weighted_f": lambda: run_scorer(sod.WeightedFmeasure()),
    }


def make_gaze_scorers(saliency, fixations, density, baseline):
    # CC and NSS convert a map to doubles themselves. The rest would round their sums.
    input_saliency = saliency
    saliency, density, baseline = np.float64([saliency, density, baseline])
    rows, columns = fixations.nonzero()

    def compute_log_likelihood(values):
        """As SaliencyMapNormalizingModel gives it, less the hashing of the stimulus."""
        return np.log(metrics.convert_saliency_map_to_density(values))[rows, columns].mean()

    return {
        "auc": lambda: roc.general_roc(saliency[fixations], saliency[~fixations])[0],
        "nss": lambda: metrics.NSS(input_saliency, columns, rows).mean(),
        "information_gain": lambda: (
            (compute_log_likelihood(saliency) - compute_log_likelihood(baseline)) / np.log(2)
        ),
        "cc": lambda: metrics.CC(input_saliency, density),
        "sim": lambda: metrics.SIM(saliency, density),
        "kl": lambda: metrics.MIT_KLDiv(saliency, density),
    }


np.trapz = np.trapezoid  # noqa: NPY201 (pysaliency still calls the removed name)
np.seterr(divide="ignore")
for line in sys.stdin:
    with np.load(line.rstrip("\n")) as arrays:
        scores = (make_mask_scorers if "mask" in arrays else make_gaze_scorers)(**arrays)
    print(json.dumps({name: measure_function(score) for name, score in scores.items()}), flush=True)
