"""Turn a correction into a few named concepts, and the least unnamed shift that then meets it."""

from dataclasses import replace

import numpy as np

from trimtab.arrays import Floats, largest, unit
from trimtab.concepts.frame import CAP
from trimtab.concepts.steering import Steering
from trimtab.errors import Unsatisfiable
from trimtab.rules.intent import MAX_CONCEPTS
from trimtab.rules.problem import Problem

POOL = 100  # results that the solver looks at
KIN = 4  # how many of them stand in, with the preferred passage, for what is meant
KIN_WEIGHT = 0.6
AVOID_WEIGHT = 0.35
REACH = 3.5  # the step for a one-word query whose preferred and avoided passages have nothing in common
CAUTIOUS_STEP = 0.15
MARGINS = (0.02, 0.005, 0.0005)  # leads to try for, so that rewordings and new documents don't undo the fix
PAIR_MARGIN = 4  # the preferred leads the avoided by this many margins
SALIENT = 0.4  # of a text's strongest activation
TWINS = 0.995


def solve(problem: Problem, strength: float | None) -> tuple[Steering, float]:
    frame, x = problem.frame, problem.steered(Steering())
    liked, disliked = (side.sum(axis=0) / max(len(side), 1) for side in (problem.liked, problem.disliked))
    pool = np.unique(np.vstack([problem.neighbours(x, POOL), problem.neighbours(unit(x + liked), POOL // 2)]), axis=0)

    # One passage says too much about itself. What it shares with its nearest results is what generalises.
    kin = pool[largest(pool @ (liked + x / 2 - disliked / 3 if liked.any() else disliked), KIN)]
    meant = liked if liked.any() else disliked
    meant = meant + KIN_WEIGHT * (kin.mean(axis=0) - meant) if len(kin) else meant
    step = strength or _step(problem, liked, disliked)
    ideal = x + step * (meant - AVOID_WEIGHT * disliked if liked.any() else -AVOID_WEIGHT * meant)
    ideal = x + (ideal - x) * min(1, (CAP - 1) / max(float(np.linalg.norm(ideal - x)), 1e-9))
    ideal = ideal + _least_shift(problem, ideal, pool, MARGINS[0])

    # Only concepts that stand out in these texts are used, so that the names make sense to the operator.
    examples = np.vstack([problem.liked, problem.disliked, problem.x])
    codes = np.vstack([frame.sae.encode(examples), frame.sae.encode(kin).sum(axis=0)])
    among = np.flatnonzero((codes > SALIENT * codes.max(axis=1, keepdims=True, initial=0)).any(axis=0))
    probes = np.vstack([examples[:-1], kin, pool[largest(pool @ ideal, 30)], pool[largest(pool @ x, 30)]])
    steering = frame.express(ideal - x, MAX_CONCEPTS, among, probes)
    if steering.add:
        steering = replace(steering, shift=np.zeros_like(x))

    for margin in MARGINS:
        trial = steering
        for _ in range(4):  # a shift can bring in rivals from outside the pool
            query = frame.steer(problem.x, problem.context + trial)
            trial += Steering(shift=_least_shift(problem, query, pool, margin))
            if problem.met(trial):
                return trial, round(step, 3)
            pool = np.unique(np.vstack([pool, problem.neighbours(problem.steered(trial), POOL)]), axis=0)
    raise Unsatisfiable(
        "the model can't tell the preferred passages from the avoided ones or from their near copies; "
        "pin or hide them, or raise 'within'"
    )


def _step(problem: Problem, liked: Floats, disliked: Floats) -> float:
    """A wrong sense wants a long step, and a wrong answer on the right topic a short one. So the step grows as
    the two passages differ, and shrinks with each word of the query, which then says more for itself."""
    if problem.cautious:
        return CAUTIOUS_STEP
    alike = (float(unit(liked) @ unit(disliked)) - problem.background) / (1 - problem.background)
    difference = float(np.clip(1 - alike, 0.1, 1)) if liked.any() and disliked.any() else 0.5
    return REACH * difference / problem.words


def _least_shift(problem: Problem, query: Floats, pool: Floats, margin: float) -> Floats:
    """The shortest vector that, added to the query, wins each of the problem's gaps by the margin."""
    from scipy.optimize import nnls  # slow to import, and a search has no use for it

    # A copy of a passage can only go where that passage goes.
    def copies(of: Floats) -> Floats:
        return np.asarray((pool @ of.T > TWINS).any(axis=1), np.float32)

    order = largest(pool @ unit(query) + 2 * copies(problem.above) - 2 * copies(problem.below), len(pool))
    gaps = unit(problem.gaps(query, pool[order])).astype(np.float64)
    leads = np.full(len(gaps), margin * float(np.linalg.norm(query)))
    leads[: len(problem.above) * len(problem.below)] *= PAIR_MARGIN
    short = leads - gaps @ query
    if not len(short) or short.max() <= 0:
        return np.zeros_like(query)
    worst = largest(short, 500)
    # Least-distance programming (Lawson and Hanson), which comes down to non-negative least squares.
    system, target = np.vstack([gaps[worst].T, short[worst]]), np.append(np.zeros(len(query)), 1)
    try:
        residual = system @ nnls(system, target, maxiter=50 * len(worst))[0] - target
    except RuntimeError:  # it didn't converge, which is as good as no solution
        return np.zeros_like(query)
    return (-residual[:-1] / residual[-1] if residual[-1] < -0.01 else np.zeros_like(query)).astype(np.float32)
