"""The console in real Chromium, against a real server."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.programs import Server
from trimtab import Settings, Trimtab
from trimtab_evaluation.speed.browser import chromium

PATIENCE = 60_000  # milliseconds
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it mustn't outlive these tests."""
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory, sample_template):
    data = shutil.copytree(sample_template, tmp_path_factory.mktemp("console") / "data")
    with Server(data) as server, Trimtab(Settings(data=data)) as trimtab:
        yield server, trimtab


@pytest.fixture
def server(site):
    return site[0]


@pytest.fixture
def trimtab(site):
    """A module's tests share one server, and each starts with no rules."""
    rules = site[1].collection("sample").rules
    for rule in rules.find()[0]:
        rules.delete(rule.id)
    return site[1]


@pytest.fixture
def page(browser, server):
    """Any test fails if the page throws, breaks its security policy, or asks another host for anything."""
    faults = []
    with browser.new_context(base_url=f"{server.url}/console/", viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        yield page
    assert faults == []
