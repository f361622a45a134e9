"""A column's distinct texts, kept small even if nearly every cell differs.

As Python strings in a dictionary, a million short numbers would take about 140 MB.
"""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import overload

import numpy as np
from numpy.typing import NDArray

from dpsurvey.datafiles.text import tidy

MOST_UNPACKED = 30_000
_BLOCK_TEXTS = 2048

Codes = NDArray[np.int8 | np.intc]


def _packed(texts: Iterable[str]) -> bytes:
    return zlib.compress("\n".join(texts).encode(errors="surrogatepass"), 1)


def _unpacked(block: bytes) -> list[str]:
    return zlib.decompress(block).decode(errors="surrogatepass").split("\n")


class PackedTexts(Sequence[str]):
    """Texts of one line each, compressed in blocks. They are quickest to read in their order."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._blocks: list[bytes] = []
        self._length, rest = 0, iter(texts)
        while block := list(islice(rest, _BLOCK_TEXTS)):
            self._blocks.append(_packed(block))
            self._length += len(block)
        self._open: tuple[int, list[str]] = -1, []

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(_unpacked, self._blocks))

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        if isinstance(place, slice):
            return [self[own] for own in range(self._length)[place]]
        block, within = divmod(range(self._length)[place], _BLOCK_TEXTS)
        if self._open[0] != block:
            self._open = block, _unpacked(self._blocks[block])
        return self._open[1][within]


def held(texts: Iterable[str], count: int) -> Sequence[str]:
    """Keep so many tidy texts in a list, or pack them if they are many."""
    return list(texts) if count <= MOST_UNPACKED else PackedTexts(texts)


class TextCoder:
    """Numbers a column's texts in the order in which they first occur, a chunk at a time.

    The first texts are looked up in a dictionary. Later ones are packed as they come, and their
    repeats are found at the end, by 96 bits of hash.
    """

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self._later: list[bytes] = []
        self._codes, self._hashes, self._checks = array("i"), array("q"), array("I")

    def add(self, cells: Iterable[str]) -> None:
        first = self._first
        if len(first) < MOST_UNPACKED:
            self._codes.extend([first.setdefault(cell, len(first)) for cell in cells])
            return
        new: dict[str, int] = {}
        start = len(first) + len(self._hashes)
        self._codes.extend(
            [first[c] if c in first else new.setdefault(c, start + len(new)) for c in cells]
        )
        if new:
            self._later.append(_packed(map(tidy, new)))
            self._hashes.extend(map(hash, new))
            self._checks.extend([zlib.crc32(c.encode(errors="surrogatepass")) for c in new])

    def _first_places(self) -> NDArray[np.intc]:
        """Return, for each of the later texts, the place of the first that is equal to it."""
        hashes, checks = np.asarray(self._hashes), np.asarray(self._checks)
        order = np.argsort(hashes, kind="stable").astype(np.intc)
        is_new = np.zeros(len(order), bool)
        is_new[0] = True
        for own in (hashes, checks):
            in_order = own[order]
            is_new[1:] |= in_order[1:] != in_order[:-1]
        places = np.empty_like(order)
        places[order] = order[is_new][np.cumsum(is_new, dtype=np.intc) - 1]
        return places

    def finish(self) -> tuple[Sequence[str], Codes]:
        """Return the distinct texts, tidied, and the number of each cell's text."""
        texts, codes = list(map(tidy, self._first)), np.asarray(self._codes)
        if not self._later:
            return texts, codes.astype(np.int8) if len(texts) < 128 else codes
        places, count = self._first_places(), len(texts)
        is_kept = places == np.arange(len(places), dtype=np.intc)
        numbers = np.cumsum(is_kept, dtype=np.intc)[places] + (count - 1)
        later = compress(chain.from_iterable(map(_unpacked, self._later)), is_kept)
        renumbered = np.concatenate([np.arange(count, dtype=np.intc), numbers])
        return PackedTexts(chain(texts, later)), renumbered[codes]
