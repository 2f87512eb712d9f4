"""The training loop of every model: AdamW with a warm-up and a cosine decay, resumable."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP_FRACTION = 0.04
CHECKPOINT_INTERVAL = 500  # steps
WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.05, 2


def make_autocast() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


def convert_to_planes(pixels: Tensor) -> Tensor:
    """N×H×W×C uint8 as N×C×H×W float in 0..1, on DEVICE."""
    return pixels.to(DEVICE, non_blocking=True).permute(0, 3, 1, 2) / 255


def make_optimizer(model: nn.Module, get_peak_rate: Callable[[str], float]) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        is_decayed = parameter.ndim > 1 and name.endswith("weight")
        groups.setdefault((get_peak_rate(name), WEIGHT_DECAY * is_decayed), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "peak_rate": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ],
        betas=(0.9, 0.99),
        fused=True,
    )


def train_model(
    model: nn.Module,
    dataset: Dataset[Any],
    *,
    compute_loss: Callable[[Any, int], Tensor],
    validate: Callable[[], str],
    get_peak_rate: Callable[[str], float],
    step_count: int,
    batch_size: int,
    checkpoint_path: Path,
) -> None:
    """Trains `model` on samples 0 to `step_count * batch_size`, resuming from `checkpoint_path`.

    `compute_loss` takes a batch and the step's number, `validate` returns scores to print, and
    `get_peak_rate` gives the learning rate for a parameter's name.
    """
    cv2.setNumThreads(0)  # the loader's processes already use every core
    torch.backends.cudnn.benchmark = True
    model.to(DEVICE, memory_format=torch.channels_last)
    optimizer, last_step = make_optimizer(model, get_peak_rate), 0
    if checkpoint_path.exists():
        weights, moments, last_step = torch.load(checkpoint_path, map_location=DEVICE)
        model.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    loader = DataLoader(
        dataset,
        batch_size,
        sampler=range(last_step * batch_size, step_count * batch_size),
        num_workers=max(1, (os.cpu_count() or 1) - 1),
        pin_memory=DEVICE == "cuda",
        multiprocessing_context="fork",  # the workers share 9 GB of decoded photos
    )
    start_time = time.monotonic()
    model.train()
    for step, batch in enumerate(loader, last_step + 1):
        progress = step / step_count
        scale = min(progress / WARM_UP_FRACTION, 1) * (1 + math.cos(math.pi * progress)) / 2
        for group in optimizer.param_groups:
            group["lr"] = scale * group["peak_rate"]
        loss = compute_loss(batch, step)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        optimizer.step()
        if step % CHECKPOINT_INTERVAL == 0 or step == step_count:
            model.eval()
            with torch.no_grad():
                scores = validate()
            model.train()
            status = f"{step}/{step_count}, {time.monotonic() - start_time:.0f} s"
            print(f"{checkpoint_path.stem} {status}: loss {loss:.3f}, {scores}", flush=True)
            temporary_path = checkpoint_path.with_suffix(".tmp")
            torch.save((model.state_dict(), optimizer.state_dict(), step), temporary_path)
            temporary_path.replace(checkpoint_path)
    model.eval()
