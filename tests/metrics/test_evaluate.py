"""`metrics.evaluate` and `popout evaluate`."""

import codecs
import csv
import io
import json
import shutil
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import popout
from popout import metrics
from popout.cli import main
from support.files import save_image

CORNERS = {"a": (4, 6), "b": (30, 50), "c": (8, 44)}


def make_square_mask(name):
    mask = np.zeros((60, 80), np.uint8)
    top, left = CORNERS[name]
    mask[top : top + 20, left : left + 20] = 255
    return mask


def make_fixations(name):
    return make_square_mask(name) * (np.indices((60, 80)) % 7 == 0).all(0).astype(np.uint8)


@pytest.fixture
def dataset(tmp_path):
    """Three red squares on gray, with their masks, and those again as perfect maps."""
    for name in CORNERS:
        image = np.where(make_square_mask(name)[..., None], np.uint8([220, 30, 30]), np.uint8(120))
        save_image(tmp_path / "images" / f"{name}.jpg", image)
        save_image(tmp_path / "masks" / f"{name}.png", make_square_mask(name))
        save_image(tmp_path / "perfect" / f"{name}.png", make_square_mask(name))
    return tmp_path


@pytest.fixture
def gaze_dataset(dataset):
    shutil.rmtree(dataset / "masks")
    for name in CORNERS:
        save_image(dataset / "fixations" / f"{name}.png", make_fixations(name))
    return dataset


@pytest.fixture
def run_evaluate(capsys):
    def run_evaluate(*arguments):
        status = main(["evaluate", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run_evaluate


@pytest.fixture
def assert_evaluate_fails(run_evaluate):
    def assert_evaluate_fails(*arguments):
        status, out, err = run_evaluate(*arguments)
        assert (status != 0, out, err.count("\n")) == (True, "", 1)
        return err

    return assert_evaluate_fails


def test_evaluate_defaults_to_subject_and_center_prior(dataset, run_evaluate):
    status, out, err = run_evaluate(dataset)
    title, headings, subject, prior = out.splitlines()
    assert (status, err) == (0, "")
    assert title == f"{dataset}: 3 images, against masks"
    assert " ".join(headings.split()) == "AUC S-measure max F MAE IoU E-measure weighted F"
    assert subject.startswith("subject")
    assert prior.startswith("center prior")
    assert float(subject.split()[1]) > 0.95 > float(prior.split()[2])


def test_evaluate_json_contains_mean_scores(dataset, run_evaluate):
    _, out, _ = run_evaluate(dataset, "--method", "density", "--method", "contrast", "--json")
    scores = json.loads(out)["scores"]
    assert list(scores) == ["density", "contrast", "center prior"]
    pairs = [
        (popout.density(dataset / "images" / f"{n}.jpg"), make_square_mask(n)) for n in CORNERS
    ]
    for key in "auc", "s_measure", "mae", "iou", "e_measure", "weighted_f":
        expected = np.mean([getattr(metrics, key)(*pair) for pair in pairs])
        assert scores["density"][key] == pytest.approx(expected)
    prior = popout.reference.centre_prior((60, 80), 0.28)
    expected = np.mean([metrics.mae(prior, make_square_mask(name)) for name in CORNERS])
    assert scores["center prior"]["mae"] == pytest.approx(expected, abs=1e-5)


def test_evaluate_gives_perfect_scores_for_perfect_maps(dataset):
    (dataset / "perfect" / "a.png").unlink()
    np.save(dataset / "perfect" / "a.npy", make_square_mask("a") / 1000)
    scores, _ = metrics.evaluate(dataset, maps=dataset / "perfect").scores.values()
    # Threshold 0 selects everything, which the E-measure scores 1/4.
    expected_overrides = {"mae": 0, "e_measure": 255.25 / 256 * 4800 / 4799}
    assert scores == pytest.approx(dict.fromkeys(scores, 1) | expected_overrides)


def test_evaluate_computes_fixation_metrics(gaze_dataset):
    evaluation = metrics.evaluate(gaze_dataset, "attention")
    image_scores = {}
    for name in CORNERS:
        saliency, fixated = (
            popout.attention(gaze_dataset / "images" / f"{name}.jpg"),
            make_fixations(name),
        )
        others = [make_fixations(other) for other in CORNERS if other != name]
        density = metrics.fixation_density(fixated)
        image_scores[name] = {
            "auc": metrics.auc(saliency, fixated),
            "shuffled_auc": metrics.shuffled_auc(saliency, fixated, others),
            "nss": metrics.nss(saliency, fixated),
            "information_gain": metrics.information_gain(saliency, fixated),
            **{key: getattr(metrics, key)(saliency, density) for key in ("cc", "sim", "kl")},
        }
        assert evaluation.by_picture[f"{name}.jpg"]["attention"] == pytest.approx(
            image_scores[name]
        )
    means = {key: np.mean([row[key] for row in image_scores.values()]) for key in image_scores["a"]}
    assert evaluation.scores["attention"] == pytest.approx(means)
    assert evaluation.scores["center prior"]["information_gain"] == 0
    assert "a sigma of 3% of the longer side" in evaluation.notes[0]


def test_evaluate_reads_densities_unless_sigma_is_set(gaze_dataset, run_evaluate):
    shutil.copytree(gaze_dataset / "perfect", gaze_dataset / "densities")
    evaluation = metrics.evaluate(gaze_dataset, maps=gaze_dataset / "perfect")
    scores, _ = evaluation.scores.values()
    assert [scores[key] for key in ("cc", "sim", "kl")] == pytest.approx([1, 1, 0], abs=1e-9)
    assert evaluation.notes == []

    _, out, err = run_evaluate(
        gaze_dataset, "--maps", gaze_dataset / "perfect", "--fixation-sigma", 4, "--json"
    )
    scores, _ = json.loads(out)["scores"].values()
    image_scores = [
        metrics.cc(make_square_mask(n), metrics.fixation_density(make_fixations(n), 4))
        for n in CORNERS
    ]
    assert scores["cc"] == pytest.approx(np.mean(image_scores))
    assert "a sigma of 4 pixels" in err


def test_evaluate_computes_density_metrics_without_fixations(dataset):
    (dataset / "masks").rename(dataset / "densities")
    evaluation = metrics.evaluate(dataset, maps=dataset / "perfect")
    scores, _ = evaluation.scores.values()
    assert scores == pytest.approx({"cc": 1, "sim": 1, "kl": 0}, abs=1e-9)
    with pytest.raises(ValueError, match="no ROC"):
        evaluation.figure()


def test_evaluate_names_invalid_densities(gaze_dataset, assert_evaluate_fails):
    save_image(gaze_dataset / "densities" / "a.png", make_square_mask("a").T)
    save_image(gaze_dataset / "densities" / "b.png", 0 * make_square_mask("b"))
    assert "densities has no file for c.jpg" in assert_evaluate_fails(gaze_dataset)
    save_image(
        gaze_dataset / "densities" / "c.png", make_square_mask("c")[..., None] * np.uint8([1, 0, 0])
    )
    message = assert_evaluate_fails(gaze_dataset)
    for problem in (
        "a.png: the ground truth is 60x80",
        "b.png: truth is all zeros",
        "c.png: truth is in color",
    ):
        assert problem in message


def test_evaluate_resize_preserves_tails_of_peaked_map(gaze_dataset):
    for name in CORNERS:
        small = np.where(make_square_mask(name)[::2, ::2], 1e-60, 0)
        small[-1, 0] = 1
        np.save(gaze_dataset / "perfect" / f"{name}.npy", small)
        (gaze_dataset / "perfect" / f"{name}.png").unlink()
    scores, _ = metrics.evaluate(gaze_dataset, maps=gaze_dataset / "perfect").scores.values()
    assert min(scores["auc"], scores["shuffled_auc"]) > 0.9


def test_evaluate_passes_option_to_each_method_that_accepts_it(
    dataset, run_evaluate, assert_evaluate_fails
):
    options = "--variance", 0.5, "--patch-size", 3
    _, out, _ = run_evaluate(
        dataset, "--method", "density", "--method", "contrast", *options, "--json"
    )
    methods = {
        "density": partial(popout.density, variance=0.5, patch_size=3),
        "contrast": partial(popout.contrast, variance=0.5),
    }
    assert json.loads(out)["scores"] == metrics.evaluate(dataset, methods).scores
    assert "--patch-size" in assert_evaluate_fails(dataset, "--method", "contrast", *options)


def test_csv_contains_per_image_scores(dataset, run_evaluate):
    save_image(dataset / "masks" / "c.png", 0 * make_square_mask("c"))
    run_evaluate(dataset, "--method", "density", "--csv", dataset / "scores.csv")
    text = (dataset / "scores.csv").read_text()
    assert run_evaluate(dataset, "--method", "density", "--csv", "-")[1] == text
    lines = {(line["image"], line["method"]): line for line in csv.DictReader(io.StringIO(text))}
    assert list(lines) == [(f"{n}.jpg", m) for n in CORNERS for m in ("density", "center prior")]
    saliency = popout.density(dataset / "images" / "b.jpg")
    for key, cell in list(lines["b.jpg", "density"].items())[2:]:
        assert float(cell) == getattr(metrics, key)(saliency, make_square_mask("b"))
    assert lines["c.jpg", "density"]["auc"] == ""


def test_csv_escapes_formulas_and_numbers(tmp_path):
    kept = ["0001", "1e5", 'a,"b"', "café", "x/=1"]
    formulas = ["=1+1", "+a", "-a", "@a", " =a"]
    for name in [*kept, *formulas, "\t=a\r\n=b"]:
        for directory in "images", "masks":
            save_image(tmp_path / directory / f"{name}.png", np.eye(4, dtype=np.uint8))
    methods = dict.fromkeys(["007", "1e5", "=cmd()", "v2"], np.copy)
    metrics.evaluate(tmp_path, methods).write_csv(tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_bytes().startswith(codecs.BOM_UTF8)
    _, *lines = csv.reader(io.StringIO((tmp_path / "scores.csv").read_text("utf-8-sig")))
    expected = [*kept, *(f"'{name}" for name in formulas), r"\t=a\r\n=b"]
    assert {line[0] for line in lines} == {f"{name}.png" for name in expected}
    assert {line[1] for line in lines} == {"'007", "'1e5", "'=cmd()", "v2", "center prior"}


def test_csv_requires_overwrite_and_protects_inputs(dataset, run_evaluate, assert_evaluate_fails):
    arguments = dataset, "--maps", dataset / "perfect", "--csv"
    (dataset / "old.png").write_text("mine")
    assert "--overwrite" in assert_evaluate_fails(*arguments, dataset / "old.png")
    assert "is an input" in assert_evaluate_fails(
        *arguments, dataset / "perfect" / "a.png", "--overwrite"
    )
    assert "its own file" in assert_evaluate_fails(
        *arguments, dataset / "x.png", "--plot", dataset / "x.png"
    )
    assert "both print" in assert_evaluate_fails(*arguments, "-", "--json")
    assert (dataset / "old.png").read_text() == "mine"
    assert run_evaluate(*arguments, dataset / "old.png", "--overwrite")[0] == 0
    assert (dataset / "old.png").read_text().startswith('"image"')


def test_evaluate_notes_selected_truth_when_several_exist(gaze_dataset, run_evaluate):
    shutil.copytree(gaze_dataset / "perfect", gaze_dataset / "masks")
    _, out, err = run_evaluate(gaze_dataset, "--maps", gaze_dataset / "perfect")
    assert "against masks" in out
    assert "fixations/" in err
    assert (
        "shuffled AUC"
        in run_evaluate(gaze_dataset, "--maps", gaze_dataset / "perfect", "--truth", "fixations")[1]
    )


def test_evaluate_is_thread_invariant_and_reports_progress(dataset):
    steps = []

    @contextmanager
    def progress(total, label):
        yield lambda: steps.append(total)

    one = metrics.evaluate(dataset, "attention", threads=1)
    assert metrics.evaluate(dataset, "attention", threads=3, progress=progress).scores == one.scores
    assert steps == [3, 3, 3]


def test_evaluate_skips_non_images_and_includes_subdirectories(dataset):
    for directory in "images", "masks":
        (dataset / directory / "Thumbs.db").write_text("x")
        (dataset / directory / "._a.png").write_text("x")
        (dataset / directory / "loop").symlink_to(dataset / directory)
        save_image(dataset / directory / "more" / "a.PNG", make_square_mask("b"))
    evaluation = metrics.evaluate(dataset, "attention")
    assert (evaluation.pictures, evaluation.notes) == (4, [])


@pytest.mark.parametrize("directory", ["masks", "perfect"])
def test_evaluate_names_missing_files(dataset, assert_evaluate_fails, directory):
    for name in "ac":
        (dataset / directory / f"{name}.png").unlink()
    message = assert_evaluate_fails(dataset, "--maps", dataset / "perfect")
    assert f"{dataset / directory} has no file for a.jpg, c.jpg" in message


def test_evaluate_names_all_mismatched_and_corrupt_files(dataset, assert_evaluate_fails):
    save_image(dataset / "masks" / "a.png", make_square_mask("a").T)
    (dataset / "masks" / "b.png").write_text("not an image")
    (dataset / "perfect" / "c.png").rename(dataset / "perfect" / "c.npy")
    message = assert_evaluate_fails(dataset, "--maps", dataset / "perfect")
    assert "a.png: the ground truth is 60x80, but its image is 80x60" in message
    assert "b.png" in message
    assert "c.npy" in message


def test_evaluate_names_empty_fixation_map(gaze_dataset, assert_evaluate_fails):
    save_image(gaze_dataset / "fixations" / "b.png", np.zeros((60, 80), np.uint8))
    assert "b.png: the fixation map is empty" in assert_evaluate_fails(
        gaze_dataset, "--method", "attention"
    )


def test_evaluate_notes_resized_maps_unmatched_truth_and_empty_masks(dataset, run_evaluate):
    save_image(dataset / "perfect" / "a.png", make_square_mask("a")[::2, ::2])
    save_image(dataset / "masks" / "unmatched.png", make_square_mask("a"))
    save_image(dataset / "masks" / "c.png", 0 * make_square_mask("c"))
    status, out, err = run_evaluate(dataset, "--maps", dataset / "perfect", "--json")
    result = json.loads(out)
    assert status == 0
    assert result["scores"][f"{dataset / 'perfect'}/"]["auc"] > 0.999
    for note, name in zip(result["notes"], ["unmatched.png", "a.jpg", "c.png"], strict=True):
        assert name in note
        assert note in err


def test_json_has_null_for_undefined_score(dataset):
    for name in CORNERS:
        save_image(dataset / "masks" / f"{name}.png", 0 * make_square_mask(name))
    result = json.loads(metrics.evaluate(dataset, maps=dataset / "perfect").to_json())
    assert result["scores"]["center prior"]["auc"] is None


def test_evaluate_rejects_invalid_directories_and_flags(dataset, assert_evaluate_fails):
    assert "needs images/ beside masks/ or fixations/" in assert_evaluate_fails(dataset / "images")
    assert "needs images/ beside fixations/" in assert_evaluate_fails(
        dataset, "--truth", "fixations"
    )
    assert "nowhere" in assert_evaluate_fails(dataset, "--maps", dataset / "nowhere")
    assert "pass one of them" in assert_evaluate_fails(
        dataset, "--maps", dataset, "--method", "density"
    )
    assert "must be one of .png" in assert_evaluate_fails(dataset, "--plot", dataset / "curves.txt")
    assert "applies only to fixations/" in assert_evaluate_fails(dataset, "--fixation-sigma", 3)
    save_image(dataset / "masks" / "a.bmp", make_square_mask("a"))
    assert "the same stem" in assert_evaluate_fails(dataset)


def test_evaluate_rejects_unknown_method_before_scoring(dataset):
    with pytest.raises(ValueError, match="sparkle") as caught:
        metrics.evaluate(dataset, "sparkle")
    assert "a.jpg" not in str(caught.value)


def test_plot_requires_overwrite_and_protects_inputs(dataset, run_evaluate, assert_evaluate_fails):
    arguments = dataset, "--maps", dataset / "perfect", "--plot"
    assert run_evaluate(*arguments, dataset / "curves.png")[0] == 0
    assert np.ptp(popout.read_image(dataset / "curves.png")[..., 0]) > 200
    assert "--overwrite" in assert_evaluate_fails(*arguments, dataset / "curves.png")
    assert run_evaluate(*arguments, dataset / "curves.png", "--overwrite")[0] == 0
    assert "is an input" in assert_evaluate_fails(
        *arguments, dataset / "masks" / "a.png", "--overwrite"
    )


def test_figure_contains_curves_of_each_row(dataset):
    evaluation = metrics.evaluate(dataset, "density")
    roc, precision = evaluation.figure().axes
    for name, curve, other in zip(evaluation.scores, roc.lines, precision.lines, strict=True):
        x, y = curve.get_xydata().T
        area = -np.diff(x) @ (y[1:] + y[:-1]) / 2
        assert area == pytest.approx(evaluation.scores[name]["auc"], abs=0.05)
        np.testing.assert_array_equal(other.get_ydata(), evaluation.curves[name].precision)


def test_report_escapes_directory_name(dataset, run_evaluate, monkeypatch):
    monkeypatch.chdir(dataset)
    name = "_[red]$\\oops$\x1b[2J"
    (dataset / "perfect").rename(name)
    status, out, _ = run_evaluate(".", "--maps", name, "--plot", "curves.svg")
    assert status == 0
    assert "_[red]$\\oops$\\x1b[2J/" in out
    assert "_[red]$\\oops$" in (dataset / "curves.svg").read_text()


def test_plot_without_matplotlib_names_dependency(dataset, assert_evaluate_fails, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "pip install matplotlib" in assert_evaluate_fails(
        dataset, "--plot", dataset / "curves.png"
    )


def rename_files(directory, make_name):
    for path in list(directory.iterdir()):
        path.rename(path.with_stem(make_name(path.stem)))


@pytest.mark.parametrize(
    "make_name",
    [
        "{}_gt".format,
        "{}_segmentation".format,
        "mask-{}".format,
        "{}.jpg".format,
        str.upper,
        lambda stem: f"{stem}_gt".upper(),
    ],
)
def test_evaluate_matches_names_with_common_affix_or_other_case(dataset, make_name):
    expected = metrics.evaluate(dataset, maps=dataset / "perfect").by_picture
    rename_files(dataset / "masks", make_name)
    rename_files(dataset / "perfect", "{}_saliency".format)
    evaluation = metrics.evaluate(dataset, maps=dataset / "perfect")
    assert evaluation.by_picture == expected
    assert [" are matched as " in note for note in evaluation.notes] == [True, True]


def test_evaluate_rejects_ambiguous_or_partial_name_patterns(dataset, assert_evaluate_fails):
    rename_files(dataset / "masks", "{}_gt".format)
    for name in CORNERS:
        save_image(dataset / f"masks/{name}_edge.png", make_square_mask(name))
    assert "named NAME_edge, NAME_gt" in assert_evaluate_fails(dataset)
    (dataset / "masks/a_edge.png").unlink()
    (dataset / "masks/b_gt.png").unlink()
    (dataset / "masks/c_edge.png").unlink()
    assert "has no file for b.jpg:" in assert_evaluate_fails(dataset)


@pytest.mark.parametrize(
    ("image_names", "mask_names"), [(["1", "2"], ["10", "20"]), (["ab", "AB"], ["Ab"])]
)
def test_evaluate_never_pairs_image_with_mask_of_another(tmp_path, image_names, mask_names):
    for directory, names in ("images", image_names), ("masks", mask_names):
        for name in names:
            save_image(tmp_path / directory / f"{name}.png", np.eye(4, dtype=np.uint8))
    with pytest.raises(ValueError, match="has no file for"):
        metrics.evaluate(tmp_path)


def test_evaluate_mask_threshold_resolves_ambiguous_masks(
    dataset, run_evaluate, assert_evaluate_fails
):
    save_image(dataset / "masks/a.png", make_square_mask("a") + make_square_mask("b") // 3)
    arguments = dataset, "--maps", dataset / "perfect", "--json"
    assert "a.png: mask has regions of both 85 and 255" in assert_evaluate_fails(*arguments)
    for threshold, expected_iou in (127, 1), (0, 2.5 / 3):
        _, out, _ = run_evaluate(*arguments, "--mask-threshold", threshold)
        scores, _ = json.loads(out)["scores"].values()
        assert scores["iou"] == pytest.approx(expected_iou)
