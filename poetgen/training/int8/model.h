// The weights that every thread reads. WIDTH, FFN and HEADS come from the compiler's command line.
#pragma once

#include "products.h"

constexpr int HEAD = WIDTH / HEADS;
static_assert(HEAD % 32 == 0 && FFN % PANEL == 0);

// A block's parameters, or their gradients, in the order of Block.parameters().
struct Parameters { float *attention_norm, *qkv, *q_norm, *k_norm, *out, *ffn_norm, *gate_up, *down; };

struct Block {
    Parameters weights;
    Linear qkv, out, gate_up, down;
};

struct Model {
    std::vector<Block> blocks;
    const float *cos, *sin;  // [positions, HEAD], as rope_tables gives them
    float eps;
    bool causal;
};
