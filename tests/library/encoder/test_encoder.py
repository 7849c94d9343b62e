import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.programs import SMALL_MODEL
from trimtab import Settings, Trimtab
from trimtab.encoder import load_encoder
from trimtab.encoder.encoder import titled
from trimtab.encoder.packing import feed, packs
from trimtab.encoder.prefixes import prefixes
from trimtab.errors import Conflict, ModelUnavailable
from trimtab.settings import DEFAULT_MODEL
from trimtab.worker import Worker
from trimtab_service.cli.index import SAMPLE

MODELS = "tests.library.encoder.models"
PASSAGES = [json.loads(line)["text"] for line in SAMPLE.read_text().splitlines()]


@pytest.fixture(scope="module")
def worker():
    with Worker(2) as worker:
        yield worker


@pytest.fixture
def private(tmp_path):
    return Settings(data=tmp_path / "data", cache=tmp_path / "cache")


@pytest.mark.parametrize(("model", "prefix"), [(SMALL_MODEL, ""), (DEFAULT_MODEL, "search_document: ")])
def test_int8_is_faithful_from_one_word_to_the_limit_whatever_the_batch(worker, model, prefix):
    encoder = load_encoder(model, Settings())
    words = " ".join(PASSAGES).split()
    longest = next(n for n in range(encoder.max_tokens, 0, -1) if encoder.fits("", " ".join(words[:n])))
    texts = ["jaguar", "a", "7", *PASSAGES[::40], *(" ".join(words[:n]) for n in (2, 5, 15, 150, longest))]
    vectors = encoder.documents(texts)
    cosines = np.sum(vectors * worker.call(f"{MODELS}:encode", model, texts, prefix), axis=1)
    assert encoder.runtime.name == "onnx-int8"
    assert cosines.mean() >= 0.995
    assert cosines.min() >= 0.985
    np.testing.assert_array_equal([encoder.documents([text])[0] for text in texts], vectors)


@pytest.mark.parametrize("model", [SMALL_MODEL, DEFAULT_MODEL])
def test_queries_that_arrive_together_get_the_vectors_that_they_get_alone(model):
    encoder = load_encoder(model, Settings())
    queries = [" ".join(text.split()[: 1 + i % 20]) for i, text in enumerate(PASSAGES[:48])]
    with ThreadPoolExecutor(16) as clients:
        together = list(clients.map(lambda query: encoder.queries([query]), queries))
    np.testing.assert_array_equal(together, [encoder.queries([query]) for query in queries])


@given(st.lists(st.integers(2, 512), min_size=1, max_size=5), st.sampled_from([8, 64]))
def test_packed_attention_joins_exactly_the_tokens_of_one_text_that_are_within_reach(lengths, reach):
    texts = [[0] * n for n in lengths]
    groups = packs(texts, 1024)
    assert sorted(i for group in groups for i in group) == list(range(len(texts)))
    for group in groups:
        inputs, owner = feed([texts[i] for i in group], reach), np.repeat(group, [lengths[i] for i in group])
        for kind, limit in (("all", 512), ("near", reach)):
            block, row = np.divmod(inputs[f"{kind}_tokens"], inputs[f"{kind}_queries"].shape[1])
            token = np.arange(len(owner))
            np.testing.assert_array_equal(inputs[f"{kind}_queries"][block, row], 3 * token)
            met = np.zeros((len(owner), len(owner)), int)
            asking, column = np.nonzero(inputs[f"{kind}_mask"][block, 0, row] == 0)
            np.add.at(met, (asking, inputs[f"{kind}_keys"][block[asking], column] // 3), 1)
            np.testing.assert_array_equal(met, (owner[:, None] == owner) & (abs(token[:, None] - token) <= limit))


def test_nomic_bert_gets_its_prefixes_and_layer_norm_and_a_changed_folder_is_refused(worker, private, tmp_path):
    folder = tmp_path / "my-model"
    worker.call(f"{MODELS}:make", folder, "nomic_bert")
    with Trimtab(private) as trimtab:
        encoder = trimtab.create("c", str(folder)).view.encoder
        expected = worker.call(f"{MODELS}:encode", folder, PASSAGES[:3], "search_query: ", True)
        assert encoder.runtime.name == "onnx-int8"
        assert np.sum(encoder.queries(PASSAGES[:3]) * expected, axis=1).min() > 0.999

    worker.call(f"{MODELS}:make", folder, "bert")
    with Trimtab(private) as trimtab, pytest.raises(Conflict, match="has changed"):
        trimtab.collection("c").search("anything")


def test_a_model_that_onnx_would_get_wrong_runs_on_torch(worker, private, tmp_path):
    """This one leaves its prompt out of the pooling, which the exported graph can't know."""
    folder, prompts = tmp_path / "model", {"query": "Find the answer to this question: "}
    worker.call(f"{MODELS}:make_without_prompt_pooling", folder, prompts)
    encoder = load_encoder(str(folder), private)
    expected = worker.call(f"{MODELS}:encode", folder, ["java"], prompts["query"])
    assert encoder.runtime.name == "torch-cpu"
    np.testing.assert_allclose(encoder.queries(["java"]), expected, atol=1e-5)
    encoder.runtime.close()


def test_a_model_that_int8_would_damage_runs_in_fp32(worker, encoder, tmp_path):
    spec, tokenizer = worker.call("trimtab.encoder.reference:describe", SMALL_MODEL, encoder.identity.revision, "cpu")
    build = worker.call(f"{MODELS}:build_with_coarse_weights", spec, tokenizer, tmp_path, 2)
    assert build.precision == "fp32"
    assert build.rejected[0].startswith("int8: cosine")


def test_remote_code_is_never_run(private, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    auto_map = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": auto_map}))
    with pytest.raises(ModelUnavailable, match="without remote code"):
        load_encoder(str(folder), private)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("prompts", "name", "expected"),
    [
        ({}, "nomic-ai/nomic-embed-text-v1.5", ("search_query: ", "search_document: ")),
        ({"query": "", "document": ""}, "intfloat/multilingual-e5-base", ("query: ", "passage: ")),
        ({"query": "q: ", "passage": "p: "}, "intfloat/e5-small-v2", ("q: ", "p: ")),
        ({}, SMALL_MODEL, ("", "")),
    ],
)
def test_prefixes(prompts, name, expected):
    assert prefixes(prompts, name) == expected


@settings(max_examples=25)
@given(
    pieces=st.lists(
        st.sampled_from([*PASSAGES[:3], "\n\n", " ", "東京" * 200, "🙂", "x" * 3000, "a,b;" * 300]), max_size=30
    )
)
def test_passages_fit_and_drop_no_text(encoder, pieces):
    text = "".join(pieces)
    uncovered = list(text)
    for start, end in encoder.split("A title", text):
        encoder.tokenize([titled("A title", text[start:end])], "")  # raises if it is too long
        uncovered[start:end] = " " * (end - start)
    assert not "".join(uncovered).strip()
