"""The loop that fits any of the networks, with checkpoints."""

import copy
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from earwise.base.files import replacing

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_RATE, _DECAY, _WARM_UP_STEPS, _COOLING_SHARE = 0.002, 0.08, 200, 0.8
_CHECKPOINT_STEPS = 1000

Losses = Callable[[float, np.random.Generator], dict[str, Tensor]]
"""From the share of the steps that is done to named losses, which are added."""


def tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32, device=DEVICE)


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and Adam for the rest."""
    matrices, rest = [], []
    for name, parameter in network.named_parameters():
        (matrices if "matrix" in name or "lstm.weight" in name else rest).append(parameter)
    return [
        torch.optim.Muon(matrices, _RATE, _DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(rest, _RATE, betas=(0.9, 0.98), fused=True),
    ]


def optimise(
    network: nn.Module,
    losses: Losses,
    n_steps: int,
    checkpoint: Path,
    held_out: Callable[[], float] | None = None,
) -> None:
    """Train `network` in place, on a GPU if there is one, resuming from `checkpoint`.

    With `held_out`, which gives a loss, it ends as it was at the checkpoint where that was least.
    """
    halved = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
    parts = [network.to(DEVICE).train(), *(optimisers := _optimisers(network))]
    first, least, best = 0, math.inf, None
    if checkpoint.exists():
        first, least, best, saved = torch.load(checkpoint, map_location=DEVICE)
        for part, values in zip(parts, saved, strict=True):
            part.load_state_dict(values)

    history, began = [], time.monotonic()
    for step in range(first, n_steps):
        with torch.autocast(DEVICE, torch.bfloat16, enabled=halved):
            terms = losses(step / n_steps, np.random.default_rng([2, step]))
        sum(terms.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1, error_if_nonfinite=True)
        schedule = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / n_steps) / _COOLING_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * schedule
            optimiser.step()
            optimiser.zero_grad()

        history.append([term.item() for term in terms.values()])
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == n_steps:
            means = dict(zip(terms, np.mean(history, axis=0), strict=True))
            if held_out:
                network.eval()
                with torch.no_grad():
                    means["held out"] = loss = held_out()
                network.train()
                if loss < least:
                    least, best = loss, copy.deepcopy(network.state_dict())
            with replacing(checkpoint) as draft:
                torch.save((step + 1, least, best, [part.state_dict() for part in parts]), draft)
            report = ", ".join(f"{name} {mean:.4f}" for name, mean in means.items())
            print(
                f"step {step + 1}: {report}; {(time.monotonic() - began) / 60:.1f} min", flush=True
            )
            history = []
    if best:
        network.load_state_dict(best)
    network.cpu()
