"""Learn rules of the form "when this concept is active, add those", which reach queries never seen."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax

from trimtab.arrays import Floats, unit
from trimtab.concepts.frame import STEP, Frame
from trimtab.concepts.steering import Steering
from trimtab.progress import Progress
from trimtab.rules.intent import MAX_CONCEPTS
from trimtab_indexer.mining.cases import Evidence

MIN_SUPPORT = 3  # queries in which a concept must be active to get a rule
MAX_POOL = 20_000  # passages in each step's softmax; the batch's own relevant ones are added
STEPS = 120
BATCH = 512
TEMPERATURE = 0.05
RATE = 0.03
DECAY = 1e-4


def learn(frame: Frame, evidence: Evidence, training: Sequence[int], progress: Progress) -> dict[int, Steering]:
    """The steering for each trigger concept that best lifts the training cases' relevant passages.

    It minimises a softmax loss with Adam, while each trigger's additions are thinned to `MAX_CONCEPTS`.
    """
    x, atoms, rng = evidence.queries[training], frame.sae.atoms, np.random.default_rng(0)
    active = sparse.csr_array(frame.sae.encode(x) > 0, dtype=np.float32)
    triggers = np.flatnonzero(active.sum(axis=0) >= MIN_SUPPORT)
    if not len(triggers):
        return {}
    active, wanted = active[:, triggers], _wanted(evidence, training)
    adds, mean, square = np.zeros((3, len(triggers), len(atoms)), np.float32)
    for step in range(1, STEPS + 1):
        batch = rng.permutation(len(x))[:BATCH]
        pool = np.union1d(rng.permutation(len(evidence.passages))[:MAX_POOL], wanted[batch].indices)
        passages = evidence.passages[pool]
        moved = x[batch] + STEP * active[batch] @ (
            sparse.csr_array(adds) @ atoms if step > STEPS // 2 else adds @ atoms
        )
        queries = unit(moved)
        pull = (softmax(queries @ passages.T / TEMPERATURE, axis=1) - wanted[batch][:, pool]) @ passages
        pull = (pull - queries * np.sum(pull * queries, axis=1, keepdims=True)) / np.linalg.norm(moved, axis=1)[:, None]
        gradient = STEP / TEMPERATURE / len(batch) * (active[batch].T @ pull) @ atoms.T + DECAY * adds
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * np.mean(gradient**2)
        adds -= RATE * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step) + 1e-20)
        keep = max(MAX_CONCEPTS, round(len(atoms) * (MAX_CONCEPTS / len(atoms)) ** (2 * step / STEPS)))
        if keep < len(atoms):
            np.put_along_axis(adds, np.argpartition(-abs(adds), keep, axis=1)[:, keep:], 0, axis=1)
        progress("Learning concept rules", step, STEPS)
    rows = {
        int(j): {int(i): float(row[i]) for i in row.nonzero()[0]}
        for j, row in zip(triggers, adds.astype(float).round(3), strict=True)
    }
    return {j: Steering(add=add) for j, add in rows.items() if add}


def ndcg(evidence: Evidence, cases: Sequence[int], queries: Floats) -> Floats:
    """Each case's nDCG@10 over the evidence's pool of passages."""
    discounts, scores = 1 / np.log2(np.arange(2, 12)), []
    for i, query in zip(cases, queries, strict=True):
        gains, cosines = evidence.cases[i].gains, evidence.passages @ query
        top = np.argpartition(-cosines, min(10, len(cosines) - 1))[:10]
        found, ideal = [gains.get(j, 0) for j in top[np.argsort(-cosines[top])]], sorted(gains.values())[::-1][:10]
        scores.append(np.dot(found, discounts[: len(found)]) / np.dot(ideal, discounts[: len(ideal)]))
    return np.array(scores, np.float32)


def _wanted(evidence: Evidence, cases: Sequence[int]) -> sparse.csr_array:
    """For each case, a distribution over the pool that follows relevance."""
    wanted = sparse.lil_array((len(cases), len(evidence.passages)), dtype=np.float32)
    for row, i in enumerate(cases):
        gains = evidence.cases[i].gains
        wanted[row, list(gains)] = np.array(list(gains.values())) / sum(gains.values())
    return wanted.tocsr()
