"""The examples in the README, the manual and the docstrings run, and their links resolve."""

import doctest
import importlib
import io
import pkgutil
import re
import shlex
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import popout
from popout.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    "popout",
    *(m.name for m in pkgutil.walk_packages(popout.__path__, "popout.") if "__" not in m.name),
]


def find_code_blocks(page, language):
    """Skip blocks with a title, which are files for another program, such as Thumbor."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def find_commands(page):
    """Return the page's popout commands, except those that need a data set or a cluster."""
    lines = [line for block in find_code_blocks(page, "sh") for line in block.splitlines()]
    runnable = [line for line in lines if not re.search("DATA|--scheduler", line)]
    return [line.split(" > ")[0] for line in runnable if re.match(r"(cat \S+ \| )?popout ", line)]


@pytest.fixture
def example_directory(tmp_path, monkeypatch, coffee):
    """Change to a directory that contains the files that the examples read."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "examples", "photos")
    for name in ("photo.jpg", "cloth.png"):
        Image.fromarray(coffee).save(name)
    with av.open("clip.mp4", "w") as clip:
        stream = clip.add_stream("mpeg4", 25)
        stream.cctx.width, stream.cctx.height = 150, 100
        for shift in range(4):
            frame = np.roll(coffee[::4, ::4], shift, axis=1)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        clip.mux(stream.encode())


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks(p, "python")], ids=lambda p: p.name
)
@pytest.mark.usefixtures("example_directory")
def test_python_examples_run(page):
    exec(compile("\n".join(find_code_blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("line", [line for page in PAGES for line in find_commands(page)])
@pytest.mark.usefixtures("example_directory")
@pytest.mark.usefixtures("capsysbinary")
def test_command_examples_succeed(line, monkeypatch):
    arguments = shlex.split(line, comments=True)
    if arguments[0] == "cat":
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(arguments[1]).read_bytes()))
        )
    assert main(arguments[arguments.index("popout") + 1 :]) == 0


def test_docstring_examples_pass():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 50


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in find_anchors(target), f"{path}#{anchor}"
