import json

from tests.programs import run


def test_names_find_their_concepts_passages_far_above_chance(data):
    (row,) = json.loads(run("eval", "concepts", "-c", "sample", "--json", "--data", data).stdout)
    assert (row["dead"], row["repeated_names"]) == (0, 0)
    assert row["name_precision"] > 10 * row["chance_precision"]
