"""A steering is a value: it can be combined and compared, and is never state set on a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from trimtab.arrays import Floats


@dataclass(frozen=True, eq=False)
class Steering:
    """The `s`, `a` and `u` of `x + ((s - 1) * z)D + aA + u`. Concepts are positions in a frame."""

    scale: Mapping[int, float] = field(default_factory=dict)
    add: Mapping[int, float] = field(default_factory=dict)
    shift: Floats | None = None

    def __add__(self, other: "Steering") -> "Steering":
        """Scales multiply and the rest adds, so the order doesn't matter."""
        shifts = [shift for shift in (self.shift, other.shift) if shift is not None]
        return Steering(
            {j: self.scale.get(j, 1) * other.scale.get(j, 1) for j in {*self.scale, *other.scale}},
            {j: self.add.get(j, 0) + other.add.get(j, 0) for j in {*self.add, *other.add}},
            sum(shifts[1:], shifts[0]) if shifts else None,
        )

    def __bool__(self) -> bool:
        """Whether it could move any vector."""
        return (
            any(scale != 1 for scale in self.scale.values())
            or any(self.add.values())
            or (self.shift is not None and bool(self.shift.any()))
        )
