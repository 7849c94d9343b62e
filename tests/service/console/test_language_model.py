"""The page of steered and plain answers."""

import pytest
from playwright.sync_api import expect

from tests.programs import Server
from trimtab.worker import Worker


@pytest.fixture
def server(tmp_path):
    """A tiny random model, since the page doesn't care what it writes."""
    with Worker(1) as worker:
        worker.call("tests.library.generation.reference:save_tiny", tmp_path / "model", "llama", {})
    with Server(tmp_path / "data", TRIMTAB_CHAT_MODEL=str(tmp_path / "model"), TRIMTAB_THREADS="1") as server:
        yield server


def test_the_two_answers_stream_in_side_by_side_as_the_api_gives_them(page, server):
    page.goto("#/chat")
    page.get_by_label("Prompt").fill("Tell me about cats.")
    page.get_by_label("Length").select_option("Short")
    page.get_by_label("Steer by a phrase").fill("dogs")
    page.keyboard.press("Enter")
    page.get_by_role("slider").fill("2")
    with page.expect_request("**/chat/completions") as asked:
        page.get_by_role("button", name="Ask").click()
    steered, plain = (page.get_by_role("region", name=name) for name in ("Steered", "Plain"))
    expect(steered.locator(".chip")).to_have_text("dogs+2.0", timeout=300_000)  # it waits for the model to load
    expect(page.get_by_role("button", name="Stop")).to_be_hidden(timeout=180_000)

    whole = server.http.post("/v1/chat/completions", json=asked.value.post_data_json | {"stream": False})
    message = whole.json()["choices"][0]["message"]
    assert message["content"] != message["unsteered"]
    assert [side.locator(".answer").text_content() for side in (steered, plain)] == [
        message["content"],
        message["unsteered"],
    ]

    page.get_by_role("textbox", name="Prompt").fill("word " * 20_000)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("tokens")
