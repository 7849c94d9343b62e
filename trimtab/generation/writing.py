"""Write answers, a token at a time, each under its own steering. Imports torch: for a worker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch

from trimtab.arrays import Floats
from trimtab.generation.answer import Answer
from trimtab.generation.exchange import Sampling
from trimtab.generation.model import LanguageModel, Tensor
from trimtab.generation.sampling import Sampler

GREEDY = Sampling(temperature=0)


class Steerer(Protocol):
    @property
    def layers(self) -> Sequence[int]: ...

    def steer(self, layer: int, x: Floats) -> Floats:
        """Move the state (d,) from which the next token will be chosen."""

    def hear(self, token: int, text: str) -> None:
        """Take note of the token that was chosen."""


@dataclass(frozen=True)
class Draft:
    prompt: list[int]
    limit: int
    sampling: Sampling = GREEDY
    steerer: Steerer | None = None
    stop: Sequence[str] = ()


class Writing:
    """A batch is quicker, but rounding then depends on the other rows, so a request is a batch of its own."""

    def __init__(self, model: LanguageModel, drafts: Sequence[Draft]) -> None:
        self._model, self._drafts = model, drafts
        self.answers = [Answer(model.text, model.ends, draft.limit, draft.stop) for draft in drafts]

    def __iter__(self) -> Iterator[list[str]]:
        """Each step's new text for each answer."""
        model, drafts = self._model, self._drafts
        read = model.reader([draft.prompt for draft in drafts])
        samplers = [Sampler(model, draft.sampling, draft.prompt) for draft in drafts]
        taps = {layer: partial(self._steer, layer) for d in drafts if d.steerer for layer in d.steerer.layers}
        latest: list[int] = []
        while not all(answer.reason for answer in self.answers):
            latest = [sampler.choose(scores) for sampler, scores in zip(samplers, read(latest, taps), strict=True)]
            for draft, token in zip(drafts, latest, strict=True):
                if draft.steerer:
                    draft.steerer.hear(token, model.piece(token))
            yield ["" if a.reason else a.take(token) for a, token in zip(self.answers, latest, strict=True)]

    def _steer(self, layer: int, states: Tensor) -> Tensor:
        """Only the last position moves, so the model reads the prompt as it always does."""
        rows = states[:, -1].float().cpu().numpy()
        for row, draft in zip(rows, self._drafts, strict=True):
            if draft.steerer and layer in draft.steerer.layers:
                row[:] = draft.steerer.steer(layer, row)
        states[:, -1] = torch.from_numpy(rows)
        return states


def write_all(model: LanguageModel, drafts: Sequence[Draft], batch: int = 48) -> list[str]:
    texts: list[str] = []
    for start in range(0, len(drafts), batch):
        writing = Writing(model, drafts[start : start + batch])
        for _ in writing:
            pass
        texts += [answer.text for answer in writing.answers]
    return texts
