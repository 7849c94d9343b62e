"""An array that is only ever appended to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Growing:
    """`rows` is a view that later appends leave as it is. Spare room costs no memory until it is written."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self.rows = self._room = rows

    def reserve(self, size: int) -> None:
        if size > len(self._room):
            self._room = np.empty((2 * size, *self.rows.shape[1:]), self.rows.dtype)
            self._room[: len(self.rows)] = self.rows
            self.rows = self._room[: len(self.rows)]

    def extend(self, more: NDArray[Any]) -> None:
        start, end = len(self.rows), len(self.rows) + len(more)
        self.reserve(end)
        self._room[start:end] = more
        self.rows = self._room[:end]
