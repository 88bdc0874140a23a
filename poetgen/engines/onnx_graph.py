"""The transformer as an ONNX graph, built straight from the stored weights. transformer.py is the readable original.

R rows read n tokens each:
    x [R, n, width]    the tokens' embeddings
    readers [S]        the flat indices of the states to predict from
    ends [R], total    each row's last position, and the most tokens that any row then holds
    past.i, present.i  [R, heads, T, head width]; keys at even i and values at odd, to be bound to the same memory
    -> logp [S, V], middle and last [R, n, width]

A bidirectional model takes x and readers alone.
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


def build_graph(stored: StoredModel, precision: Precision, head_width: int) -> ModelProto:
    """`head_width` is the model's, rounded up to what the attention operator takes."""
    return _Builder(stored, precision, head_width).build()


class _Builder:
    def __init__(self, stored: StoredModel, precision: Precision, head_width: int) -> None:
        self.stored, self.shape, self.precision, self.head_width = stored, stored.shape, precision, head_width
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        half = self.shape.head_width // 2
        angles = np.arange(MAX_POSITIONS)[:, None] * self.shape.rope_theta ** -(np.arange(half) / half)
        angles = np.pad(angles, [(0, 0), (0, head_width // 2 - half)])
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

        value, real = helper.make_tensor_value_info, TensorProto.FLOAT
        inputs = [value("x", real, ["R", "n", shape.width]), value("readers", TensorProto.INT64, ["S"])]
        outputs = [value(name, real, None) for name in ("logp", "middle", "last")]
        if self.stored.causal:
            inputs += [value("ends", TensorProto.INT32, ["R"]), value("total", TensorProto.INT32, [1])]
            inputs += [
                value(f"past.{i}", real, ["R", shape.heads, "T", self.head_width]) for i in range(2 * shape.layers)
            ]
            outputs += [value(f"present.{i}", real, None) for i in range(2 * shape.layers)]
        graph = helper.make_graph(self.nodes, "poetgen", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets)

    def attention(self, x: str, layer: int) -> str:
        name, heads = f"model.layers.{layer}.self_attn", self.shape.heads
        q, k, v = self.linears(x, *(self.widen(self.weight(f"{name}.{part}_proj")) for part in "qkv"))
        q, k = self.head_norm(q, f"{name}.q_norm"), self.head_norm(k, f"{name}.k_norm")
        settings: dict[str, Any] = {"num_heads": heads, "scale": self.shape.head_width**-0.5, "domain": _CONTRIB}
        if self.stored.causal:
            past, present = ([f"{when}.{2 * layer}", f"{when}.{2 * layer + 1}"] for when in ("past", "present"))
            inputs = [q, k, v, *past, "ends", "total", self.cos, self.sin]
            settings |= {"kv_num_heads": heads, "do_rotary": 1}
            mixed = self.op("GroupQueryAttention", *inputs, outputs=[f"mixed.{layer}", *present], **settings)
        else:
            start = self.constant(np.zeros(1, np.int64))
            q, k = (self.op("RotaryEmbedding", part, start, self.cos, self.sin, domain=_CONTRIB) for part in (q, k))
            mixed = self.op("MultiHeadAttention", q, k, v, **settings)
        return self.linears(mixed, self.widen(self.weight(f"{name}.o_proj").T).T)[0]

    def widen(self, weight: Floats) -> Floats:
        """Pad both rotary halves of each head with zeros, along the first axis."""
        halves = weight.reshape(-1, self.shape.head_width // 2, weight[0].size)
        padded = np.pad(halves, [(0, 0), (0, (self.head_width - self.shape.head_width) // 2), (0, 0)])
        return padded.reshape(-1, *weight.shape[1:])

    def head_norm(self, x: str, name: str) -> str:
        share = self.shape.head_width / self.head_width  # the padding's zeros lower the mean square by this
        normed = self.norm(self.reshape(x, 0, -1, self.head_width), self.widen(self.weight(name)) * share**0.5, share)
        return self.reshape(normed, 0, -1, self.shape.heads * self.head_width)

    def norm(self, x: str, weight: Floats, share: float = 1.0) -> str:
        return self.op("SimplifiedLayerNormalization", x, self.constant(weight), epsilon=self.shape.norm_eps * share)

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
