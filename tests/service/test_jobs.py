"""Jobs, as a second server on the same database sees them."""

import threading

import pytest

from tests.programs import eventually
from trimtab import Settings, Trimtab
from trimtab.store import jobs as stored
from trimtab_service.jobs import Jobs


@pytest.fixture
def servers(place, encoder):
    folder, url = place()
    with Trimtab(Settings(data=folder, database_url=url), lambda *_: encoder) as trimtab:
        yield trimtab.create("c"), Jobs(trimtab.store, 1), Jobs(trimtab.store, 1)


def test_progress_and_the_result_reach_the_other_server(servers):
    (collection, one, other), go_on = servers, threading.Event()

    def work(progress):
        progress("Embedding", 1, 2)
        go_on.wait()
        return {"z": "\0", "a": 10**30}

    id = one.submit("upload", collection, "k1", work).id
    eventually(lambda: one.get(id).done)
    one.save()
    assert other.get(id) == one.get(id)
    go_on.set()
    assert eventually(lambda: other.get(id).result) == {"z": "\0", "a": 10**30}
    assert [(job.state, job.result) for job in other.latest()] == [("done", None)]
    assert other.get("j\0") is None


def test_a_job_fails_when_its_server_goes_silent_or_stops(servers, monkeypatch):
    (collection, one, other), never = servers, threading.Event()
    id = one.submit("upload", collection, "k1", lambda _: never.wait()).id
    with monkeypatch.context() as later:
        later.setattr(stored, "SILENCE", -1)
        assert (other.get(id).state, one.get(id).open) == ("failed", True)
    assert other.get(id).open
    one.abandon()
    assert "stopped before its end" in other.get(id).error


def test_only_the_latest_jobs_are_kept_and_not_for_ever(servers, monkeypatch):
    collection, one, other = servers
    ids = [one.submit("upload", collection, "k1", lambda _: None).id for _ in range(3)]
    eventually(lambda: not any(job.open for job in other.latest()))
    for name, value, left in (("KEPT", 2, ids), ("SILENCE", -1, ids[1:]), ("KEPT_SECONDS", -1, [])):
        monkeypatch.setattr(stored, name, value)  # the first changes nothing, since that job could still be running
        other.forget_expired()
        assert [job.id for job in other.latest()] == left[::-1]
