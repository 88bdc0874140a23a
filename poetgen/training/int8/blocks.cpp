// The transformer's blocks, forward and backward, for processors with AVX-512 VNNI. Every product with a weight is in
// int8. engines/transformer.py is the readable original, and gradients.py compiles and calls this.

#include "attention.h"

constexpr int SPAN = 256;  // rows that one product of a weight's gradient sums over
constexpr int WIDEST = std::max(3 * WIDTH, 2 * FFN);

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

struct Saved {
    Normed attention, ffn;
    Buffer<Half> qkv, gate_up;
    Left mixed, hidden;
};

// One thread's passes over a micro-batch. Its sequences lie end to end, and zero rows fill the last tile.
struct Worker {
    const Model& model;
    std::vector<Saved> saved;
    std::vector<int> lengths;
    int tokens, rows;
    Head head;
    Buffer<float> scratch, d_mixed, d_head;
    Buffer<uint8_t> woven;
    Left d_narrow, d_wide;
    Right inputs;

    void forward(float* x) {
        scratch.hold(std::max(TILE * WIDEST, (*std::max_element(lengths.begin(), lengths.end()) + 16) * 3 * WIDTH));
        saved.resize(model.blocks.size());
        for (size_t layer = 0; layer < saved.size(); layer++) {
            Saved& kept = saved[layer];
            kept.attention.hold(rows), kept.ffn.hold(rows), kept.mixed.hold(rows, WIDTH), kept.hidden.hold(rows, FFN);
            kept.qkv.hold(rows * 3 * WIDTH), kept.gate_up.hold(rows * 2 * FFN);
            attention(model.blocks[layer], kept, x);
            feed_forward(model.blocks[layer], kept, x);
        }
    }

    void backward(float* dx, const Parameters* grads) {
        for (int layer = saved.size() - 1; layer >= 0; layer--) {
            feed_forward_back(model.blocks[layer], saved[layer], grads[layer], dx);
            attention_back(model.blocks[layer], saved[layer], grads[layer], dx);
        }
    }

    void fill_last_tile(Left& left) {
        std::memset(scratch, 0, left.width * sizeof(float));
        for (int row = tokens; row < rows; row++) left.set(row, scratch);
    }

    void attention(const Block& block, Saved& kept, float* x) {
        for (int first = 0; first < rows; first += TILE) {
            kept.attention.set(first, x, block.weights.attention_norm, model.eps);
            multiply(kept.attention.input, first, block.qkv.forward, kept.qkv + first * 3 * WIDTH);
        }
        int start = 0;
        for (int length : lengths) {
            for (int column = 0; column < WIDTH; column += HEAD) {
                head.attend(model, block.weights, kept.qkv + start * 3 * WIDTH + column, length);
                head.mix(head.weights, head.parts[2], scratch + column, WIDTH);
            }
            for (int t = 0; t < length; t++) kept.mixed.set(start++, scratch + t * WIDTH);
        }
        fill_last_tile(kept.mixed);
        for (int first = 0; first < rows; first += TILE)
            multiply<true>(kept.mixed, first, block.out.forward, x + first * WIDTH);
    }

    void feed_forward(const Block& block, Saved& kept, float* x) {
        for (int first = 0; first < rows; first += TILE) {
            kept.ffn.set(first, x, block.weights.ffn_norm, model.eps);
            multiply(kept.ffn.input, first, block.gate_up.forward, (float*)scratch);
            for (int row = 0; row < TILE; row++) {
                float* both = scratch + row * 2 * FFN;
                Half* to = kept.gate_up + (first + row) * 2 * FFN;
                for (int i = 0; i < FFN; i += 16) {
                    Floats gate = load(both + i), up = load(both + FFN + i);
                    store(to + i, gate), store(to + FFN + i, up), store(both + i, gate * sigmoid(gate) * up);
                }
                kept.hidden.set(first + row, both);
            }
            multiply<true>(kept.hidden, first, block.down.forward, x + first * WIDTH);
        }
    }

    void feed_forward_back(const Block& block, const Saved& kept, const Parameters& grads, float* dx) {
        d_narrow.hold(rows, WIDTH), d_wide.hold(rows, 2 * FFN);
        for (int first = 0; first < rows; first += TILE) {
            for (int row = first; row < first + TILE; row++) d_narrow.set(row, dx + row * WIDTH);
            multiply(d_narrow, first, block.down.backward, (float*)scratch);
            for (int row = 0; row < TILE; row++) {
                const Half* both = kept.gate_up + (first + row) * 2 * FFN;
                alignas(64) float d_both[2 * FFN];
                for (int i = 0; i < FFN; i += 16) {
                    Floats gate = load(both + i), open = sigmoid(gate), d = load(scratch + row * FFN + i) * open;
                    store(d_both + i, d * load(both + FFN + i) * (1.f + gate * (1.f - open)));
                    store(d_both + FFN + i, d * gate);
                }
                d_wide.set(first + row, d_both);
            }
            multiply(d_wide, first, block.gate_up.backward, (float*)scratch);
            kept.ffn.back(first, scratch, block.weights.ffn_norm, grads.ffn_norm, dx);
        }
        add_gradient(d_wide, kept.ffn.input, grads.gate_up);
        add_gradient(d_narrow, kept.hidden, grads.down);
    }

    void attention_back(const Block& block, const Saved& kept, const Parameters& grads, float* dx) {
        d_narrow.hold(rows, WIDTH), d_wide.hold(rows, 3 * WIDTH), d_mixed.hold(rows * WIDTH);
        for (int first = 0; first < rows; first += TILE) {
            for (int row = first; row < first + TILE; row++) d_narrow.set(row, dx + row * WIDTH);
            multiply(d_narrow, first, block.out.backward, d_mixed + first * WIDTH);
        }
        add_gradient(d_narrow, kept.mixed, grads.out);
        int start = 0;
        for (int length : lengths) {
            d_head.hold(round_up(length, 16) * HEAD);
            for (int column = 0; column < WIDTH; column += HEAD) {
                for (int t = 0; t < length; t++)
                    std::memcpy(d_head + t * HEAD, d_mixed + (start + t) * WIDTH + column, HEAD * sizeof(float));
                head.attend(model, block.weights, kept.qkv + start * 3 * WIDTH + column, length);
                head.back(model, block.weights, grads, d_head, scratch + column);
            }
            for (int t = 0; t < length; t++) d_wide.set(start++, scratch + t * 3 * WIDTH);
        }
        fill_last_tile(d_wide);
        for (int first = 0; first < rows; first += TILE) {
            multiply(d_wide, first, block.qkv.backward, (float*)scratch);
            kept.attention.back(first, scratch, block.weights.attention_norm, grads.attention_norm, dx);
        }
        add_gradient(d_wide, kept.attention.input, grads.qkv);
    }

    // gradient += dᵀ · input. The sum runs over the rows, so both rows' scales go into the right side.
    void add_gradient(const Left& d, const Left& input, float* gradient) {
        const int columns = input.width, outputs = d.width;
        woven.hold(SPAN * 16);
        for (int first = 0; first < rows; first += SPAN) {
            const int depth = std::min(SPAN, rows - first);
            float scales[SPAN];
            for (int row = 0; row < depth; row++) scales[row] = d.scales[first + row] * input.scales[first + row];
            const uint8_t* from = input.values + first * columns;
            inputs.set(depth, columns,
                       [&, from](int row, int at) { return load(from + row * columns + at) * scales[row]; });
            for (int output = 0; output < outputs; output += 16) {
                const uint8_t* corner = d.values + first * outputs + output;
                auto wide = [=](int row) { return _mm512_cvtepu8_epi32(_mm_loadu_epi8(corner + row * outputs)); };
                uint8_t* words = woven;
                for (int row = 0; row < depth; row += 4)
                    _mm512_store_si512(words + row * 16, weave(wide(row), wide(row + 1), wide(row + 2), wide(row + 3)));
                for (int column = 0; column < columns; column += PANEL)
                    for (int half = 0; half < 16; half += 8) {
                        float* to = gradient + (output + half) * columns + column;
                        for (int i = 0; i < 16; i++) __builtin_prefetch(to + i / 2 * columns + i % 2 * 16, 1);
                        multiply_panel(words + half * 4, 4, 64, inputs, column, [=](int i, int j, Floats value) {
                            store(to + i * columns + j, load(to + i * columns + j) + value);
                        });
                    }
            }
        }
    }
};

#pragma GCC visibility push(default)
extern "C" {

Model* new_model(int layers, const float* cos, const float* sin, float eps, bool causal) {
    return new Model{std::vector<Block>(layers), cos, sin, eps, causal};
}
void free_model(Model* model) { delete model; }
Worker* new_worker(const Model* model) { return new Worker{*model}; }
void free_worker(Worker* worker) { delete worker; }

void set_weights(Model* model, int layer, const Parameters* weights) {
    Block& block = model->blocks[layer];
    block.weights = weights[layer];
    block.qkv.set(block.weights.qkv, 3 * WIDTH, WIDTH);
    block.out.set(block.weights.out, WIDTH, WIDTH);
    block.gate_up.set(block.weights.gate_up, 2 * FFN, WIDTH);
    block.down.set(block.weights.down, WIDTH, FFN);
}

// x: [rows, WIDTH], from the embeddings to the last block's output.
void forward(Worker* worker, float* x, const int* lengths, int count) {
    worker->lengths.assign(lengths, lengths + count);
    worker->tokens = 0;
    for (int length : worker->lengths) worker->tokens += length;
    worker->rows = round_up(worker->tokens, TILE);
    worker->forward(x);
}

// dx goes the other way, and the blocks' gradients are added to `grads`.
void backward(Worker* worker, float* dx, const Parameters* grads) { worker->backward(dx, grads); }
}
