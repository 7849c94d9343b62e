import pytest

from trimtab import Trimtab
from trimtab.concepts.catalogue import Dictionary
from trimtab.errors import InvalidInput, NotFound


def relearn(collection):
    """Switch to the same atoms in another order, which is as new to the store as any other dictionary."""
    catalogue = collection.view.catch_up().catalogue
    sae = catalogue.frame.sae
    order = list(range(len(sae)))[::-1]
    concepts = [catalogue.concepts[j] for j in order]
    collection.concepts.install(
        Dictionary(sae.subset(order), *zip(*((c.label, c.share) for c in concepts), strict=True))
    )


def test_labels_are_distinct_and_every_concept_has_passages(sample):
    concepts, total = sample.concepts.find(limit=1000)
    assert len({concept.label for concept in concepts}) == total > 30
    assert all(concept.share > 0 for concept in concepts)


def test_concepts_are_found_by_meaning_and_show_their_passages(sample):
    concept = sample.concepts.find("espresso")[0][0]
    assert "espresso" not in concept.label
    assert sample.concepts.get(concept.id).examples[0].id.startswith("java-coffee")


def test_a_deleted_document_is_gone_from_examples(sample):
    concept = sample.concepts.find("coffee")[0][0]
    first = sample.concepts.get(concept.id).examples[0].id
    sample.delete(first)
    assert first not in [example.id for example in sample.concepts.get(concept.id).examples]


def test_relearning_keeps_what_is_referred_to_and_retires_the_rest(trimtab, sample):
    renamed, edited, forgotten = (sample.concepts.find(word)[0][0].id for word in ("coffee", "snake", "guitar"))
    sample.concepts.rename(renamed, "Coffee ☕")
    direct = sample.correct("python", edits=[{"concept": edited, "add": 2, "scale": 2}])
    solved = sample.correct("java", prefer=["java-island-2"], avoid=["java-language-1"])
    before = sample.search("python").hits

    relearn(sample)

    with Trimtab(trimtab.settings) as reopened:
        sample = reopened.collection("sample")
        assert sample.concepts.get(renamed).label == "Coffee ☕"
        assert sample.search("python").hits == before
        assert sample.rules.get(direct.id).edits == direct.edits
        assert {e.concept for e in sample.rules.get(solved.id).edits}.isdisjoint(e.concept for e in solved.edits)
        assert "java-island-2" in [hit.id for hit in sample.search("java", k=5).hits]
        with pytest.raises(NotFound, match="retired"):
            sample.concepts.get(forgotten)
        with pytest.raises(InvalidInput, match="retired"):
            sample.search("java", steer=[{"concept": forgotten, "add": 1}])
