// Matrix products in int8.
//
// A product's left side is unsigned (offset by 128) with a scale for each row. Its right side is signed, with a scale
// for each column. vpdpbusd sums four neighbours at once, so both keep four steps of the sum in each 32-bit word.
#pragma once

#include "vectors.h"

constexpr int TILE = 32;   // rows that go through a product together
constexpr int PANEL = 32;  // columns of a right side that are stored together

struct Left {
    Buffer<uint8_t> values;  // [rows, width]
    Buffer<float> scales;
    int width;

    void hold(int rows, int new_width) { width = new_width, values.hold(rows * width), scales.hold(rows); }

    void set(int row, const float* from) {
        const int count = width;
        uint8_t* to = values + row * count;
        Floats even = all(1e-20f), odd = even;
        for (int i = 0; i < count; i += 32) even = larger(even, load(from + i)), odd = larger(odd, load(from + i + 16));
        float scale = scales[row] = _mm512_reduce_max_ps(larger(even, odd)) / 127;
        Floats inverse = all(1 / scale);
        for (int i = 0; i < count; i += 16)
            _mm_storeu_epi8(to + i, _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(load(from + i) * inverse + 128.f)));
    }
};

struct Right {
    Buffer<int8_t> values;  // [columns / PANEL, depth / 4, PANEL, 4]
    Buffer<float> scales;
    Buffer<int32_t> starts;  // what cancels the left side's offset
    int depth, columns;

    // 16 columns, as they were rounded.
    Floats get(int row, int column) const {
        const int8_t* words = values + column / PANEL * PANEL * depth + row / 4 * 4 * PANEL + column % PANEL * 4;
        __m512i whole = _mm512_srai_epi32(_mm512_slli_epi32(_mm512_load_si512(words), 24 - row % 4 * 8), 24);
        return _mm512_cvtepi32_ps(whole) * load(scales + column);
    }

    // `read(row, column)` gives 16 columns.
    template <class Read>
    void set(int new_depth, int new_columns, Read read) {
        const int rows = depth = new_depth;
        columns = new_columns;
        values.hold(depth * columns), scales.hold(columns), starts.hold(columns);
        for (int column = 0; column < columns; column += 16) {
            Floats even = all(1e-30f), odd = even;
            for (int row = 0; row < rows; row += 2)
                even = larger(even, read(row, column)), odd = larger(odd, read(row + 1, column));
            Floats scale = larger(even, odd) / 127.f, inverse = 1.f / scale;
            auto whole = [&](int row) { return _mm512_cvtps_epi32(read(row, column) * inverse); };
            int8_t* to = values + column / PANEL * PANEL * rows + column % PANEL * 4;
            __m512i sum = _mm512_setzero_si512();
            for (int row = 0; row < rows; row += 4) {
                __m512i words = weave(whole(row), whole(row + 1), whole(row + 2), whole(row + 3));
                _mm512_store_si512(to + row * PANEL, words);
                sum = _mm512_dpbusd_epi32(sum, _mm512_set1_epi8(-128), words);
            }
            store(scales + column, scale);
            _mm512_store_si512(starts + column, _mm512_sub_epi32(_mm512_setzero_si512(), sum));
        }
    }
};

// With the intrinsic, GCC 12 copies every sum to another register and back.
inline __m512i add_products(__m512i sum, __m512i left, __m512i right) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
    return sum;
}

// Eight rows by one panel. `write(row, column, value)` takes 16 columns, still without the left side's scale.
template <class Write>
[[gnu::flatten]] void multiply_panel(const uint8_t* left, long row_stride, long step, const Right& right, int column,
                                     Write write) {
    __m512i sums[16];
    const int32_t* starts = right.starts + column;
    each(below<16>, [&](auto i) { sums[i] = _mm512_load_si512(starts + i % 2 * 16); });
    const int8_t *words = right.values + column * right.depth, *end = words + right.depth * PANEL;
    do {
        __m512i first = _mm512_load_si512(words), second = _mm512_load_si512(words + 64);
        each(below<8>, [&](auto row) {
            __m512i four = _mm512_broadcastd_epi32(_mm_loadu_si32(left + row * row_stride));
            sums[2 * row] = add_products(sums[2 * row], four, first);
            sums[2 * row + 1] = add_products(sums[2 * row + 1], four, second);
        });
        left += step;
    } while ((words += 4 * PANEL) < end);
    Floats scales[2] = {load(right.scales + column), load(right.scales + column + 16)};
    each(below<16>, [&](auto i) { write(i / 2, i % 2 * 16, _mm512_cvtepi32_ps(sums[i]) * scales[i % 2]); });
}

// TILE rows of `left`, from `first`, times `right`: stored in `out` [TILE, columns], or added to it. A product leaves
// the memory bus idle, so meanwhile it can fetch `soon` [TILE, columns * `spread`].
template <bool ADD = false, class T>
void multiply(const Left& left, int first, const Right& right, T* out, const Half* soon = nullptr, int spread = 1) {
    const int columns = right.columns;
    for (int column = 0; column < columns; column += PANEL)
        for (int row = 0; row < TILE; row += 8) {
            for (int i = 0; soon && i < 8 * spread; i++, soon += PANEL) __builtin_prefetch(soon, 0, 2);
            const float* scales = left.scales + first + row;
            T* corner = out + row * columns + column;
            auto write = [=](int i, int j, Floats value) {
                T* to = corner + i * columns + j;
                store(to, ADD ? load(to) + value * scales[i] : value * scales[i]);
            };
            multiply_panel(left.values + (first + row) * left.width, left.width, 4, right, column, write);
        }
}

// A weight matrix, rounded once for each direction.
struct Linear {
    Right forward, backward;

    void set(const float* weight, int outputs, int inputs) {
        Buffer<float> strip;  // 16 outputs, transposed
        strip.hold(inputs * 16);
        backward.set(outputs, inputs, [=](int row, int column) { return load(weight + row * inputs + column); });
        int held = -1;
        forward.set(inputs, outputs, [&](int row, int column) {
            if (held != column) transpose(weight + (held = column) * inputs, inputs, 16, inputs, strip, 16);
            return load(strip + row * 16);
        });
    }
};

// The gradient of a weight matrix.
struct WeightGradient {
    static constexpr int SPAN = 256;  // rows that one product sums over
    Buffer<uint8_t> woven;
    Right inputs;

    // gradient += dᵀ · input. The sum runs over the rows, so both rows' scales go into the right side.
    void add(const Left& d, const Left& input, int rows, float* gradient) {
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
