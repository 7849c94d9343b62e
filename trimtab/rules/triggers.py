"""The queries that rules are for, and which of them lie near a search."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import faiss
import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.index.kind import one_thread
from trimtab.rules.rule import Rule
from trimtab.rules.wording import SAME_WORDS, Wording

EXACT = 2.0  # the similarity given to the very same query, above any cosine
_FEW = 128
_SLACK = 0.01  # many times what 8-bit rounding moves a cosine by


class Near(NamedTuple):
    similarity: float
    rule: Rule
    trigger: Wording


class Triggers:
    """Never changed once made. It scans 8-bit codes, a quarter of the memory to read, and scores the few near ones."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = dict.fromkeys(rules)
        self._rows = [(rule, trigger) for rule in self.rules for trigger in rule.triggers]
        self._by_text: dict[str, list[int]] = {}
        for i, (_, trigger) in enumerate(self._rows):
            self._by_text.setdefault(trigger.canonical, []).append(i)
            _ = trigger.terms  # split now, and not in a search
        if self._rows:
            self._vectors = np.concatenate([rule.vectors["triggers"] for rule in self.rules])
            self._backgrounds = np.array([rule.record.background for rule, _ in self._rows])
            self._least = SAME_WORDS + (1 - SAME_WORDS) * float(self._backgrounds.min()) - _SLACK
            levels, self._gain = _levels(self._vectors)
            self._codes = faiss.IndexScalarQuantizer(
                levels.shape[1], faiss.ScalarQuantizer.QT_8bit_direct_signed, faiss.METRIC_INNER_PRODUCT
            )
            self._codes.add(levels)

    def near(self, x: Floats, canonical: str = "") -> Iterator[Near]:
        """Those that are the very same query, or similar enough to be a rewording of it."""
        if not self._rows:
            return
        same, rows = self._by_text.get(canonical, []), self._roughly_near(x)
        yield from (Near(EXACT, *self._rows[i]) for i in same)
        backgrounds = self._backgrounds[rows]
        similarities = (np.einsum("nd,d->n", self._vectors[rows], x) - backgrounds) / (1 - backgrounds)
        for similarity, i in zip(similarities.tolist(), rows.tolist(), strict=True):
            if similarity >= SAME_WORDS and i not in same:
                yield Near(similarity, *self._rows[i])

    def _roughly_near(self, x: Floats) -> Ints:
        if len(self._rows) <= _FEW:
            return np.arange(len(self._rows))
        one_thread()
        (levels, gain), depth = _levels(x[None]), _FEW
        least = self._least * self._gain * gain
        while True:  # FAISS's own range search has no SIMD path for these codes
            scores, rows = self._codes.search(levels, depth)
            if scores[0, -1] < least:
                return rows[scores >= least]
            depth *= 8


def _levels(vectors: Floats) -> tuple[Floats, float]:
    """Whole numbers up to 127, and what the vectors were multiplied by."""
    gain = 127 / float(np.abs(vectors).max())
    return np.rint(vectors * gain), gain
