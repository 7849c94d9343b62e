"""Several texts as one run of tokens, so that the weights are read once for all of them.

Attention pads each text to a width that follows from its own length alone, and only texts of one width are packed
together. So a text meets the same arithmetic whatever its company, and its vector is the same to the last bit.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Floats

PACK = 256  # tokens, past which a pack's activations outgrow a core's cache
BLOCK = 64  # in a long text, local attention takes this many tokens at a time, with only their neighbours
_PARTS = {"queries": np.int64, "keys": np.int64, "values": np.int64, "mask": np.float32, "tokens": np.int64}
INPUTS = {"ids": np.int64, "positions": np.int64} | {
    f"{reach}_{part}": dtype for reach in ("all", "near") for part, dtype in _PARTS.items()
}

Feed = dict[str, NDArray[Any]]


def packs(texts: Sequence[list[int]], room: int) -> list[list[int]]:
    """The texts' positions in groups of one width, each of one text or `room` tokens at most. The first has text 0."""
    groups: list[list[int]] = []
    filling: dict[int, tuple[list[int], int]] = {}
    for i, text in enumerate(texts):
        group, used = filling.get(width := _width(len(text)), ([], room))
        if used + len(text) > room:
            group, used = [], 0
            groups.append(group)
        group.append(i)
        filling[width] = group, used + len(text)
    return groups


def feed(texts: Sequence[list[int]], reach: int | None) -> Feed:
    """A graph's inputs. `reach` is the build's: without it the graph is an export, which takes one text."""
    if reach is None:
        return {"ids": np.array(texts)}
    lengths = tuple(map(len, texts))
    layout = _remembered if len(lengths) == 1 and lengths[0] <= BLOCK else _layout
    return {"ids": np.concatenate(texts), **layout(lengths, reach)}


def pool(states: Floats, texts: Sequence[list[int]]) -> Floats:
    """The sum of each text's token states, which points where their mean does."""
    return np.add.reduceat(states, np.cumsum([0, *map(len, texts[:-1])]))


def _width(length: int) -> int:
    return -(-length // 16) * 16


def _layout(lengths: tuple[int, ...], reach: int) -> Feed:
    width = _width(lengths[0])
    positions = np.concatenate([np.arange(length) for length in lengths])
    span = BLOCK + 2 * reach
    parts = {
        "all": _blocks(lengths, width, width, None),
        "near": _blocks(lengths, *((BLOCK, span) if 2 * width > 3 * span else (width, width)), reach),
    }
    return {
        "positions": positions[:, None] * [1, 1, 0],  # position 0 leaves a value as it is
        **{f"{name}_{part}": array for name, blocks in parts.items() for part, array in blocks.items()},
    }


_remembered = lru_cache(maxsize=BLOCK)(_layout)


def _blocks(lengths: tuple[int, ...], size: int, span: int, reach: int | None) -> Feed:
    """Blocks of `size` queries and `span` keys: their rows, which pairs meet, and where each token comes out."""
    starts = np.cumsum([0, *lengths])
    blocks = [(start, n, first) for start, n in zip(starts, lengths, strict=False) for first in range(0, n, size)]
    start, length, first = np.array(blocks).T[..., None]
    queries, keys = first + np.arange(size), first - (span - size) // 2 + np.arange(span)
    asking, heard = (np.clip(places, 0, length - 1) for places in (queries, keys))  # padding repeats an end
    meet = np.broadcast_to((keys == heard)[:, None], (len(blocks), size, span))
    if reach is not None:
        meet = meet & (abs(asking[:, :, None] - keys[:, None]) <= reach)
    return {
        "queries": 3 * (start + asking),
        "keys": 3 * (start + heard) + 1,
        "values": 3 * (start + heard) + 2,
        "mask": np.where(meet, np.float32(0), np.float32(-1e9))[:, None],
        "tokens": np.flatnonzero(queries == asking),
    }
