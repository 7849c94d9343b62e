"""The concept frame: an autoencoder's atoms together with the ordinary basis, which carries what they miss."""

from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering

STEP = 0.3  # how far `add: 1` moves a unit vector
CAP = 4.0  # the longest move, as a multiple of the vector's own length
_RIDGE = 0.1  # the weight of plain distance beside the probes' scores
_NEGLIGIBLE = 0.003  # a concept that would express less of a direction than this is left out


class Frame:
    """Concepts 0 to m - 1 are those of `sae`. After them come the ones `kept` from earlier autoencoders,
    which can still be steered but take no part in analysis."""

    def __init__(self, sae: Sae, kept: Sequence[tuple[Sae, list[int]]] = ()) -> None:
        self.sae, self._kept = sae, kept
        self.atoms = np.concatenate([sae.atoms, *(old.atoms[chosen] for old, chosen in kept)])

    def analyze(self, x: Floats) -> tuple[Floats, Floats]:
        """The codes (..., m) and residual (..., d) of vectors (..., d)."""
        z = self.sae.encode(x)
        return z, x - self.sae.decode(z)

    def synthesize(self, z: Floats, r: Floats) -> Floats:
        """The inverse of `analyze`, exact to rounding however poor the autoencoder."""
        return self.sae.decode(z) + r

    def activations(self, x: Floats) -> Floats:
        """The codes of every concept, kept ones included."""
        return np.concatenate([self.sae.encode(x), *(old.encode(x)[..., j] for old, j in self._kept)], axis=-1)

    def steer(self, x: Floats, steering: Steering) -> Floats:
        """`x + ((s - 1) * z)D + aA + u` for vectors (..., d), not normalised. No steering returns `x` itself."""
        if not steering:
            return x
        move = np.zeros(x.shape)
        if scaled := sorted(j for j, scale in steering.scale.items() if scale != 1):
            factors = np.array([min(steering.scale[j], 1e9) - 1 for j in scaled])
            move += (factors * self.activations(x)[..., scaled]) @ self.atoms[scaled]
        if added := sorted(steering.add):
            move += STEP * np.array([steering.add[j] for j in added]) @ self.atoms[added]
        if steering.shift is not None:
            move += steering.shift
        limit = CAP * np.linalg.norm(x, axis=-1, keepdims=True)
        length = np.linalg.norm(move, axis=-1, keepdims=True)
        return (x + move * np.minimum(1, limit / np.maximum(length, 1e-30))).astype(np.float32)

    def express(self, direction: Floats, n: int, among: Ints | None = None, probes: Floats | None = None) -> Steering:
        """A direction (d,) as at most `n` added concepts, with the remainder as the shift.

        Concepts are chosen greedily, from `among` if given, to leave the least remainder. With `probes` (p, d),
        what counts most is that the probes score the concepts as they score the direction.
        """
        among = np.arange(len(self.sae)) if among is None else among
        rows = np.vstack([direction, self.atoms[among]]).astype(np.float64)
        if probes is not None and len(probes) > 1:
            spread = (probes - probes.mean(axis=0)) / np.sqrt(len(probes))
            rows = np.hstack([rows @ spread.T / np.linalg.norm(spread).clip(1e-9), _RIDGE * rows])
        left, chosen = rows.copy(), []  # what the concepts chosen so far can't express of each row
        for _ in range(min(n, len(among))):
            gains = (left[1:] @ left[0]) ** 2 / (
                np.sum(left[1:] ** 2, axis=1) + 1e-4 * np.sum(rows[1:] ** 2, axis=1) + 1e-30
            )
            if gains.max() <= _NEGLIGIBLE * rows[0] @ rows[0]:
                break
            chosen.append(int(gains.argmax()))
            taken = left[1 + chosen[-1]] / np.linalg.norm(left[1 + chosen[-1]])
            left -= np.outer(left @ taken, taken)
        weights = np.linalg.lstsq(rows[1:][chosen].T, rows[0])[0] if chosen else np.zeros(0)
        add = np.round(weights / STEP, 3)
        remainder = direction - STEP * add @ self.atoms[among[chosen]]
        return Steering(
            add=dict(zip(among[chosen].tolist(), add.tolist(), strict=True)),
            shift=remainder.astype(np.float32),
        )
