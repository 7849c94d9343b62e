"""The parts that need no model: an answer's text, and the words that name a concept."""

from hypothesis import given
from hypothesis import strategies as st

from trimtab.generation.answer import Answer
from trimtab.generation.words import passage_words, phrase_words

LETTERS = "ab é😀\n"


@given(st.text(LETTERS, min_size=1, max_size=30), st.lists(st.text(LETTERS, min_size=1, max_size=3), max_size=3))
def test_pieces_join_to_the_text_before_the_first_stop_even_when_tokens_split_characters(text, stop):
    tokens = list(text.encode())
    answer = Answer(lambda some: bytes(some).decode(errors="replace"), (), len(tokens), stop)
    pieces = [answer.take(token) for token in tokens if not answer.reason]
    seen = next((text[:end] for end in range(len(text) + 1) if any(s in text[:end] for s in stop)), None)
    expected = text if seen is None else seen[: min(seen.find(s) for s in stop if s in seen)]
    assert ("".join(pieces), answer.reason) == (expected, "length" if seen is None else "stop")


def rarity(word):
    return 0 if word.lower() in {"the", "to", "and", "is", "a"} else 1


def test_a_phrase_is_named_by_its_rare_words_as_the_model_spells_them():
    words = phrase_words("references to the golden gate and fog", ["I saw the Golden Gate in fog."], rarity)
    assert [(word.text, word.joined) for word in words] == [("Golden", False), ("Gate", True), ("fog", False)]
    assert phrase_words("?!", [], rarity) == []


def test_passages_are_named_by_what_sets_them_apart():
    passages = ["The study is on coffee.", "A study of coffees and coffee.", "Coffee, a study."]
    words = passage_words(passages, ["The study is on tea.", "A study of cars."], rarity)
    assert words[0].text == "coffee" and not {"study", "coffees"} & {word.text for word in words}
