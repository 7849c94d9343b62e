"""Learn a dictionary of concepts from texts and their vectors."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Dictionary
from trimtab.concepts.sae import Sae
from trimtab.encoder import Encoder
from trimtab.progress import Progress, silent
from trimtab.worker import Worker

MAX_PASSAGES = 32_768  # larger collections are sampled
MAX_CONCEPTS = 4096
MAX_PHRASES = 1500
TWINS = 0.9  # atoms this alike are one concept
NOISE = 0.15  # of a concept's peak: anything weaker doesn't count as active


def learn_dictionary(
    encoder: Encoder, texts: Sequence[str], vectors: Floats, threads: int, progress: Progress = silent
) -> Dictionary:
    """Train and name concepts for passages and their vectors (n, d), sized to their number."""
    queries = encoder.embed_many(_phrases(texts), encoder.identity.query_prefix, progress, "Embedding sample queries")
    progress("Learning concepts", 0, None)
    with Worker(threads) as worker:
        dictionary = worker.call(f"{__name__}:fit", list(texts), vectors, queries)
    progress("Learning concepts", 1, 1)
    return dictionary


def fit(texts: list[str], vectors: Floats, queries: Floats) -> Dictionary:
    """The part that runs in the worker."""
    from sklearn.cluster import KMeans

    from trimtab_indexer.naming import activations
    from trimtab_indexer.training import train

    distinct = np.random.default_rng(0).permutation(np.unique(vectors, axis=0))
    n = len(distinct)
    size = min(n, max(10, min(n // 3, int(24 * n**0.5), MAX_CONCEPTS)))
    k = max(1, round(size**0.5 / 3))
    # Atoms that start as clusters and train briefly each stay on one topic. Longer training mixes them.
    clusters = KMeans(size, init="random", n_init=1, max_iter=5, random_state=0).fit(distinct[: 8 * size])
    sae = train(np.concatenate([vectors, queries]), clusters.cluster_centers_, k, steps=min(max(n // 25, 100), 2000))

    # TopK fills its k places whatever the text, so a concept's weakest activations are noise.
    peaks = activations(sae, vectors).max(axis=0).toarray()
    sae = replace(sae, thresholds=NOISE * peaks / sae.gains)
    # An atom that no passage uses can't be named, and a twin says nothing new. The residual takes their place.
    twin = (np.triu(sae.atoms @ sae.atoms.T, 1) * (peaks > 0)[:, None] > TWINS).any(axis=0)
    return label(sae.subset(np.flatnonzero((peaks > 0) & ~twin).tolist() or [0]), texts, vectors)


def label(sae: Sae, texts: list[str], vectors: Floats) -> Dictionary:
    from trimtab_indexer.naming import name

    return Dictionary(sae, *name(sae, vectors, texts))


def _phrases(texts: Sequence[str]) -> list[str]:
    """Stand-ins for queries, which lie apart from passages: short runs of the passages' own words."""
    rng = random.Random(0)
    phrases = []
    for _ in range(min(MAX_PHRASES, max(200, len(texts) // 2))):
        words = rng.choice(texts).split()
        length = rng.randint(1, 8)
        start = rng.choice([0, rng.randrange(max(1, len(words) - length + 1))])  # titles come first
        phrases.append(" ".join(words[start : start + length])[:100])
    return list(dict.fromkeys(phrases))
