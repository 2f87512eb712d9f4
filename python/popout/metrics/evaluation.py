"""Evaluation of methods, or directories of maps, on a data set."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np

from .._core import default_threads
from .._maps import get_method
from .._parallel import parallel_map
from .dataset import Dataset, Sample, SampleError, find_dataset, format_list
from .fixation_metrics import FIXATION_SIGMA_FRACTION, FixationPool
from .mask_summary import ObjectScores, mean_scores
from .report import BASELINE_NAME, Evaluation
from .sample_scoring import MapScores, Method, TruthOptions, read_fixation_positions, score_sample

type Directory = str | os.PathLike[str]
type Progress = Callable[[int, str], AbstractContextManager[Callable[[], None]]]


def evaluate(
    dataset: Directory,
    method: str | Iterable[str] | Mapping[str, Method] | None = None,
    *,
    maps: Directory | Iterable[Directory] = (),
    truth: str | None = None,
    fixation_sigma: float | None = None,
    mask_threshold: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score methods or directories of maps on a data set, beside the center-prior baseline.

    Args:
        dataset: A directory that contains `images/` beside `masks/`, `fixations/` or `densities/`.
        method: A name, several names, or a dict of functions from an image to its map. With
            neither it nor `maps`, the default is "subject".
        maps: Directories of maps. A map whose size differs from its image's is resized.
        truth: "masks", "fixations" or "densities"; by default, the first of those that exists.
        fixation_sigma: Blur the fixations with this σ in pixels, instead of reading `densities/`.
            With neither, σ is 3% of the longer side.
        mask_threshold: A mask's foreground is where its stored value exceeds this. By default,
            the encoding of each mask is detected, and an ambiguous one is an error.
        threads: The number of images to score concurrently; None for one per core.
        progress: `progress(total, label)` is a context manager that yields a function, which is
            called after each image.

    Raises ValueError, naming the files, if any is missing, unreadable or of the wrong size.

    >>> import numpy as np, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as name:
    ...     for directory in "images", "masks":
    ...         pathlib.Path(name, directory).mkdir()
    ...         np.save(f"{name}/{directory}/line.npy", np.eye(20))
    ...     evaluate(name, {"brightness": lambda image: image}).scores["brightness"]["auc"]
    1.0
    """
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, or None for all cores, got {threads}")
    if fixation_sigma is not None and not fixation_sigma > 0:
        raise ValueError(f"fixation_sigma must be a positive pixel count, got {fixation_sigma}")
    if mask_threshold is not None and not math.isfinite(mask_threshold):
        raise ValueError(f"mask_threshold must be finite, got {mask_threshold}")
    directories = [Path(maps)] if isinstance(maps, str | os.PathLike) else [Path(m) for m in maps]
    methods = _resolve_methods(method, has_maps=bool(directories))
    names = [*methods, *(f"{directory}/" for directory in directories), BASELINE_NAME]
    if len(set(names)) < len(names):
        raise ValueError(
            f"each method and directory of maps must be unique, got {format_list(names)}"
        )
    manifest = find_dataset(Path(dataset), truth, directories)
    if fixation_sigma and manifest.truth != "fixations":
        raise ValueError(
            f"fixation_sigma applies only to fixations/, but truth is {manifest.truth}/"
        )
    if mask_threshold is not None and manifest.truth != "masks":
        raise ValueError(f"mask_threshold applies only to masks/, but truth is {manifest.truth}/")
    map_samples = partial(_map_samples, manifest.samples, threads or default_threads(), progress)

    pool = None
    if manifest.truth == "fixations":
        pool = FixationPool(map_samples(read_fixation_positions, "fixations"))
    truth_options = TruthOptions(pool, fixation_sigma, mask_threshold)
    score = partial(score_sample, methods=list(methods.values()), options=truth_options)
    rows = dict(zip(names, zip(*map_samples(score, "images"), strict=True), strict=True))
    curves = {
        name: mean_scores(result.object_scores for result in row if result.object_scores)
        for name, row in rows.items()
        if manifest.truth != "densities"
    }
    return Evaluation(
        dataset=os.fspath(dataset),
        truth=manifest.truth,
        pictures=len(manifest.samples),
        scores={name: _average_scores(row, curves.get(name)) for name, row in rows.items()},
        curves=curves,
        notes=manifest.notes + _collect_notes(manifest, rows, fixation_sigma),
        by_picture={
            sample.name: {name: row[sample_index].scores for name, row in rows.items()}
            for sample_index, sample in enumerate(manifest.samples)
        },
    )


def _resolve_methods(
    method: str | Iterable[str] | Mapping[str, Method] | None, *, has_maps: bool
) -> dict[str, Method]:
    if isinstance(method, Mapping):
        return dict(method)
    if callable(method):
        raise TypeError("method is a function: give it a name, as in {'mine': function}")
    if method is None:
        method = [] if has_maps else "subject"
    names = [method] if isinstance(method, str) else method
    return {name: partial(get_method(name), threads=1) for name in names}


def _map_samples[Result](
    samples: Sequence[Sample],
    thread_count: int,
    progress: Progress | None,
    function: Callable[[Sample], Result],
    label: str,
) -> list[Result]:
    """Map `function` over `samples`. Raises one ValueError that lists every SampleError."""

    def call_catching(sample: Sample) -> Result | str:
        try:
            return function(sample)
        except SampleError as error:
            return str(error)

    results: list[Result] = []
    errors: list[str] = []
    with progress(len(samples), label) if progress else nullcontext(lambda: None) as advance:
        for result in parallel_map(call_catching, samples, threads=thread_count):
            if isinstance(result, str):
                errors.append(result)
            else:
                results.append(result)
            advance()
    if errors:
        raise ValueError(format_list(errors, "; "))
    return results


def _average_scores(
    row: Sequence[MapScores], object_means: ObjectScores | None
) -> dict[str, float]:
    """`object_means` takes precedence: max F and AUC are not plain means."""
    return {
        key: getattr(object_means, key, float(np.mean([result.scores[key] for result in row])))
        for key in row[0].scores
    }


def _collect_notes(
    manifest: Dataset, rows: Mapping[str, Sequence[MapScores]], sigma: float | None
) -> list[str]:
    notes = []
    for name, row in rows.items():
        if resized := [
            sample.name
            for sample, result in zip(manifest.samples, row, strict=True)
            if result.is_resized
        ]:
            notes.append(f"maps of {name} were resized to fit {format_list(resized)}")
    if manifest.truth == "masks":
        pairs = zip(manifest.samples, rows[BASELINE_NAME], strict=True)
        if single_label := [
            sample.truth["masks"] for sample, result in pairs if math.isnan(result.scores["auc"])
        ]:
            notes.append(
                f"empty or full masks count in every score but AUC: {format_list(single_label)}"
            )
    elif sigma or "densities" not in manifest.samples[0].truth:
        sigma_text = (
            f"{sigma:g} pixels" if sigma else f"{FIXATION_SIGMA_FRACTION:.0%} of the longer side"
        )
        notes.append(
            f"CC, SIM and KL are against the fixations, blurred with a sigma of {sigma_text}"
        )
    return notes
