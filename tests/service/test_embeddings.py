"""`/v1/embeddings`, through the real `openai` package."""

import base64
import re
import shutil

import numpy as np
import openai
import pytest

from tests.programs import SMALL_MODEL, Server
from trimtab.arrays import unit
from trimtab.settings import DEFAULT_MODEL

TEXTS = ["a cat", "Café in Zürich, 東京"]


@pytest.fixture(scope="module")
def create(tmp_path_factory, sample_template):
    data = shutil.copytree(sample_template, tmp_path_factory.mktemp("embeddings") / "data")
    with (
        Server(data, TRIMTAB_ALLOWED_MODELS=DEFAULT_MODEL) as server,
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client,
    ):
        yield client.embeddings.create


def vectors(answer):
    return np.array([item.embedding for item in answer.data])


def test_every_format_gives_the_encoder_s_vectors_in_order(create, encoder):
    expected = encoder.documents(TEXTS)
    answer = create(model=SMALL_MODEL, input=TEXTS)  # the package asks for base64, and decodes it
    assert answer.model == SMALL_MODEL and [item.index for item in answer.data] == [0, 1]
    np.testing.assert_allclose(vectors(answer), expected, atol=1e-5)
    np.testing.assert_allclose(
        vectors(create(model=SMALL_MODEL, input=TEXTS, encoding_format="float")), expected, atol=1e-5
    )
    [packed] = create(model=SMALL_MODEL, input=TEXTS[0], encoding_format="base64").data
    np.testing.assert_allclose(np.frombuffer(base64.b64decode(packed.embedding), "<f4"), expected[0], atol=1e-5)


def test_usage_counts_the_model_s_tokens(create):
    usage = create(model=SMALL_MODEL, input=["a cat", "dog"]).usage
    assert usage.prompt_tokens == usage.total_tokens == 3 + 2 * 2  # each text has a start and an end token


def test_dimensions_are_cut_after_steering(create):
    def query(steer, **options):
        extra = {"input_type": "query", "steer": steer}
        return vectors(create(model=DEFAULT_MODEL, input="jaguar", extra_body=extra, **options))

    steer = [{"text": "cars", "add": 1}]
    short = query(steer, dimensions=256)
    np.testing.assert_allclose(short, unit(query(steer)[:, :256]), atol=1e-5)
    assert np.vdot(short, query([], dimensions=256)) < 0.99


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"input": ["fine", "word " * 600]}, "602 tokens.*Shorten or split"),
        ({"input": [1, 2, 3]}, "token arrays.*check_embedding_ctx_length=False"),
        ({"input": [[1, 2], [3]]}, "token arrays"),
        ({"input": ""}, "blank"),
        ({"dimensions": 128}, "trained for shorter vectors"),
        ({"dimensions": 385}, "only 384 dimensions"),
        ({"model": "text-embedding-3-small"}, "TRIMTAB_ALLOWED_MODELS"),
        ({"extra_body": {"collection": "sample"}}, "input_type"),
    ],
)
def test_the_package_raises_our_message(create, fields, message):
    with pytest.raises(openai.UnprocessableEntityError) as caught:
        create(**{"model": SMALL_MODEL, "input": "a cat"} | fields)
    assert re.search(message, caught.value.body["message"])
