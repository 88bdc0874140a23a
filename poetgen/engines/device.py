"""Choosing a device."""

from collections.abc import Callable

import torch

from poetgen.errors import PoetgenError


def pick_device(name: str) -> torch.device:
    """`auto` is the GPU if there is one."""
    available: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    name = name.lower()
    if name == "auto":
        return torch.device(next(kind for kind, check in available.items() if check()))
    kind, _, index = name.partition(":")
    if kind not in available or not (index or "0").isdigit():
        raise PoetgenError(f"There is no device {name}. Use auto, cpu, cuda, cuda:N or mps.")
    if not available[kind]() or (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()):
        raise PoetgenError(f"The device {name} is not available here. Use --device cpu.")
    return torch.device(name)
