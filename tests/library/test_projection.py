import numpy as np
import pytest

from trimtab.arrays import unit
from trimtab.index.vectors import Match
from trimtab.projection import project


def matches(vectors):
    return [Match(str(i), i, 0, vector) for i, vector in enumerate(vectors)]


def test_the_map_is_the_passages_first_two_principal_components():
    vectors = unit(np.random.default_rng(0).normal(size=(14, 32)))
    passages = matches(vectors[:12])
    drawn = project(vectors[12], vectors[13], passages[:8], passages[:3:-1])
    centred = vectors - vectors[:12].mean(axis=0)
    _, sizes, axes = np.linalg.svd(centred[:12])
    points = sorted(drawn.points, key=lambda point: int(point.id))
    flat, expected = np.array([*(p.at for p in points), drawn.before, drawn.after]), centred @ axes[:2].T
    assert flat == pytest.approx(expected * -np.sign(expected[0]), abs=1e-3)
    assert drawn.shown == pytest.approx(sum(sizes[:2] ** 2) / sum(sizes**2), abs=1e-5)
    assert [(points[i].before, points[i].after) for i in (0, 4, 11)] == [(1, None), (5, 8), (None, 1)]


@pytest.mark.parametrize("rows", [[], [0], [0, 0], [0, 1]])
def test_too_few_passages_to_span_a_plane_still_give_a_map(rows):
    vectors = np.eye(4, dtype=np.float32)
    drawn = project(vectors[2], vectors[3], matches(vectors[rows]), matches(vectors[rows]))
    assert [point.at[1] for point in drawn.points] == [0] * len(rows)
    assert np.isfinite([*drawn.before, *drawn.after, drawn.shown]).all()
