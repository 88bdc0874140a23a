// Arithmetic on 16 floats at a time.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

using Floats = __m512;
using Half = uint16_t;  // bfloat16

inline Floats all(float value) { return _mm512_set1_ps(value); }
inline Floats load(const float* from) { return _mm512_loadu_ps(from); }
inline Floats load(const Half* from) {
    return (Floats)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_epi16(from)), 16);
}
inline Floats load(const uint8_t* from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_epi8(from))) - 128.f;
}
inline void store(float* to, Floats value) { _mm512_storeu_ps(to, value); }
inline void store(Half* to, Floats value) {
    __m512i rounded = _mm512_add_epi32((__m512i)value, _mm512_set1_epi32(0x8000));
    _mm256_storeu_epi16(to, _mm512_cvtepi32_epi16(_mm512_srli_epi32(rounded, 16)));
}
inline Floats larger(Floats a, Floats b) { return _mm512_range_ps(a, b, 0b1011); }  // of the magnitudes
inline int round_up(int count, int step) { return (count + step - 1) / step * step; }

// Calls `body(0)`, `body(1)`… with constants. GCC keeps an array in memory if even an unrolled loop indexes it.
template <class Body, int... INDEX>
[[gnu::always_inline]] inline void each(std::integer_sequence<int, INDEX...>, Body body) {
    (body(std::integral_constant<int, INDEX>()), ...);
}
template <int COUNT>
constexpr std::make_integer_sequence<int, COUNT> below;

inline Floats exponential(Floats x) {
    x = _mm512_max_ps(x * 1.442695f, all(-100.f));
    Floats rest = _mm512_reduce_ps(x, 1);  // x - floor(x)
    Floats power = 1.f + rest * (0.6930440f + rest * (0.2412826f + rest * (0.0522404f + rest * 0.0134265f)));
    return _mm512_scalef_ps(power, x);
}
inline Floats sigmoid(Floats x) { return _mm512_rcp14_ps(1.f + exponential(-x)); }

// The low bytes of four vectors, side by side in each word.
inline __m512i weave(__m512i a, __m512i b, __m512i c, __m512i d) {
    __m512i low = _mm512_mask_blend_epi8(0x2222222222222222, a, _mm512_slli_epi32(b, 8));
    __m512i high = _mm512_mask_blend_epi8(0x2222222222222222, c, _mm512_slli_epi32(d, 8));
    return _mm512_mask_blend_epi16(0xAAAAAAAA, low, _mm512_slli_epi32(high, 16));
}

inline void transpose(Floats (&rows)[16]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        Floats zipped[16];
        for (int i = 0; i < 8; i++) {
            zipped[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + 8]);
            zipped[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + 8]);
        }
        for (int i = 0; i < 16; i++) rows[i] = zipped[i];
    }
}

// [rows, columns] -> [columns, rows], both multiples of 16.
void transpose(const float* from, int from_stride, int rows, int columns, float* to, int to_stride) {
    for (int row = 0; row < rows; row += 16)
        for (int column = 0; column < columns; column += 16) {
            Floats square[16];
            for (int i = 0; i < 16; i++) square[i] = load(from + (row + i) * from_stride + column);
            transpose(square);
            for (int i = 0; i < 16; i++) store(to + (column + i) * to_stride + row, square[i]);
        }
}

// Memory that starts on a cache line, and only grows.
template <class T>
struct Buffer {
    struct alignas(64) Line { char bytes[64]; };
    std::vector<Line> lines;
    void hold(size_t count) { lines.resize(std::max(lines.size(), count * sizeof(T) / 64 + 1)); }
    operator T*() const { return (T*)lines.data(); }
};

// RMSNorm without its gain. Returns the factor.
template <int COUNT, class From, class To>
inline float normalize(const From* x, float eps, To* unit) {
    Floats squares = all(0);
    for (int i = 0; i < COUNT; i += 16) squares += load(x + i) * load(x + i);
    float factor = 1 / std::sqrt(_mm512_reduce_add_ps(squares) / COUNT + eps);
    for (int i = 0; i < COUNT; i += 16) store(unit + i, load(x + i) * factor);
    return factor;
}

// Turns `d` from the gradient of RMSNorm's output into that of its input.
template <int COUNT, class Unit>
inline void normalize_back(float* d, const Unit* unit, float factor, const float* gain, float* d_gain) {
    Floats along = all(0);
    for (int i = 0; i < COUNT; i += 16) {
        Floats product = load(d + i) * load(unit + i);
        store(d_gain + i, load(d_gain + i) + product);
        along += product * load(gain + i);
    }
    float mean = _mm512_reduce_add_ps(along) / COUNT;
    for (int i = 0; i < COUNT; i += 16) store(d + i, (load(d + i) * load(gain + i) - load(unit + i) * mean) * factor);
}
