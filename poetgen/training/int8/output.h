// The output layer and the sampled softmax of objective.py, forward and backward.
#pragma once

#include <random>

#include "model.h"

// A micro-batch, with its sequences end to end. Every field is a pointer or as wide as one.
struct Batch {
    const long *tokens, *lengths, *readers, *targets, *chosen;  // a target is an index into `chosen`
    const float* correction;
    long sequences, scored, sampled, seed;
};

struct Gradients {
    float *embedding, *norm;
    Parameters blocks[LAYERS];
};

inline void gather(const float* from, const long* indices, int count, Buffer<float>& to) {
    to.hold(round_up(count, TILE) * WIDTH);
    for (int i = 0; i < count; i++) std::memcpy(to + i * WIDTH, from + indices[i] * WIDTH, WIDTH * sizeof(float));
    std::memset(to + count * WIDTH, 0, (round_up(count, TILE) - count) * WIDTH * sizeof(float));
}

inline void scatter_add(const float* from, const long* indices, int count, float* to) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < WIDTH; j++) to[indices[i] * WIDTH + j] += from[i * WIDTH + j];
}

struct Output {
    Buffer<float> weights, d_weights, correction, noise, logits, d_states;
    Linear linear;
    Normed normed;
    Left chances;
    WeightGradient weight_gradient;

    // Replaces the last block's output `x` by its gradient. The logits' gradient is their softmax, less 1 at the
    // target; that 1 would take up all 8 bits, so it goes by itself.
    double learn(const Model& model, const Batch& batch, const Gradients& grads, float* x) {
        const int rows = round_up(batch.scored, TILE), columns = round_up(batch.sampled, TILE);
        std::minstd_rand rng(batch.seed);
        prepare(model, batch, columns, rng);
        normed.hold(rows), chances.hold(rows, columns), logits.hold(TILE * columns), d_states.hold(TILE * WIDTH);
        double loss = 0;
        for (int first = 0; first < rows; first += TILE) {
            const int end = std::min<int>(first + TILE, batch.scored);
            normed.set(first, x, model.norm, model.eps);
            multiply(normed.input, first, linear.forward, (float*)logits);
            for (int row = first; row < end; row++)
                loss += softmax(row, logits + (row - first) * columns, batch.targets[row], noise + rng() % columns);
            for (int row = end; row < first + TILE; row++)
                std::memset(chances.values + row * columns, 128, columns), chances.scales[row] = 0;
            multiply(chances, first, linear.backward, (float*)d_states);
            for (int row = first; row < end; row++)
                for (int i = 0; i < WIDTH; i += 16) {
                    float* d_state = d_states + (row - first) * WIDTH + i;
                    float* d_weight = d_weights + batch.targets[row] * WIDTH + i;
                    store(d_state, load(d_state) - linear.backward.get(batch.targets[row], i));
                    store(d_weight, load(d_weight) - load(normed.units + row * WIDTH + i) * load(model.norm + i));
                }
            std::memset(x + first * WIDTH, 0, TILE * WIDTH * sizeof(float));
            normed.back(first, d_states, model.norm, grads.norm, x);
        }
        weight_gradient.add(chances, normed.input, rows, d_weights);
        scatter_add(d_weights, batch.chosen, batch.sampled, grads.embedding);
        return loss;
    }

    void prepare(const Model& model, const Batch& batch, int columns, std::minstd_rand& rng) {
        gather(model.embedding, batch.chosen, batch.sampled, weights);
        linear.set(weights, columns, WIDTH);
        d_weights.hold(columns * WIDTH), correction.hold(columns), noise.hold(2 * columns);
        std::memset(d_weights, 0, columns * WIDTH * sizeof(float));
        for (int i = 0; i < columns; i++) correction[i] = i < batch.sampled ? batch.correction[i] : -1e9f;
        for (int i = 0; i < 2 * columns; i++) noise[i] = (rng() % 65536 + 0.5f) / 65536;
    }

    // Sets a row of `chances`, and returns its loss. Most chances are under half a step, so they are rounded at random.
    float softmax(int row, float* values, int target, const float* uniform) {
        const int columns = chances.width;
        const float *bias = correction, wanted = values[target] + bias[target];
        uint8_t* to = chances.values + row * columns;
        Floats top = all(-INFINITY), sum = all(0);
        for (int i = 0; i < columns; i += 16) top = _mm512_max_ps(top, load(values + i) + load(bias + i));
        float highest = _mm512_reduce_max_ps(top);
        for (int i = 0; i < columns; i += 16) {
            Floats odds = exponential(load(values + i) + load(bias + i) - highest);
            __m512i steps = _mm512_cvttps_epi32(odds * 126.f + load(uniform + i));
            _mm_storeu_epi8(to + i, _mm512_cvtepi32_epi8(_mm512_add_epi32(steps, _mm512_set1_epi32(128))));
            sum += odds;
        }
        float total = _mm512_reduce_add_ps(sum);
        chances.scales[row] = 1 / (126 * total);
        return highest + std::log(total) - wanted;
    }
};
