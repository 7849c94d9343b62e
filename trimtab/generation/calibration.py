"""What is measured once for a model, before anything can steer it. Imports torch: for a worker."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, Self

import numpy as np
import safetensors.numpy
import torch

from trimtab.arrays import Floats, Ints, fields_to_bytes, unit
from trimtab.generation.exchange import Sampling
from trimtab.generation.model import LanguageModel
from trimtab.generation.probe import Probe
from trimtab.generation.writing import Draft, write_all

RECIPE = "v1"  # raise it when a change makes cached calibrations stale
THEME_DEPTHS = (0.5, 0.62, 0.73)  # the layers that are tried, as shares of the model's depth
WORD_DEPTH = 0.83

TOPICS = (
    *("gardens", "money", "music", "hospitals", "cars", "history", "software", "friendship"),
    *("rivers", "football", "cooking", "physics", "schools", "politics", "birds", "fear"),
)
REQUESTS = (
    "Tell me about {}.",
    "Write a short story about {}.",
    "What do you like about {}?",
    "Describe {}.",
    "Talk to me about {}.",
    "Write a sentence about {}.",
)
_TRIED = 3  # of the topics, on each layer


@dataclass(frozen=True, eq=False)
class Calibration:
    theme_layer: int
    word_layer: int
    centres: Floats  # (layers, d)  the mean state in texts about anything
    spreads: Floats  # (layers,)  how far from it states lie
    prior: Floats  # (vocabulary,)  how likely each token is in such texts
    answers: Ints  # (requests, tokens)  the probe's

    def to_bytes(self) -> bytes:
        return fields_to_bytes(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors: dict[str, Any] = safetensors.numpy.load(data)
        return cls(int(tensors.pop("theme_layer")), int(tensors.pop("word_layer")), **tensors)


def calibrated(model: LanguageModel, cache: Path) -> Calibration:
    file = cache / "chat" / RECIPE / f"{model.fingerprint}.safetensors"
    with suppress(OSError, safetensors.SafetensorError):
        return Calibration.from_bytes(file.read_bytes())
    calibration = calibrate(model)
    file.parent.mkdir(parents=True, exist_ok=True)
    (draft := file.with_suffix(f".{token_hex(4)}")).write_bytes(calibration.to_bytes())
    draft.replace(file)
    return calibration


def write_about(model: LanguageModel, subjects: Sequence[str]) -> list[str]:
    """A short text on each subject, from each of the requests in turn. The same subjects give the same texts."""
    drafts = [
        Draft(model.asking(REQUESTS[i % len(REQUESTS)].format(subject)), 32, Sampling(0.7, seed=i))
        for i, subject in enumerate(subjects)
    ]
    return [text.strip() or subject for text, subject in zip(write_all(model, drafts), subjects, strict=True)]


def calibrate(model: LanguageModel) -> Calibration:
    """The theme's layer is the one where, for the same disturbance, a topic's theme best brings on its name."""
    depth = len(model.blocks)
    texts = [model.tokens(text) for text in write_about(model, [topic for topic in TOPICS for _ in "ab"])]
    states = model.states(texts, range(depth))
    every = np.concatenate(states, axis=1)
    centres = every.mean(axis=1)
    spreads = np.median(np.linalg.norm(every - centres[:, None], axis=-1), axis=1)
    probe = Probe.made_for(model)

    def gain(layer: int, topic: int) -> float:
        theme = unit(np.concatenate(states[2 * topic : 2 * topic + 2], axis=1)[layer].mean(axis=0) - centres[layer])
        move = theme * probe.theme_size(layer, theme, spreads[layer])
        return probe.urge(layer, move, model.spell(TOPICS[topic])[0])

    layers = sorted({max(round(share * depth) - 1, 0) for share in THEME_DEPTHS})
    theme_layer = max(layers, key=lambda layer: sum(map(partial(gain, layer), range(_TRIED))))
    word_layer = max(round(WORD_DEPTH * depth) - 1, 0)
    return Calibration(theme_layer, word_layer, centres, spreads, _prior(model, texts), probe.answers)


def _prior(model: LanguageModel, texts: Sequence[list[int]]) -> Floats:
    """The median over texts, so that no one topic's words seem common."""
    means = [model.logits(model.padded([text])[0], {})[0].softmax(-1).mean(0) for text in texts[::2]]
    return torch.stack(means).median(dim=0).values.cpu().numpy()
