"""What outlasts the process that answered a search."""

import pytest

from trimtab import Settings, Trimtab
from trimtab.errors import NotFound


def test_another_process_can_read_a_search_id_though_nothing_was_stored(data, sample):
    filter = {"word": {"$ne": "é\0"}, "n": {"$ne": 10**30}}
    id = sample.search("zanzibar", filter=filter).search_id
    sample.traffic.flush()
    with Trimtab(Settings(data=data)) as other:
        found = other.collection("sample").traffic.find(id)
        assert (found.query, found.filter, found.time) == ("zanzibar", filter, sample.traffic.recent()[0].time)
        assert other.collection("sample").traffic.recent() == []
        for wrong in (id[:-3], id[:40] + id[:39:-1], "", "é"):
            with pytest.raises(NotFound):
                other.collection("sample").traffic.find(wrong)
        with pytest.raises(NotFound):
            other.create("another").traffic.find(id)


def test_a_search_too_long_for_its_id_is_found_while_it_is_recent(sample):
    filter = {"word": {"$nin": list(range(1000))}}
    id = sample.search("java", filter=filter).search_id
    assert (len(id), sample.traffic.find(id).filter) == (24, filter)
