"""A cache of learned dictionaries on disk, so that a repeated evaluation doesn't train again."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Dictionary
from trimtab.concepts.sae import Sae
from trimtab.encoder import Encoder
from trimtab.progress import Progress, silent
from trimtab.settings import Settings
from trimtab_indexer import dictionary as learning

# Read as files, because importing the trainer would import torch.
_TRAINER = [Path(learning.__file__).with_name(f"{name}.py") for name in ("dictionary", "training", "naming")]


def cached_dictionary(
    encoder: Encoder, texts: Sequence[str], vectors: Floats, settings: Settings, progress: Progress = silent
) -> Dictionary:
    """What `learn_dictionary` gives, kept for these texts and vectors, this model and this code of the trainer."""
    key = hashlib.sha256(json.dumps([encoder.identity.model_dump(), list(texts)]).encode())
    key.update(vectors.tobytes())  # the same texts have other vectors under another prefix or runtime
    for source in _TRAINER:
        key.update(source.read_bytes())
    stem = settings.cache / "dictionaries" / key.hexdigest()[:32]
    weights, names = stem.with_suffix(".safetensors"), stem.with_suffix(".json")
    stem.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(stem.with_suffix(".lock")):
        if not names.exists():
            learned = learning.learn_dictionary(encoder, texts, vectors, settings.threads, progress)
            weights.write_bytes(learned.sae.to_bytes())
            # The names come last and all at once, so an interrupted write leaves no entry.
            partial = stem.with_suffix(".partial")
            partial.write_text(json.dumps({"labels": list(learned.labels), "shares": list(learned.shares)}))
            partial.replace(names)
    return Dictionary(Sae.from_bytes(weights.read_bytes()), **json.loads(names.read_text()))
