"""The ways of treating a task's vectors that are compared, less `frame-rules`, which also needs the texts."""

from collections.abc import Callable

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.concepts.frame import Frame
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering
from trimtab_evaluation.lossy import RATE, Ballot, reconstruct

VARIANTS = ("base", "sae", "sae-steered", "sae-over-revised", "frame", "frame-rules")
REVISIONS = {"sae": 0, "sae-steered": 1, "sae-over-revised": 5}  # the paper calls more than four over-revised
CORRECTIONS = 100
_POOL = 4096  # the texts among which false retrievals are sought
_BLOCK = 2048  # codes are dense, so they are made a block at a time


def through_frame(sae: Sae, vectors: Floats) -> Floats:
    """Vectors (n, d) taken apart into concepts and a residual, and put together again."""
    frame = Frame(sae)
    return _by_block(lambda x: frame.synthesize(*frame.analyze(x)), vectors)


def through_sae(sae: Sae, vectors: Floats, steering: Steering) -> Floats:
    return _by_block(lambda x: reconstruct(sae, sae.encode(x), steering), vectors)


def unlabelled_steering(sae: Sae, vectors: Floats, revisions: int) -> Steering:
    """One steering for a whole task, chosen without its labels.

    A false retrieval here is a text whose nearest neighbour changes under reconstruction. The plain model's
    neighbour is the positive, and the one that takes its place is the negative.
    """
    pool = vectors[np.random.default_rng(0).permutation(len(vectors))[:_POOL]]
    positive, negative = _nearest(pool), _nearest(through_sae(sae, pool, Steering()))
    ballot = Ballot(revisions)
    for i in np.flatnonzero(positive != negative)[:CORRECTIONS]:
        ballot.add(*sae.encode(pool[[i, positive[i], negative[i]]]))
    return ballot.steering(RATE)


def _nearest(vectors: Floats) -> Ints:
    similarities = vectors @ vectors.T
    np.fill_diagonal(similarities, -np.inf)
    return similarities.argmax(axis=1)


def _by_block(function: Callable[[Floats], Floats], vectors: Floats) -> Floats:
    return np.concatenate([function(vectors[i : i + _BLOCK]) for i in range(0, len(vectors), _BLOCK)])
