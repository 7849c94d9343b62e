"""sentence-transformers as its documentation uses it. Imports torch, so it belongs in a worker."""

import time

from trimtab.arrays import Floats
from trimtab.encoder import Identity, reference


def encode(identity: Identity, batches: list[list[str]], prefix: str) -> list[tuple[float, Floats]]:
    """The seconds that each call of `encode` takes, and its vectors. Loading and messaging aren't counted."""
    device = "cuda" if reference.has_cuda() else "cpu"
    reference.load(identity.model, identity.revision, device)
    results = []
    for texts in batches:
        start = time.perf_counter()
        vectors = reference.encode(identity.model, identity.revision, device, texts, prefix)
        results.append((time.perf_counter() - start, vectors))
    return results
