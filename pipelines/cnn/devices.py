"""Where networks run, and in what precision."""

from functools import cache

import torch


@cache
def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@cache
def half() -> torch.dtype | None:
    """The 16-bit type that this hardware computes faster than float32, if any."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device().type == "cpu" and torch.cpu._is_avx512_bf16_supported() else None


def mixed_precision(*, wanted: bool = True) -> torch.autocast:
    return torch.autocast(device().type, half(), enabled=wanted and half() is not None)
