"""A sparse autoencoder's forward pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy

from trimtab.arrays import Floats, fields_to_bytes


@dataclass(frozen=True, eq=False)
class Sae:
    """`m` concepts over `d` dimensions. One form covers ReLU, JumpReLU, gated and TopK autoencoders."""

    detectors: Floats  # (m, d)
    offsets: Floats  # (m,)  a concept's signal is detector · x + offset
    thresholds: Floats  # (m,)  it is active where the signal is above this ...
    k: int  # ... and among the k strongest
    gains: Floats  # (m,)  its code is the signal times this, which lets the atoms have unit length
    atoms: Floats  # (m, d)
    bias: Floats  # (d,)

    def __len__(self) -> int:
        return len(self.atoms)

    def encode(self, x: Floats) -> Floats:
        """Sparse, non-negative codes (..., m) of vectors (..., d)."""
        signal = x @ self.detectors.T + self.offsets
        active = signal > np.maximum(self.thresholds, 0)
        if self.k < len(self):
            strongest = np.zeros_like(active)
            np.put_along_axis(strongest, np.argpartition(-signal, self.k, axis=-1)[..., : self.k], True, axis=-1)
            active &= strongest
        return np.where(active, signal * self.gains, np.float32(0))

    def decode(self, z: Floats) -> Floats:
        """The lossy reconstruction (..., d) of codes (..., m)."""
        return self.bias + z @ self.atoms

    def subset(self, kept: list[int]) -> Self:
        per_concept = ("detectors", "offsets", "thresholds", "gains", "atoms")
        return type(self)(k=self.k, bias=self.bias, **{name: getattr(self, name)[kept] for name in per_concept})

    def to_bytes(self) -> bytes:
        return fields_to_bytes(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.numpy.load(data)
        return cls(k=int(tensors.pop("k")), **tensors)

    @classmethod
    def empty(cls, dimensions: int) -> Self:
        """No concepts at all: everything is residual."""
        matrix, row = np.zeros((0, dimensions), np.float32), np.zeros(0, np.float32)
        return cls(matrix, row, row, 0, row, matrix, np.zeros(dimensions, np.float32))
