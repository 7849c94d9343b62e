"""Which passage and document each row of an index holds, in arrays: Python objects would outweigh the codes."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Ints
from trimtab.index.growing import Growing

Arrays = Mapping[str, NDArray[Any]]
Mask = NDArray[np.bool_]

_KEPT_ROWS = 32_768  # a longer list for each cached filter would take too much memory
_UNSORTED = 32_768  # how many new documents a look-up scans before they are sorted in


def pack(mask: Mask) -> NDArray[np.uint8]:
    return np.packbits(mask, bitorder="little")


def unpack(bits: NDArray[np.uint8], size: int) -> Mask:
    return np.unpackbits(bits, count=size, bitorder="little").view(bool)


def is_set(bits: NDArray[np.uint8], places: Ints) -> Mask:
    return bits.take(places >> 3, mode="clip") >> (places & 7) & 1 == 1


@dataclass
class Subset:
    """Some of the first `size` rows of one table."""

    table: object
    size: int
    count: int
    bits: NDArray[np.uint8]
    _rows: Ints | None = None

    @property
    def rows(self) -> Ints:
        rows = np.flatnonzero(unpack(self.bits, self.size)) if self._rows is None else self._rows
        self._rows = rows if len(rows) <= _KEPT_ROWS else None
        return rows


@dataclass
class Bitmap:
    """One bit for each passage id below `size`. Later ids count as unset."""

    size: int
    bits: NDArray[np.uint8]
    subset: Subset | None = None  # the same in rows, kept from the last search

    def holds(self, ids: Ints) -> Mask:
        return (ids < self.size) & is_set(self.bits, ids)


class Table:
    """Rows are in order of passage id, so a document's are adjacent. A removed row keeps its place."""

    def __init__(self, saved: Arrays | None = None) -> None:
        def column(name: str, kind: type, size: int = 0) -> Growing:
            return Growing(saved[name] if saved else np.zeros(size, kind))

        self.ids, self.alive = column("ids", np.int64), column("alive", bool)
        self.owners = column("owners", np.int32)  # each row's document, by number
        self._names = bytearray(saved["names"].data if saved else b"")
        self._ends, self._hashes = column("ends", np.int64, 1), column("hashes", np.uint32)
        self._sorted = np.zeros(0, np.uint64)  # a document's hash, and below it its number
        self._identity = object()
        self.living = int(np.count_nonzero(self.alive.rows))

    def __len__(self) -> int:
        return len(self.ids.rows)

    @property
    def rows_each(self) -> float:
        """The mean number of rows to a document."""
        return len(self) / max(len(self._hashes.rows), 1)

    def add(self, ids: Ints, documents: Sequence[str]) -> None:
        last = self.names(np.array([len(self) - 1])) if self.alive.rows[-1:].any() else [None]
        first = np.array([a != b for a, b in zip(documents, [*last, *documents], strict=False)], bool)
        names = [documents[i].encode() for i in np.flatnonzero(first).tolist()]
        self.owners.extend(len(self._hashes.rows) - 1 + np.cumsum(first))
        self._ends.extend(len(self._names) + np.cumsum([len(name) for name in names], dtype=np.int64))
        self._hashes.extend(np.array([zlib.crc32(name) for name in names], np.uint32))
        self._names += b"".join(names)
        self.ids.extend(ids)
        self.alive.extend(np.ones(len(ids), bool))
        self.living += len(ids)

    def remove(self, ids: Ints) -> Ints:
        """Returns the rows of those passages that were here."""
        rows = np.unique(self.ids.rows.searchsorted(ids, "right") - 1)
        rows = rows[rows >= 0]
        rows = rows[self.alive.rows[rows] & np.isin(self.ids.rows[rows], ids)]
        self.alive.rows[rows] = False
        self.living -= len(rows)
        return rows

    def names(self, rows: Ints) -> list[str]:
        owners, ends, names = self.owners.rows[rows], self._ends.rows, self._names
        return [names[a:b].decode() for a, b in zip(ends[owners].tolist(), ends[owners + 1].tolist(), strict=True)]

    def rows_of(self, document: str, allowed: Bitmap | None = None) -> Ints:
        name, ends = document.encode(errors="surrogatepass"), self._ends.rows
        for owner in self._hashed_to(zlib.crc32(name)):
            if self._names[ends[owner] : ends[owner + 1]] == name:
                rows = np.arange(*self.owners.rows.searchsorted(np.array([owner, owner + 1], np.int32)))
                rows = rows[self.alive.rows[rows]]
                return rows if allowed is None else rows[allowed.holds(self.ids.rows[rows])]
        return np.zeros(0, np.int64)

    def subset(self, allowed: Bitmap) -> Subset:
        """The rows of the allowed passages. Some may have been removed since."""
        subset = allowed.subset
        if subset is None or subset.table is not self._identity or subset.size != len(self):
            known = self.ids.rows[: self.ids.rows.searchsorted(allowed.size)]
            mask = np.zeros(len(self), bool)
            mask[: len(known)] = unpack(allowed.bits, allowed.size)[known] & self.alive.rows[: len(known)]
            subset = allowed.subset = Subset(self._identity, len(self), int(np.count_nonzero(mask)), pack(mask))
        return subset

    def arrays(self) -> Arrays:
        """All of it as of now, with nothing of removed documents' ids."""
        kept = np.zeros(len(self._hashes.rows), bool)
        kept[self.owners.rows[self.alive.rows]] = True
        lengths = np.diff(self._ends.rows)
        return {
            "ids": self.ids.rows,
            "alive": self.alive.rows.copy(),
            "owners": self.owners.rows,
            "names": np.frombuffer(bytes(self._names), np.uint8)[np.repeat(kept, lengths)],
            "ends": np.append(0, np.cumsum(lengths * kept)),
            "hashes": self._hashes.rows * kept,
        }

    def _hashed_to(self, hash: int) -> list[int]:
        """The documents with this hash, the newest first."""
        hashes, keys = self._hashes.rows, self._sorted
        if len(hashes) - len(keys) > _UNSORTED:
            keys = self._sorted = np.sort(hashes.astype(np.uint64) << 32 | np.arange(len(hashes), dtype=np.uint64))
        start, end = keys.searchsorted(np.array([hash << 32, hash << 32 | 0xFFFFFFFF], np.uint64))
        newer = np.flatnonzero(hashes[len(keys) :] == hash) + len(keys)
        return [*(keys[start:end] & 0xFFFFFFFF).tolist(), *newer.tolist()][::-1]
