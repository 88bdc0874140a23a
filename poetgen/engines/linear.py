"""Matrix products for decoding, where inputs are thin and repacking the weights on each call is most of the work."""

import warnings
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

Linear = Callable[[Tensor], Tensor]


def fast_linear(weight: Tensor) -> Linear:
    """x -> x @ weight.T in fp32. Where FBGEMM runs, weights that fp16 holds exactly are packed once as fp16."""
    packable = weight.device.type == "cpu" and "fbgemm" in torch.backends.quantized.supported_engines
    if packable and torch.equal(weight, weight.half().float()):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                packed = torch.ops.quantized.linear_prepack_fp16(weight)
            # Straight to the dispatcher: the usual call spends longer inspecting `packed` than multiplying.
            call, operator = torch._C._dispatch_call_boxed, torch.ops.quantized.linear_dynamic_fp16.default._handle
            call(operator, weight[:1], packed)
            return lambda x: call(operator, x, packed)
        except (AttributeError, RuntimeError, TypeError):
            pass  # this release of torch has no such operator
    return partial(F.linear, weight=weight)
