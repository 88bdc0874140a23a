"""Choosing a device."""

from collections.abc import Callable

import torch

from poetgen.errors import PoetgenError
from poetgen.language import _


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
    kind, __, index = name.partition(":")
    if kind not in available or not (index or "0").isdigit():
        raise PoetgenError(_("There is no device {name}. Use auto, cpu, cuda, cuda:N or mps.", name=name))
    if not available[kind]() or (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()):
        raise PoetgenError(_("The device {name} is not available here. Use --device cpu.", name=name))
    return torch.device(name)


def cpu_has(instructions: str) -> bool:
    """Releases of torch that cannot say are taken to mean no."""
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get(instructions))
