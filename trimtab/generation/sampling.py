"""Choose the next token. Imports torch: for a worker."""

from collections.abc import Sequence

import torch
from transformers import (
    NoRepeatNGramLogitsProcessor,
    RepetitionPenaltyLogitsProcessor,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from trimtab.generation.exchange import Sampling
from trimtab.generation.model import LanguageModel, Tensor


class Sampler:
    """For one answer. It has its own random numbers, so that other answers can't change its draws."""

    def __init__(self, model: LanguageModel, sampling: Sampling, prompt: Sequence[int]) -> None:
        self._sampling, self._tokens, self._start = sampling, list(prompt), len(prompt)
        self._random = torch.Generator().manual_seed((sampling.seed or 0) % 2**63)
        own, temperature, top_p = model.defaults, sampling.temperature, sampling.top_p
        if temperature is None:
            temperature = (own.temperature or 1) if own.do_sample else float(top_p is not None)
        if top_p is None and own.do_sample:
            top_p = own.top_p
        self._temperature = temperature
        # transformers applies these whenever the model's settings name them, in greedy decoding too.
        self._penalties = []
        if own.repetition_penalty not in (None, 1):
            self._penalties.append(RepetitionPenaltyLogitsProcessor(float(own.repetition_penalty)))
        if own.no_repeat_ngram_size:
            self._penalties.append(NoRepeatNGramLogitsProcessor(own.no_repeat_ngram_size))
        self._cuts = [TopKLogitsWarper(own.top_k)] if own.do_sample and own.top_k else []
        if top_p is not None and top_p < 1:
            self._cuts.append(TopPLogitsWarper(top_p))

    def choose(self, scores: Tensor) -> int:
        """A token for the scores (vocabulary,)."""
        scores, sampling = scores[None], self._sampling
        for penalty in self._penalties:
            scores = penalty(torch.tensor([self._tokens]), scores)
        if sampling.presence_penalty or sampling.frequency_penalty:
            counts = torch.tensor(self._tokens[self._start :], dtype=torch.long).bincount(minlength=scores.shape[1])
            scores = scores - sampling.frequency_penalty * counts - sampling.presence_penalty * (counts > 0)
        if self._temperature < 1e-5:
            token = int(scores.numpy().argmax())
        else:
            scores = scores / self._temperature
            for cut in self._cuts:
                scores = cut(None, scores)
            total = scores[0].softmax(0).double().cumsum(0)
            draw = torch.rand((), generator=self._random, dtype=torch.double) * total[-1]
            token = int(torch.searchsorted(total, draw, right=True))
        self._tokens.append(token)
        return token
