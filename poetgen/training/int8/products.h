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

// TILE rows of `left`, from `first`, times `right`: stored in `out` [TILE, columns], or added to it.
template <bool ADD = false, class T>
void multiply(const Left& left, int first, const Right& right, T* out) {
    const int columns = right.columns;
    for (int column = 0; column < columns; column += PANEL)
        for (int row = 0; row < TILE; row += 8) {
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
