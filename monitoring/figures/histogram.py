"""Latencies, counted in buckets narrow enough that any percentile is within 5%.

A histogram is one integer with 64 bits for each bucket, so that adding two is a single addition.
"""

import zlib
from bisect import bisect_left
from itertools import accumulate, pairwise
from math import ceil, log
from struct import unpack as unpack_words

BITS = 64
EXACT_MS = 50
GROWTH = 1.08
# Each of these ends a bucket, so Prometheus and alerts get exact counts at round numbers.
ROUND_MS = [EXACT_MS, *(step * 10**power for power in range(5) for step in (100, 250, 500))]


def _edges() -> list[int]:
    edges = list(range(EXACT_MS + 1))
    for low, high in pairwise(ROUND_MS):
        steps = round(log(high / low, GROWTH))
        edges += [round(low * (high / low) ** (step / steps)) for step in range(1, steps + 1)]
    return edges


EDGES = _edges()  # The highest latency in each bucket.
_ONES = [1 << BITS * bucket for bucket in range(len(EDGES))]
_MIDDLES = [0, *(round(2 * (low + 1) * high / (low + 1 + high)) for low, high in pairwise(EDGES))]


def of(latency_ms: int) -> int:
    return _ONES[bisect_left(EDGES, min(latency_ms, EDGES[-1]))]


def _bytes(histogram: int) -> bytes:
    return histogram.to_bytes(ceil(histogram.bit_length() / BITS) * 8, "little")


def pack(histogram: int) -> bytes:
    """With fixed codes it is a quarter larger and unpacks in half the time, which a page does thousands of times."""
    packer = zlib.compressobj(level=1, wbits=-9, memLevel=1, strategy=zlib.Z_FIXED)
    return packer.compress(_bytes(histogram)) + packer.flush()


def unpack(stored: bytes) -> int:
    return int.from_bytes(zlib.decompress(stored, -9, 2048), "little")


def running_counts(histogram: int) -> list[int]:
    """How many calls each bucket holds, together with those below it."""
    data = _bytes(histogram)
    return list(accumulate(unpack_words(f"<{len(data) // 8}Q", data)))


def at_rank(histogram: int, rank: int) -> int:
    """About the latency of the call that is `rank`th fastest."""
    return _MIDDLES[bisect_left(running_counts(histogram), rank)]


def slowest(histogram: int) -> int:
    """About the latency of the slowest call, or 0 without one."""
    return _MIDDLES[max(histogram.bit_length() - 1, 0) // BITS]


def counts_up_to(histogram: int, limits_ms: list[int]) -> list[int]:
    counts = running_counts(histogram) or [0]
    return [counts[min(bisect_left(EDGES, limit), len(counts) - 1)] for limit in limits_ms]
