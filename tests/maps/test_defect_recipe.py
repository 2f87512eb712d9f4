"""The manual's defect detection command, on a texture that it was not tuned on."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from popout.cli import main

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"


@pytest.mark.parametrize("defects", [[], [(40, 200)], [(60, 50), (210, 170)]])
def test_defect_recipe_returns_one_box_per_hole(defects, tmp_path, monkeypatch, capsys):
    rows, columns = np.indices((256, 256))
    cloth = 140 + 50 * np.sin(rows) * np.sin(columns)
    cloth += np.random.default_rng(0).normal(0, 12, cloth.shape)
    for x, y in defects:
        cloth[np.hypot(columns - x, rows - y) < 5] = 40
    monkeypatch.chdir(tmp_path)
    Image.fromarray(cloth.clip(0, 255).astype(np.uint8)).save("cloth.png")

    (command,) = re.findall(r"^popout (regions cloth\.png .*)", RECIPES.read_text("utf-8"), re.M)
    assert main(shlex.split(command)) == 0
    boxes = [region["box"] for region in json.loads(capsys.readouterr().out)["regions"]]
    centers = sorted(((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in boxes)
    np.testing.assert_allclose(centers, defects, atol=4)
