// The transformer and its loss, forward and backward, for processors with AVX-512 VNNI. Every product with a weight
// is in int8. engines/transformer.py is the readable original, and gradients.py compiles and calls this.

#include <numeric>

#include "attention.h"
#include "output.h"

constexpr int WIDEST = std::max(3 * WIDTH, 2 * FFN);

struct Saved {
    Normed attention, ffn;
    Buffer<Half> qkv, gate_up;
    Left mixed, hidden;
};

// One thread's passes over a micro-batch. Zero rows fill the last tile.
struct Worker {
    const Model& model;
    Saved saved[LAYERS];
    std::vector<int> lengths;
    int tokens;
    Head head;
    Output output;
    WeightGradient weight_gradient;
    Buffer<float> stream, read, scratch, d_mixed, d_head;
    Left d_narrow, d_wide;

    // `stream` and `read` hold the residual stream on the way up, and its gradient on the way down. Only the rows that
    // predict a target, `read`, go through the last feed-forward layer.
    float* forward(const Batch& batch) {
        lengths.assign(batch.lengths, batch.lengths + batch.sequences);
        tokens = std::accumulate(lengths.begin(), lengths.end(), 0);
        const int rows = round_up(tokens, TILE), read_rows = round_up(batch.scored, TILE), last = LAYERS - 1;
        scratch.hold(std::max(TILE * WIDEST, (*std::max_element(lengths.begin(), lengths.end()) + 16) * 3 * WIDTH));
        gather(model.embedding, batch.tokens, tokens, stream);
        for (int layer = 0; layer <= last; layer++) {
            attention(model.blocks[layer], saved[layer], stream, rows);
            if (layer == last) gather(stream, batch.readers, batch.scored, read);
            feed_forward(model.blocks[layer], saved[layer], layer == last ? read : stream,
                         layer == last ? read_rows : rows);
        }
        return read;
    }

    void backward(const Batch& batch, const Gradients& grads) {
        const int rows = round_up(tokens, TILE), read_rows = round_up(batch.scored, TILE), last = LAYERS - 1;
        std::memset(stream, 0, rows * WIDTH * sizeof(float));
        for (int layer = last; layer >= 0; layer--) {
            const Block& block = model.blocks[layer];
            feed_forward_back(block, saved[layer], grads.blocks[layer], layer == last ? read : stream,
                              layer == last ? read_rows : rows);
            if (layer == last) scatter_add(read, batch.readers, batch.scored, stream);
            attention_back(block, saved[layer], grads.blocks[layer], stream, rows);
        }
        scatter_add(stream, batch.tokens, tokens, grads.embedding);
    }

    void fill_last_tile(Left& left, int rows) {
        std::memset(scratch, 0, left.width * sizeof(float));
        for (int row = tokens; row < rows; row++) left.set(row, scratch);
    }

    void attention(const Block& block, Saved& kept, float* x, int rows) {
        kept.attention.hold(rows), kept.qkv.hold(rows * 3 * WIDTH), kept.mixed.hold(rows, WIDTH);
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
        fill_last_tile(kept.mixed, rows);
        for (int first = 0; first < rows; first += TILE)
            multiply<true>(kept.mixed, first, block.out.forward, x + first * WIDTH);
    }

    void feed_forward(const Block& block, Saved& kept, float* x, int rows) {
        kept.ffn.hold(rows), kept.gate_up.hold(rows * 2 * FFN), kept.hidden.hold(rows, FFN);
        for (int first = 0; first < rows; first += TILE) {
            kept.ffn.set(first, x, block.weights.ffn_norm, model.eps);
            multiply(kept.ffn.input, first, block.gate_up.forward, (float*)scratch, kept.gate_up + first * 2 * FFN);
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

    void feed_forward_back(const Block& block, const Saved& kept, const Parameters& grads, float* dx, int rows) {
        d_narrow.hold(rows, WIDTH), d_wide.hold(rows, 2 * FFN);
        for (int first = 0; first < rows; first += TILE) {
            for (int row = first; row < first + TILE; row++) d_narrow.set(row, dx + row * WIDTH);
            multiply(d_narrow, first, block.down.backward, (float*)scratch, kept.gate_up + first * 2 * FFN, 2);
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
            multiply(d_wide, first, block.gate_up.backward, (float*)scratch, kept.ffn.units + first * WIDTH);
            kept.ffn.back(first, scratch, block.weights.ffn_norm, grads.ffn_norm, dx);
        }
        weight_gradient.add(d_wide, kept.ffn.input, rows, grads.gate_up);
        weight_gradient.add(d_narrow, kept.hidden, rows, grads.down);
    }

    void attention_back(const Block& block, const Saved& kept, const Parameters& grads, float* dx, int rows) {
        d_narrow.hold(rows, WIDTH), d_wide.hold(rows, 3 * WIDTH), d_mixed.hold(rows * WIDTH);
        for (int first = 0; first < rows; first += TILE) {
            for (int row = first; row < first + TILE; row++) d_narrow.set(row, dx + row * WIDTH);
            multiply(d_narrow, first, block.out.backward, d_mixed + first * WIDTH);
        }
        weight_gradient.add(d_narrow, kept.mixed, rows, grads.out);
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
        fill_last_tile(d_wide, rows);
        for (int first = 0; first < rows; first += TILE) {
            multiply(d_wide, first, block.qkv.backward, (float*)scratch, kept.attention.units + first * WIDTH);
            kept.attention.back(first, scratch, block.weights.attention_norm, grads.attention_norm, dx);
        }
        weight_gradient.add(d_wide, kept.attention.input, rows, grads.qkv);
    }
};

#pragma GCC visibility push(default)
extern "C" {

Model* new_model(const float* embedding, const float* norm, const float* cos, const float* sin, float eps, bool causal) {
    return new Model{{}, embedding, norm, cos, sin, eps, causal};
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

// Between these two, a loss must replace the rows that `forward` returned by their gradient, as `softmax_loss` does.
float* forward(Worker* worker, const Batch* batch) { return worker->forward(*batch); }
void backward(Worker* worker, const Batch* batch, const Gradients* grads) { worker->backward(*batch, *grads); }

double softmax_loss(Worker* worker, const Batch* batch, const Gradients* grads) {
    return worker->output.learn(worker->model, *batch, *grads, worker->read);
}
}
