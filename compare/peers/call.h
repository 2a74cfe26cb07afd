/* How the peers are called. `src/foreign.rs` has the other side. */

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define COLUMNS 256
#define BINS 4096
#define DECAY 0.9
#define ADLER 65521u

typedef struct {
    size_t n, grain;
    const float *a, *b;
    const double *x, *y;
    const int32_t *ints;
    const uint8_t *bytes;
    const uint32_t *keys;
    double *values;
    uint32_t *counts;
} Call;

/* Opens the kernel `name`, with the arguments as variables that do not overlap. */
#define KERNEL(name)                                                                                              \
    static inline double name##_of(size_t n, size_t grain, const float *__restrict a, const float *__restrict b,  \
                                   const double *__restrict x, const double *__restrict y,                        \
                                   const int32_t *__restrict ints, const uint8_t *__restrict bytes,               \
                                   const uint32_t *__restrict keys, double *__restrict values,                    \
                                   uint32_t *__restrict counts);                                                  \
    EXPORTED double kernel_##name(const Call *c) {                                                                \
        return name##_of(c->n, c->grain, c->a, c->b, c->x, c->y, c->ints, c->bytes, c->keys, c->values, c->counts); \
    }                                                                                                             \
    static inline double name##_of(size_t n, size_t grain, const float *__restrict a, const float *__restrict b,  \
                                   const double *__restrict x, const double *__restrict y,                        \
                                   const int32_t *__restrict ints, const uint8_t *__restrict bytes,               \
                                   const uint32_t *__restrict keys, double *__restrict values,                    \
                                   uint32_t *__restrict counts)
