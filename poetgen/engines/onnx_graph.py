"""The transformer as an ONNX graph, built straight from the stored weights. transformer.py is the readable original.

Each of R pools has places for the keys and values of N tokens, and reads n new tokens:
    x [R, n, width]       their embeddings
    positions [R, n]      their positions, for RoPE
    places [R, n, H, 3]   where each one's keys and values go: pool, head, place
    bias [R, 1, n, N]     0 at the places that a token sees, and -inf elsewhere
    readers [S]           the flat indices of the tokens to predict from
    past.i, present.i     [R, H, N, head width]; keys at even i and values at odd, to be bound to the same memory
    -> logp [S, V], middle and last [R, n, width]

The bias alone says what follows what, so one graph serves a prompt, a step of a beam and a bidirectional model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from poetgen.engines.folder import EMBEDDING, StoredModel
from poetgen.engines.interface import Floats, Precision
from poetgen.engines.shape import MAX_POSITIONS

_CONTRIB = "com.microsoft"
_WEIGHT_LEVELS = 63  # 7 bits: with 8, the 16-bit sums of a processor without VNNI overflow


def build_graph(stored: StoredModel, precision: Precision) -> ModelProto:
    return _Builder(stored, precision).build()


class _Builder:
    def __init__(self, stored: StoredModel, precision: Precision) -> None:
        self.stored, self.shape, self.precision = stored, stored.shape, precision
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        half = self.shape.head_width // 2
        angles = np.arange(MAX_POSITIONS)[:, None] * self.shape.rope_theta ** -(np.arange(half) / half)
        self.cos, self.sin = (self.constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin))

    def build(self) -> ModelProto:
        shape, x = self.shape, "x"
        for layer in range(shape.layers):
            name = f"model.layers.{layer}"
            x = self.op("Add", x, self.attention(self.norm(x, self.weight(f"{name}.input_layernorm")), layer))
            normed = self.norm(x, self.weight(f"{name}.post_attention_layernorm"))
            gate, up = self.linears(normed, self.weight(f"{name}.mlp.gate_proj"), self.weight(f"{name}.mlp.up_proj"))
            silu = self.op("QuickGelu", gate, alpha=1.0, domain=_CONTRIB)
            x = self.op("Add", x, *self.linears(self.op("Mul", silu, up), self.weight(f"{name}.mlp.down_proj")))
            if layer + 1 == shape.middle_layer:
                self.op("Identity", x, outputs=["middle"])
        self.op("Identity", self.norm(x, self.weight("model.norm")), outputs=["last"])
        read = self.op("Gather", self.reshape("last", -1, shape.width), "readers")
        self.op("LogSoftmax", *self.linears(read, self.stored.weights[EMBEDDING].astype(np.float32)), outputs=["logp"])

        value, real, whole = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT64
        parts = range(2 * shape.layers)
        inputs = [value(name, real, None) for name in ("x", "bias", *(f"past.{part}" for part in parts))]
        inputs += [value(name, whole, None) for name in ("positions", "places", "readers")]
        outputs = [
            value(name, real, None) for name in ("logp", "middle", "last", *(f"present.{part}" for part in parts))
        ]
        graph = helper.make_graph(self.nodes, "poetgen", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets)

    def attention(self, x: str, layer: int) -> str:
        name = f"model.layers.{layer}.self_attn"
        q, k, v = self.linears(x, *(self.weight(f"{name}.{part}_proj") for part in "qkv"))
        q, k = self.norm_and_rotate(q, f"{name}.q_norm"), self.norm_and_rotate(k, f"{name}.k_norm")
        keys, values = (
            self.op("ScatterND", f"past.{part}", "places", self.by_head(new), outputs=[f"present.{part}"])
            for part, new in enumerate((k, v), 2 * layer)
        )
        inputs = [q, keys, values, "", "", "bias"]
        mixed = self.op("MultiHeadAttention", *inputs, num_heads=self.shape.heads, domain=_CONTRIB)
        return self.linears(mixed, self.weight(f"{name}.o_proj"))[0]

    def norm_and_rotate(self, x: str, name: str) -> str:
        normed = self.reshape(self.norm(self.by_head(x), self.weight(name)), 0, 0, -1)
        return self.op("RotaryEmbedding", normed, "positions", self.cos, self.sin, domain=_CONTRIB)

    def by_head(self, x: str) -> str:
        return self.reshape(x, 0, 0, self.shape.heads, -1)

    def norm(self, x: str, weight: Floats) -> str:
        return self.op("SimplifiedLayerNormalization", x, self.constant(weight), epsilon=float(self.shape.norm_eps))

    def linears(self, x: str, *weights: Floats) -> list[str]:
        """x @ weight.T for each weight."""
        if self.precision == "exact":
            return [self.op("MatMul", x, self.constant(weight.T)) for weight in weights]
        # Each row has its own scale, so that its result does not depend on what else is in the batch.
        peak, zero = self.op("ReduceMax", self.op("Abs", x), axes=[-1]), self.constant(np.array(128, np.uint8))
        rounded = self.op("QuantizeLinear", self.op("Div", x, peak), self.constant(np.array(1 / 127, np.float32)), zero)
        products = []
        for weight in weights:
            scale = np.abs(weight).max(1).clip(min=1e-12) / _WEIGHT_LEVELS
            levels = self.constant(np.rint(weight.T / scale).astype(np.int8))
            inputs = [rounded, levels, peak, self.constant(scale / 127), zero]
            products.append(self.op("MatMulIntegerToFloat", *inputs, domain=_CONTRIB))
        return products

    def reshape(self, x: str, *sizes: int) -> str:
        return self.op("Reshape", x, self.constant(np.array(sizes, np.int64)))

    def weight(self, name: str) -> Floats:
        return self.stored.weights[f"{name}.weight"].astype(np.float32)

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant.{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        """Add a node, and return the name of its first output."""
        outputs = outputs or [f"{kind}.{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]
