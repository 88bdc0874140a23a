"""Muon (Jordan et al. 2024) on the blocks' matrices, and AdamW on everything else."""

import torch
from torch import Tensor

from poetgen.engines.transformer import Transformer

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM = 0.93
_BETAS = (0.9, 0.99)
_ADAM_DECAY = 0.01


def orthogonalize(matrices: Tensor, bf16: bool = False) -> Tensor:
    """Push every singular value of [N, rows, columns] towards 1.

    In fp32 the iteration runs on the small Gram matrix. bf16 is too coarse for that, and is faster even so.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT, bf16).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    if bf16:
        x = x.bfloat16()
        for _ in range(_NEWTON_SCHULZ_STEPS):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
        return x.float()
    gram = x @ x.mT
    product = None
    for step in range(_NEWTON_SCHULZ_STEPS):
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        product = factor if product is None else factor @ product
        if step < _NEWTON_SCHULZ_STEPS - 1:
            gram = factor @ gram @ factor
    assert product is not None
    return product @ x


class Optimizer:
    """Its whole state is a flat dictionary of tensors, so that a checkpoint needs no pickle."""

    def __init__(self, model: Transformer, muon_rate: float, adam_rate: float, weight_decay: float) -> None:
        self.muon_rate, self.adam_rate, self.weight_decay = muon_rate, adam_rate, weight_decay
        self.matrices: dict[str, list[Tensor]] = {}  # one list per kind, across the layers
        self.others: dict[str, Tensor] = {}
        for name, weight in model.named_parameters():
            if weight.dim() == 2 and name.startswith("blocks."):
                self.matrices.setdefault(name.split(".")[2], []).append(weight)
            else:
                self.others[name] = weight
        self.state = {
            f"momentum.{kind}": weights[0].new_zeros(len(weights), *weights[0].shape)
            for kind, weights in self.matrices.items()
        }
        for name, tensor in self.others.items():
            self.state[f"mean.{name}"] = torch.zeros_like(tensor)
            self.state[f"square.{name}"] = torch.zeros_like(tensor)

    @torch.no_grad()
    def step(self, number: int, scale: float, bf16: bool = False) -> None:
        """Take step `number` (from 1) at `scale` times the peak learning rates."""
        rate = self.muon_rate * scale
        for kind, weights in self.matrices.items():
            gradients = torch.stack([_gradient(weight) for weight in weights])
            momentum = self.state[f"momentum.{kind}"].lerp_(gradients, 1 - _MOMENTUM)
            updates = orthogonalize(gradients.lerp_(momentum, _MOMENTUM), bf16)
            aspect = max(1.0, updates.shape[1] / updates.shape[2]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - rate * self.weight_decay).add_(update, alpha=-rate * aspect)

        rate = self.adam_rate * scale
        step_size = rate * (1 - _BETAS[1] ** number) ** 0.5 / (1 - _BETAS[0] ** number)
        for name, weight in self.others.items():
            gradient = _gradient(weight)
            mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - _BETAS[0])
            square = self.state[f"square.{name}"].mul_(_BETAS[1]).addcmul_(gradient, gradient, value=1 - _BETAS[1])
            if weight.dim() == 2:
                weight.mul_(1 - rate * _ADAM_DECAY)
            weight.addcdiv_(mean, square.sqrt().add_(1e-9), value=-step_size)


def _gradient(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad
