"""The kernels with Numba's `prange`. `src/numba.rs` runs this, and has the protocol."""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numba import njit, prange

COLUMNS: int = 256
BINS: int = 4096
DECAY: float = 0.9
ADLER: int = 65521
# Below this length the threads cost more than they gain.
WORTH: int = 8192


class Call(NamedTuple):
    a: np.ndarray
    b: np.ndarray
    x: np.ndarray
    y: np.ndarray
    ints: np.ndarray
    data: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    threads: int


@numba.njit
def stored(_values: np.ndarray) -> float:
    """Stands for a use of an array. Numba drops a parallel loop that only stores into an array from a tuple."""
    return 0.0


def kernel_sum(c: Call) -> float:
    a, total = c.a, np.float32(0)
    for i in prange(len(a)):
        total += a[i]
    return total


def kernel_dot(c: Call) -> float:
    x, y, total = c.x, c.y, 0.0
    for i in prange(len(x)):
        total += x[i] * y[i]
    return total


def kernel_integer_sum(c: Call) -> float:
    ints, total = c.ints, 0
    for i in prange(len(ints)):
        total += ints[i]
    return total


def kernel_moments(c: Call) -> float:
    x, total, squares, count = c.x, 0.0, 0.0, 0
    for i in prange(len(x)):
        if x[i] >= -0.5:
            total += x[i]
            squares += x[i] * x[i]
            count += 1
    return total + squares + count


def kernel_arc_length(c: Call) -> float:
    x, length = c.x, 0.0
    for i in prange(len(x)):
        length += np.sqrt(1 + x[i] * x[i])
    return length


def kernel_extent(c: Call) -> float:
    a, low, high = c.a, c.a[0], c.a[0]
    for i in prange(len(a)):
        low = min(low, a[i])
        high = max(high, a[i])
    return high - low


def kernel_argmax(c: Call) -> float:
    a, threads = c.a, c.threads
    winners = np.empty(threads, np.int64)
    for t in prange(threads):
        start = len(a) * t // threads
        winners[t] = start + np.argmax(a[start : len(a) * (t + 1) // threads])
    return winners[np.argmax(a[winners])]


def kernel_nearest(c: Call) -> float:
    x, y, threads = c.x, c.y, c.threads
    winners, least = np.empty(threads, np.int64), np.empty(threads)
    for t in prange(threads):
        best, at = 1e300, 0
        for i in range(len(x) * t // threads, len(x) * (t + 1) // threads):
            distance = (x[i] - 0.25) ** 2 + (y[i] - 0.95) ** 2
            if distance < best:
                best, at = distance, i
        least[t], winners[t] = best, at
    return winners[np.argmin(least)]


def kernel_matvec(c: Call) -> float:
    a, b, values, columns = c.a, c.b, c.values, min(len(c.a), COLUMNS)
    for row in prange(len(a) // columns):
        line, total = a[row * columns : (row + 1) * columns], np.float32(0)
        for j in range(len(line)):
            total += line[j] * b[j]
        values[row] = total
    return stored(values)


def kernel_row_maxima(c: Call) -> float:
    a, columns, total = c.a, min(len(c.a), COLUMNS), 0.0
    for row in prange(len(a) // columns):
        line, most = a[row * columns : (row + 1) * columns], np.float32(-1e30)
        for j in range(len(line)):
            most = max(most, line[j])
        total += most
    return total


def kernel_decay(c: Call) -> float:
    level = 0.0
    for v in c.x:
        level = DECAY * level + v
    return level


def kernel_discount(c: Call) -> float:
    x, y, value = c.x, c.y, 0.0
    for i in range(len(x)):
        value = y[i] * value + x[i]
    return value


def kernel_hash(c: Call) -> float:
    state = np.uint32(0)
    for byte in c.data:
        state = np.uint32(state * np.uint32(31) + byte)
    return state


def kernel_adler(c: Call) -> float:
    low, high = np.uint32(0), np.uint32(0)
    for byte in c.data:
        low = np.uint32(np.uint32(low + byte) % np.uint32(ADLER))
        high = np.uint32(np.uint32(high + low) % np.uint32(ADLER))
    return high * 65536.0 + low


def kernel_prefix_sum(c: Call) -> float:
    x, values, total = c.x, c.values, 0.0
    for i in range(len(x)):
        total += x[i]
        values[i] = total
    return 0.0


def kernel_smooth(c: Call) -> float:
    x, values, level = c.x, c.values, 0.0
    for i in range(len(x)):
        level = DECAY * level + x[i]
        values[i] = level
    return 0.0


def kernel_histogram(c: Call) -> float:
    data, counts, threads = c.data, c.counts, c.threads
    copies = np.zeros((threads, 256), np.uint32)
    for t in prange(threads):
        own = copies[t]
        for byte in data[len(data) * t // threads : len(data) * (t + 1) // threads]:
            own[byte] += 1
    for t in range(threads):
        for k in range(256):
            counts[k] += copies[t, k]
    return 0.0


def kernel_binning(c: Call) -> float:
    keys, x, values, threads = c.keys, c.x, c.values, c.threads
    copies = np.zeros((threads, BINS))
    for t in prange(threads):
        own = copies[t]
        for i in range(len(x) * t // threads, len(x) * (t + 1) // threads):
            own[keys[i]] += x[i]
    for t in range(threads):
        for k in range(BINS):
            values[k] += copies[t, k]
    return stored(values)


def kernel_axpy(c: Call) -> float:
    x, values = c.x, c.values
    for i in prange(len(x)):
        values[i] += 1.5 * x[i]
    return stored(values)


def kernel_hypot(c: Call) -> float:
    x, y, values = c.x, c.y, c.values
    for i in prange(len(x)):
        values[i] = np.sqrt(x[i] * x[i] + y[i] * y[i])
    return stored(values)


def repeater(name: str, is_parallel: bool) -> Callable[[Call, int], float]:
    """Compiles a loop of calls, so that the interpreter's time is not counted for each."""
    source = globals()[f"kernel_{name}"]
    kernel = njit(parallel=is_parallel and "prange" in source.__code__.co_names, fastmath=True)(source)

    @njit
    def repeat(c: Call, calls: int) -> float:
        result = 0.0
        for _ in range(calls):
            result += kernel(c)
            # This store may alias the input, so no call can be left out.
            c.data[0] = c.data[0] + np.uint8(result == 1e300)
        return result

    return repeat


def main() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    most = int(requests.readline())
    inputs = [np.empty(most, kind) for kind in ("f4", "f4", "f8", "f8", "i4", "u1", "u4")]
    for array in inputs:
        requests.readinto(array)
    values, counts, compiled = np.ones(max(most, BINS)), np.zeros(256, np.uint32), {}
    for request in requests:
        name, *numbers = request.decode().split()
        n, threads, calls, wants_output = map(int, numbers)
        threads = threads if n >= WORTH else 1
        numba.set_num_threads(threads)
        call = Call(*(array[:n] for array in inputs), values[: max(n, BINS)], counts, threads)
        if (name, threads > 1) not in compiled:
            compiled[name, threads > 1] = repeater(name, threads > 1)
        repeat = compiled[name, threads > 1]
        repeat(call, 0)
        if wants_output:
            call.values[:], counts[:] = 1, 0
        started = time.perf_counter()
        result = repeat(call, calls)
        replies.write(np.array([result, (time.perf_counter() - started) / calls]))
        for array in [call.values, counts] * wants_output:
            replies.write(array)
        replies.flush()


main()
