"""Learn rules of the form "when this concept is active, add those", which reach queries never seen."""

from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Floats, largest, unit
from trimtab.concepts.frame import Frame
from trimtab.concepts.steering import Steering
from trimtab.progress import Progress
from trimtab.rules.intent import MAX_CONCEPTS
from trimtab_indexer.mining.cases import Evidence

MIN_SUPPORT = 3  # queries in which a concept must be active to get a rule
MAX_POOL = 20_000  # passages in each step's softmax; the batch's own relevant ones are added
STEPS = 100
BATCH = 512
TEMPERATURE = 0.03
RATE = 2e-4
DECAY = 0.3
DROPOUT = 0.3


def learn(frame: Frame, evidence: Evidence, training: Sequence[int], progress: Progress) -> dict[int, Steering]:
    """For each trigger concept, the move that best lifts relevant passages, as named concepts and a remainder."""
    active = frame.sae.encode(evidence.queries[training]) > 0
    triggers = np.flatnonzero(active.sum(axis=0) >= MIN_SUPPORT).tolist()
    if not triggers:
        return {}
    moves = fit_moves(evidence, training, active[:, triggers].astype(np.float32), progress)
    return {
        j: frame.express(move, MAX_CONCEPTS, among=largest(abs(frame.sae.atoms @ move), 4 * MAX_CONCEPTS))
        for j, move in zip(triggers, moves, strict=True)
    }


def fit_moves(
    evidence: Evidence, training: Sequence[int], features: Floats, progress: Progress, decay: float = DECAY
) -> Floats:
    """The matrix M (f, d) for which `x + features M` ranks best, by Adam on a softmax loss over the pool."""
    from scipy.special import softmax  # slow to import, and a server seldom mines

    x, rng = evidence.queries[training], np.random.default_rng(0)
    moves, mean = np.zeros((2, features.shape[1], x.shape[1]), np.float32)
    square = 0.0
    for step in range(1, STEPS + 1):
        batch = rng.permutation(len(x))[:BATCH]
        rows, relevant = np.array(
            [(row, j) for row, i in enumerate(batch) for j in evidence.cases[training[i]].gains]
        ).T
        pool = np.union1d(rng.permutation(len(evidence.passages))[:MAX_POOL], relevant)
        present = features[batch] * (rng.random(features[batch].shape, np.float32) > DROPOUT) / (1 - DROPOUT)
        passages, moved = evidence.passages[pool], x[batch] + present @ moves
        queries = unit(moved)
        scores = queries @ passages.T / TEMPERATURE
        # Relevant passages that already rank high are pulled hardest, since those can reach the top 10.
        wanted, cells = np.full_like(scores, -1e4), (rows, np.searchsorted(pool, relevant))
        wanted[cells] = scores[cells] / 2
        pull = (softmax(scores, axis=1) - softmax(wanted, axis=1)) @ passages
        pull = (pull - queries * np.sum(pull * queries, axis=1, keepdims=True)) / np.linalg.norm(moved, axis=1)[:, None]
        gradient = present.T @ pull / (len(batch) * TEMPERATURE) + decay * moves
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * float(np.mean(gradient**2))
        moves -= RATE * mean / (1 - 0.9**step) / (square / (1 - 0.99**step) + 1e-20) ** 0.5
        progress("Learning concept rules", step, STEPS)
    return moves
