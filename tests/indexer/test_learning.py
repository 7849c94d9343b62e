import numpy as np
import pytest

from trimtab.arrays import unit
from trimtab.errors import InvalidInput
from trimtab.worker import Worker
from trimtab_indexer.learning import learn_concepts, learning_is_due, load_concepts

X = unit(np.random.default_rng(0).normal(size=(20, 384)))


@pytest.fixture(scope="module")
def worker():
    with Worker(1) as worker:
        yield worker


@pytest.mark.parametrize(
    ("maker", "config"),
    [
        ("sparsify", {"k": 5}),
        ("saelens", {"architecture": "standard", "apply_b_dec_to_input": False}),
        ("saelens", {"architecture": "topk", "k": 5}),
        ("saelens", {"architecture": "topk", "k": 5, "rescale_acts_by_decoder_norm": True}),
        ("saelens", {"architecture": "jumprelu"}),
        ("saelens", {"architecture": "gated"}),
    ],
)
def test_a_pretrained_sae_computes_what_its_maker_does(worker, tmp_path, maker, config):
    active, reconstruction = worker.call(f"tests.indexer.autoencoders:{maker}", tmp_path, X, config)
    sae = worker.call("trimtab_indexer.pretrained:fetch_sae", str(tmp_path))
    assert ((sae.encode(X) > 0) == active).all()
    np.testing.assert_allclose(sae.decode(sae.encode(X)), reconstruction, atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(sae.atoms, axis=1), 1, atol=1e-5)


def test_a_pretrained_sae_is_named_used_and_never_relearned_over(worker, sample, tmp_path):
    worker.call("tests.indexer.autoencoders:sparsify", tmp_path, X, {"k": 5})
    load_concepts(sample, str(tmp_path), threads=1)
    assert sample.info().concepts == 48
    assert sample.correct("java", prefer=["java-island-2"]).report.targets[0].after <= 5
    sample.add([{"id": str(n), "text": str(n)} for n in range(300)])
    assert not learning_is_due(sample)


def test_a_folder_without_an_sae_is_refused(worker, tmp_path):
    with pytest.raises(InvalidInput, match=r"cfg\.json"):
        worker.call("trimtab_indexer.pretrained:fetch_sae", str(tmp_path))


def test_learning_is_due_from_twenty_passages_and_again_at_twice_the_size(trimtab, sample):
    small = trimtab.create("small")
    small.add([{"id": str(n), "text": str(n)} for n in range(19)])
    assert not learning_is_due(small)
    with pytest.raises(InvalidInput, match="takes 20"):
        learn_concepts(small, threads=1)
    sample.add([{"id": str(n), "text": str(n)} for n in range(299)])
    assert not learning_is_due(sample)
    for collection in (small, sample):
        collection.add([{"id": "last", "text": "one more"}])
        assert learning_is_due(collection)


def test_identical_passages_with_no_words_still_get_a_dictionary(worker):
    dictionary = worker.call("trimtab_indexer.dictionary:fit", ["?"] * 20, X[[0] * 20], X[1:3])
    assert len(dictionary.labels) == len(dictionary.sae) == 1
    assert np.isfinite(dictionary.sae.decode(dictionary.sae.encode(X))).all()
