/* The nests of `src/nests.rs`, for clang with Polly. Each array has `n` rows of `n` elements. */

#include <math.h>
#include <stddef.h>

void omp_set_num_threads(int threads);

void set_threads(size_t threads) { omp_set_num_threads((int)threads); }

#define NEST(name) void nest_##name(long n, const double a[restrict n][n], const double b[restrict n][n], double c[restrict n][n])
#define FOR(counter, start, end) for (long counter = (start); counter < (end); counter++)

NEST(product) {
    FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) c[i][j] += a[i][k] * b[k][j];
}

NEST(gram) {
    FOR(i, 0, n) FOR(j, 0, i + 1) FOR(k, 0, n) c[i][j] += a[i][k] * a[j][k];
}

NEST(convolution) {
    FOR(i, 4, n) FOR(j, 4, n) FOR(p, 0, 5) FOR(q, 0, 5) c[i][j] += b[p][q] * a[i - p][j - q];
}

NEST(stencil) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) c[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
}

NEST(relaxation) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) c[i][j] = 0.25 * (c[i - 1][j] + c[i + 1][j] + c[i][j - 1] + c[i][j + 1]);
}

NEST(elimination) {
    FOR(k, 0, n) FOR(i, k + 1, n) {
        c[i][k] /= c[k][k];
        FOR(j, k + 1, n) c[i][j] -= c[i][k] * c[k][j];
    }
}

NEST(warping) {
    FOR(i, 1, n) FOR(j, 1, n) c[i][j] = fabs(a[0][i] - b[0][j]) + fmin(fmin(c[i - 1][j], c[i][j - 1]), c[i - 1][j - 1]);
}
