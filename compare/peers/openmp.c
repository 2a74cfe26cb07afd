/* The kernels in C with OpenMP. Its reductions may be combined in any order, so recurrences are plain loops.
 * Without OpenMP the pragmas are ignored, and this is the serial peer for `-ffast-math`, which allows no infinity. */

#define EXPORTED
#include "call.h"
#include <float.h>

/* Below this a team costs more than it gains. */
#define WORTH 8192

#ifdef _OPENMP
#include <omp.h>
void set_threads(size_t threads) { omp_set_num_threads(threads); }
#endif

KERNEL(sum) {
    float sum = 0;
#pragma omp parallel for simd simdlen(32) reduction(+ : sum) if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) sum += a[i];
    return sum;
}

KERNEL(dot) {
    double sum = 0;
#pragma omp parallel for simd simdlen(16) reduction(+ : sum) if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) sum += x[i] * y[i];
    return sum;
}

KERNEL(integer_sum) {
    int64_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum) if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) sum += ints[i];
    return sum;
}

KERNEL(moments) {
    double sum = 0, squares = 0;
    uint64_t count = 0;
#pragma omp parallel for simd reduction(+ : sum, squares, count) if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) {
        double v = x[i] >= -0.5 ? x[i] : 0;
        sum += v;
        squares += v * v;
        count += x[i] >= -0.5;
    }
    return sum + squares + count;
}

KERNEL(arc_length) {
    double length = 0;
#pragma omp parallel for simd reduction(+ : length) if (parallel : n >= WORTH / 4)
    for (size_t i = 0; i < n; i++) length += sqrt(1 + x[i] * x[i]);
    return length;
}

KERNEL(extent) {
    float low = FLT_MAX, high = -FLT_MAX;
#pragma omp parallel for simd reduction(min : low) reduction(max : high) if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) {
        low = a[i] < low ? a[i] : low;
        high = a[i] > high ? a[i] : high;
    }
    return high - low;
}

typedef struct {
    double key;
    size_t at;
} Best;

#pragma omp declare reduction(least : Best : omp_out = omp_in.key < omp_out.key ||                              \
                                  (omp_in.key == omp_out.key && omp_in.at < omp_out.at) ? omp_in : omp_out)     \
    initializer(omp_priv = {FLT_MAX, 0})

KERNEL(argmax) {
    Best best = {FLT_MAX, 0};
#pragma omp parallel for reduction(least : best) if (n >= WORTH / 2)
    for (size_t i = 0; i < n; i++)
        if (__builtin_expect(-a[i] < best.key, 0)) best = (Best){-a[i], i};
    return best.at;
}

KERNEL(nearest) {
    Best best = {FLT_MAX, 0};
#pragma omp parallel for reduction(least : best) if (n >= WORTH / 2)
    for (size_t i = 0; i < n; i++) {
        double dx = x[i] - 0.25, dy = y[i] - 0.95, distance = dx * dx + dy * dy;
        if (__builtin_expect(distance < best.key, 0)) best = (Best){distance, i};
    }
    return best.at;
}

KERNEL(matvec) {
    size_t columns = n < COLUMNS ? n : COLUMNS;
#pragma omp parallel for if (n >= WORTH)
    for (size_t row = 0; row < n / columns; row++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < columns; j++) sum += a[row * columns + j] * b[j];
        values[row] = sum;
    }
    return 0;
}

KERNEL(row_maxima) {
    size_t columns = n < COLUMNS ? n : COLUMNS;
    double total = 0;
#pragma omp parallel for reduction(+ : total) if (n >= WORTH)
    for (size_t row = 0; row < n / columns; row++) {
        float most = -FLT_MAX;
#pragma omp simd reduction(max : most)
        for (size_t j = 0; j < columns; j++) most = a[row * columns + j] > most ? a[row * columns + j] : most;
        total += most;
    }
    return total;
}

KERNEL(decay) {
    double level = 0;
    for (size_t i = 0; i < n; i++) level = DECAY * level + x[i];
    return level;
}

KERNEL(discount) {
    double value = 0;
    for (size_t i = 0; i < n; i++) value = y[i] * value + x[i];
    return value;
}

KERNEL(hash) {
    uint32_t hash = 0;
    for (size_t i = 0; i < n; i++) hash = hash * 31 + bytes[i];
    return hash;
}

KERNEL(adler) {
    uint32_t low = 0, high = 0;
    for (size_t i = 0; i < n; i++) {
        low = (low + bytes[i]) % ADLER;
        high = (high + low) % ADLER;
    }
    return high << 16 | low;
}

/* Both forms are timed: on few cores `simd` alone may be the faster. */
KERNEL(prefix_sum) {
    double sum = 0;
    if (grain > 1) {
#pragma omp parallel for simd reduction(inscan, + : sum)
        for (size_t i = 0; i < n; i++) {
            sum += x[i];
#pragma omp scan inclusive(sum)
            values[i] = sum;
        }
    } else {
#pragma omp simd reduction(inscan, + : sum)
        for (size_t i = 0; i < n; i++) {
            sum += x[i];
#pragma omp scan inclusive(sum)
            values[i] = sum;
        }
    }
    return 0;
}

KERNEL(smooth) {
    double level = 0;
    for (size_t i = 0; i < n; i++) values[i] = level = DECAY * level + x[i];
    return 0;
}

KERNEL(histogram) {
#pragma omp parallel for reduction(+ : counts[:256]) if (n >= WORTH)
    for (size_t i = 0; i < n; i++) counts[bytes[i]]++;
    return 0;
}

KERNEL(binning) {
#pragma omp parallel for reduction(+ : values[:BINS]) if (n >= WORTH)
    for (size_t i = 0; i < n; i++) values[keys[i]] += x[i];
    return 0;
}

KERNEL(axpy) {
#pragma omp parallel for simd if (parallel : n >= WORTH)
    for (size_t i = 0; i < n; i++) values[i] += 1.5 * x[i];
    return 0;
}

KERNEL(hypot) {
#pragma omp parallel for simd if (parallel : n >= WORTH / 4)
    for (size_t i = 0; i < n; i++) values[i] = sqrt(x[i] * x[i] + y[i] * y[i]);
    return 0;
}
