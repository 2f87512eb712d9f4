"""The command-line arguments that both training scripts take."""

import argparse
from pathlib import Path


def make_parser(
    description: str | None, step_count: int, batch_size: int
) -> argparse.ArgumentParser:
    """`step_count` and `batch_size` are the defaults of `--steps` and `--batch`."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--duts", type=Path, required=True, help="the parent of DUTS-TR-Image and DUTS-TR-Mask")
    add("--yunet", type=Path, required=True, help="yunet_n_640_640.onnx")
    add("--fonts", type=Path, required=True, help="a directory tree with TrueType fonts")
    add("--work", type=Path, default=Path("build/training"), help="for labels and checkpoints")
    add("--steps", type=int, default=step_count, help="the number of optimizer steps")
    add("--batch", type=int, default=batch_size, help="the number of scenes in a step")
    add("--out", type=Path, help="the weights file; by default, the one that the core embeds")
    return parser
