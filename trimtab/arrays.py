"""The array types and vector operations that every layer shares."""

from dataclasses import fields
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


def unit(x: ArrayLike) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    wide = np.asarray(x, dtype=np.float64)
    length = np.linalg.norm(wide, axis=-1, keepdims=True)
    return (wide / np.where(length > 0, length, 1)).astype(np.float32)


def largest(values: ArrayLike, n: int) -> Ints:
    """The positions of the `n` largest values, largest first; equal values keep their order."""
    return np.argsort(-np.asarray(values), kind="stable")[:n]


def fields_to_bytes(record: Any) -> bytes:
    """A dataclass of arrays and numbers, as safetensors."""
    return safetensors.numpy.save({f.name: np.array(getattr(record, f.name), order="C") for f in fields(record)})
