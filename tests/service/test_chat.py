"""The chat routes, through OpenAI's own client, on the default language model."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import openai
import psutil
import pytest

from tests.programs import Server, eventually, run
from trimtab import Settings, Trimtab
from trimtab.generation.settings import ChatSettings
from trimtab.keys import Key, create_key
from trimtab.worker import Worker
from trimtab_service.cli.index import SAMPLE

MODEL = ChatSettings().model
QUEUE = 4
DAY = [{"role": "user", "content": "Tell me about your day."}]
ENDLESS = {"messages": [{"role": "user", "content": "Count: 1, 2, 3,"}], "steer": [{"text": "dogs", "add": 30}]}
ENDLESS |= {"max_tokens": 8000}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, sample_template):
    return shutil.copytree(sample_template, tmp_path_factory.mktemp("chat") / "data")


@pytest.fixture(scope="module")
def server(folder):
    with Server(folder, TRIMTAB_API_KEY="operator", TRIMTAB_CHAT_MAX_QUEUE=str(QUEUE)) as server:
        yield server


@pytest.fixture
def client(server):
    with connect(server, "operator") as client:
        yield client


def connect(server, key):
    http = httpx.Client(trust_env=False)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0, http_client=http)


def ask(client, messages=DAY, max_tokens=24, steer=(), collection=None, compare=False, **options):
    ours = {"steer": steer, "collection": collection, "compare": compare}
    return client.chat.completions.create(
        model=MODEL, messages=messages, max_tokens=max_tokens, extra_body=ours, **options
    )


def said(completion):
    return completion.choices[0].message.content


def get(client, path, **query):
    return client.get(path, cast_to=httpx.Response, options={"params": query}).json()


def model_process(server):
    return max(psutil.Process(server.process.pid).children(), key=lambda child: child.memory_info().rss)


def test_the_chat_model_is_listed_first(client):
    assert [model.kind for model in client.models.list()] == ["chat", "embedding"]
    assert client.models.retrieve(MODEL).id == MODEL
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("gpt-4")


def test_unsteered_greedy_answers_are_those_of_transformers(client, server):
    brief = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi!"}]
    conversations = [DAY, [*brief, {"role": "assistant", "content": "Héllo 😀"}, {"role": "user", "content": "2 + 2?"}]]
    ours = [ask(client, messages, 40, temperature=0) for messages in conversations]
    with Worker(Settings().threads) as worker:
        dtype = ours[0].system_fingerprint.split("-")[1]
        expected = worker.call("tests.library.generation.reference:greedy", MODEL, dtype, conversations, 40)
    assert [(said(c), c.usage.prompt_tokens, c.usage.completion_tokens) for c in ours] == expected
    assert [completion.choices[0].finish_reason for completion in ours] == ["length", "stop"]
    assert not any("libtorch" in part.path for part in psutil.Process(server.process.pid).memory_maps())


def test_a_phrase_steers_and_the_stream_says_the_same_as_the_whole_answer(client):
    steering = {"steer": [{"text": "dogs", "add": 1}], "compare": True}
    whole = ask(client, **steering)
    message = whole.choices[0].message
    assert "dog" in message.content and message.unsteered == said(ask(client)) and "dog" not in message.unsteered
    assert [(item["source"], item["label"], item["words"]) for item in whole.steering] == [("phrase", "dogs", ["dogs"])]
    options = {"model": MODEL, "messages": DAY, "max_completion_tokens": 24, "stream_options": {"include_usage": True}}
    with client.chat.completions.stream(**options, extra_body=steering) as stream:
        streamed = stream.until_done().current_completion_snapshot
    assert (said(streamed), streamed.choices[0].message.unsteered) == (message.content, message.unsteered)
    assert (streamed.steering, streamed.usage) == (whole.steering, whole.usage)
    assert said(ask(client, [*DAY, message, {"role": "user", "content": [{"type": "text", "text": "Why?"}]}], 2))


def test_a_negative_add_suppresses(client):
    question = [{"role": "user", "content": "What is a poodle?"}]
    message = ask(client, question, 24, [{"text": "dogs", "add": -1}], compare=True).choices[0].message
    assert "dog" in message.unsteered.lower() and "dog" not in message.content.lower()


def test_concurrent_requests_match_the_same_requests_alone(client):
    requests = [
        {},
        {"steer": [{"text": "dogs", "add": 1.5}]},
        {"steer": [{"text": "the ocean", "add": 1.5}]},
        {"steer": [{"text": "dogs", "add": -1}], "temperature": 1, "top_p": 0.9, "seed": 7, "frequency_penalty": 1},
    ]
    alone = [said(ask(client, max_tokens=16, **request)) for request in requests]
    with ThreadPoolExecutor(QUEUE) as pool:
        assert list(pool.map(lambda request: said(ask(client, max_tokens=16, **request)), requests)) == alone
    assert len(set(alone)) == len(requests)


def test_an_answer_ends_before_a_stop_string(client):
    whole = said(ask(client, max_tokens=10))
    stop = whole[9:15]
    stopped = ask(client, max_tokens=10, stop=stop).choices[0]
    assert (stopped.message.content, stopped.finish_reason) == (whole[: whole.index(stop)], "stop")


def test_a_collections_concept_is_carried_over_within_the_callers_filter(client, server, folder):
    [coffee] = get(client, "/collections/sample/concepts", q="coffee", limit=1)["concepts"]
    steering = {"steer": [{"concept": coffee["id"], "add": 1}], "collection": "sample"}
    completion = ask(client, max_tokens=40, **steering)
    assert "coffee" in said(completion).lower() and completion.steering[0]["label"] == coffee["label"]

    with Trimtab(Settings(data=folder)) as trimtab:
        tenant = connect(server, create_key(trimtab.store, Key(role="search", filter={"tenant": "a"})))
        stranger = connect(server, create_key(trimtab.store, Key(role="search", collections=["other"])))
        with pytest.raises(openai.UnprocessableEntityError, match="No passage that you may read"):
            ask(tenant, **steering)
        own = {
            "id": "own",
            "text": "Espresso is strong coffee from roasted beans.",
            "metadata": {"tenant": "a"},
        }
        trimtab.collection("sample").add([own])
    [applied] = ask(tenant, max_tokens=1, **steering).steering
    assert (
        applied["label"] == "" and applied["words"] and all(w.lower() in own["text"].lower() for w in applied["words"])
    )
    with pytest.raises(openai.PermissionDeniedError):
        ask(stranger, **steering)
    for confined in (tenant, stranger):
        with pytest.raises(openai.PermissionDeniedError):
            ask(confined, steer=[{"concept": "m000000-1", "add": 1}])
        with pytest.raises(openai.PermissionDeniedError):
            get(confined, "/chat/concepts")


def test_the_models_own_concepts_are_learned_by_one_command_and_steer(client, folder, tmp_path):
    assert get(client, "/chat/concepts") == {"concepts": [], "total": 0}
    lines = [line for line in SAMPLE.read_text().splitlines() if json.loads(line)["id"].startswith(("java", "python"))]
    (tmp_path / "text.jsonl").write_text("\n".join(lines))
    run("chat", "learn", tmp_path / "text.jsonl", "--data", folder)
    [snake] = get(client, "/chat/concepts", q="snake", limit=1)["concepts"]
    assert any("snake" in e["text"].lower() for e in get(client, f"/chat/concepts/{snake['id']}")["examples"])
    assert snake["id"] in run("chat", "concepts", "snake", "-n", 1, "--data", folder).stdout
    completion = ask(client, max_tokens=40, steer=[{"concept": snake["id"], "add": 1}])
    [applied] = completion.steering
    assert applied["source"] == "model" and any(word.lower() in said(completion).lower() for word in applied["words"])


@pytest.mark.parametrize(
    ("fields", "status", "complaint"),
    [
        ({"model": "someone/else"}, 404, MODEL),
        ({"max_tokens": 9000}, 422, "maximum context length is 8192"),
        ({"messages": [{"role": "user", "content": "word " * 9000}], "stream": True}, 422, "maximum context length"),
        ({"messages": [{"role": "user", "content": "word " * 10**6}]}, 422, "500,000 characters"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]}, 422, "type 'text'"),
        ({"messages": [{"role": "tool", "content": "1"}]}, 422, "messages[0].role"),
        ({"n": 2}, 422, "'n' is not supported"),
        ({"tools": [{"type": "function"}]}, 422, "'tools' is not supported"),
        ({"steer": [{"text": "x" * 301, "add": 1}]}, 422, "300 characters"),
        ({"steer": [{"concept": "c123-1", "add": 1}]}, 422, "Name the collection"),
        ({"steer": [{"concept": "c123-1", "add": 1}], "collection": "sample"}, 422, "no concept 'c123-1'"),
        ({"steer": [{"concept": "m123-1", "add": 1}]}, 422, "trimtab chat learn"),
    ],
)
def test_what_cant_be_done_is_refused_clearly(server, fields, status, complaint):
    headers = {"Authorization": "Bearer operator"}
    answer = server.http.post("/v1/chat/completions", json={"messages": DAY} | fields, headers=headers)
    assert answer.status_code == status and complaint in answer.json()["error"]["message"]


def test_a_full_queue_is_refused_while_search_goes_on_and_a_disconnect_stops_the_writing(client, server):
    with ExitStack() as streams:
        for _ in range(QUEUE - 1):
            streams.enter_context(closing(ask(client, **ENDLESS, stream=True)))
        with pytest.raises(openai.APITimeoutError):
            ask(client, **ENDLESS, timeout=1)
        eventually(lambda: '"status": 499' in server.log)
        streams.enter_context(closing(ask(client, **ENDLESS, stream=True)))
        with pytest.raises(openai.RateLimitError, match="TRIMTAB_CHAT_MAX_QUEUE"):
            ask(client)
        assert client.post("/collections/sample/search", body={"query": "java"}, cast_to=object)["hits"]
    eventually(lambda: model_process(server).cpu_percent(0.5) == 0, seconds=30)
    assert said(ask(client, max_tokens=2))


def test_the_death_of_the_models_process_ends_its_streams_with_an_error_and_another_starts(client, server):
    stream = ask(client, **ENDLESS, stream=True)
    model_process(server).kill()
    with pytest.raises(openai.APIError, match="process died"):
        list(stream)
    assert said(ask(client, max_tokens=2))
