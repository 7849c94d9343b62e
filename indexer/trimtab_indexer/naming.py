"""Name concepts after the words of the passages that activate them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from trimtab.arrays import Floats, largest
from trimtab.concepts.sae import Sae

WORDS = 3  # in a label, unless it needs more to differ from another
UNUSED = "(no passages)"
_WEB = {"http", "https", "www", "com", "org", "html"}


def activations(sae: Sae, vectors: Floats) -> Any:
    """Codes as a sparse matrix (vectors, concepts), made a block at a time to bound memory."""
    blocks = [sparse.csr_array(sae.encode(vectors[i : i + 1024])) for i in range(0, len(vectors), 1024)]
    return sparse.vstack(blocks, format="csr")


def name(sae: Sae, vectors: Floats, texts: Sequence[str]) -> tuple[list[str], list[float]]:
    """A distinct label for each concept, and the share of the passages that activate it."""
    codes = activations(sae, vectors)
    shares = (codes > 0).mean(axis=0)
    vectorizer = CountVectorizer(
        binary=True,
        stop_words=[*ENGLISH_STOP_WORDS, *_WEB],
        token_pattern=r"\b[^\W_]{2,30}\b",
        dtype=np.float32,
    )
    # The added text keeps the vocabulary from being empty; its row is dropped, so it names nothing.
    present = sparse.csr_array(vectorizer.fit_transform([*texts, "zz"]))[:-1]
    vocabulary, background = vectorizer.get_feature_names_out(), (present.sum(axis=0) + 1) / (len(texts) + 1)
    weights = sparse.csr_array(codes.T)
    totals, peaks, overlap = weights.sum(axis=1), weights.max(axis=1).toarray(), sparse.csr_array(weights @ present)

    labels: dict[int, str] = {}
    taken: set[frozenset[str]] = set()
    for j in largest(totals, len(sae)).tolist():
        row = slice(overlap.indptr[j], overlap.indptr[j + 1])
        columns, support = overlap.indices[row], overlap.data[row]
        # The discount favours words that several passages share over one passage's rarities.
        rate = np.maximum(support - peaks[j] / 2, support / 20) / max(totals[j], 1e-30)
        telling = rate * np.log(rate / background[columns] + 1e-30)
        words = _without_variants(vocabulary[columns[largest(telling, 16)]].tolist())
        chosen = next((words[:n] for n in range(WORDS, 6) if frozenset(words[:n]) not in taken), None)
        if chosen is None:
            chosen = [*words[:WORDS], f"#{j}"]
        taken.add(frozenset(chosen))
        labels[j] = ", ".join(chosen) if shares[j] else UNUSED
    return [labels[j] or f"#{j}" for j in range(len(sae))], shares.tolist()


def _without_variants(words: list[str]) -> list[str]:
    """Keep the first of forms such as "jaguar" and "jaguars"."""
    kept: list[str] = []
    for word in words:
        if not any(_same_stem(word, other) for other in kept):
            kept.append(word)
    return kept


def _same_stem(a: str, b: str) -> bool:
    short, long = sorted((a, b), key=len)
    return long == f"{short}s" or (len(short) > 4 and len(long) - len(short) < 4 and long.startswith(short[:-1]))
