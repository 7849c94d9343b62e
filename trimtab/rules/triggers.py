"""The queries that rules are for, and which of them lie near a search."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import faiss
import numpy as np

from trimtab.arrays import Floats
from trimtab.rules.rule import Rule
from trimtab.rules.wording import SAME_WORDS, Wording

EXACT = 2.0  # the similarity given to the very same query, above any cosine
_SLACK = 0.01  # many times what 8-bit rounding moves a cosine by


class Near(NamedTuple):
    similarity: float
    rule: Rule
    trigger: Wording


class Triggers:
    """Never changed once made. It scans 8-bit codes, a quarter of the memory to read, and scores the few near ones."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = dict.fromkeys(rules)
        self._rows = [
            (rule, trigger, vector)
            for rule in self.rules
            for trigger, vector in zip(rule.triggers, rule.vectors["triggers"], strict=True)
        ]
        self._by_text: dict[str, list[int]] = {}
        for i, (_, trigger, _) in enumerate(self._rows):
            self._by_text.setdefault(trigger.canonical, []).append(i)
            _ = trigger.terms  # split now, and not in a search
        if self._rows:
            vectors = np.stack([vector for *_, vector in self._rows])
            self._codes = faiss.IndexScalarQuantizer(
                vectors.shape[1], faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT
            )
            self._codes.train(vectors)
            self._codes.add(vectors)
            background = min(rule.record.background for rule in self.rules)
            self._least = background + SAME_WORDS * (1 - background) - _SLACK

    def near(self, x: Floats, canonical: str = "") -> Iterator[Near]:
        """Those that are the very same query, or similar enough to be a rewording of it."""
        if not self._rows:
            return
        same = self._by_text.get(canonical, [])
        yield from (Near(EXACT, *self._rows[i][:2]) for i in same)
        for i in self._roughly_near(x):
            rule, trigger, vector = self._rows[i]
            if i not in same and (similarity := rule.similarity(float(vector @ x))) >= SAME_WORDS:
                yield Near(similarity, rule, trigger)

    def _roughly_near(self, x: Floats) -> list[int]:
        faiss.omp_set_num_threads(1)
        depth = 256
        while True:  # FAISS's own range search has no SIMD path for these codes
            scores, rows = self._codes.search(x[None], depth)
            if scores[0, -1] < self._least:
                return rows[scores >= self._least].tolist()
            depth *= 8
