"""Find the bearing of a topic, with no training. Imports torch: for a worker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

import numpy as np

from trimtab.arrays import Floats, unit
from trimtab.concepts.frame import Frame
from trimtab.concepts.sae import Sae
from trimtab.errors import Conflict
from trimtab.generation.bearing import Bearing, Link
from trimtab.generation.calibration import REQUESTS, TOPICS, Calibration, write_about
from trimtab.generation.exchange import Topic
from trimtab.generation.model import LanguageModel
from trimtab.generation.probe import Probe
from trimtab.generation.steerer import frame_of
from trimtab.generation.words import Word, forms, passage_words, phrase_words

PASSAGE_TOKENS = 64
WORD_TOKENS = 5
REMEMBERED = 512  # bearings, of some 30 KB each. They are of users' words, so they stay off the disk


class Compass:
    def __init__(self, model: LanguageModel, calibration: Calibration) -> None:
        self._model, self.calibration, self._probe = model, calibration, Probe(model, calibration.answers)
        self._ordinary = [model.spell(topic)[0] for topic in TOPICS]
        self.bearing = lru_cache(REMEMBERED)(self._find)
        self.texts_on = lru_cache(REMEMBERED)(lambda phrase: write_about(model, [phrase] * len(REQUESTS)))

    def difference(self, texts: Sequence[str], others: Sequence[str], layer: int) -> tuple[Floats, Floats]:
        """The mean state (d,) of some texts less that of others, or of texts about anything; and the latter."""
        centre = self._mean(others, layer) if others else self.calibration.centres[layer]
        return self._mean(texts, layer) - centre, centre

    def _find(self, topic: Topic) -> Bearing:
        layer, spreads = self.calibration.theme_layer, self.calibration.spreads
        if topic.phrase:
            texts = self.texts_on(topic.phrase)
            words = phrase_words(topic.phrase, texts, self._rarity)
        else:
            texts, words = list(topic.passages), passage_words(topic.passages, topic.others, self._rarity)
        if feature := topic.feature:
            layer, frame, atom = feature.layer, _feature_frame(feature.file), feature.atom
            if layer >= len(spreads) or len(frame.sae.bias) != self._model.width:
                raise Conflict(f"{self._model.name} has changed since its concepts were learned. Learn them again.")
        else:
            theme, centre = self.difference(texts, topic.others, layer)
            frame, atom = frame_of(unit(theme)[None], centre), 0
        size = self._probe.theme_size(layer, frame.atoms[atom], spreads[layer])
        return Bearing(layer, frame, atom, size, self.calibration.word_layer, *self._levers(words, texts))

    def _levers(self, words: Sequence[Word], texts: Sequence[str]) -> tuple[list[str], list[Link], Floats, float]:
        model, layer, links, groups = self._model, self.calibration.word_layer, [], []
        for word, after in zip_longest(words, words[1:]):
            tokens = model.spell(word.text)[:WORD_TOKENS]
            for i, token in enumerate(tokens):
                follows = bool(i) or word.joined
                links.append(Link(token, model.text([token]), 0 if follows else word.weight, follows))
                groups.append([token])
            if len(tokens) == 1 and not word.joined and not (after and after.joined):
                # A lever for all of a word's forms leaves the grammar to the model.
                groups[-1] = [form[0] for form in map(model.spell, forms(word.text, texts)) if len(form) == 1]
        if not links:
            return [], [], np.zeros((0, model.width), np.float32), 0
        levers = unit(self._probe.levers(layer, groups, self._ordinary))
        weights = np.array([link.weight for link in links], np.float32)
        length, lead = max(float(np.linalg.norm(weights @ levers)), 1e-9), int(weights.argmax())
        size = self._probe.push_size(layer, levers[lead], self.calibration.spreads[layer], links[lead].token)
        return [word.text for word in words], [replace(k, weight=k.weight / length) for k in links], levers, size

    def _rarity(self, word: str) -> float:
        """From 0 for a word that any text has, to 1."""
        tokens = self._model.spell(word)
        if len(tokens) != 1:
            return 1
        return float(np.clip((-np.log(self.calibration.prior[tokens[0]] + 1e-30) - 6) / 5, 0, 1))

    def _mean(self, texts: Sequence[str], layer: int) -> Floats:
        rows = [self._model.tokens(text[: 16 * PASSAGE_TOKENS])[:PASSAGE_TOKENS] or self._ordinary for text in texts]
        return np.concatenate(self._model.states(rows, [layer]), axis=1)[0].mean(axis=0)


@lru_cache(1)
def _feature_frame(file: Path) -> Frame:
    return Frame(Sae.from_bytes(file.read_bytes()))
