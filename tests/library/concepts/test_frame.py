import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimtab.arrays import unit
from trimtab.concepts.frame import CAP, STEP, Frame
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering


def random_sae(rng, m, d, k, size=1.0):
    def normal(*shape):
        return rng.normal(size=shape).astype(np.float32)

    return Sae(size * normal(m, d), normal(m), normal(m), k, abs(normal(m)), unit(normal(m, d)), normal(d))


@st.composite
def scenes(draw):
    """Any autoencoder at all, from empty to wildly wrong, with vectors for it."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    m, d = draw(st.integers(0, 40)), draw(st.integers(1, 24))
    sae = random_sae(rng, m, d, draw(st.integers(1, 45)), draw(st.sampled_from([0.01, 1, 100])))
    return Frame(sae), unit(rng.normal(size=(5, d))), rng


def random_steering(rng, frame):
    m, d = frame.atoms.shape
    scale, add = (rng.permutation(m)[:3].tolist() for _ in range(2))
    shift = rng.normal(size=d).astype(np.float32) / 20
    return Steering({j: rng.uniform(0.5, 2) for j in scale}, {j: rng.normal() for j in add}, shift)


@given(scenes())
def test_reconstruction_is_exact_to_rounding_for_any_sae(scene):
    frame, x, _ = scene
    z, r = frame.analyze(x)
    rounding = 4 * np.finfo(np.float32).eps * max(1, abs(r).max())
    np.testing.assert_allclose(frame.synthesize(z, r), x, rtol=0, atol=rounding)


@given(scenes())
def test_codes_match_a_naive_top_k(scene):
    frame, x, _ = scene
    sae = frame.sae
    for signal, codes in zip(x @ sae.detectors.T + sae.offsets, sae.encode(x), strict=True):
        strongest = sorted(range(len(sae)), key=lambda j: -signal[j])[: sae.k]
        active = {j: signal[j] * sae.gains[j] for j in strongest if signal[j] > max(0, sae.thresholds[j])}
        assert {j: z for j, z in enumerate(codes) if z} == active


@given(scenes())
def test_no_steering_is_the_identity_bit_for_bit(scene):
    frame, x, _ = scene
    every = range(len(frame.sae))
    neutral = Steering(dict.fromkeys(every, 1.0), dict.fromkeys(every, 0.0), np.zeros_like(x[0]))
    for steering in (Steering(), neutral):
        assert frame.steer(x, steering).tobytes() == x.tobytes()


@given(scenes())
def test_steering_follows_its_formula_under_the_cap(scene):
    frame, vectors, rng = scene
    x, steering = vectors[0], random_steering(rng, frame)
    z = frame.sae.encode(x)
    move = steering.shift.astype(np.float64)
    move += sum((s - 1) * z[j] * frame.atoms[j] for j, s in steering.scale.items())
    move += sum(STEP * a * frame.atoms[j] for j, a in steering.add.items())
    move *= min(1, CAP / np.linalg.norm(move))
    np.testing.assert_allclose(frame.steer(x, steering), x + move, atol=1e-4)


@given(scenes())
def test_edits_combine_in_any_order(scene):
    frame, x, rng = scene
    a, b, c = (random_steering(rng, frame) for _ in range(3))
    np.testing.assert_allclose(frame.steer(x, a + b + c), frame.steer(x, c + (b + a)), atol=1e-5)


@given(scenes(), st.integers(0, 8))
def test_a_direction_is_a_few_concepts_and_a_remainder(scene, n):
    frame, x, _ = scene
    steering = frame.express(x[1], n)
    assert len(steering.add) <= n
    assert np.linalg.norm(steering.shift) <= 1.001
    np.testing.assert_allclose(frame.steer(x[0], steering), x[0] + x[1], atol=1e-4)


def test_express_finds_the_concepts_that_a_direction_is_made_of():
    frame = Frame(random_sae(np.random.default_rng(0), 50, 128, 4))
    steering = frame.express(STEP * (2 * frame.atoms[7] - frame.atoms[30]), 8)
    assert steering.add == pytest.approx({7: 2, 30: -1})


def test_a_kept_concept_steers_as_it_did_in_its_own_frame():
    rng = np.random.default_rng(1)
    old, new, x = random_sae(rng, 20, 16, 5, 0.1), random_sae(rng, 30, 16, 5), unit(rng.normal(size=16))
    j = int(old.encode(x).argmax())
    was = Frame(old).steer(x, Steering({j: 2}, {j: 1}))
    assert Frame(new, [(old, [j])]).steer(x, Steering({30: 2}, {30: 1})).tolist() == was.tolist()


@given(scenes())
def test_an_sae_survives_storage(scene):
    frame, x, _ = scene
    stored = Sae.from_bytes(frame.sae.to_bytes())
    assert stored.decode(stored.encode(x)).tolist() == frame.sae.decode(frame.sae.encode(x)).tolist()


def test_a_steering_times_two_is_that_steering_added_twice():
    once = Steering({0: 3.0}, {1: 0.5}, np.ones(4, np.float32))
    doubled, added = once * 2, once + once
    assert (doubled.scale, doubled.add, doubled.shift.tolist()) == (added.scale, added.add, added.shift.tolist())
