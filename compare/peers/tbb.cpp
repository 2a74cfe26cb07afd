// The kernels in C++ with oneTBB: `parallel_deterministic_reduce`, with `omp simd` in its bodies.

#define EXPORTED extern "C"
#include "call.h"
#include <algorithm>
#include <array>
#include <memory>
#include <tbb/tbb.h>
#include <vector>

using Range = tbb::blocked_range<size_t>;

extern "C" void set_threads(size_t threads) {
    static std::unique_ptr<tbb::global_control> limit;
    limit.reset();
    limit = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

// `part(begin, end)` summarizes a stretch.
template <class T, class Part, class Join> static T reduce(size_t n, size_t grain, T identity, Part part, Join join) {
    auto body = [&](const Range &r, T before) { return join(before, part(r.begin(), r.end())); };
    return tbb::parallel_deterministic_reduce(Range(0, n, grain), identity, body, join);
}

template <class Body> static double each(size_t n, size_t grain, Body body) {
    tbb::parallel_for(Range(0, n, grain), [&](const Range &r) { body(r.begin(), r.end()); });
    return 0;
}

#define PART [=](size_t begin, size_t end)
// Under `omp simd` gcc 12 loads a capture in every iteration, and gathers through it. So a body copies those first.
#define OWN(capture) const auto own_##capture = capture
#define EACH for (size_t i = begin; i < end; i++)

KERNEL(sum) {
    return reduce(n, grain, 0.f, PART {
        OWN(a);
        float sum = 0;
#pragma omp simd simdlen(32) reduction(+ : sum)
        EACH sum += own_a[i];
        return sum;
    }, std::plus<>());
}

KERNEL(dot) {
    return reduce(n, grain, 0., PART {
        OWN(x); OWN(y);
        double sum = 0;
#pragma omp simd simdlen(16) reduction(+ : sum)
        EACH sum += own_x[i] * own_y[i];
        return sum;
    }, std::plus<>());
}

KERNEL(integer_sum) {
    return reduce(n, grain, int64_t(0), PART {
        int64_t sum = 0;
        EACH sum += ints[i];
        return sum;
    }, std::plus<>());
}

KERNEL(moments) {
    using Moments = std::array<double, 3>;
    Moments all = reduce(n, grain, Moments{}, PART {
        OWN(x);
        double sum = 0, squares = 0;
        uint64_t count = 0;
#pragma omp simd reduction(+ : sum, squares, count)
        EACH {
            double v = own_x[i] >= -0.5 ? own_x[i] : 0;
            sum += v;
            squares += v * v;
            count += own_x[i] >= -0.5;
        }
        return Moments{sum, squares, double(count)};
    }, [](Moments l, Moments r) { return Moments{l[0] + r[0], l[1] + r[1], l[2] + r[2]}; });
    return all[0] + all[1] + all[2];
}

KERNEL(arc_length) {
    return reduce(n, grain, 0., PART {
        OWN(x);
        double length = 0;
#pragma omp simd reduction(+ : length)
        EACH length += sqrt(1 + own_x[i] * own_x[i]);
        return length;
    }, std::plus<>());
}

KERNEL(extent) {
    using Extent = std::pair<float, float>;
    auto [least, most] = reduce(n, grain, Extent(INFINITY, -INFINITY), PART {
        OWN(a);
        float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        EACH {
            low = own_a[i] < low ? own_a[i] : low;
            high = own_a[i] > high ? own_a[i] : high;
        }
        return Extent(low, high);
    }, [](Extent l, Extent r) { return Extent(std::min(l.first, r.first), std::max(l.second, r.second)); });
    return most - least;
}

template <class Key> static size_t argmin(size_t n, size_t grain, Key key) {
    using Best = std::pair<decltype(key(0)), size_t>;
    return reduce(n, grain, Best(INFINITY, 0), PART {
        Best best(INFINITY, 0);
        EACH if (__builtin_expect(key(i) < best.first, 0)) best = {key(i), i};
        return best;
    }, [](Best l, Best r) { return r.first < l.first ? r : l; }).second;
}

KERNEL(argmax) { return argmin(n, grain, [=](size_t i) { return -a[i]; }); }

KERNEL(nearest) {
    return argmin(n, grain, [=](size_t i) { return (x[i] - 0.25) * (x[i] - 0.25) + (y[i] - 0.95) * (y[i] - 0.95); });
}

KERNEL(matvec) {
    size_t columns = std::min<size_t>(n, COLUMNS);
    return each(n / columns, grain / columns, PART {
        OWN(a); OWN(b); OWN(columns);
        EACH {
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t j = 0; j < own_columns; j++) sum += own_a[i * own_columns + j] * own_b[j];
            values[i] = sum;
        }
    });
}

KERNEL(row_maxima) {
    size_t columns = std::min<size_t>(n, COLUMNS);
    return reduce(n / columns, grain / columns, 0., PART {
        OWN(a); OWN(columns);
        double total = 0;
        EACH {
            float most = -INFINITY;
#pragma omp simd reduction(max : most)
            for (size_t j = i * own_columns; j < (i + 1) * own_columns; j++) most = own_a[j] > most ? own_a[j] : most;
            total += most;
        }
        return total;
    }, std::plus<>());
}

// A stretch of a recurrence.
template <class T> struct Affine {
    T gain = 1, offset = 0;
    static Affine then(Affine l, Affine r) { return {l.gain * r.gain, l.offset * r.gain + r.offset}; }
};

KERNEL(decay) {
    return reduce(n, grain, Affine<double>(), PART {
        double level = 0;
        EACH level = DECAY * level + x[i];
        return Affine<double>{pow(DECAY, end - begin), level};
    }, Affine<double>::then).offset;
}

KERNEL(discount) {
    return reduce(n, grain, Affine<double>(), PART {
        Affine<double> map;
        EACH {
            map = map.then(map, {y[i], x[i]});
            // Before the gain becomes subnormal, and slow.
            if (i % 512 == 0 && map.gain < 1e-150) map.gain = 0;
        }
        return map;
    }, Affine<double>::then).offset;
}

KERNEL(hash) {
    return reduce(n, grain, Affine<uint32_t>(), PART {
        Affine<uint32_t> map;
        EACH map = map.then(map, {31, bytes[i]});
        return map;
    }, Affine<uint32_t>::then).offset;
}

KERNEL(adler) {
    struct Sums {
        uint32_t low, high, length;
    };
    Sums all = reduce(n, grain, Sums{}, PART {
        uint32_t low = 0, high = 0;
        EACH {
            low = (low + bytes[i]) % ADLER;
            high = (high + low) % ADLER;
        }
        return Sums{low, high, uint32_t((end - begin) % ADLER)};
    }, [](Sums l, Sums r) {
        return Sums{(l.low + r.low) % ADLER, (l.high + r.high + l.low * r.length % ADLER) % ADLER, (l.length + r.length) % ADLER};
    });
    return all.high << 16 | all.low;
}

KERNEL(prefix_sum) {
    tbb::parallel_scan(Range(0, n, grain), 0., [=](const Range &r, double sum, bool is_final) {
        OWN(x); OWN(values);
        size_t begin = r.begin(), end = r.end();
        if (is_final) {
#pragma omp simd reduction(inscan, + : sum)
            EACH {
                sum += own_x[i];
#pragma omp scan inclusive(sum)
                own_values[i] = sum;
            }
        } else {
#pragma omp simd reduction(+ : sum)
            EACH sum += own_x[i];
        }
        return sum;
    }, std::plus<>());
    return 0;
}

KERNEL(smooth) {
    tbb::parallel_scan(Range(0, n, grain), Affine<double>(), [=](const Range &r, Affine<double> map, bool is_final) {
        size_t begin = r.begin(), end = r.end();
        double level = map.offset;
        if (is_final) {
            EACH values[i] = level = DECAY * level + x[i];
        } else {
            EACH level = DECAY * level + x[i];
        }
        return Affine<double>{map.gain * pow(DECAY, r.size()), level};
    }, Affine<double>::then);
    return 0;
}

// Each leaf of the reduction updates a copy of the target.
template <class T, size_t SIZE, class Update> struct Copies {
    Update update;
    std::array<T, SIZE> own{};
    explicit Copies(Update update) : update(update) {}
    Copies(Copies &other, tbb::split) : update(other.update) {}
    void operator()(const Range &r) {
        for (size_t i = r.begin(), end = r.end(); i < end; i++) update(own.data(), i);
    }
    void join(Copies &later) {
        for (size_t bin = 0; bin < SIZE; bin++) own[bin] += later.own[bin];
    }
};

template <size_t SIZE, class T, class Update> static double scatter(size_t n, size_t grain, T *target, Update update) {
    Copies<T, SIZE, Update> copies(update);
    tbb::parallel_deterministic_reduce(Range(0, n, grain), copies);
    for (size_t bin = 0; bin < SIZE; bin++) target[bin] += copies.own[bin];
    return 0;
}

KERNEL(histogram) { return scatter<256>(n, grain, counts, [=](uint32_t *own, size_t i) { own[bytes[i]]++; }); }

KERNEL(binning) { return scatter<BINS>(n, grain, values, [=](double *own, size_t i) { own[keys[i]] += x[i]; }); }

KERNEL(axpy) {
    return each(n, grain, PART {
#pragma omp simd
        EACH values[i] += 1.5 * x[i];
    });
}

KERNEL(hypot) {
    return each(n, grain, PART {
#pragma omp simd
        EACH values[i] = sqrt(x[i] * x[i] + y[i] * y[i]);
    });
}
