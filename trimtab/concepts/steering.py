"""A steering is a value: it can be combined and compared, and is never state set on a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from trimtab.arrays import Floats


@dataclass(frozen=True, eq=False)
class Steering:
    """The `s`, `a` and `u` of `x + ((s - 1) * z)D + aA + u`. Concepts are positions in a frame."""

    scale: Mapping[int, float] = field(default_factory=dict)
    add: Mapping[int, float] = field(default_factory=dict)
    shift: Floats | None = None

    @staticmethod
    def total(parts: Iterable["Steering"]) -> "Steering":
        """Scales multiply and the rest adds, so the order doesn't matter."""
        scale: dict[int, float] = {}
        add: dict[int, float] = {}
        shift = None
        for part in parts:
            for j, factor in part.scale.items():
                scale[j] = scale.get(j, 1) * factor
            for j, amount in part.add.items():
                add[j] = add.get(j, 0) + amount
            if part.shift is not None:
                shift = part.shift if shift is None else shift + part.shift
        return Steering(scale, add, shift)

    def __add__(self, other: "Steering") -> "Steering":
        return Steering.total([self, other])

    def __mul__(self, times: float) -> "Steering":
        """What adding it that many times would come to."""
        if times == 1:
            return self
        scale = {j: factor**times for j, factor in self.scale.items()}
        add = {j: amount * times for j, amount in self.add.items()}
        return Steering(scale, add, None if self.shift is None else self.shift * times)

    def __bool__(self) -> bool:
        """Whether it could move any vector."""
        return (
            any(scale != 1 for scale in self.scale.values())
            or any(self.add.values())
            or (self.shift is not None and bool(self.shift.any()))
        )
