/* Conversions between the protocol's doubles and the port's elements, and the guards. */
#include <fenv.h>
#include <stdint.h>
#include <string.h>

typedef enum normcheck_element Element;

static size_t size_of(Element element) {
    static const size_t sizes[] = {8, 4, 2, 2, 2, sizeof(long double)};
    return sizes[element];
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Inputs are exact in the port's precision, so nothing needs rounding. Scaling by 2^112 moves
   between the exponent biases of float16 and float32, subnormal numbers included. */
static uint16_t to_float16(double value) {
    uint32_t bits = bits_of((float)value * 0x1p-112f);
    return (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7FFF));
}

static double from_float16(uint32_t half) {
    uint32_t bits = (half & 0x8000) << 16 | (half & 0x7FFF) << 13;
    return (half & 0x7C00) == 0x7C00 ? float_of(bits | 0x7F800000) : float_of(bits) * 0x1p112f;
}

/* A port built with -ffast-math flushes subnormal numbers to zero, but our copies must not. */
static fenv_t enter_default_arithmetic(void) {
    fenv_t ports;
    fegetenv(&ports);
    fesetenv(FE_DFL_ENV);
    return ports;
}

static void narrow(Element element, void *to, const double *from, size_t count) {
    if (element == NORMCHECK_FLOAT64) {
        memcpy(to, from, count * sizeof *from);
        return;
    }
    fenv_t ports = enter_default_arithmetic();
    for (size_t at = 0; at < count; at++) {
        switch (element) {
        case NORMCHECK_FLOAT32: ((float *)to)[at] = (float)from[at]; break;
        case NORMCHECK_FLOAT16: ((uint16_t *)to)[at] = to_float16(from[at]); break;
        case NORMCHECK_BFLOAT16: ((uint16_t *)to)[at] = (uint16_t)(bits_of((float)from[at]) >> 16); break;
        case NORMCHECK_BITS16: ((uint16_t *)to)[at] = (uint16_t)from[at]; break;
        default: ((long double *)to)[at] = from[at];
        }
    }
    fesetenv(&ports);
}

static void widen(Element element, double *to, const void *from, size_t count) {
    if (element == NORMCHECK_FLOAT64) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    fenv_t ports = enter_default_arithmetic();
    for (size_t at = 0; at < count; at++) {
        switch (element) {
        case NORMCHECK_FLOAT32: to[at] = ((const float *)from)[at]; break;
        case NORMCHECK_FLOAT16: to[at] = from_float16(((const uint16_t *)from)[at]); break;
        case NORMCHECK_BFLOAT16: to[at] = float_of((uint32_t)((const uint16_t *)from)[at] << 16); break;
        case NORMCHECK_BITS16: to[at] = ((const uint16_t *)from)[at]; break;
        default: to[at] = (double)((const long double *)from)[at];
        }
    }
    fesetenv(&ports);
}

enum { GUARD_BYTES = 256 };

/* Guards are signalling NaNs that differ by slot. So whatever a port computes from one guard, or
   copies from it, is seen when it lands in another. */
static void make_guard(Element element, int slot, unsigned char guard[GUARD_BYTES]) {
    uint32_t mark = (uint32_t)slot % 63 + 1;
    uint64_t wide = 0x7FF0000000000000 | (uint64_t)mark << 40;
    uint32_t single = 0x7F800000 | mark << 12;
    uint16_t half = (uint16_t)((element == NORMCHECK_FLOAT16 ? 0x7C00 : 0x7F80) | mark);
    size_t size = size_of(element);
    if (element == NORMCHECK_LONG_DOUBLE) {
        memset(guard, 0xFF, size);
        guard[0] = (unsigned char)mark;
    } else {
        memcpy(guard, size == 8 ? (void *)&wide : size == 4 ? (void *)&single : (void *)&half, size);
    }
    for (; size < GUARD_BYTES; size *= 2) memcpy(guard + size, guard, size);
}

static size_t at_most(size_t count, size_t limit) { return count < limit ? count : limit; }

static void lay_guard(const unsigned char *guard, char *start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += GUARD_BYTES)
        memcpy(start + at, guard, at_most(bytes - at, GUARD_BYTES));
}

static int is_intact(const unsigned char *guard, const char *start, size_t bytes) {
    return memcmp(start, guard, at_most(bytes, GUARD_BYTES)) == 0;
}
