"""Vectors and dictionaries are made once."""

from copy import copy

import numpy as np
import pytest

from trimtab import Settings
from trimtab.concepts.catalogue import Dictionary
from trimtab_evaluation import dictionaries, vectors


class Counting:
    """A real runtime that notes what it embeds, and is interrupted after so many batches."""

    def __init__(self, runtime, batches=1000):
        self.name, self.runtime, self.batches, self.texts = runtime.name, runtime, batches, []

    def run(self, inputs):
        if not self.batches:
            raise KeyboardInterrupt
        self.batches -= 1
        self.texts += [item.text for item in inputs]
        return self.runtime.run(inputs)

    def close(self):
        pass


def test_an_interrupted_job_resumes_with_the_same_vectors(encoder, tmp_path):
    def cached(runtime):
        own = copy(encoder)
        own.runtime = runtime
        return vectors.cache_vectors(own, Settings(cache=tmp_path))

    texts = [f"text {n}" for n in range(vectors.BATCH + 5)]
    with pytest.raises(KeyboardInterrupt):
        cached(Counting(encoder.runtime, batches=1)).documents(texts)
    second = Counting(encoder.runtime)
    np.testing.assert_allclose(cached(second).documents(texts), encoder.documents(texts), atol=1e-6)
    assert second.texts == texts[vectors.BATCH :]


def test_a_dictionary_is_learned_again_only_for_other_inputs_or_another_trainer(sample, encoder, tmp_path, monkeypatch):
    sae, calls = sample.view.catch_up().catalogue.frame.sae, []
    learned = Dictionary(sae, [f"λ {j}" for j in range(len(sae))], [0.5] * len(sae))
    monkeypatch.setattr(dictionaries.learning, "learn_dictionary", lambda *_: calls.append(1) or learned)
    x, settings = encoder.documents(["a", "b"]), Settings(cache=tmp_path / "cache")

    for _ in range(2):
        kept = dictionaries.cached_dictionary(encoder, ["a", "b"], x, settings)
    assert len(calls) == 1
    assert (kept.labels, kept.shares, kept.sae.to_bytes()) == (learned.labels, learned.shares, sae.to_bytes())

    dictionaries.cached_dictionary(encoder, ["a", "c"], x, settings)
    dictionaries.cached_dictionary(encoder, ["a", "b"], -x, settings)
    monkeypatch.setattr(dictionaries, "_TRAINER", dictionaries._TRAINER[:1])
    dictionaries.cached_dictionary(encoder, ["a", "b"], x, settings)
    assert len(calls) == 4
