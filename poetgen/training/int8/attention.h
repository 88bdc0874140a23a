// Attention in fp32, with the norms and RoPE of its queries and keys. The backward pass computes its weights again.
#pragma once

#include "model.h"

// out [rows, VECTORS * 16] = left · right, where left's element (i, k) is at i * row_stride + k * step.
template <int VECTORS>
[[gnu::flatten]] void multiply_four(const float* left, int row_stride, int step, const float* right, int right_stride,
                                    int depth, float* out, int out_stride) {
    Floats sums[4 * VECTORS];
    each(below<4 * VECTORS>, [&](auto i) { sums[i] = all(0); });
    do {
        each(below<4 * VECTORS>,
             [&](auto i) { sums[i] += left[i / VECTORS * row_stride] * load(right + i % VECTORS * 16); });
        left += step, right += right_stride;
    } while (--depth);
    each(below<4 * VECTORS>, [&](auto i) { store(out + i / VECTORS * out_stride + i % VECTORS * 16, sums[i]); });
}

// Four rows of any multiple of 16 columns.
void multiply_four(const float* left, int row_stride, int step, const float* right, int right_stride, int depth,
                   float* out, int out_stride, int columns) {
    static constexpr decltype(&multiply_four<1>) by_vectors[] = {multiply_four<1>, multiply_four<2>, multiply_four<3>,
                                                                 multiply_four<4>};
    for (int j = 0; j < columns; j += 64)
        by_vectors[std::min(columns - j, 64) / 16 - 1](left, row_stride, step, right + j, right_stride, depth, out + j,
                                                       out_stride);
}

// One head of one sequence. Its matrices have `padded` rows, those past the sequence's end being zero.
struct Head {
    Buffer<float> units[2], factors[2], parts[3], turned, weights, d_scores;  // [0], [1] and [2] are q, k and v
    int length, padded;
    bool causal;

    int seen(int row) const { return causal ? std::min(row + 4, length) : length; }  // keys, by four rows from `row`

    void attend(const Model& model, const Parameters& block, const Half* qkv, int new_length) {
        length = new_length, padded = round_up(length, 16), causal = model.causal;
        turned.hold(padded * HEAD), weights.hold(padded * padded), d_scores.hold(padded * padded);
        for (int part = 0; part < 3; part++) {
            parts[part].hold(padded * HEAD);
            std::memset(parts[part] + length * HEAD, 0, (padded - length) * HEAD * sizeof(float));
        }
        for (int part = 0; part < 2; part++) {
            units[part].hold(padded * HEAD), factors[part].hold(padded);
            const float* gain = part ? block.k_norm : block.q_norm;
            for (int t = 0; t < length; t++) {
                float *unit = units[part] + t * HEAD, *to = parts[part] + t * HEAD;
                factors[part][t] = normalize<HEAD>(qkv + (3 * t + part) * WIDTH, model.eps, unit);
                for (int i = 0; i < HEAD; i += 16) {
                    int other = (i + HEAD / 2) % HEAD;
                    store(to + i, load(unit + i) * load(gain + i) * load(model.cos + t * HEAD + i) +
                                      load(unit + other) * load(gain + other) * load(model.sin + t * HEAD + i));
                }
            }
        }
        for (int t = 0; t < length; t++)
            for (int i = 0; i < HEAD; i += 16) store(parts[2] + t * HEAD + i, load(qkv + (3 * t + 2) * WIDTH + i));
        against(parts[0], parts[1], weights);
        for (int t = 0; t < round_up(length, 4); t++) softmax(weights + t * padded, t);
    }

    // out = a · bᵀ, where a query sees a key.
    void against(const float* a, const float* b, float* out) {
        transpose(b, HEAD, padded, HEAD, turned, padded);
        for (int t = 0; t < length; t += 4)
            multiply_four(a + t * HEAD, HEAD, 1, turned, padded, HEAD, out + t * padded, padded, round_up(seen(t), 16));
    }

    void softmax(float* row, int t) const {
        const int visible = causal ? std::min(t + 1, length) : length;
        auto mask = [=](int j) { return __mmask16((1 << std::min(visible - j, 16)) - 1); };
        Floats top = all(-INFINITY), sum = all(0);
        for (int j = 0; j < visible; j += 16) top = _mm512_mask_max_ps(top, mask(j), top, load(row + j));
        float highest = _mm512_reduce_max_ps(top);
        for (int j = 0; j < visible; j += 16) {
            Floats weight = _mm512_maskz_mov_ps(mask(j), exponential((load(row + j) - highest) * (1 / sqrtf(HEAD))));
            store(row + j, weight), sum += weight;
        }
        float inverse = 1 / _mm512_reduce_add_ps(sum);
        for (int j = 0; j < visible; j += 16) store(row + j, load(row + j) * inverse);
    }

    // out = square · values. It writes up to three rows past the end.
    void mix(const float* square, const float* values, float* out, int stride) const {
        for (int t = 0; t < length; t += 4)
            multiply_four(square + t * padded, padded, 1, values, HEAD, seen(t), out + t * stride, stride, HEAD);
    }

    // out = squareᵀ · values, likewise.
    void mix_back(const float* square, const float* values, float* out, int stride) const {
        for (int key = 0; key < length; key += 4) {
            int t = causal ? key : 0;
            multiply_four(square + t * padded + key, 1, padded, values + t * HEAD, HEAD, length - t,
                          out + key * stride, stride, HEAD);
        }
    }

    // After `attend`. d_mixed: [padded, HEAD]. d_qkv: [padded, 3 * WIDTH], from this head's first column.
    void back(const Model& model, const Parameters& block, const Parameters& grads, const float* d_mixed,
              float* d_qkv) {
        against(d_mixed, parts[2], d_scores);
        for (int t = 0; t < length; t++) {
            float *d = d_scores + t * padded, *weight = weights + t * padded;
            const int visible = causal ? t + 1 : length;
            Floats sum = all(0);
            for (int j = 0; j < visible; j += 16) sum += load(d + j) * load(weight + j);
            float mean = _mm512_reduce_add_ps(sum);
            for (int j = 0; j < visible; j += 16)
                store(d + j, (load(d + j) - mean) * load(weight + j) * (1 / sqrtf(HEAD)));
        }
        mix(d_scores, parts[1], d_qkv, 3 * WIDTH);
        mix_back(d_scores, parts[0], d_qkv + WIDTH, 3 * WIDTH);
        mix_back(weights, d_mixed, d_qkv + 2 * WIDTH, 3 * WIDTH);
        for (int part = 0; part < 2; part++)
            for (int t = 0; t < length; t++) {
                float* d = d_qkv + (3 * t + part) * WIDTH;
                for (int i = 0; i < HEAD / 2; i += 16) {
                    Floats a = load(d + i), b = load(d + i + HEAD / 2);
                    Floats cos = load(model.cos + t * HEAD + i), sin = load(model.sin + t * HEAD + i);
                    store(d + i, a * cos - b * sin), store(d + i + HEAD / 2, b * cos + a * sin);
                }
                normalize_back<HEAD>(d, units[part] + t * HEAD, factors[part][t], part ? block.k_norm : block.q_norm,
                                     part ? grads.k_norm : grads.q_norm);
            }
    }
};
