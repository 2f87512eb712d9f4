"""A data set's scores as a table, JSON, CSV and curves."""

import csv
import io
import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._extras import import_extra
from .._files.atomic import write_file
from .._text import escape_unprintable
from .mask_summary import ObjectScores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE_NAME = "center prior"
HEADINGS = {
    "auc": "AUC",
    "s_measure": "S-measure",
    "max_f": "max F",
    "mae": "MAE",
    "iou": "IoU",
    "e_measure": "E-measure",
    "weighted_f": "weighted F",
    "shuffled_auc": "shuffled AUC",
    "nss": "NSS",
    "information_gain": "IG",
    "cc": "CC",
    "sim": "SIM",
    "kl": "KL",
}
# Text that a spreadsheet would parse as a formula, a number or a date.
_SPREADSHEET_NON_TEXT = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\d\s.,:/%eE+\-]+$")
_PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of `evaluate`. `str()` formats it as a table."""

    dataset: str
    truth: str
    """One of "masks", "fixations" and "densities"."""
    pictures: int
    """The number of images."""
    scores: dict[str, dict[str, float]]
    """By row, then by score: `scores["subject"]["s_measure"]`. The last row is "center prior"."""
    curves: dict[str, ObjectScores]
    """Each row's mean ROC and precision-recall curves. Densities alone give none."""
    notes: list[str]
    """Warnings that affect the scores, such as which maps were resized."""
    by_picture: dict[str, dict[str, dict[str, float]]]
    """The `scores` of each image, by its path relative to images/."""

    def __str__(self) -> str:
        lines = [["", *(HEADINGS[key] for key in self.scores[BASELINE_NAME])]]
        for name, row in self.scores.items():
            cells = ["-" if math.isnan(value) else f"{value:.4f}" for value in row.values()]
            lines.append([escape_unprintable(name), *cells])
        name_width, *cell_widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        table = [
            "  ".join([name.ljust(name_width), *map(str.rjust, cells, cell_widths, strict=False)])
            for name, *cells in lines
        ]
        return "\n".join([self._format_title(), *table])

    def to_json(self) -> str:
        """Everything but `curves` and `by_picture`. A score that is undefined is null."""
        scores = {
            name: {key: None if math.isnan(value) else value for key, value in row.items()}
            for name, row in self.scores.items()
        }
        header = {"dataset": self.dataset, "truth": self.truth, "pictures": self.pictures}
        return json.dumps({**header, "scores": scores, "notes": self.notes})

    def to_csv(self) -> str:
        """A line for each image and row. A score that is undefined is empty."""
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(["image", "method", *self.scores[BASELINE_NAME]])
        for image, rows in self.by_picture.items():
            for name, row in rows.items():
                cells = ("" if math.isnan(value) else value for value in row.values())
                writer.writerow([_escape_csv_text(image), _escape_csv_text(name), *cells])
        return text.getvalue()

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `to_csv()` to a file, in UTF-8."""
        table = self.to_csv()
        # Excel needs a byte order mark for non-ASCII text, but some other programs reject one.
        write_file(Path(path), table.encode("utf-8" if table.isascii() else "utf-8-sig"))

    def figure(self) -> Figure:
        """The ROC and precision-recall curves, as a matplotlib figure."""
        if not self.curves:
            raise ValueError("densities have no ROC to plot: it needs masks/ or fixations/")
        figure: Figure = _import_matplotlib().Figure(figsize=(10, 4.8), layout="constrained")
        figure.suptitle(self._format_title(), parse_math=False)
        roc, precision = figure.subplots(1, 2)
        for name, curves in self.curves.items():
            style = {"color": "gray", "linestyle": "--"} if name == BASELINE_NAME else {}
            roc.plot(np.append(curves.false_positive_rate, 0), np.append(curves.recall, 0), **style)
            precision.plot(curves.recall, curves.precision, **style)
        roc.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1))
        precision.set(title="Precision and recall", xlabel="recall", ylabel="precision")
        # Fixations are single pixels, so their precision is tiny.
        precision.set_ylim(0, 1 if self.truth == "masks" else None)
        for axes in roc, precision:
            axes.set_xlim(0, 1)
            axes.grid(alpha=0.3)
        labels = [escape_unprintable(name) for name in self.curves]
        for text in roc.legend(roc.lines, labels, loc="lower right").get_texts():
            text.set_parse_math(False)
        return figure

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Write `figure()` to a PNG, SVG, PDF, JPEG or WebP file."""
        plot_format, contents = get_plot_format(Path(path)), io.BytesIO()
        self.figure().savefig(contents, format=plot_format, dpi=120)
        write_file(Path(path), contents.getvalue())

    def _format_title(self) -> str:
        image_count = "1 image" if self.pictures == 1 else f"{self.pictures} images"
        return f"{escape_unprintable(self.dataset)}: {image_count}, against {self.truth}"


def _escape_csv_text(name: str) -> str:
    name = escape_unprintable(name)
    return f"'{name}" if _SPREADSHEET_NON_TEXT.match(name) else name


def get_plot_format(path: Path) -> str:
    """Return the format of `path`. Raises if it is unsupported or matplotlib is missing."""
    plot_format = path.suffix.lower().lstrip(".")
    if plot_format not in _PLOT_FORMATS:
        raise ValueError(
            f"cannot plot to {path}: the extension must be one of .{', .'.join(_PLOT_FORMATS)}"
        )
    _import_matplotlib()
    return plot_format


def _import_matplotlib() -> Any:
    return import_extra("matplotlib.figure", "plot", "plotting")
