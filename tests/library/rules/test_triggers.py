from datetime import UTC, datetime

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from trimtab.arrays import unit
from trimtab.concepts.catalogue import Catalogue
from trimtab.rules.book import Rulebook
from trimtab.rules.intent import Intent
from trimtab.rules.rule import Record, Rule
from trimtab.rules.wording import SAME_WORDS

NOW = datetime.now(UTC)


def rule(n, vector):
    record = Record(id=f"r{n}", intent=Intent(query=f"query {n}"), background=0.2, created_at=NOW, updated_at=NOW)
    return Rule(record, {"triggers": vector[None]})


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([3, 100, 1500]), st.sampled_from([0, 5, 400]))
def test_the_triggers_found_near_a_query_are_those_that_brute_force_finds_also_after_changes(seed, count, changes):
    rng = np.random.default_rng(seed)
    x = unit(rng.normal(size=384))

    def some(numbers):
        return [rule(n, unit(rng.random() * x + unit(rng.normal(size=384)))) for n in numbers]

    first = Rulebook(Catalogue.empty(384), {}, bool).changed(some(range(count)))
    first.near(x)
    second = first.changed(some(rng.integers(2 * count, size=changes)), (f"r{n}" for n in range(0, changes, 3)))
    for book in (second, first):
        scores = {id: r.similarity(float(r.vectors["triggers"][0] @ x)) for id, r in book.rules.items()}
        found = {near.rule.id: near.similarity for near in book.near(x)}
        assert found.keys() == {id for id, score in scores.items() if score >= SAME_WORDS}
        np.testing.assert_allclose([*found.values()], sorted((scores[id] for id in found), reverse=True), atol=1e-5)
