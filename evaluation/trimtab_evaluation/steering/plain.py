"""transformers' own `generate`, on the same weights at the same precision. Imports torch: for a worker."""

from functools import cache

import torch

from trimtab.generation.model import LanguageModel
from trimtab.generation.settings import ChatSettings
from trimtab_evaluation.steering.speed import MESSAGES

_model = cache(LanguageModel)


def generate(chat: ChatSettings, device: str, tokens: int) -> int:
    """Write an answer, and count its tokens."""
    model = _model(chat, device)
    ids = torch.tensor([model.prompt(MESSAGES)], device=model.device)
    written = model.net.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=tokens)
    return written.shape[1] - ids.shape[1]
