"""Finding one photo again after it was resized or recompressed.

A hash holds the picture's 16 × 16 lowest frequencies, a byte each. The usual perceptual hash keeps
one bit of 64 of them, which cannot tell apart two statues before the same backdrop.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ray_buddha.images.pixels import Pixels

# Copies as small as 150 pixels stay above 0.996.
LEAST_SIMILARITY = 0.993
MOST_COLOUR_SHIFT = 12

_BANDS = 16
_WAVES = _BANDS * _BANDS
HASH_BYTES = _WAVES + 3

_ROUNDS = 12
_NEIGHBOURS = 6
# At the least similarity, 2 or 3 of a key's 64 bits differ on average.
_MOST_KEY_BITS = 12
_CHUNK = 16384

Table = NDArray[np.int8]
Rows = NDArray[np.intp]


def perceptual_hash(pixels: Pixels) -> bytes:
    """The picture's pattern of light and dark, then its mean colour."""
    grey = cv2.resize(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (64, 64), None, 0, 0, cv2.INTER_AREA
    )
    waves = cv2.dct(grey.astype(np.float32))[:_BANDS, :_BANDS]
    # Amplitudes fall with frequency. Evening them out lets the detail count, not just the outline.
    waves = waves * np.hypot(*np.mgrid[:_BANDS, :_BANDS])
    pattern = waves.ravel() * 127 / max(np.abs(waves).max(), 1)
    colour = np.array(cv2.mean(pixels)[:3]) - 128
    return np.concatenate([pattern, colour]).round().astype(np.int8).tobytes()


def find_duplicates(hashes: Sequence[bytes]) -> list[tuple[int, int]]:
    """Pair the first photo of each set of near-identical ones with each of the others.

    Each round sorts the photos by a new key, under which copies land close together, and compares
    only neighbours. So the work is n log n, however many photos look alike.
    """
    table = _to_table(hashes)
    first = np.arange(len(table))
    for seed in range(_ROUNDS):
        for left, right in _neighbours(_keys(table, seed)):
            apart = first[left] != first[right]
            left, right = left[apart], right[apart]
            same = _are_copies(table, left, right)
            first = _join(first, left[same], right[same])
    return sorted((int(first[row]), int(row)) for row in np.flatnonzero(first != range(len(first))))


class HashIndex:
    """Answers whether a new photo is one of a known set."""

    def __init__(self, hashes: Sequence[bytes]) -> None:
        self._table = _to_table(hashes)
        self._keys = _keys(self._table, seed=0)

    def find(self, phash: bytes) -> int | None:
        """The position of the most similar copy, if there is one."""
        wanted = _to_table([phash])
        differing = np.bitwise_count(self._keys ^ _keys(wanted, seed=0))
        near = np.flatnonzero(differing <= _MOST_KEY_BITS)
        similarity = _similarity(self._table[near], wanted)
        if not (similarity >= LEAST_SIMILARITY).any():
            return None
        return int(near[similarity.argmax()])


def _to_table(hashes: Sequence[bytes]) -> Table:
    return np.frombuffer(b"".join(hashes), np.int8).reshape(len(hashes), HASH_BYTES)


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, count, _CHUNK))


def _keys(table: Table, seed: int) -> NDArray[np.uint64]:
    """SimHash: a bit for each of 64 random planes, for the side that the pattern lies on."""
    planes = np.random.default_rng(seed).standard_normal((_WAVES, 64), np.float32)
    keys = np.empty(len(table), np.uint64)
    for chunk in _chunks(len(table)):
        sides = table[chunk, :_WAVES].astype(np.float32) @ planes > 0
        keys[chunk] = np.packbits(sides, axis=1).view(">u8")[:, 0]
    return keys


def _neighbours(keys: NDArray[np.uint64]) -> Iterator[tuple[Rows, Rows]]:
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    for gap in range(1, _NEIGHBOURS + 1):
        close = np.flatnonzero(np.bitwise_count(keys[:-gap] ^ keys[gap:]) <= _MOST_KEY_BITS)
        yield order[close], order[close + gap]


def _are_copies(table: Table, left: Rows, right: Rows) -> NDArray[np.bool_]:
    same = np.empty(len(left), bool)
    for chunk in _chunks(len(left)):
        same[chunk] = _similarity(table[left[chunk]], table[right[chunk]]) >= LEAST_SIMILARITY
    return same


def _similarity(first: Table, second: Table) -> NDArray[np.float32]:
    """The cosine between patterns, row by row, or 0 where the colours differ."""
    a, b = first[:, :_WAVES].astype(np.float32), second[:, :_WAVES].astype(np.float32)
    # The added 1 makes two blank pictures alike, and is lost in any other.
    cosine = (np.vecdot(a, b) + 1) / np.sqrt((np.vecdot(a, a) + 1) * (np.vecdot(b, b) + 1))
    shift = np.abs(first[:, _WAVES:].astype(np.int16) - second[:, _WAVES:]).max(axis=1)
    return np.where(shift <= MOST_COLOUR_SHIFT, cosine, 0)


def _join(first: Rows, left: Rows, right: Rows) -> Rows:
    """Merge the sets of each pair. `first` gives for each photo the first photo of its set."""
    first = first.copy()
    while (first[left] != first[right]).any():
        ends = first[left], first[right]
        np.minimum.at(first, np.maximum(*ends), np.minimum(*ends))
        while (first[first] != first).any():
            first = first[first]
    return first
