"""Joining the other processes of a torchrun launch."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed

from poetgen.engines.device import pick_device


@contextmanager
def joined(device_name: str) -> Iterator[tuple[torch.device, bool]]:
    """Yields this process's device, and whether it is the first, which alone writes and prints."""
    # Sharp softmaxes make denormal floats, which CPUs handle slowly. Set first, so that worker threads inherit it.
    torch.set_flush_denormal(True)
    device = pick_device(device_name)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield device, True
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    else:
        device = torch.device("cpu")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, distributed.get_rank() == 0
        distributed.barrier()  # none leaves while the first still writes
    finally:
        # A group that DistributedDataParallel still holds keeps its threads, and they can abort the exit.
        gc.unfreeze()
        gc.collect()
        distributed.destroy_process_group()
