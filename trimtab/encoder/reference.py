"""The model as sentence-transformers runs it. Imports torch, so it belongs in a worker."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer

from trimtab.arrays import Floats, unit
from trimtab.encoder.prefixes import prefixes
from trimtab.encoder.spec import MAX_TOKENS, Identity, Spec
from trimtab.errors import ModelUnavailable

# A copy of the default model says nothing of its origin, so it is known by its first weights.
_FINGERPRINTS = {"14dd5fb395d00235": "modernbert-embed"}


class _LayerNorm(torch.nn.Module):  # type: ignore[misc]
    """Nomic Embed v1.5 prescribes this step after pooling, but doesn't list it among its modules."""

    def forward(self, features: dict[str, Any]) -> dict[str, Any]:
        pooled = features["sentence_embedding"]
        return {**features, "sentence_embedding": torch.nn.functional.layer_norm(pooled, pooled.shape[1:])}


@cache
def load(model: str, revision: str, device: str) -> SentenceTransformer:
    transformers.logging.disable_progress_bar()
    try:
        loaded = SentenceTransformer(
            model,
            revision=None if Path(model).is_dir() else revision,
            device=device,
            trust_remote_code=False,
            model_kwargs={"dtype": torch.float32},
        )
    except Exception as error:
        raise ModelUnavailable(
            f"Can't load '{model}' as a sentence-transformers model without remote code: {error}", "model"
        ) from None
    if loaded.max_seq_length is None or loaded.max_seq_length > MAX_TOKENS:
        loaded[0].max_seq_length = MAX_TOKENS
    if _architecture(loaded) == "nomic_bert" and not re.search(r"text-v(1(?!\.5)|2)", model):
        loaded.append(_LayerNorm())
    return loaded.eval()


def encode(model: str, revision: str, device: str, texts: list[str], prefix: str) -> Floats:
    return unit(load(model, revision, device).encode(texts, prompt=prefix, show_progress_bar=False))


def has_cuda() -> bool:
    return torch.cuda.is_available()


def describe(model: str, revision: str, device: str) -> tuple[Spec, str]:
    """The model's spec, and its tokenizer as JSON."""
    loaded = load(model, revision, device)
    tokenizer = getattr(loaded.tokenizer, "backend_tokenizer", loaded.tokenizer)
    if not hasattr(tokenizer, "to_str"):
        raise ModelUnavailable(f"'{model}' has no fast tokenizer, which splitting documents needs.", "model")
    weights = next(loaded.parameters()).detach().flatten()[:1024].cpu().numpy().tobytes()
    origin = _FINGERPRINTS.get(hashlib.sha256(weights).hexdigest()[:16], "")
    query, document = prefixes(loaded.prompts, f"{model} {_architecture(loaded)} {origin}")
    steps = [getattr(step, "pooling_mode", type(step).__name__.strip("_")) for step in list(loaded)[1:]]
    identity = Identity(
        model=model,
        revision=revision,
        query_prefix=query,
        document_prefix=document,
        pooling="+".join(str(step).lower() for step in steps if step != "Normalize"),
    )
    dimensions = encode(model, revision, device, ["a"], "").shape[1]
    max_tokens = min(loaded.max_seq_length, MAX_TOKENS)
    return Spec(identity=identity, dimensions=dimensions, max_tokens=max_tokens), tokenizer.to_str()


def _architecture(loaded: SentenceTransformer) -> str:
    return getattr(getattr(loaded[0], "config", None), "model_type", "")
