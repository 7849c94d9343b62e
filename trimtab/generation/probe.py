"""Measure what a move of the residual stream does to a few ordinary answers. Imports torch: for a worker."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch

from trimtab.arrays import Floats, Ints
from trimtab.generation.model import LanguageModel, Tensor

DISTURBANCE = 0.14  # in nats a token: how far a theme takes an answer's predictions at `add: 1`
URGE = -8.0  # a word's mean log probability throughout an answer, under one push

_REQUESTS = ("What makes a good leader?", "Tell me about your day.")
_TOKENS = 24


class Probe:
    """Sizes are set by their effect, in nats, which means the same for every model and every direction."""

    def __init__(self, model: LanguageModel, answers: Ints) -> None:
        self._model, self.answers = model, answers
        prompts = [model.asking(request) for request in _REQUESTS]
        self._ids, real = model.padded([p + answer for p, answer in zip(prompts, answers.tolist(), strict=True)])
        starts = self._ids.new_tensor([len(prompt) - 1 for prompt in prompts])
        self._steered = real & (torch.arange(real.shape[1], device=model.device) >= starts[:, None])
        self._plain = self._predictions(0, np.zeros(model.width, np.float32))

    @classmethod
    def made_for(cls, model: LanguageModel) -> Self:
        read = model.reader([model.asking(request) for request in _REQUESTS])
        steps: list[list[int]] = [[]]
        for _ in range(_TOKENS):
            steps.append(read(steps[-1], {}).argmax(-1).tolist())
        return cls(model, np.array(steps[1:]).T)

    def disturbance(self, layer: int, move: Floats) -> float:
        """The mean divergence of the predictions from the plain ones, with a move (d,) added."""
        return float((self._plain.exp() * (self._plain - self._predictions(layer, move))).sum(-1).mean())

    def urge(self, layer: int, move: Floats, token: int) -> float:
        """The mean log probability of a token."""
        return float(self._predictions(layer, move)[:, token].mean())

    def theme_size(self, layer: int, theme: Floats, spread: float) -> float:
        """How far along a unit direction the disturbance, which grows about as the square, is as wanted."""
        size = 0.25 * float(spread)
        for _ in range(2):
            size *= np.clip(DISTURBANCE / max(self.disturbance(layer, size * theme), 1e-9), 0.2, 5) ** 0.5
        return float(size)

    def push_size(self, layer: int, lever: Floats, spread: float, token: int) -> float:
        """How far along a unit direction a token's urge, which grows about in step, is as wanted."""
        size, plain = 0.3 * float(spread), float(self._plain[:, token].mean())
        gained = self.urge(layer, size * lever, token) - plain
        return float(size * np.clip((URGE - plain) / max(gained, 1e-9), 0.3, 3))

    def levers(self, layer: int, groups: Sequence[list[int]], against: Sequence[int]) -> Floats:
        """For each group of tokens, the direction (d,) that raises their scores the fastest over those of `against`."""
        move = torch.zeros(self._model.width, requires_grad=True)
        with torch.enable_grad():
            scores = self._logits(layer, move).mean(0)
            leads = [scores[tokens].mean() - scores[list(against)].mean() for tokens in groups]
            return np.stack([torch.autograd.grad(lead, move, retain_graph=True)[0].numpy() for lead in leads])

    def _predictions(self, layer: int, move: Floats) -> Tensor:
        with torch.no_grad():
            return self._logits(layer, torch.from_numpy(move)).log_softmax(-1)

    def _logits(self, layer: int, move: Tensor) -> Tensor:
        """Scores (positions, vocabulary) throughout the answers."""

        def tap(states: Tensor) -> Tensor:
            return states + (self._steered[..., None] * move.to(states.device)).to(states.dtype)

        return self._model.logits(self._ids, {layer: tap})[self._steered]
