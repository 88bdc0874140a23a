// The weights that every thread reads, and their norms. The compiler is given LAYERS, WIDTH, FFN and HEADS.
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
    Block blocks[LAYERS];
    const float *embedding, *norm;
    const float *cos, *sin;  // [positions, HEAD], as rope_tables gives them
    float eps;
    bool causal;
};

// What a norm and the product after it keep for the backward pass.
struct Normed {
    Buffer<Half> units;
    Buffer<float> factors;
    Left input;

    void hold(int rows) { units.hold(rows * WIDTH), factors.hold(rows), input.hold(rows, WIDTH); }

    void set(int first, const float* x, const float* gain, float eps) {
        for (int row = first; row < first + TILE; row++) {
            alignas(64) float unit[WIDTH];
            factors[row] = normalize<WIDTH>(x + row * WIDTH, eps, unit);
            for (int i = 0; i < WIDTH; i += 16) {
                store(units + row * WIDTH + i, load(unit + i));
                store(unit + i, load(unit + i) * load(gain + i));
            }
            input.set(row, unit);
        }
    }

    // Adds a tile's gradient `d`, taken back through the norm, to the residual stream's.
    void back(int first, float* d, const float* gain, float* d_gain, float* dx) const {
        for (int row = first; row < first + TILE; row++, d += WIDTH) {
            normalize_back<WIDTH>(d, units + row * WIDTH, factors[row], gain, d_gain);
            for (int i = 0; i < WIDTH; i += 16) store(dx + row * WIDTH + i, load(dx + row * WIDTH + i) + load(d + i));
        }
    }
};
