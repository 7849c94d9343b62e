"""Any causal model loads, calibrates and steers, and can be given a pretrained autoencoder."""

import numpy as np
import pytest

from trimtab.concepts.catalogue import Edit
from trimtab.errors import InvalidInput, ModelUnavailable
from trimtab.generation.chat import Chat
from trimtab.generation.exchange import Order, Piece, Started
from trimtab.generation.settings import ChatSettings
from trimtab.worker import Worker
from trimtab_indexer.features import learn_features
from trimtab_service.cli.index import SAMPLE

REFERENCE = "tests.library.generation.reference"
MESSAGES = [{"role": "user", "content": "Tell me about cats."}]


@pytest.fixture(scope="module")
def worker():
    with Worker(1) as worker:
        yield worker


@pytest.mark.parametrize(
    ("kind", "generation"), [("gpt2", {}), ("qwen2", {"repetition_penalty": 1.5}), ("bloom", {}), ("mamba", {})]
)
def test_another_architecture_writes_as_transformers_does_and_keeps_no_steering(worker, tmp_path, kind, generation):
    worker.call(f"{REFERENCE}:save_tiny", tmp_path, kind, generation)
    [(expected, _, _)] = worker.call(f"{REFERENCE}:greedy", tmp_path, "auto", [MESSAGES], 24)
    before, steered, after = worker.call(f"{REFERENCE}:plain_steered_plain", tmp_path, tmp_path / "cache", MESSAGES, 24)
    assert before == after == expected != steered


def test_states_are_the_outputs_of_the_layer_that_is_named(worker, tmp_path):
    worker.call(f"{REFERENCE}:save_tiny", tmp_path, "llama", {})
    np.testing.assert_allclose(*worker.call(f"{REFERENCE}:states", tmp_path, "dogs and cats", 1), atol=1e-3)


def test_a_folder_without_a_model_is_named_in_the_error(worker, tmp_path):
    with pytest.raises(ModelUnavailable, match=f"{tmp_path}.*TRIMTAB_CHAT_MODEL"):
        worker.call(f"{REFERENCE}:states", tmp_path, "dogs", 1)


@pytest.mark.parametrize(
    ("width", "hook", "complaint"),
    [
        (16, "blocks.1.hook_resid_post", "16 dimensions"),
        (32, "blocks.1.hook_mlp_out", "--layer"),
        (32, "h.9", "0 to 3"),
    ],
)
def test_an_autoencoder_of_something_else_is_refused(worker, tmp_path, width, hook, complaint):
    worker.call(f"{REFERENCE}:save_tiny", tmp_path, "gpt2", {})
    worker.call(f"{REFERENCE}:save_sae", tmp_path / "sae", width, hook)
    settings = ChatSettings(model=str(tmp_path))
    with pytest.raises(InvalidInput, match=complaint):
        worker.call("trimtab_indexer.residual:prepare", settings, "cpu", tmp_path, str(tmp_path / "sae"), None)


def test_a_pretrained_autoencoder_is_named_and_steers_at_its_own_layer(worker, trimtab, tmp_path):
    worker.call(f"{REFERENCE}:save_tiny", tmp_path / "model", "llama", {})
    worker.call(f"{REFERENCE}:save_sae", tmp_path / "sae", 32, "blocks.1.hook_resid_pre")
    settings = ChatSettings(model=str(tmp_path / "model"))
    assert learn_features(trimtab, settings, [SAMPLE], 3000, str(tmp_path / "sae")) == 24
    with Chat(trimtab, settings) as chat:
        [concept], _ = chat.features.find(limit=1)
        assert concept.share > 0 and chat.features.get(concept.id).examples
        aims, _ = chat.aims([Edit(concept=concept.id, scale=30)])
        started, *events = chat.submit(Order(MESSAGES, aims, 24, compare=True))
    assert isinstance(started, Started) and started.reaches[0].layers == [0]
    steered, plain = ("".join(e.text for e in events if isinstance(e, Piece) and e.unsteered == u) for u in (0, 1))
    assert steered != plain
